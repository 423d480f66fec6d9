import cv2
import numpy as np
from skimage import data

from coloseek.types.placement import PARTS
from coloseek_engine.search.like import Example, LikeMatcher
from coloseek_engine.search.ranking import score_rows
from coloseek_engine.search.spatial.predicates import part_matcher
from tests.numeric.test_search import FACE, cut, with_pictures


def test_only_an_image_that_shows_a_thing_twice_is_searched_again(model, rows, scenes):
    face = cv2.resize(cut(data.astronaut(), FACE), (110, 110))
    once = np.hstack(scenes[:2]).repeat(2, axis=0)
    once[30:140, 20:130] = face
    twice = once.copy()
    twice[340:450, 500:610] = face
    matcher, first = LikeMatcher(model, [Example(face)]), np.array([0])
    for wall, is_twice in (once, False), (twice, True):
        snapshot = with_pictures(model, rows[:1], wall)
        assert matcher.repeats(snapshot, first).tolist() == [is_twice]
        top, bottom = (score_rows(snapshot, part_matcher(matcher, PARTS[it]), first)[0] for it in ("top", "bottom"))
        assert (top.score >= 0.5, bottom.score >= 0.5) == (True, is_twice)
