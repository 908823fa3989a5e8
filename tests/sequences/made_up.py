"""Small corpora, made by rule."""

import random

PEOPLE = ["Ada Lovelace", "Alan", "Grace Brewster Hopper", "Frank Rosenblatt", "Emmy"]
PLACES = ["Paris", "New York", "Ithaca", "Rio de Janeiro"]
VERBS = ["visited", "left", "likes", "never saw", "wrote about"]
WORDS = ["我", "他们", "喜欢", "研究", "研究生", "生命", "起源", "北京", "大学", "的", "在"]
WORDS += ["感知机", "学习", "今天", "天气", "很", "好"]


def entities(count, seed=0, scheme="IOB2"):
    draw, sentences, tags = random.Random(seed), [], []
    for _ in range(count):
        parts = [(PEOPLE, "PER"), (VERBS, None), (PLACES, "LOC"), (PLACES, "LOC"), (["."], None)]
        sentences.append([])
        tags.append([])
        for names, kind in parts[:3] + parts[draw.choice([3, 4]) :]:
            words = draw.choice(names).split()
            sentences[-1] += words
            tags[-1] += _tags(len(words), kind, scheme, tags[-1][-1:])
    return sentences, tags


def _tags(length, kind, scheme, before):
    if kind is None:
        return ["O"] * length
    letters = "B" + "I" * (length - 1)
    if scheme == "BIOES":
        letters = "S" if length == 1 else letters[:-1] + "E"
    elif scheme == "IOB1" and not (before and before[0].endswith(kind)):
        letters = "I" * length
    return [f"{letter}-{kind}" for letter in letters]


def word_lists(count, seed=0):
    draw = random.Random(seed)
    return [[*draw.choices(WORDS, k=draw.randint(3, 9)), "。"] for _ in range(count)]


def columns(sentences, tags, separator="\t"):
    return "".join(
        "".join(f"{token}{separator}{tag}\n" for token, tag in zip(*pair, strict=True)) + "\n"
        for pair in zip(sentences, tags, strict=True)
    )


def conllu(sentences, tags):
    """UPOS is the entity's type, XPOS the whole tag. Each has a range and an empty node."""
    lines = []
    for number, pair in enumerate(zip(sentences, tags, strict=True)):
        lines += [f"# sent_id = {number}", "1-2\tboth" + "\t_" * 8]
        for at, (token, tag) in enumerate(zip(*pair, strict=True), 1):
            lines.append(f"{at}\t{token}\t_\t{tag.rpartition('-')[2]}\t{tag}\t_\t0\troot\t_\t_")
        lines += [f"{at}.1\tunsaid\t_\tGAP" + "\t_" * 6, ""]
    return "\n".join(lines) + "\n"
