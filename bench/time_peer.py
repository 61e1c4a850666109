"""Times code in PyTorch or NumPy, for `go run ./bench`.

Usage: time_peer.py (torch | numpy) THREADS

It prints a line about the library. Then it answers each line of JSON, which has a setup, a statement and a
result, with the statement's time in seconds and the sum of the result.
"""

import ctypes
import json
import os
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Names = dict[str, Any]

# OpenBLAS falls back to older kernels on a processor that it doesn't know.
AVX512_KERNELS = {"SkylakeX", "Cooperlake", "SapphireRapids"}


def ramp(bits: int, rows: int, cols: int) -> NDArray[Any]:
    return np.linspace(0.5, 1.5, rows * cols).astype(f"float{bits}").reshape(rows, cols)


def set_up_numpy(threads: int) -> tuple[str, Names]:
    """Exits unless NumPy is a fair peer."""
    mapped = Path("/proc/self/maps").read_text().split()
    path = next((word for word in mapped if "/libopenblas" in word), None)
    if path is None:
        sys.exit("this NumPy is not on OpenBLAS: run scripts/install-tools python")
    blas = ctypes.CDLL(path)
    blas.openblas_set_num_threads(threads)
    blas.openblas_get_corename.restype = ctypes.c_char_p
    blas.openblas_get_config.restype = ctypes.c_char_p
    kernel = blas.openblas_get_corename().decode()
    wants_avx512 = "avx512vl" in Path("/proc/cpuinfo").read_text() and "OPENBLAS_CORETYPE" not in os.environ
    if wants_avx512 and kernel not in AVX512_KERNELS:
        sys.exit(f"OpenBLAS runs its {kernel} kernel on a processor with AVX-512")
    version = blas.openblas_get_config().decode().split()[1]
    about = f"NumPy {np.__version__} on OpenBLAS {version}, {kernel} kernel, {blas.openblas_get_num_threads()} threads"
    return about, {"np": np, "ramp": ramp}


def set_up_torch(threads: int) -> tuple[str, Names]:
    import torch
    import train_torch

    torch.set_num_threads(threads)
    kernels = torch.backends.cpu.get_cpu_capability()
    about = f"PyTorch {torch.__version__}, {kernels} kernels, {torch.get_num_threads()} threads"
    return about, {"train_torch": train_torch, "ramp": lambda *sizes: torch.from_numpy(ramp(*sizes)).clone()}


def measure(code: dict[str, str], names: Names) -> tuple[float, float]:
    """Gives the mean time in the fastest of three batches, and the checksum."""
    exec(code["setup"], names)
    batch = timeit.Timer(code["statement"], globals=names).timeit
    batch(8)
    calls = 4
    while batch(calls) < 0.1:
        calls *= 2
    seconds = min(batch(calls), batch(calls), batch(calls)) / calls
    return seconds, float(np.asarray(eval(code["result"] or "0", names)).sum(dtype=np.float64))


def main() -> None:
    about, names = {"numpy": set_up_numpy, "torch": set_up_torch}[sys.argv[1]](int(sys.argv[2]))
    print(about, flush=True)
    for line in sys.stdin:
        print(*measure(json.loads(line), dict(names)), flush=True)


if __name__ == "__main__":
    main()
