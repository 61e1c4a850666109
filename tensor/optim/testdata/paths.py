"""Writes to an .npz a float64 problem, and the losses and parameters that PyTorch's optimizers reach on it."""

import sys

import numpy as np
import torch
from torch import optim

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
x, y = torch.randn(40, 6), torch.randint(0, 3, (40,))
start = [torch.randn(6, 3), torch.randn(3), torch.randn(2)]
out = {"x": x, "y": y} | {f"start{i}": p for i, p in enumerate(start)}

CASES = {
    "SGD": lambda p: optim.SGD(p, 0.1),
    "SGD decay": lambda p: optim.SGD(p, 0.1, weight_decay=0.05),
    "SGD momentum": lambda p: optim.SGD(p, 0.1, momentum=0.9),
    "SGD momentum decay": lambda p: optim.SGD(p, 0.1, momentum=0.9, weight_decay=0.05),
    "Adam": lambda p: optim.Adam(p, 0.05),
    "Adam tuned": lambda p: optim.Adam(p, 0.05, betas=(0.8, 0.9), eps=1e-3, weight_decay=0.05),
    "AdamW": lambda p: optim.AdamW(p, 0.05),
    "LBFGS": lambda p: optim.LBFGS(p, 1),
    "LBFGS slow": lambda p: optim.LBFGS(p, 0.02),
    "LBFGS short": lambda p: optim.LBFGS(p, 0.3, max_iter=1, history_size=3),
    "LBFGS three": lambda p: optim.LBFGS(p, 0.1, max_iter=3, history_size=5),
    "LBFGS loose": lambda p: optim.LBFGS(p, 0.5, tolerance_grad=1e-3, tolerance_change=1e-4),
}


def follow(name, make):
    w, b, rare = params = [p.clone().requires_grad_() for p in start]
    opt, calls, losses = make(params), [], []

    def closure():
        calls.append(1)
        opt.zero_grad()
        loss = torch.nn.functional.cross_entropy(x @ w + b, y) + (w * w).sum() * 0.01
        if len(losses) % 3 == 1 and not name.startswith("LBFGS"):
            loss = loss + (rare * rare).sum()
        loss.backward()
        return loss.detach()

    for _ in range(20):
        losses.append(opt.step(closure).item())
    out[f"{name} losses"], out[f"{name} calls"] = torch.tensor(losses), torch.tensor(len(calls))
    out.update({f"{name} end{i}": p.detach() for i, p in enumerate(params)})


for case in CASES.items():
    follow(*case)
np.savez(sys.argv[1], **{key: value.numpy() for key, value in out.items()})
