"""One round of a dialogue, and the plain searches that it is made of."""

from collections.abc import Iterable
from dataclasses import dataclass

from coloseek.v1.query_pb2 import Hit, Ids, Query
from coloseek.v1.query_service_pb2 import SearchRequest, SearchResponse
from coloseek_engine.arrays import Array
from coloseek_engine.feedback.category import Estimate
from coloseek_engine.feedback.target import Posterior
from coloseek_services.query import paging
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.dialogue.history import History
from coloseek_services.query.dialogue.lessons import guide_to_wire
from coloseek_services.query.dialogue.roles import Roles
from coloseek_services.query.examples import ExampleReader

MORE = "more"  # in place of a page token, until the real one is written


@dataclass(frozen=True)
class Turn:
    corpus: Corpus
    reader: ExampleReader
    request: SearchRequest  # without its feedback, and excluding what that rules out
    earlier: Array  # the hashes of the hits on earlier pages
    history: History
    roles: Roles
    finish: bool

    def plain(self) -> SearchRequest:
        copy = SearchRequest()
        copy.CopyFrom(self.request)
        return copy

    def page(self, request: SearchRequest) -> SearchResponse:
        if len(self.earlier):
            request.page_token = paging.next_token(self.corpus.name, request, self.earlier, [])
        return self.corpus.search(request)

    def guided(self, guide: Estimate | Posterior) -> SearchRequest:
        request = self.plain()
        request.lesson.CopyFrom(guide_to_wire(guide, self.roles.starts))
        request.occurrences = False
        if not self.roles.has_conditions:
            request.ClearField("query")
        return request

    def look_at(self, ids: Iterable[str], query: Query, occurrences: bool = False) -> SearchResponse:
        """How a query fares on these images, whatever the filters say."""
        only = Ids(ids=ids)
        return self.corpus.search(
            SearchRequest(
                collection=self.request.collection,
                query=query,
                only=only,
                top=len(only.ids),
                occurrences=occurrences,
                allow_partial=self.request.allow_partial,
            )
        )

    def explain(self, reply: SearchResponse) -> None:
        """Gives the hits of a guided search the boxes and leaves that the query has on them."""
        if any(leaf.similar.WhichOneof("compare") for leaf in self.roles.of_kind("similar").values()):
            reply.notes.append("Feedback is learned on the default feature, whichever one the query names.")
        if self.request.query.HasField("similar"):
            for hit in reply.hits:
                hit.leaves.add(score=hit.score, box=hit.box)
        elif self.roles.leaves and reply.hits:
            seen = self.look_at((hit.image_id for hit in reply.hits), self.request.query, self.request.occurrences)
            found: dict[str, Hit] = {hit.image_id: hit for hit in seen.hits}
            reply.rejections.extend(seen.rejections)
            reply.complete &= seen.complete
            for hit in reply.hits:
                score = hit.score
                hit.CopyFrom(found.get(hit.image_id, hit))
                hit.score = score


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
