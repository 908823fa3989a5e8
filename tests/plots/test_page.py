"""The step-through page, in a real browser with no network."""

import shutil

import numpy as np
import pytest

from rosenblatt import InputError, trace
from rosenblatt.plots import page as page_module
from rosenblatt.plots import save_page

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]

# For each point, whether it is drawn on the tint of its own class.
ON_OWN_SIDE = """() => [...document.querySelectorAll("#plot .point")].map((point) => {
  const box = point.getBoundingClientRect();
  const under = document.elementsFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return under.find((node) => node.matches(".side")).classList[1] === point.classList[1];
})"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium isn't installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    context = browser.new_context(offline=True)
    context.set_default_timeout(15_000)
    page, problems, requests = context.new_page(), [], []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "run.html"

    def open_page(run, width=1280):
        save_page(run, path)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not problems
    assert set(requests) == {path.as_uri()}


def current_row(page):
    return " ".join(page.inner_text("tr[aria-current]").split())


def test_buttons_keys_and_rows_move_the_plot_table_and_arithmetic(show):
    page = show(trace(X, y))
    assert "w = 0" in page.inner_text("#note")
    page.click("#next")
    page.keyboard.press("ArrowRight")
    assert current_row(page) == "2 3 -1 7 2 2 0 4 1"
    assert "(3, 3) + 1·(−1)·(1, 1) = (2, 2)" in page.inner_text("#working")
    assert page.evaluate(ON_OWN_SIDE) == [True, True, False]
    page.keyboard.press("End")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#position") == "Step 7 of 7"
    assert "sgn(x1 + x2 − 3)" in page.inner_text("#working")
    assert page.evaluate(ON_OWN_SIDE) == [True, True, True]
    page.click("#back")
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#position") == "Step 5 of 7"
    page.click("tr[data-step='4']")
    assert page.evaluate(ON_OWN_SIDE) == [False, False, True]


def test_play_runs_to_the_end_and_stops(show):
    page = show(trace(X, y, max_updates=2))
    page.click("#play")
    page.wait_for_selector("#working .ending")
    assert (page.inner_text("#position"), page.inner_text("#play")) == ("Step 2 of 2", "Play")


@pytest.mark.parametrize("width", [1, 2, 3, 6])
def test_points_show_on_their_true_side_on_a_phone(show, width):
    random = np.random.default_rng(width)
    points = random.normal(size=(15, width)) * np.geomspace(1, 30, width)
    run = trace(points, random.integers(2, size=15), "batch", max_updates=5)
    page = show(run, width=360)
    page.keyboard.press("End")
    drawn = page.evaluate(ON_OWN_SIDE)
    assert [row for row in range(15) if not drawn[row]] == list(run.last.mistaken_rows)
    assert page.locator("#plot .ring").count() == len(run.last.rows)
    assert ("projected" in page.inner_text("#note")) == (width > 2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_every_step_of_a_long_run_can_be_reached(show):
    page = show(trace(*XOR, order="random", max_updates=1500, seed=0))
    page.locator("#slider").fill("777")
    row, frame = (page.locator(part).bounding_box() for part in ("tr[aria-current]", "#scroller"))
    assert current_row(page).startswith("777 ")
    assert frame["y"] + 28 <= row["y"] <= frame["y"] + frame["height"] - 28
    page.locator("#scroller").evaluate("(box) => { box.scrollTop = box.scrollHeight; }")
    page.click("tr[data-step='1500']")
    assert page.inner_text("#position") == "Step 1500 of 1500"


def test_a_layer_switches_between_units(show):
    page = show(trace(XOR[0], [[0, 0], [0, 1], [0, 1], [1, 0]], unit_names=["and", "xor"]))
    assert page.inner_text("#position") == "Step 0 of 18"
    page.select_option("#unit", "xor")
    assert page.inner_text("#position") == "Step 0 of 4"


def test_names_stay_text(show):
    name = "</script><!--<b>$script 密度"
    page = show(trace(X, [name, name, "&amp;"], feature_names=[name, "<i>"]))
    page.keyboard.press("End")
    assert page.locator("b, i").count() == 0
    for part in "#plot", "#legend", "#steps", "#working", "#summary":
        assert name in page.text_content(part)


def test_a_run_too_long_for_a_page_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "MAX_STEPS", 5)
    with pytest.raises(InputError, match="at most 5 steps"):
        save_page(trace(X, y), tmp_path / "run.html")
    assert not list(tmp_path.iterdir())
