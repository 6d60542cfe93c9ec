"""What a release offered still works: its names, its flags and its files."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from lace_nb import Lace, LaceError, LaceWarning, Pack
from lace_nb.cli import parser
from lace_nb.encoders import load_encoder
from lace_nb.encoding.embedded import Photos
from lace_nb.exported import Exported
from lace_nb.inputs.answers import read_answers
from lace_nb.inputs.copies import TRACE, trace
from lace_nb.model.fitting import masks
from lace_nb.model.state import copied, holders
from tools.public_api import PUBLIC, RETURNED, entries

HERE = Path(__file__).parent


def surface():
    for names in (PUBLIC, RETURNED):
        for module, signature, _, members in entries(names):
            yield f"{module}.{signature}" if names is PUBLIC else signature
            yield from (f"{signature.partition('(')[0]}.{member}" for member, _ in members)
    for name, command in parser()._subparsers._group_actions[0].choices.items():
        for action in command._actions[1:]:
            details = f"nargs={action.nargs} default={action.default!r}" + " required" * action.required
            yield f"lace {name} {' '.join(action.option_strings) or action.metavar} {details}"


def test_the_public_surface_is_the_snapshot():
    assert list(surface()) == (HERE / "public_surface.txt").read_text().splitlines()


@pytest.mark.parametrize("recipe", ["compact", "paper"])
def test_format_1_opens_whole_and_goes_on_learning(recipe, tmp_path):
    folder = HERE / "formats/1"
    pack, model = Pack.load(folder / "pack.npz"), Lace.load(folder / recipe)
    assert pack.concepts["lime"] == ["lime trait 0", "lime trait 1", "lime trait 2"] and pack.train_x.shape == (40, 16)
    assert model.classes == ["lemon", "lime", "plum"] and model.settings.recipe == recipe
    assert [task.classes for task in model.history] == [["lemon", "lime"], ["plum"]] and model.history[0].curve.ratio
    assert [(edit.action, edit.label) for edit in model.edits] == [("ban", "lemon")]
    np.testing.assert_allclose(model.predict_proba(pack), np.load(folder / f"{recipe}.npy"), atol=1e-5)
    assert model.explain(-pack.test_x[0]).unfamiliar
    assert model.edits[0].erase == (recipe == "compact")
    model.learn(pack.select(["fig"]))
    model.save(copy := shutil.copytree(folder / recipe, tmp_path / "model"))
    assert Lace.load(copy).evaluate(pack).accuracy == 100
    np.testing.assert_allclose(Lace.restore(copy).predict_proba(pack), np.load(folder / f"{recipe}.npy"), atol=1e-5)


def test_format_1_keeps_its_erasure_and_its_edited_manifest(tmp_path):
    folder, pack = (
        shutil.copytree(HERE / "formats/1/compact", tmp_path / "model"),
        Pack.load(HERE / "formats/1/pack.npz"),
    )
    plain = Lace.load(folder)
    assert masks(plain._model, plain.concepts, plain.device)[2].sum() == 1
    plain.ban(plain.edits[0].concept, "lemon")
    assert not masks(plain._model, plain.concepts, plain.device)[2].any()
    with pytest.raises(LaceError, match="name the class"):
        plain.unlearn(pack.select(["lime"]).train_x[0])
    with pytest.warns(LaceWarning, match="no record of 1"):
        plain.unlearn(pack.select(["lime"]).train_x[0], "lime")

    shutil.copy(folder / "model.json", folder / "previous.json")
    (folder / "model.json").write_text("edited")
    (folder / "tensors-0123456789abcdef.safetensors").write_text("the newest task")
    with pytest.warns(LaceWarning, match="set aside"):
        assert Lace.restore(folder).classes == ["lemon", "lime", "plum"]
    assert sorted(path.read_text() for path in folder.glob("damaged/1/*")) == ["edited", "the newest task"]


@pytest.mark.parametrize("recipe", ["compact", "paper"])
def test_format_2_opens_whole_and_goes_on_learning(recipe, tmp_path):
    folder, pack = (
        shutil.copytree(HERE / "formats/2" / recipe, tmp_path / "model"),
        Pack.load(HERE / "formats/1/pack.npz"),
    )
    model, x, then = Lace.load(folder), pack.test_x, np.load(HERE / f"formats/2/{recipe}.npz")
    assert model.classes == ["lemon", "key lime", "plum"]
    assert [edit.action for edit in model.edits if edit.action != "add"] == ["ban", "teach", "rename"]
    np.testing.assert_allclose(model.predict_proba(x), then["probabilities"], atol=1e-5)
    np.testing.assert_allclose(model.predict_frame(x, reject=0).strangeness, then["strangeness"], atol=1e-3, rtol=1e-3)
    np.testing.assert_allclose(model.sees(x, model.concepts), then["evidence"], atol=1e-3)
    if recipe == "compact":
        assert len(model.profile("plum").looks) == 2
        with pytest.warns(LaceWarning, match="left out 10 image"):
            model.learn(pack.select(["lemon"]))
        model.remove_class("plum")
    model.learn(pack.select(["fig"]))
    model.save(folder)
    assert Lace.load(folder).evaluate(pack.select(["lemon", "fig"])).accuracy == 100
    assert Lace.restore(folder, 1).classes[1] == ("lime" if recipe == "compact" else "key lime")


@pytest.mark.parametrize("recipe", ["compact", "paper"])
def test_format_3_says_what_it_said(recipe):
    model, then = Lace.load(HERE / "formats/3" / recipe), np.load(HERE / f"formats/3/{recipe}.npz")
    x = Pack.load(HERE / "formats/1/pack.npz").test_x
    assert model.classes == ["lemon", "key lime", "plum"] and model.concepts[0] not in model.profile("lemon").weights
    np.testing.assert_allclose(model.predict_proba(x), then["probabilities"], atol=1e-5)
    np.testing.assert_allclose(model.predict_frame(x, reject=0).strangeness, then["strangeness"], atol=1e-3, rtol=1e-3)
    np.testing.assert_allclose(model.sees(x, model.concepts), then["evidence"], atol=1e-4)
    said = json.loads((HERE / "formats/3/said.json").read_bytes())[recipe]
    assert [why.details() for why in model.explain_many(x[::4])] == said


@pytest.mark.parametrize("version", [1, 2, 3])
def test_an_older_model_takes_the_new_design_at_its_first_refit(version, tmp_path):
    model, pack = Lace.load(HERE / f"formats/{version}/compact"), Pack.load(HERE / "formats/1/pack.npz")
    before = model.predict_proba(pack)
    model.rename_class("plum", "damson")
    model.save(tmp_path)
    model = Lace.load(tmp_path)
    np.testing.assert_array_equal(model.predict_proba(pack), before)
    assert model.explain(pack.test_x[0]).discriminant is None

    assert "words plus a likeness" in str(model.add_concept(model.concepts[-1], "lemon"))
    model.save(tmp_path)
    model, known = Lace.load(tmp_path), pack.test_y < 3
    table = model.predict_frame(pack, reject=0.05)
    assert table.best[known].tolist() == np.array(model.classes)[pack.test_y[known]].tolist()
    assert table.probability[known].mean() > 0.9 and table.unknown[known].mean() < 0.3
    assert not any(model.predict(-pack.test_x, reject=0.05))
    assert model.explain(pack.test_x[0]).discriminant > 0


def blotches(colour, seed):
    noise = np.random.RandomState(seed).normal(0, 40, (8, 8, 3)).repeat(4, 0).repeat(4, 1)
    return Image.fromarray((np.asarray(Image.new("RGB", (32, 32), colour)) + noise).clip(0, 255).astype(np.uint8))


@pytest.mark.parametrize("recipe", ["compact", "paper"])
def test_format_4_says_what_it_said_and_goes_on_learning(recipe):
    model, then = Lace.load(HERE / "formats/4" / recipe), np.load(HERE / f"formats/4/{recipe}.npz")
    x, said = then["x"], json.loads((HERE / "formats/4/said.json").read_bytes())[recipe]
    assert [edit.action for edit in model.edits] == ["add", "ban", "teach", "rename"]
    np.testing.assert_allclose(model.predict_proba(x), then["probabilities"], atol=1e-5)
    np.testing.assert_allclose(model.predict_frame(x, reject=0).strangeness, then["strangeness"], atol=1e-3, rtol=1e-3)
    np.testing.assert_allclose(model.sees(x, model.concepts), then["evidence"], atol=1e-4)
    views = [repr(model.profile("red")), repr(model.compare("red", "blue"))]
    assert [why.details() for why in model.explain_many(x)] + views == said

    pictures = [blotches("red", 0), ImageOps.mirror(blotches("red", 1)), blotches("red", 99)]
    traces = np.frombuffer(b"".join(trace(picture, b"") for picture in pictures), TRACE)
    photos = Photos(model.embed(x[:3]), [0, 1, 2], traces=traces, labels=["red"] * 3)
    assert [*map(bool, holders(model._model, photos))] == [True, False, False] and copied(model._model, photos) == {
        0,
        1,
    }

    figs = Pack.load(HERE / "formats/1/pack.npz").select(["fig"])
    model.learn(figs)
    assert model.evaluate(figs).accuracy == 100


def test_answers_with_their_own_column_read_whole():
    answers = read_answers(HERE / "formats/answers-2.csv").values()
    kinds = {(answer.state, answer.label, len(answer.denied)) for answer in answers}
    assert kinds == {("confirmed", "coat", 0), ("confirmed", None, 0), ("skipped", None, 0), ("open", None, 1)}


@pytest.mark.parametrize("version", [1, 2])
def test_an_export_says_what_it_said(version):
    exported = Exported(HERE / f"formats/exports-{version}/colours.onnx")
    for colour, then in json.loads((HERE / f"formats/exports-{version}/said.json").read_bytes()).items():
        why = exported.explain(Image.new("RGB", (40, 32), colour))
        assert (why.label, why.details(), list(why.maps)) == (then["label"], then["details"], then["maps"])
        figures = ["probability", "likeness", "logit"]
        np.testing.assert_allclose(
            [getattr(why, name) for name in figures], [then[name] for name in figures], atol=1e-4
        )


@pytest.mark.parametrize("name", ["fast", "open_clip"])
def test_format_3_with_a_real_encoder(name, tmp_path):
    shutil.unpack_archive(HERE / f"formats/3/{name}.zip", tmp_path)
    model, said = Lace.load(tmp_path / "model"), json.loads((tmp_path / "said.json").read_bytes())
    assert model.encoder == load_encoder(model.encoder).name == said["encoder"]
    assert [why.details() for why in model.explain_many(np.load(tmp_path / "x.npy"))] == said["details"]


def test_format_3_keeps_its_own_directions():
    model, pack = Lace.load(HERE / "formats/3/compact"), Pack.load(HERE / "formats/1/pack.npz")
    before = model._model.state.own.directions
    model.learn(pack.select(["fig"]))
    after = model._model.state.own.directions
    assert before.any() and after[:3].equal(before) and not after[3].any()
    model.rename_class("key lime", "lime")
    assert model.evaluate(pack).accuracy == 100


def test_format_2_gains_own_directions_from_new_photos():
    model, lemons = Lace.load(HERE / "formats/2/compact"), Pack.load(HERE / "formats/1/pack.npz").select(["lemon"])
    more = np.repeat(lemons.train_x, 5, 0) + np.random.default_rng(0).normal(0, 0.01, (50, 16))
    model.learn(more, ["lemon"] * 50)
    assert model._model.state.own.photos.tolist() == [50, 0, 0, 0] and model.evaluate(lemons).accuracy == 100


@pytest.mark.slow
def test_the_wheel_holds_the_package_and_no_tool(root, tmp_path):
    copy = tmp_path / "source"
    for folder in ("lace_nb", "tools"):
        shutil.copytree(root / folder, copy / folder)
    for name in ("pyproject.toml", "setup.py", "settings.ini", "README.md", "LICENSE"):
        shutil.copy(root / name, copy)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, copy], check=True)
    shipped = zipfile.ZipFile(*tmp_path.glob("*.whl")).namelist()
    wanted = [root / "lace_nb/py.typed", *(root / "lace_nb/data").rglob("*.*"), *(root / "lace_nb").rglob("*.py")]
    assert {path.relative_to(root).as_posix() for path in wanted} <= set(shipped)
    assert all(name.startswith("lace_nb") for name in shipped)
