import json
import multiprocessing
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from forked import run_logged
from PIL import Image
from playwright.sync_api import sync_playwright

TASKS = {"warm": ["red", "yellow"], "cool": ["blue", "green"], "dark": ["black"]}


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LACE_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def processes():
    """Where it can, forks processes from one that has imported the libraries, which saves seconds on each."""
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        [
            "torch",
            "pandas",
            "matplotlib.figure",
            "transformers.models.clip.modeling_clip",
            "transformers.models.auto.image_processing_auto",
            "transformers.models.auto.tokenization_auto",
        ]
    )
    return context


@pytest.fixture
def lace(tmp_path, processes):
    """Run `lace` as a process in the test's folder, and check its exit status. A `cold` one imports everything anew."""

    def run(*arguments, status=0, cold=False):
        arguments = [*map(str, arguments)]
        if cold:
            command = [sys.executable, "-m", "lace_nb", *arguments]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
        else:
            with TemporaryDirectory() as logs:
                child = processes.Process(target=run_logged, args=(arguments, tmp_path, dict(os.environ), Path(logs)))
                child.start()
                child.join()
                output = (Path(logs, name).read_text() for name in ("stdout", "stderr"))
                done = subprocess.CompletedProcess(arguments, child.exitcode, *output)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a CLIP model with random weights, which is enough to tell colours apart."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("encoder")
    letters = [letter + end for letter in "abcdefghijklmnopqrstuvwxyz." for end in ("", "</w>")]
    vocabulary = {token: i for i, token in enumerate([*letters, "<|startoftext|>", "<|endoftext|>"])}
    small = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.CLIPConfig(
        text_config=small | {"vocab_size": 56, "bos_token_id": 54, "eos_token_id": 55},
        vision_config=small | {"image_size": 32, "patch_size": 16},
        projection_dim=24,
    )
    torch.manual_seed(0)
    transformers.CLIPModel(config).save_pretrained(folder)
    transformers.CLIPTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    transformers.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_open_clip(tmp_path_factory):
    """The name of an open_clip model with random weights."""
    import open_clip
    import torch
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp("open_clip")
    torch.manual_seed(0)
    architecture = {
        "embed_dim": 24,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 16},
        "text_cfg": {"context_length": 16, "width": 16, "heads": 2, "layers": 1},
    }
    (folder / "tiny.json").write_text(json.dumps(architecture))
    open_clip.add_model_config(folder / "tiny.json")
    save_file(open_clip.CLIP(**architecture).state_dict(), folder / "tiny.safetensors")
    return f"open_clip:tiny/{folder / 'tiny.safetensors'}"


@pytest.fixture
def photos(tmp_path):
    """Three tasks of noisy colour swatches, a test folder and a concept file."""
    random = np.random.default_rng(0)
    for task, colours in TASKS.items():
        for colour in colours:
            for folder, count in [(task, 6), ("test", 2)]:
                (tmp_path / folder / colour).mkdir(parents=True)
                for i in range(count):
                    pixels = np.asarray(Image.new("RGB", (40, 32), colour)) + random.normal(0, 8, (32, 40, 3))
                    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(tmp_path / folder / colour / f"{i}.png")
    words = ["paint", "flat surface", "light", "speckles"]
    concepts = {colour: [f"{colour} {word}" for word in words] for colours in TASKS.values() for colour in colours}
    (tmp_path / "concepts.json").write_text(json.dumps(concepts))
    return tmp_path


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
        program = next(filter(None, found), playwright.chromium.executable_path)
        if not Path(program).exists():
            pytest.skip("there is no Chromium here; `make browser` installs one")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        yield browser.new_context().new_page()
        browser.close()
