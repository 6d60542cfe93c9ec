"""The processor that keeps the source on the site's pages, and the README. `python -m tools.site` writes that."""

import json
import re
from configparser import ConfigParser
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

SETTINGS = ConfigParser()
SETTINGS.read(Path(__file__).parents[1] / "settings.ini", encoding="utf-8")
REPOSITORY = SETTINGS["DEFAULT"]["repository"]
CLONE = f"git+https://github.com/{REPOSITORY}"
_FRAME = r'(?s)<table[^>]*class="dataframe".*?</table>'


def grouped(table: str) -> str:
    "A DataFrame's HTML with one label a row, which stays in view. Its outer labels become headings between the rows."
    root = ElementTree.fromstring(table)
    head, body = root.findall("thead/tr"), root[-1]
    outer = max(0, len(body[0].findall("th")) - 1) if len(body) else 0
    names, labels = [f"{cell.text} " if cell.text else "" for cell in head[-1][:outer]], list[str]()
    for row in list(body):
        if fresh := row.findall("th")[:-1]:  # the others reach down from a row above
            labels[outer - len(fresh) :] = [cell.text or "" for cell in fresh]
            body.insert(list(body).index(row), heading := ElementTree.Element("tr", {"class": "group"}))
            del row[: len(fresh)]
            title = ElementTree.SubElement(ElementTree.SubElement(heading, "td", colspan=str(len(row))), "b")
            title.text = " · ".join(name + label for name, label in zip(names, labels))
    for row in head:
        del row[:outer]
    return ElementTree.tostring(root, "unicode", method="html")


def chapter_of(cell: Any) -> str:
    "The path of the notebook that holds `cell`. A processor is not told, so it is found by the cell's id."
    root = Path(__file__).parents[1]
    pages = (page for page in root.glob("nbs/[012]_*/*.ipynb") if f'"id": "{cell.id}"' in page.read_text("utf-8"))
    return next(pages).relative_to(root).as_posix()


def show_source(cell: Any) -> None:
    "Prepare one cell for Quarto. Exported cells get a blue edge, hidden checks go, and imports and solutions fold."
    if cell.cell_type == "markdown" and "runs by itself" in cell.source and REPOSITORY:
        here = f"https://colab.research.google.com/github/{REPOSITORY}/blob/main/{chapter_of(cell)}"
        cell.source += f'\n\n[Open it in Colab]({here}), and run `%pip install "lace_nb[course] @ {CLONE}"` first.'
    if cell.cell_type == "markdown":  # Quarto would make an image's text its caption
        cell.source = re.sub(r"!\[(.+?)\](\(.+?\))", r'![]\2{fig-alt="\1"}', cell.source)
    if cell.cell_type != "code" or not cell.get("source"):
        return
    for data in (output["data"] for output in cell.get("outputs", []) if "text/html" in output.get("data", {})):
        # As raw HTML in Markdown, it does not make Quarto load jQuery and require.js from the network.
        html = re.sub(_FRAME, lambda table: grouped(table[0]), "".join(data.pop("text/html")))
        data["text/markdown"] = [f"```{{=html}}\n{html}\n```"]
    lines = [line for line in cell.source.splitlines() if line.strip() and not line.startswith("#|")]
    if not lines or cell.directives_.keys() & {"hide", "default_exp"}:
        del cell["source"]
    elif all(re.match(r"\s*(import|from) |if TYPE_CHECKING|\s+\w+,$|\)$", line) for line in lines):
        summary = "imports" if "export" in cell.directives_ else "imports for the examples"
        cell.source = f'#| code-fold: true\n#| code-summary: "{summary}"\n{cell.source}'
    elif "solution" in cell.directives_:
        cell.source = f'#| code-fold: true\n#| code-summary: "solution"\n#| output: false\n{cell.source}'
    elif "export" in cell.directives_:
        cell.source = f"#| classes: exported\n{cell.source}"


def readme(index: Path) -> str:
    "The text of README.md: the index page as Markdown, with links that work from the top of the repository."
    parts = []
    for cell in json.loads(index.read_bytes())["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            parts.append(re.sub(r"\]\((?!http|#)", "](nbs/", source))
        elif not re.match(r"# ?\| hide", source):
            parts += [] if re.match(r"# ?\| echo: false", source) else [f"```python\n{source}\n```"]
            for output in cell["outputs"]:
                table = output.get("data", {}).get("text/markdown")
                parts.append("".join(table) if table else f"```text\n{''.join(output['text'])}```")
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path("README.md").write_text(readme(Path("nbs/index.ipynb")), encoding="utf-8")
