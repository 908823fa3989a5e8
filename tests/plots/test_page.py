"""The step-through page, in a real browser with no network."""

import re

import numpy as np
import pytest

from rosenblatt import InputError, trace
from rosenblatt.language import speaking
from rosenblatt.plots import save_page

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
LAYER = trace(XOR[0], [[0, 0], [0, 1], [0, 1], [1, 0]], unit_names=["and", "xor"])

# For each point, whether it is drawn on the tint of its own class, and whether it is marked.
EACH_POINT = """(selector) => [...document.querySelectorAll("#plot .point")].map((point) => {
  const box = point.getBoundingClientRect();
  const under = document.elementsFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return under.some((node) => node.matches(selector.replace("OWN", point.classList[1])));
})"""
CUT_OFF = """() => [...document.querySelectorAll("#steps th, #steps td")].filter((cell) => {
  const frame = document.getElementById("scroller");
  const right = frame.getBoundingClientRect().left + frame.clientWidth + 2;
  return cell.getBoundingClientRect().right > right || cell.scrollWidth > cell.clientWidth + 1;
}).map((cell) => cell.textContent)"""


@pytest.fixture
def show(tab, tmp_path):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))

    def open_page(run, size=(1280, 720), notation="bias"):
        save_page(run, path := tmp_path / "run.html", notation)
        tab.set_viewport_size({"width": size[0], "height": size[1]})
        tab.goto(path.as_uri())
        return tab

    yield open_page
    assert all(url.startswith((tmp_path.as_uri(), "data:")) for url in requests)


def on_own_side(page):
    return page.evaluate(EACH_POINT, ".side.OWN")


def is_on_screen(page, selector):
    box, screen = page.locator(selector).bounding_box(), page.viewport_size
    return 0 <= box["y"] <= screen["height"] + 1 - box["height"]


def current_row(page):
    return " ".join(page.inner_text("#steps tr[aria-current]").split())


def test_buttons_keys_and_rows_move_the_plot_table_and_arithmetic(show):
    page = show(trace(X, y))
    assert "w = 0" in page.inner_text("#note")
    page.click("#next")
    page.keyboard.press("ArrowRight")
    assert current_row(page) == "2 3 -1 7 2 2 0 4 1"
    assert "(3, 3) + 1·(−1)·(1, 1) = (2, 2)" in page.inner_text("#working")
    assert on_own_side(page) == [True, True, False]
    page.keyboard.press("End")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#position") == "Step 7 of 7"
    assert "sgn(x1 + x2 − 3)" in page.inner_text("#outcome")
    assert on_own_side(page) == [True, True, True]
    page.click("#back")
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#position") == "Step 5 of 7"
    page.click("tr[data-step='4']")
    assert on_own_side(page) == [False, False, True]


def test_play_runs_to_the_end_and_stops(show):
    page = show(trace(X, y, max_updates=2))
    page.click("#play")
    page.wait_for_selector("#outcome")
    assert (page.inner_text("#position"), page.inner_text("#play")) == ("Step 2 of 2", "Play")


@pytest.mark.parametrize("width", [1, 2, 3, 6])
def test_points_show_on_their_true_side_on_a_phone(show, width):
    random = np.random.default_rng(width)
    points = random.normal(size=(15, width)) * np.geomspace(1, 30, width)
    run = trace(points, random.integers(2, size=15), "batch", max_updates=5)
    page = show(run, size=(360, 640))
    page.keyboard.press("End")
    drawn = on_own_side(page)
    assert [row for row in range(15) if not drawn[row]] == list(run.last.mistaken_rows)
    assert page.locator("#plot .ring").count() == len(run.last.rows)
    assert ("projected" in page.inner_text("#legend")) == (width > 2)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_every_step_of_a_long_run_can_be_reached(show):
    page = show(trace(*XOR, order="random", max_updates=1500, seed=0))
    page.locator("#slider").fill("777")
    row, frame = (page.locator(part).bounding_box() for part in ("tr[aria-current]", "#scroller"))
    assert current_row(page).startswith("777 ")
    assert frame["y"] + row["height"] <= row["y"] <= frame["y"] + frame["height"] - row["height"]
    page.locator("#scroller").evaluate("(box) => { box.scrollTop = box.scrollHeight; }")
    page.click("tr[data-step='1500']")
    assert page.inner_text("#position") == "Step 1500 of 1500"


def test_a_layer_keeps_its_unit_and_step_on_going_back_and_on_reloading(show, tmp_path):
    page = show(LAYER)
    assert page.inner_text("#position") == "Step 0 of 18"
    page.select_option("#unit", "xor")
    page.click("#next")
    (other := tmp_path / "other.html").write_text("<!doctype html>Elsewhere")
    page.goto(other.as_uri())
    for come_back in (lambda: page.evaluate("history.back()")), page.reload:
        come_back()
        page.wait_for_selector("#position:text-is('Step 1 of 4')")
        assert (page.input_value("#unit"), page.input_value("#slider")) == ("xor", "1")
        assert page.inner_text("#layer [aria-current]").split() == ["xor", "0", "0", "0"]
    assert page.inner_text("#layer tr:nth-child(2)").split() == ["and", "3", "2", "4"]


def test_the_mistakes_left_are_marked_at_every_step(show):
    page = show(run := trace(X, y))
    for step in run.steps.with_start():
        marked = page.evaluate(EACH_POINT, ".left")
        assert tuple(np.flatnonzero(marked)) == step.mistaken_rows
        page.keyboard.press("ArrowRight")


def test_the_pocket_form_ends_on_the_pockets_line(show):
    points, labels = [[1, 1], [2, 3], [4, 4], [5, 2], [3, 1], [0, 4]], [-1, -1, 1, 1, 1, 1]
    run = trace(points, labels, "pocket", max_updates=30)
    assert run.result.mistaken_rows != run.last.mistaken_rows
    page = show(run)
    page.keyboard.press("End")
    assert on_own_side(page) == (run.predict() == labels).tolist()
    assert f"from step {run.result.number}" in page.inner_text("#note")


def test_the_last_step_gives_the_verdict_that_the_command_prints(tab, command, examples, tmp_path):
    path = tmp_path / "xor.html"
    options = "--order", "random", "--max-updates", 20, "--html", path
    printed = command("trace", examples / "xor.csv", *options).stdout.splitlines()
    tab.goto(path.as_uri())
    assert not tab.is_visible("#outcome")
    tab.keyboard.press("End")
    assert tab.locator("#outcome p").all_inner_texts() == printed[-4:]
    assert printed[-2].startswith("Not separable")
    assert (tab.locator("#plot .hull").count(), tab.locator("#plot .common").count()) == (2, 1)


@pytest.mark.parametrize(
    ("form", "width", "size"),
    [("primal", 2, (360, 640)), ("dual", 2, (390, 844)), ("pocket", 4, (1280, 720))],
)
def test_every_column_shows(show, form, width, size):
    points = np.random.default_rng(0).normal(size=(8, width)).round(2)
    names = ["sepal_length", "sepal_width", "花瓣长度", "petal_width"][:width]
    page = show(trace(points, ["yes", "no"] * 4, form, max_updates=30, feature_names=names), size)
    assert page.evaluate(CUT_OFF) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]


@pytest.mark.parametrize("size", [(360, 640), (844, 390)])
def test_on_a_phone_the_plot_stays_in_view_beside_the_table(show, size):
    page = show(trace(X, y, "dual"), size)
    page.click("tr[data-step='7']")
    assert page.inner_text("#position") == "Step 7 of 7"
    assert page.evaluate("scrollY") > 0
    assert is_on_screen(page, "#plot")
    assert on_own_side(page) == [True] * 3


def test_a_projector_is_filled(show):
    page = show(trace(X, y), (1920, 1080))
    plot, table = (page.locator(part).bounding_box() for part in ("#plot", "#scroller"))
    assert min(plot["width"], plot["height"]) > 720
    assert min(table["x"] + table["width"] - 1850, table["y"] + table["height"] - 1040) > 0
    size = "(node) => parseFloat(getComputedStyle(node).fontSize)"
    assert all(page.locator(part).evaluate(size) > 20 for part in ("#steps", "#working", "#plot"))


def test_the_gram_matrix_shows_the_entries_in_use(show):
    page = show(trace(X, y, "dual"))
    page.click("tr[data-step='6']")
    assert page.locator("#gram .in-use").all_inner_texts() == ["6", "2"]
    page = show(trace([[n, n * n % 7] for n in range(12)], [1, -1] * 6, "dual", max_updates=30))
    assert all(is_on_screen(page, part) for part in ("#gram", "#working", "tr[aria-current]"))
    assert page.locator("#matrices").evaluate("(box) => box.scrollHeight <= box.clientHeight")


def test_stepping_moves_nothing_and_space_plays_after_a_click(show):
    page = show(trace(X, y))
    places = [page.locator(part).bounding_box() for part in ("tr[data-step='7']", "#plot", "#next")]
    page.dblclick("tr[data-step='7']")
    assert page.inner_text("#position") == "Step 7 of 7"
    assert places == [
        page.locator(part).bounding_box() for part in ("tr[data-step='7']", "#plot", "#next")
    ]
    page.select_option("#speed", "4")
    page.click("#first")
    page.click("#next")
    page.keyboard.press("Space")
    page.wait_for_selector("#position:text-is('Step 7 of 7')")


def test_identical_points_share_a_label_and_show_both_classes(show):
    page = show(trace([[1, 1], [3, 2], [1, 1]], [1, 1, -1]))
    assert "1, 3" in page.locator("#plot text").all_text_contents()
    square, circle = (page.locator("#plot .point").nth(n).bounding_box() for n in (0, 1))
    assert square["x"] + 1 < circle["x"] < square["x"] + square["width"] / 2


def test_the_language_switch_keeps_the_step(show):
    with speaking("zh"):
        page = show(trace(*XOR, "dual"))
    page.keyboard.press("End")
    text = page.inner_text("body")
    assert set(re.findall("[A-Za-z]{3,}", text)) <= {"English", "Gram", "sgn"}
    assert all(term in text for term in ("感知机", "误分类点", "超平面", "线性"))
    page.select_option("#language", "en")
    assert page.inner_text("#position") == "Step 4 of 4"
    assert "Not separable" in page.inner_text("#outcome")


def test_names_stay_text(show):
    name = "</script><!--<b>$script 密度"
    page = show(trace(X, [name, name, "&amp;"], feature_names=[name, "<i>"]))
    page.keyboard.press("End")
    assert page.locator("b, i").count() == 0
    for part in "#plot", "#legend", "#steps", "#outcome", "#summary":
        assert name in page.text_content(part)


def test_too_many_rows_for_a_page_are_refused(tmp_path):
    run = trace(np.arange(20_001), np.arange(20_001) % 2, max_updates=1)
    with pytest.raises(InputError, match="at most 20,000 rows"):
        save_page(run, tmp_path / "run.html")
    assert not list(tmp_path.iterdir())
