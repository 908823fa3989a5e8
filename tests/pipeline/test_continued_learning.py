"""`--resume` and `partial_fit` of a model from files: both learn, and neither overreacts."""

import numpy as np
import polars as pl
import pytest

import rosenblatt
from rosenblatt.cli.printing import print_training
from rosenblatt.pipeline import procedure


def texts(seed, count, topics=(0, 1, 2)):
    """Common words, and a few of the topic's own or of a neighbour's."""
    random = np.random.default_rng(seed)
    labels = random.choice(topics, count)
    common = (3000 * random.random((count, 20)) ** 3).astype(int)
    own = labels[:, None] * 300 + (450 * random.random((count, 4))).astype(int)
    words = zip(common.tolist(), own.tolist(), strict=True)
    rows = [" ".join([*(f"w{w}" for w in a), *(f"t{w}" for w in b)]) for a, b in words]
    return pl.DataFrame({"text": rows, "topic": [f"topic {label}" for label in labels]})


def table(seed, count, sign=1):
    random = np.random.default_rng(seed)
    X, town = random.normal(size=(count, 8)), random.integers(6, size=count)
    is_yes = sign * (X @ np.arange(8) / 4 + town % 2 - 0.5) + random.logistic(size=count) > 0
    return pl.DataFrame(X).with_columns(
        town=np.array([*"abcdef"])[town], answer=np.where(is_yes, "yes", "no")
    )


def missed(model, rows):
    return rows.filter(model.predict(rows) != rows[:, -1].to_numpy())


def resumed(model, rows, **options):
    return rosenblatt.train(rows, resume=model, **{"holdout": False} | options)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, rows in {
        "large": texts(0, 3000),
        "small": texts(0, 300),
        "table": table(0, 3000),
    }.items():
        rosenblatt.train(rows, estimator="perceptron").save(folder / name)
    rosenblatt.train(table(0, 3000), estimator="association").save(folder / "units")
    return lambda name: rosenblatt.load(folder / name)


@pytest.fixture(params=["memory", "disk"])
def anywhere(request, monkeypatch):
    if request.param == "disk":
        monkeypatch.setattr(procedure, "SMALL_BYTES", 0)


TEST = texts(1, 3000)


@pytest.mark.parametrize("count", [1, 16])
def test_resuming_on_errors_corrects_them_at_little_cost(saved, count, anywhere):
    model = saved("large")
    errors = missed(model, texts(2, 1000))[:count]
    after = resumed(model, errors, holdout=True)
    assert after.score(errors) >= 0.85
    assert after.score(TEST) > model.score(TEST) - 0.005
    assert after.report["right_before"] == 0
    assert after.report["right_now"] == after.score(errors) * count


def test_the_report_of_one_row_claims_no_accuracy(saved, capsys):
    model = saved("large")
    print_training(resumed(model, missed(model, TEST)[:1], holdout=True).report)
    printed = capsys.readouterr().out
    assert "1 of 1 right once learned, and 0 before" in printed
    assert "%" not in printed


@pytest.mark.parametrize(("count", "calls"), [(1, 10), (1, 2000), (16, 10)])
def test_missed_texts_that_keep_coming_are_corrected_at_little_cost(saved, count, calls):
    model = saved("large")
    before, errors = model.score(TEST), missed(model, texts(2, 1000))[:count]
    assert model.partial_fit(pl.concat([errors] * calls)).score(errors) >= 0.85
    assert model.score(TEST) > before - 0.005


def test_a_long_stream_does_nearly_as_well_as_resuming(saved, anywhere):
    model, rows = saved("small"), texts(3, 5600)
    before, best = model.score(TEST), resumed(model, rows).score(TEST)
    assert best > before + 0.1
    assert model.partial_fit(rows).score(TEST) > best - 0.02


@pytest.mark.parametrize("topics", [(3,), (0, 1, 2, 3)])
def test_a_stream_learns_a_new_class_nearly_as_well_as_resuming(saved, topics):
    model, rows, test = saved("large"), texts(4, 500, topics), texts(5, 1000, (3,))
    best = resumed(model, rows).score(test)
    assert best > 0.4
    assert model.partial_fit(rows).score(test) > best - 0.1


@pytest.mark.parametrize("count", [1, 16, 300])
@pytest.mark.parametrize("name", ["table", "units"])
def test_a_few_rows_do_not_undo_a_table(saved, name, count):
    model, test = saved(name), table(1, 5000)
    rows = missed(model, table(2, 300))[:count] if count < 300 else table(2, count)
    before = model.score(test)
    assert resumed(model, rows).score(test) > before - 0.005
    assert model.partial_fit(rows).score(test) > before - 0.005


@pytest.mark.parametrize("name", ["table", "units"])
def test_a_table_whose_labels_have_flipped_is_followed(saved, name, anywhere):
    model, rows, test = saved(name), table(2, 3000, -1), table(1, 5000, -1)
    best = rosenblatt.train(rows, estimator=model.report["estimator"]).score(test)
    assert resumed(model, rows).score(test) > best - 0.01
    assert model.partial_fit(rows).score(test) > best - 0.02


@pytest.mark.filterwarnings("ignore:.*training saw none")
@pytest.mark.parametrize("name", ["small", "table", "units"])
def test_a_stream_does_not_depend_on_its_cuts_or_on_saving(saved, name, tmp_path):
    rows = texts(6, 300) if name == "small" else table(6, 300, -1)
    if name != "small":
        rows = rows.with_columns(town=pl.Series([f"town {k * 7 % 11}" for k in range(300)]))
    whole, model = saved(name).partial_fit(rows), saved(name)
    for number, part in enumerate(np.split(np.arange(300), [1, 2, 3, 50, 51, 120, 299])):
        model.partial_fit(rows[part])
        if number % 3 == 1:
            model.save(tmp_path / "model")
            model = rosenblatt.load(tmp_path / "model")
    assert model.features.width == whole.features.width > saved(name).features.width
    np.testing.assert_array_equal(model.decision_function(rows), whole.decision_function(rows))


def test_reuters_with_one_correction_or_a_long_stream(shared_data):
    train, test = (
        pl.read_csv(
            shared_data / f"text/r8-{part}-all-terms.txt", separator="\t", has_header=False
        ).select(text=pl.nth(1), topic=pl.nth(0))
        for part in ("train", "test")
    )
    model = rosenblatt.train(train[:500], holdout=False)
    best = resumed(model, train[500:])
    assert model.partial_fit(train[500:]).score(test) > best.score(test) - 0.02
    errors = missed(best, test)[:16]
    assert (after := resumed(best, errors)).score(errors) >= 0.85
    assert after.score(test) > best.score(test) - 0.005
