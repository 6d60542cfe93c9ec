"""Check the built site: every link and anchor resolves, and every table has its notebook's headings."""

import json
import re
import sys
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nbdev.doclinks import nbpath2html

SITE, NOTEBOOKS = Path("_docs"), Path("nbs")


def broken_links(pages: dict[Path, str]) -> Iterator[str]:
    anchors = {page.resolve(): set(re.findall(r'\bid="([^"]+)"', html)) for page, html in pages.items()}
    for page, html in pages.items():
        for link in set(re.findall(r'<(?:a|img)\b[^>]*?\b(?:href|src)="([^"]+)"', html)):
            parts = urlsplit(unescape(link))
            target = (page.parent / unquote(parts.path) if parts.path else page).resolve()
            if parts.scheme or (target.exists() and unquote(parts.fragment) in {"", *anchors.get(target, ())}):
                continue
            yield f"{page}: {link} leads nowhere"


def _headings(html: str) -> set[str]:
    cells = (cell for head in re.findall(r"(?s)<thead.*?</thead>", html) for cell in re.findall(r">([^<]+)<", head))
    return {" ".join(unescape(cell).split()) for cell in cells} - {""}


def lost_headings(page: Path, html: str) -> Iterator[str]:
    folder = NOTEBOOKS / page.parent.relative_to(SITE)
    [notebook] = (file for file in folder.glob("*.ipynb") if nbpath2html(file).name == page.name)
    for cell in json.loads(notebook.read_bytes())["cells"]:
        if not re.search(r"(?m)^#\| (hide|solution)", "".join(cell["source"])):
            for output in cell.get("outputs", []):
                table = "".join(output.get("data", {}).get("text/html", []))
                columns = _headings("".join(row + "</thead>" for row in re.findall(r"(?s)<thead.*?</tr>", table)))
                if lost := columns - _headings(html):
                    yield f"{page}: a table has lost the headings {sorted(lost)}"


if __name__ == "__main__":
    site = {page: page.read_text("utf-8") for page in SITE.rglob("*.html") if "site_libs" not in page.parts}
    faults = [*broken_links(site), *(fault for page, html in site.items() for fault in lost_headings(page, html))]
    sys.exit("\n".join(faults) or (None if site else f"there is no page in {SITE}"))
