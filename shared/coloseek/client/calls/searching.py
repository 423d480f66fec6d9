"""Searching and scoring."""

from collections.abc import Iterable
from functools import partial

from coloseek.client.calls.base import Calls
from coloseek.client.calls.images import ImageCalls
from coloseek.client.connection import Connection
from coloseek.errors import ColoSeekError
from coloseek.query.examples import Example
from coloseek.query.searches import Search, Where
from coloseek.query.tree import Query
from coloseek.types.feedback import Choice, Goal, Judgements, Pair
from coloseek.types.files import ImageFile
from coloseek.types.hits import ScoreResult, SearchResult
from coloseek.types.images import Thumbnail
from coloseek.wire import searches as wire_queries

_PICTURE_SECONDS = 10.0


class SearchCalls(Calls):
    def search(
        self,
        query: Query | ImageFile | Example | None = None,
        top: int = 10,
        *,
        where: Where | None = None,
        only: Iterable[str] | None = None,
        exclude: Iterable[str] = (),
        min_score: float = 0.0,
        page_token: str = "",
        occurrences: bool = False,
        with_metadata: bool = False,
        expand: bool = False,
        min_generation: int = 0,
        allow_partial: bool = False,
        allow_stale: bool = False,
        goal: Goal | None = None,
        judgements: Judgements | None = None,
        choices: Iterable[Choice] = (),
        pairs: Iterable[Pair] = (),
        finish: bool = False,
        timeout: float | None = None,
    ) -> SearchResult:
        """The best hits, one per image. With a `timeout`, the server stops early rather than miss it.

        `where` filters by metadata, and `only` and `exclude` by id. Query text is read as `coloseek.parse` does,
        and an image stands for `like(image)`.
        `with_metadata` gives each hit its `metadata` and `location`. `expand` searches again from the best hits.
        With `allow_partial`, a shard that cannot be reached is named in the result and is no error.
        With `allow_stale`, a replica that has lost its catalog answers, though it may have missed a delete.

        Feedback is all that the user has said so far: `judgements={"12.jpg": 2, "40.jpg": -2}`, `choices` from screens
        and dragged `pairs`. `goal` picks the way of learning, and `finish` asks for the search's final output.
        """
        search = Search(
            None if query is None else wire_queries.as_query(query),
            top,
            where=where,
            only=only,
            exclude=exclude,
            min_score=min_score,
            page_token=page_token,
            occurrences=occurrences,
            with_metadata=with_metadata,
            expand=expand,
            min_generation=min_generation,
            allow_partial=allow_partial,
            allow_stale=allow_stale,
            goal=goal,
            judgements=judgements,
            choices=choices,
            pairs=pairs,
            finish=finish,
        )
        request = wire_queries.search_to_wire(self.collection, search)
        return self._pictured(
            wire_queries.search_result_from_wire(self._call(self._stub.Search, request, self._limit(timeout)))
        )

    def batch_search(
        self, searches: Iterable[Search | Query | str], *, timeout: float | None = None
    ) -> list[SearchResult | ColoSeekError]:
        """Several searches of one generation in one call. One that the server refuses gets an error in its place."""
        request = wire_queries.batch_to_wire(self.collection, searches)
        results = wire_queries.batch_from_wire(self._call(self._stub.BatchSearch, request, self._limit(timeout)))
        return [it if isinstance(it, ColoSeekError) else self._pictured(it) for it in results]

    def _pictured(self, result: SearchResult) -> SearchResult:
        """Not by this client itself, which a kept result would keep from being collected."""
        return result.pictured_by(partial(_thumbnails, self._connection, self.collection))

    def score(
        self,
        query: Query | str,
        ids: Iterable[str],
        *,
        occurrences: bool = False,
        with_metadata: bool = False,
        min_generation: int = 0,
        allow_stale: bool = False,
        timeout: float | None = None,
    ) -> ScoreResult:
        """Score your own candidates, as `search` would."""
        request = wire_queries.score_to_wire(self.collection, query, ids, occurrences, min_generation)
        request.allow_stale, request.with_metadata = allow_stale, with_metadata
        return wire_queries.score_result_from_wire(self._call(self._stub.Score, request, self._limit(timeout)))


def _thumbnails(connection: Connection, collection: str, ids: list[str]) -> dict[str, Thumbnail]:
    return ImageCalls(connection, collection, _PICTURE_SECONDS).thumbnails(ids)
