"""Two real ranks on loopback give the single process's pack, even if one is lost."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from lace_nb import Pack


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
@pytest.mark.parametrize("agents", [1, 2])
def test_two_ranks_resume_and_match_one_process(lace, photos, tiny_encoder, agents):
    for task in ("cool", "dark"):
        shutil.copytree(photos / task, photos / "warm", dirs_exist_ok=True)
    (photos / "warm/red/broken.png").write_bytes(b"")
    flags = [
        "embed",
        "warm",
        "--test",
        "test",
        "--concepts",
        "concepts.json",
        "--encoder",
        tiny_encoder,
        "--device=cpu",
    ]
    lace(*flags, "--out", "one.npz", "--no-cache")

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    meeting = [f"--rdzv-endpoint=127.0.0.1:{port}", "--rdzv-backend=c10d", "--rdzv-id=test", "--local-addr=127.0.0.1"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nnodes={agents}", f"--nproc-per-node={2 // agents}"]
    command = [
        *torchrun,
        "--max-restarts=2",
        *meeting,
        Path(__file__).with_name("dying_worker.py"),
        *flags,
        "--out=two.npz",
    ]
    with (photos / "log").open("w") as log, ExitStack() as running:
        options = {"cwd": photos, "env": os.environ | {"GLOO_SOCKET_IFNAME": "lo"}, "stderr": log}
        started = [subprocess.Popen(command, **options) for _ in range(agents)]
        for agent in started:
            running.callback(agent.terminate)
        statuses = [agent.wait(240) for agent in started]
    said = (photos / "log").read_text()
    assert statuses == [0] * agents and "broken.png: the file is empty" in said, said

    one, two = Pack.load(photos / "one.npz"), Pack.load(photos / "two.npz")
    for key, value in vars(one).items():
        if key.endswith("_x"):
            np.testing.assert_allclose(getattr(two, key), value, atol=1e-3)
        else:
            np.testing.assert_array_equal(getattr(two, key), value)
    encoded = sum(int(size) for file in photos.glob("batches-*.txt") for size in file.read_text().split())
    assert (photos / "died").exists() and encoded == 40  # no photo twice
