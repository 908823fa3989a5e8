import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest


# Not for the whole session: while Playwright runs, no other event loop can start.
@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium isn't installed")
    with playwright.sync_playwright() as driver:
        context = driver.chromium.launch(executable_path=program).new_context(has_touch=True)
        context.set_default_timeout(20_000)
        yield context


@pytest.fixture
def tab(browser):
    """A new tab, in which no script may fail."""
    page, failures = browser.new_page(), []
    page.on("pageerror", lambda error: failures.append(error))
    yield page
    page.close()
    assert not failures


@pytest.fixture(scope="session")
def playing():
    """Run `rosenblatt play`, give its address, and check that Ctrl-C ends it in silence."""

    @contextmanager
    def play(*arguments):
        with subprocess.Popen(
            [sys.executable, "-m", "rosenblatt", "play", "--no-browser", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as server:
            try:
                yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            finally:
                server.send_signal(signal.SIGINT)
            _, errors = server.communicate(timeout=30)
        assert server.returncode == 0
        assert "Traceback" not in errors, errors

    return play


@pytest.fixture(scope="session")
def address(playing):
    with playing() as address:
        yield address
