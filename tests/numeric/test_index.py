import numpy as np
import pytest

from coloseek.arrays import pack
from coloseek.index import lists
from coloseek.index.building import build_segment, merge_segments
from coloseek.index.neighbors import Neighbors, image_neighbors
from coloseek.index.places import pack_places, unpack_place
from coloseek.index.segment import windows_of
from coloseek.search.like.example import prepare
from tests.numeric.snapshots import segment_of


def test_places_survive_packing():
    rng = np.random.default_rng(0)
    sides = 16 * 2 ** (rng.integers(0, 16, 200) / 2)
    places = np.column_stack([rng.uniform(0, 640, (200, 2)), sides, rng.uniform(-1, 7, 200)]).astype(np.float32)
    for (x, y, side, angle), packed in zip(places, pack_places(places, 640), strict=True):
        center, frame = unpack_place(packed, 640)
        assert abs(center - complex(x, y)) < 0.25
        assert abs(frame / (side * np.exp(1j * angle)) - 1) < 0.05


def test_an_image_gets_its_own_windows_back(model, rows):
    table = segment_of(model, rows).tables["shape"]
    for number in (0, 57, 119):
        cells, codes, slots = windows_of(table, number)
        for name, found in (("cells", cells), ("codes", codes), ("places", table.places[slots])):
            np.testing.assert_array_equal(found, rows[number][f"shape/{name}"])
        assert (table.rows[slots] == number).all()


def test_a_merge_equals_building_the_kept_rows(model, rows):
    keep = np.random.default_rng(0).random(70) < 0.6
    parts = [(segment_of(model, rows[:60]), keep[:60]), (segment_of(model, rows[60:70]), keep[60:])]
    assert pack(merge_segments(model, parts)) == pack(build_segment(model, [rows[n] for n in np.flatnonzero(keep)]))


def neighbors_of(probes, segment, allowed):
    neighbors = Neighbors("shape", probes.vectors, probes.blocks, probes.floors, 5)
    neighbors.scan(segment, 0, allowed, 4)
    return neighbors.by_row(segment.rows)[0]


@pytest.mark.parametrize("graph, most_branches", [(False, 384), (True, 384), (False, 8)])
def test_routing_finds_most_close_neighbors(model, rows, scenes, monkeypatch, graph, most_branches):
    monkeypatch.setattr(lists, "LEAST_FOR_GRAPH", 1 if graph else 10**6)
    monkeypatch.setattr(lists, "_MOST_BRANCHES", most_branches)
    segment, probes = segment_of(model, rows), prepare(model, scenes[40]).probes["shape"]
    assert (segment.lists["shape"].graph is not None) == graph
    close = np.flatnonzero(image_neighbors(segment.tables["shape"], 40, probes.blocks, probes.floors)[1] > 0.85)
    found = neighbors_of(probes, segment, np.ones(segment.rows, bool))
    assert len(close) > 50
    assert np.isin(close, found["probe"][found["row"] == 40]).mean() > 0.85


@pytest.mark.parametrize("share", [0.03, 0.7])
def test_only_allowed_rows_are_neighbors(model, rows, scenes, share):
    allowed = np.random.default_rng(1).random(len(rows)) < share
    found = neighbors_of(prepare(model, scenes[40]).probes["shape"], segment_of(model, rows), allowed)
    assert len(found) > 100 and allowed[found["row"]].all()
