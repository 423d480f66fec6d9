"""Answering Identify."""

from dataclasses import replace

from coloseek.errors import InvalidInputError
from coloseek.query.examples import Example
from coloseek.types.identification import DEFAULT_THINGS, Identification
from coloseek.v1.identify_pb2 import Identified, IdentifyRequest, IdentifyResponse
from coloseek.wire.identification import identification_to_wire
from coloseek.wire.records import from_wire
from coloseek.wire.values import metadata_from_wire
from coloseek_engine.search.identify.competition import winners
from coloseek_engine.search.mistakes import Mistakes, find_mistakes
from coloseek_engine.search.requests import Request, checked_request
from coloseek_services.query.calls import validation
from coloseek_services.query.calls.details import add_metadata
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.cluster.questions import IdentifyQuestion


def identify(message: IdentifyRequest, corpus: Corpus) -> IdentifyResponse:
    photo = from_wire(message.photo, Example)
    min_score = message.min_score if message.HasField("min_score") else None
    if not message.photo.WhichOneof("source"):
        raise InvalidInputError("give a photo, as a file's bytes or a stored image's id")
    validation.check_text(message.group_by, "a metadata key")
    top = message.top or DEFAULT_THINGS
    request = checked_request(from_wire(message, Request, query=None, top=top, occurrences=True, earlier=b""))
    request = replace(request, exclude_ids=(*request.exclude_ids, photo.image_id))
    answer = corpus.hits(IdentifyQuestion(request, photo), request.allow_partial)
    mistakes = find_mistakes(request, answer.stock) if answer.stock else Mistakes()
    add_metadata(corpus, tried := [Identified(image_id=image_id) for image_id in answer.ids])
    details = {it.image_id: (metadata_from_wire(it.metadata), it.location) for it in tried}
    key, hits = message.group_by, []
    groups = {image_id: str(metadata[key]) for image_id, (metadata, _) in details.items() if key in metadata}
    if key and tried and not groups:
        mistakes.notes.append(f"Nothing is grouped: none of the images that were tried has the metadata key {key!r}.")
    for hit in winners(answer.hits, groups, min_score)[: request.top]:
        metadata, location = details[hit.image_id]
        hits.append(replace(hit, metadata=metadata, location=location))
    result = Identification(
        hits,
        answer.complete,
        answer.generation or corpus.generation.number,
        corpus.generation.model_id,
        list(answer.missing_shards),
        mistakes.unknown_keys,
        mistakes.notes,
    )
    return identification_to_wire(result)
