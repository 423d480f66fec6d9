"""Adding, changing, reading and deleting images."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count, starmap
from typing import Any

from coloseek.client.calls.base import batches
from coloseek.client.calls.collections import CollectionCalls
from coloseek.client.connection import PathLike
from coloseek.errors import InvalidInputError
from coloseek.limits import MAX_BATCH_ITEMS, MAX_SIDE, MIB
from coloseek.query.searches import Where
from coloseek.types.checks import check_whole
from coloseek.types.files import ImageFile, is_image, read_image
from coloseek.types.images import (
    ImageState,
    ImageUpdate,
    ItemResult,
    Labels,
    NewImage,
    StoredImage,
    Thumbnail,
    WriteResult,
)
from coloseek.types.labels import LabelCount
from coloseek.types.vectors import VectorLike
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.conditions import where_to_wire
from coloseek.wire.images import IMAGE_STATES, image_from_wire, item_from_wire, new_image_to_wire, update_to_wire
from coloseek.wire.values import ids_to_wire

_Upload = calls.NewImage | ItemResult  # the latter if the image failed before it could be sent

_BATCH_IMAGES = 128
_BATCH_BYTES = 16 * MIB
_WORKING_COPIES_PER_CALL = 32


class ImageCalls(CollectionCalls):
    def add(
        self,
        images: Mapping[str, ImageFile] | Iterable[NewImage | PathLike] | NewImage | PathLike,
        *,
        wait: bool = False,
        replace_other_sources: bool = False,
        request_id: str | None = None,
    ) -> WriteResult:
        """Add or replace any number of images, creating the collection if need be. Each gets its own result.

        A path without an id is its own id.
        On return they are safely stored. With `wait` they are also searchable, or their results say why not.
        The further pages of a TIFF or PDF become images of their own, "ID#2" and so on.
        """
        items: list[ItemResult] = []
        generation = 0
        for batch, batch_id in zip(_upload_batches(_new_images(images)), _request_ids(request_id), strict=False):
            request = calls.AddImagesRequest(
                collection=self.collection,
                images=[upload for upload in batch if not isinstance(upload, ItemResult)],
                request_id=batch_id,
                create_collection=True,
                replace_other_sources=replace_other_sources,
            )
            reply = self._call(self._stub.AddImages, request, self._timeout)
            answers = (map(item_from_wire, [result, *result.further_pages]) for result in reply.results)
            for upload in batch:
                items += [upload] if isinstance(upload, ItemResult) else next(answers)
            generation = reply.generation
        return self._once_indexed(items, generation) if wait else WriteResult(items, generation)

    def _once_indexed(self, items: list[ItemResult], generation: int) -> WriteResult:
        accepted = [item for item in items if not item.error]
        if not accepted:
            return WriteResult(items, generation)
        status = self.wait(version=max(item.version for item in accepted))
        stored = self.get(item.id for item in accepted).values() if status.failed else ()
        errors = {image.version: image.error for image in stored}
        return WriteResult([replace(it, error=it.error or errors.get(it.version)) for it in items], status.generation)

    def update(self, updates: Iterable[ImageUpdate], *, request_id: str | None = None) -> WriteResult:
        """Change metadata, labels, vectors and ids without extracting again."""
        requests = (
            calls.UpdateImagesRequest(collection=self.collection, updates=batch, request_id=batch_id)
            for batch, batch_id in zip(batches(map(update_to_wire, updates)), _request_ids(request_id), strict=False)
        )
        return _joined(self._call(self._stub.UpdateImages, request, self._timeout) for request in requests)

    def label(self, labels: Mapping[str, Labels]) -> WriteResult:
        """Give labels to images, by id: {"12.jpg": "animal/cat", "40.jpg": Label("animal/dog", 0.8, box)}."""
        return self.update(ImageUpdate(image_id, labels=given) for image_id, given in labels.items())

    def set_vectors(self, name: str, vectors: Mapping[str, VectorLike | None]) -> WriteResult:
        """Give images their vector of a declared name, by id. None removes it."""
        return self.update(ImageUpdate(image_id, vectors={name: vector}) for image_id, vector in vectors.items())

    def list_labels(self) -> list[LabelCount]:
        """The hierarchy of labels: each name is followed by those below it."""
        reply = self._call(self._stub.ListLabels, calls.ListLabelsRequest(collection=self.collection), self._timeout)
        return [LabelCount(label.name, label.images, label.spread) for label in reply.labels]

    def delete(
        self, ids: Iterable[str], *, keep_annotations: bool = False, request_id: str | None = None
    ) -> WriteResult:
        """Remove images at once. An unknown id is no error: its result says that it had not `existed`.

        With `keep_annotations`, the labels, metadata and vectors that were given to them stay, as "removed" images.
        """
        requests = (
            calls.DeleteImagesRequest(
                collection=self.collection, ids=batch, request_id=batch_id, keep_annotations=keep_annotations
            )
            for batch, batch_id in zip(batches(ids_to_wire(ids)), _request_ids(request_id), strict=False)
        )
        return _joined(self._call(self._stub.DeleteImages, request, self._timeout) for request in requests)

    def get(self, ids: Iterable[str], *, working_copy: bool = False, vectors: bool = False) -> dict[str, StoredImage]:
        """The stored images among these ids."""
        found = {}
        for batch in batches(ids_to_wire(ids), _WORKING_COPIES_PER_CALL if working_copy else MAX_BATCH_ITEMS):
            request = calls.GetImagesRequest(
                collection=self.collection, ids=batch, include_working_copy=working_copy, include_vectors=vectors
            )
            for image in self._call(self._stub.GetImages, request, self._timeout).images:
                found[image.id] = image_from_wire(image)
        return found

    def thumbnails(self, ids: Iterable[str], size: int = 256) -> dict[str, Thumbnail]:
        """JPEGs with a long side of at most `size`, of the decoded images among these ids."""
        check_whole(size, MAX_SIDE, "size")
        found = {}
        for batch in batches(ids_to_wire(ids), _WORKING_COPIES_PER_CALL):
            request = calls.GetThumbnailsRequest(collection=self.collection, ids=batch, size=size)
            for it in self._call(self._stub.GetThumbnails, request, self._timeout).thumbnails:
                found[it.id] = Thumbnail(it.jpeg, it.width, it.height, it.version)
        return found

    def list_images(
        self,
        state: ImageState | None = None,
        *,
        check_files: bool = False,
        source: str | None = None,
        where: Where | None = None,
    ) -> Iterator[StoredImage]:
        """All images, or those in one state, in the order of their ids. Removed ones come only on request.

        With `check_files`, those whose stored file is missing are reported as `damaged`. With `source`, only those of
        that origin are listed. With `where` in place of all these, the searchable images that pass it.
        """
        request = calls.ListImagesRequest(collection=self.collection, check_files=check_files, source=source)
        request.where.extend(where_to_wire(where or {}))
        if state:
            request.state = IMAGE_STATES[state]
        while True:
            reply = self._call(self._stub.ListImages, request, self._timeout)
            yield from map(image_from_wire, reply.images)
            if not reply.next_page_token:
                return
            request.page_token = reply.next_page_token

    def retry(self, ids: Iterable[str] | None = None) -> int:
        """Make failed images pending again: these, or else all. Returns how many."""
        groups: Iterable[list[str]] = [[]] if ids is None else batches(ids_to_wire(ids))
        requests = (calls.RetryImagesRequest(collection=self.collection, ids=batch) for batch in groups)
        replies = (self._call(self._stub.RetryImages, request, self._timeout, repeatable=False) for request in requests)
        return sum(reply.retried for reply in replies)


def _request_ids(request_id: str | None) -> Iterator[str]:
    """One for each batch of a write, which makes sending it twice harmless."""
    stem = request_id or uuid.uuid4().hex
    return (f"{stem}/{number}" for number in count())


def _joined(replies: Iterable[calls.UpdateImagesResponse | calls.DeleteImagesResponse]) -> WriteResult:
    items: list[ItemResult] = []
    generation = 0
    for reply in replies:
        items += map(item_from_wire, reply.results)
        generation = reply.generation
    return WriteResult(items, generation)


def _new_images(images: Any) -> Iterator[NewImage]:
    """From any of the forms that `add` takes."""
    if isinstance(images, Mapping):
        yield from starmap(NewImage, images.items())
        return
    is_lone = isinstance(images, str) or is_image(images) or not isinstance(images, Iterable)
    for image in [images] if is_lone else images:
        if isinstance(image, str | os.PathLike):
            image = NewImage(os.fspath(image), image)
        if not isinstance(image, NewImage):
            raise InvalidInputError(
                f'a {type(image).__name__} has no id; write add({{"ID": image}}) or add([NewImage("ID", image)])'
            )
        yield image


def _upload_batches(images: Iterable[NewImage]) -> Iterator[list[_Upload]]:
    """Batches small enough to keep memory flat; a larger image travels alone."""
    batch: list[_Upload] = []
    size = 0
    for upload, upload_bytes in map(_upload, images):
        if batch and (len(batch) == _BATCH_IMAGES or size + upload_bytes > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(upload)
        size += upload_bytes
    if batch:
        yield batch


def _upload(image: NewImage) -> tuple[_Upload, int]:
    try:
        data = read_image(image.file)
        return new_image_to_wire(image, data), len(data)
    except InvalidInputError as error:
        return ItemResult(image.id, error.with_traceback(None)), 0  # the traceback holds the file
