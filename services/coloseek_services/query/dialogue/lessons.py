"""What was learned, on its way to a shard, and the shard's search by it."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from functools import cache, partial

import numpy as np

from coloseek.errors import InvalidInputError, about
from coloseek.limits import DEFAULT_TOP, MAX_QUERY_LEAVES, check_limit
from coloseek.types.boxes import check_inside
from coloseek.v1.feedback_pb2 import Judgement, Lesson
from coloseek.v1.query_pb2 import Query
from coloseek.v1.query_service_pb2 import SearchRequest
from coloseek.wire import box_from_wire
from coloseek.wire.arrays import array_from_wire, array_to_wire
from coloseek_engine.arrays import Array, Floats
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.deadline import Deadline
from coloseek_engine.feedback.category import Estimate
from coloseek_engine.feedback.grouping import Zoom
from coloseek_engine.feedback.guided import Everywhere, Guide, GuidedSearch
from coloseek_engine.feedback.target import Posterior
from coloseek_engine.feedback.views import JudgedMatcher
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.matcher import Matcher
from coloseek_engine.search.algebra import Formula, Leaf, named_leaves, with_leaves
from coloseek_engine.search.ranking import Ranking, search
from coloseek_engine.segment import RowMask
from coloseek_engine.snapshot import Snapshot
from coloseek_services.query.dialogue import limits
from coloseek_services.query.examples import ExampleReader
from coloseek_services.query.formulas import build_formula, measure
from coloseek_services.query.leaves import read_leaf
from coloseek_services.query.paging import id_hashes

_GUIDES: dict[str, type[Estimate | Posterior | Zoom]] = {"Estimate": Estimate, "Posterior": Posterior, "Zoom": Zoom}


def guide_to_wire(guide: Estimate | Posterior | Zoom, leaves: Iterable[int] = ()) -> Lesson:
    arrays = {field.name: array_to_wire(getattr(guide, field.name)) for field in fields(guide)}
    return Lesson(guide=Lesson.Guide(kind=type(guide).__name__, arrays=arrays, leaves=leaves))


def rank(
    snapshot: Snapshot | None,
    hashes: Array,
    request: SearchRequest,
    reader: ExampleReader,
    allowed: RowMask | None,
    deadline: Deadline,
) -> Ranking:
    """One shard's answer to a request that has a lesson."""
    lesson, top, formula = request.lesson, request.top or DEFAULT_TOP, None
    check_limit(len(lesson.views), MAX_QUERY_LEAVES, "leaves in one lesson")
    confirmed = [_confirmed(one.confirmed, snapshot, hashes) for one in lesson.views] if snapshot else []
    if request.HasField("query") or not lesson.HasField("guide"):
        formula = build_formula(request.query, reader, snapshot.model if snapshot else None, deadline)
    if snapshot is None:
        return Ranking([], complete=True)
    if formula and not lesson.HasField("guide"):
        formula = _with_views(formula, lesson.views, confirmed, snapshot, reader)
        return search(
            snapshot, formula, top, allowed, deadline, min_score=request.min_score, occurrences=request.occurrences
        )
    if formula:
        steered = [leaf for number in lesson.guide.leaves for leaf in _forms(formula, number)]
        formula = with_leaves(formula, {leaf: Leaf(Everywhere()) for leaf in steered})
    guide = _guide_from_wire(lesson.guide, snapshot)
    return GuidedSearch(snapshot, hashes, guide, formula, deadline).run(top, allowed, request.min_score)


def _guide_from_wire(message: Lesson.Guide, snapshot: Snapshot) -> Guide:
    """Any caller can send a lesson, so it is tried on one image first."""
    arrays = {name: array_from_wire(array) for name, array in message.arrays.items()}
    check_limit(sum(len(it) for it in arrays.values() if it.ndim == 2), limits.MAX_CENTERS, "vectors in one lesson")
    try:
        guide = _GUIDES[message.kind](**arrays)
        with np.errstate(all="raise", under="ignore"):
            guide.scores(snapshot.segments[0][FEATURES].vectors[:1], np.array([0.5])).reshape(())
    except (KeyError, TypeError, ValueError, IndexError, ArithmeticError):
        raise InvalidInputError("the lesson is malformed; send feedback instead") from None
    return guide


def _forms(formula: Formula, number: int) -> list[Leaf]:
    named = named_leaves(formula)
    if number >= len(named):
        raise InvalidInputError(f"the lesson is about leaf {number}, which the query does not have")
    return named[number]


def _with_views(
    formula: Formula,
    views: Sequence[Lesson.Views],
    confirmed: Sequence[dict[int, Floats | None]],
    snapshot: Snapshot,
    reader: ExampleReader,
) -> Formula:
    examples = sum(measure(it.look_alikes).examples for it in views if it.HasField("look_alikes"))
    check_limit(examples, limits.WRONG_VIEWS, "examples in one lesson")

    def prepare(query: Query) -> Matcher:
        with about("a box that was judged wrong"):
            return read_leaf(query, reader)(snapshot.model, Reflection())

    changes = {}
    for one, rows in zip(views, confirmed, strict=True):
        is_doubted = one.look_alikes.WhichOneof("kind") in ("like", "pattern")
        look_alikes = cache(partial(prepare, one.look_alikes)) if is_doubted else None
        for leaf in _forms(formula, one.leaf):
            judged = JudgedMatcher(leaf.matcher, look_alikes, {} if leaf.mirrored else rows)
            changes[leaf] = replace(leaf, matcher=judged)
    return with_leaves(formula, changes)


def _confirmed(judgements: Sequence[Judgement], snapshot: Snapshot, hashes: Array) -> dict[int, Floats | None]:
    boxes = {it.image_id: box_from_wire(it.box) if it.HasField("box") else None for it in judgements}
    found: dict[int, Floats | None] = {}
    for row in np.flatnonzero(np.isin(hashes, id_hashes(boxes)) & snapshot.live).tolist():
        box, size = boxes.get(snapshot.ids[row]), np.tile(snapshot.sizes[row], 2)
        if box:
            with about(f"the judgement of {snapshot.ids[row]!r}"):
                check_inside(box, *snapshot.sizes[row].tolist())
        found[row] = np.clip(np.array([box.x, box.y, box.right, box.bottom]) / size, 0, 1) if box else None
    return found
