"""The package is the notebooks' export, and its imports point down the layers."""

import ast
import json
import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from tools.site import grouped, readme


def imports(root):
    """Each module's name, below `lace_nb`, and those of the modules that it imports."""
    paths = {".".join(p.relative_to(root / "lace_nb").with_suffix("").parts): p for p in root.glob("lace_nb/**/*.py")}
    found = {name: set() for name in paths}
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                package = f"lace_nb.{name}".rpartition(".")[0]
                module = resolve_name("." * node.level + (node.module or ""), package)
                targets = [module, *(f"{module}.{alias.name}" for alias in node.names)]
                found[name] |= {t.removeprefix("lace_nb.") for t in targets if t.startswith("lace_nb.")} & set(paths)
    return found


def layers(root):
    """Each sub-package, and the others that it imports, directly or through the public modules at the top."""
    graph, reached = imports(root), {}
    for name in TopologicalSorter(graph).static_order():
        reached[name] = {layer for t in graph[name] for layer in ({t.split(".")[0]} if "." in t else reached[t])}
    found = {}
    for name in graph:
        layer, inside, _ = name.partition(".")
        if inside:
            found.setdefault(layer, set()).update(reached[name] - {layer})
    return found


def test_the_package_is_what_the_notebooks_export(root, tmp_path):
    for folder in ("nbs", "lace_nb"):
        shutil.copytree(root / folder, tmp_path / folder, ignore=shutil.ignore_patterns("data", "__pycache__"))
    for module in tmp_path.glob("lace_nb/**/*.py"):
        if module.name != "__init__.py":
            module.unlink()
    shutil.copy(root / "pyproject.toml", tmp_path)
    subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=tmp_path, check=True)
    fresh, committed = ({p.relative_to(f): p.read_bytes() for p in f.glob("lace_nb/**/*.py")} for f in (tmp_path, root))
    stale = [name for name in fresh | committed if fresh.get(name) != committed.get(name)]
    assert not stale, "run `make export`, and delete any module that no notebook exports"


def test_imports_between_the_layers_point_one_way(root):
    found = layers(root)
    assert next(TopologicalSorter(found).static_order()) == "base"  # a circle raises
    assert found["method"] == {"base"} and found["compact"] == {"base", "method"}


def test_the_recipes_neither_print_nor_write(root):
    graph = imports(root)
    recipes = {name for name in graph if name.startswith(("method.", "compact."))}
    for name in recipes | {other for recipe in recipes for other in graph[recipe] if "." not in other}:
        tree = ast.parse((root / "lace_nb" / f"{name.replace('.', '/')}.py").read_bytes())
        calls = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
        assert not {"print", "open"} & {call.id for call in calls if isinstance(call, ast.Name)}, name
        assert "base.files" not in graph[name], name


def test_the_readme_is_the_index_page(root):
    assert (root / "README.md").read_text(encoding="utf-8") == readme(root / "nbs/index.ipynb"), "run `make export`"


def test_the_site_keeps_every_label_of_a_table():
    index = pd.MultiIndex.from_tuples([("a", 1, "x"), ("a", 1, "y"), ("a", 2, "x"), ("<b>", 2, "x")], names=[*"pqr"])
    table = ElementTree.fromstring(grouped(pd.DataFrame({"v": range(4)}, index).to_html()))
    rows = [[text for text in row.itertext() if text.strip()] for row in table.iter("tr")]
    assert rows[:5] == [["v"], ["r"], ["p a · q 1"], ["x", "0"], ["y", "1"]]
    assert rows[5:] == [["p a · q 2"], ["x", "2"], ["p <b> · q 2"], ["x", "3"]]
    assert "<th>v</th>" in grouped(pd.DataFrame({"u": [1], "v": [2]}).to_html(index=False))


def test_the_readmes_links_resolve(root):
    def anchors(text):
        return {re.sub(r"[^\w\- ]", "", h).lower().replace(" ", "-") for h in re.findall(r"(?m)^#+ (.*)", text)}

    text = (root / "README.md").read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = text
        if file.endswith(".ipynb"):
            target = "\n".join("".join(cell["source"]) for cell in json.loads((root / file).read_bytes())["cells"])
        assert (root / file).is_file() if file else anchor, file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_an_internal_notebook_has_its_modules_path(root):
    for page in (root / "nbs/5_internals").rglob("*.ipynb"):
        module = re.search(r"#\| (?:default_exp|export) ([\w.]+)", page.read_text(encoding="utf-8"))[1]
        path = page.relative_to(root / "nbs/5_internals").with_suffix("").as_posix()
        assert re.sub("__init__|__main__", "main", module).replace(".", "/") == path or ".ipynb_checkpoints" in path


def test_the_sidebar_lists_the_site_and_links_stay_on_it(root):
    notebooks = {path for path in (root / "nbs").rglob("*.ipynb") if ".ipynb_checkpoints" not in path.parts}
    site = {path for path in notebooks if "5_internals" not in path.parts}
    assert {
        root / "nbs" / name for name in re.findall(r"[\w/]+\.ipynb", (root / "nbs/sidebar.yml").read_text())
    } == site
    for page in notebooks:
        cells = json.loads(page.read_bytes())["cells"]
        assert re.fullmatch(r"# .*\n\n> .*", "".join(cells[0]["source"])), f"the site drops the rest of {page}'s title"
        prose = "".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        for link in re.findall(r"\]\((?!http)([\w/.]+\.\w+)", prose):
            target = (page.parent / link).resolve()
            assert target.exists() and not (page in site and target in notebooks - site), f"{page} links to {link}"


def loaded_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_select_budget_comes_without_encoders_or_plots():
    loaded = loaded_by("from lace_nb.cv import select_budget")
    assert "lace_nb.cv" in loaded and not loaded & {"open_clip", "transformers", "matplotlib"}


def test_help_comes_without_torch():
    loaded = loaded_by("from lace_nb.cli import main; main(['--help'])")
    assert "lace_nb.cli" in loaded and not loaded & {"torch", "numpy"}


def test_no_saved_output_holds_a_warning_with_its_file_path(root):
    for page in (root / "nbs").rglob("*.ipynb"):
        outputs = json.dumps([cell.get("outputs") for cell in json.loads(page.read_bytes())["cells"]])
        assert not re.search(r":\d+: \w*Warning", outputs), f"{page} has saved a warning; catch it"


def test_showing_a_model_comes_without_encoders_or_plots(root):
    loaded = loaded_by(f"from lace_nb.cli import main; main(['show', {str(root / 'tests/formats/1/compact')!r}])")
    assert "lace_nb.storage.saving" in loaded and not loaded & {"transformers", "matplotlib", "scipy", "sympy", "onnx"}
