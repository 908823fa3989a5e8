"""The catalogue translates every message of the source, and nothing else."""

import ast
import re
from pathlib import Path
from string import Formatter

import polib
import pytest

import rosenblatt
from rosenblatt.language import say, speaking
from rosenblatt.plots.page import messages_in

PACKAGE = Path(rosenblatt.__file__).parent
ENTRIES = polib.pofile(str(PACKAGE / "locale" / "zh.po"), check_for_duplicates=True)
WORDINGS = {"say": 1, "later": 1, "say_count": 2, "Phrase": 2}  # How many arguments are messages.


def messages_in_python():
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in WORDINGS:
                texts = node.args[: WORDINGS[node.func.id]]
                if all(isinstance(text, ast.Constant) for text in texts):
                    yield tuple(text.value for text in texts)
                else:  # Anything but a name would be put together before it is looked up.
                    assert isinstance(texts[0], ast.Name | ast.Subscript | ast.Attribute), (
                        f"{file}:{node.lineno}"
                    )


def messages_in_pages():
    for file in (PACKAGE / "plots" / "page_assets").iterdir():
        yield from ((message,) for message in messages_in(file.read_text("utf-8")))


def wordings(entry):
    return (entry.msgid, entry.msgid_plural) if entry.msgid_plural else (entry.msgid,)


def fields(text):
    return {(name, style) for _, name, style, _ in Formatter().parse(text) if name}


def test_every_message_has_a_translation_and_every_translation_is_used():
    used = {*messages_in_python(), *messages_in_pages()}
    translated = {wordings(entry) for entry in ENTRIES.translated_entries()}
    assert sorted(used - translated) == [], "missing"
    assert sorted(translated - used) == [], "unused"


def test_translations_keep_their_fields_and_are_not_english():
    for entry in ENTRIES:
        translation = entry.msgstr or entry.msgstr_plural[0]
        assert fields(translation) == fields(wordings(entry)[-1]), entry.msgid
        assert re.search("[\u3000-\u9fff\uff00-\uffef]", translation), entry.msgid


def test_a_language_lasts_for_its_block_and_users_text_is_left_alone():
    with speaking("zh"):
        assert say("Error: {error}", error="{n}") == "错误：{n}"
    assert say("Error: {error}", error="{n}") == "Error: {n}"
    with pytest.raises(rosenblatt.InputError, match="Choose en, zh"), speaking("../fr"):
        pass
