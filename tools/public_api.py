"""The public names, for the reference page and for the test that none is lost."""

import dataclasses
import inspect
from collections.abc import Iterator
from importlib import import_module
from typing import Any

PUBLIC = {
    "lace_nb": "Lace Settings Pack ImageTable load_sample LaceError LaceWarning",
    "lace_nb.cv": "select_budget Budget Curve",
    "lace_nb.estimator": "LaceClassifier BudgetSelector",
    "lace_nb.exported": "Exported",
    "lace_nb.attribution": "attribute attribute_any",
    "lace_nb.axioms": "check_sensitivity check_invariance check_completeness",
    "lace_nb.concepts": "ConceptList ConceptSource Phrases",
    "lace_nb.language_model": "LanguageModel",
    "lace_nb.vocabulary": "Vocabulary",
    "lace_nb.encoders": "Encoder",
    "lace_nb.sample": "sample_images",
    "lace_nb.plots": "plot_bank plot_task plot_reasons plot_pruning",
    "lace_nb.widgets": "Explorer budget_slider",
    "lace_nb.report": "write_report",
    "lace_nb.benchmarks": "benchmark",
    "lace_nb.bench_data": "load_data load_truth",
    "lace_nb.results": "Results",
}
RETURNED = {  # their fields and methods are public; their constructors and modules are not
    "lace_nb.views.explanations": "Explanation Reason",
    "lace_nb.views.contrasts": "Contrast Difference",
    "lace_nb.views.profiles": "Profile ConceptView Example",
    "lace_nb.views.evaluation": "Evaluation Verdict",
    "lace_nb.method.audit": "Audit",
    "lace_nb.model.history": "History TaskReport Record",
    "lace_nb.views.review": "Review",
    "lace_nb.model.state": "Edit",
    "lace_nb.method.bottleneck": "Bottleneck",
    "lace_nb.attribution": "Attribution",
    "lace_nb.axioms": "Check",
}
INTERNAL = {
    "Edit.added",
    "Evaluation.read",
    "TaskReport.read",
    "Verdict.figures",
    "Verdict.curves",
}  # members that are not promised


def _call(name: str, function: Any) -> str:
    given = (p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values() if p.name != "self")
    return f"{name}{inspect.Signature(list(given))}"


def _members(kind: type) -> Iterator[tuple[str, str]]:
    if dataclasses.is_dataclass(kind):
        yield from ((field.name, "") for field in dataclasses.fields(kind) if field.name[0] != "_")
    for name, member in inspect.getmembers(kind, lambda m: inspect.isroutine(m) or isinstance(m, property)):
        borrowed = (
            hasattr(list, name) or hasattr(Exception, name) or "sklearn" in str(getattr(member, "__module__", ""))
        )
        if not name.startswith("_") and not borrowed and "json" not in name and not name.endswith("_request"):
            yield name if isinstance(member, property) else _call(name, member), member.__doc__ or ""


def entries(names: dict[str, str]) -> Iterator[tuple[str, str, str, list[tuple[str, str]]]]:
    "The module, signature, summary and members of each of `names`."
    for module, name in ((module, name) for module, listed in names.items() for name in listed.split()):
        item = getattr(import_module(module), name)
        made = names is PUBLIC and name not in ("Budget", "Curve") and not getattr(item, "_is_protocol", False)
        called = made and (inspect.isfunction(item) or inspect.isfunction(item.__init__))
        yield (
            module,
            _call(name, item) if called else name,
            item.__doc__,
            [m for m in _members(item) if f"{name}.{m[0]}".rstrip("()") not in INTERNAL]
            if inspect.isclass(item)
            else [],
        )
