"""A round of object search: judged boxes become further views of a thing, or its look-alikes."""

from dataclasses import dataclass, replace

from coloseek.errors import InvalidInputError, LimitExceededError, about
from coloseek.query.examples import Example
from coloseek.query.leaves.like import Like
from coloseek.query.tree import And, ExampleLeaf, Query, walk, with_leaves
from coloseek.types.feedback import Judgement, Learned
from coloseek.types.hits import SURE_SCORE, Hit
from coloseek_engine.feedback.dialogue import Roles, Turn, counted
from coloseek_engine.feedback.lessons import Lesson, Mark, Views
from coloseek_engine.search.compiler import check_size
from coloseek_engine.search.leaves import example_weights
from coloseek_engine.search.requests import Answer

_LOCATED_RIGHT, _LOCATED_WRONG = 12, 6  # judgements that views are chosen from: the firmest, then the latest
_RIGHT_VIEWS, _WRONG_VIEWS = 2, 2  # each costs up to as much as a search
_MILD = 0.3  # the weight of a view of level 1 or -1
_LEAST_SIDE = 8  # pixels; a smaller box shows nothing


@dataclass(frozen=True)
class _View:
    mark: Mark  # with a box
    leaf: int
    promise: float


def object_round(turn: Turn) -> tuple[Answer, Learned]:
    if (query := _with_thing(turn)) is None:
        if not turn.history.missing:
            raise InvalidInputError("object search needs a query, or a judgement above 0, to start from")
        return Answer(), Learned("object", "No approved image is left to look for.")
    things = Roles(query).things
    if not (things and turn.history.judgements):
        return turn.corpus.search(turn.request), Learned(
            "object", "No judged box is an example yet, so the query alone ranks."
        )
    judged = _firmest(turn, 1)[:_LOCATED_RIGHT] + _firmest(turn, -1)[:_LOCATED_WRONG]
    seen = turn.look_at(list({it.image_id for it in judged}), query)
    hits = {hit.image_id: hit for hit in seen.hits}
    views = [_view(it, hits[it.image_id], things) for it in judged if it.image_id in hits]
    right, wrong = [], _best(views, -1, _WRONG_VIEWS)
    for view in _best(views, 1, _RIGHT_VIEWS):
        with about(f"the judgement of {view.mark.image_id!r}"):  # a shard would only know it as an example
            turn.corpus.picture(_example(view.mark))
        if (wider := _with_view(query, view)) is not None:
            query = wider
            right.append(view)
    lessons = []
    for number, thing in things.items():
        approved = (it for it in turn.history.judgements if it.level > 0)
        confirmed = tuple(it for it in approved if _leaf(it, hits.get(it.image_id), things) == number)
        look_alikes = [_example(it.mark) for it in wrong if it.leaf == number]
        lessons.append(Views(number, confirmed, thing.any_of(look_alikes) if look_alikes else None))
    answer = turn.corpus.search(replace(turn.request, query=query), Lesson(tuple(lessons)))
    summary = f"Added {counted(len(right), 'view')} and {counted(len(wrong), 'look-alike')}."
    used = [Judgement(it.mark.image_id, it.mark.level, it.mark.box) for it in right + wrong]
    return replace(answer, rejections=seen.rejections), Learned("object", summary, examples=used)


def _with_thing(turn: Turn) -> Query | None:
    """If the query names no thing, the firmest approval does."""
    query, approved = turn.request.query, _firmest(turn, 1)
    if turn.roles.things or not approved:
        return query
    thing = Like((_example(approved[0]),))
    return thing if query is None or len(turn.roles.looks) == turn.roles.leaves else And((query, thing))


def _firmest(turn: Turn, sign: int) -> list[Mark]:
    side = [it for it in reversed(turn.history.judgements) if it.level * sign > 0]
    return sorted(side, key=lambda it: -abs(it.level))


def _leaf(mark: Mark, hit: Hit | None, things: dict[int, ExampleLeaf]) -> int:
    """The leaf that a judgement is about: the one whose box it covers, or else the one that decided the score."""
    if hit is None:
        return min(things)
    leaves = hit.leaves
    return max(
        things, key=lambda it: (mark.box and mark.box.overlap(leaves[it].box), -abs(leaves[it].score - hit.score))
    )


def _view(mark: Mark, hit: Hit, things: dict[int, ExampleLeaf]) -> _View:
    leaf = _leaf(mark, hit, things)
    match = hit.leaves[leaf]
    # A view teaches most where the query fares worst, but below a sure score the query's own box may be wrong.
    is_trusted = mark.level > 0 and (mark.box or match.score >= SURE_SCORE)
    return _View(replace(mark, box=mark.box or match.box), leaf, 2 - match.score if is_trusted else match.score)


def _best(views: list[_View], sign: int, count: int) -> list[_View]:
    side = [it for it in views if it.mark.level * sign > 0]
    usable = [it for it in side if (box := it.mark.box) and min(box.width, box.height) >= _LEAST_SIDE]
    return sorted(usable, key=lambda it: (-abs(it.mark.level), -it.promise))[:count]


def _with_view(query: Query, view: _View) -> Query | None:
    """The query with one more example in the view's leaf, if there is room."""

    def widened(node: Query) -> Query:
        if not isinstance(node, ExampleLeaf):
            return node.with_parts([widened(node.parts[0]), *node.parts[1:]])
        examples = (*node.examples, _example(view.mark, max(example_weights(node.examples))))
        example_weights(examples)
        return replace(node, examples=examples)

    try:
        wider = with_leaves(query, {view.leaf: widened(list(walk(query))[view.leaf].leaf)})
        check_size(wider)
    except LimitExceededError:
        return None
    return wider


def _example(mark: Mark, weight: float = 1.0) -> Example:
    return Example(image_id=mark.image_id, box=mark.box, weight=weight * (1 if abs(mark.level) == 2 else _MILD))
