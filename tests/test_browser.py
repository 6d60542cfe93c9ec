"""The report and the review page, in a real browser."""

import io
import shutil
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from lace_nb import Lace, load_sample
from lace_nb.report import write_report
from lace_nb.sample import sample_images

pytestmark = pytest.mark.slow

RISKY = '<script>alert("class")</script>'


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        found = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
        program = next(filter(None, found), playwright.chromium.executable_path)
        if not Path(program).exists():
            pytest.skip("there is no Chromium here; `make browser` installs one")
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        yield browser.new_page()
        browser.close()


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    sample, model, path = load_sample().subset(20), Lace(), tmp_path_factory.mktemp("report") / "report.html"
    names = np.array([RISKY, *sample.class_names[1:]])
    texts = np.array([f'{text} <img src="x.png"> $5 to $9' for text in sample.concept_texts])
    pack = replace(sample, class_names=names, concept_texts=texts)
    with warnings.catch_warnings(action="ignore"):
        model.learn(pack.select([c for c in names if c != "trousers"]))
        write_report(model, path, pack, pictures=sample_images())
    return path.as_uri()


def test_the_report_searches_and_loads_nothing(report, page):
    trouble, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: trouble.append(found))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report)

    shown, mistakes = page.locator(".profile:visible"), page.locator(".mistake:visible")
    assert (
        shown.count() == 9
        and mistakes.count() == 24
        and "50 image(s) that are of classes not" in page.inner_text(".left-out")
    )
    for words, label in [("ANKLE-boot", "ankle boot"), ("script alert", RISKY), ("shirt", "shirt")]:
        page.fill("#search", words)
        first = min(shown.all(), key=lambda card: (card.bounding_box()["y"], card.bounding_box()["x"]))
        assert first.get_attribute("data-name") == label
    assert (
        1 < shown.count() < 9
        and 0 < mistakes.count() < 24
        and first.locator(".taken").inner_text().startswith("Taken for")
    )
    assert first.locator("summary").all_inner_texts() == ["A typical right answer", "Its most confident mistake"]
    page.fill("#search", "no such thing")
    assert page.inner_text("#count") == "0 of 9 classes, 0 of 24 explained mistakes"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not trouble and [url for url in requests if not url.startswith("data:")] == [page.url]


def test_the_report_reads_on_a_phone(report, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(report)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    widths = page.eval_on_selector_all(".terms td:first-child", "cells => cells.map(cell => cell.offsetWidth)")
    assert min(widths) > 130 and page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_report_prints_its_bars_and_no_header(report, page):
    page.goto(report)
    page.emulate_media(media="print")
    page.add_style_tag(content="* { background: none !important }")  # as a printer leaves them out
    bar = Image.open(io.BytesIO(page.locator(".profile .plus").first.screenshot())).convert("RGB")
    assert bar.getpixel((bar.width // 2, bar.height // 2)) == (0, 114, 178) and not page.locator("nav").is_visible()
    shut = "document.querySelectorAll('.profile details:not([open])').length"
    page.evaluate(f"addEventListener('beforeprint', () => window.shut = {shut})")
    assert page.pdf().count(b"/Type /Page\n") > 3 and page.evaluate("window.shut") == 0


def test_printing_undoes_a_search_and_back_redoes_it(report, page):
    page.goto(report)
    page.fill("#search", "ankle boot")
    found = page.locator(".profile:visible").count()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".profile:visible").count() == 9 and not page.locator("details:not([open])").count()
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.locator(".profile:visible").count() == found < 9
    page.goto("about:blank")
    page.go_back()
    page.wait_for_timeout(200)
    assert page.locator(".profile:visible").count() == (found if page.input_value("#search") else 9)


def test_a_review_is_confirmed_saved_and_learned(page, photos, tiny_encoder):
    model, trouble = Lace(str(tiny_encoder)), []
    for task in ("warm", "dark"):
        model.learn(photos / task, concepts=photos / "concepts.json")
    review = model.review([photos / "test", photos / "cool/blue"])
    review.write(photos / "review.html")
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: trouble.append(found))
    page.goto((photos / "review.html").as_uri())

    def card(name):
        return page.locator(f'figure[title$="{name}"]')

    def state(name):
        return card(name).get_attribute("class")

    unknown = page.locator("section", has=card("cool/blue/0.png"))
    unknown.get_by_label("A name for this group").fill(RISKY)
    page.keyboard.press("Enter")
    assert page.locator("section", has=card("cool/blue/0.png")).locator("h2").inner_text() == RISKY

    card("test/red/0.png").locator("img").click()
    page.locator("section", has=page.get_by_role("heading", name="black")).get_by_text("Move selected here").click()
    page.keyboard.press("u")
    assert state("test/red/0.png") == "open"
    page.locator("section", has=card("test/red/0.png")).get_by_text("Confirm the group").click()
    card("test/yellow/0.png").focus()
    page.keyboard.press("s")
    card("test/black/0.png").focus()
    for key in ("m", *"=1+1", "Enter"):
        page.keyboard.press(key)
    page.evaluate("deny(photos.find(photo => photo.path.endsWith('test/red/1.png')), 'red paint')")

    small = card("test/red/0.png").bounding_box()["width"]
    page.get_by_role("button", name="Zoom").click()
    assert card("test/red/0.png").bounding_box()["width"] > 1.5 * small

    page.reload()
    assert [state(f"test/{name}.png") for name in ("red/0", "yellow/0", "yellow/1")] == ["confirmed", "skipped", "open"]
    with page.expect_download() as download:
        page.keyboard.press("w")
    download.value.save_as(answers := photos / "downloads/answers.csv")
    assert not trouble and '"\'=1+1"' in answers.read_text(encoding="utf-8")

    again = model.review([photos / "test", photos / "cool/blue"], answers=answers).table
    assert again.label[again.path.str.contains("cool/blue")].eq(RISKY).all()
    with warnings.catch_warnings(action="ignore"):
        report = model.learn(answers, concepts=["blue paint", "dark paint", "a flat surface"])
    assert set(report.classes) == {RISKY, "=1+1", "red"} and model.edits[-1].concept == "red paint"
    assert model.sees(photos / "test/red/1.png", "red paint").iloc[0, 0] < 0
