"""Rebuild the embeddings in lace_nb/data with the default encoder: `python -m tools.build_data FASHION_MNIST`."""

import gzip
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from lace_nb import Lace, Pack, Settings
from lace_nb.base.drawing import save_figure
from lace_nb.concepts import Phrases
from lace_nb.encoders import load_encoder
from lace_nb.encoding.cache import Cache
from lace_nb.encoding.embedding import Embedder
from lace_nb.inputs.labels import readable
from lace_nb.inputs.sources import Splits, gather
from lace_nb.lace import space_of
from lace_nb.sample import DATA, load_photos, sample_images, tint
from lace_nb.storage.pack_building import build_pack
from lace_nb.vocabulary import Vocabulary, kinds


def draw(folder: Path, prefix: str, per_class: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    "Pixels, labels and row numbers of a random `per_class` images of each class."
    pixels, labels = (
        np.frombuffer(gzip.decompress((folder / f"{prefix}-{name}-ubyte.gz").read_bytes()), np.uint8, offset=header)
        for name, header in [("images-idx3", 16), ("labels-idx1", 8)]
    )
    random = np.random.RandomState(0)
    rows = np.concatenate([random.permutation(np.flatnonzero(labels == c))[:per_class] for c in range(10)])
    return pixels.reshape(-1, 28, 28)[rows], labels[rows].astype(np.int32), rows


def build_sample(
    source: Path,  # Fashion-MNIST's four `.gz` files, as in Debian's `dataset-fashion-mnist`
    embedder: Embedder,
) -> None:
    concepts, settings = json.loads(Path(__file__).with_name("fashion-concepts.json").read_bytes()), Settings()
    texts = list(dict.fromkeys(phrase for phrases in concepts.values() for phrase in phrases))
    pictures: dict[str, Any] = {}
    splits: dict[str, Any] = {}
    for split, prefix, per_class in [("train", "train", 100), ("test", "t10k", 50)]:
        pictures[split], splits[f"{split}_y"], rows = draw(source, prefix, per_class)
        splits[f"{split}_x"] = embedder.images([Image.fromarray(pixels) for pixels in pictures[split]]).x.numpy()
        splits[f"{split}_files"] = np.array([f"{prefix}/{row}" for row in rows])
    np.savez_compressed(DATA / "fashion-images.npz", **pictures)
    Pack(
        encoder=embedder.encoder.name,
        fingerprint=embedder.encoder.fingerprint,
        class_template=settings.class_template,
        concept_template=settings.concept_template,
        class_names=np.array(list(concepts)),
        class_x=embedder.texts([readable(name) for name in concepts], settings.class_template).numpy(),
        concept_texts=np.array(texts),
        concept_x=embedder.texts(texts, settings.concept_template).numpy(),
        concept_class=np.array([(texts.index(p), c) for c, phrases in enumerate(concepts.values()) for p in phrases]),
        **splits,
    ).save(DATA / "fashion.npz")


def build_tint(embedder: Embedder) -> None:
    parts = {"train": sample_images("train")[200:300], "test": sample_images()[::5]}
    x = {name: embedder.images([*map(tint, images)]).x for name, images in parts.items()}
    x["text"] = embedder.texts(["a red tint"], Settings().concept_template)
    np.savez_compressed(DATA / "fashion-tint.npz", allow_pickle=False, **{k: v.half().numpy() for k, v in x.items()})


def build_vocabulary(embedder: Embedder) -> None:
    names = dict.fromkeys(name for kind in kinds().values() for name in kind["names"])
    arrays: dict[str, Any] = {"encoder": embedder.encoder.name, "fingerprint": embedder.encoder.fingerprint}
    for kind, texts in {"class": list(names), "concept": Vocabulary().propose([]).shared}.items():
        template = getattr(Settings(), f"{kind}_template")
        x = embedder.texts([*map(readable, texts)] if kind == "class" else texts, template).half().numpy()
        arrays |= {f"{kind}_template": template, f"{kind}_texts": texts, f"{kind}_x": x}
    np.savez_compressed(DATA / "vocabulary.npz", allow_pickle=False, **arrays)


def build_photos(embedder: Embedder) -> None:
    """Embed the photos. The phrases that belong to no class are there for the course's examples."""
    phrases, settings = json.loads(Path(__file__).with_name("photo-concepts.json").read_bytes()), Settings()
    train, test = (gather(DATA / "photos/credits.csv", split=split, labelled=True) for split in ("train", "test"))
    space = space_of(Lace(embedder.encoder))
    pack = build_pack(space, Splits(list(phrases["classes"]), train, test), Phrases("", phrases["classes"]))
    others = [text for text in dict.fromkeys(phrases["others"]) if text not in pack.concept_texts]
    replace(
        pack,
        train_files=np.array([Path(file).name for file in pack.train_files]),
        test_files=np.array([Path(file).name for file in pack.test_files]),
        concept_texts=np.append(pack.concept_texts, others),
        concept_x=np.vstack([pack.concept_x, embedder.texts(others, settings.concept_template).numpy()]),
    ).save(DATA / "photos.npz")


def build_picture() -> None:
    """Draw the README's picture. Its maps need the encoder, which no page of the site may load."""
    model, photos = Lace(), load_photos()
    files = [DATA / "photos" / file for file in photos.train_files]
    model.learn(files, photos.class_names[photos.train_y], concepts=photos.concepts)
    save_figure(model.explain(DATA / "photos/gateway-1.jpg", versus="tower").plot(), "nbs/images/explanation.png")


if __name__ == "__main__":
    default = Embedder(load_encoder(), Cache())
    build_vocabulary(default)
    build_sample(Path(sys.argv[1]), default)
    build_tint(default)
    build_photos(default)
    build_picture()
