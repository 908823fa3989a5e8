import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays
from safetensors import safe_open

import rosenblatt
from rosenblatt import InputError
from rosenblatt.files import model_file
from rosenblatt.files.model_file import FORMAT_VERSION, read_model, write_model

RELEASED = Path(__file__).parent.parent / "released"
KINDS = (
    arrays.boolean_dtypes()
    | arrays.integer_dtypes(endianness="<")
    | arrays.floating_dtypes(endianness="<")
    | arrays.unicode_string_dtypes(endianness="<")
    | arrays.byte_string_dtypes()
    | arrays.datetime64_dtypes(endianness="<")
)


@given(arrays.arrays(KINDS, arrays.array_shapes(min_dims=0, max_dims=2, min_side=0, max_side=30)))
def test_arrays_come_back_bit_for_bit(tmp_path_factory, array):
    path = tmp_path_factory.getbasetemp() / "round-trip"
    write_model(path, {"name": "é"}, {"array": array.T})
    header, found = read_model(path)
    assert header == {"name": "é"}
    assert (found["array"].dtype, found["array"].shape) == (array.dtype, array.T.shape)
    assert found["array"].tobytes() == array.T.tobytes()
    assert found["array"].flags.writeable


def test_objects(tmp_path):
    labels = ["é\0", 10**30, 0.5, None, b"\xff", Decimal("1.10"), date.min, datetime(2024, 1, 2, 3)]
    write_model(tmp_path / "model", {}, {"labels": np.array(labels, object)})
    assert read_model(tmp_path / "model")[1]["labels"].tolist() == labels
    with pytest.raises(InputError, match="type set"):
        write_model(tmp_path / "other", {}, {"labels": np.array([{1}], object)})
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_size_follows_the_non_zeros(tmp_path):
    weights = np.zeros((4, 1 << 20), np.float32)
    weights[2, :100], weights[3, -1] = 1.5, -0.0
    write_model(tmp_path / "model", {}, {"w": weights})
    assert (tmp_path / "model").stat().st_size < 2000
    assert read_model(tmp_path / "model")[1]["w"].tobytes() == weights.tobytes()


def test_safetensors_itself_reads_the_file():
    with safe_open(RELEASED / "version-1" / "estimator.model", "np") as file:
        assert json.loads(file.metadata()["rosenblatt"])["version"] == 1
        assert file.get_tensor("classes:values").tolist() == [-1, 1]


def test_every_cut_and_every_changed_byte_is_noticed(tmp_path):
    path = tmp_path / "model"
    write_model(path, {"rate": 0.5}, {"w": np.arange(5.0), "names": np.array(["a"], object)})
    whole = path.read_bytes()
    flipped = (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole)))
    for content in [*flipped, *(whole[:at] for at in range(len(whole))), whole + b"\0"]:
        path.write_bytes(content)
        with pytest.raises(
            InputError, match=r"truncated or altered|not a rosenblatt model|version"
        ):
            read_model(path)


def test_a_newer_version_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", FORMAT_VERSION + 1)
        write_model(tmp_path / "model", {}, {})
    with pytest.raises(InputError, match="Upgrade"):
        rosenblatt.load(tmp_path / "model")


def test_a_model_larger_than_memory_is_refused(tmp_path, monkeypatch):
    write_model(tmp_path / "model", {}, {"w": np.zeros(1 << 20)})
    monkeypatch.setattr(model_file, "memory_limit", lambda: 1 << 22)
    with pytest.raises(InputError, match="more than this machine's memory"):
        read_model(tmp_path / "model")
