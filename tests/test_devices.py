"""Tensors stay on the model's device. A pretend device checks that without a GPU; the parity tests need a real one."""

import warnings
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

from lace_nb import Lace, Settings, load_sample
from lace_nb.benchmarks import benchmark
from lace_nb.cv import select_budget
from lace_nb.plots import plot_pruning
from lace_nb.report import write_report

AWAY = torch.device("meta")
GPUS = [name for name, module in [("cuda", torch.cuda), ("mps", torch.backends.mps)] if module.is_available()]
real_gpu = pytest.mark.parametrize("gpu", GPUS or [pytest.param(None, marks=pytest.mark.skip("there is no GPU here"))])


def away(value):
    return isinstance(value, torch.Tensor) and vars(value).get("away", False)


class PretendDevice(TorchFunctionMode):
    """Makes `meta` hold real numbers and keep a GPU's rules: no mixing with CPU tensors, and no NumPy.

    Like Apple's MPS, it has no float64 and no `embedding_bag`.

    PyTorch's own meta tensors have no values, so they cannot pass a branch that depends on the data.
    """

    trips = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), kwargs or {}
        if function == torch.Tensor.device.__get__:
            return AWAY if away(args[0]) else function(*args)
        leaves = tree_leaves((args, kwargs))
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]
        named = [leaf for leaf in leaves if isinstance(leaf, torch.device)]
        there = any(map(away, tensors))
        if name in ("to", "cpu", "as_tensor", "tensor") or name.startswith("new_") or named:
            like = tensors[-1] if name == "to" else tensors[0] if tensors and name not in ("cpu", "tensor") else None
            there = named[0] == AWAY if named else away(like)
        elif name in ("__getitem__", "__setitem__") and away(args[0]):
            assert name == "__getitem__" or not isinstance(args[2], torch.Tensor) or away(args[2]), "a CPU value"
        elif there:
            assert name not in ("numpy", "__array__"), "NumPy cannot read this device"
            assert all(away(tensor) or tensor.ndim == 0 for tensor in tensors), f"a CPU tensor strays into {name}"
            assert "generator" not in kwargs, "a CPU generator"
        waits = name in ("item", "tolist", "cpu", "nonzero", "__bool__", "__float__", "__int__")
        self.trips += waits and away(args[0])
        args, kwargs = tree_map(lambda v: torch.device("cpu") if isinstance(v, torch.device) else v, (args, kwargs))
        result = function(*args, **kwargs)
        if isinstance(result, torch.Tensor) and any(result is t and away(t) != there for t in tensors):
            result = result.clone()
        for part in result if isinstance(result, tuple | list) else [result]:
            if isinstance(part, torch.Tensor):
                assert not there or (part.dtype != torch.float64 and name != "embedding_bag"), f"MPS cannot do {name}"
                part.away = there
        return result


@pytest.fixture(scope="module")
def sample():
    return load_sample().subset(10)


def whole_life(recipe, device, sample, folder):
    model = Lace(recipe=recipe, settings=Settings(epochs=2, holdout=0.2), device=device)
    model.learn(sample.select([0, 1, 2]))
    if recipe == "compact":  # bags open a second look of a known class
        model.learn(sample.select(["bag"]), "T-shirt", concepts=sample.concepts["bag"])
        assert model.profile("T-shirt").looks
    model.save(folder / "model")
    model = Lace.load(folder / "model", device=device)
    with warnings.catch_warnings(action="ignore"):
        model.ban(model.concepts[0], erase=recipe == "compact")
        model.add_concept("a thick rubber sole", "trousers")
    model.learn(replace(sample, concept_class=sample.concept_class[:0]).select([3, 4]))
    model.teach(model.concepts[2], shown=sample.train_x[:5], absent=sample.train_x[-5:])
    model.teach_table(pd.DataFrame({model.concepts[1]: [1, 0]}, ["trousers", "dress"]))
    model.remove_class("dress")
    model.merge_classes("coat", "pullover")
    if recipe == "compact":
        model.unlearn(sample.select(["trousers"]).train_x[:2])
    model.calibrate(sample.select([0, 1, 2]))
    model.predict(sample, reject=0.05)
    seen = sample.select([0, 1, 2])
    model.explain(seen.test_x[0], scores={model.concepts[1]: 2})
    model.concept(model.concepts[1], seen)
    plot_pruning(model, "trousers", seen)
    write_report(model, folder / "report.html", seen)
    return model.predict_proba(seen)


def test_the_pretend_device_catches_a_stray_tensor():
    with PretendDevice(), pytest.raises(AssertionError, match="strays into"):
        torch.ones(2, device=AWAY) + torch.ones(2)
    with PretendDevice(), pytest.raises(AssertionError, match="MPS cannot do double"):
        torch.ones(2, device=AWAY).double()


@pytest.mark.parametrize("recipe", ["compact", "paper"])
@pytest.mark.slow
def test_no_tensor_strays(recipe, sample, tmp_path):
    expected = whole_life(recipe, "cpu", sample, tmp_path / "cpu")
    with PretendDevice():
        np.testing.assert_allclose(whole_life(recipe, AWAY, sample, tmp_path / "away"), expected, atol=0.02)


@pytest.mark.slow
def test_no_tensor_strays_in_a_partial_refit(sample):
    with PretendDevice(), patch.multiple("lace_nb.compact.partial_refit", WHOLE=0, RIVALS=2, _MOST=1):
        model = Lace(device=AWAY)
        model.learn(sample.select(range(9)))
        model.learn(sample.select([9]))
        model.remove_class("bag")
        assert model.evaluate(sample.select([9])).accuracy > 70


@pytest.mark.slow
def test_no_tensor_strays_in_baselines_rankings_or_estimators(sample):
    few, random = sample.select(range(4)), np.random.default_rng(0)
    with PretendDevice():
        benchmark(few, "B2-Inc2", ["compact", "zero-shot", "ncm", "lda", "ranpac", "finetune", "joint"], device=AWAY)
        for ranking in ("magnitude", "paths", "removal", "random"):
            assert Lace(recipe="paper", settings=Settings(epochs=1, ranking=ranking), device=AWAY).learn(few).pruned
        scores = torch.tensor(random.normal(size=(20, 4)).astype(np.float32), device=AWAY)
        for method in ("exact", "block", "diagonal", "trace"):
            assert len(select_budget(scores, np.arange(20) % 2, scores[0], [0.5], method=method).keep) == 2


def test_the_training_loops_do_not_wait_for_the_host(sample, monkeypatch):
    from lace_nb.base.adam import Adam

    step, seen = Adam.step, {}

    def counted(self, *arguments):
        seen.setdefault(self, set()).add(mode.trips)
        step(self, *arguments)

    monkeypatch.setattr(Adam, "step", counted)
    with PretendDevice() as mode:
        for recipe in ("compact", "paper"):
            Lace(recipe=recipe, settings=Settings(epochs=3), device=AWAY).learn(sample.select(range(3)))
    assert mode.trips and len(seen) > 3 and all(len(counts) == 1 for counts in seen.values())


@real_gpu
@pytest.mark.parametrize("recipe", ["compact", "paper"])
def test_a_gpu_agrees_with_the_cpu_and_models_move(gpu, recipe, tmp_path):
    sample, accuracy = load_sample(), {}
    for here, there in [("cpu", gpu), (gpu, "cpu")]:
        model = Lace(recipe=recipe, device=here)
        for classes in (range(5), range(5, 10)):
            model.learn(sample.select(classes))
        model.save(tmp_path / here)
        moved, accuracy[here] = Lace.load(tmp_path / here, device=there), model.evaluate(sample).accuracy
        np.testing.assert_allclose(moved.predict_proba(sample), model.predict_proba(sample), atol=1e-3)
    assert abs(accuracy[gpu] - accuracy["cpu"]) < 2


@real_gpu
def test_a_gpu_encodes_as_the_cpu_does(gpu, photos, tiny_encoder):
    ours, theirs = (Lace(str(tiny_encoder), device=d, cache=False).embed(photos / "warm").cpu() for d in (gpu, "cpu"))
    assert (ours * theirs).sum(1).min() > 0.999
