"""How soon `rosenblatt play` shows a change: from the key press to the next painted frame."""

import re
import shutil
import statistics
import subprocess
import sys

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.harness import duration, heading, row, wanted

POINTS, CHANGES = 50, 20

MOVE_A_POINT = """(key) => new Promise((done) => {
  const start = performance.now(), press = { key, bubbles: true, cancelable: true };
  new MutationObserver((_, observer) => {
    if (document.body.ariaBusy === "true") return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
  }).observe(document.body, { attributeFilter: ["aria-busy"] });
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", press));
})"""


def typed_points(flipped):
    X = np.random.default_rng(0).uniform(-4, 4, (POINTS, 2)).round(2)
    y = np.where(X @ [1, 0.7] > 0.5, 1, -1)
    y[:flipped] *= -1
    return "\n".join(f"{x1}, {x2}, {sign}" for (x1, x2), sign in zip(X, y, strict=True))


def measure(page, form, flipped):
    page.select_option("[name=form]", form)
    page.fill("#points", typed_points(flipped))
    page.wait_for_selector("body[aria-busy=false]")
    updates = page.get_attribute("#slider", "max")
    page.locator("#plot .point").first.focus()
    keys = ["ArrowRight", "ArrowUp"] * (CHANGES // 2)  # Never back to a run that is remembered.
    seconds = [page.evaluate(MOVE_A_POINT, key) / 1000 for key in keys]
    return updates, duration(statistics.median(seconds)), duration(max(seconds))


def main():
    if not (wanted("play") and (program := shutil.which("chromium"))):
        return
    command = [sys.executable, "-m", "rosenblatt", "play", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as driver:
                page = driver.chromium.launch(executable_path=program).new_page()
                page.goto(re.search(r"http\S+", server.stdout.readline())[0])
                title = f"`play`: moving one of {POINTS} points"
                heading(title, "Data", "Form", "Updates", "Median", "Slowest")
                for name, flipped in ("separable", 0), ("five labels flipped", 5):
                    for form in "primal", "dual", "batch", "pocket":
                        row(name, form, *measure(page, form, flipped))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
