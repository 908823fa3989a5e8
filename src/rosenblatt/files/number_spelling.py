"""Reading one number as people and spreadsheets write it."""

import re
import unicodedata

MISSING_WORDS = (
    *("", "?", "-", "--", ".", "–", "—", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "+nan"),
    *("null", "none", "nil", "missing", "\\n", "#n/a", "#div/0!", "#value!", "#num!", "#ref!"),
)
COMMA_GROUPS = re.compile(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?")
POINT_GROUPS = re.compile(r"[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?")
is_ambiguous = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}").fullmatch
"""A thousand and more, or three decimals?"""

_SPACED = re.compile(r"[+-]?[1-9][0-9]{0,2}([ '’][0-9]{3})+([.,][0-9]*)?")
_WITH_SYMBOL = re.compile(r"([+-]?)[$€£¥] ?(.*)|(.*?) ?[$€£¥%]", re.S)


def plain_number(text: str) -> float | None:
    """What Polars' cast makes of a cell. Python would take "1_0" and other scripts' digits."""
    try:
        return float(text) if text.isascii() and "_" not in text else None
    except ValueError:
        return None


def respelt(cell: str, decimal: str | None) -> str:
    """As a plain decimal, if it is a number. With no `decimal` mark, "1,234" is not one."""
    exponent = "e-2" if cell.endswith("%") else ""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-", 1)
    if cell[0] == "(" and cell[-1] == ")":
        cell = "-" + cell[1:-1]
    if cell[-1] == "-":
        cell = "-" + cell[:-1]
    if found := _WITH_SYMBOL.fullmatch(cell):
        cell = found[1] + found[2] if found[3] is None else found[3]
    if _SPACED.fullmatch(cell):
        cell = re.sub("[ '’]", "", cell)
    if "," in cell or decimal == ",":
        if COMMA_GROUPS.fullmatch(cell) and (decimal == "." or not is_ambiguous(cell)):
            cell = cell.replace(",", "")
        elif POINT_GROUPS.fullmatch(cell):
            cell = cell.replace(".", "").replace(",", ".")
        elif decimal or not is_ambiguous(cell):
            cell = cell.replace(",", ".", 1)
    return cell + exponent
