"""Runs a notebook with nbclient or papermill, and prints the text and the media types of its outputs."""

import contextlib
import sys
import tempfile
from pathlib import Path

import nbformat

runner, path = sys.argv[1], Path(sys.argv[2])
if runner == "papermill":
    import papermill

    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, path.name)
        # papermill goes on past a cell tagged raises-exception, but raises at the end. Errors are checked below.
        with contextlib.suppress(papermill.PapermillExecutionError):
            papermill.execute_notebook(path, saved, cwd=path.parent, progress_bar=False, execution_timeout=120)
        notebook = nbformat.read(saved, as_version=4)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code" and cell.source), notebook
else:
    from nbclient import NotebookClient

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
