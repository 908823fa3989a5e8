"""Writing files so that nothing is lost and users' text stays text."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rosenblatt.errors import InputError

# Text that a spreadsheet would run as a formula, and the signed numbers that only look like it.
# Both patterns suit `re` and Polars alike.
FORMULA_START = r"^\s*[=+\-@]|^[\t\r]"
PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
_MOST_LINKS = 40


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` only if the block succeeds."""
    if Path(path).is_char_device() or Path(path).is_fifo():
        yield Path(path)  # Renaming over /dev/stdout or a pipe would destroy it.
        return
    if (descriptor := _descriptor_behind(Path(path))) is not None:
        # The shell opened this file, perhaps to append to it, so it is not ours to replace.
        with TemporaryDirectory() as folder:
            yield (draft := Path(folder, f"draft{Path(path).suffix}"))
            with draft.open("rb") as written, open(descriptor, "wb", closefd=False) as output:
                shutil.copyfileobj(written, output)
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(6)}.part{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.is_file():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def _descriptor_behind(path: Path) -> int | None:
    """The number of the open file that a name such as /dev/stdout stands for."""
    descriptors = os.path.realpath("/dev/fd")
    for _ in range(_MOST_LINKS):
        if os.path.realpath(path.parent) == descriptors and path.name.isdecimal():
            return int(path.name)
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), os.fspath(path))


def check_output(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuse, before any work is done, an output that has no folder or is one of the inputs."""
    output = Path(path)
    if output.is_dir():
        raise InputError(f"{output} is a folder. Name a file to write.")
    if _descriptor_behind(output) is None and not Path(os.path.realpath(path)).parent.is_dir():
        raise InputError(f"Can't write {output}: its folder doesn't exist.")
    if output.is_file() and any(Path(file).exists() and output.samefile(file) for file in inputs):
        raise InputError(f"{output} is also an input. Choose another name for the output.")
