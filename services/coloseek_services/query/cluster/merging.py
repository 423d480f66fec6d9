"""The answers of several shards as one."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from coloseek.errors import UnavailableError
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.image_pb2 import Image, Label, LabelCount
from coloseek.v1.shard_service_pb2 import ShardRanking
from coloseek_services.query.paging import id_hashes


def best_hits(rankings: Sequence[ShardRanking], top: int) -> tuple[calls.SearchResponse, bool]:
    """Also says whether a further page may have hits. A score reads only its own image, so all compare."""
    if len(rankings) == 1:
        return rankings[0].response, rankings[0].more
    responses = [ranking.response for ranking in rankings]
    hits = sorted((hit for it in responses for hit in it.hits), key=lambda hit: (-hit.score, hit.image_id))
    suspects = responses[0].unknown_keys if responses else []
    merged = calls.SearchResponse(
        hits=hits[:top],
        complete=all(it.complete for it in responses),
        rejections=max((it.rejections for it in responses), key=len, default=None),
        notes=max((it.notes for it in responses), key=len, default=None),
        unknown_keys=[key for key in suspects if all(key in it.unknown_keys for it in responses)],
    )
    return merged, len(hits) > top or any(ranking.more for ranking in rankings)


def lowest_labelled(images: Sequence[Image], per_label: int) -> dict[str, list[Label]]:
    """In the order of the ids' hashes, which does not depend on how they are divided."""
    found, counts = defaultdict(list), Counter[str]()
    for at in id_hashes(image.id for image in images).argsort():
        labels = [label for label in images[at].labels if counts[label.name] < per_label]
        counts.update({label.name for label in labels})
        if labels:
            found[images[at].id] = labels
    return dict(found)


def summed(counts: Iterable[LabelCount]) -> list[LabelCount]:
    totals: dict[str, LabelCount] = {}
    for count in counts:
        total = totals.setdefault(count.name, LabelCount(name=count.name))
        total.images += count.images
        total.spread += count.spread
    return list(totals.values())


def missing_error(causes: Mapping[int, str]) -> UnavailableError:
    shards = ", ".join(map(str, sorted(causes)))
    subject = f"shards {shards} are" if len(causes) > 1 else f"shard {shards} is"
    return UnavailableError(f"{subject} missing ({causes[min(causes)]}); `allow_partial` searches the others")
