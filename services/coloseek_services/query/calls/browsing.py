"""Looking through a collection by its metadata: GetFacets, and ListImages with a filter."""

from collections.abc import Iterable
from heapq import nsmallest

from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_BATCH_ITEMS, check_limit
from coloseek.query.searches import Condition
from coloseek.v1 import facet_pb2, query_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.conditions import condition_from_wire
from coloseek.wire.records import to_wire
from coloseek_engine.search.facets import MAX_VALUES, Counting, added_up
from coloseek_engine.search.requests import Request, checked_request
from coloseek_services.query.calls import reads, validation
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.cluster.questions import FacetsQuestion, PassingQuestion
from coloseek_services.store.storage import Storage

_DEFAULT_VALUES = 100


def facets(corpus: Corpus, request: facet_pb2.GetFacetsRequest) -> facet_pb2.GetFacetsResponse:
    check_limit(request.top, MAX_VALUES, "values of one key")
    validation.check_batch(request.keys)
    question = FacetsQuestion(Counting(_conditions(request.where), tuple(request.keys), request.containing))
    return to_wire(added_up(corpus.ask(question), request.top or _DEFAULT_VALUES), facet_pb2.GetFacetsResponse)


def list_passing(storage: Storage, corpus: Corpus, request: calls.ListImagesRequest) -> calls.ListImagesResponse:
    if request.state or request.HasField("source") or request.check_files:
        raise InvalidInputError("`where` lists searchable images, and goes with no state, source or check of files")
    size = min(request.page_size or MAX_BATCH_ITEMS, MAX_BATCH_ITEMS)
    replies = corpus.ask(PassingQuestion(_conditions(request.where), request.page_token, size + 1))
    ids = nsmallest(size + 1, (image_id for reply in replies for image_id in reply.ids))
    found = reads.get_images(storage, calls.GetImagesRequest(collection=request.collection, ids=ids[:size])).images
    page = reads.fitting(found)
    last = page[-1].id if len(page) < len(found) else ids[size - 1] if len(ids) > size else ""
    return calls.ListImagesResponse(images=page, next_page_token=last)


def _conditions(where: Iterable[query_pb2.Condition]) -> tuple[Condition, ...]:
    return checked_request(Request(where=tuple(map(condition_from_wire, where)))).where
