"""Training from CoNLL files, and the commands."""

import gzip
import json
import os
import subprocess
import sys

import pytest
from sequences.made_up import columns, conllu, entities, word_lists

import rosenblatt
from rosenblatt import InputError, Tagger
from rosenblatt.files.model_file import read_model, write_model
from rosenblatt.sequences.sequence_model import SequenceModel

X, y = entities(150)
FRESH = entities(30, seed=1)
NUMBERED = "".join(
    "# text = x\n"
    + "".join(f"{k}\t{a}\t{b}\t-\t-\n" for k, (a, b) in enumerate(zip(*pair, strict=True), 1))
    + "\n"
    for pair in zip(X, y, strict=True)
)


def written(path, text, encoding="utf-8"):
    path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    rosenblatt.train(written(folder / "train.txt", columns(X, y))).save(folder / "tagger")
    rosenblatt.train(written(folder / "train.conllu", conllu(X, y))).save(folder / "upos")
    spaced = "".join("  ".join(words) + "\n" for words in word_lists(200))
    rosenblatt.train(written(folder / "spaced.txt", spaced), task="segment").save(folder / "words")
    written(folder / "test.txt", columns(*FRESH))
    return folder


@pytest.mark.parametrize(
    ("content", "label"),
    [
        (columns(X, y), None),
        (columns(X, y, " "), None),
        (columns(X, y, "   NN  ").replace("\n", " \r\n").rstrip(), None),
        ("-DOCSTART- -X- O\n\n" + columns(X, y, " NN "), 3),
        ("\ufeff" + columns(X, y).replace("\n\n", "\n\t\n\n# id 7\n"), None),
        (gzip.compress(columns(X, y).encode()), None),
        (columns(X, y).replace("\n", "\r"), None),
        (NUMBERED, None),
        (conllu(X, y), "xpos"),
        (conllu(X, y), "5"),
    ],
    ids=range(10),
)
def test_every_layout_gives_the_model_of_the_same_lists(content, label, tmp_path):
    model = rosenblatt.train(written(tmp_path / "data", content), label)
    Tagger().fit(X, y).save(tmp_path / "lists")
    model.save(tmp_path / "file")
    (_, ours), (_, theirs) = read_model(tmp_path / "file"), read_model(tmp_path / "lists")
    assert {name: a.tobytes() for name, a in ours.items()} == {
        name: a.tobytes() for name, a in theirs.items()
    }
    assert (model.report["sentences"], model.report["measured_on"]) == (150, "held-out")


def test_tokens_that_look_like_comments_are_tokens(tmp_path):
    sentences, tags = (
        [["#", "#tag", '"', "-"], ["1", "a"]] * 3,
        [["P", "H", "Q", "D"], ["N", "W"]] * 3,
    )
    for separator in "\t ":
        model = rosenblatt.train(written(tmp_path / "data", columns(sentences, tags, separator)))
        assert (model.report["tokens"], model.predict(sentences)) == (18, tags)


@pytest.mark.parametrize(
    "rows",
    [
        ["5.1 3.5 a\n4.9 3.0 a\n\n", "6.1 2.5 b\n6.9 2.0 b\n\n"] * 9,
        ["red\tround\tapple\ngreen\tround\tapple\n\n", "red\tlong\tchili\ngreen\tlong\tchili\n\n"]
        * 9,
        ["red\tround\tapple\n\n", "red\tlong\tchili\n\n"] * 9,
        ["red\tround\tapple\nred\tlong\tchili\n"] * 9
        + ["\n"]
        + ["red\tround\tapple\nred\tlong\tchili\n"] * 9,
        ["a good film\tpos\na bad film\tneg\n\n"] * 9,
        ["+1 1:0.5 2:1\n-1 1:-0.5 2:3\n\n"] * 9,
        [f"{k}" + f"\t{k % 7}" * 8 + f"\t{k % 2}\n" for k in range(1, 30)],
    ],
    ids=range(7),
)
@pytest.mark.filterwarnings("ignore")
def test_a_table_with_blank_lines_is_still_a_table(rows, tmp_path):
    assert not isinstance(
        rosenblatt.train(written(tmp_path / "data", "".join(rows))), SequenceModel
    )


@pytest.mark.parametrize(
    ("content", "choices", "message"),
    [
        ("a\tX\nb\tY\n\nc\tX\nd\n", {}, r"data.conll, line 5 has 1 column, but .* 2"),
        ("a X\nb Y Z\n\nc X\nd Y\n", {}, "line 2 has 3 columns"),
        ("a\tX\t1\nb\t\t1\n", {"label": 2}, "line 2 has no tag"),
        ("1\ta\tX\n2\tb\tY\nc\t3\tY\n", {}, "line 3 starts with 'c'"),
        ("", {}, "data.conll has no sentences"),
        ("# text = nothing\n\n\n", {"task": "segment"}, "data.conll has no sentences"),
        ("a\nb\n\nc\n", {}, "has no tags"),
        (conllu(X, y), {"label": "FEATS"}, "Every token has the tag '_'"),
        (conllu(X, y), {"label": "pos"}, "has no column 'pos': it has ID, FORM"),
        (conllu(X, y), {"label": "form"}, "holds the tokens"),
        (conllu(X, y), {"estimator": "voted"}, "--estimator is for tables"),
        (conllu(X, y), {"task": "tag", "lexicon": ["a"]}, "only with --task segment"),
    ],
    ids=range(12),
)
def test_refusals_name_the_place(content, choices, message, tmp_path):
    with pytest.raises(InputError, match=message):
        rosenblatt.train(written(tmp_path / "data.conll", content), **choices)


def test_copies_of_a_sentence_are_held_out_together(tmp_path):
    sentences = [[f"w{chr(0x4E00 + k)}"] * 2 for k in range(600)]
    tags = [["xy"[k * k % 7 % 2]] * 2 for k in range(600)]
    model = rosenblatt.train(written(tmp_path / "data.conll", columns(sentences, tags) * 3))
    assert model.report["accuracy"] < 0.8 < model.evaluate(tmp_path / "data.conll").accuracy


def test_a_large_corpus_goes_through_the_disk(tmp_path, monkeypatch):
    for module in ("chain_model", "corpus_training"):
        monkeypatch.setattr(f"rosenblatt.sequences.{module}.TRAINING_BATCH", 300)
    monkeypatch.setattr("rosenblatt.sequences.corpus.BLOCK_BYTES", 500)
    path = written(tmp_path / "data", columns(X, y) * 3 + columns([["noon"]], [["B-TIME"]]))
    monkeypatch.setattr("rosenblatt.sequences.chain_model.HELD_BATCHES", 100)
    rosenblatt.train(path).save(tmp_path / "in memory")
    monkeypatch.setattr("rosenblatt.sequences.chain_model.HELD_BATCHES", 0)
    (model := rosenblatt.train(path)).save(tmp_path / "on disk")
    assert (tmp_path / "on disk").read_bytes() == (tmp_path / "in memory").read_bytes()
    assert (model.report["sentences"], model.report["measured_on"]) == (451, "held-out")
    assert model.predict([*FRESH[0], ["noon"]]) == [*FRESH[1], ["B-TIME"]]


def test_resuming_corrects_and_leaves_the_earlier_model_alone(folder, tmp_path):
    sentence, right = (
        ["Paris", "Hilton", "left", "Acme", "."],
        ["B-PER", "I-PER", "O", "B-ORG", "O"],
    )
    earlier = rosenblatt.load(folder / "tagger")
    model = rosenblatt.train(
        written(tmp_path / "fix", columns([sentence], [right])), resume=earlier
    )
    assert model.predict([sentence]) == [right] != earlier.predict([sentence])
    assert model.evaluate(folder / "test.txt").accuracy > 0.99
    with pytest.raises(InputError, match="drop --task"):
        rosenblatt.train(folder / "spaced.txt", resume=earlier, task="segment")


def test_resuming_with_a_lexicon_adds_its_words(folder, tmp_path):
    path = written(tmp_path / "more", "他们 喜欢 北京 。\n")
    model = rosenblatt.train(path, resume=folder / "words", lexicon=["北京大学"])
    assert model.predict(["我在北京大学。"]) == [["我", "在", "北京大学", "。"]]


def test_a_damaged_file_is_refused(folder, tmp_path):
    header, arrays = read_model(folder / "words")
    for name in [*arrays.keys() - {"words"}]:
        write_model(tmp_path / "model", header, arrays | {name: arrays[name][:-2]})
        with pytest.raises(InputError, match="truncated or altered"):
            rosenblatt.load(tmp_path / "model")


def test_train_evaluate_and_inspect(folder, command, tmp_path):
    profiled = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    test = ("--test", folder / "test.txt")
    trained = command("train", "-", *test, "-o", tmp_path / "m", input=columns(X, y), env=profiled)
    assert "held-out sentences" in trained.stdout
    assert "F1 100.00% and accuracy 100.00% on 30 sentences" in trained.stdout
    assert "sklearn" not in trained.stderr
    gold = written(tmp_path / "gold", "Alan\tB-PER\nleft\tO\nNew\tB-LOC\nYork\tO\n.\tO\n")
    scores = json.loads(command("evaluate", tmp_path / "m", gold, "--json").stdout)
    assert (scores["accuracy"], scores["f1"], scores["types"]["LOC"]["recall"]) == (0.8, 0.5, 0)
    assert "PER     100.00%" in command("evaluate", tmp_path / "m", gold).stdout
    shown = command("inspect", tmp_path / "m", "--top", 50).stdout
    assert all(part in shown for part in ("Strongest for B-LOC", "word=paris", "B-PER    →  I-PER"))


def test_predict_writes_the_inputs_format_back(folder, command, tmp_path):
    blank = [["_"] * len(own) for own in FRESH[1]]
    upos = conllu(*FRESH)
    inputs = {
        "tagger": [
            columns(FRESH[0], blank),
            columns(*FRESH).replace("\t", " "),
            "".join("\n".join(s) + "\n\n" for s in FRESH[0]),
            "Alan left  Paris\n\n",
        ],
        "upos": [upos.replace("\tPER\t", "\t_\t").replace("\tO\tO", "\t_\tO")],
        "words": ["他们喜欢北京。\n\n天气 很好\n", "# text = x\n1\t天气很\t_\n2\t好\t_\n\n"],
    }
    expected = {
        "tagger": columns(*FRESH) + 2 * columns(*FRESH, " ") + "Alan/B-PER left/O Paris/B-LOC\n\n",
        "upos": upos,
        "words": "他们 喜欢 北京 。\n\n天气 很 好\n# text = x\n1\t天气\t_\n2\t很\t_\n3\t好\t_\n\n",
    }
    for model, texts in inputs.items():
        files = [written(tmp_path / f"{model}{k}", text) for k, text in enumerate(texts)]
        assert command("predict", folder / model, *files).stdout == expected[model]


@pytest.mark.parametrize(
    ("model", "asked", "answer"),
    [
        ("words", "他们喜欢北京\n", "他们 喜欢 北京\n"),
        ("tagger", "Alan\t_\nleft\t_\n\n", "Alan\tB-PER\nleft\tO\n\n"),
    ],
)
def test_a_live_pipe_is_answered_as_it_goes(folder, model, asked, answer):
    words = [sys.executable, "-m", "rosenblatt", "predict", folder / model, "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, encoding="utf-8", **pipes) as process:
        for _ in range(2):
            print(asked, end="", file=process.stdin, flush=True)
            assert process.stdout.read(len(answer)) == answer


def test_what_sentences_lack_is_refused(folder, command, tmp_path):
    assert (
        "drop --scheduler"
        in command("train", folder / "train.txt", "--scheduler", "127.0.0.1:1").stderr
    )
    assert "no ONNX form" in command("export", folder / "tagger", "-o", tmp_path / "x.onnx").stderr
    assert (
        "--scores is for"
        in command("predict", folder / "tagger", folder / "test.txt", "--scores").stderr
    )


@pytest.mark.parametrize(
    ("name", "task", "least"),
    [
        ("en_ewt-ud-{}.conllu.gz", None, 0.953),
        ("zh_gsdsimp-ud-{}.iob2", None, 0.67),
        ("zh_gsdsimp-ud-{}.iob2", "segment", 0.942),
        ("wnut17-{}.conll", None, 0.2),
    ],
)
def test_public_corpora(name, task, least, shared_data, tmp_path):
    training, test = (shared_data / "sequences" / name.format(part) for part in ("train", "test"))
    rosenblatt.train(training, task=task, holdout=False).save(tmp_path / "model")
    scores = rosenblatt.load(tmp_path / "model").evaluate(test)
    assert (scores.f1 or scores.accuracy) > least
    assert task or (tmp_path / "model").stat().st_size < 4e6
