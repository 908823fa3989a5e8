"""The manual's examples and the docstrings' run, and its links lead somewhere."""

import doctest
import os
import re
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import matplotlib
import pytest

import rosenblatt

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.fixture
def beside_examples(tmp_path, monkeypatch, examples):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.filterwarnings("ignore:.*non-interactive")
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
@pytest.mark.usefixtures("beside_examples")
def test_python_examples_run(page):
    matplotlib.use("agg")
    names = {"__name__": "__main__"}
    for number, block in enumerate(blocks(page, "python"), 1):
        exec(compile(block, f"{page.name}, example {number}", "exec"), names)


def commands(page):
    lines = "\n".join(blocks(page, "console")).replace("\\\n", " ").splitlines()
    typed = [shlex.split(line[2:], comments=True) for line in lines if line.startswith("$ ")]
    return [
        words[1:]
        for words in typed
        if words[0] == "rosenblatt" and any(word.startswith("examples/") for word in words)
    ]


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
@pytest.mark.usefixtures("beside_examples")
def test_commands_on_the_example_files_run(page, command):
    for arguments in commands(page):
        result = command(*arguments)
        assert result.returncode == 0, (arguments, result.stderr)


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_the_reference_lists_every_public_name():
    reference = (ROOT / "docs" / "reference.md").read_text("utf-8")
    for name in rosenblatt.__all__:
        assert getattr(rosenblatt, name).__doc__, name
        assert f"`{name}" in reference, name


DOCTESTED = [
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts)
    for file in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in file.read_text("utf-8")
]


@pytest.mark.parametrize("module", DOCTESTED)
def test_docstring_examples_run(module):
    failed, tried = doctest.testmod(import_module(module))
    assert (failed, tried > 0) == (0, True)


def test_help_loads_no_numerical_library(command):
    for arguments in (["--help"], ["train", "--help"], ["trace", "--help"], ["check", "--help"]):
        result = command(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
        assert "typer" in result.stderr
        assert not re.search(r"\| +(numpy|scipy|numba|polars|sklearn)$", result.stderr, re.M)
