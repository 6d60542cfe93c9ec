"""Each backbone method, on a tiny vision transformer, learns, trains only what it should, and needs no task label."""

import json
import shutil
from dataclasses import replace
from functools import partial

import pytest
import torch
from conftest import TASKS

from lace_nb import Settings
from lace_nb.backbones.on_photos import BACKBONES, BackboneMaker
from lace_nb.backbones.tower import Tower
from lace_nb.encoders import load_encoder
from lace_nb.inputs.sources import Source

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
SHARED = {  # what a later task may change of an earlier one's, and must
    "l2p": {"pool", "keys"},
    "dualprompt": {"general"},
    "lae": {"sets"},
    "slca": {"backbone", "aligned"},
}


@pytest.fixture(scope="module")
def deep_encoder(tiny_encoder, tmp_path_factory):
    import transformers

    folder = shutil.copytree(tiny_encoder, tmp_path_factory.mktemp("deep") / "encoder")
    config = transformers.AutoConfig.from_pretrained(folder)
    config.vision_config.num_hidden_layers = 6
    torch.manual_seed(0)
    transformers.CLIPModel(config).save_pretrained(folder)
    return folder


def task(photos, name, folder=None):
    files = [
        (file, c)
        for c, colour in enumerate(TASKS[name])
        for file in sorted((photos / (folder or name) / colour).iterdir())
    ]
    return [file for file, _ in files], torch.tensor([c for _, c in files])


def state(module):
    return {name: value.clone() for name, value in module.state_dict().items()}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", BACKBONES)
def test_a_method(name, device, photos, deep_encoder):
    encoder, kind = load_encoder(str(deep_encoder), device=device), BACKBONES[name]
    tower, random_state = Tower(encoder, torch.device(device)), torch.get_rng_state()
    original, learner = (
        state(encoder.image_tower()),
        kind(tower, replace(kind.published, epochs=15, batch_size=6, rate=0.02), 0),
    )
    frozen, started, begin = state(tower.module), {}, learner.begin

    def watched():
        begin()
        started.update(state(learner))

    learner.begin = watched
    learner.learn(*task(photos, "warm"))
    first = state(learner)
    assert learner.over(task(photos, "warm", "test")[0], learner).argmax(1).tolist() == [0, 0, 1, 1]
    learner.learn(*task(photos, "cool"))
    second = state(learner)

    changed = {key.split(".")[0] for key in first if not torch.equal(first[key], second[key])}
    assert changed == SHARED.get(name, set())
    added = [key for key in second if key not in first and key in started]
    assert added and not any(torch.equal(started[key].cpu(), second[key].cpu()) for key in added)
    assert all(map(torch.equal, frozen.values(), state(tower.module).values())) == (name != "slca")
    assert all(map(torch.equal, original.values(), state(encoder.image_tower()).values()))
    assert torch.equal(random_state, torch.get_rng_state())

    # A photo's scores do not depend on its company, which could give its task away.
    files = task(photos, "warm", "test")[0] + task(photos, "cool", "test")[0]
    together = learner.over(files, learner)
    torch.testing.assert_close(torch.cat([learner.over([f], learner) for f in files]), together, atol=0.05, rtol=0.05)
    assert together[4:, 2:].argmax(1).tolist() == [0, 0, 1, 1]
    if name != "l2p":  # its one pool of prompts is overwritten at this rate
        assert together[:4, :2].argmax(1).tolist() == [0, 0, 1, 1]  # the old classes are still told apart
    assert all(map(torch.equal, second.values(), state(learner).values()))


def test_cpp_scores_every_class_under_the_prompts_of_the_nearest_keys(photos, deep_encoder):
    tower = Tower(load_encoder(str(deep_encoder), device="cpu"), torch.device("cpu"))
    learner = BACKBONES["cpp"](tower, replace(BACKBONES["cpp"].published, epochs=3, batch_size=6, rate=0.02), 0)
    for name in ("warm", "cool"):
        learner.learn(*task(photos, name))
    for file in task(photos, "warm", "test")[0] + task(photos, "cool", "test")[0]:
        query = learner.over([file], tower)
        nearest = torch.cosine_similarity(learner.keys.flatten(0, 1), query).topk(3).indices
        features = [learner.over([file], partial(learner.features, task=int(key) // 5 // 2)) for key in nearest]
        slow = [max(torch.cosine_similarity(values, x).max() for x in features) for values in learner.values]
        torch.testing.assert_close(learner.over([file], learner)[0], torch.stack(slow), atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", BACKBONES)
def test_a_checkpoint_goes_on_as_if_never_stopped(name, photos, deep_encoder):
    make = BackboneMaker(name, load_encoder(str(deep_encoder), device="cpu"), Source([]), Source([]), 2, 6, 0.02)
    straight, resumed = (make(Settings(), torch.device("cpu")) for _ in range(2))
    straight.learner.learn(*task(photos, "warm"))
    straight.save(photos / "learner.pt")
    resumed.load(photos / "learner.pt")
    scores = []
    for learner in (straight.learner, resumed.learner):
        learner.learn(*task(photos, "cool"))
        scores.append(learner.over(task(photos, "warm", "test")[0], learner))
    assert scores[0].shape == (4, 4) and torch.equal(*scores)


@pytest.mark.slow
def test_an_open_clip_tower_takes_additions(tiny_open_clip):
    tower, pixels = Tower(load_encoder(tiny_open_clip, device="cpu"), torch.device("cpu")), torch.randn(2, 3, 32, 32)
    prefix = torch.randn(1, 2, 3, tower.width, requires_grad=True)
    tower(pixels, prefixes={0: prefix}).sum().backward()
    assert (tower.width, tower.size) == (64, 24) and prefix.grad.abs().min() > 0


@pytest.mark.slow
def test_bench_runs_them_on_photos_resumes_and_refuses_a_pack(lace, photos, deep_encoder):
    for name in TASKS:
        shutil.copytree(photos / name, photos / "data/train", dirs_exist_ok=True)
    shutil.copytree(photos / "test", photos / "data/test")
    command = ["bench", "data", "--split", "B2-Inc2", "--encoder", f"16px:{deep_encoder}", "--out", "runs.jsonl"]
    lace(*command, "--method", "backbones", "ncm", "--epochs", 1)
    lace(*command, "--method", "ease", "ncm", "--epochs", 1)
    lace(*command, "--method", "ease", "ncm", "--epochs", 2, "--rate", 0.01)
    runs = [json.loads(line) for line in (photos / "runs.jsonl").read_text().splitlines()]
    assert [run["method"] for run in runs] == [*BACKBONES, "ncm", "ease"] and runs[-1]["settings"]["epochs"] == 2
    assert runs[-1]["settings"]["learning_rate"] == 0.01
    assert all(run["classes"] == [2, 4, 5] for run in runs) and runs[0]["stored_bytes"] < runs[5]["stored_bytes"] / 10
    assert "l2p trains inside the encoder" in lace("bench", "sample", "--method", "l2p", status=2).stderr
    assert "go with the backbone methods" in lace("bench", "sample", "--epochs", 3, status=2).stderr


def test_the_papers_budget_replaces_each_methods_own():
    own, papers = (BackboneMaker("ease", None, None, None, epochs=2, as_in_paper=flag).plan for flag in (False, True))
    assert (own.epochs, own.batch_size, own.rate) == (2, 48, 0.025)
    assert (papers.epochs, papers.batch_size, papers.rate, papers.optimiser) == (2, 64, 0.001, torch.optim.Adam)
