"""What a reply says of its hits' images on request: their metadata, and where their originals are."""

from collections.abc import Sequence
from typing import Any

from coloseek.v1.image_pb2 import Image
from coloseek_services.query.cluster.corpus import Corpus
from coloseek_services.query.cluster.questions import NotesQuestion


def add_metadata(corpus: Corpus, hits: Sequence[Any]) -> None:
    """Fills in `metadata` and `location` of messages that have an `image_id`."""
    ids = tuple({hit.image_id for hit in hits})
    replies = corpus.ask(NotesQuestion(ids), ids) if ids else []
    stored = {image_id: data for reply in replies for image_id, data in reply.stored.items()}
    for hit in hits:
        image = Image.FromString(stored.get(hit.image_id, b""))
        hit.metadata.MergeFrom(image.metadata)
        hit.location = image.origin.location
