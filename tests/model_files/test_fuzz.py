"""Files with a valid checksum and nonsense inside give a working model or a clear error."""

import json
import os
import random
import time
import warnings
from copy import deepcopy
from pathlib import Path

import numpy as np
import pytest

from rosenblatt import RosenblattError
from rosenblatt.cli.printing import print_inspection
from rosenblatt.files.model_file import read_model, write_model
from rosenblatt.pipeline.model import Model

EXAMPLES = Path(__file__).parent.parent / "released" / "version-1"
SECONDS = float(os.environ.get("FUZZ_SECONDS", "2"))
ODD_VALUES = [None, True, -1, 0, 3, 2**40, 1e308, float("nan"), "", "text", "date", [], [1], {}]


def change_header(node, chance):
    keys = list(node) if isinstance(node, dict) else range(len(node))
    key = chance.choice(keys)
    if isinstance(node[key], dict | list) and node[key] and chance.random() < 0.85:
        change_header(node[key], chance)
    elif chance.random() < 0.2:
        del node[key]
    else:
        node[key] = chance.choice(ODD_VALUES)


def change_array(arrays, chance):
    name = chance.choice(list(arrays))
    array = arrays.pop(name)
    changes = [array[:-1], array[::-1], array[None], np.concatenate([array, array]), array.T]
    changes += [array.astype(object), array.astype(str), np.array(1), np.zeros(array.shape, "i4")]
    if array.dtype.kind in "if":
        odd = [-1, 2**31 - 1] if array.dtype.kind == "i" else [np.nan, np.inf, 3e38, -1, 0]
        changes += [np.full_like(array, value) for value in odd] + [array.astype(np.float16)]
    if chance.random() < 0.9:
        arrays[name] = chance.choice(changes)


@pytest.mark.parametrize("name", ["table", "estimator"])
def test_nonsense_inside_a_sound_container(name, tmp_path):
    original = read_model(EXAMPLES / f"{name}.model")
    rows = json.loads((EXAMPLES / f"{name}.json").read_text())["rows"]
    chance, path, refused, tried = random.Random(0), tmp_path / "model", 0, 0
    answered = 0
    end = time.monotonic() + SECONDS
    while tried < 50 or time.monotonic() < end:
        header, arrays = deepcopy(original)
        tried += 1
        with warnings.catch_warnings(action="ignore"):
            change_header(header, chance) if tried % 2 else change_array(arrays, chance)
            write_model(path, header, arrays)
            try:
                model = Model.read(path)
                print_inspection(model.summary(3))
                assert len(model.predict(rows)) == len(model.decision_function(rows))
                if model.sharpness is not None:
                    assert len(model.predict_proba(rows)[0]) == len(model.classes_)
                answered += 1
            except RosenblattError:
                refused += 1
    assert min(refused, answered) > tried / 10
