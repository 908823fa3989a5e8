"""The run that follows from a setup, as the live page shows it or downloads it."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

import msgspec

from rosenblatt.errors import InputError
from rosenblatt.exact.decimals import exact
from rosenblatt.labels.signs import Labels
from rosenblatt.language import say
from rosenblatt.phrases import typed_items
from rosenblatt.playground.setups import PRESETS, Setup, check_digits
from rosenblatt.plots.page import ending_of, live_page, offline_page
from rosenblatt.plots.page_record import Record, in_each_language, step_records, unit_record
from rosenblatt.proofs.run_ending import RunEnding
from rosenblatt.textbook import Run, trace
from rosenblatt.textbook.notation import check_notation
from rosenblatt.textbook.orders import NoMistakeError
from rosenblatt.textbook.trace_arguments import whole_number
from rosenblatt.textbook.typesetting import Grid, as_csv

_PROOF_SECONDS = 2
_PAGE_CELLS = 50_000  # Steps times features: some seconds of writing.
_NEAR = 20  # How many steps to each side of the wanted one are sent.


def first_page(own: dict[str, Setup]) -> str:
    """It opens on the first of the user's `own` setups, if there is one."""
    names = [*own, *in_each_language(lambda: map(say, PRESETS))]
    setups = msgspec.to_builtins([*own.values(), *PRESETS.values()])
    presets = [{"name": name, "setup": setup} for name, setup in zip(names, setups, strict=True)]
    return live_page({"presets": presets})


def run_near(setup: Setup, step: int | None) -> Record:
    """The run, with its steps near `step` or else its last ones."""
    run, ending = _traced(setup)
    last = run.n_updates
    middle = max(0, min(last if step is None else step, last))
    numbers = range(max(0, middle - _NEAR), min(middle + _NEAR, last) + 1)
    rows = [state.row for state in run.steps.states[1:]]
    return {
        "unit": unit_record(run, setup.notation, ending) | {"rows": rows},
        "steps": step_records(run, setup.notation, numbers),
    }


def _points_file(setup: Setup) -> str:
    rows = zip(setup.exact_points(), setup.points, strict=True)
    return as_csv(Grid([*setup.names, "y"], ([*x, point.y] for x, point in rows)))


def _table_file(setup: Setup) -> str:
    return _traced(setup)[0].table(setup.notation).csv()


def _page_file(setup: Setup) -> str:
    run, ending = _traced(setup)
    return offline_page(run, setup.notation, [ending], _PAGE_CELLS)


DOWNLOADS: dict[str, Callable[[Setup], str]] = {
    "points.csv": _points_file,
    "steps.csv": _table_file,
    "steps.html": _page_file,
}


@lru_cache(maxsize=2)  # Stepping and scrolling ask for more of the same run.
def _traced(setup: Setup) -> tuple[Run, RunEnding]:
    check_notation(setup.notation)
    X, signs = setup.exact_points(), [point.y for point in setup.points]
    if len(set(signs)) < 2:
        raise InputError(say("Add a point of each class."))
    by_hand = "cyclic" if setup.form == "batch" else setup.clicked
    try:
        run = trace(
            X,
            signs,
            setup.form,
            order=by_hand if setup.order == "clicked" else setup.order,
            eta=_number(setup.eta, "η"),
            w0=_start(setup.w0, "w") or None,
            b0=(_start(setup.b0, "b") or 0) if setup.fit_intercept else 0,
            max_updates=int(setup.max_updates),
            seed=whole_number(setup.seed or "0", say("Random seed")),
            fit_intercept=setup.fit_intercept,
            strict=setup.strict,
            feature_names=setup.names,
        )
    except NoMistakeError as error:
        raise InputError(error.describe(first_row=1)) from None
    assert isinstance(run, Run)
    if setup.classes:
        run = replace(run, labels=Labels(*setup.classes))
    return run, ending_of(run, X, _PROOF_SECONDS)


def _number(text: str, name: str) -> Fraction:
    check_digits([number := exact(text, name)])
    return number


def _start(text: str, name: str) -> str | list[Fraction]:
    if (items := typed_items(text.lower())) in (["random"], ["随机"]):
        return "random"
    check_digits(numbers := [exact(item, name) for item in items if item])
    return numbers
