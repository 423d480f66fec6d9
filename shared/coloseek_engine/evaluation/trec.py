"""Runs and labels in TREC's formats, which ranx and trec_eval read."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from urllib.parse import quote

from coloseek.types.hits import Hit
from coloseek_engine.evaluation.scoring import Labelled


def run_lines(run: Mapping[str, Sequence[Hit]], name: str = "coloseek") -> Iterator[str]:
    """Readers sort by score and break ties in their own way, so a tied score is lowered by the least amount."""
    for query_id, hits in run.items():
        score = math.inf
        for rank, hit in enumerate(hits, start=1):
            score = min(hit.score, math.nextafter(score, -math.inf))
            yield f"{_word(query_id)} Q0 {_word(hit.image_id)} {rank} {score!r} {name}\n"


def qrels_lines(queries: Iterable[Labelled]) -> Iterator[str]:
    return (f"{_word(query.id)} 0 {_word(image_id)} 1\n" for query in queries for image_id in query.relevant)


def _word(text: str) -> str:
    """Columns are split at white space. `urllib.parse.unquote` gives the id back."""
    return re.sub(r"[\s%\x00-\x1f]", lambda match: quote(match[0]), text)
