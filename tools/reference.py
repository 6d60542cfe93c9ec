"""The Python reference as Markdown, from the source's signatures, docstrings and comments."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from fastcore.docments import docments  # type: ignore[import-untyped]

from tools.public_api import INTERNAL, PUBLIC, entries

# What a name means wherever the source has no comment on it. `OWNER.name` holds for one class or module only.
MEANINGS = {
    "images": "photos or embeddings, in [any form](#images-and-labels)",
    "image": "one photo: a path, a file's bytes or a PIL image",
    "Lace.explain.image": "one photo or embedding, in [any form](#images-and-labels)",
    "Exported.images": "paths, folders, one table, bytes or PIL images",
    "labels": "[a class name for each image, or one for all](#images-and-labels); it replaces any of their own",
    "label": "a class's name; case and separators need not match",
    "Lace.ban.label": "the one class that it is banned for; all by default",
    "into": "the class that it becomes a part of",
    "name": "the new name",
    "concept": "a phrase",
    "Lace.ban.concept": "a phrase, or several",
    "concepts": "the phrases for reasons: a file, a dict from class to phrases, or a list that all classes share",
    "phrase": "some words, which need not be in the bank",
    "phrases": "one phrase or several",
    "shown": "images that show it; their classes may take it up",
    "absent": "images that do not show it",
    "table": "a DataFrame or CSV file with a row for each class and a column for each phrase",
    "truth": "[a table of attributes](../3_guides/03_audit_and_correct.ipynb#measure-the-reasons) to judge reasons by",
    "erase": "also remove what the phrase stands for?",
    "pictures": "what to show for each row, if `images` are embeddings",
    "strict": "refuse an unreadable image, rather than skip it?",
    "reject": "the share of known photos that may be called unknown, such as 0.05",
    "versus": "explain the margin over this class",
    "Exported.scores": "concept scores to use in place of the image's own",
    "details": "show the whole sum?",
    "top": "how many to show",
    "ax": "the axes to draw on; new ones by default",
    "device": '"auto", "cpu", "cuda", "cuda:1" or "mps"',
    "cache": "keep embeddings on disk? Or the folder to keep them in",
    "encoder": "[an encoder's name](../3_guides/01_your_photos.ipynb#encoders), or an `Encoder`",
    "settings": "[the settings](03_settings.ipynb); the defaults if None",
    "assignments": "texts such as `epochs=30`",
    "folder": "the model's folder",
    "version": "a number from `versions`",
    "overwrite": "replace a model that this one did not grow from?",
    "file": "the file's path",
    "path": "the file's path",
    "paths": "result files",
    "int8": "use 8-bit weights?",
    "title": "the page's heading",
    "model": "a model that has learned",
    "task": "a task's number, counted from 1",
    "curve": "from `select_budget`, or from a task's report",
    "classes": "class names",
    "Pack.classes": "class names or indices",
    "known": "the classes that the model already has",
    "per_class": "the most training images to keep for each class",
    "seed": "decides which are drawn",
    "split": "the classes in the first and in each later task, as in `B10-Inc10`",
    "sample_images.split": '"train" or "test"',
    "data": "a dataset's name or folder",
    "root": "where a named dataset lies",
    "wanted": "a field's name, with the value or values to keep",
    "reasons": "the most concepts that score one look",
    "freedom": "at 0 the words decide alone; any other value adds the likeness",
    "X": "paths, images or embeddings, one a row",
    "BudgetSelector.X": "a matrix of features",
    "input_features": "ignored, as the names are the concepts",
    "l2": "the ridge on the head",
    "method": '"auto", "exact", "block", "diagonal" or "trace"',
    "one_se": "use the one-standard-error rule?",
    "x": "(n, d) embeddings",
    "y": "(n,) each row's class",
    "scores": "(n, k) concept scores",
    "weight": "(k, C) the head's weights",
    "bias": "(C,) the head's bias",
    "head": "a function from scores to logits",
    "one": "a function from scores to logits",
    "other": "another form of the same function",
    "fixed": "this many leading columns stay as they are",
    "step": "η, the length of a step",
    "steps": "G, the number of steps",
    "check_completeness.steps": "the numbers of steps to compare",
    "length": "of the whole path",
    "tolerance": "the largest gap that counts as none",
    "pixels": "a stack of prepared images",
    "texts": "whole prompts",
    "text": "a whole prompt",
}

# The page that shows each of these in use.
GUIDES = {
    "3_guides/07_unsorted_photos": "Lace.review Review",
    "3_guides/01_your_photos#in-python": "Lace",
    "3_guides/01_your_photos": "ImageTable Encoder LaceError LaceWarning History TaskReport Record",
    "3_guides/02_your_concepts": "ConceptList ConceptSource Phrases LanguageModel Vocabulary",
    "3_guides/03_audit_and_correct": """Explanation Reason Contrast Difference
        Profile ConceptView Example Evaluation Verdict Audit Edit
        Explorer budget_slider write_report plot_bank plot_task plot_reasons plot_pruning Lace.explain Lace.sees
        Lace.locate Lace.evaluate Lace.profile Lace.concept Lace.ban Lace.add_concept Lace.add_concepts Lace.teach
        Lace.teach_table Lace.remove_class Lace.rename_class Lace.merge_classes Lace.unlearn Lace.calibrate""",
    "3_guides/05_scale": "Pack Lace.embed",
    "3_guides/06_deploy": "Exported LaceClassifier BudgetSelector Lace.export Lace.explain_many",
    "4_reference/03_settings": "Settings",
    "0_start/01_tour": "load_sample sample_images",
    "1_method/02_bottleneck": "Bottleneck",
    "1_method/06_attribution": "attribute attribute_any Attribution",
    "1_method/06b_axioms": "check_sensitivity check_invariance check_completeness Check",
    "1_method/08_select_budget": "select_budget Budget Curve",
    "9_benchmarks/01_measuring": "benchmark load_data load_truth Results",
}
_GUIDE_OF = {name: page for page, names in GUIDES.items() for name in names.split()}


def _type(annotation: Any) -> str:
    "An annotation as it would be written, without its modules."
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    text = re.sub(r"ndarray\[.*dtype\[numpy\.(\w+)\]\]", r"NDArray[\1]", text)
    return re.sub(r"\b(\w+\.)+(?=\w)", "", text).replace("NoneType", "None")


def _row(name: str, annotation: Any, default: Any, meaning: str | None) -> str:
    given = "" if default in (inspect.Parameter.empty, dataclasses.MISSING) else f", by default `{default!r}`"
    return f"- **`{name}`** (`{_type(annotation)}`{given}){f': {meaning}' if meaning else ''}"


def _arguments(name: str, function: Any) -> Iterator[str]:
    comments = docments(function)
    for argument in inspect.signature(function).parameters.values():
        if argument.name not in ("self", "cls"):
            keys = f"{name}.{argument.name}", f"{name.partition('.')[0]}.{argument.name}"
            own = next((MEANINGS[key] for key in keys if key in MEANINGS), comments.get(argument.name))
            meaning = MEANINGS["labels"] if argument.name == "labels" and "." in name else own
            yield _row(argument.name, argument.annotation, argument.default, meaning or MEANINGS[argument.name])


def _fields(kind: Any) -> Iterator[str]:
    source = "".join(inspect.getsource(base) for base in kind.__mro__ if hasattr(base, "__dataclass_fields__"))
    for field in dataclasses.fields(kind):
        if field.name[0] != "_" and f"{kind.__name__}.{field.name}" not in INTERNAL:
            comment = re.search(rf"^    {field.name}:.*  # (.*)", source, re.MULTILINE)
            yield _row(field.name, field.type, field.default, comment and comment[1])


def _heading(level: int, name: str) -> str:
    return f"{'#' * level} {name} {{#{name.lower().replace('.', '-')}}}"


def _guide(name: str) -> str:
    guide, mark, heading = (_GUIDE_OF.get(name) or _GUIDE_OF[name.partition(".")[0]]).partition("#")
    return f"[See it in use](../{guide}.ipynb{mark}{heading})."


def _function(name: str, signature: str, function: Any) -> list[str]:
    returned = _type(inspect.signature(function).return_annotation)
    returns = "" if returned == "None" else f"Returns `{returned}`. "
    parts = [f"```python\n{signature}\n```", inspect.getdoc(function) or "", "\n".join(_arguments(name, function))]
    return [*parts, returns + _guide(name)]


def page(names: dict[str, str]) -> str:
    "A section for each of `names`, and for each of its methods."
    parts = []
    for module, signature, summary, members in entries(names):
        item = getattr(import_module(module), name := signature.partition("(")[0])
        imported = f"from {module} import {name}\n" if names is PUBLIC else ""
        parts.append(_heading(2, name))
        if inspect.isfunction(item):
            parts += _function(name, imported + signature, item)
            continue
        made = _arguments(name, item.__init__) if "(" in signature and not dataclasses.is_dataclass(item) else []
        parts += [f"```python\n{imported}{signature if '(' in signature else ''}\n```" if imported else "", summary]
        rows = [*(_fields(item) if dataclasses.is_dataclass(item) else made)]
        for member, about in members:
            if isinstance(value := getattr(item, member, None), property):
                rows.append(f"- **`.{member}`** (`{_type(value.fget.__annotations__['return'])}`): {about}")
        parts += ["\n".join(rows), _guide(name)]
        level = 2 if name == "Lace" else 3  # the site's search finds only the second level
        for member in (member for member, _ in members if "(" in member):
            method = f"{name}.{member.partition('(')[0]}"
            parts += [
                _heading(level, method),
                *_function(method, f"{name}.{member}", getattr(item, method[len(name) + 1 :])),
            ]
    return "\n\n".join(filter(None, parts))
