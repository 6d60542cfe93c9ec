"""The review page saves what a person meant, in a real browser and from a file:// address."""

import random
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lace_nb import Lace, load_sample
from lace_nb.inputs.answers import Answer, read_answers
from lace_nb.sample import sample_images

pytestmark = pytest.mark.slow

RISKY = '=<script>alert("class")</script>'
KNOWN = ["coat", "sneaker", "trousers"]


class Page:
    """A review page, used only by clicks and keys. Photos are known by their paths."""

    def __init__(self, tab, file):
        self.tab, self.file, self.trouble = tab, Path(file), []
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda found: self.trouble.append(found))
        tab.goto(self.file.as_uri())

    def card(self, path):
        return self.tab.locator(f'figure[title="{path}"]')

    def click(self, path, **how):
        self.card(path).locator("img").click(**how)

    def press(self, name, inside=None):
        (inside or self.tab).get_by_role("button", name=name, exact=name in ("Move", "Confirm")).click()

    def group(self, name):
        return self.tab.locator("section", has=self.tab.get_by_role("heading", name=name, exact=True))

    def paths(self, name):
        return self.group(name).locator("figure").evaluate_all("cards => cards.map(card => card.title)")

    def marked(self, kind):
        return set(self.tab.locator(f"figure.{kind}").evaluate_all("cards => cards.map(card => card.title)"))

    def said(self):
        return self.tab.inner_text("#said")

    def saved(self):
        with self.tab.expect_download() as download:
            self.tab.keyboard.press("Control+s")
        download.value.save_as(self.file.with_name("answers.csv"))
        assert not self.trouble
        return read_answers(self.file.with_name("answers.csv"))


@pytest.fixture(scope="module")
def write():
    """Writes the page for a pile of three known classes and two unknown ones."""
    sample, model, pictures = load_sample(), Lace(), sample_images()
    model.learn(sample.select(KNOWN))

    def written(file, start=0, answers=None):
        rows = np.flatnonzero(np.isin(sample.class_names[sample.test_y], [*KNOWN, "bag", "dress"]))[start::6][:40]
        names = np.array([f"inbox/{i}.jpg" for i in range(40)])
        pile = replace(sample, test_x=sample.test_x[rows], test_y=sample.test_y[rows], test_files=names)
        model.review(pile, answers=answers, pictures=[pictures[row] for row in rows]).write(file)
        return file

    return written


@pytest.fixture
def review(page, write, tmp_path):
    return Page(page, write(tmp_path / "review.html"))


def test_stored_work_belongs_to_these_photos(review, write):
    review.press("as coat")
    coats = review.marked("confirmed")
    review.tab.reload()
    assert review.marked("confirmed") == coats and "Restored" in review.said()
    review.press("Start over")
    assert not review.marked("confirmed")
    review.press("Undo")
    write(review.file, start=1)  # other photos under the same names
    review.tab.reload()
    assert coats and not review.marked("confirmed") and not review.said()


def test_two_tabs_add_up(review):
    other = Page(review.tab.context.new_page(), review.file)
    review.press("as coat")
    other.tab.wait_for_selector("figure.confirmed")
    other.press("as sneaker")
    review.tab.wait_for_selector("text=another tab")
    assert set(review.saved()) == {*review.paths("coat"), *review.paths("sneaker")}


def test_full_storage_is_freed_of_saved_work_first(review):
    fill = """() => {
        const pile = (saved, size) => JSON.stringify({ saved, time: Date.now(), steps: "x".repeat(size) });
        localStorage.setItem("lace review unsaved", pile(false, 1e6));
        localStorage.setItem("lace review old", JSON.stringify({ saved: true, time: 0 }));
        for (let size = 2 ** 22, i = 0; size >= 1; i++) {
            try { localStorage.setItem("lace review " + i, pile(true, size)) } catch { size /= 2 }
        }
    }"""
    review.tab.evaluate(fill)
    review.press("as coat")
    review.tab.reload()
    left = review.tab.evaluate("Object.keys(localStorage)")
    assert review.marked("confirmed") and "lace review unsaved" in left and "lace review old" not in left


def test_photos_picked_as_wrong_stay_out_of_a_group(review):
    coat, strange = review.paths("coat")[0], review.paths("Unknown group 1")[0]
    review.click(coat), review.click(strange)
    review.tab.get_by_role("button", name="as sneaker").dblclick()
    review.group("trousers").locator("figure button").first.click()
    review.press("as coat")
    assert not review.group("Unknown group 1").get_by_label("A name for this group").is_visible()
    saved = review.saved()
    assert review.marked("selected") == {coat, strange} and not {coat, strange} & set(saved)
    assert {answer.label for answer in saved.values()} == {"coat", "sneaker", None}
    review.press("None of these")
    review.group("Unknown group 1").get_by_label("A name for this group").fill("holdall")
    review.tab.keyboard.press("Enter")
    assert {path for path, one in review.saved().items() if one.label == "holdall"} == {
        *review.paths("Unknown group 1")[1:]
    }


def test_a_slip_is_questioned(review):
    coat, strange = review.paths("coat")[0], review.paths("Unknown group 1")[-1]
    review.click(coat), review.press("as trousers"), review.click(strange), review.press("Skip")
    assert "still selected from before" in review.said() and not review.marked("skipped")
    review.click(coat)
    review.tab.keyboard.type("sneakr"), review.tab.keyboard.press("Enter"), review.tab.keyboard.press("Enter")
    assert "Did you mean sneaker?" in review.said() and review.marked("selected") == {strange}
    review.tab.fill("#target", "sneaker"), review.press("Confirm")
    assert review.saved()[strange].label == "sneaker"


def test_stray_keys_change_nothing(review):
    keyboard, first = review.tab.keyboard, review.paths("coat")[0]
    review.click(first), review.click(first)
    for key in ("Delete", "Enter", "ArrowRight", *"a banana", "Enter"):
        keyboard.press(key)
    keyboard.press("ArrowRight")
    review.tab.locator("summary").press("Enter")
    assert not review.marked("confirmed") and not review.marked("skipped") and not review.marked("selected")
    keyboard.press("ArrowRight")
    for _ in range(5):  # held down
        keyboard.down("Enter")
    keyboard.up("Enter")
    assert len(review.saved()) == 1


def test_an_unknown_group_needs_a_name_and_can_be_split(review):
    review.click(review.paths("Unknown group 1")[0])
    review.press("Confirm")
    assert not review.marked("confirmed") and "needs a name" in review.said()
    whole = review.paths("Unknown group 1")
    review.press("Split", review.group("Unknown group 1"))
    assert sorted(review.paths("Unknown group 1") + review.paths("Unknown group 2")) == sorted(whole)
    review.press("Undo")
    assert review.paths("Unknown group 1") == whole


def test_ranges_undo_and_a_steady_view(review):
    keyboard, shoes = review.tab.keyboard, review.paths("sneaker")
    review.click(shoes[1]), review.click(shoes[3], modifiers=["Shift"])
    assert review.marked("selected") == set(shoes[1:4])
    place = review.card(shoes[1]).bounding_box()
    keyboard.type("A-"), keyboard.press("Enter"), review.click(shoes[1]), review.click(shoes[3], modifiers=["Shift"])
    keyboard.type("A"), keyboard.press("Enter")
    assert review.said() == "Moved 3 photos to the new class A."
    keyboard.press("Control+z")
    assert review.said().startswith("Undone: Moved 3") and "→ A-" in review.card(shoes[1]).inner_text()
    keyboard.press("Control+Shift+z")
    assert review.marked("confirmed") == set(shoes[1:4]) and review.card(shoes[1]).bounding_box() == place
    review.click(shoes[0]), keyboard.press("Escape")
    assert not review.marked("selected")
    review.card(shoes[0]).evaluate("card => card.scrollIntoView()")
    review.press("Zoom")
    after = review.card(shoes[0]).bounding_box()
    assert after["width"] > 1.5 * place["width"] and 0 <= after["y"] < 400


def test_the_bar_leaves_a_phone_its_screen(review):
    review.tab.set_viewport_size({"width": 360, "height": 740})
    heights = [review.tab.locator("nav").bounding_box()["height"]]
    review.click(review.paths("coat")[0])
    heights.append(review.tab.locator("nav").bounding_box()["height"])
    assert max(heights) < 130 and review.tab.evaluate("document.querySelector('nav').scrollWidth <= innerWidth")


@pytest.mark.parametrize("seed", range(3))
def test_random_use_saves_what_a_plain_model_says(review, write, seed):
    draw, keyboard = random.Random(seed), review.tab.keyboard
    review.tab.set_viewport_size({"width": 1600, "height": 2400})  # every photo is in view
    groups = {name: review.paths(name) for name in KNOWN}
    order = [path for paths in groups.values() for path in paths]
    suggested = {path: name for name, paths in groups.items() for path in paths}
    history, done, selected, anchor = [dict.fromkeys(order, Answer("open"))], 0, set(), None

    for _ in range(70):
        now, change, path = history[done], {}, draw.choice(order)
        move = draw.choice(
            ["click"] * 6 + "range type none skip reset group reason undo undo redo reload escape".split()
        )
        if move == "range" and anchor:
            review.click(path, modifiers=["Shift"])
            first, last = sorted([order.index(anchor), order.index(path)])
            selected |= set(order[first : last + 1])
        elif move == "click":
            review.click(anchor := path)
            selected ^= {path}
        elif move in ("type", "none", "skip", "reset") and selected:
            if move == "type":
                typed, label = draw.choice([("COAT", "coat"), ("A-", "A-"), ("A", "A"), (RISKY, RISKY)])
                keyboard.type(typed), keyboard.press("Enter")
            else:
                label = None
                review.press(move)
            state = {"skip": "skipped", "reset": "open"}.get(move, "confirmed")
            change, selected = {one: replace(now[one], state=state, label=label) for one in selected}, set()
        elif move == "group":
            rest = [one for one in groups[suggested[path]] if now[one].state == "open" and one not in selected]
            if change := {one: replace(now[one], state="confirmed", label=suggested[one]) for one in rest}:
                review.press(f"as {suggested[path]}")
        elif move == "reason" and (reasons := review.card(path).locator("button")).count():
            reason, denied = reasons.first.get_attribute("value"), now[path].denied
            reasons.first.click()
            change = {path: replace(now[path], denied=() if denied else (reason,))}
        elif move in ("undo", "redo"):
            keyboard.press("Control+z" if move == "undo" else "Control+y")
            done = max(0, done - 1) if move == "undo" else min(len(history) - 1, done + 1)
        elif move in ("reload", "escape"):
            review.tab.reload() if move == "reload" else keyboard.press("Escape")
            selected, anchor = set(), None
        if change:
            history, done = [*history[: done + 1], now | change], done + 1
        assert review.marked("selected") == selected

    expected = {path: answer for path, answer in history[done].items() if answer != Answer("open")}
    assert review.saved() == expected
    write(review.file, answers=review.file.with_name("answers.csv"))
    review.tab.reload()
    assert review.saved() == expected


def test_answers_are_learned_once_and_learned_photos_are_no_questions(page, photos, tiny_encoder):
    model = Lace(str(tiny_encoder))
    for task in ("warm", "dark"):
        model.learn(photos / task, concepts=photos / "concepts.json")
    corrected, lost, other = (str(photos / name) for name in ("warm/red/0.png", "test/red/0.png", "test/red/1.png"))
    model.learn([corrected], "yellow")
    (photos / "test/red/again.png").write_bytes(Path(other).read_bytes())
    (photos / "first.csv").write_text(
        "path,label,false reasons\n" + f'{lost},,"[""red paint""]"\n{other},,"[""red paint""]"'
    )
    pile = [photos / "test/red", photos / "test/black", photos / "warm/red"]
    model.review(pile, answers=photos / "first.csv").write(photos / "review.html")

    review = Page(page, photos / "review.html")
    assert page.locator("figure").count() == 10 and "learned as yellow" in review.card(corrected).inner_text()
    for button in page.locator("section form button:enabled", has_text="Confirm").all()[::-1]:
        button.click()
    saved = review.saved()
    assert corrected not in saved and saved[other].denied == ("red paint",)

    Path(lost).unlink()
    with warnings.catch_warnings(action="ignore"):
        model.learn(photos / "first.csv")
        model.learn(photos / "answers.csv")
        once = model.edits, len(model.history), model.predict_proba(pile).tolist()
        model.learn(photos / "answers.csv")
    assert (model.edits, len(model.history), model.predict_proba(pile).tolist()) == once
    assert [edit.concept for edit in model.edits if edit.action == "teach"] == ["red paint"]
    assert model.sees(other, "red paint").iloc[0, 0] < 0
