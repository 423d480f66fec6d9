"""Asking which stored images a photo shows."""

from collections.abc import Iterable

from coloseek.client.calls.base import Calls
from coloseek.limits import MAX_TOP
from coloseek.query.examples import Example, gather_examples
from coloseek.query.searches import Where
from coloseek.types.checks import check_whole
from coloseek.types.files import ImageFile
from coloseek.types.identification import DEFAULT_THINGS, Identification
from coloseek.v1 import query_pb2
from coloseek.v1.identify_pb2 import IdentifyRequest
from coloseek.wire.conditions import where_to_wire
from coloseek.wire.identification import identification_from_wire
from coloseek.wire.records import to_wire
from coloseek.wire.values import ids_to_wire, text_to_wire


class IdentifyCalls(Calls):
    def identify(
        self,
        photo: ImageFile | Example,
        top: int = DEFAULT_THINGS,
        *,
        min_score: float | None = None,
        group_by: str = "",
        where: Where | None = None,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
        min_generation: int = 0,
        allow_partial: bool = False,
        allow_stale: bool = False,
        timeout: float | None = None,
    ) -> Identification:
        """The stored images that are seen in a photo, with their boxes in it. One place shows one thing.

        Without a `min_score` these are the sure hits, or if there are none, the three best guesses.
        Images with the same metadata under the key `group_by` are views of one thing. The rest is as in `search`.
        """
        check_whole(top, MAX_TOP, "top")
        request = IdentifyRequest(
            collection=self.collection,
            photo=to_wire(gather_examples([photo])[0], query_pb2.Example),
            top=top,
            min_score=min_score,
            group_by=text_to_wire(group_by, "a metadata key"),
            where=None if where is None else where_to_wire(where),
            only=None if only is None else query_pb2.Ids(ids=ids_to_wire(only)),
            exclude_ids=ids_to_wire(exclude),
            min_generation=min_generation,
            allow_partial=allow_partial,
            allow_stale=allow_stale,
        )
        return identification_from_wire(self._call(self._stub.Identify, request, self._limit(timeout)))
