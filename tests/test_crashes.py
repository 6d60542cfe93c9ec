"""A model survives a killed process, a full disk and a second writer."""

import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest

from lace_nb import Lace, load_sample

X = load_sample().test_x[::10]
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


def answers(folder):
    """What each kept version says of the sample, by number, and which is current."""
    table, found = Lace.versions(folder), {}
    for number in table.version:
        found[number] = Lace.restore(
            shutil.copytree(folder, folder.with_name(f"copy-{uuid4()}")), number
        ).predict_proba(X)
    return found, table.version[table.current].item()


@posix
@pytest.mark.slow
@pytest.mark.parametrize("command", ["learn task2.npz", "remove trousers", "restore", "first save"])
def test_killed_at_random_points(tmp_path, tasks, command):
    """LACE_KILLS=200 gives the whole test, and the default a quick share of it."""
    kills, first = int(os.environ.get("LACE_KILLS", 40)) // 4, command == "first save"
    before, was_current = answers(tmp_path / "model")
    if first:
        shutil.rmtree(tmp_path / "model")
    script = [
        sys.executable,
        Path(__file__).with_name("kill_points.py"),
        str(kills),
        *("learn task2.npz" if first else command).split(),
    ]
    subprocess.run(script, cwd=tmp_path, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    finished, outcomes = Lace.load(tmp_path / "finished/model").predict_proba(X), []
    for folder in (run / "model" for run in sorted(tmp_path.glob("killed-*"))):
        if first and not (folder / "model.json").exists():
            outcomes.append("old")
        else:
            after, current = answers(folder)
            outcomes.append("old" if current == was_current and not first else "new")
            assert first or all(np.array_equal(after[number], before[number]) for number in before)
            assert outcomes[-1] == "old" or np.allclose(after[current], finished, atol=1e-6)
        model = Lace.load(folder) if (folder / "model.json").exists() else Lace()
        model.learn(tmp_path / "task3.npz")
        model.save(folder)
        assert (
            not list(folder.rglob(".partial*"))
            and not list(folder.parent.glob(".partial*"))
            and not (folder / "damaged").exists()
        )
    assert [key for key, _ in itertools.groupby(outcomes)] == ["old", "new"]


@posix
def test_a_write_that_fails(tmp_path, tasks):
    before = {path: path.read_bytes() for path in (tmp_path / "model").rglob("*.*")}
    code = (
        "import resource, sys; from lace_nb.cli import main; resource.setrlimit(resource.RLIMIT_FSIZE, (10**5,) * 2); "
        "sys.exit(main(['learn', 'model', 'task2.npz']))"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "model").rglob("*.*")} == before


@pytest.mark.parametrize(("folder", "classes"), [("model", 8), ("fresh", 4)])
@pytest.mark.slow
def test_two_writers_lose_no_task(lace, tmp_path, tasks, folder, classes, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda task: lace("learn", folder, task), ["task2.npz", "task3.npz"]))
    assert len(Lace.load(tmp_path / folder).classes) == classes


def test_restore(lace, tmp_path, tasks):
    (tmp_path / "model/model.json").write_text("{")
    assert "lace restore" in lace("learn", "model", "task2.npz", status=2).stderr
    assert (
        "set aside" in lace("restore", "model").stderr and (tmp_path / "model/damaged/1/model.json").read_text() == "{"
    )
    assert len(Lace.load(tmp_path / "model").classes) == 4
    lace("restore", "model")
    assert len(Lace.load(tmp_path / "model").classes) == 2 and "Task 2: learned" in lace("versions", "model").stdout
