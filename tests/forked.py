"""What `python -m lace_nb` does, in a process that has already started."""

import os
import runpy
import sys


def run_logged(arguments, folder, environment, logs):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, name in [(1, "stdout"), (2, "stderr")]:
        os.dup2(os.open(logs / name, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv[1:], sys.path[:0] = arguments, [str(folder)]
    runpy.run_module("lace_nb", run_name="__main__")
