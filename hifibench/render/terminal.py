"""The table as a terminal shows it."""

from ..results.model import Results


def print_results(results: Results) -> None:
    print(results.summary.pivot(index="method", columns="metric", values="value").to_string())
