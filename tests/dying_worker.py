"""`lace`, except that rank 1 is killed once, as it starts its second batch. Every batch's size is logged.

After that the ranks count their restarts differently, as machines do when one of them has left and come back.
"""

import os
import signal
import sys
from pathlib import Path

from lace_nb.cli import main
from lace_nb.encoders import TransformersEncoder

embed, log = TransformersEncoder.embed_images, Path(f"batches-{os.environ['RANK']}.txt")

if Path("died").exists():
    os.environ["TORCHELASTIC_RESTART_COUNT"] = os.environ["RANK"]


def embed_or_die(self, pixels):
    if os.environ["RANK"] == "1" and log.exists() and not Path("died").exists():
        Path("died").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    with log.open("a") as file:
        print(len(pixels), file=file)
    return embed(self, pixels)


TransformersEncoder.embed_images = embed_or_die
sys.exit(main())
