"""What a replica answers from the shards that it holds, be it to itself or to another."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from coloseek.errors import DataLossError, DeadlineExceededError, UnavailableError
from coloseek.limits import DEFAULT_TOP
from coloseek.types.values import Hit
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.image_pb2 import Image
from coloseek.v1.shard_service_pb2 import AskRequest, AskResponse, Labelled
from coloseek.wire import failure_to_wire
from coloseek.wire.searches import hit_to_wire
from coloseek_engine.arrays import Array, pack
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.deadline import Deadline
from coloseek_engine.search.algebra import Formula
from coloseek_engine.search.ranking import Ranking, Scoring, search
from coloseek_engine.segment import RowMask
from coloseek_services.query import paging
from coloseek_services.query.dialogue import lessons
from coloseek_services.query.examples import ExampleReader
from coloseek_services.query.filtering import MetadataIndex, read_filters
from coloseek_services.query.formulas import OutOfTimeError, build_formula
from coloseek_services.query.labels import count_labels
from coloseek_services.query.patterns import rejections
from coloseek_services.query.similarity import notes
from coloseek_services.query.snapshots.contents import Stored
from coloseek_services.query.snapshots.generation import Generation
from coloseek_services.query.snapshots.working_copies import Place, WorkingCopies
from coloseek_services.runtime import metrics


def rank(generation: Generation, request: AskRequest, reader: ExampleReader, deadline: Deadline) -> AskResponse:
    asked, reply = request.search, AskResponse()
    response, ranking = reply.ranking.response, Ranking([], complete=False, more=True)
    with metrics.search_stage("filter"):
        allowed = _allowed(generation, request) if generation.snapshot else None
    with suppress(OutOfTimeError):
        if asked.HasField("lesson"):
            with metrics.search_stage("rank"):
                ranking = lessons.rank(generation.snapshot, generation.hashes, asked, reader, allowed, deadline)
        else:
            with metrics.search_stage("examples"):
                formula = build_formula(asked.query, reader, generation.model, deadline)
            ranking = _ranking(generation, formula, asked, allowed, deadline)
            response.rejections.extend(rejections(formula) if formula else ())
            response.notes.extend(notes(formula) if formula else ())
    response.complete, response.generation, reply.ranking.more = ranking.complete, generation.number, ranking.more
    for hit in ranking.hits:
        hit_to_wire(hit, response.hits.add())
    if asked.where and not ranking.hits:
        indexes, keys = generation.columns(MetadataIndex), dict.fromkeys(it.key for it in asked.where)
        response.unknown_keys.extend(key for key in keys if not any(index.has_key(key) for index in indexes))
    return reply


def _ranking(
    generation: Generation,
    formula: Formula | None,
    asked: calls.SearchRequest,
    allowed: RowMask | None,
    deadline: Deadline,
) -> Ranking:
    if not (formula and generation.snapshot):
        return Ranking([], complete=True)
    with metrics.search_stage("rank"):
        snapshot, top = generation.snapshot, asked.top or DEFAULT_TOP
        return search(
            snapshot, formula, top, allowed, deadline, min_score=asked.min_score, occurrences=asked.occurrences
        )


def score(generation: Generation, request: AskRequest, reader: ExampleReader, deadline: Deadline) -> AskResponse:
    asked, hits = request.score, dict[int, Hit]()
    rows = _only(generation, request).locate(asked.ids)
    numbered = generation.rows_of(image_id for part in rows for image_id in part)
    with suppress(OutOfTimeError):
        formula = build_formula(asked.query, reader, generation.model, deadline)
        if formula and generation.snapshot:
            scoring = Scoring(generation.snapshot, formula, deadline)
            scoring.add(np.array([numbered[it] for it in dict.fromkeys(asked.ids) if it in numbered], np.intp))
            done = scoring.add_occurrences(list(scoring.hits)) if asked.occurrences else scoring.hits
            hits = {row: scoring.hits[row] for row in done}
    reply = AskResponse(scores=calls.ScoreResponse(complete=len(hits) == len(numbered), generation=generation.number))
    for image_id, row in numbered.items():
        if row in hits:
            hit_to_wire(hits[row], reply.scores.results.add(id=image_id).hit)
        else:
            reply.scores.results.add(id=image_id, failure=failure_to_wire(DeadlineExceededError("no time was left")))
    return reply


def working_copy(generation: Generation, request: AskRequest, copies: WorkingCopies) -> AskResponse:
    reply = AskResponse()
    for part, rows in zip(generation.parts, generation.locate([request.working_copy]), strict=True):
        for row in rows.values():
            try:
                blob = part.images.copies[part.images.versions[row]]
                copy = copies.read(Place(blob, *part.images.sizes[row].tolist()))
            except (KeyError, DataLossError):  # it has been moved since
                raise UnavailableError("the catalog, which knows where this image lies, is away") from None
            reply.images.images.add(working_copy=copy.data, width=copy.width, height=copy.height)
    return reply


def look_up(generation: Generation, request: AskRequest) -> AskResponse:
    """The questions that need no query."""
    match request.WhichOneof("question"):
        case "features":
            return _features(_only(generation, request), request.features.ids)
        case "labels":
            return _labels(_only(generation, request), request.labels.ids)
        case "label_counts":
            return AskResponse(label_counts=calls.ListLabelsResponse(labels=count_labels(_only(generation, request))))
        case "labelled":
            return _labelled(_only(generation, request), request.labelled)
    raise UnavailableError("this replica does not know the question: is it an older version?")


def _features(generation: Generation, ids: Iterable[str]) -> AskResponse:
    reply, blocks = AskResponse(), []
    for part, rows in zip(generation.parts, generation.locate(ids), strict=True):
        if rows:
            reply.features.ids.extend(rows)
            blocks.append({name: it[list(rows.values())] for name, it in part.segment[FEATURES].columns.items()})
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]} if blocks else {}
    reply.features.columns = pack(columns)
    return reply


def _labels(generation: Generation, ids: Iterable[str]) -> AskResponse:
    reply = AskResponse()
    for part, rows in zip(generation.parts, generation.locate(ids), strict=True):
        for image_id, row in rows.items():
            reply.images.images.add(id=image_id, labels=Image.FromString(part.notes.stored.get(row, b"")).labels)
    return reply


def _labelled(generation: Generation, asked: Labelled) -> AskResponse:
    chosen = defaultdict[str, list[tuple[int, str]]](list)
    for part, by_name in zip(generation.parts, generation.columns(_rows_by_label), strict=True):
        for (name, spread), rows in by_name.items():
            if asked.spread or not spread:
                live = rows[part.live[rows]]
                lowest = live[part.images.hashes[live].argsort()[: asked.per_label]]
                chosen[name] += [(part.images.hashes[row], part.images.ids[row]) for row in lowest]
    reply = _labels(generation, {key for found in chosen.values() for _, key in sorted(set(found))[: asked.per_label]})
    for image in reply.images.images:
        kept = [label for label in image.labels if asked.spread or not label.spread]
        image.CopyFrom(Image(id=image.id, labels=kept))
    return reply


def _rows_by_label(_: int, stored: Stored) -> dict[tuple[str, bool], Array]:
    rows = defaultdict(set)
    for row, data in stored:
        for label in Image.FromString(data).labels:
            rows[label.name, label.spread].add(row)
    return {key: np.fromiter(found, np.intp) for key, found in rows.items()}


def _only(generation: Generation, request: AskRequest) -> Generation:
    return replace(generation, parts=[part for part in generation.parts if part.entry.shard in request.shards])


def _allowed(generation: Generation, request: AskRequest) -> RowMask | None:
    asked, masks = request.search, []
    if (in_shards := generation.in_shards(request.shards)) is not None:
        masks.append(in_shards)
    if asked.where:
        masks.append(generation.passing(read_filters(asked.where)))
    if asked.HasField("only"):
        masks.append(generation.with_ids(asked.only.ids))
    if asked.exclude_ids:
        masks.append(~generation.with_ids(asked.exclude_ids))
    if asked.page_token:
        masks.append(~generation.with_hashes(paging.earlier_hits(asked.collection, asked)))
    return np.logical_and.reduce(masks) if masks else None
