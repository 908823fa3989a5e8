"""`rosenblatt play`, as a learner uses it."""

import pytest

from rosenblatt import trace

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]


@pytest.fixture
def page(tab, address):
    tab.set_viewport_size({"width": 1280, "height": 720})
    tab.goto(address)
    settle(tab)
    return tab


def settle(page):
    page.wait_for_selector("body[aria-busy=false]")


def outcome(page):
    settle(page)
    return page.inner_text("#outcome")


def points(page):
    settle(page)
    return page.input_value("#points").splitlines()


def place_of(page, x1, x2):
    """Where a point would be on the screen, going by rows 1 and 3, at (3, 3) and (1, 1)."""
    first, third = (
        page.locator(f"#plot .point[aria-label^='{row}:']").bounding_box() for row in (1, 3)
    )
    (left, top), (right, bottom) = (
        (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in (third, first)
    )
    return left + (right - left) * (x1 - 1) / 2, top + (bottom - top) * (x2 - 1) / 2


def test_the_mouse_adds_drags_relabels_and_deletes_and_each_is_undone(page):
    assert "a bound of 117" in outcome(page)
    assert page.locator("#plot .band").count() == 1
    page.check("[name=adding][value='-1']")
    page.mouse.click(*place_of(page, 1, 3))
    assert points(page)[3] == "1, 3, -1"
    assert trace([*X, [1, 3]], [*y, -1]).formula() in outcome(page)
    start, end = place_of(page, 1, 3), place_of(page, 3.5, 3)
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()
    assert points(page)[3] == "3.5, 3, -1"
    assert "Not separable: rows 1, 2 and 4" in outcome(page)
    star = page.locator("#plot .common").bounding_box()
    assert star["x"] + star["width"] / 2 == pytest.approx(end[0], abs=2)
    page.click("#relabel")
    page.click("#delete")
    assert len(points(page)) == 3
    for expected in "3.5, 3, +1", "3.5, 3, -1", "1, 3, -1", "1, 1, -1":
        page.click("#undo")
        assert points(page)[-1] == expected
    page.click("#redo")
    assert points(page)[-1] == "1, 3, -1"


def test_the_keyboard_alone_edits_points(page):
    page.focus("#speed")
    for key in "Tab", "Tab", "Tab", "ArrowUp", "Shift+ArrowLeft", "r":
        page.keyboard.press(key)
    assert points(page) == ["3, 3, +1", "3, 3.1, -1", "1, 1, -1"]
    for key in "Delete", "a", "ArrowRight", "Control+z", "Control+z":
        page.keyboard.press(key)
    assert points(page) == ["3, 3, +1", "1, 1, -1"]


def test_a_finger_adds_and_drags_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.reload()
    settle(page)
    page.touchscreen.tap(*place_of(page, 1, 3))
    assert points(page)[3] == "1, 3, +1"
    finger = page.context.new_cdp_session(page)
    path = [place_of(page, x1, 3) for x1 in (1, 1.5, 2)]
    for kind, (across, down) in zip(("touchStart", "touchMove", "touchMove"), path, strict=True):
        touch = {"type": kind, "touchPoints": [{"x": across, "y": down}]}
        finger.send("Input.dispatchTouchEvent", touch)
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert points(page)[3] == "2, 3, +1"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_clicking_mistakes_gives_the_books_other_line(page):
    page.select_option("[name=order]", "clicked")
    settle(page)
    places = [place_of(page, *point) for point in X]
    for row in 0, 1, 2, 2, 2, 1, 2, 2, 2, 0, 2, 2:  # The second click is on no mistake.
        page.mouse.click(*places[row])
        settle(page)
    assert "sgn(2·x1 + x2 − 5)" in outcome(page)
    assert page.inner_text("#position") == "Step 11 of 11"


def test_another_mistake_can_be_used_in_the_middle_of_a_run(page):
    page.click("tr[data-step='4']")
    page.mouse.click(*place_of(page, 4, 3))
    page.click("#use")
    assert trace(X, y, order=[0, 2, 2, 2, 1]).formula() in outcome(page)


def test_settings_and_typed_points_are_followed_and_survive_a_reload(page):
    page.fill("#points", "0 0 1 -1\n1/3，1，0，+1\n(2, 0.5, 1), 1")
    page.select_option("[name=form]", "dual")
    page.select_option("[name=notation]", "threshold")
    page.fill("[name=eta]", "0.1")
    page.fill("[name=w0]", "-1, 0, 2")
    rows = [[0, 0, 1], ["1/3", 1, 0], [2, 0.5, 1]]
    run = trace(rows, [-1, 1, 1], "dual", eta=0.1, w0=[-1, 0, 2])
    assert run.formula("threshold") in outcome(page)
    page.click("#back")
    page.reload()
    assert run.formula("threshold") in outcome(page)
    assert page.inner_text("#position") == f"Step {run.n_updates - 1} of {run.n_updates}"


def test_a_slip_is_explained_and_leaves_no_stale_run(page):
    page.select_option("#language", "zh")
    assert "感知机模型" in outcome(page)
    page.fill("[name=eta]", "-1")
    assert outcome(page) == ""
    assert "学习率 η 必须大于 0" in page.inner_text("#problem")
    assert page.locator("#plot .point").count() == 3
    page.fill("[name=eta]", "1")
    assert "sgn(x1 + x2 − 3)" in outcome(page)
    assert not page.is_visible("#problem")


def test_presets_and_a_start_from_no_points(page):
    for name, words in ("XOR", "Not separable"), ("NOT", "Converged"), ("A thin margin", "Margin"):
        page.select_option("#preset", name)
        assert words in outcome(page)
    page.select_option("#preset", "No points")
    settle(page)
    page.click("#add")
    assert len(points(page)) == 1
    assert page.inner_text("#problem") == "Add a point of each class."
    page.check("[name=adding][value='-1']")
    page.click("#add")
    assert "identical" in outcome(page)


def test_every_step_of_a_long_run_is_fetched_when_it_is_wanted(page):
    page.select_option("#preset", "XOR")
    page.select_option("[name=order]", "random")
    settle(page)
    run = trace([[0, 0], [0, 1], [1, 0], [1, 1]], [-1, 1, 1, -1], order="random", seed=0)
    page.locator("#slider").fill("500")
    settle(page)
    assert page.inner_text("#working").startswith(f"Row {run.steps[499].row + 1}:")
    page.locator("#scroller").evaluate("(box) => { box.scrollTop = 0; }")
    page.wait_for_selector(f"tr[data-step='3'] td:nth-child(2):text-is('{run.steps[2].row + 1}')")


def test_the_downloads(page):
    files = {}
    for button in page.locator("#downloads button").all():
        with page.expect_download() as download:
            button.click()
        files[download.value.suggested_filename] = download.value.path().read_text("utf-8")
    assert files["points.csv"] == "x1,x2,y\n3,3,1\n4,3,1\n1,1,-1\n"
    assert files["steps.csv"] == trace(X, y).table().csv()
    assert "connect-src 'none'" in files["steps.html"]
    assert "a bound of 117" in files["steps.html"]
