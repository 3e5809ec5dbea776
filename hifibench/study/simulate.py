"""Made-up answers, to try the scoring before anyone is paid. They never look at a picture."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..core.errors import InputError
from ..core.files import write_whole
from .codes import Submission, encode
from .key import Key
from .questions import HIGHEST, LOWEST

_HEADER = "Simulated answers, made by `hifibench study simulate`. Nobody gave them.\n"


def simulate(key: Key, raters: int, seed: int) -> Iterator[Submission]:
    """Each method's merit is drawn by chance, and varies with the pair and with the rater."""
    random, methods = np.random.RandomState(seed), key.options.show
    shape = len(methods), len(key.options.ask)
    merits = 0.7 * random.normal(size=shape) + 0.7 * random.normal(size=(len(key.pairs), *shape))
    for number in range(raters):
        taste, trials = 0.4 * random.normal(size=shape), key.asked(number % len(key.lists))
        answers = []
        for trial in trials:
            felt = (merits[trial.pair] + taste)[[methods.index(m) for m in trial.shown]]
            if key.options.design == "rate":
                given = random.normal(50 + 15 * felt[0], 10).round().clip(LOWEST, HIGHEST)
            else:
                given = random.gumbel(felt).argmax(axis=0)
            answers.append(given.astype(int).tolist()[: key.questions(trial)])
            if trial.check is not None:
                answers[-1][-1] = trial.check
        yield Submission(
            study=key.study,
            rater=f"simulated-{seed}-{number}",
            list_number=number % len(key.lists),
            finished=0,
            viewport=(0, 0),
            order=list(range(len(trials))),
            answers=answers,
            milliseconds=[round(1000 * (key.options.min_seconds + 3)) * len(a) for a in answers],
            simulated=True,
        )


def write_simulated(key: Key, raters: int, seed: int, out: Path) -> None:
    if out.exists() and not (out.is_file() and out.read_bytes().startswith(_HEADER.encode())):
        raise InputError(f"{out} exists, and is not a file of simulated answers")
    codes = "".join(encode(submission) + "\n" for submission in simulate(key, raters, seed))
    write_whole(out, (_HEADER + codes).encode())
