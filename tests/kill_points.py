"""`kill_points.py N COMMAND [ARGUMENT]` runs a `lace` command on copies of model/, N times killed and once to its end.

A point is the entry to or exit from a stage of learning or a call that writes. The seeded choice of them always
holds the first and the last. Each run leaves its model in killed-POINT-RUN/ or finished/.
"""

import itertools
import os
import random
import shutil
import signal
import sys
from pathlib import Path

from lace_nb import Lace, cli  # noqa: F401  (imported once, before the forks)

STAGES = {"gather", "choose", "discriminant", "refit", "serialise", "_intact"}
WRITES = {"fsync", "replace", "rename", "unlink", "mkdir", "flock", "write"}


def die_at(step):
    steps = itertools.count()

    def watch(frame, event, function):
        builtin = event in ("c_call", "c_return") and not isinstance(getattr(function, "__self__", ""), str | bytes)
        stage = event in ("call", "return") and frame.f_code.co_name in STAGES
        if (stage or (builtin and function.__name__ in WRITES)) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)
    return steps


def run(name, step):
    folder = Path(name, "model")
    folder.parent.mkdir()
    if Path("model").exists():
        shutil.copytree("model", folder)
    if (child := os.fork()) == 0:
        steps = die_at(step)
        status = cli.main([sys.argv[2], str(folder), *sys.argv[3:]])
        sys.setprofile(None)
        Path("points").write_text(str(next(steps)))
        os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


os.environ["CUDA_VISIBLE_DEVICES"] = ""
assert run("finished", -1) == 0
last, kills = int(Path("points").read_text()) - 1, int(sys.argv[1])
inner = random.Random(0).sample(range(1, last), last - 1)
for i, step in enumerate([0, last, *itertools.islice(itertools.cycle(inner), kills - 2)]):
    assert run(f"killed-{step:03}-{i}", step) == -signal.SIGKILL
