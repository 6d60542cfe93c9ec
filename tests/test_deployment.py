"""An exported file stands in for its model, with no torch, and the guide's examples run as they are written."""

import io
import json
import re
import shlex
import shutil
import socket
import subprocess
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import onnx
import pandas as pd
import pytest
from PIL import Image

from lace_nb import Lace, LaceError, LaceWarning
from lace_nb.exported import Exported

pytestmark = pytest.mark.slow
HEAVY = ["torch", "transformers", "pandas", "scipy", "matplotlib", "tqdm", "onnx", "platformdirs"]


def bare(folder, code, status=0):
    """Run Python where only onnxruntime, NumPy and Pillow can be imported."""
    script = f"import sys; sys.modules.update(dict.fromkeys({HEAVY}))\n{code}"
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr * bool(status)


def bare_lace(folder, command, status=0):
    return bare(folder, f"from lace_nb.cli import main; sys.exit(main({shlex.split(command)}))", status)


def learned(photos, encoder):
    model = Lace(encoder, device="cpu")
    for task in ("warm", "cool"):
        model.learn(photos / task, concepts=photos / "concepts.json")
    return model


@pytest.mark.parametrize("kind", ["", "int8:", "fast:", "open_clip"])
def test_the_file_gives_the_models_answers(kind, photos, tiny_encoder, tiny_open_clip, monkeypatch):
    monkeypatch.setattr("lace_nb.encoders._FAST_SIDE", 0.5)  # so that two patches a side do shrink
    monkeypatch.setattr("torch.backends.mkldnn.enabled", False)  # a file has no bfloat16
    model = learned(photos, tiny_open_clip if kind == "open_clip" else f"{kind}{tiny_encoder}")
    model.export(photos / "shop.onnx")
    exported, test = Exported(photos / "shop.onnx"), [photos / "test" / colour for colour in model.classes]
    assert exported.classes == model.classes and exported.predict(test) == model.predict(test)
    np.testing.assert_allclose(exported.predict_proba(test), model.predict_proba(test), atol=0.01)
    operators = {node.op_type for node in onnx.load(photos / "shop.onnx").graph.node}
    assert ("MatMulInteger" in operators) == (kind == "int8:")
    if kind != "int8:":
        for ours, theirs in zip(exported.explain_many(test), model.explain_many(test), strict=True):
            assert {r.concept: r.seen for r in ours.reasons} == {r.concept: r.seen for r in theirs.reasons}
            np.testing.assert_allclose([ours.logit, ours.strangeness], [theirs.logit, theirs.strangeness], 0.01, 0.05)
            assert ours.by_words == theirs.by_words
            np.testing.assert_allclose(ours.discriminant, theirs.discriminant, 0.01, 0.05)
        ours, theirs = (one.explain(photos / "test/red/0.png").maps for one in (exported, model))
        assert {text: where.shape for text, where in ours.items()} == {text: m.shape for text, m in theirs.items()}


def test_the_commands_need_no_torch_and_name_bad_input(lace, photos, tiny_encoder):
    learned(photos, str(tiny_encoder)).save(photos / "shop")
    lace("export", "shop", "--out", "shop.onnx")
    (photos / "test/red/broken.png").write_text("no picture")
    outputs = (
        bare_lace(photos, "predict shop.onnx test --reject 0.05"),
        lace("predict", "shop", "test", "--reject", 0.05).stdout,
    )
    ours, theirs = (pd.read_csv(io.StringIO(text)) for text in outputs)
    same = ["path", "probability", "best", "runner_up", "runner_up_probability"]
    pd.testing.assert_frame_equal(ours[same], theirs[same], atol=0.05, rtol=0.01)
    np.testing.assert_allclose(ours.strangeness, theirs.strangeness, 0.01, 2)  # the model may run in bfloat16
    assert ours.unknown[ours.path.str.contains("black")].all() and ours.best.isna().sum() == 1
    lines = [json.loads(line) for line in bare_lace(photos, "explain shop.onnx test --json").splitlines()]
    assert [[line["path"], line["label"]] for line in lines] == ours[["path", "best"]].dropna().to_numpy().tolist()
    assert "Why red and not blue" in bare_lace(photos, "explain shop.onnx test/red/0.png --versus blue")
    model = Lace.load(photos / "shop")
    red, blue = (model.profile(colour).weights for colour in ("red", "blue"))
    lies = shlex.join([*(f"--lacks={text}" for text in red), *(f"--shows={text}" for text in blue)])
    told = json.loads(bare_lace(photos, f"explain shop.onnx test/red/0.png --json {lies}"))
    why = model.explain(photos / "test/red/0.png", scores=dict.fromkeys(red, False) | dict.fromkeys(blue, True))
    assert (told["label"], told["by_words"]) == ("red", why.by_words) and why.by_words != "red"
    assert f"The words alone would choose {why.by_words}" in " ".join(told["caveats"])
    assert "both --shows and --lacks" in bare_lace(photos, "explain shop.onnx test/red/0.png --shows a --lacks a", 2)

    assert json.loads(bare_lace(photos, "evaluate shop.onnx warm --json")) == {"images": 12, "accuracy": 100}
    assert "is not installed" in bare_lace(photos, "predict shop test", 2)
    assert "only predicts and explains" in lace("show", "shop.onnx", status=2).stderr
    assert "must end in .onnx" in lace("export", "shop", "--out", "shop/model.json", status=2).stderr
    assert "go with one image" in lace("explain", "shop", "test", "--versus", "red", status=2).stderr
    with pytest.warns(LaceWarning, match="broken.png"):
        assert Lace.load(photos / "shop").explain_many(photos / "test/red")[2] is None
    with pytest.raises(LaceError, match="broken.png"):
        Exported(photos / "shop.onnx").predict(photos / "test", strict=True)
    graph = onnx.load(photos / "shop.onnx")
    for about, cause in [('{"format": 3}', "newer format"), ("{}", "not written by lace export")]:
        onnx.helper.set_model_props(graph, {"lace": about})
        onnx.save(graph, photos / "other.onnx")
        with pytest.raises(LaceError, match=cause):
            Exported(photos / "other.onnx")


def test_the_guide(root, lace, photos, tiny_encoder, monkeypatch, capsys):
    cells = json.loads((root / "nbs/3_guides/06_deploy.ipynb").read_bytes())["cells"]
    text = "".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    alone, server, estimator = re.findall(r"```python\n(.*?)```", text, re.S)
    learned(photos, str(tiny_encoder)).save(photos / "shop")
    for ours, theirs in [("warm", "fruit"), ("cool", "dairy"), ("test", "test")]:
        shutil.copytree(photos / ours, photos / "photos" / theirs)
    Image.open(photos / "test/yellow/0.png").save(photos / "lemon.jpg", quality=100, subsampling=0)
    commands = re.findall(r"^lace (.*)", text, re.M)
    assert len(commands) == 5 and all(lace(*shlex.split(command)).stdout for command in commands)
    assert bare(photos, alone).startswith("yellow")

    (photos / "serve.py").write_text(server)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = re.search(r"^uvicorn .*", text, re.M)[0].replace("8000", str(port))
    with subprocess.Popen([sys.executable, "-m", *command.split()], cwd=photos, stderr=subprocess.PIPE) as process:
        try:
            assert any(b"running on" in line for line in process.stderr)

            def post(content):
                request = Request(f"http://127.0.0.1:{port}/explain", content, {"Content-Type": "image/jpeg"})
                return json.load(build_opener(ProxyHandler({})).open(request))

            assert post((photos / "lemon.jpg").read_bytes())["label"] == "yellow"
            with pytest.raises(HTTPError, match="400"):
                post(b"lemon.jpg")
        finally:
            process.terminate()

    monkeypatch.chdir(photos)
    monkeypatch.setattr("lace_nb.model.embedding_space.DEFAULT_ENCODER", str(tiny_encoder))
    exec(estimator, {})
    assert "['yellow']" in capsys.readouterr().out and len(Lace.load("tuned").classes) == 4
