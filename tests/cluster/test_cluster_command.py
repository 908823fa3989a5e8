"""`rosenblatt train --scheduler`."""

import json
import signal
import socket
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from association.curved_data import staff

import rosenblatt
from rosenblatt import InputError
from rosenblatt.dask import ClusterError
from rosenblatt.dask import cluster as connection
from rosenblatt.dask.file_training import train_on_cluster
from rosenblatt.pipeline import procedure


def table(rows, seed=0):
    random = np.random.default_rng(seed)
    numbers, colours = random.normal(50, 9, (rows, 3)), random.integers(5, size=rows)
    words = random.integers(40, size=(rows, 6))
    score = numbers[:, 0] - numbers[:, 1] + 6 * colours + 9 * (words < 4).sum(1) - 17
    return pl.DataFrame(numbers, ["a", "b", "c"]).with_columns(
        colour=np.array(["red", "green", "blue", "black", "white"])[colours],
        note=pl.Series([" ".join(f"word{word}" for word in row) for row in words]),
        label=np.where(score + random.normal(0, 4, rows) > 0, "yes", "no"),
    )


def write_parts(frame, folder, count, suffix="parquet"):
    step = -(-len(frame) // count)
    for number in range(count):
        part = frame.slice(number * step, step)
        getattr(part, f"write_{suffix}")(folder / f"part-{number}.{suffix}")
    return str(folder / f"part-*.{suffix}")


def weights(model):
    return np.append(model.predictor.coef, model.predictor.intercept)


def names(model):
    return [model.features.name(column) for column in range(model.features.width)]


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Sorted, so that no file has every label or category; one has no rows, and one no bytes."""
    folder = tmp_path_factory.mktemp("parts")
    frame = table(30_000).sort("label", "colour")
    frame.head(0).write_parquet(folder / "part-8.parquet")
    (folder / "part-9.parquet").touch()
    return write_parts(frame, folder, 4)


@pytest.fixture
def address(cluster):
    return cluster.scheduler_address


def test_the_command_matches_a_local_run(command, address, parts, tmp_path):
    test, output = tmp_path / "test.csv", tmp_path / "model"
    table(10_000, seed=1).write_csv(test)
    result = command("train", parts, "--scheduler", address, "-o", output, "--test", test, "--json")
    report, local, model = (
        json.loads(result.stdout),
        rosenblatt.train(parts),
        rosenblatt.load(output),
    )

    assert report["test_accuracy"] > local.evaluate(test).accuracy - 0.005
    assert report["accuracy"] == pytest.approx(report["test_accuracy"], abs=0.02)
    for key in ("rows", "classes", "columns", "features", "format", "label"):
        assert report[key] == local.report[key]
    assert model.layout == local.layout
    assert names(model)[-5:] == names(local)[-5:]
    np.testing.assert_allclose(
        model.features.steps[0].means, local.features.steps[0].means, atol=1e-6
    )
    assert np.abs(model.predict_proba(test) - local.predict_proba(test)).mean() < 0.03
    assert result.stderr.count("Training, epoch") == report["epochs"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model", "test.csv"]


def test_large_data_is_trained_on_once(address, parts, monkeypatch):
    monkeypatch.setattr(procedure, "SMALL_BYTES", 0)
    model = train_on_cluster([parts], scheduler=address, epochs=3)
    held = model.report["measured_rows"]
    assert model.learner.rows_seen == 3 * (30_000 - held) + held
    assert model.report["accuracy"] > 0.9


def test_an_interrupted_run_resumes_to_the_same_model(command, address, parts, tmp_path):
    output, checkpoint = tmp_path / "model", tmp_path / "model.checkpoint"
    output.write_text("an older model")
    options = {"scheduler": address, "output": output}
    arguments = ["train", parts, "--scheduler", address, "-o", output, "--no-holdout", "--seed", 3]
    arguments += ["--margin", 2]  # The default depends on --epochs.
    with subprocess.Popen(
        [sys.executable, "-m", "rosenblatt", *map(str, arguments), "--epochs", "5000"],
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        next(line for line in process.stderr if "epoch 2" in line)
        process.send_signal(signal.SIGINT)
        rest = process.stderr.read()
    assert f"--resume {checkpoint}" in rest
    assert "Traceback" not in rest
    assert output.read_text() == "an older model"

    total = rosenblatt.load(checkpoint).report["epochs"] + 2
    with pytest.raises(InputError, match="holds an interrupted run"):
        train_on_cluster([parts], **options)
    with pytest.raises(InputError, match="another --seed"):
        train_on_cluster([parts], resume=checkpoint, seed=4, **options)
    with pytest.raises(InputError, match="other rows"):
        train_on_cluster([parts.replace("*", "[0-2]")], resume=checkpoint, **options)
    result = command(*arguments, "--epochs", total, "--resume", checkpoint)
    assert result.stderr.count("Training, epoch") == 2
    assert not checkpoint.exists()
    whole = train_on_cluster(
        [parts], scheduler=address, epochs=total, seed=3, holdout=False, margin=2
    )
    np.testing.assert_array_equal(weights(rosenblatt.load(output)), weights(whole))


def test_a_finished_model_learns_new_classes(address, tmp_path):
    first = rosenblatt.train(table(500))
    first.save(tmp_path / "first")
    more = table(600, 2).with_columns(
        label=pl.when(pl.col("c") > 60).then(pl.lit("big")).otherwise("label")
    )
    pattern = write_parts(more, tmp_path, 2)
    model = train_on_cluster([pattern], scheduler=address, resume=tmp_path / "first", epochs=8)
    assert model.classes_.tolist() == ["big", "no", "yes"]
    assert model.learner.rows_seen == first.learner.rows_seen + 8 * 600
    assert model.evaluate(pattern).accuracy > 0.8


def test_a_few_rows_do_not_undo_a_finished_model(address, tmp_path):
    first, test = rosenblatt.train(table(3000), estimator="perceptron"), table(3000, 1)
    first.save(tmp_path / "first")
    flipped = table(16, 2).with_columns(pl.col("label").replace({"yes": "no", "no": "yes"}))
    pattern = write_parts(flipped, tmp_path, 2)
    model = train_on_cluster([pattern], scheduler=address, resume=tmp_path / "first", epochs=8)
    assert model.score(test) > first.score(test) - 0.005
    assert (model.report["earlier_rows"], model.report["checked_rows"]) == (3000, 16)


def test_tiny_csv_files_give_the_local_model(address, tmp_path, monkeypatch):
    # Column c looks like numbers until the last file.
    sizes = pl.Series([str(k % 3) if k < 200 else "SML"[k % 3] for k in range(300)])
    write_parts(table(300).with_columns(c=sizes), tmp_path, 3, "csv")
    monkeypatch.chdir(tmp_path)
    model, local = (
        train_on_cluster(["part-*.csv"], scheduler=address),
        rosenblatt.train("part-*.csv"),
    )
    assert "c = S" in names(model)
    assert (model.report, model.layout) == (local.report, local.layout)
    np.testing.assert_allclose(weights(model), weights(local), rtol=1e-4, atol=1e-4)


def test_libsvm_files_of_several_widths_and_labels(address, tmp_path):
    (tmp_path / "a.svm").write_text("1,2 1:1 90:1\n2 90:1\n" * 20)
    (tmp_path / "b.svm").write_text("3 0:1\n1,3 0:1 1:1\n" * 20)
    pattern = str(tmp_path / "*.svm")
    model = train_on_cluster([pattern], scheduler=address, epochs=20)
    local = rosenblatt.train(pattern)
    assert (model.layout, names(model)) == (local.layout, names(local))
    assert model.evaluate(pattern).exact_match == 1


def test_bad_files_are_named(address, tmp_path):
    pattern = write_parts(table(90), tmp_path, 3)
    table(9).drop("b").write_parquet(tmp_path / "part-1.parquet")
    with pytest.raises(InputError, match=r"part-1\.parquet lacks the column 'b'"):
        train_on_cluster([pattern], scheduler=address)
    (tmp_path / "part-1.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(InputError, match=r"part-1\.parquet"):
        train_on_cluster([pattern], scheduler=address)
    with pytest.raises(InputError, match=r"no such file.*Every worker"):
        train_on_cluster([str(tmp_path / "absent.csv")], scheduler=address)
    with pytest.raises(InputError, match="standard input"):
        train_on_cluster(["-"], scheduler=address)
    with pytest.raises(InputError, match="--estimator voted"):
        train_on_cluster([pattern], scheduler=address, estimator="voted")


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))  # Ours, and nothing listens on it.
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ClusterError, match=f"Can't reach a Dask scheduler at {address}"):
            train_on_cluster(["rows.csv"], scheduler=address)


def run_without(package, code):
    script = f"import sys; sys.modules[{package!r}] = None; {code}"
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


def test_a_missing_extra_is_named():
    assert "'dask' extra" in run_without("distributed", "import rosenblatt.dask").stderr


def test_the_command_needs_no_scikit_learn():
    assert run_without("sklearn", "import rosenblatt.dask.file_training").returncode == 0


def test_auto_finds_association_units(address, tmp_path, monkeypatch):
    monkeypatch.setattr(procedure, "SMALL_BYTES", 0)
    parts = write_parts(pl.DataFrame(staff(60_000)).sort("leaves"), tmp_path, 4)
    model = train_on_cluster([parts], scheduler=address, output=tmp_path / "model")
    assert model.report["estimator"] == "association"
    assert model.report["comparison"]["perceptron"]["accuracy"] < 0.9
    assert rosenblatt.load(tmp_path / "model").score(staff(3000, 1)) > 0.99
