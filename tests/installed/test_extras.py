import pickle
import shlex
import sys
import tomllib
from importlib import metadata, util

import pytest
from packaging.requirements import Requirement

from rosenblatt.errors import MissingExtraError


def advice(extra):
    return shlex.split(str(MissingExtraError(extra)).splitlines()[-1], comments=True)


@pytest.mark.parametrize("extra", ["dask", "onnx"])
def test_the_advice_installs_the_extras_packages_into_this_environment(extra, examples):
    project = tomllib.loads((examples.parent / "pyproject.toml").read_text())["project"]
    declared = [Requirement(entry).name for entry in project["optional-dependencies"][extra]]
    words = advice(extra)
    assert sys.executable in words
    assert {Requirement(word).name for word in words[-len(declared) :]} == set(declared)


def test_an_environment_without_pip_is_told_to_use_uv(monkeypatch):
    monkeypatch.setattr(util, "find_spec", lambda name: None)
    monkeypatch.setattr(sys, "executable", "/my env/python")
    assert advice("onnx")[:5] == ["uv", "pip", "install", "--python", "/my env/python"]


def test_a_source_tree_that_was_never_installed(monkeypatch):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "requires", absent)
    assert advice("dask")[-1] == ".[dask]"


def test_the_error_survives_pickling():
    error = MissingExtraError("onnx")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)
