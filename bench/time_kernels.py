"""Times gorepl's Jupyter kernel beside ipykernel, through jupyter_client over tcp on loopback.

Usage: time_kernels.py GOREPL ROUNDS
"""

import os
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from statistics import median
from typing import Any

from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.manager import KernelManager

CELLS = 200
TIMEOUT = 60  # seconds


def run_cell(client: BlockingKernelClient, n: int) -> float:
    """Gives the time until a cell's result, idle status and reply have all come."""
    outputs: list[dict[str, Any]] = []
    start = time.perf_counter()
    client.execute_interactive(f"{n} + 1", output_hook=outputs.append, timeout=TIMEOUT)
    seconds = time.perf_counter() - start
    results = [m["content"]["data"]["text/plain"] for m in outputs if m["msg_type"] == "execute_result"]
    if results != [str(n + 1)]:
        sys.exit(f"{n} + 1 gave {results}")
    return seconds


def measure(kernel: str) -> tuple[float, float]:
    """Gives the time from launch to the first cell's result, and the median for a later cell."""
    manager = KernelManager(kernel_name=kernel, ip="127.0.0.1")
    start = time.perf_counter()
    manager.start_kernel()
    client = manager.client()
    try:
        client.start_channels()
        # wait_for_ready would add a fixed pause to both sides.
        client.get_iopub_msg(timeout=TIMEOUT)
        run_cell(client, 0)
        start_up = time.perf_counter() - start
        return start_up, median(run_cell(client, n) for n in range(CELLS))
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def main() -> None:
    gorepl, rounds = sys.argv[1], int(sys.argv[2])
    with tempfile.TemporaryDirectory() as prefix:
        os.environ.update(JUPYTER_PATH=f"{prefix}/share/jupyter", JUPYTER_RUNTIME_DIR=prefix, IPYTHONDIR=prefix)
        for install in ([gorepl, "kernel", "install"], [sys.executable, "-m", "ipykernel", "install"]):
            subprocess.run([*install, "--prefix", prefix], check=True, stdout=subprocess.DEVNULL)
        turns = [(measure("gorepl"), measure("python3")) for _ in range(rounds)]
    print(f"ipykernel {version('ipykernel')}, jupyter_client {version('jupyter_client')}", end=", ")
    print(f"load average {os.getloadavg()[0]:.1f}\n")
    print("| Work | gorepl | ipykernel | Share of its time |\n|---|--:|--:|--:|")
    for i, work in enumerate(["Start-up", "A trivial cell"]):
        ours, theirs = (min(turn[side][i] for turn in turns) for side in (0, 1))
        print(f"| {work} | {ours * 1e3:.2f} ms | {theirs * 1e3:.2f} ms | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
