import numpy as np
import pytest

from coloseek_engine.arrays import group, pack, unpack
from coloseek_engine.channels.shape.channel import SHAPE
from coloseek_engine.channels.windows.neighbors import find_neighbors, image_neighbors
from coloseek_engine.channels.windows.table import grid_of, pack_places, unpack_place, windows_of
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.kernels.nibbles import widen
from coloseek_engine.model import Model, grow_model
from coloseek_engine.recipe import describe
from coloseek_engine.search.like import LikeMatcher, proposal
from coloseek_engine.search.like.example import Example, prepare
from coloseek_engine.segment import build_segment, encode_image, merge_segments
from tests.numeric.snapshots import segment_of, snapshot_of


@pytest.mark.parametrize(
    ("size", "error"), [((1, 1), 0.01), ((640, 480), 0.35), ((2560, 2560), 1.5), ((480, 41000), 3.3), ((65000, 1), 1.7)]
)
def test_places_survive_packing(size, error):
    rng = np.random.default_rng(0)
    sides, centers = 16 * 2 ** (rng.integers(-6, 20, 200) / 2), np.vstack([size, rng.uniform(0, size, (199, 2))])
    places = np.column_stack([centers, sides, rng.uniform(-1, 7, 200)]).astype(np.float32)
    for (x, y, side, angle), packed in zip(places, pack_places(places, np.array(size, np.uint16)), strict=True):
        center, frame = unpack_place(packed, grid_of(complex(*size)))
        assert abs(center - complex(x, y)) < error
        assert abs(frame / (side * np.exp(1j * angle)) - 1) < 0.05


def test_an_image_gets_its_own_windows_back(model, rows):
    table = segment_of(model, rows)[SHAPE]
    for number in (0, 57, 119):
        (cells, codes, places), row = windows_of(table, number), group("shape", rows[number])
        np.testing.assert_equal(table.row(number), row)
        np.testing.assert_array_equal(cells, model[SHAPE].lists.cells[row["lists"]])
        np.testing.assert_array_equal(codes, widen(row["codes"]))
        np.testing.assert_array_equal(places, row["places"])
        assert (table.rows[table.slots[table.starts[number] : table.starts[number + 1]]] == number).all()


def test_a_merge_equals_building_the_kept_rows(model, rows):
    keep = np.random.default_rng(0).random(70) < 0.6
    parts = [(segment_of(model, rows[:60]), keep[:60]), (segment_of(model, rows[60:70]), keep[60:])]
    assert pack(merge_segments(model, parts)) == pack(build_segment(model, [rows[n] for n in np.flatnonzero(keep)]))


def neighbors_of(model, probes, segments, allowed):
    masks = np.split(allowed, np.cumsum([segment.rows for segment in segments])[:-1])
    parts = zip((segment[SHAPE] for segment in segments), masks, strict=True)
    return find_neighbors(model[SHAPE].lists, parts, probes.blocks, probes.floors, 4, 5)[0]


def test_neighbors_do_not_depend_on_how_rows_are_split_into_segments(model, rows, scenes):
    probes, everything = prepare(model, Example(scenes[40])).probes[0], np.ones(len(rows), bool)
    whole, split = (
        neighbors_of(model, probes, [segment_of(model, part) for part in parts], everything)
        for parts in ([rows], [rows[:1], rows[1:50], rows[50:]])
    )
    assert len(whole) > 100
    np.testing.assert_array_equal(*(np.sort(found[["probe", "cosine"]]) for found in (whole, split)))


def test_routing_finds_most_close_neighbors(model, rows, scenes):
    segment, probes = segment_of(model, rows), prepare(model, Example(scenes[40])).probes[0]
    own = image_neighbors(windows_of(segment[SHAPE], 40), 40, probes.blocks, probes.floors)[0]
    close = np.unique(own["probe"][own["cosine"] > 0.85])
    found = neighbors_of(model, probes, [segment], np.ones(segment.rows, bool))
    assert len(close) > 50
    assert np.isin(close, found["probe"][found["row"] == 40]).mean() > 0.85


@pytest.mark.parametrize("count", [1, 250], ids=["row by row", "through lists"])
def test_only_allowed_rows_are_neighbors(model, rows, scenes, count):
    segment, probes = segment_of(model, rows * 3), prepare(model, Example(scenes[40])).probes[0]
    allowed = np.random.default_rng(1).permutation(segment.rows) < count
    found = neighbors_of(model, probes, [segment], allowed)
    assert len(found) > 20 and allowed[found["row"]].all()


def test_only_the_best_neighbors_are_kept_even_among_copies(model, rows, scenes):
    probes, table = prepare(model, Example(scenes[40])).probes[0], segment_of(model, rows[30:50] * 7)[SHAPE]
    few, every = (
        find_neighbors(model[SHAPE].lists, [(table, np.ones(140, bool))], probes.blocks, probes.floors, 3, most)[0]
        for most in (10, 1000)
    )
    assert len(every) > 2 * len(few)
    for probe in range(0, len(probes.floors), 7):
        kept, found = (np.sort(it["cosine"][it["probe"] == probe]) for it in (few, every))
        np.testing.assert_array_equal(kept, found[-10:])


def test_grown_lists_change_no_score_and_a_crowd_hides_no_picture(model, rows, scenes, monkeypatch):
    pictures = [Picture(pixels) for pixels in scenes[:100]]
    described = list(map(describe, pictures))
    grown = Model(unpack(pack(grow_model(model, zip(pictures, described, strict=True)).arrays)))
    assert len(grown[SHAPE].lists) > 1.5 * len(model[SHAPE].lists)
    before, after = snapshot_of(model, rows[:100]), snapshot_of(grown, [encode_image(grown, it) for it in described])
    monkeypatch.setattr(proposal, "CROWD", 100)
    for number in (7, 40, 99):
        example = Example(scenes[number][20:140, 30:150])
        old, new = (LikeMatcher(it.model, [example]).score(it, np.array([number, 3])).scores for it in (before, after))
        assert new == pytest.approx(old, abs=1e-4)
        assert proposal.promise(prepare(grown, example).probes, after, after.live, 5).argmax() == number
