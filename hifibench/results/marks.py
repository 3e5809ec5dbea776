"""What a reader must know before trusting a row, a column or one figure."""

from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from ..metrics.aggregate import far_below_chance
from ..metrics.metric import below_chance
from .labelled import is_ffpp, set_name, unit_of
from .lookup import Figure, ResultLookup, detects, terms
from .model import ColumnRecord, MethodRecord

NEAR_COPY = 2.0  # mean grey levels between the swap's face and the target's
_NEAR_COPY_SHARE = 0.1
_SOURCE_COPY_SHARE = 0.01  # fewer cannot move ID retrieval by a point
_FEW_FOR_FRECHET = 2048  # Inception's features; with fewer rows their covariance is singular
_LOSSLESS = {
    "none",
    "png",
    "ppm",
    "bmp",
    "tiff",
    "ffv1",
    "rawvideo",
    "tga",
    "webp-lossless",
    "jp2-lossless",
}
_OF_PIXELS = {
    *("frechet", "kid", "smd2", "flicker", "flow_error", "warping_error", "warping_ratio"),
    *("background_psnr", "background_ssim", "background_lpips"),
}
_TRAINED_ON_FFPP = {"ffpp-xception", "ffpp-xception-c40", "dfb-xception", "sbi", "effort", "gend"}
_FAILURES = {
    "missing": "missing",
    "unreadable": "unreadable",
    "no_face": "without a face",
    "mismatched": "not of their target",
}


class Marks:
    """Each mark is a sentence. Overall carries those of its terms."""

    def __init__(self, lookup: ResultLookup) -> None:
        self._lookup, self._record = lookup, lookup.results.record

    def of_method(self, name: str) -> list[str]:
        method, marks = self._lookup.methods[name], []
        if method.build:
            marks.append(method.build)
        if lost := _lost(method):
            causes = [f"{n:,} {word}" for k, word in _FAILURES.items() if (n := method.statuses[k])]
            scored, least = method.statuses["ok"], self._record.protocol["min_coverage"]
            unit = unit_of(self._lookup)
            retrieves = any(c.kind == "id_retrieval" for c in self._lookup.columns.values())
            effect = "ranked only in ID retrieval" if retrieves else "not ranked"
            marks.append(
                f"Partial coverage: {scored:,} of {scored + lost:,} {unit} ({', '.join(causes)})."
                + (f" Below min_coverage, so {effect}." if method.coverage < least else "")
            )
        if method.control:
            return [*marks, "A control, which shows the scale and is never ranked."]
        if (share := self._near_copies.get(name, 0)) >= _NEAR_COPY_SHARE:
            marks.append(f"Near copies: {share:.0%} of its outputs nearly equal their targets.")
        if method.source_copies:
            marks.append(_source_copies(method))
        if method.roles_exchanged:
            marks.append(
                "Source and target look exchanged: it has the target's identity and the "
                "source's pose."
            )
        if method.own_sources:
            marks.append("Made from source frames of its own choice, not the protocol's.")
        if method.trained_on_people:
            marks.append(f"Trained on {method.trained_on_people:,} of the people scored here.")
        return marks

    def of_column(self, metric: str) -> list[str]:
        marks = []
        for name, column in self._terms(metric).items():
            if not column.is_ranked:
                marks.append("Not ranked, since a frozen or blurred face can improve it.")
            if not column.official_weights:
                marks.append(f"The weights of {column.network} are not known to be official.")
            if column.trained_on_people:
                marks.append(
                    f"{column.network} was trained on {column.trained_on_people:,} of the people "
                    "scored here."
                )
            if column.network_kind in _TRAINED_ON_FFPP and self._includes_ffpp_training(column):
                marks.append(
                    f"{column.network} was trained on FaceForensics++, and these "
                    f"{unit_of(self._lookup)} are not limited to its test split."
                )
            figures = [self._lookup.figure(method, name) for method in self._lookup.methods]
            if column.kind == "frechet" and any(0 < f.n_scored < _FEW_FOR_FRECHET for f in figures):
                marks.append(
                    f"A Fréchet distance from fewer than {_FEW_FOR_FRECHET:,} samples is biased "
                    "upwards; compare it only at equal counts."
                )
        return list(dict.fromkeys(marks))

    def of_figure(self, name: str, metric: str) -> list[str]:
        method, figure = self._lookup.methods[name], self._lookup.figure(name, metric)
        marks = self.of_value(name, metric, figure)
        if figure.value is None:
            return marks
        scored, expected = figure.n_scored, figure.n_expected
        # The row's own mark does not tell the share of a split.
        as_row = scored == method.statuses["ok"] and expected - scored == _lost(method)
        if scored < expected and not as_row:
            marks.append(
                f"Partial coverage: {scored:,} of {expected:,} {unit_of(self._lookup, metric)}."
                + (
                    " Below min_coverage, so not ranked."
                    if self._lookup.is_thin(name, metric)
                    else ""
                )
            )
        for column in self._terms(metric).values():
            if {column.network, column.network_kind} & set(method.trained_with):
                marks.append(f"Scored by {column.network}, which the method was trained with.")
        if self._lookup.is_labelled:
            kind = self._lookup.columns[metric].network_kind
            if kind == "dfdc-b7" and set_name(self._lookup, name).lower().startswith("dfdc"):
                marks.append("dfdc-b7 was trained on DFDC, so this is no test across datasets.")
        elif self.sees_pixels(metric):
            marks += self._picture_marks[name]
        return list(dict.fromkeys(marks))

    def of_value(self, name: str, metric: str, figure: Figure) -> list[str]:
        """What the figure itself shows, in the summary or in a step of the sweep."""
        if figure.value is None:
            return [f"Undefined: {figure.reason}."]
        if figure.defect:
            return [f"Not ranked. {figure.defect}"]
        # For the detector under test this is no defect, but it may be the same mistake.
        is_auc = (
            self._lookup.columns[metric].kind == "auc" and not self._lookup.methods[name].control
        )
        reversed_ = is_auc and far_below_chance(figure.value, figure.interval)
        return [below_chance(figure.value)] if reversed_ else []

    def sees_pixels(self, metric: str) -> bool:
        """Whether codec and resolution move the column."""
        columns = self._terms(metric).values()
        return any(detects(c) or c.kind in _OF_PIXELS for c in columns)

    def _terms(self, metric: str) -> dict[str, ColumnRecord]:
        columns = self._lookup.columns
        return {name: columns[name] for name in terms(metric, columns[metric])}

    def _includes_ffpp_training(self, column: ColumnRecord) -> bool:
        dataset = self._record.protocol["dataset"]
        splits = dataset.get("split"), column.settings.get("split")
        return (dataset["kind"] == "ffpp" or is_ffpp(self._lookup)) and "test" not in splits

    @cached_property
    def _near_copies(self) -> dict[str, float]:
        details = self._lookup.results.details.dropna(subset="target_difference")
        shares = (details["target_difference"] < NEAR_COPY).groupby(details["method"]).mean()
        return {str(name): share for name, share in shares.items()}

    @cached_property
    def _picture_marks(self) -> dict[str, list[str]]:
        pictures = {name: _picture(m.codec, m.scale) for name, m in self._lookup.methods.items()}
        marks: dict[str, list[str]] = {name: [] for name in pictures}
        for aspect, real in _picture(self._record.real_codec or "unknown", 1).items():
            values = {name: own[aspect] for name, own in pictures.items() if aspect in own}
            odd = _odd_ones(values, real)
            # Swaps are also set against real frames, so those count where all rows are alike.
            others = "other rows'" if odd else f"the real frames' ({real})"
            for name in odd or [name for name, value in values.items() if value != real]:
                marks[name].append(
                    f"Its {aspect} ({values[name]}) differs from {others}, which moves this figure."
                )
        for name, method in self._lookup.methods.items():
            counts = Counter[str]()
            for codec, count in method.codecs.items():
                counts[_picture(codec, None).get("codec", "unknown")] += count
            if len(counts) > 1 and not method.control:
                mixture = ", ".join(f"{n:,} {codec}" for codec, n in counts.most_common())
                marks[name].append(f"Its results mix codecs ({mixture}), which moves this figure.")
        return marks


def source_defect(method: MethodRecord) -> str | None:
    """A source that is handed back has a perfect identity, and no detector can fault it."""
    material = method.source_copies >= max(1, _SOURCE_COPY_SHARE * method.statuses["ok"])
    return _source_copies(method) if material else None


def _source_copies(method: MethodRecord) -> str:
    return f"{method.source_copies:,} of its results are their source, returned unchanged."


def unlike_pictures(first: MethodRecord, second: MethodRecord) -> list[str]:
    """Marks for the difference between two methods, which may be of different runs."""
    a, b = (_picture(method.codec, method.scale) for method in (first, second))
    return [
        f"Their {aspect} differs ({a[aspect]} against {b[aspect]}), which moves this figure."
        for aspect in a
        if b.get(aspect, a[aspect]) != a[aspect]
    ]


def _lost(method: MethodRecord) -> int:
    return sum(method.statuses[status] for status in _FAILURES)


def codec_class(codec: str) -> str:
    return "lossless" if codec in _LOSSLESS else codec


def _picture(codec: str | None, scale: float | None) -> dict[str, str]:
    aspects = {"codec": codec_class(codec)} if codec else {}
    return aspects | ({"resolution": f"{scale:.2g}× the target's"} if scale else {})


def _odd_ones(values: Mapping[str, str], real: str) -> list[str]:
    """Those unlike the real frames or, if no row is like these, unlike the majority."""
    counts = Counter(values.values())
    majority = [value for value, count in counts.items() if 2 * count > len(values)]
    usual = [real] if real in counts else majority
    return [name for name, value in values.items() if value not in usual]
