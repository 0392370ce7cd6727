import json
import re
import shutil

import numpy as np
import pytest

from softcore import ProcessData, SoftSensor
from softcore.datasets import distillation_column, fermenter
from softcore.models import PLS, DynamicPLS
from softcore.report.words import duration, figure, figure_to
from softcore.sensor import trial

MARKUP = "<script>window.ran = 1</script><img src='x.png' onerror='window.ran = 1'><b>{{ 7 }}"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a result's report, which must log no error and ask for nothing but itself."""
    page, file = browser.new_page(), tmp_path / "report.html"
    errors, requests = [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", errors.append)
    page.on("request", lambda request: requests.append(request.url))

    def opened(result, width=1280):
        result.to_html(file)
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(file.as_uri())
        return page

    yield opened
    page.close()
    assert errors == []
    assert requests == [file.as_uri()]


def chart_data(result):
    return json.loads(re.search(r'application/json">(.*?)</script>', result.to_html())[1])


def test_the_charts_draw_and_names_stay_text(visit):
    data = distillation_column(30, period=10, faults=True)
    data.tags[4], data.target, data.notes = MARKUP, MARKUP, [MARKUP]
    result = trial(SoftSensor(DynamicPLS(generations=3)), data)
    page = visit(result)
    assert page.inner_text("h2 >> nth=0").lower() == result.verdict.decision
    assert page.locator(".chart").count() == 5
    for chart in page.locator(".chart").all():
        assert chart.locator(".scatterlayer path[d]").count() > 0
    assert page.locator("#trend .scatterlayer .point").count() == len(result.scored_labs)
    for place in ("h1", "#tags", "#receipt", ".equation"):
        assert MARKUP in page.inner_text(place)
    assert page.evaluate("window.ran") is None


def test_batches_fit_a_phone_and_their_labels_stay_text(visit):
    data = fermenter(3, hours=60)
    data.batch = np.array([f"<b>{batch}</b>" for batch in data.batch])
    page = visit(trial(SoftSensor(PLS()), data), width=360)
    assert page.locator("#trend .annotation-text").all_text_contents() == data.batches
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_replay_without_labs_still_has_its_trend(visit):
    history, future = distillation_column(10).split(0.7)
    page = visit(SoftSensor(PLS()).fit(history).replay(future.replaced(reports=future.reports[:0])))
    assert "too few labs" in page.inner_text("#verdict")
    assert page.locator("#trend .js-line").count() > 0


def test_half_a_million_rows_make_a_small_page_that_keeps_every_spike():
    random = np.random.default_rng(0)
    X = np.sin(np.arange(501_000) / 300)[:, None] + 0.1 * random.normal(size=(501_000, 1))
    y = np.where(np.arange(len(X)) % 10 == 0, X[:, 0] + 0.1 * random.normal(size=len(X)), np.nan)
    history, future = ProcessData(X, y, lab_delay=2).split(1000)
    result = SoftSensor(PLS()).fit(history).replay(future)
    result.value[123_457] = 9.0
    charts = chart_data(result)
    assert len(json.dumps(charts)) < 600_000
    assert charts["rows"]["x"][np.argmax(charts["rows"]["value"])] == 124_457


@pytest.mark.parametrize(("rows", "level"), [(4, 0.0), (7, 1e9), (60, 2.5)])
def test_tiny_and_constant_histories_have_a_report(rows, level):
    X = np.random.default_rng(0).normal(size=(rows, 2))
    result = trial(SoftSensor(PLS()), ProcessData(X, np.full(rows, level), lab_delay=0))
    low, high = chart_data(result)["range"]
    assert low < level < high


def test_numbers_read_plainly():
    values = [0.012345, 2.0, 25300.4, -1.5e-9, np.nan]
    assert list(map(figure, values)) == ["0.0123", "2.00", "25,300", "-1.5e-09", "–"]
    assert figure_to(953.2714, 0.02) == "953.271"
    assert list(map(duration, [45, 5400, 9000, 3e5])) == ["45 s", "90 min", "2.5 h", "3.5 days"]
