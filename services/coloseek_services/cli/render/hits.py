"""A search's result, as a table, as JSON or as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import cast

from coloseek.query.examples import Example
from coloseek.query.searches import Search
from coloseek.query.tree import Query, walk
from coloseek.types.boxes import Box
from coloseek.types.duplicates import Duplicates
from coloseek.types.hits import SURE_SCORE, Hit, LeafMatch, Occurrence, SearchResult
from coloseek.types.identification import Identification
from coloseek_services.cli.render.output import note, plural, say, say_columns, score_text, value_text


def result_json(result: SearchResult, wanted: Search) -> dict[str, object]:
    rare = {
        "expanded_from": [
            {"image_id": it.image_id, "box": it.box and asdict(it.box), "max_score": it.max_score}
            for it in _seeds(result, wanted)
        ],
        "rejected": result.rejected,
        "missing_shards": result.missing_shards,
        "unknown_keys": result.unknown_keys,
        "unknown_labels": result.unknown_labels,
        "notes": result.notes,
        "learned": result.learned and asdict(result.learned),
    }
    return {
        "hits": [_hit_json(hit, wanted) for hit in result.hits],
        "complete": result.complete,
        "generation": result.generation,
        "model": result.model,
        "next_page_token": result.next_page_token,
    } | {key: value for key, value in rare.items() if value}


def _hit_json(hit: Hit, wanted: Search) -> dict[str, object]:
    """A lone leaf would only repeat its hit."""
    entry = {"image_id": hit.image_id, **_place_json(hit)}
    if wanted.with_metadata:
        entry |= {"location": hit.location, "metadata": hit.metadata}
    if wanted.occurrences:
        entry["leaves"] = [
            _place_json(leaf) | {"occurrences": list(map(_place_json, leaf.occurrences))} for leaf in hit.leaves
        ]
    elif len(hit.leaves) > 1:
        entry["leaves"] = list(map(_place_json, hit.leaves))
    return entry


def _place_json(place: Hit | LeafMatch | Occurrence) -> dict[str, object]:
    box = place.box
    sides = {"x": box.x, "y": box.y, "width": box.width, "height": box.height}
    return {"score": place.score, "box": sides, "mirrored": place.mirrored}


def csv_columns(wanted: Search) -> list[str]:
    numbers = ["leaf", "occurrence"] if wanted.occurrences else []
    return ["rank", "image_id", *numbers, "score", "x", "y", "width", "height", "mirrored", "location"]


def csv_rows(result: SearchResult, wanted: Search) -> Iterator[dict[str, object]]:
    for rank, hit in enumerate(result, 1):
        for record in hit.to_records(wanted.occurrences):
            sides = {side: round(cast(float, record[side]), 1) for side in ("x", "y", "width", "height")}
            yield {"rank": rank} | record | sides


def totals_json(result: SearchResult, wanted: Search) -> dict[str, object]:
    counts = _occurrence_counts(result)
    places = {"occurrences": sum(counts)} | ({"occurrences_by_leaf": counts} if counts[1:] else {})
    return {"images": len(result), **(places if wanted.occurrences else {})}


def totals_text(result: SearchResult, wanted: Search) -> str:
    counts = _occurrence_counts(result) if wanted.occurrences else []
    places = (plural(it, "occurrence") + f" of leaf {leaf}" * (len(counts) > 1) for leaf, it in enumerate(counts, 1))
    return f"Total: {', '.join([plural(len(result), 'image'), *places])}."


def _occurrence_counts(result: SearchResult) -> list[int]:
    """By leaf."""
    return [sum(len(it.occurrences) for it in leaf) for leaf in zip(*(hit.leaves for hit in result), strict=True)]


def _seeds(result: SearchResult, wanted: Search) -> list[Example]:
    """The hits that an expansion searched again from."""

    def examples(query: object) -> list[Example]:
        visits = walk(query, nested=True) if isinstance(query, Query) else ()
        return [example for visit in visits for _, example in visit.leaf.pictures]

    given = examples(wanted.query)
    return [example for example in examples(result.expanded_query) if example not in given]


def note_expansion(result: SearchResult, wanted: Search) -> None:
    if seeds := _seeds(result, wanted):
        note(f"Searched again from {', '.join(dict.fromkeys(seed.image_id for seed in seeds))}.")


def only_ranks(wanted: Search) -> bool:
    """Whether the scores merely order the hits, so that none can be called found."""
    if not isinstance(wanted.query, Query):  # feedback alone
        return wanted.goal != "object"
    return any(visit.leaf.traits.ranks for visit in walk(wanted.query))


def say_hits(result: SearchResult, wanted: Search) -> None:
    hits = result.hits
    image = "more image" if wanted.page_token else "image"
    if hits and only_ranks(wanted):
        say(f"{plural(len(hits), image)}, the closest first (this search only ranks):")
        _say_table(hits, 1)
        return
    sure = sum(hit.score >= SURE_SCORE for hit in hits)
    if not sure:
        say(f"No {'other ' if wanted.page_token else ''}sure match.")
    elif sure == len(hits) and result.next_page_token:
        say(f"Found in at least {plural(sure, image)}; a larger --top shows any others:")
    else:
        say(f"Found in {plural(sure, image)}:")
    if sure:
        _say_table(hits[:sure], 1)
    if hits[sure:]:
        say()
        say(f"Less likely (score under {SURE_SCORE}):")
        _say_table(hits[sure:], sure + 1)


def note_rejected(rejected: Mapping[int, Sequence[int]]) -> None:
    for leaf, examples in rejected.items():
        numbers = ", ".join(str(number + 1) for number in examples)
        note(f'Leaf {leaf + 1} left out example {numbers}, as too unlike the others; combine="all" takes them all.')


def note_caveats(result: SearchResult | Identification | Duplicates) -> None:
    if shards := result.missing_shards:
        note(f"Hits may be missing: no answer came from shard {', '.join(map(str, shards))}.")
    for key in result.unknown_keys:
        note(f"No image has the metadata key {key!r}; `coloseek get ID` shows an image's keys.")
    if isinstance(result, SearchResult) and result.learned and result.learned.missing_ids:
        note(f"Judged, but not searchable: {', '.join(result.learned.missing_ids)}.")
    for sentence in result.notes:
        note(sentence)


def _say_table(hits: Sequence[Hit], first_rank: int) -> None:
    rows = (row for rank, hit in enumerate(hits, first_rank) for row in _rows(rank, hit))
    say_columns([("#", "score", "box x,y,w,h", "image"), *rows], right=(0, 1))


def _rows(rank: int, hit: Hit) -> Iterator[tuple[object, ...]]:
    yield _row(rank, hit, hit.image_id)
    if hit.location:
        yield "", "", "", f"  {hit.location}"
    if hit.metadata:
        yield "", "", "", "  " + "  ".join(f"{key}={value_text(value)}" for key, value in hit.metadata.items())
    for number, leaf in enumerate(hit.leaves, 1):
        if len(hit.leaves) > 1:
            yield _row("", leaf, f"  leaf {number}")
        for count, occurrence in enumerate(leaf.occurrences, 1):
            yield _row("", occurrence, f"    occurrence {count}")


def _row(rank: object, place: Hit | LeafMatch | Occurrence, name: str) -> tuple[object, ...]:
    return rank, score_text(place.score), whole_pixels(place.box), f"{name}  (mirrored)" if place.mirrored else name


def whole_pixels(box: Box) -> Box:
    left, top = round(box.x), round(box.y)
    return Box(left, top, round(box.right) - left, round(box.bottom) - top)
