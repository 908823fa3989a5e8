import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public data sets, which is kept beside the project."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are absent")
    return folder


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def command():
    """Run `rosenblatt` in a new process. It may fail, but never with a traceback."""

    def run(*arguments, **options):
        result = subprocess.run(
            [sys.executable, "-m", "rosenblatt", *map(str, arguments)],
            capture_output=True,
            encoding="utf-8",
            **options,
        )
        assert "Traceback" not in result.stderr, result.stderr
        return result

    return run
