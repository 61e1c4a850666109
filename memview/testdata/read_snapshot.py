"""Prints what PyTorch's own tools make of each snapshot."""

import pickle
import sys
from pathlib import Path

from torch.cuda import _memory_viz

for path in sys.argv[1:]:
    snapshot = pickle.loads(Path(path).read_bytes())
    print(_memory_viz.segsum(snapshot))  # raises unless the blocks tile their segments
    print(_memory_viz.trace(snapshot))
    print(_memory_viz.memory(snapshot, format_flamegraph=str))
    for trace in snapshot["device_traces"]:
        for event in trace:
            print(event["action"], event["size"], event["user_metadata"])
