"""Users' text, made safe to show."""

import unicodedata


def printable(text: str) -> str:
    """Spell out characters that would steer a terminal, break a line or reorder text."""
    if text.isprintable():
        return text
    return "".join(
        ascii(c)[1:-1] if unicodedata.category(c) in ("Cc", "Cf", "Cs", "Cn", "Zl", "Zp") else c
        for c in text
    )
