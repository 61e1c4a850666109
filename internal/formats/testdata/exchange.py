"""With "write", saves arrays into a folder. With "check", compares the Go test's copies with them."""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
import safetensors
from safetensors.numpy import load_file, save_file

step, folder = sys.argv[1], Path(sys.argv[2])
widened = {"int8": "int32", "int16": "int32", "uint16": "int32", "uint32": "int64", "uint64": "int64"}
rng = np.random.default_rng(1)
arrays = {}
for dtype in ["float16", "float32", "float64", "int32", "int64", "uint8", "bool", *widened]:
    if dtype == "bool":
        values = rng.integers(0, 2, 6).astype(dtype)
    elif "float" in dtype:
        values = np.array([rng.normal(), np.nan, -np.inf, -0.0, np.finfo(dtype).max, np.finfo(dtype).tiny], dtype)
    else:
        values = np.array([np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1), 0, 1, 2, 100], dtype)
    for label, a in {"matrix": values.reshape(2, 3), "é": values, "0d": values[0], "empty": values[:0]}.items():
        arrays[f"{dtype}.{label}"] = np.array(a)
matrices = {name: a for name, a in arrays.items() if a.ndim == 2}


def same(name, got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape), (name, got, want)
    np.testing.assert_array_equal(got, want, name)
    assert np.array_equal(np.signbit(got), np.signbit(want)), name


# NumPy has no bfloat16, so that file is laid out here, and the library reads both it and the copy.
if step == "write":
    save_file(arrays, folder / "python.safetensors", metadata={"format": "np"})
    header = json.dumps({"w": {"dtype": "BF16", "shape": [2], "data_offsets": [0, 4]}}).encode()
    (folder / "python-bf16.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + b"\x80\x3f\x20\xc0")
    for name, a in matrices.items():
        np.savetxt(folder / f"{name}.txt", a, header="a b c")
else:
    ours, theirs = (
        safetensors.deserialize((folder / f"{who}-bf16.safetensors").read_bytes()) for who in ["go", "python"]
    )
    assert ours == theirs, (ours, theirs)
    archives = [load_file(folder / "go.safetensors"), np.load(folder / "go.npz")]
    assert all(set(archive) == set(arrays) for archive in archives)
    for name, a in arrays.items():
        want = a.astype(widened.get(a.dtype.name, a.dtype))
        for archive in archives:
            same(name, archive[name], want)
        with gzip.open(folder / f"{name}.npy.gz") as f:
            same(name, np.load(f), want)
        if name in matrices:
            same(name, np.loadtxt(folder / f"{name}.csv", want.dtype, delimiter=","), want)
            same(name, np.loadtxt(folder / f"{name}.tsv.gz", want.dtype, delimiter="\t"), want)
            same(name, np.load(folder / f"{name}-text.npy"), a.astype("float64"))
