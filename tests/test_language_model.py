"""A real chat model writes concepts, in this process and behind a real server on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from lace_nb.base.errors import LaceError
from lace_nb.encoding.cache import Cache
from lace_nb.language_model import LanguageModel
from lace_nb.phrases.chat import Endpoint, LocalChat

pytestmark = pytest.mark.slow

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORY = [{"role": "user", "content": "Begin a story, but not with Once upon a time."}]
OPTIONS = {"hint": "fruit", "per_class": 3, "device": "cpu"}


@pytest.fixture(scope="module")
def folder():
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"], ignore_patterns=["*/*"]))
    except Exception as error:
        pytest.skip(f"cannot download {MODEL}: {type(error).__name__}")


@pytest.fixture(scope="module")
def base_url(folder, tmp_path_factory):
    """`transformers serve`, with the model on disk."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    log = tmp_path_factory.mktemp("server") / "log"
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with log.open("w") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    try:
        deadline = time.monotonic() + 300
        while not listening(port):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        try:
            server.wait(30)
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def own_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])))


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def local(folder, tmp_path_factory):
    """What the model proposes in this process, and the cache that it fills."""
    cache = tmp_path_factory.mktemp("replies")
    return LanguageModel(MODEL, cache=cache, **OPTIONS).propose(["lemon", "lime"], known=["lime"]), cache


def test_a_local_model_proposes_once(local, monkeypatch):
    proposal, cache = local
    assert proposal.by_class["lime"] == []
    phrases = proposal.by_class["lemon"]
    assert 2 <= len(phrases) == len(set(phrases)) <= 3
    assert all(phrase[0].isalpha() and len(phrase.split()) <= 10 for phrase in phrases)
    assert proposal.source == f"language model {MODEL}"
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert LanguageModel(MODEL, cache=cache, **OPTIONS).propose(["lemon", "lime"], known=["lime"]) == proposal


def test_a_local_retry_differs_repeatably_and_leaves_the_random_state(folder):
    chat, state = LocalChat(str(folder), timeout=300, device="cpu"), torch.get_rng_state()
    first, second, third, again = (chat.reply(STORY, tokens=10, attempt=attempt) for attempt in (0, 1, 2, 2))
    assert first.cut and len({first, second, third}) > 1 and third == again
    assert torch.equal(state, torch.get_rng_state())


def test_thoughts_that_the_prompt_opens_are_marked(folder):
    chat = LocalChat(str(folder), timeout=300, device="cpu")
    chat._parts[0].chat_template += "<think>\n"
    assert chat.reply(STORY, tokens=5).text.startswith("<think>")


def test_a_local_model_is_stopped_at_the_timeout(folder):
    with pytest.raises(LaceError, match="did not answer in time"):
        LocalChat(str(folder), timeout=1e-6, device="cpu").reply(STORY, tokens=50)


def test_a_model_without_a_chat_template_is_refused(tiny_encoder):
    with pytest.raises(LaceError, match="no chat template"):
        LanguageModel(str(tiny_encoder)).propose(["lemon"])


def test_code_that_comes_with_a_model_is_not_run(folder, tmp_path):
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(folder / name, tmp_path)
    classes = {"AutoConfig": "custom.Config", "AutoModelForCausalLM": "custom.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "custom", "auto_map": classes}))
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    with pytest.raises(LaceError, match="cannot load"):
        LanguageModel(str(tmp_path)).propose(["lemon"])
    assert not (tmp_path / "ran").exists()


def test_a_server_proposes_the_same_and_no_secret_is_kept(folder, base_url, local, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with_password = base_url.replace("//", "//me:secret@")
    proposal = LanguageModel(base_url=with_password, **OPTIONS).propose(["lemon", "lime"], known=["lime"])
    assert proposal.by_class == local[0].by_class
    [entry] = Cache().entries()
    assert proposal.source == f"language model {folder}" and b"secret" not in entry.read_bytes()
    monkeypatch.setitem(sys.modules, "openai", None)
    assert LanguageModel(str(folder), base_url=base_url, **OPTIONS).propose(["lemon", "lime"], ["lime"]) == proposal


def test_a_server_needs_no_key_and_says_when_it_cuts_a_reply(base_url):
    reply = Endpoint(base_url, None, timeout=300, retries=0).reply(STORY, tokens=3, attempt=1)
    assert reply.text and reply.cut


def test_a_server_names_a_wrong_path_or_model(base_url):
    with pytest.raises(LaceError, match="404.*ends in /v1"):
        LanguageModel(base_url=base_url.removesuffix("/v1")).propose(["lemon"])
    with pytest.raises(LaceError, match="model's name"):
        LanguageModel("another", base_url=base_url).propose(["lemon"])
