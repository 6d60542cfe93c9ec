"""Run `lace learn MODEL TASK` again and again, each time killed one step later, until a run finishes.

A step is the entry to or exit from a stage of learning or a call that writes. Run N leaves its model in run-N/.
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

from lace_nb import Lace, cli  # noqa: F401  (imported once, before the forks)

STAGES = {"gather", "choose", "discriminant", "refit", "_serialise"}
WRITES = {"fsync", "replace", "rename", "unlink", "mkdir", "flock", "write"}


def die_at(step):
    steps = itertools.count()

    def watch(frame, event, function):
        builtin = event in ("c_call", "c_return") and not isinstance(getattr(function, "__self__", ""), str | bytes)
        stage = event in ("call", "return") and frame.f_code.co_name in STAGES
        if (stage or (builtin and function.__name__ in WRITES)) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(watch)


model, task = sys.argv[1:]
for step in range(200):
    folder = Path(f"run-{step:03}", model)
    folder.parent.mkdir()
    if Path(model).exists():
        shutil.copytree(model, folder)
    if (child := os.fork()) == 0:
        die_at(step)
        os._exit(cli.main(["learn", str(folder), task, "--device", "cpu"]))
    if (status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        sys.exit(status)
sys.exit("no run finished")
