"""The error that users can mend, and help with wording it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(Exception):
    """Bad input or something missing. The command line prints it and exits with status 2."""


class Problems:
    """Collects input errors, so that one message can list them all."""

    def __init__(self) -> None:
        self._messages: list[str] = []

    def __bool__(self) -> bool:
        return bool(self._messages)

    def add(self, message: str) -> None:
        if message not in self._messages:
            self._messages.append(message)

    @contextmanager
    def collect(self, prefix: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(prefix + str(error))

    def raise_any(self) -> None:
        if len(self._messages) == 1:
            raise InputError(self._messages[0])
        if self._messages:
            items = "".join("\n- " + text.replace("\n", "\n  ") for text in self._messages)
            raise InputError(f"{len(self._messages)} problems:{items}")


def unknown(what: str, name: str, valid: Iterable[str]) -> str:
    """Say that `name` is not a valid `what`, with the nearest one or else the choices."""
    choices = sorted(valid)
    if nearest := get_close_matches(name, choices, n=1):
        return f"unknown {what} '{name}'; did you mean '{nearest[0]}'?"
    return f"unknown {what} '{name}'; choose from {some(choices, 25) or 'none'}"


def some(items: Iterable[object], limit: int = 3) -> str:
    """List the first few items and count the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest
