"""Times in PyTorch the work of `gorepl doctor --bench`, by the same method and in the same layout.

    python bench/doctor_torch.py [--device cpu|cuda:N]

It times each CUDA card, or the CPU if there is none. Host memory is pageable and TF32 is off, as in gorepl.
"""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

Step = Callable[[], object]
Prepare = Callable[[torch.device, int], tuple[Step, int]]

ROUND_SECONDS = 0.05
ROW_LENGTH = 1024
ELEMENTS = [1 << bits for bits in range(14, 27, 2)]
SIDES = [1 << bits for bits in range(6, 13)]


@dataclass
class Work:
    name: str
    unit: str
    sizes: list[int]
    prepare: Prepare  # gives a step, and its bytes or floating-point operations


def copy(name: str, to_host: bool) -> Work:
    def prepare(device: torch.device, n: int) -> tuple[Step, int]:
        host, there = torch.ones(n), torch.ones(n, device=device)
        dst, src = (host, there) if to_host else (there, host)
        return lambda: dst.copy_(src), 4 * n

    return Work(name, "GB/s", ELEMENTS, prepare)


def streaming(name: str, arrays: int, f: Callable[[Tensor, Tensor], Tensor]) -> Work:
    def prepare(device: torch.device, n: int) -> tuple[Step, int]:
        x = torch.rand(n // ROW_LENGTH, ROW_LENGTH, device=device)
        y = x.clone()
        return lambda: f(x, y), 4 * n * arrays

    return Work(name, "GB/s", ELEMENTS, prepare)


def product(dtype: str) -> Work:
    def prepare(device: torch.device, n: int) -> tuple[Step, int]:
        a, b = (torch.randn(n, n, device=device, dtype=getattr(torch, dtype)) for _ in range(2))
        return lambda: a @ b, 2 * n**3

    return Work(f"matmul {dtype}", "TFLOP/s", SIDES, prepare)


def launch(name: str, f: Callable[[Tensor], object]) -> Work:
    def prepare(device: torch.device, n: int) -> tuple[Step, int]:
        x = torch.zeros(n, device=device)
        return lambda: f(x), 1

    return Work(name, "µs", [1], prepare)


WORKS = [
    copy("copy to the device", to_host=False),
    copy("copy to the host", to_host=True),
    streaming("add", 3, lambda x, y: x + y),
    streaming("add a row", 2, lambda x, y: x + y[0]),
    streaming("exp", 2, lambda x, _: x.exp()),
    streaming("transpose", 2, lambda x, _: x.T.contiguous()),
    streaming("sum", 1, lambda x, _: x.sum()),
    streaming("sum along rows", 1, lambda x, _: x.sum(1)),
    streaming("sum down columns", 1, lambda x, _: x.sum(0)),
    streaming("softmax", 2, lambda x, _: x.softmax(1)),
    streaming("layer norm", 2, lambda x, y: functional.layer_norm(x, (ROW_LENGTH,), y[0], y[1])),
    *(product(dtype) for dtype in ("float32", "float64", "float16", "bfloat16")),
    launch("launch", lambda x: x.add_(1)),
    launch("launch and read", lambda x: x.add_(1).item()),
]


def wait(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def time_steps(device: torch.device, step: Step, steps: int) -> float:
    wait(device)
    start = time.perf_counter()
    for _ in range(steps):
        step()
    wait(device)
    return time.perf_counter() - start


def choose_size(work: Work, device: torch.device) -> int:
    """Gives the first size whose step fills a round, or else the largest that fits in memory."""
    chosen = work.sizes[0]
    for n in work.sizes:
        try:
            step, _ = work.prepare(device, n)
            step()
            took = time_steps(device, step, 1)
        except torch.cuda.OutOfMemoryError:
            break
        chosen = n
        if took >= ROUND_SECONDS:
            break
    return chosen


def measure(work: Work, device: torch.device) -> str:
    n = choose_size(work, device)
    step, amount = work.prepare(device, n)
    step()
    steps = 1
    while (took := time_steps(device, step, steps)) < ROUND_SECONDS:
        steps *= 2
    seconds = min(took, time_steps(device, step, steps), time_steps(device, step, steps)) / steps

    value, size = seconds * 1e6, "1 element"
    if work.unit == "GB/s":
        kib = 4 * n / 1024
        value, size = amount / seconds / 1e9, f"{kib:.1f} KiB" if kib < 1024 else f"{kib / 1024:.1f} MiB"
    elif work.unit == "TFLOP/s":
        value, size = amount / seconds / 1e12, f"{n}\N{MULTIPLICATION SIGN}{n}"
    decimals = max(0, 2 - math.floor(math.log10(value)))
    return f"{value:10.{decimals}f} {work.unit:<8} {size}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", type=torch.device, help="time only this device")
    chosen = parser.parse_args().device
    cards = [torch.device("cuda", n) for n in range(torch.cuda.device_count())]
    torch.set_float32_matmul_precision("highest")
    print(f"PyTorch {torch.__version__}, CUDA {torch.version.cuda}, {torch.get_num_threads()} threads")
    status = 0
    for device in [chosen] if chosen else cards or [torch.device("cpu")]:
        print(f"\nSpeed of {device}")
        for work in WORKS:
            try:
                line = measure(work, device)
            except RuntimeError as error:
                line, status = f"FAIL\n    {error}", 1
            print(f"  {work.name:<20}{line}", flush=True)
    return status


if __name__ == "__main__":
    raise SystemExit(main())
