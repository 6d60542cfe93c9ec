"""The package is the notebooks' export, and its imports point down the layers."""

import ast
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from lace_nb.site import readme

LAYERS = {
    "base": "errors settings tensors streams files drawing tables adam",
    "method": "bottleneck alignment prototypes attribution axioms rankings "
    "softmax leave_one_out diagonal cv tasks paper statistics discriminant expected_loss sparse_head "
    "concept_layer shortlist compact metrics familiarity erasure",
    "inputs": "names images folders manifests sources encoders cache embedding sharding packs sample "
    "concepts chat language_model vocabulary filters candidates packing "
    "splits synsets downloads layouts hub_datasets datasets bench_data",
    "workflow": "learner history model store explain space edits evaluation baselines gallery profiles concept_view",
    "surfaces": "plots widgets report demo options changing asking preparing measuring cli __main__ "
    "protocol results benchmarks estimator_study pruning_study compact_study plain_loops scale speed "
    "surface site",
}
LEVEL = {module: level for level, modules in enumerate(LAYERS.values()) for module in modules.split()}


def modules(root):
    return {path.stem: path for path in (root / "lace_nb").glob("*.py") if path.stem not in ("__init__", "_modidx")}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("lace_nb")):
            module = (node.module or "").removeprefix("lace_nb").lstrip(".")
            yield from [module] if module else [alias.name for alias in node.names if alias.name != "__version__"]


def test_the_package_is_what_the_notebooks_export(root, tmp_path):
    shutil.copytree(root / "nbs", tmp_path / "nbs")
    shutil.copy(root / "pyproject.toml", tmp_path)
    (tmp_path / "lace_nb").mkdir()
    shutil.copy(root / "lace_nb" / "__init__.py", tmp_path / "lace_nb")
    subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=tmp_path, check=True)
    fresh, committed = ({p.name: p.read_bytes() for p in (f / "lace_nb").glob("*.py")} for f in (tmp_path, root))
    stale = [name for name in fresh | committed if fresh.get(name) != committed.get(name)]
    assert not stale, "run `make export`, and delete any module that no notebook exports"


def test_imports_point_down(root):
    assert set(modules(root)) == set(LEVEL)
    for name, path in modules(root).items():
        assert [other for other in imported(path) if LEVEL[other] > LEVEL[name]] == [], name


def test_the_method_neither_prints_nor_writes(root):
    for name in LAYERS["method"].split():
        path = modules(root)[name]
        calls = [node.func for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)]
        assert not {"print", "open"} & {call.id for call in calls if isinstance(call, ast.Name)}, name
        assert not {"files", "tables"} & set(imported(path)), name


def test_the_readme_is_the_index_page(root):
    assert (root / "README.md").read_text(encoding="utf-8") == readme(root / "nbs/index.ipynb"), "run `make export`"


def test_every_page_is_in_the_sidebar_and_its_links_lead_somewhere(root):
    pages = sorted((root / "nbs").glob("*.ipynb"))
    assert sorted(re.findall(r"\w+\.ipynb", (root / "nbs/sidebar.yml").read_text())) == [page.name for page in pages]
    for page in pages:
        cells = json.loads(page.read_bytes())["cells"]
        assert re.fullmatch(r"# .*\n\n> .*", "".join(cells[0]["source"])), "the site drops the rest of a title cell"
        prose = "".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        for target in re.findall(r"\]\((?!http)([\w/]+\.\w+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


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
