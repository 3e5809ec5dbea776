"""For runs that are killed, or shared out, and must end as an unbroken one does."""

import os

import pandas as pd

import hifibench
from hifibench.cache import table


def assert_same(folder, expected):
    found = hifibench.load(folder)
    for name in ("summary", "samples", "pairs"):
        pd.testing.assert_frame_equal(
            getattr(found, name), getattr(expected, name), atol=1e-3, rtol=1e-4
        )


def run_saving_often(protocol, out, environment):
    """Writes shards all the time, so that a kill is likely to land in a write."""
    os.environ.update(environment)
    table.SHARD_SECONDS = 0
    hifibench.run(protocol, out=out)
