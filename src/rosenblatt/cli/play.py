"""`rosenblatt play`: the step-through page, live."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from rosenblatt.cli.arguments import Language, Positive
from rosenblatt.cli.options import LabelOption, with_column_options, with_reading_options
from rosenblatt.files.read_options import ColumnChoices, ReadOptions
from rosenblatt.language import say, set_language

if TYPE_CHECKING:
    from rosenblatt.playground.setups import Setup

_FILE = Argument(metavar="[FILE]", help="Labelled rows to start from. The default is three points.")
_PORT = Option("--port", metavar="N", min=0, max=65535, help="The port. 0 takes a free one.")
_BROWSER = Option("--browser/--no-browser", help="Open the page in the default browser.")


@with_reading_options
@with_column_options
def play(
    file: Annotated[str | None, _FILE] = None,
    label: LabelOption = None,
    positive: Positive = None,
    port: Annotated[int, _PORT] = 0,
    browser: Annotated[bool, _BROWSER] = True,
    lang: Language = "en",
    *,
    reading: ReadOptions,
    columns: ColumnChoices,
) -> None:
    """Add and drag points in a browser, and watch the run and the verdict follow."""
    import asyncio
    import threading
    import webbrowser

    from rosenblatt.playground.answers import first_page, run_near
    from rosenblatt.playground.server import serve
    from rosenblatt.playground.setups import PRESETS

    def announce(address: str) -> None:
        print(say("Playing at {address} until you press Ctrl-C.", address=address), flush=True)
        if browser:  # Some browsers don't return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    set_language(lang)
    own = {Path(file).name: _read_setup(file, label, positive, reading, columns)} if file else {}
    # This refuses a file that the page couldn't run, and loads all that a first change would need.
    for setup in (*own.values(), PRESETS["AND"], PRESETS["XOR"]):
        run_near(setup, None)
    with suppress(KeyboardInterrupt):
        asyncio.run(serve(first_page(own), port, announce))


def _read_setup(
    file: str, label: str | None, positive: str | None, reading: ReadOptions, columns: ColumnChoices
) -> "Setup":
    from rosenblatt.cli.whole_file import read_whole_file
    from rosenblatt.labels.signs import signs_of
    from rosenblatt.playground.setups import MAX_LETTERS, Setup, check_play_size, typed_points

    data = read_whole_file(file, [label] if label else [], reading, columns)
    check_play_size(*data.X.shape)
    signs, labels = signs_of(data.y, positive)
    negative_text, positive_text = (text[:MAX_LETTERS] for text in labels.texts())
    return Setup(
        typed_points(data.exact_rows(range(len(data))), signs),
        names=tuple(name[:MAX_LETTERS] for name in data.feature_names),
        classes=None if labels == (-1, 1) else (negative_text, positive_text),
    )
