"""Answering Identify."""

from dataclasses import replace

from coloseek.errors import InvalidInputError
from coloseek.query.examples import Example
from coloseek.types.identification import DEFAULT_THINGS, Identification
from coloseek.v1.identify_pb2 import IdentifyRequest, IdentifyResponse
from coloseek.wire.identification import identification_to_wire
from coloseek.wire.records import from_wire
from coloseek_engine.search.identify.competition import winners
from coloseek_engine.search.mistakes import Mistakes, find_mistakes
from coloseek_engine.search.requests import Request, checked_request
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.cluster.questions import IdentifyQuestion


def identify(message: IdentifyRequest, corpus: Corpus) -> IdentifyResponse:
    photo, min_score = from_wire(message.photo, Example), message.min_score if message.HasField("min_score") else None
    if not message.photo.WhichOneof("source"):
        raise InvalidInputError("give a photo, as a file's bytes or a stored image's id")
    unused = {"query": None, "occurrences": True, "earlier": b""}
    request = checked_request(from_wire(message, Request, top=message.top or DEFAULT_THINGS, **unused))
    request = replace(request, exclude_ids=(*request.exclude_ids, photo.image_id))
    answer = corpus.hits(IdentifyQuestion(request, photo), request.allow_partial)
    mistakes = find_mistakes(request, answer.stock) if answer.stock else Mistakes()
    result = Identification(
        winners(answer.hits, {}, min_score)[: request.top],
        answer.complete,
        answer.generation or corpus.generation.number,
        corpus.generation.model_id,
        list(answer.missing_shards),
        mistakes.unknown_keys,
        mistakes.notes,
    )
    return identification_to_wire(result)
