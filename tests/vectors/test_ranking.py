"""`nearest` in the engine, against numpy."""

import threading
from dataclasses import dataclass

import numpy as np
import pytest

from benchmarks.vectors import embeddings, snapshot_of
from coloseek_engine.channels.vectors import graphs
from coloseek_engine.channels.vectors.column import VectorColumn
from coloseek_engine.channels.vectors.matcher import NearestMatcher
from coloseek_engine.matcher import Matcher, best_rows, whole_images
from coloseek_engine.search.algebra import AtLeast, Leaf, Not
from coloseek_engine.search.ranking import search

POINTS, QUERIES = embeddings(3_000, 37)
REFERENCES = {
    "cosine": lambda points, query: points @ query / np.linalg.norm(points, axis=1),
    "dot": lambda points, query: points @ query,
    "euclidean": lambda points, query: -np.linalg.norm(points - query, axis=1),
}


def columns_of(points):
    return [VectorColumn(np.arange(len(part)), part) for part in np.array_split(points, 2)]


def rows(ranking):
    return [int(hit.image_id) for hit in ranking.hits]


@dataclass
class Thing(Matcher):
    """A costly leaf whose scores are given."""

    scores: np.ndarray
    scored: int = 0

    def propose(self, snapshot, allowed, limit):
        return best_rows(self.scores, allowed, limit)

    def score(self, snapshot, candidates):
        self.scored += len(candidates)
        return whole_images(self.scores[candidates])


@pytest.mark.parametrize("size", [1e-30, 1, 1e30])
@pytest.mark.parametrize("measure", REFERENCES)
def test_the_ranking_is_exact_for_numbers_of_any_size(measure, size):
    random = np.random.default_rng(0)
    points = (POINTS * random.uniform(0.5, 2, (len(POINTS), 1)) * size).astype(np.float32)
    columns, allowed = columns_of(points), random.random(len(points)) < 0.7
    snapshot, everything = snapshot_of(columns), np.arange(len(points))
    for query in QUERIES["text"][:5].astype(float) * size:
        matcher = NearestMatcher(query, measure, columns)
        truth = np.where(allowed, REFERENCES[measure](points.astype(float), query), -np.inf)
        assert rows(search(snapshot, matcher, 10, allowed)) == list(np.argsort(-truth)[:10])
        scores = matcher.scan(snapshot, everything)
        assert (scores >= 0).all() and (scores <= matcher.bounds(snapshot, everything)).all() and (scores <= 1).all()


@pytest.mark.parametrize("top", [1, 10])
@pytest.mark.parametrize("shown_in", [3, 1_000])
@pytest.mark.parametrize("shape", ["and", "or", "and not"])
def test_beside_a_thing_the_nearest_of_all_that_show_it_come_first(shape, shown_in, top):
    random, columns = np.random.default_rng(1), columns_of(POINTS)
    shows = random.permutation(len(POINTS)) < shown_in
    thing = Thing(np.where(shows, random.uniform(0.9, 1, len(shows)), random.uniform(0, 0.1, len(shows))))
    words, snapshot = NearestMatcher(QUERIES["text"][0], "cosine", columns), snapshot_of(columns)
    near = words.scan(snapshot, np.arange(len(POINTS)))
    formula, truth = {
        "and": (AtLeast(2, [Leaf(words), Leaf(thing)]), np.minimum(near, thing.scores)),
        "or": (AtLeast(1, [Leaf(words), Leaf(thing)]), np.maximum(near, thing.scores)),
        "and not": (AtLeast(2, [Leaf(words), Not(Leaf(thing))]), np.minimum(near, 1 - thing.scores)),
    }[shape]
    assert rows(search(snapshot, formula, top)) == list(np.argsort(-truth)[:top])
    assert thing.scored < 300


def test_a_column_that_is_searched_often_gets_a_graph_which_finds_the_same(monkeypatch):
    monkeypatch.setattr(graphs, "LEAST_ENTRIES", 100)
    monkeypatch.setattr(graphs, "SCANS_BEFORE", 50)
    entry_of = np.random.default_rng(2).permutation(np.append(np.arange(len(POINTS)), [-1] * 500))
    column = VectorColumn(entry_of, POINTS * np.arange(1, len(POINTS) + 1, dtype=np.float32)[:, None])
    snapshot, allowed = snapshot_of([column]), np.arange(len(entry_of)) % 5 > 0

    def answers():
        return [search(snapshot, NearestMatcher(it, "cosine", [column]), 10, allowed).hits for it in QUERIES["text"]]

    scanned = answers()
    for thread in threading.enumerate():
        if thread.name == "graph":
            thread.join()
    assert graphs.graph_of(column)
    assert np.mean([hit in exact for exact, walked in zip(scanned, answers(), strict=True) for hit in walked]) >= 0.98
