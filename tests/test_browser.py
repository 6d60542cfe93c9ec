"""The report, in a real browser."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from lace_nb import load_sample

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


def test_the_report_searches_and_loads_nothing(lace, tmp_path, page):
    sample = load_sample().subset(20)
    names = np.array([RISKY, *sample.class_names[1:]])
    texts = np.array([f'{text} <img src="x.png"> $5 to $9' for text in sample.concept_texts])
    replace(sample, class_names=names, concept_texts=texts).save(tmp_path / "pack.npz")
    lace("learn", "model", "pack.npz")
    lace("report", "model", "--out", "report.html", "--images", "pack.npz")

    trouble, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda found: trouble.append(found))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())

    shown = page.locator(".profile:visible h3")
    assert shown.count() == 10 and page.locator(".mistake").count() == 24
    for words, label in [("ANKLE-boot", "ankle boot"), ("script alert", RISKY)]:
        page.fill("#search", words)
        assert shown.count() == 1 and shown.inner_text().startswith(label)
    page.fill("#search", "no such thing")
    assert page.inner_text("#count") == "0 of 10 classes"
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert not trouble and [url for url in requests if not url.startswith("data:")] == [page.url]
