"""What was learned, as it is passed to the shards, and a shard's ranking by it."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from coloseek.errors import about
from coloseek.query import tree
from coloseek.types.boxes import Box, check_inside
from coloseek.types.hits import SURE_SCORE
from coloseek_engine.arrays import Floats
from coloseek_engine.feedback.category import Estimate, Sway
from coloseek_engine.feedback.grouping import Zoom
from coloseek_engine.feedback.guided import Constant, GuidedSearch
from coloseek_engine.feedback.target import Posterior
from coloseek_engine.feedback.views import JudgedMatcher
from coloseek_engine.imaging.reflection import Reflection
from coloseek_engine.matcher import Matcher
from coloseek_engine.search.algebra import Formula, Leaf, best_case, named_leaves, with_leaves
from coloseek_engine.search.leaves import read_leaf
from coloseek_engine.search.ranking import Ranking
from coloseek_engine.search.shard import Shard, Task


@dataclass(frozen=True)
class Mark:
    """A judgement that has been checked."""

    image_id: str
    level: int  # from -2 to 2
    box: Box | None = None  # in pixels of the original


@dataclass(frozen=True)
class Views:
    """In object search, what was said of one leaf's thing. Further views of it are added to the leaf itself."""

    leaf: int
    confirmed: tuple[Mark, ...]
    look_alikes: tree.Leaf | None = None


@dataclass(frozen=True)
class Lesson:
    """Either views, or one guide. A guide ranks the images that meet the query's conditions, and gives no boxes."""

    views: tuple[Views, ...] = ()
    estimate: Estimate | None = None
    sway: Sway | None = None
    posterior: Posterior | None = None
    zoom: Zoom | None = None
    replaced: tuple[int, ...] = ()  # the leaves that the guide stands in for
    approved: tuple[str, ...] = ()  # with a sway, the images that go first

    def rank(self, shard: Shard, task: Task) -> Ranking:
        guide, request = self.estimate or self.sway or self.posterior or self.zoom, task.request
        if guide is None:
            return shard.rank(replace(task, formula=self._with_views(shard, task)))
        search = GuidedSearch(task.snapshot, shard.holdings.hashes, guide, deadline=shard.deadline)
        if task.formula and request.query is not None:
            leaves = enumerate(zip(tree.walk(request.query), named_leaves(task.formula), strict=True))
            # What only ranks is no condition, and neither is what the guide stands in for.
            waived = {
                leaf: Leaf(Constant(visit.wanted))
                for number, (visit, forms) in leaves
                for leaf in forms
                if visit.leaf.traits.ranks or number in self.replaced
            }
            search = replace(search, conditions=with_leaves(task.formula, waived))
            if self.sway:
                approved = list(shard.holdings.rows_of(self.approved).values())
                search = replace(search, own_scores=_own_scores(task, task.formula, waived), approved=approved)
        return search.run(request.top, task.allowed, request.min_score)

    def _with_views(self, shard: Shard, task: Task) -> Formula:
        def prepare(look_alikes: tree.Leaf) -> Matcher:
            with about("a box that was judged wrong"):
                return read_leaf(look_alikes, shard.sources)(task.snapshot.model, Reflection())

        assert task.formula
        changes, named = {}, named_leaves(task.formula)
        for one in self.views:
            doubt = None if one.look_alikes is None else cache(partial(prepare, one.look_alikes))
            marks = {mark.image_id: mark for mark in one.confirmed}
            rows = {row: _corners(marks[key], task, row) for key, row in shard.holdings.rows_of(marks).items()}
            for leaf in named[one.leaf]:
                changes[leaf] = replace(leaf, matcher=JudgedMatcher(leaf.matcher, doubt, {} if leaf.mirrored else rows))
        return with_leaves(task.formula, changes)


def _own_scores(task: Task, formula: Formula, waived: dict[Leaf, Leaf]) -> Floats:
    """The query's score on each row. A thing, which is costly to find, counts as there where the conditions need it."""
    rows = np.flatnonzero(task.allowed & task.snapshot.live)
    scan = cache(lambda leaf: leaf.matcher.scan(task.snapshot, rows))

    def scores(of: Formula, if_wanted: float) -> Floats:
        return best_case(of, lambda it, wanted: scan(it) if it.matcher.is_cheap or it in waived else if_wanted * wanted)

    own = np.zeros(len(task.allowed))
    own[rows] = np.where(scores(with_leaves(formula, waived), 0) >= SURE_SCORE, scores(formula, 0), scores(formula, 1))
    return own


def _corners(mark: Mark, task: Task, row: int) -> Floats | None:
    if not (box := mark.box):
        return None
    size = task.snapshot.sizes[row]
    with about(f"the judgement of {mark.image_id!r}"):
        check_inside(box, *size.tolist())
    return np.clip(np.array([box.x, box.y, box.right, box.bottom]) / np.tile(size, 2), 0, 1)
