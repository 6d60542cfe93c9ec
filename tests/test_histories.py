"""Random histories of learning, editing, saving, restoring and loading lose nothing."""

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from lace_nb import Lace, LaceError, Pack
from lace_nb.storage.saving import KEPT, ConflictError

NAMES = [f"class {c}" for c in range(8)]
picks = st.integers(0, 99)


def small_pack():
    random = np.random.default_rng(0)
    centres, y, owner = random.normal(size=(8, 24)), np.arange(96) % 8, np.arange(32) % 8

    def near(classes):
        return centres[classes] + 0.4 * random.normal(size=(len(classes), 24))

    splits = {
        f"{s}_{key}": v for s in ("train", "test") for key, v in [("x", near(y)), ("y", y), ("files", y.astype(str))]
    }
    texts = {"concept_texts": np.array([f"trait {j}" for j in range(32)]), "concept_x": near(owner)}
    names = {"class_names": np.array(NAMES), "class_x": near(range(8)), "concept_class": np.c_[range(32), owner]}
    return Pack(encoder="toy", class_template="{}", concept_template="{}", **splits, **texts, **names)


PACK = small_pack()


def summary(model):
    return model.classes, model.concepts, model.edits, len(model.history), model.predict_proba(PACK).round(5).tolist()


class Life(RuleBasedStateMachine):
    """`chain` is what the folder should hold, the current version first; `photos` what each class should have."""

    @initialize()
    def start(self):
        self.scratch, self.model, self.photos = TemporaryDirectory(), Lace(device="cpu"), {}
        self.folder, self.chain, self.known = Path(self.scratch.name), [], []
        self.bans, self.lessons = set(), {}
        self.learn(0, 12), self.learn(1, 12), self.save()

    def teardown(self):
        with suppress(AttributeError):
            self.scratch.cleanup()

    def label(self, pick):
        return self.model.classes[pick % len(self.model.classes)]

    def learn_photos(self, given):
        """Learn photos by label, and work out by hand where each should then be."""
        former = {e.detail: e.label for e in self.model.edits if e.action in ("rename", "merge")}
        wanted = {}
        for label, rows in given.items():
            known = label not in self.photos and rows & self.photos.get(former.get(label), set())
            wanted.setdefault(former[label] if known else label, set()).update(rows)
        everything = set().union(*given.values())
        photos = {c: (self.photos.get(c, set()) - everything) | wanted.get(c, set()) for c in self.photos | wanted}
        labels, rows = zip(*((label, row) for label in given for row in sorted(given[label]) * 2))  # each comes twice
        task = replace(
            PACK, train_x=PACK.train_x[[*rows]], train_y=PACK.train_y[[*rows]], train_files=np.array(rows, str)
        )
        if not all(photos.values()):
            with pytest.raises(LaceError, match="come again under another name"):
                self.model.learn(task, labels)
            return
        self.model.learn(task, labels, concepts=None if set(given) <= set(NAMES) else PACK.concept_texts.tolist())
        self.photos = photos

    @rule(c=st.integers(0, 7), count=st.sampled_from([1, 6, 12]))
    def learn(self, c, count):
        self.learn_photos({NAMES[c]: set(np.flatnonzero(PACK.train_y == c)[:count].tolist())})

    @precondition(lambda self: len(self.model.classes) > 1)
    @rule(pick=picks)
    def swap(self, pick):
        one, other = self.label(pick), self.label(pick + 1)
        self.learn_photos({one: self.photos[other], other: self.photos[one]})

    @rule(pick=picks, erase=st.booleans())
    def ban(self, pick, erase):
        phrase = next(iter(self.model.profile(label := self.label(pick)).weights))
        try:
            self.model.ban(phrase, label, erase=erase)
        except LaceError as error:
            assert "with no concept" in str(error)
        else:
            self.bans = self.bans | {(label, phrase)}

    @rule(pick=picks, row=st.integers(0, 95), shown=st.booleans())
    def teach(self, pick, row, shown):
        phrase = self.model.concepts[pick % len(self.model.concepts)]
        self.model.teach(phrase, **{"shown" if shown else "absent": PACK.test_x[row]})
        self.lessons = self.lessons | {phrase: (row, shown)}  # in 24 dimensions only a phrase's last is sure to hold

    @rule(pick=picks)
    def rename(self, pick):
        old, new = self.label(pick), f"name {len(self.model.edits)}"
        self.model.rename_class(old, new)
        self.photos = {new if c == old else c: rows for c, rows in self.photos.items()}
        self.bans = {(new if c == old else c, phrase) for c, phrase in self.bans}

    @precondition(lambda self: len(self.model.classes) > 1)
    @rule(pick=picks, merge=st.booleans())
    def remove_or_merge(self, pick, merge):
        gone, other = self.label(pick), self.label(pick + 1)
        try:
            self.model.merge_classes(gone, other) if merge else self.model.remove_class(gone)
        except LaceError as error:
            assert "with no concept" in str(error)
            return
        added = self.photos[gone] if merge else set()
        self.photos = {c: rows | added if c == other else rows for c, rows in self.photos.items() if c != gone}
        self.bans = {(c, phrase) for c, phrase in self.bans if c != gone}

    @rule(pick=picks)
    def unlearn(self, pick):
        if len(rows := self.photos[label := self.label(pick)]) > 1:
            self.model.unlearn(PACK.train_x[min(rows)], label)
            self.photos = self.photos | {label: rows - {min(rows)}}

    @rule()
    def save(self):
        if self.chain and self.chain[0][1] not in [*self.known, summary(self.model)]:
            with pytest.raises(ConflictError):
                self.model.save(self.folder)
            return
        self.model.save(self.folder)
        number = Lace.versions(self.folder).query("current").version.item()
        expected = self.photos, self.bans, self.lessons
        self.chain = [(number, summary(self.model), expected), *(v for v in self.chain if v[0] != number)][:KEPT]
        self.known.append(summary(self.model))

    @rule(pick=picks)
    def restore(self, pick):
        place = pick % len(self.chain)
        Lace.restore(self.folder, None if place == 1 else self.chain[place][0])
        self.chain.insert(0, self.chain.pop(place))

    @rule()
    def spoil_and_restore(self):
        (self.folder / "model.json").write_text("{")
        Lace.restore(self.folder)
        self.chain.sort(key=lambda version: -version[0])

    @rule()
    def load(self):
        self.model, self.known = Lace.load(self.folder, device="cpu"), [self.chain[0][1]]
        self.photos, self.bans, self.lessons = self.chain[0][2]

    @invariant()
    def corrections_hold(self):
        model = self.model._model
        whole = {(label, phrase) for identity, label in model.names.items() for phrase in model.bans_of(identity)}
        assert whole >= self.bans and all(phrase not in self.model.profile(c).weights for c, phrase in self.bans)
        assert whole == self.bans or any(edit.action == "merge" for edit in model.edits)
        for phrase, (row, shown) in self.lessons.items():
            assert (self.model.sees(PACK.test_x[row], phrase).iloc[0, 0] > 0) == shown

    @invariant()
    def nothing_is_lost(self):
        assert summary(Lace.load(self.folder, device="cpu")) == self.chain[0][1]
        table = Lace.versions(self.folder)
        assert sorted(table.version) == sorted(v[0] for v in self.chain) and "damaged" not in set(table["last change"])
        counts = np.bincount(self.model._model.owners, self.model._model.state.statistics.counts)
        assert dict(zip(self.model.classes, counts)) == {c: len(rows) for c, rows in self.photos.items()}


@pytest.mark.slow
def test_random_histories():
    seeded = settings(derandomize=True, max_examples=20, stateful_step_count=30, deadline=None, database=None)
    with warnings.catch_warnings(action="ignore"):
        run_state_machine_as_test(Life, settings=seeded)
