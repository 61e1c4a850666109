"""Times NumPy on the work of time_gorepl.go.

Usage: time_numpy.py THREADS (PART-OF-A-NAME | --describe)
"""

import ctypes
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Shapes = tuple[int, int, int, int]

WARM_UP = 32  # calls

# OpenBLAS falls back to older kernels on a processor that it doesn't know.
AVX512_KERNELS = {"SkylakeX", "Cooperlake", "SapphireRapids"}


def set_up_openblas(threads: int) -> str:
    """Gives OpenBLAS its threads and describes it. Exits unless it is a fair peer."""
    mapped = Path("/proc/self/maps").read_text().split()
    path = next((word for word in mapped if "/libopenblas" in word), None)
    if path is None:
        sys.exit("this NumPy is not on OpenBLAS: run scripts/install-tools python")
    blas = ctypes.CDLL(path)
    blas.openblas_set_num_threads(threads)
    blas.openblas_get_corename.restype = ctypes.c_char_p
    blas.openblas_get_config.restype = ctypes.c_char_p
    kernel = blas.openblas_get_corename().decode()
    if "avx512vl" in Path("/proc/cpuinfo").read_text() and kernel not in AVX512_KERNELS:
        sys.exit(f"OpenBLAS runs its {kernel} kernel on a processor with AVX-512")
    version = blas.openblas_get_config().decode().split()[1]
    return f"NumPy {np.__version__} on OpenBLAS {version}, {kernel} kernel, {blas.openblas_get_num_threads()} threads"


def ramp(dtype: DTypeLike, rows: int, cols: int) -> Array:
    return np.linspace(0.5, 1.5, rows * cols).astype(dtype).reshape(rows, cols)


def measure(name: str, dtype: DTypeLike, shapes: Shapes, f: Callable[[Array, Array], Any]) -> None:
    """Prints the mean time in the fastest of several batches."""
    if sys.argv[2] not in name:
        return
    a, b = ramp(dtype, *shapes[:2]), ramp(dtype, *shapes[2:])

    def batch(n: int) -> float:
        start = time.perf_counter()
        for _ in range(n):
            f(a, b)
        return time.perf_counter() - start

    batch(WARM_UP)
    n = 4
    while batch(n) < 0.1:
        n *= 2
    best = min(batch(n), batch(n), batch(n))
    print(best / n, f(a, b).sum(dtype=np.float64), name)


def square(n: int) -> Shapes:
    return (n, n, n, n)


def main() -> None:
    about = set_up_openblas(int(sys.argv[1]))
    if sys.argv[2] == "--describe":
        print(about)
        return
    f32, f64 = np.float32, np.float64
    medium = (512, 1000, 512, 1000)

    for n in (64, 256, 1024, 1536, 2048):
        measure(f"MatMul {n}³", f32, square(n), np.matmul)
    measure("MatMul 1536³, first transposed", f32, square(1536), lambda a, b: a.T @ b)
    measure("MatMul 1536³, second transposed", f32, square(1536), lambda a, b: a @ b.T)
    measure("MatMul 1536³, float64", f64, square(1536), np.matmul)
    measure("MatMul 333x517x259", f32, (333, 517, 517, 259), np.matmul)
    measure("MatMul 10000x784x10", f32, (10000, 784, 784, 10), np.matmul)
    measure("MatMul 2048x2048x1", f32, (2048, 2048, 2048, 1), np.matmul)
    measure("Add, 16 million", f32, square(4000), np.add)
    measure("Add, 16", f32, square(4), np.add)
    measure("Mul, Mul, Log10, 512,000", f32, medium, lambda a, b: np.log10(a * b * 5))
    measure("Exp, 512,000", f32, medium, lambda a, _: np.exp(a))
    measure("Sum, 16 million", f32, square(4000), lambda a, _: a.sum())
    measure("Sum, 16 million, axis 0", f32, square(4000), lambda a, _: a.sum(0))
    measure("Sum, 16 million, axis 1", f32, square(4000), lambda a, _: a.sum(1))


if __name__ == "__main__":
    main()
