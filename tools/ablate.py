"""Turn off each field of `Tuning` in turn, and add what changes to a CSV: see the study of the tuning."""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from lace_nb import Lace, Pack
from lace_nb.base.tuning import TUNING
from lace_nb.bench.reasons_study import merged
from lace_nb.bench_data import load_data
from lace_nb.inputs.attribute_tables import read_attributes
from lace_nb.model.state import Model
from lace_nb.sample import DATA

Figures = dict[str, float]


def in_tasks(pack: Pack, concepts: list[str] | None = None, lesson: pd.DataFrame | None = None) -> Lace:
    "A model of `pack`, learned in three tasks. A `lesson` is taught for the classes of the first."
    model, order = Lace(), np.random.default_rng(0).permutation(len(pack.class_names))
    for task in np.array_split(order, 3):
        model.learn(pack.select(task.tolist()), concepts=concepts)
        if lesson is not None and len(model.history) == 1:
            model.teach_table(lesson.loc[model.classes])
    return model


def training_rows(pack: Pack, rows: Any) -> Pack:
    return replace(pack, train_x=pack.train_x[rows], train_y=pack.train_y[rows], train_files=pack.train_files[rows])


def learning(pack: Pack, _: pd.DataFrame) -> Figures:
    result = in_tasks(pack).evaluate(pack)
    figures = {"accuracy": result.accuracy, "words alone": result.audit.named_accuracy}
    return figures | {"calibration error": result.calibration_error}


def one_photo_each(pack: Pack, _: pd.DataFrame) -> Figures:
    model = Lace()
    model.learn(pack.subset(1))
    return {"accuracy": model.evaluate(pack).accuracy}


def one_large_class(pack: Pack, _: pd.DataFrame) -> Figures:
    "The first class has all its photos, and the others three."
    few = np.isin(pack.train_files, pack.subset(3).train_files)
    model = Lace()
    model.learn(training_rows(pack, few | (pack.train_y == 0)))
    return {"accuracy": model.evaluate(pack).accuracy}


def mixed_classes(pack: Pack, _: pd.DataFrame) -> Figures:
    model, data = Lace(), merged(pack, max(3, len(pack.class_names) // 10), seed=0)
    model.learn(data)
    return {"accuracy": model.evaluate(data).accuracy}


def small_batches(pack: Pack, _: pd.DataFrame) -> Figures:
    "Thirty classes at most, dealt into five, in twenty batches."
    if not 30 <= len(pack.class_names) <= 100 or len(pack.train_y) > 5000:
        return {}
    model, data = Lace(), merged(pack.select(range(30)), 5, seed=0)
    for rows in np.array_split(np.random.default_rng(0).permutation(len(data.train_y)), 20):
        model.learn(training_rows(data, rows))
    return {"accuracy": model.evaluate(data).accuracy}


def small_classes(pack: Pack, _: pd.DataFrame) -> Figures:
    "Every fifth class has one photo. How many of those classes' test photos are rejected at 5%?"
    first = np.unique(pack.train_y, return_index=True)[1]
    model = Lace()
    model.learn(training_rows(pack, np.union1d(first, np.flatnonzero(pack.train_y % 5))))
    return {"rejected": 100 * model.predict_frame(pack.test_x[pack.test_y % 5 == 0], reject=0.05)["unknown"].mean()}


def strangers(pack: Pack, _: pd.DataFrame) -> Figures:
    model = Lace()
    model.learn(pack.select([c for c in range(len(pack.class_names)) if c % 3]))
    values, unseen = model.predict_frame(pack.test_x, reject=0)["strangeness"].to_numpy(), pack.test_y % 3 == 0
    return {"AUROC": 100 * mannwhitneyu(values[unseen], values[~unseen]).statistic / unseen.sum() / (~unseen).sum()}


def reasons(pack: Pack, truth: pd.DataFrame, taught: bool = False) -> Figures:
    if not set(pack.class_names) <= set(truth.index):
        return {}
    verdict = in_tasks(pack, list(truth.columns), truth if taught else None).evaluate(pack, truth=truth).reasons
    return {"true": verdict.true or 0, "false": verdict.false or 0, "stated": verdict.stated}


def shortcut(pack: Pack, _: pd.DataFrame) -> Figures:
    "The guide's tinted pullovers, after the tint is erased."
    if "pullover" not in pack.class_names:
        return {}
    model, x, tinted = Lace(), pack.train_x.copy(), np.load(DATA / "fashion-tint.npz")
    x[pack.train_y == 2] = tinted["train"]
    model.learn(replace(pack, train_x=x))
    model.ban("a red tint", "pullover", erase=True)
    lured = np.array(model.predict(tinted["test"]))[pack.test_y[::5] != 2] == "pullover"
    return {"accuracy": model.evaluate(pack).accuracy, "lured": 100 * lured.mean()}


lessons = partial(reasons, taught=True)

# The value that turns a field's mechanism off, or the nearest to that which works, and the trial that it bears on.
OFF: dict[str, tuple[Any, Callable[[Pack, pd.DataFrame], Figures]]] = {
    "separation": (1e6, mixed_classes),
    "mixed_separation": (4.2, mixed_classes),
    "pair_gap": (1e6, small_batches),
    "shared_phrases": (10, reasons),
    "least_links": (1, learning),
    "least_weight": (0, learning),
    "named_q": (0.5, learning),
    "ridge": (0, learning),
    "word_weight": (1e-3, learning),
    "word_rise": (0, one_photo_each),
    "word_fade": (1e6, learning),
    "margin": (40, learning),
    "name_share": (0, learning),
    "lopsided_names": (0, one_large_class),
    "own_weight": (0, learning),
    "own_half": (1, learning),
    "own_volume": (1, learning),
    "own_elsewhere": (1, learning),
    "own_damping": (1, learning),
    "erased_from": (0, shortcut),
    "erased_along": (0, shortcut),
    "erased_elsewhere": (0, shortcut),
    "erased_ignored": (0, shortcut),
    "neighbours": (1, reasons),
    "neighbour_share": (0, reasons),
    "threshold": (0, reasons),
    "leeway": (0, reasons),
    "silent_share": (0, reasons),
    "same_from": (2, reasons),
    "vividness": (0, reasons),
    "share_noise": (1e-6, lessons),
    "untaught_slope": (0, lessons),
    "temperature_prior": (0, learning),
    "power_prior": (0, learning),
    "small_looks": (0, small_classes),
    "distance": (0, strangers),
    "far_distance": (0, strangers),
}


def main(packs: list[Path], truth: pd.DataFrame, out: Path) -> None:
    done = pd.read_csv(out) if out.exists() else pd.DataFrame(columns=["field", "pack"])
    for path in packs:
        pack = load_data(str(path))
        as_tuned = cache(lambda trial, pack=pack: trial(pack, truth))
        for field, (off, trial) in OFF.items():
            idle = field.startswith("own_") and np.bincount(pack.train_y).max() < 50
            if idle or ((done["field"] == field) & (done["pack"] == path.stem)).any() or not as_tuned(trial):
                continue
            with patch("lace_nb.lace.Model", partial(Model, tuning=replace(TUNING, **{field: off}))):
                figures = trial(pack, truth)
            rows = pd.DataFrame({"tuned": as_tuned(trial), "turned off": figures}).round(2).reset_index(names="figure")
            rows.assign(field=field, off=off, pack=path.stem).to_csv(
                out, mode="a", header=not out.exists(), index=False
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packs", nargs="+", type=Path)
    parser.add_argument("--truth", required=True, help="a table of classes by phrases, for the packs that it covers")
    parser.add_argument("--out", required=True, type=Path, help="rows that it holds are not measured again")
    arguments = parser.parse_args()
    with warnings.catch_warnings(action="ignore"):
        main(arguments.packs, read_attributes(arguments.truth), arguments.out)
