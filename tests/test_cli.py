"""The commands, run as a user runs them."""

import io
import json
import os
import re
import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from lace_nb import Lace, LaceError, load_sample
from lace_nb.cli import main
from lace_nb.sample import sample_images


@pytest.mark.slow
def test_demo(lace, tmp_path):
    lines = lace("demo", "--out", "out", cold=True).stdout.splitlines()
    assert [line.split()[0] for line in lines[1:6]] == list("12345")
    assert float(lines[5].split("%")[0].split()[-1]) > 75
    assert len(Lace.load(tmp_path / "out/model").classes) == 10
    for name in ("accuracy.png", "explanation.png"):
        assert Image.open(tmp_path / "out" / name).width > 500


def test_learn_forget_the_photos_and_learn_more(lace, photos, tiny_encoder):
    lace("learn", "model", "warm", "--concepts", "concepts.json", "--encoder", tiny_encoder)
    shutil.rmtree(photos / "warm")
    shutil.rmtree(photos / "cache")
    assert "Task 2" in lace("learn", "model", "cool", "--concepts", "concepts.json").stdout

    shutil.rmtree(photos / "test/black")
    (photos / "=broken.jpg").write_bytes(b"")
    done = lace("predict", "model", "test", "=broken.jpg", "--out", "labels.csv")
    assert "=broken.jpg: the file is empty" in done.stderr and done.stdout == ""
    table = pd.read_csv(photos / "labels.csv")
    assert list(table) == ["path", "label", "probability"]
    assert table.label[:-1].tolist() == [path.split("/")[1] for path in table.path[:-1]]
    assert table.path.iloc[-1] == "'=broken.jpg" and table.label.isna().iloc[-1]

    done = lace("explain", "model", "test/red/0.png", "--versus", "blue", "--plot", "why.png")
    assert "Why red and not blue" in done.stdout and Image.open(photos / "why.png").width > 500


@pytest.mark.slow
def test_redirected_output_is_utf_8_whatever_the_code_page(lace, tmp_path, monkeypatch):
    pack = load_sample().select([0, 1]).subset(2)
    replace(pack, class_names=np.array(["crème", "りんご"])).save(tmp_path / "pack.npz")
    lace("learn", "model", "pack.npz")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert set(pd.read_csv(io.StringIO(lace("predict", "model", "pack.npz", cold=True).stdout)).label) == {
        "crème",
        "りんご",
    }


def test_a_missing_extra_is_named(monkeypatch, capsys, tmp_path):
    commands = {
        "llm": ["concepts", "lemon", "--llm", "name", "--base-url", "http://127.0.0.1:9/v1", "--out", "concepts.json"],
        "datasets": ["bench", "hf:owner/name"],
    }
    monkeypatch.chdir(tmp_path)
    for module in ("openai", "datasets"):
        monkeypatch.setitem(sys.modules, module, None)
    for extra, command in commands.items():
        assert main(command) == 2 and f'pip install "lace_nb[{extra}]"' in capsys.readouterr().err


def test_bench_prints_json(lace, tmp_path):
    load_sample().select(range(4)).save(tmp_path / "pack.npz")
    [result] = json.loads(lace("bench", "pack.npz", "--split", "B2-Inc2", "--method", "paper", "--json").stdout)
    assert result["method"] == "paper" and result["last_accuracy"] > 80
    assert {"avg_accuracy", "named_accuracy", "concepts", "concepts_per_decision", "fit_seconds"} <= set(result)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("learn model nowhere", "no file or folder nowhere"),
        ("learn model warm/red", "no classes"),
        ("learn model photos.tar.gz", "unpack it first"),
        ("learn cool warm", "cool exists and is not a model"),
        ("learn model warm --set epoch=3", "did you mean 'epochs'"),
    ],
)
def test_a_mistake_exits_2_and_leaves_no_model(lace, photos, arguments, cause):
    (photos / "photos.tar.gz").touch()
    assert cause in lace(*arguments.split(), status=2).stderr
    assert not (photos / "model").exists()


@pytest.mark.slow
def test_the_default_encoder_gives_the_samples_embeddings():
    sample, model = load_sample(), Lace()
    try:
        x = model.embed(sample_images()[::125])
    except LaceError as error:
        if not re.search("connect|offline|locate the file", str(error.__cause__), re.IGNORECASE):
            raise
        pytest.skip(f"the default encoder cannot be downloaded here: {error}")
    texts = model._space().texts(sample.concept_texts[:4].tolist(), "concept", x.shape[1])
    for ours, stored in [(x, sample.test_x[::125]), (texts, sample.concept_x[:4])]:
        assert np.all((ours.cpu().numpy() * stored).sum(1) > 0.999)


def test_from_a_messy_list_to_a_pack_and_an_evaluation(lace, photos, tiny_encoder):
    rows = [f"warm\\{path.parent.name}\\{path.name};{path.parent.name}" for path in photos.glob("warm/*/*.png")]
    (photos / "list.csv").write_text("\r\n".join(["My photos", "File;Class", *rows]), encoding="utf-8-sig")
    options = "--encoder", tiny_encoder, "--concepts", "concepts.json", "--no-cache"
    lace("embed", "list.csv", "--out", "warm.npz", *options)
    assert not (photos / "cache").exists()
    lace("learn", "model", "warm.npz")
    done = lace("evaluate", "model", "test", "--json")
    assert json.loads(done.stdout)["accuracy"] == 100 and "classes not learned" in done.stderr
    assert "deleted 30 entries" in lace("cache", "--clear").stdout and not list(photos.glob("cache/*/*"))


def test_a_table_is_settled_by_flags_and_what_was_read_is_said(lace, photos, tiny_encoder):
    rows = [f"{c}/{i},{n},{c},{'dev' if i > 3 else 'train'}" for n, c in enumerate(["red", "yellow"]) for i in range(6)]
    (photos / "list.csv").write_text("\n".join(["shot,code,colour,split", *rows]))
    flags = "list.csv --path-column shot --image-root warm --label-column code".split()
    assert "--label-column" in lace("learn", "model", *flags[:-2], status=2).stderr
    said = lace("learn", "model", *flags, "--encoder", tiny_encoder).stdout
    assert "paths in 'shot', labels in 'code', split 'train': 2 class(es), 8 image(s)" in said
    assert "split 'dev': 2 class(es), 4 image(s)" in lace("evaluate", "model", *flags).stdout
    model = Lace.load(photos / "model")
    assert model.learn([photos / "test/red/0.png", photos / "test/yellow/0.png"], np.array([0.0, 1.0])).added_to == [
        "0",
        "1",
    ]


def test_the_vocabulary_serves_and_an_edited_file_is_kept(lace, photos, tiny_encoder):
    assert "built-in vocabulary" in lace("learn", "model", "warm", "--encoder", tiny_encoder).stdout
    (photos / "mine.json").write_text('{"RED": ["my own phrase"]}')
    lace("concepts", "warm", "--out", "mine.json", "--encoder", tiny_encoder)
    written = json.loads((photos / "mine.json").read_text())
    assert written["RED"] == ["my own phrase"] and 0 < len(written["yellow"]) <= 10 and len(written) == 2


@pytest.mark.slow
def test_a_score_is_set_by_hand_and_fast_embeddings_do_not_mix(lace, photos, tiny_encoder):
    lace("learn", "model", "warm", "--concepts", "concepts.json", "--encoder", tiny_encoder, "--fast")
    model = Lace.load(photos / "model")
    yellow = next(text for text in model.profile("yellow").weights)
    assert model.encoder.startswith("int8:") and model.predict(photos / "test/red/0.png") == ["red"]
    assert lace("explain", "model", "test/red/0.png", "--score", f"{yellow}=50").stdout.startswith("yellow")
    with pytest.raises(LaceError, match="these embeddings come from"):
        Lace.load(photos / "model", encoder=str(tiny_encoder))


def test_bench_embeds_a_folder_resumes_and_takes_a_method_of_your_own(lace, photos, tiny_encoder):
    for task in ("warm", "cool", "dark"):
        shutil.copytree(photos / task, photos / "data/train", dirs_exist_ok=True)
    shutil.copytree(photos / "test", photos / "data/test")
    (photos / "mine.py").write_text("from lace_nb.bench.protocol import maker\nmethod = maker('ncm')")
    flags = "bench data --split B3-Inc2 --per-class 2 --views 1 --out runs.jsonl --json --encoder".split()
    [first] = json.loads(lace(*flags, tiny_encoder, "--method", "ncm").stdout)
    again, own = json.loads(lace(*flags, tiny_encoder, "--method", "ncm", "mine:method").stdout)
    assert again == first and own["accuracies"] == first["accuracies"] and first["train_images"] == 20
    assert len((photos / "runs.jsonl").read_text().splitlines()) == 2


def test_teach_locate_and_judge(lace, photos, tiny_encoder):
    for task in ("cool", "dark"):
        shutil.copytree(photos / task, photos / "warm", dirs_exist_ok=True)
    lace("learn", "model", "warm", "--concepts", "concepts.json", "--encoder", tiny_encoder)
    assert "or --table alone" in lace("teach", "model", "a glow", status=2).stderr
    taught = lace(
        "teach", "model", "a glow", "--shown", "warm/red", "--absent", "warm/blue", "warm/green", "warm/black"
    )
    users = taught.stdout.partition("It is used by")[2]
    assert "'red'" in users and "'blue'" not in users
    (photos / "truth.csv").write_text("class,a glow,a chill\nred,yes,no\nyellow,yes,no\nblue,no,yes\ngreen,no,\n")
    lace("teach", "model", "--table", "truth.csv")

    model = Lace.load(photos / "model")
    assert (model.sees([photos / "test/red/0.png", photos / "test/blue/0.png"], "a chill")["a chill"] > 0).tolist() == [
        False,
        True,
    ]
    assert model.locate(photos / "test/red/0.png", ["a glow", "stripes"])["stripes"].shape == (4, 4)
    assert "a glow" in model.explain(photos / "test/red/0.png", maps=True).maps
    with pytest.raises(LaceError, match="needs one photo"):
        model.locate(model.embed(photos / "test/red/0.png"), "a glow")
    figures = json.loads(lace("evaluate", "model", "test", "--truth", "truth.csv", "--json").stdout)
    assert figures["true_reasons"] == 100 and figures["judged_reasons"] > 0

    (photos / "test/red/0.png").rename(photos / "test/blue/misfiled.png")
    lace("report", "model", "--images", "test", "--truth", "truth.csv", "--out", "report.html")
    page = (photos / "report.html").read_text(encoding="utf-8")
    assert "of them true" in page and "<small>a glow</small>" in page


def test_an_encoder_without_patches_gives_no_maps():
    own = SimpleNamespace(name="mine", fingerprint="1")
    with pytest.raises(LaceError, match="'mine' gives no maps"):
        Lace(own).locate(Image.new("RGB", (8, 8)), "a glow")


@pytest.mark.slow
def test_feeding_back(lace, photos, tiny_encoder):
    assert "6  red" in lace("learn", "model", "warm", "--dry-run").stdout and not (photos / "model").exists()
    lace("review", "model", "test", "--classes", "red, blue", "--encoder", tiny_encoder, "--out", "table.csv")
    assert (photos / "table.csv").read_text().startswith("path,label,probability,group,rank\n")
    lace("learn", "model", "warm", "--concepts", "concepts.json", "--encoder", tiny_encoder)
    moved = lace("learn", "model", "warm/red/0.png", "test/yellow/0.png", "--class", "yellow")
    assert "Moved 1 image(s)" in moved.stdout and "1 from 'red'" in moved.stdout
    banned = lace("ban", "model", "red light", "red speckles")
    assert banned.stdout.count("banned") == 2 and len(Lace.versions(photos / "model")) == 3
    said = lace("evaluate", "model", "warm")
    assert "12 of them were learned" in said.stdout and "top seven accuracy" not in said.stdout
    assert "top seven accuracy" in lace("evaluate", "model", "warm", "--details").stdout
    assert "= logit" in lace("explain", "model", "test/red/0.png", "--details").stdout

    top = lace("predict", "model", "test", "--top", "2", "--into", "sorted").stdout
    assert top.startswith("path,label,probability,label_2,probability_2\n") and len([*photos.glob("sorted/*/*")]) == 10
    assert "would overwrite" in lace("review", "model", "test", "--answers", "a.csv", "--out", "a.csv", status=2).stderr

    (photos / "test/red/1.png").rename(photos / "test/red" / os.fsdecode(b"caf\xe9.png"))
    lace("predict", "model", "test", "--reject", "0.05", "--out", "labels.csv")
    assert "caf\\xe9.png" in (photos / "labels.csv").read_text()
    lace("report", "model", "--images", "test", "--out", "report.html")
    assert "with no label" in lace("learn", "model", "labels.csv", "--dry-run").stderr
