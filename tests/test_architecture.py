"""docs/architecture.md is true of the source."""

import ast
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import rosenblatt

PACKAGE = Path(rosenblatt.__file__).parent
GUIDE = (Path(__file__).parent.parent / "docs" / "architecture.md").read_text("utf-8")
SOURCES = {
    file.relative_to(PACKAGE): ast.parse(file.read_text("utf-8")) for file in PACKAGE.rglob("*.py")
}
HOMES = {
    "numba": {"compiled"},
    "matplotlib": {"plots"},
    "sklearn": {"estimators"},
    "dask": {"dask"},
    "polars": {"files", "pipeline", "estimators", "exact", "cli"},
}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (prefix + alias.name for alias in node.names)


def test_each_part_uses_only_what_the_guide_allows():
    table = GUIDE.partition("## Parts")[2].partition("\n## ")[0]
    rows = [line.split("|")[1:4] for line in table.splitlines() if line.startswith("| `")]
    common = re.findall(r"`(\w+)", rows[0][0])
    allowed = {
        part: [part, *common, *re.findall(r"`([\w.]+)`", uses)]
        for parts, _, uses in rows
        for part in re.findall(r"`(\w+)", parts)
    }
    allowed["cli"] = list(allowed)
    for file, tree in SOURCES.items():
        if (own := file.parts[0].removesuffix(".py")).startswith("_"):
            continue
        for name in imports(tree):
            top, _, rest = name.partition(".")
            assert own in HOMES.get(top, {own}), (file, name)
            if top == "rosenblatt" and rest:
                assert any(f"{rest}.".startswith(f"{part}.") for part in allowed[own]), (file, name)


def test_a_name_is_used_once():
    names = Counter(file.name for file in SOURCES if not file.name.startswith("__"))
    for tree in SOURCES.values():
        names.update(node.name for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_files_that_the_guide_names_exist():
    for name in re.findall(r"`(\w+/[\w/]+\.py)`", GUIDE):
        assert (PACKAGE / name).is_file() or (Path(__file__).parent.parent / name).is_file(), name


def test_an_estimator_needs_no_polars():
    code = "import sys, rosenblatt; rosenblatt.Perceptron().fit([[0], [1]], [0, 1]).predict([[2]])"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'polars' not in sys.modules"], check=True
    )
