"""The terms on which a dataset's faces may be shown."""

from ..core.errors import InputError
from ..results.model import Results

_KNOWN = {
    "london": "The faces are from the Face Research Lab London Set (DeBruine and Jones, 2017, "
    "doi:10.6084/m9.figshare.5047666.v5), under CC BY 4.0, and have been altered. Its subjects "
    "agreed to the use of their images in research, in original or altered form.",
    "orl": "The faces are from the ORL Database of Faces, by AT&T Laboratories Cambridge, and "
    "have been altered.",
    "ffpp": "The faces are from FaceForensics++ (Rössler et al., 2019), and have been altered. "
    "They are shown for non-commercial research only, under that dataset's terms of use.",
}
_UNKNOWN = "The faces are shown for this research only, and have been altered."
_FFPP_PATHS = r"(?i)faceforensics|original_sequences|ff\+\+"


def dataset_terms(run: Results, own: str | None, ffpp_confirmed: bool) -> str:
    """A table of pairs that points into a FaceForensics++ tree counts as that dataset."""
    kind = run.record.protocol["dataset"]["kind"]
    paths = run.pairs[["source", "target"]].stack().astype("string")
    if kind not in _KNOWN and paths.str.contains(_FFPP_PATHS).any():
        kind = "ffpp"
    if kind == "ffpp" and not ffpp_confirmed:
        raise InputError(
            "these faces are from FaceForensics++, whose terms of use limit who may be given "
            "them, and the people in it did not agree to a study. Check the terms that you "
            "signed; if they cover your raters and your hosting, add --confirm-ffpp-terms"
        )
    return " ".join(filter(None, [_KNOWN.get(kind), own])) or _UNKNOWN
