import io

import polars as pl
import pytest
from typer.testing import CliRunner

from rosenblatt.cli.main import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in this process and in an empty folder, and return what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def predicted(run):
    return lambda *arguments: pl.read_csv(io.StringIO(run("predict", *arguments)))
