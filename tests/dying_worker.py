"""`lace`, except that rank 1 is killed once, as it starts its second batch. Every batch's size is logged.

It first waits for rank 0 to finish, since torchrun then stops that too, and a batch under way would be encoded again.

After that the ranks count their restarts differently, as machines do when one of them has left and come back.
"""

import os
import signal
import sys
import time
from pathlib import Path

from lace_nb.cli import main
from lace_nb.encoders import TransformersEncoder
from lace_nb.encoding.embedding import Embedder

embed, log = TransformersEncoder.embed_images, Path(f"batches-{os.environ['RANK']}.txt")
readable = Embedder.readable

if Path("died").exists():
    os.environ["TORCHELASTIC_RESTART_COUNT"] = os.environ["RANK"]


def embed_or_die(self, pixels):
    if os.environ["RANK"] == "1" and log.exists() and not Path("died").exists():
        while not Path("finished-0").exists():
            time.sleep(0.05)
        Path("died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    with log.open("a") as file:
        print(len(pixels), file=file)
    return embed(self, pixels)


def read_and_say_so(*args, **options):
    found = readable(*args, **options)
    Path(f"finished-{os.environ['RANK']}").touch()
    return found


TransformersEncoder.embed_images, Embedder.readable = embed_or_die, read_and_say_so
sys.exit(main())
