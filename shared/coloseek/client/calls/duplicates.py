"""Finding the copies of one picture."""

import time
from collections.abc import Callable, Iterable

from coloseek.client.calls.base import Calls
from coloseek.errors import InvalidInputError
from coloseek.query.searches import Where
from coloseek.types.checks import check_whole
from coloseek.types.duplicates import DuplicateGroup, Duplicates
from coloseek.types.files import ImageFile, read_image
from coloseek.v1.duplicates_pb2 import FindDuplicatesRequest
from coloseek.v1.query_pb2 import Ids
from coloseek.wire.conditions import where_to_wire
from coloseek.wire.records import from_wire
from coloseek.wire.values import ids_to_wire, text_to_wire

_LEAST_SECONDS = 1.0  # that are worth asking for another page


class DuplicateCalls(Calls):
    def duplicates(
        self,
        image: ImageFile | None = None,
        *,
        check: Iterable[str] | None = None,
        since: int = 0,
        where: Where | None = None,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
        progress: Callable[[int, int], object] | None = None,
        page_token: str = "",
        min_generation: int = 0,
        allow_partial: bool = False,
        allow_stale: bool = False,
        timeout: float | None = None,
    ) -> Duplicates:
        """Groups the copies of each picture, the best one first. The largest groups come first.

        It checks every image, or else one new `image`, the stored ids in `check`, or those added `since` a generation.
        `progress` is called with the number checked and the total. After a `timeout`, the result has the groups so far
        and a `next_page_token`. The rest is as in `search`.
        """
        if since:
            check_whole(since, 2**63 - 1, "since")
        request = FindDuplicatesRequest(
            collection=self.collection,
            image=b"" if image is None else read_image(image),
            check=None if check is None else Ids(ids=ids_to_wire(check)),
            since_generation=since,
            where=None if where is None else where_to_wire(where),
            only=None if only is None else Ids(ids=ids_to_wire(only)),
            exclude_ids=ids_to_wire(exclude),
            page_token=text_to_wire(page_token, "a page token"),
            min_generation=min_generation,
            allow_partial=allow_partial,
            allow_stale=allow_stale,
        )
        if image is not None and not request.image:
            raise InvalidInputError("the image is empty")
        start, left, pages = time.monotonic(), timeout, []
        while True:
            pages.append(page := self._call(self._stub.FindDuplicates, request, self._limit(left)))
            if progress:
                progress(page.checked, page.total)
            left = None if timeout is None else timeout - (time.monotonic() - start)
            is_stuck = page.next_page_token == request.page_token
            request.page_token, page.next_page_token = page.next_page_token, ""
            if (
                not request.page_token
                or is_stuck
                or (left is not None and (left < _LEAST_SECONDS or not page.complete))
            ):
                break
        groups = [from_wire(it, DuplicateGroup) for page in pages for it in page.groups]
        return Duplicates(
            sorted(groups, key=lambda group: (-len(group.copies), group.images)),
            page.checked,
            page.total,
            pages[0].generation,
            request.page_token,
            sorted({shard for it in pages for shard in it.missing_shards}),
            page.unknown_keys[:],
            page.notes[:],
        )
