"""The progress bar that all long work shares."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    title: str, total: float | None = None, *, show: bool | None = None
) -> Iterator[Callable[[float, str], None]]:
    """Yield `report(done, note)`, which draws on standard error.

    By default the bar shows only on a terminal, and disappears when the work ends.
    """
    if sys.stderr is None or not (sys.stderr.isatty() if show is None else show):
        yield lambda done, note: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=show is None,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(title, total=total, note="")
        yield lambda done, note: bar.update(task, completed=done, note=note)
