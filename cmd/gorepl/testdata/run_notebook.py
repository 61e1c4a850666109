"""Runs a notebook with nbclient, and prints the text and the media types of its outputs."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

path = Path(sys.argv[1])
notebook = nbformat.read(path, as_version=4)
NotebookClient(notebook, timeout=120).execute(cwd=path.parent)
nbformat.validate(notebook)
for cell in notebook.cells:
    outputs = cell.get("outputs", [])
    errors = [output for output in outputs if output.output_type == "error"]
    assert len(errors) == ("raises-exception" in cell.metadata.get("tags", [])), cell
    for output in outputs:
        print(output.get("text") or output.get("evalue") or output.data["text/plain"])
        for kind in output.get("data", {}):
            print(f"({kind})")
