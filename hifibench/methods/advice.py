"""What to tell a user none of whose files is named after a pair."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from heapq import nlargest

from ..core.errors import InputError, some
from ..datasets.dataset import Pair
from ..media.frames import Frame
from .matching import ResultFiles
from .patterns import FRAME, names_of, patterns_behind

_FILES_READ, _PATTERNS_TRIED, _PATTERNS_SHOWN = 12, 24, 4


def why_nothing_matches(
    files: ResultFiles, pairs: Sequence[Pair], pattern: str | None, method: str
) -> str:
    first = pairs[0]
    if pattern:
        names = names_of(first, pattern)
        as_clip = first.in_clip or FRAME in pattern
        name, suffix = (names.clip if as_clip else names.picture), ".png"
        suffix = ".mp4" if as_clip and FRAME not in pattern else suffix
        example = name.replace(FRAME, str(first.target.index or 0)) + suffix
    else:
        example = f"{first.video}.mp4" if first.in_clip else f"{first.pair_id}.png"
    held = some(stem + _suffix(str(file)) for stem, file in files.stems) or "no images or videos"
    text = f"{files.path}: no file is named after a pair, such as {example}; it holds {held}."
    if not pattern:
        text += " In a name the target comes first, then the source."
    elif FRAME in pattern and first.target.index is None:
        text += " These pairs are stills, and have no {frame}."
    if not (fitting := _fitting(files, pairs)):
        example = _setting(method, "src{source}_tgt{target}")
        fields = "{source}, {target}, {pair_id} and {frame}"
        return f"{text}\nFor other names, give a pattern of {fields}, as in {example}"
    if len(fitting) == 1:
        ((found, count),) = fitting.items()
        return (
            f"{text}\nThis fits {count:,} of the {len(pairs):,} pairs:\n{_setting(method, found)}"
        )
    settings = "".join(f"\n{_setting(method, found)}" for found in list(fitting)[:_PATTERNS_SHOWN])
    return (
        f"{text}\nSeveral patterns fit, and the pairs cannot tell which is meant. The source gives "
        f"the identity, and the target all else. Choose one:{settings}"
    )


def _fitting(files: ResultFiles, pairs: Sequence[Pair]) -> dict[str, int]:
    """With their counts of pairs: the best pattern, and its rivals that give pairs other files."""
    stems = [stem for stem, _ in files.stems]
    # Besides a spread of them, the likeliest of the first pair's: most may be of other pairs.
    own = [names_of(pairs[0], field).clip for field in ("{target}", "{source}", "{pair_id}")]
    likely = nlargest(_FILES_READ // 2, stems, key=lambda stem: sum(name in stem for name in own))
    read = Counter(patterns_behind(likely + stems[:: 1 + len(stems) // _FILES_READ], pairs))
    matched: dict[str, dict[str, Frame]] = {}
    for pattern in sorted(read, key=lambda p: (-read[p], len(p)))[:_PATTERNS_TRIED]:
        for first_frame in (0, 1) if FRAME in pattern else (0,):
            with suppress(InputError):  # it is ambiguous
                frames = files.match(pairs, pattern, first_frame)
                if len(frames) > len(matched.get(pattern, ())):
                    matched[pattern] = frames
    most = max([min(len(stems), len(pairs)) / 2, *map(len, matched.values())])
    common = [
        pattern
        for pattern, frames in matched.items()
        if 2 * len(frames) > most and (len(frames) > 1 or len(stems) == 1 or _names_a_pair(pattern))
    ]
    fitting: dict[str, int] = {}
    for pattern in sorted(
        [*filter(_names_a_pair, common)] or common, key=lambda p: (-len(matched[p]), len(p))
    ):
        if not any(matched[pattern].items() <= matched[other].items() for other in fitting):
            fitting[pattern] = len(matched[pattern])
    return fitting


def _names_a_pair(pattern: str) -> bool:
    """Such a pattern explains more of a path than one that names a single person."""
    return "{pair_id}" in pattern or ("{source}" in pattern and "{target}" in pattern)


def _setting(method: str, pattern: str) -> str:
    """Quoted for YAML, unless it is plainly text, and then for a shell."""
    is_plain = re.fullmatch(r"\w[\w{}/.-]*", pattern)
    value = pattern if is_plain else json.dumps(pattern, ensure_ascii=False)
    return "--set " + shlex.quote(f"methods.{method}.pattern={value}")


def _suffix(name: str) -> str:
    return name[name.rfind(".") :]
