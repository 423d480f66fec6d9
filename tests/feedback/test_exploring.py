"""Overview, map, label spreading and the dictionary, through a Client."""

import numpy as np
import pytest

from coloseek import ImageUpdate, Label, Pair, has_color, has_label
from coloseek.errors import InvalidInputError, NotFoundError
from tests.feedback.fabrics import ids, names


def give(client, labels):
    assert not client.update(ImageUpdate(image_id, labels=[label]) for image_id, label in labels.items()).failures


def labels_of(client):
    return {image.id: list(image.labels) for image in client.list_images() if image.labels}


def test_zooming_reaches_every_image_once(fabrics):
    def below(zoom, size):
        overview = fabrics.overview(9, zoom=zoom)
        assert overview.exact
        assert overview.images == sum(group.size for group in overview.groups) == size
        for group in overview.groups:
            yield from (
                below(group.zoom, group.size) if len(overview.groups) > 1 else [group.image_id, *group.sample_ids]
            )

    assert sorted(below((), 54)) == sorted(names(6))


def test_an_overview_shows_each_kind_of_the_active_set(fabrics):
    overview = fabrics.overview(3, query=has_color("blue", min_share=0.5), exclude=["blue-dots-0"])
    assert {group.image_id[:-2]: group.size for group in overview.groups} == {
        "blue-dots": 5,
        "blue-plain": 6,
        "blue-stripes": 6,
    }
    assert all(it[:-2] == group.image_id[:-2] for group in overview.groups for it in group.sample_ids)


def test_a_zoom_outlives_other_groups_but_not_its_own(few):
    own, other, _ = few.overview(3).groups
    few.delete([other.image_id])
    assert few.overview(zoom=own.zoom).images >= own.size
    with pytest.raises(NotFoundError, match="zoom out"):
        few.overview(zoom=other.zoom)


def test_a_map_links_images_of_one_kind(fabrics):
    drawn = fabrics.map_images(neighbors=1)
    assert sorted(point.image_id for point in drawn.points) == sorted(names(6))
    assert {it for link in drawn.links for it in (link.first, link.second)} == set(names(6))
    assert all(link.first[:-2] == link.second[:-2] and link.similarity > 0.5 for link in drawn.links)
    assert len(fabrics.map_images(7).points) == 7
    dragged = fabrics.map_images(only=["red-dots-0"], pairs=[Pair("red-dots-0", "red-plain-0")])
    assert (len(dragged.points), dragged.links) == (1, [])
    assert dragged.weights["color"] > 1


def test_labels_spread_on_request_and_never_over_given_ones(few):
    give(
        few,
        {"red-dots-0": Label("cloth/poppy"), "blue-plain-0": Label("cloth/sky"), "blue-plain-1": Label("cloth/sky")},
    )
    give(few, {"red-dots-2": Label("cloth/poppy", 0.6)})
    given, suggested = labels_of(few), few.spread_labels()
    assert [(it.image_id, it.label) for it in suggested] == [
        ("red-dots-1", "cloth/poppy"),
        ("blue-plain-2", "cloth/sky"),
    ]
    assert {it.image_id for it in few.spread_labels("Cloth")} >= {"red-dots-1", "blue-plain-2"}
    assert labels_of(few) == given

    assert few.spread_labels(store=True) == suggested == few.spread_labels(store=True)
    spread = {it.image_id: [Label(it.label, it.probability, spread=True)] for it in suggested}
    assert labels_of(few) == given | spread
    assert ids(few.search(has_label("cloth/sky"), min_score=0.5))[2:] == ["blue-plain-2"]
    assert few.map_images(only=["red-dots-1"]).points[0].labels == {"cloth/poppy": suggested[0].probability}

    entries = {it.label: (it.images, {one[:-2] for one in it.typical_ids}) for it in few.dictionary(2)}
    assert entries == {
        "cloth": (4, {"blue-plain", "red-dots"}),
        "cloth/poppy": (2, {"red-dots"}),
        "cloth/sky": (2, {"blue-plain"}),
    }


def test_spreading_again_replaces_what_was_spread_within_the_active_set(few):
    give(few, {"red-dots-0": Label("poppy")})
    few.spread_labels(store=True, min_probability=0.1)
    assert {"red-dots-1", "red-dots-2"} <= labels_of(few).keys()
    few.update([ImageUpdate("red-dots-0", remove_labels="poppy")])
    assert few.spread_labels(store=True, where={"number": 1}) == []
    assert labels_of(few).keys() & {"red-dots-1", "red-dots-2"} == {"red-dots-2"}


def test_a_spread_label_that_is_removed_does_not_return_until_that_is_forgotten(few):
    give(few, {"red-dots-0": Label("cloth/poppy")})
    few.spread_labels(store=True, min_probability=0.1)
    few.update([ImageUpdate("red-dots-1", remove_labels="cloth")])
    few.spread_labels(store=True, min_probability=0)
    assert labels_of(few)["red-dots-1"] == [Label("cloth/poppy", 0)]
    few.update([ImageUpdate("red-dots-1", remove_labels="cloth")])
    assert "red-dots-1" in {it.image_id for it in few.spread_labels(min_probability=0.1)}


def test_labels_spread_within_a_group(few):
    give(few, {"red-dots-0": Label("poppy")})
    group = few.overview(3).groups[0]
    members = {point.image_id for point in few.map_images(zoom=group.zoom).points} - {"red-dots-0"}
    assert {it.image_id for it in few.spread_labels(min_probability=0, zoom=group.zoom)} == members


def test_bad_requests_name_their_cause(fabrics):
    with pytest.raises(NotFoundError, match="no image has the label 'cat'"):
        fabrics.spread_labels("cat")
    with pytest.raises(InvalidInputError, match="from 0 to 1"):
        fabrics.spread_labels(min_probability=float("nan"))
    with pytest.raises(InvalidInputError, match="limit of 500"):
        fabrics.map_images(501)
    with pytest.raises(InvalidInputError, match="1 or more"):
        fabrics.overview(0)


def test_counts_and_zooms_are_checked(fabrics):
    group = fabrics.overview(np.int64(3)).groups[0]
    assert fabrics.overview(zoom=iter(group.zoom)) == fabrics.overview(zoom=group.zoom)
    for wrong, cause in ({"groups": True}, "whole number"), ({"zoom": group}, "`zoom` of a group"):
        with pytest.raises(InvalidInputError, match=cause):
            fabrics.overview(**wrong)
