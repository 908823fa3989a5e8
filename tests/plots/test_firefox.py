"""Both pages in Firefox, through Mozilla's own driver."""

import shutil
import socket

import pytest

from rosenblatt import trace
from rosenblatt.plots import save_page

X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
marionette = pytest.importorskip("marionette_driver.marionette")
from marionette_driver import Wait  # noqa: E402
from marionette_driver.keys import Keys  # noqa: E402


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not (program := shutil.which("firefox") or shutil.which("firefox-esr")):
        pytest.skip("Firefox isn't installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("firefox")
    driver = marionette.Marionette(
        app="fxdesktop",
        bin=program,
        port=port,
        headless=True,
        workspace=str(folder),
        gecko_log=str(folder),
    )
    profile = driver.instance.profile
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=800)
        yield driver
    finally:
        driver.cleanup()
        profile.cleanup()


def find(firefox, selector):
    return firefox.find_element("css selector", selector)


def wait_for(firefox, selector, words):
    Wait(firefox, timeout=20).until(lambda _: words in find(firefox, selector).text)


def test_a_layers_page_steps_plays_and_comes_back_as_it_was(firefox, tmp_path):
    layer = trace(X, [[1, 0], [0, 0], [0, 1]], "dual", max_updates=6)
    save_page(layer, path := tmp_path / "run.html")
    firefox.navigate(path.as_uri())
    find(firefox, "#unit option:last-child").click()
    find(firefox, "tr[data-step='3'] td").click()
    for leave in firefox.refresh, lambda: (firefox.navigate("about:blank"), firefox.go_back()):
        leave()
        wait_for(firefox, "#position", "Step 3 of 6")
        assert find(firefox, "#unit").get_property("value") == "y2"
        assert find(firefox, "#slider").get_property("value") == "3"
    find(firefox, "#next").click()
    find(firefox, "#next").send_keys(Keys.SPACE)
    wait_for(firefox, "#outcome", layer.units[1].formula())


def test_every_column_shows_at_a_phones_width(firefox, tmp_path):
    save_page(trace(X, y, "dual"), tmp_path / "run.html")
    # Its window can't be made this narrow.
    (outer := tmp_path / "phone.html").write_text('<iframe src="run.html" width=360 height=640>')
    firefox.navigate(outer.as_uri())
    firefox.switch_to_frame(0)
    cells = [cell.rect for cell in firefox.find_elements("css selector", "#steps th")]
    assert len(cells) == 12
    assert all(cell["x"] + cell["width"] <= 360 for cell in cells)


def test_a_point_is_dragged_and_then_moved_by_key(firefox, address):
    firefox.navigate(address)
    wait_for(firefox, "#outcome", "a bound of 117")
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    first, third = (find(firefox, f".point[aria-label^='{row}:']").rect for row in (1, 3))
    for box, press in (third, mouse.pointer_down), (first, mouse.pointer_up):
        mouse.pointer_move(int(box["x"] + box["width"] / 2), int(box["y"] + box["height"] / 2))
        press()
    mouse.perform()
    wait_for(firefox, "#outcome", "rows 1 and 3 are identical")
    firefox.actions.sequence("key", "keys").send_keys(Keys.DOWN).perform()
    wait_for(firefox, "#outcome", "Separable")
    assert find(firefox, "#points").get_property("value").endswith("3, 2.9, -1")
