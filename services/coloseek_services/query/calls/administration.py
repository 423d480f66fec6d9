"""Making, naming, dividing, checking and dropping collections."""

from coloseek.errors import InvalidInputError
from coloseek.types.feature_specs import checked_specs
from coloseek.types.vectors import VectorSpace
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.collections import training_from_wire
from coloseek.wire.records import from_wire
from coloseek_services.catalog import collections, files, images, leases, models, successors, vectors
from coloseek_services.catalog.state import read_state
from coloseek_services.query.calls import networks, progress
from coloseek_services.runtime.access import Role, current_grant
from coloseek_services.scheduler.context import Context
from coloseek_services.store.storage import Storage
from coloseek_services.store.verification import check_file, require_copies


def create(context: Context, request: calls.CreateCollectionRequest) -> calls.CreateCollectionResponse:
    training = training_from_wire(request.pattern_training)
    features = checked_specs(request.features)
    network = networks.pinned(context.settings, request.network)
    with context.storage.catalog.write() as db:
        made = collections.create(
            db, request.collection, request.detail or None, training, request.shards or 1, features, network
        )
        vectors.declare(db, made, [from_wire(it, VectorSpace) for it in request.vectors])
        return calls.CreateCollectionResponse(collection=progress.describe(db, made.id))


def get(storage: Storage, request: calls.GetCollectionRequest) -> calls.GetCollectionResponse:
    with storage.catalog.read() as db:
        collection = collections.find(db, request.collection)
        return calls.GetCollectionResponse(collection=progress.describe(db, collection.id))


def update(context: Context, request: calls.UpdateCollectionRequest) -> calls.UpdateCollectionResponse:
    with context.storage.catalog.read() as db:
        before = collections.find(db, request.collection).network
    network = networks.pinned(context.settings, request.network, before)
    with context.storage.catalog.write() as db:
        collection = collections.lock_for_caller(db, collections.find(db, request.collection).id)
        if request.HasField("detail"):
            collections.set_detail(db, collection.id, request.detail or None)
        if request.HasField("network"):
            collections.change(db, collection.id, network=network)
            models.drop_unwanted(db, collection.id)
        described = progress.describe(db, collection.id)
    context.nudge(collection.id)
    return calls.UpdateCollectionResponse(collection=described)


def list_visible(context: Context) -> calls.ListCollectionsResponse:
    grant = current_grant.get()
    with context.storage.catalog.read() as db:
        visible = [it for it in collections.list_all(db) if grant.covers(it.name) and not it.is_copy]
        described = [progress.describe(db, it.id) for it in visible]
    offered = networks.allowed(context.settings) if grant.role == Role.ADMIN else []
    return calls.ListCollectionsResponse(collections=described, role=grant.role.name.lower(), networks=offered)


def drop(storage: Storage, request: calls.DropCollectionRequest) -> calls.DropCollectionResponse:
    if not request.collection:
        raise InvalidInputError("name the collection to drop")
    with storage.catalog.write() as db:
        collection = collections.find(db, request.collection)
        if collection.name != request.collection:
            raise InvalidInputError(
                f"{request.collection!r} is an alias; drop the alias, or {collection.name!r} itself"
            )
        collections.drop(db, collection.id)
    leases.await_replicas(storage.catalog)
    return calls.DropCollectionResponse()


def set_alias(storage: Storage, request: calls.SetAliasRequest) -> calls.SetAliasResponse:
    if not request.alias:
        raise InvalidInputError("name the alias")
    current_grant.get().require_collection(request.alias)
    with storage.catalog.write() as db:
        collections.point_alias(db, request.alias, collections.find(db, request.collection).id)
    return calls.SetAliasResponse()


def drop_alias(storage: Storage, request: calls.DropAliasRequest) -> calls.DropAliasResponse:
    if not request.collection:
        raise InvalidInputError("name the alias to drop")
    with storage.catalog.write() as db:
        collections.remove_alias(db, request.collection)
    return calls.DropAliasResponse()


def reshard(context: Context, request: calls.ReshardRequest) -> calls.ReshardResponse:
    with context.storage.catalog.write() as db:
        collection = collections.find(db, request.collection)
        successors.start_resharding(db, collection.id, request.shards)
    context.nudge(collection.id)
    return calls.ReshardResponse()


def rebuild(context: Context, request: calls.RebuildRequest) -> calls.RebuildResponse:
    require_copies(context.storage, request.collection)
    with context.storage.catalog.write() as db:
        collection = collections.lock_for_caller(db, collections.find(db, request.collection).id)
        collections.change(db, collection.id, rebuilds=collection.rebuilds + 1)
        if request.HasField("pattern_training"):
            training = training_from_wire(request.pattern_training)
            collections.change(db, collection.id, pattern_training=training.to_json())
    context.nudge(collection.id)
    return calls.RebuildResponse()


def verify(context: Context, request: calls.VerifyRequest) -> calls.VerifyResponse:
    storage = context.storage
    with storage.catalog.read() as db:
        collection = collections.find(db, request.collection)
        sizes = files.sizes(db, collection.id)
    found = [check_file(storage, name, size) for name, size in context.stopping.checked(sizes.items())]
    with storage.catalog.read() as db:
        upgrading = read_state(db, collection.id).is_upgrading
        still_named = files.sizes(db, collection.id)  # the others may have been cleaned up meanwhile
    damage = [
        calls.Damage(file=it.file, cause=it.cause, image_ids=it.image_ids)
        for it in found
        if it and it.file in still_named
    ]
    with storage.catalog.write() as db:  # so that an import sends them again
        collections.lock(db, collection.id)
        images.mark_damaged(db, collection.id, [image_id for it in damage for image_id in it.image_ids])
    return calls.VerifyResponse(files=len(sizes), bytes=sum(sizes.values()), damage=damage, upgrading=upgrading)
