"""Scoring a run's checkpoint by a protocol, every so many steps."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, PositiveInt

from ..api import resolve, run_protocol
from ..core.errors import InputError
from ..core.settings import Names, Settings, UserPath
from ..engine.options import Options
from ..protocol.loading import find_protocol, select
from ..protocol.model import Protocol


def _found(name: Any) -> Path:
    try:
        return find_protocol(str(name), getattr(name, "folder", Path())).absolute()
    except InputError as error:
        raise ValueError(str(error)) from None


ProtocolPath = Annotated[Path, BeforeValidator(_found)]


class Evaluation(Settings):
    """The arguments of `hifibench run`."""

    protocol: ProtocolPath
    every: PositiveInt = 5000
    data: UserPath | None = None
    only: Names = ()
    skip: Names = ()
    set: dict[str, Any] = {}
    limit: PositiveInt | None = None

    def resolved(self, subject: Mapping[str, Any]) -> Protocol:
        protocol = resolve(self.protocol, self.data, None, [*subject.items(), *self.set.items()])
        return select(protocol, self.only, self.skip)

    def scores(self, subject: Mapping[str, Any], out: Path, device: str) -> dict[str, float]:
        """Write a run folder, and return its defined figures by `<metric>/<method>`."""
        results = run_protocol(self.resolved(subject), self.limit, out, Options(device, None, None))
        rows = results.summary.dropna(subset="value")
        return dict(zip(rows["metric"] + "/" + rows["method"], rows["value"], strict=True))
