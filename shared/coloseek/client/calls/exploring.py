"""The Client's calls that show a collection as a whole: facets, overview, map, spreading and the dictionary."""

from collections.abc import Iterable, Sequence
from numbers import Integral

from coloseek.client.calls.base import Calls
from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_TOP, check_limit
from coloseek.query.searches import Where
from coloseek.query.tree import Query
from coloseek.types.checks import check_number
from coloseek.types.facets import Facets
from coloseek.types.feedback import (
    Choice,
    DictionaryEntry,
    Group,
    ImageMap,
    Judgements,
    MapLink,
    MapPoint,
    Overview,
    Pair,
    Suggestion,
)
from coloseek.v1 import feedback_pb2 as messages
from coloseek.v1.facet_pb2 import GetFacetsRequest
from coloseek.v1.query_pb2 import Ids
from coloseek.wire.conditions import where_to_wire
from coloseek.wire.feedback import choice_to_wire, feedback_to_wire, listed
from coloseek.wire.records import from_wire
from coloseek.wire.searches import query_to_wire
from coloseek.wire.values import ids_to_wire, text_to_wire


class ExploringCalls(Calls):
    """`query`, `where`, `only`, `exclude` and `zoom` narrow the active set; see docs/feedback.md."""

    def facets(self, *keys: str, where: Where | None = None, top: int = 100, containing: str = "") -> Facets:
        """These keys of the metadata, or all, each with its `top` most frequent values among the images that pass.

        A key's counts leave out the conditions on that key. `containing` lists only the texts that contain it.
        """
        request = GetFacetsRequest(
            collection=self.collection,
            where=where_to_wire(where or {}),
            keys=[text_to_wire(key, "a metadata key") for key in keys],
            top=_count(top, "top"),
            containing=text_to_wire(containing, "containing"),
        )
        return from_wire(self._call(self._stub.GetFacets, request, self._timeout), Facets)

    def overview(
        self,
        groups: int = 12,
        *,
        zoom: Sequence[Choice] = (),
        query: Query | str | None = None,
        judgements: Judgements | None = None,
        pairs: Iterable[Pair] = (),
        where: Where | None = None,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
    ) -> Overview:
        """The active set in groups of similar images. Pass a group's `zoom` to divide that group."""
        zoom = _steps(zoom)
        active = _active(zoom, query, where, only, exclude)
        active.MergeFrom(messages.ActiveSet(feedback=feedback_to_wire(judgements=judgements, pairs=pairs)))
        request = messages.OverviewRequest(collection=self.collection, active=active, groups=_count(groups, "groups"))
        reply = self._call(self._stub.Overview, request, self._timeout)
        shown = tuple(group.image_id for group in reply.groups)
        found = [from_wire(it, Group, zoom=(*zoom, Choice(shown, it.image_id))) for it in reply.groups]
        return Overview(found, reply.images, reply.exact)

    def map_images(
        self,
        count: int = 100,
        *,
        neighbors: int = 2,
        judgements: Judgements | None = None,
        pairs: Iterable[Pair] = (),
        zoom: Sequence[Choice] = (),
        query: Query | str | None = None,
        where: Where | None = None,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
    ) -> ImageMap:
        """Up to `count` active images on a plane, similar ones near each other."""
        request = messages.MapImagesRequest(
            collection=self.collection,
            active=_active(zoom, query, where, only, exclude),
            count=_count(count, "count"),
            neighbors=_count(neighbors, "neighbors", least=0),
            feedback=feedback_to_wire(judgements=judgements, pairs=pairs),
        )
        reply = self._call(self._stub.MapImages, request, self._timeout)
        points = [from_wire(it, MapPoint) for it in reply.points]
        links = [MapLink(points[it.first].image_id, points[it.second].image_id, it.similarity) for it in reply.links]
        return ImageMap(points, links, dict(sorted(reply.weights.items())))

    def spread_labels(
        self,
        *labels: str,
        store: bool = False,
        min_probability: float = 0.5,
        top: int = 1000,
        zoom: Sequence[Choice] = (),
        query: Query | str | None = None,
        where: Where | None = None,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
    ) -> list[Suggestion]:
        """For each label, or all, the `top` active images that lack it and most probably deserve it.

        With `store` they receive it, in place of what was spread before. Given labels never change.
        """
        check_number("min_probability", min_probability, (0, 1))
        spreading = messages.Spreading(
            labels=[text_to_wire(label, "a label") for label in labels],
            active=_active(zoom, query, where, only, exclude),
            min_probability=min_probability,
            top=_count(top, "top"),
        )
        if store:
            storing = messages.SpreadLabelsRequest(collection=self.collection, spreading=spreading)
            found = self._call(self._stub.SpreadLabels, storing, None).suggestions
        else:
            asking = messages.SuggestLabelsRequest(collection=self.collection, spreading=spreading)
            found = self._call(self._stub.SuggestLabels, asking, self._timeout).suggestions
        return [from_wire(it, Suggestion) for it in found]

    def dictionary(self, examples: int = 4) -> list[DictionaryEntry]:
        """Each given label with its typical images, which make a good start for `similar`."""
        request = messages.GetDictionaryRequest(collection=self.collection, examples=_count(examples, "examples"))
        reply = self._call(self._stub.GetDictionary, request, self._timeout)
        return [from_wire(it, DictionaryEntry) for it in reply.entries]


def _count(number: int, name: str, least: int = 1) -> int:
    if isinstance(number, bool) or not isinstance(number, Integral) or number < least:
        raise InvalidInputError(f"{name} must be a whole number of {least} or more, not {number!r}")
    check_limit(number, 10 * MAX_TOP, f"as {name}")
    return int(number)


def _steps(zoom: Sequence[Choice]) -> list[Choice]:
    return listed(zoom, Choice, "zoom is the `zoom` of a group, which is")


def _active(
    zoom: Sequence[Choice],
    query: Query | str | None,
    where: Where | None,
    only: Iterable[str] | None,
    exclude: Iterable[str],
) -> messages.ActiveSet:
    return messages.ActiveSet(
        where=None if where is None else where_to_wire(where),
        only=None if only is None else Ids(ids=ids_to_wire(only)),
        exclude_ids=ids_to_wire(exclude),
        query=None if query is None else query_to_wire(query),
        zoom=map(choice_to_wire, _steps(zoom)),
    )
