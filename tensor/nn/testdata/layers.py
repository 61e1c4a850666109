"""Writes to an .npz each layer's weights, input, output and gradients in float64, and facts about initial values."""

import sys

import numpy as np
import torch
from torch import nn

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
out = {}


class Attention(nn.MultiheadAttention):
    def __init__(self, dim, heads):
        super().__init__(dim, heads, batch_first=True)

    def forward(self, x):
        future = torch.ones(x.shape[-2], x.shape[-2], dtype=torch.bool).triu(1)
        return super().forward(x, x, x, attn_mask=future)[0]


def record(name, layer, x):
    for i, p in enumerate(layer.parameters()):
        out[f"{name} weight{i}"] = p.data.normal_().clone()
    y = layer(x.requires_grad_() if x.is_floating_point() else x)
    mix = torch.randn_like(y)
    (y * mix).sum().backward()
    out.update({f"{name} x": x, f"{name} y": y, f"{name} mix": mix})
    if x.grad is not None:
        out[f"{name} dx"] = x.grad
    out.update({f"{name} grad{i}": p.grad.clone() for i, p in enumerate(layer.parameters())})
    out[f"{name} norm"] = nn.utils.clip_grad_norm_(layer.parameters(), 0.5)
    out.update({f"{name} clipped{i}": p.grad for i, p in enumerate(layer.parameters())})


record("Linear", nn.Linear(5, 3), torch.randn(2, 4, 5))
record("Linear of a vector", nn.Linear(5, 3), torch.randn(5))
record("Conv2D", nn.Conv2d(2, 3, 3, 2, 1), torch.randn(2, 2, 7, 6))
record("Embedding", nn.Embedding(4, 3), torch.randint(0, 4, (3, 5)))
record("LayerNorm", nn.LayerNorm(6), torch.randn(2, 3, 6))
record("CausalAttention", Attention(6, 2), torch.randn(3, 5, 6))
record("CausalAttention of one passage", Attention(6, 3), torch.randn(4, 6))
record("CausalAttention with one head", Attention(4, 1), torch.randn(2, 3, 4))
record("CausalAttention of one position", Attention(4, 2), torch.randn(2, 1, 4))
record("Sequential", nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Dropout(0), nn.Linear(5, 2)), torch.randn(3, 4))

fresh = nn.Sequential(
    nn.Linear(30, 2000), nn.Conv2d(3, 2000, 3), nn.Embedding(100, 200), nn.LayerNorm(9), Attention(100, 4)
)
out.update({f"fresh{i}": p for i, p in enumerate(fresh.parameters())})
np.savez(sys.argv[1], **{key: value.detach().numpy() for key, value in out.items()})
