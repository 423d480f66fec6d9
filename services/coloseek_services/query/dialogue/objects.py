"""A round of object search."""

from dataclasses import dataclass

from coloseek.errors import InvalidInputError, LimitExceededError
from coloseek.types.values import SURE_SCORE
from coloseek.v1.feedback_pb2 import Judgement, Learned
from coloseek.v1.query_pb2 import COMBINATION_EACH, Example, Hit, Like, Pattern, Queries, Query
from coloseek.v1.query_service_pb2 import SearchResponse
from coloseek.wire import box_from_wire
from coloseek_services.query.dialogue import limits
from coloseek_services.query.dialogue.roles import read_roles
from coloseek_services.query.dialogue.turn import Turn, counted
from coloseek_services.query.examples import example_weights
from coloseek_services.query.formulas import measure

_LOCATED_RIGHT, _LOCATED_WRONG = 12, 6  # judgements that views are chosen from: the firmest, then the latest
_MILD = 0.3  # the weight of a view of level 1 or -1
_LEAST_SIDE = 8  # pixels; a smaller box shows nothing


@dataclass(frozen=True)
class _View:
    judgement: Judgement  # with a box
    leaf: int
    promise: float


def object_round(turn: Turn) -> SearchResponse:
    request = turn.plain()
    if not (turn.roles.leaves or _firmest(turn, 1)):
        if not turn.history.missing:
            raise InvalidInputError("object search needs a query, or a judgement above 0, to start from")
        generation, learned = turn.corpus.generation, Learned(summary="No approved image is left to look for.")
        return SearchResponse(complete=True, generation=generation.number, model=generation.model_id, learned=learned)
    request.query.CopyFrom(_with_thing(turn))
    things = read_roles(request.query).things
    if not (things and turn.history.judgements):
        reply = turn.page(request)
        reply.learned.summary = "No judged box is an example yet, so the query alone ranks."
        return reply
    judged = _firmest(turn, 1)[:_LOCATED_RIGHT] + _firmest(turn, -1)[:_LOCATED_WRONG]
    seen = turn.look_at({it.image_id for it in judged}, request.query)
    hits = {hit.image_id: hit for hit in seen.hits}
    views = [_view(it, hits[it.image_id], things) for it in judged if it.image_id in hits]
    wrong = _best(views, -1, limits.WRONG_VIEWS)
    right = [it for it in _best(views, 1, limits.RIGHT_VIEWS) if _add(it.judgement, things[it.leaf], request.query)]
    approved = [it for it in turn.history.judgements if it.level > 0]
    for number, thing in things.items():
        request.lesson.views.add(
            leaf=number,
            look_alikes=_look_alikes([it.judgement for it in wrong if it.leaf == number], thing),
            confirmed=[it for it in approved if _leaf(it, hits.get(it.image_id), things) == number],
        )
    reply = turn.page(request)
    reply.rejections.extend(seen.rejections)
    reply.learned.examples.extend(it.judgement for it in right + wrong)
    reply.learned.summary = f"Added {counted(len(right), 'view')} and {counted(len(wrong), 'look-alike')}."
    return reply


def _with_thing(turn: Turn) -> Query:
    """If the query names no thing, the firmest approval does."""
    query, approved = turn.request.query, _firmest(turn, 1)
    if turn.roles.things or not approved:
        return query
    thing = Query(like=Like(examples=[_example(approved[0])]))
    return Query(all_of=Queries(queries=[query, thing])) if turn.roles.has_conditions else thing


def _firmest(turn: Turn, sign: int) -> list[Judgement]:
    side = [it for it in reversed(turn.history.judgements) if it.level * sign > 0]
    return sorted(side, key=lambda it: -abs(it.level))


def _leaf(judgement: Judgement, hit: Hit | None, things: dict[int, Query]) -> int:
    """The leaf that a judgement is about: the one whose box it covers, or else the one that decided the score."""
    if hit is None:
        return min(things)
    box = box_from_wire(judgement.box)
    return max(
        things, key=lambda it: (box.overlap(box_from_wire(hit.leaves[it].box)), -abs(hit.leaves[it].score - hit.score))
    )


def _view(judgement: Judgement, hit: Hit, things: dict[int, Query]) -> _View:
    leaf = _leaf(judgement, hit, things)
    match, is_drawn = hit.leaves[leaf], judgement.HasField("box")
    boxed = Judgement(image_id=judgement.image_id, level=judgement.level, box=judgement.box if is_drawn else match.box)
    # A view teaches most where the query fares worst, but below a sure score the query's own box may be wrong.
    is_trusted = judgement.level > 0 and (is_drawn or match.score >= SURE_SCORE)
    return _View(boxed, leaf, 2 - match.score if is_trusted else match.score)


def _best(views: list[_View], sign: int, count: int) -> list[_View]:
    side = [it for it in views if it.judgement.level * sign > 0]
    usable = [it for it in side if min(it.judgement.box.width, it.judgement.box.height) >= _LEAST_SIDE]
    return sorted(usable, key=lambda it: (-abs(it.judgement.level), -it.promise))[:count]


def _add(judgement: Judgement, thing: Query, query: Query) -> bool:
    """Makes it one more example of a leaf of the query, if there is room."""
    examples = thing.like.examples if thing.HasField("like") else thing.pattern.examples
    heaviest = max(example_weights(examples))
    examples.append(_example(judgement, heaviest))
    try:
        example_weights(examples)
        measure(query)
    except LimitExceededError:
        del examples[-1]
        return False
    return True


def _look_alikes(judgements: list[Judgement], thing: Query) -> Query | None:
    if not (examples := [_example(judgement) for judgement in judgements]):
        return None
    if thing.HasField("like"):
        return Query(like=Like(examples=examples, by=thing.like.by))
    return Query(pattern=Pattern(examples=examples, combine=COMBINATION_EACH))


def _example(judgement: Judgement, weight: float = 1.0) -> Example:
    box = judgement.box if judgement.HasField("box") else None
    return Example(image_id=judgement.image_id, box=box, weight=weight * (1 if abs(judgement.level) == 2 else _MILD))
