"""Damaged files give a result or a clear error. Set FUZZ_CASES for a longer run."""

import contextlib
import gzip
import io
import lzma
import os
import random
import zipfile

import numpy as np
import polars as pl
import pytest

from rosenblatt.errors import InputError
from rosenblatt.files.labelled import read_labelled
from rosenblatt.files.reading import limits

CASES = int(os.environ.get("FUZZ_CASES", 150))
TEXTS = [
    b'x,size,note,y\n1,2.5,"a, b",p\n2,?,c,q\n3,-1e3,"d\n""e""",p\n4,.5,f,q\n5,6,g,p\n',
    b"Title\n\nx;z;y\n1,5;2;a\n2,5;1.000;b\n3,5;4;a\n",
    b" 1 2.5  3\t-1\n4 5 6\t1\n7 8 9\t1\n",
    b'pos\t1\t"good\nneg\t2\tbad"\npos\t3\tfine\n',
    b"+1 qid:1 1:0.5 3:1e-3 # c\n-1 2:1 2:2 1:0.12345678901234567890\n2,3 7:1\n",
    b'{"x": 1.5, "e": [1, 2.5], "t": "a", "y": 0}\n{"x": null, "e": [0, 1.5], "t": "b", "y": 1}\n',
    b"@relation r\n@attribute x real\n@attribute y {a,'b c'}\n@data\n1,a\n?,'b c' % d\n{0 3}\n",
    b"__label__a some words\n__label__b more, words\n__label__a so\n",
    b",0,1\n0,(1.5, 2),a\n1,(3, 4),b\n2,(5, 6),a\n",
]
PIECES = [bytes([byte]) for byte in b'\n\n\r,,;\t\t  ""#:.-+e?019x\0\xff\xe9\x1a\x0b']
PIECES += [
    b"inf",
    b"nan",
    b"9" * 25,
    b"e-400",
    b"\xef\xbb\xbf",
    b"\xc2\xa0",
    b"\xe4\xb8\xad",
    b"qid:",
]


def damage(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        at = rng.randrange(len(content) + 1)
        other = rng.randrange(len(content) + 1)
        piece = rng.choice(
            [rng.choice(PIECES), rng.choice(PIECES), b"", content[other : other + 9]]
        )
        content[at : at + rng.choice([0, 0, 1, 1, 3, 30])] = piece
    return bytes(content)


def cases(originals):
    for seed in range(CASES):
        rng = random.Random(seed)
        yield rng.choice(originals), rng


def test_text_is_read_the_same_in_any_blocks_by_either_parser(read, monkeypatch):
    def outcome(content, small, block):
        monkeypatch.setattr(limits, "SMALL_FILE_BYTES", small)
        monkeypatch.setattr(limits, "BLOCK_BYTES", block)
        with contextlib.suppress(InputError):
            data = read(content)
            return data.rows, data.labels, data.lines

    successes = 0
    for original, rng in cases(TEXTS):
        content = damage(original, rng)
        plain = outcome(content, 1000, 1000)
        successes += plain is not None
        assert outcome(content, 0, 1000) == plain, content
        assert outcome(content, 0, rng.randrange(16, 60)) == plain, content
    assert CASES / 4 < successes < CASES


def test_any_text_can_follow_training_or_be_read_whole(read, file):
    layouts = [read(text).layout for text in TEXTS]
    followed = whole = 0
    for original, rng in cases(TEXTS):
        content = damage(original, rng)
        with contextlib.suppress(InputError):
            like = rng.choice([layouts[TEXTS.index(original)], rng.choice(layouts)])
            data = read(
                content,
                {"header": rng.choice([None, None, True, False])},
                like=like,
                need_label=False,
            )
            assert len(data.rows) == len(data.lines), content
            followed += 1
        with contextlib.suppress(InputError):
            data = read_labelled(file(content))
            assert data.X.shape == (len(data.y), len(data.feature_names)), content
            whole += 1
    assert followed > CASES / 8
    assert whole > CASES / 8


@pytest.mark.parametrize(
    "writer", ["write_parquet", "write_excel", "gzip", "utf-16", "savez", "zip", "xz"]
)
def test_damaged_binary_files(read, writer):
    frame, out = pl.DataFrame({"x": [1.5, 2.5], "c": ["u", "v"], "y": [0, 1]}), io.BytesIO()
    if writer.startswith("write"):
        getattr(frame, writer)(out)
    elif writer == "savez":
        np.savez(out, X=np.eye(2), y=[0, 1])
    elif writer == "zip":
        with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("rows.csv", TEXTS[0])
    elif writer == "xz":
        out.write(lzma.compress(TEXTS[0]))
    else:
        out.write(gzip.compress(TEXTS[0]) if writer == "gzip" else TEXTS[0].decode().encode(writer))
    assert read(out.getvalue()).labels[-1] in ("1", "p")
    refused = 0
    for original, rng in cases([out.getvalue()]):
        try:
            data = read(damage(original, rng))
        except InputError:
            refused += 1
        else:
            assert len(data.rows) == len(data.labels) == len(data.lines)
    assert CASES / 4 < refused <= CASES
