"""Raters who know a study from its site alone."""

import base64
import json
import re
import zlib
from functools import cache

import numpy as np
from support.faces import pixels_of

TINTS = ("reddish", "greenish", "bluish")


def site_data(folder):
    page = (folder / "site" / "index.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


@cache
def tint(folder, result, target):
    """Which method made a picture, by its colour."""
    swap, real = (pixels_of(folder / "site" / "pictures" / name) for name in (result, target))
    return TINTS[np.argmax(swap.mean(axis=(0, 1)) - real.mean(axis=(0, 1)))]


def instructed(text):
    if number := re.search(r"result (\d)", text):
        return int(number[1]) - 1
    return 1 if "left" in text else 100


def code_of(folder, rater, liking, attentive=True, **changes):
    """`liking` gives a method's rating, and the result that it likes best is picked."""
    data, number = site_data(folder), changes.get("list_number", 0)
    answers = []
    for trial in data["lists"][number]:
        liked = [liking(tint(folder, name, trial["target"])) for name in trial["results"]]
        answer = liked[0] if data["design"] == "rate" else int(np.argmax(liked))
        answers.append([answer] * trial["questions"])
        if "last" in trial and attentive:
            answers[-1][-1] = instructed(trial["last"])
    submission = {
        "study": data["id"],
        "rater": rater,
        "list_number": number,
        "finished": 1000,
        "viewport": [800, 600],
        "order": list(range(len(answers))),
        "answers": answers,
        "milliseconds": [5000] * len(answers),
    }
    content = json.dumps(submission | changes).encode()
    body = base64.b32encode(content + zlib.crc32(content).to_bytes(4)).decode().rstrip("=")
    return body.join(data["marks"])
