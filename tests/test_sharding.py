"""Two real ranks on loopback give the single process's pack, even if one is lost."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lace_nb import Pack


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_ranks_resume_and_match_one_process(lace, photos, tiny_encoder):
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
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--max-restarts=1"]
    command = [
        *torchrun,
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
        Path(__file__).with_name("dying_worker.py"),
    ]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [*command, *flags, "--out=two.npz"], cwd=photos, env=environment, capture_output=True, timeout=300
    )
    assert done.returncode == 0 and b"broken.png: the file is empty" in done.stderr, done.stderr.decode()

    one, two = Pack.load(photos / "one.npz"), Pack.load(photos / "two.npz")
    for key, value in vars(one).items():
        if key.endswith("_x"):
            np.testing.assert_allclose(getattr(two, key), value, atol=1e-3)
        else:
            np.testing.assert_array_equal(getattr(two, key), value)
    encoded = sum(map(int, (photos / "batches-1.txt").read_text().split()))
    assert (photos / "died").exists() and encoded == sum(i % 2 for i in range(31) if i != 24) + 5
