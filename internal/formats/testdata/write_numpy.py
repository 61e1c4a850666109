"""Writes files with NumPy into a folder, and in want.json what a reader must make of each."""

import gzip
import json
import pickle
import sys
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
rng = np.random.default_rng(1)
widened = {"int8": "int32", "int16": "int32", "uint16": "int32", "uint32": "int64", "uint64": "int64"}
arrays = {}
errors = {}


def sample(dtype, shape):
    if dtype.kind == "b":
        return np.asarray(rng.integers(0, 2, shape)).astype(dtype)
    if dtype.kind == "f":
        values, edges = np.asarray(rng.normal(size=shape)), [np.nan, -np.inf, -0.0]
    else:
        edges = [np.iinfo(dtype).min, min(np.iinfo(dtype).max, 2**63 - 1)]
        values = np.asarray(rng.integers(*edges, shape, dtype=dtype.name))
    if values.size > len(edges):
        values.flat[: len(edges)] = edges
    return values.astype(dtype)


def expect(name, a):
    dtype = np.dtype(widened.get(a.dtype.name, a.dtype.name))
    column_major = a.flags.f_contiguous and not a.flags.c_contiguous
    data = a.astype(dtype.newbyteorder("<")).tobytes("F" if column_major else "C")
    return {"Name": name, "DType": dtype.name, "Shape": a.shape, "ColumnMajor": column_major, "Hex": data.hex()}


def save(file, a, version=None):
    with open(folder / file, "wb") as f:
        np.lib.format.write_array(f, a, version)
    arrays[file] = [expect("", a)]


for code in ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"]:
    for order, label in ["<l", ">b"]:
        dtype = np.dtype(order + code)
        for shape in [(), (0,), (3, 0, 2), (5,), (2, 3, 4)]:
            save(f"{label}{code}-{'x'.join(map(str, shape))}.npy", sample(dtype, shape))
        save(f"{label}{code}-fortran.npy", np.asfortranarray(sample(dtype, (4, 3, 2))))
for major in [1, 2, 3]:
    save(f"version{major}.npy", sample(np.dtype("f4"), (2, 5)), (major, 0))
save("long.npy", sample(np.dtype(">i2"), (70_001,)))
save("deep.npy", np.ones((1,) * 64))

weights = {
    "fc.weight": sample(np.dtype("f4"), (3, 4)).T,
    "layers/0/größe": sample(np.dtype("u2"), ()),
    "twice.npy": sample(np.dtype("b1"), (0, 2)),
}
for write in [np.savez, np.savez_compressed]:
    write(folder / f"{write.__name__}.npz", **weights)
    arrays[f"{write.__name__}.npz"] = [expect(name, a) for name, a in weights.items()]
np.savez(folder / "nothing.npz")
arrays["nothing.npz"] = []

for file in ["long.npy", "savez.npz"]:
    (folder / f"{file}.gz").write_bytes(gzip.compress((folder / file).read_bytes()))
    arrays[f"{file}.gz"] = arrays[file]

for cause, a in {
    "object array": np.array([{}, None]),
    "complex": np.ones(2, "c8"),
    "strings": np.array(["text"]),
    "strings, not numbers": np.array([b"bytes"]),
    "structured": np.zeros(2, [("x", "f4"), ("y", [("z", "i2", (2,))])]),
    "datetime64": np.array(["2020-01-01"], "M8[D]"),
    "timedelta64": np.array([1], "m8[s]"),
    "void": np.zeros(2, "V2"),
    "9223372036854775808, which doesn't fit": np.array([1, 2**63], "u8"),
}.items():
    for file, write in [(f"bad{len(errors)}.npy", np.save), (f"bad{len(errors)}.npz", np.savez)]:
        write(folder / file, a)
        errors[file] = cause
for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
    for label, value in [("array", np.ones(2)), ("dict", {"w": np.ones(2)})]:
        (folder / f"{label}{protocol}.npy").write_bytes(pickle.dumps(value, protocol))
        errors[f"{label}{protocol}.npy"] = "Python pickle"

(folder / "want.json").write_text(json.dumps({"Arrays": arrays, "Errors": errors}))
