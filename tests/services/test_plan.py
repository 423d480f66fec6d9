import math
import random
from dataclasses import replace

import pytest

from coloseek_services.catalog.collections import Collection
from coloseek_services.catalog.models import ModelEntry, Training
from coloseek_services.catalog.segments import SegmentEntry
from coloseek_services.catalog.state import Backlog, CollectionState, Index
from coloseek_services.runtime.worker import kind_name
from coloseek_services.scheduler.plan import (
    BATCH,
    LARGE_MERGES,
    MAX_SEGMENT,
    SMALL_MERGES,
    due_merge,
    is_training_due,
    plan,
)


def state(live=(), extracted=0, uploaded=0, trained_on=None, idle=0.0, awaited=False, rebuilds=0):
    """Writes get their versions in the order live, extracted, uploaded."""
    last = sum(live) + extracted + uploaded
    segments = [SegmentEntry(number, "", rows, rows, 0) for number, rows in enumerate(live)]
    collection = Collection(1, "default", 1, 0, 0, last, last if awaited else 0, 0, rebuilds, writes=last)
    model = trained_on and ModelEntry(
        1, "", 0, True, collection.recipe, Training(min(trained_on, 200), 200, trained_on, 0, trained_on)
    )
    return CollectionState(
        now=idle,
        collection=collection,
        uploaded=Backlog(uploaded, 0, last - uploaded + 1, 0) if uploaded else Backlog(),
        extracted=Backlog(extracted, 0, sum(live) + 1, 0, extracted) if extracted else Backlog(),
        extracted_by_shard={0: Backlog(extracted, 0, sum(live) + 1, 0, extracted)} if extracted else {},
        blocks=[0] if uploaded else [],
        indexes=[Index(model, segments)] if model else [],
        images=sum(live),
    )


def still_written(given):
    return replace(given, collection=replace(given.collection, written_at=given.now))


@pytest.mark.parametrize(
    ("given", "due"),
    [
        (state(idle=math.inf), ""),
        (state(extracted=1, awaited=True), "train"),
        (state(extracted=1, idle=0.5), "train"),
        # An import is trained on once: not while it is decoded, nor in a short pause, unless it is very large.
        (state(extracted=500, uploaded=500, idle=60, awaited=True), "extract"),
        (state(extracted=500, idle=1), ""),
        (state(extracted=500, idle=5), "train"),
        (state(extracted=BATCH, uploaded=500), "extract train"),
        # Or unless all of it has arrived, and its sample is decoded.
        (replace(state(extracted=500, uploaded=500, awaited=True), undecoded_sample=[]), "extract train"),
        (replace(state(extracted=500, uploaded=500, awaited=True), undecoded_sample=[600]), "extract"),
        (replace(state(extracted=500, uploaded=500, idle=1), undecoded_sample=[]), "extract"),
        # Nor is it indexed under a model that is about to be replaced, though a few images are.
        (state([5], extracted=500, trained_on=5, awaited=True), "train"),
        (state([5], extracted=5, trained_on=5, awaited=True), "train index"),
        (state([150], extracted=20, trained_on=150, awaited=True), "index"),
        (state([150], extracted=50, trained_on=150, awaited=True), "train"),
        (state([50], uploaded=1, trained_on=5), "extract train"),
        (state([200], extracted=900, trained_on=200, awaited=True), "train"),
        # Under steady writes, they wait only so long for the next model.
        (still_written(state([1], extracted=400, trained_on=200, idle=5)), ""),
        (still_written(state([1], extracted=400, trained_on=200, idle=20)), "train index"),
        # A larger collection keeps its model until an eighth is new, and during an import until three quarters are.
        (state([2000], extracted=900, trained_on=2000, awaited=True), "index"),
        (state([2250], trained_on=2000, idle=5), ""),
        (state([2300], trained_on=2000, idle=5), "train"),
        (state([7900], uploaded=900, trained_on=2000), "extract"),
        (state([8100], uploaded=900, trained_on=2000), "extract train"),
        (state([900], trained_on=200, rebuilds=1), "train"),
        (state(trained_on=200, rebuilds=1), ""),
        # A trickle is gathered briefly, and an import into large segments.
        (state([900], extracted=3, trained_on=900), ""),
        (state([900], extracted=3, uploaded=2, trained_on=900, idle=0.3), "extract index"),
        (state([900], extracted=300, uploaded=900, trained_on=900, idle=5), "extract"),
        (state([900, 900], trained_on=1800), ""),
        (state([900, 900], trained_on=1800, idle=5), "merge"),
        (state([900, 9], trained_on=900, idle=5), ""),
        (state([MAX_SEGMENT, MAX_SEGMENT], trained_on=2 * MAX_SEGMENT, idle=5), ""),
    ],
)
def test_what_is_due(given, due):
    assert " ".join(map(kind_name, plan(given))) == due


def test_writes_to_another_collection_are_no_reason_to_train():
    own = state([6], trained_on=5, idle=5)
    assert plan(replace(own, collection=replace(own.collection, last_version=10**6))) == []


@pytest.mark.parametrize("seed", range(12))
def test_retraining_indexes_at_most_eight_images_a_write_and_one_a_delete(seed):
    rng, images, writes, deletes, reindexed = random.Random(seed), 200, 200, 0, 0
    whole, training = state([images], trained_on=images), Training(200, 200, writes, 0, images)
    chances = [rng.random() for _ in range(3)]
    for _ in range(2000):
        kind, count = rng.choices(["add", "replace", "delete"], chances)[0], rng.randint(1, 60)
        if kind == "delete":
            count = min(count, images - 1)
            images, deletes = images - count, deletes + count
        else:
            images, writes = images + count * (kind == "add"), writes + count
        index = Index(replace(whole.indexes[0].model, training=training), [])
        now = replace(
            whole, now=math.inf, collection=replace(whole.collection, writes=writes), indexes=[index], images=images
        )
        if is_training_due(now):
            training, reindexed = Training(min(images, 200), 200, writes, 0, images), reindexed + images
        assert writes - training.seen_writes < max(32, images / 8)
    assert 0 < reindexed <= 8 * writes + deletes


def test_merges_go_by_the_bytes_of_large_pictures():
    whole = state([3000, 3000], trained_on=6000, idle=5)
    for size, due in ((3000 * 25_000, ["merge"]), (3000 * 250_000, [])):
        segments = [replace(segment, size=size) for segment in whole.indexes[0].segments]
        assert list(map(kind_name, plan(replace(whole, indexes=[Index(whole.indexes[0].model, segments)])))) == due


def test_a_segment_with_many_dead_rows_is_rewritten():
    whole = state([1000], trained_on=1000)
    for live_rows, is_due in ((800, False), (600, True)):
        segment = replace(whole.indexes[0].segments[0], live_rows=live_rows)
        assert bool(plan(replace(whole, indexes=[replace(whole.indexes[0], segments=[segment])]))) == is_due


@pytest.mark.parametrize(("largest_batch", "idle", "most_rewrites"), [(30, 0, 10), (3000, 0, 3), (30, 5, 20)])
def test_merging_keeps_few_segments_and_rewrites_an_image_seldom(largest_batch, idle, most_rewrites):
    rng, sizes, rewritten = random.Random(0), [], 0
    while sum(sizes) < 30_000:
        sizes.append(rng.randint(1, largest_batch))
        for lane in (SMALL_MERGES, LARGE_MERGES) * 3:
            if choice := due_merge(state(sizes, trained_on=200, idle=idle), lane):
                merged = {segment.id: segment.rows for segment in choice[1]}
                sizes = [rows for number, rows in enumerate(sizes) if number not in merged] + [sum(merged.values())]
                rewritten += sizes[-1]
        assert len(sizes) <= 18 and max(sizes) <= MAX_SEGMENT
    assert rewritten <= most_rewrites * sum(sizes)
