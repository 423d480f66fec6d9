"""How well some features find a picture again after each kind of change.

`python -m benchmarks.features robustness --write` measures every combination and keeps the useful ones in the table.
"""

import csv
import functools
from pathlib import Path

from coloseek.types.taxonomy import INVARIANCES

CONDITIONS = (*INVARIANCES, "occlusion", "clutter")
TABLE = Path(__file__).with_suffix(".csv")
Figures = dict[str, float]  # the mean reciprocal rank under each condition


@functools.cache
def measured(domain: str) -> dict[str, Figures]:
    """By feature."""
    rows = csv.DictReader(TABLE.read_text().splitlines())
    return {row["feature"]: {name: float(row[name]) for name in CONDITIONS} for row in rows if row["domain"] == domain}
