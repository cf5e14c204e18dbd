"""Reads a row's words back to a claim, knowing only English and not the wordings file."""

import re

GREATER = (
    r"right|higher|above|farther (?:from|back|away)|background|taller|greater|wider|bigger|larger"
)
LESSER = r"left|lower|below|closer|nearer|front|foreground|shorter|narrower|smaller"
UNITS = {"centimeter": 0.01, "meter": 1, "inch": 0.0254, "feet": 0.3048, "foot": 0.3048}


def length_in(text):
    found = re.findall(rf"([\d.]+) ({'|'.join(UNITS)})", text.lower().replace("half a", "0.5"))
    return sum(float(number) * UNITS[unit] for number, unit in found)


def _masked(text, a, b):
    text = text.lower().replace("from left to right", "")
    for caption, mark in sorted(((a, "<A>"), (b, "<B>")), key=lambda pair: -len(pair[0])):
        text = text.replace(caption.lower(), mark)
    return text


def _way(text):
    return 1 if re.search(GREATER, text) else -1 if re.search(LESSER, text) else 0


def _subject(text):
    return -1 if re.findall("<[AB]>|\\bit\\b(?! is <)|they|$", text)[0] == "<B>" else 1


def sign_in(row, a, b):
    question, answer = (_masked(row[part], a, b) for part in ("question", "answer"))
    if "the same" in answer:
        return 0
    signs = {_way(answer) * _subject(answer)} - {0}
    if reply := re.match(r"(yes|no)\b", answer):
        signs.add(_way(question) * (1 if reply[1] == "yes" else -1))
    elif "which" in question:
        signs.add(_way(question) * _subject(answer))
    (sign,) = signs
    return sign
