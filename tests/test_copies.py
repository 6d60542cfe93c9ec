"""A photo is known by what it shows, whatever its file."""

import io
import warnings

import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin

from lace_nb import Lace, LaceError, LaceWarning
from lace_nb.inputs.copies import digest
from lace_nb.model.ledger import Ledger

PHRASES = ["a plain ground", "a dark shape", "a light shape", "fine lines"]


@pytest.fixture
def shop(root, tmp_path):
    for photo in root.glob("lace_nb/data/photos/*.jpg"):
        if (label := photo.stem.rpartition("-")[0]) in ("fish", "hammer", "tower"):
            (tmp_path / "shop" / label).mkdir(parents=True, exist_ok=True)
            Image.open(photo).save(tmp_path / "shop" / label / f"{photo.stem}.png")
    return sorted(tmp_path.glob("shop/*/*"))


def sizes(model):
    return np.bincount(model._model.owners, model._model.state.statistics.counts).tolist()


def test_copies_count_once(shop, tiny_encoder):
    plain, model, folder = Lace(str(tiny_encoder)), Lace(str(tiny_encoder)), shop[0].parents[1]
    plain.learn(folder, concepts=PHRASES)
    for photo in shop:
        picture = Image.open(photo)
        ImageOps.mirror(picture).save(photo.with_suffix(".mirrored.jpg"))
        picture.rotate(90, expand=True).reduce(2).save(photo.with_suffix(".turned.jpg"))
    with pytest.warns(LaceWarning, match="63 of these 63 images were learned, or are copies"):
        assert plain.evaluate(folder).learned == 63
        with pytest.raises(LaceError, match="not yet learned"):
            plain.calibrate(folder)
    assert plain.learn(list(folder.glob("fish/*.jpg")), "FISH").copies == 16 and len(plain.history) == 1
    report = model.learn(folder, concepts=PHRASES)
    assert (report.images, report.copies) == (21, 42) and sizes(model) == sizes(plain)


def test_the_same_pixels_are_the_same_photo(shop, tiny_encoder):
    model = Lace(str(tiny_encoder))
    model.learn(shop[0].parents[1], concepts=PHRASES)
    tags, other = PngImagePlugin.PngInfo(), io.BytesIO()
    tags.add_text("Rating", "5")
    Image.open(shop[0]).save(shop[0], pnginfo=tags)
    Image.open(shop[1]).save(other, "BMP")
    assert model.learn([shop[0]], "tower").moved == {"fish": 1}
    model.unlearn([other.getvalue(), Image.open(shop[2])])
    assert sizes(model) == [5, 8, 6]


def test_an_earlier_ledger_knows_its_files(shop, tiny_encoder):
    model = Lace(str(tiny_encoder))
    model.learn(shop[0].parents[1], concepts=PHRASES)
    by_bytes = np.array([[digest(photo.read_bytes())] * 2 for photo in shop], np.int64)
    tags = [model._model.looks[model._model.labels.index(photo.parent.name)].tag for photo in shop]
    object.__setattr__(model._model, "ledger", Ledger().including(by_bytes, tags, None))
    with warnings.catch_warnings(action="ignore"):
        assert model.learn(shop[0].parents[1]).repeats == 21
    model.unlearn(shop[0])
    assert sizes(model) == [7, 8, 5] and len(model._model.ledger.entries) == 20
