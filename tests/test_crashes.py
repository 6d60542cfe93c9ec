"""A model survives a killed process, a full disk and a second writer."""

import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from lace_nb import Lace, load_sample

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")


@pytest.fixture
def tasks(tmp_path):
    sample = load_sample().subset(20)
    for i in range(4):
        sample.select([2 * i, 2 * i + 1]).save(tmp_path / f"task{i}.npz")
    model = Lace()
    for i in range(2):
        model.learn(tmp_path / f"task{i}.npz")
        model.save(tmp_path / "model")
    return model


@posix
@pytest.mark.slow
@pytest.mark.parametrize("first", [False, True], ids=["adding a task", "creating the model"])
def test_killed_at_every_step(tmp_path, tasks, first):
    if first:
        shutil.rmtree(tmp_path / "model")
    command = [sys.executable, Path(__file__).with_name("kill_points.py"), "model", "task2.npz"]
    subprocess.run(command, cwd=tmp_path, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    runs = sorted(tmp_path.glob("run-*"))
    x, new = load_sample().test_x, Lace.load(runs[-1] / "model")
    outcomes = []
    for run in runs[:-1]:
        if first and not (run / "model").exists():
            outcomes.append("old")
            continue
        model = Lace.load(run / "model")
        outcomes.append("new" if model.classes == new.classes else "old")
        expected = new if outcomes[-1] == "new" else tasks
        np.testing.assert_allclose(model.predict_proba(x), expected.predict_proba(x), atol=1e-6)
    assert len(outcomes) >= 20 and [key for key, _ in itertools.groupby(outcomes)] == ["old", "new"]

    if not first:
        last_old = runs[outcomes.index("new") - 1] / "model"
        model = Lace.load(last_old)
        model.learn(tmp_path / "task2.npz")
        model.save(last_old)
        assert len(Lace.load(last_old).classes) == 6 and not list(last_old.glob(".partial*"))


@posix
def test_a_write_that_fails(tmp_path, tasks):
    before = {path.name: path.read_bytes() for path in (tmp_path / "model").iterdir()}
    code = (
        "import resource, sys; from lace_nb.cli import main; resource.setrlimit(resource.RLIMIT_FSIZE, (10**5,) * 2); "
        "sys.exit(main(['learn', 'model', 'task2.npz']))"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert {path.name: path.read_bytes() for path in (tmp_path / "model").iterdir()} == before


@pytest.mark.parametrize(("folder", "classes"), [("model", 8), ("fresh", 4)])
def test_two_writers_lose_no_task(lace, tmp_path, tasks, folder, classes, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda task: lace("learn", folder, task), ["task2.npz", "task3.npz"]))
    assert len(Lace.load(tmp_path / folder).classes) == classes


def test_restore(lace, tmp_path, tasks):
    (tmp_path / "model/model.json").write_text("{")
    assert "lace restore" in lace("learn", "model", "task2.npz", status=2).stderr
    lace("restore", "model")
    assert len(Lace.load(tmp_path / "model").classes) == 2
