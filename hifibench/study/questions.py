"""What raters are asked. The aspects are FaceInpainter's; its wording was not published."""

from typing import NamedTuple

LOWEST, HIGHEST = 1, 100


class Aspect(NamedTuple):
    rate: str
    low: str
    high: str
    pick: str


ASPECTS = {
    "identity": Aspect(
        "How much does the result look like the same person as the source?",
        "Someone else",
        "The same person",
        "Which result looks most like the same person as the source?",
    ),
    "attribute": Aspect(
        "How well does the result keep the target's pose, expression and lighting?",
        "Not at all",
        "Perfectly",
        "Which result best keeps the target's pose, expression and lighting?",
    ),
    "boundary": Aspect(
        "How naturally does the face blend into the rest of the picture?",
        "An obvious seam",
        "No seam",
        "In which result does the face blend most naturally into the rest of the picture?",
    ),
    "occlusion": Aspect(
        "How well does the result keep what covers the target's face, such as hair or glasses?",
        "Lost or damaged",
        "Intact, or nothing covers it",
        "Which result best keeps what covers the target's face, such as hair or glasses?",
    ),
    "realism": Aspect(
        "How much does the result look like a real photograph?",
        "Plainly fake",
        "Entirely real",
        "Which result looks most like a real photograph?",
    ),
}
USUAL = {"rate": tuple(ASPECTS), "pick": ("identity", "attribute", "realism")}


def instruction(design: str, answer: int) -> str:
    """An attention check. A pick is the position of a picture, from zero."""
    if design == "pick":
        return f"This is an attention check. Please choose result {answer + 1}."
    side = "left" if answer == LOWEST else "right"
    return f"This is an attention check. Please move this slider all the way to the {side}."
