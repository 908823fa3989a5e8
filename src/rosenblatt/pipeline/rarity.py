"""When a class is rare enough that accuracy hides what happens to it."""

from collections.abc import Sequence

_RARE = 0.4  # Of an even share: under a fifth of the rows, where there are two classes.


def rare_classes(shares: Sequence[float], multilabel: bool = False) -> list[int]:
    """Their positions, rarest first, given each class's share of the rows."""
    present = [at for at, share in enumerate(shares) if share]
    ways = 2 if multilabel else len(present)
    return sorted((at for at in present if shares[at] * ways < _RARE), key=shares.__getitem__)


def positive_class(shares: Sequence[float]) -> int:
    """Which of two classes is the one to be found: the second, unless the first is rare."""
    return int(rare_classes(shares) != [0])
