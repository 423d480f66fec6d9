"""What one mark does, to every kind of leaf and under every operator."""

import random

import pytest

from coloseek import above, at_least, has_color, has_label, mirror, pattern, stored
from coloseek.query.registry import LEAVES as KINDS
from coloseek.query.tree import walk
from tests.feedback.fabrics import ids
from tests.queries.test_leaves import LEAVES

EVERY_LEAF = [*LEAVES.values(), pattern(stored("meadow")), has_color("pink", min_share=0.9)]  # the last finds nothing
OPERATORS = {
    "alone": lambda a, b, c: a,
    "and": lambda a, b, c: a & b,
    "or": lambda a, b, c: a | b,
    "not": lambda a, b, c: a & ~b,
    "at least": lambda a, b, c: at_least(2, a, b, c),
    "mirror": lambda a, b, c: mirror(0, a),
}


def test_every_kind_of_leaf_is_tried():
    assert {type(leaf) for leaf in EVERY_LEAF} == set(KINDS)


@pytest.mark.parametrize("operator", OPERATORS)
def test_a_mark_moves_its_own_picture_the_right_way(landscapes, operator):
    rng = random.Random(operator)
    for leaf in EVERY_LEAF:
        query = OPERATORS[operator](leaf, *rng.sample(EVERY_LEAF, 2))
        plain = landscapes.search(query, 20).hits
        place, level = rng.randrange(len(plain)), rng.choice([1, 2])
        marked = plain[place]

        wrong = landscapes.search(query, 20, judgements={marked.image_id: -level})
        assert wrong.hits and marked.image_id not in ids(wrong), query

        right = landscapes.search(query, 20, judgements={marked.image_id: level})
        if marked.image_id not in ids(right):  # only a condition beside a ranking may keep it out
            visits = list(walk(query))
            assert {it.leaf.traits.ranks for it in visits} == {True, False} and marked.score < 0.5, query
        elif right.learned.goal == "object":  # where a new view may raise others further
            assert right.hits[ids(right).index(marked.image_id)].score >= marked.score - 1e-6, query
        else:
            assert ids(right).index(marked.image_id) <= place, query


@pytest.mark.parametrize("query", [has_color("green", min_share=0.3), above("blue", "green"), has_label("place")])
@pytest.mark.parametrize("level", [-2, 2])
def test_marks_reorder_what_a_query_decides_and_change_no_verdict(landscapes, query, level):
    plain = {hit.image_id: hit.score >= 0.5 for hit in landscapes.search(query, 20).hits}
    for marked in next(iter(plain)), next(reversed(plain)):
        found, token = [], ""
        while token or not found:
            page = landscapes.search(query, 3, judgements={marked: level}, page_token=token)
            found, token = found + page.hits, page.next_page_token
        assert [(it.image_id, it.score >= 0.5) for it in sorted(found, key=lambda it: it.image_id)] == sorted(
            it for it in plain.items() if level > 0 or it[0] != marked
        )
        assert [it.score for it in found] == sorted((it.score for it in found), reverse=True)
