"""The pairs whose pictures a report's views need, beyond each method's best and worst."""

from collections.abc import Iterator

import pandas as pd

from ..results.choices import Chooser
from ..results.model import RunRecord
from .plan import Plan


def view_examples(
    plan: Plan, record: RunRecord, samples: pd.DataFrame
) -> Iterator[tuple[str, int, str, None]]:
    """Method, pair, kind of example and metric. A lone method's serve when runs are merged."""
    if plan.protocol.thumbnails is False or plan.table.labelling:
        return
    chooser = Chooser(record, plan.pairs, samples)
    compared = chooser.drawn().tolist()
    if len(chooser.contenders) > 1 and chooser.orderings:
        compared += chooser.extreme("disputed", chooser.orderings[0], chooser.contenders).tolist()
    for method in chooser.contenders:
        yield from ((method, row, "compared", None) for row in dict.fromkeys(compared))
        for moment in chooser.moments(method):
            yield from ((method, row, "moment", None) for row in moment.strip.tolist())
