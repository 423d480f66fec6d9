"""The caller's own vectors: declaring and dropping them, and what a write or a change makes of an image's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from coloseek.types.vectors import VectorSpace, space_named
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1 import vector_pb2
from coloseek.wire.records import from_wire, to_wire
from coloseek_services.catalog import collections, leases, vectors
from coloseek_services.catalog.collections import Collection
from coloseek_services.store.storage import Storage

_STORED = np.dtype("<f4")


def declare(storage: Storage, request: calls.DeclareVectorRequest) -> calls.DeclareVectorResponse:
    space = from_wire(request.vector, VectorSpace)
    with storage.catalog.write() as db:
        vectors.declare(db, collections.lock_for_caller(db, collections.find(db, request.collection).id), [space])
    leases.await_replicas(storage.catalog)
    return calls.DeclareVectorResponse()


def drop(storage: Storage, request: calls.DropVectorRequest) -> calls.DropVectorResponse:
    with storage.catalog.write() as db:
        collection = collections.lock_for_caller(db, collections.find(db, request.collection).id)
        vectors.drop(db, collection, space_named(request.name, collection.vectors).name)
    leases.await_replicas(storage.catalog)
    return calls.DropVectorResponse()


def declared(db: Connection, collection: Collection) -> list[vector_pb2.VectorSpace]:
    counts = vectors.counts(db, collection.id) if collection.vectors else {}
    return [to_wire(replace(it, images=counts.get(it.name, 0)), vector_pb2.VectorSpace) for it in collection.vectors]


def checked(
    spaces: Sequence[VectorSpace], given: Mapping[str, vector_pb2.Vector], removed: Iterable[str] = ()
) -> vectors.Named:
    """As they are stored."""
    for name in removed:
        space_named(name, spaces)
    named = {}
    for name in sorted(given):
        space_named(name, spaces).check(values := given[name].values[:])
        named[name] = np.array(values, _STORED).tobytes()
    return named


def fill(target: Mapping[str, vector_pb2.Vector], named: vectors.Named) -> None:
    for name, data in named.items():
        target[name].values.extend(np.frombuffer(data, _STORED).tolist())
