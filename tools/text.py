"""Edit the notebooks as Markdown: `python -m tools.text` brings `_text/` and `nbs/` up to date with each other."""

import os
from pathlib import Path

import jupytext
from jupytext.combine import combine_inputs_with_outputs

NOTEBOOKS, TEXTS = Path("nbs"), Path("_text")
KERNEL = {"kernelspec": {"display_name": "python3", "language": "python", "name": "python3"}}


def apply(text: Path, notebook: Path) -> None:
    """Put the text's cells into the notebook. Cells that have not changed keep their outputs."""
    cells = jupytext.read(text)
    if notebook.exists():
        cells = combine_inputs_with_outputs(cells, jupytext.read(notebook))
    cells.metadata = KERNEL
    notebook.parent.mkdir(parents=True, exist_ok=True)
    jupytext.write(cells, notebook)


def main() -> None:
    for text in TEXTS.rglob("*.md"):
        notebook = NOTEBOOKS / text.relative_to(TEXTS).with_suffix(".ipynb")
        if not notebook.exists() or text.stat().st_mtime > notebook.stat().st_mtime:
            apply(text, notebook)
    for notebook in NOTEBOOKS.rglob("[!.]*.ipynb"):
        if ".ipynb_checkpoints" not in notebook.parts:
            text = TEXTS / notebook.relative_to(NOTEBOOKS).with_suffix(".md")
            text.parent.mkdir(parents=True, exist_ok=True)
            jupytext.write(jupytext.read(notebook), text, fmt={"extension": ".md", "notebook_metadata_filter": "-all"})
            os.utime(text, ns=(notebook.stat().st_mtime_ns,) * 2)


if __name__ == "__main__":
    main()
