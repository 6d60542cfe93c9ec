"""The report, in a real browser."""

import io
import warnings
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from lace_nb import Lace, load_sample
from lace_nb.report import write_report
from lace_nb.sample import sample_images

pytestmark = pytest.mark.slow

RISKY = '<script>alert("class")</script>'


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
    assert not page.locator("#commonest").is_visible()
    page.fill("#search", load_sample().test_files[0].rpartition("/")[2])
    assert RISKY in shown.evaluate_all("cards => cards.map(card => card.dataset.name)")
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
