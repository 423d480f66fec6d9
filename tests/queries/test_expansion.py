import uuid

import cv2
import numpy as np
import pytest

from coloseek import Client, has_color, like, mirror, similar, stored, within
from coloseek.errors import InvalidInputError
from coloseek.query.phrasing import phrase
from coloseek.query.text import parse
from coloseek.query.tree import walk
from tests.imaging.gallery import PART, photo

THING = like(photo(1), box=PART)


@pytest.fixture(scope="module")
def album(server):
    views = {f"blur {n}": cv2.GaussianBlur(photo(1), (0, 0), n) for n in (2, 3, 4, 6)}
    views |= {"twice": np.hstack([views["blur 2"]] * 2)} | {f"other {n}": photo(n) for n in (0, 2, 3)}
    with Client(server, uuid.uuid4().hex) as client:
        assert not client.add(views, wait=True).failures
        yield client


def seeds_of(result):
    return [it for visit in walk(result.expanded_query, nested=True) for _, it in visit.leaf.pictures if it.max_score]


@pytest.mark.parametrize("query", [THING, mirror(90, THING) & ~has_color("lime"), within(THING, (0, 0, 1, 1))])
def test_no_score_falls_or_passes_its_seeds_and_later_calls_agree(album, query):
    before = {hit.image_id: hit for hit in album.search(query)}
    result = album.search(query, expand=True, exclude=["twice"])
    seeds, after = seeds_of(result), {hit.image_id: hit for hit in result}
    assert 1 <= len(seeds) <= 3 and "twice" not in {*after, *(it.image_id for it in seeds)}
    for image_id, hit in after.items():
        others = [it.max_score for it in seeds if it.image_id != image_id]
        own = before[image_id].leaves[0].score
        assert own <= hit.leaves[0].score <= max([own, *others])
    assert after[seeds[0].image_id] == before[seeds[0].image_id]
    assert album.score(result.expanded_query, after).hits == after

    first = album.search(query, 3, expand=True, exclude=["twice"])
    for options in {"query": query, "expand": True}, {"query": first.expanded_query}:
        assert (
            first.hits + album.search(**options, exclude=["twice"], page_token=first.next_page_token).hits
            == result.hits
        )


def test_a_weak_hit_is_raised_and_each_place_is_listed_once(album):
    result = album.search(THING, expand=True, occurrences=True)
    after = {hit.image_id: hit for hit in result}
    assert after["blur 6"].score > album.score(THING, ["blur 6"]).hits["blur 6"].score
    assert all(after[f"other {n}"].score < 0.5 for n in (0, 2, 3))
    assert len(after["twice"].leaves[0].occurrences) == 2
    text = phrase(result.expanded_query, lambda _: "file")
    assert parse(text, lambda _: THING.examples[0].data) == result.expanded_query


def test_what_cannot_be_expanded_says_so(album):
    assert "nothing to expand" in album.search(has_color("red") & ~THING, expand=True).notes[-1]
    assert "good enough" in album.search(THING, expand=True, only=["other 3"]).notes[-1]
    full = like(*[stored("blur 2", box=(60, 40, 40, 40))] * 32)
    assert album.search(full, expand=True, only=["blur 3"]).expanded_query == full
    with pytest.raises(InvalidInputError, match="only the examples of `like`"):
        similar(stored("twice", max_score=0.5))
