"""Collections between Python values and protobuf messages."""

from datetime import UTC

from coloseek.types.collections import Collection, CollectionStatus, StoredFeature, Verification
from coloseek.types.pattern_training import PatternTraining
from coloseek.types.vectors import VectorSpace
from coloseek.v1 import collection_pb2, feature_pb2, pattern_training_pb2, query_service_pb2
from coloseek.wire.records import from_wire, to_wire

DEFAULT_COLLECTION = "default"  # what an empty name in a request means


def status_from_wire(status: collection_pb2.CollectionStatus) -> CollectionStatus:
    return from_wire(status, CollectionStatus)


def collection_from_wire(collection: collection_pb2.Collection) -> Collection:
    return Collection(
        name=collection.name,
        detail=collection.detail or None,
        created_at=collection.created_at.ToDatetime(UTC),
        status=status_from_wire(collection.status),
        pattern_training=from_wire(collection.pattern_training, PatternTraining),
        shards=collection.shards,
        features=[from_wire(feature, StoredFeature) for feature in collection.features],
        aliases=list(collection.aliases),
        network=collection.network or None,
        network_ready=collection.network_ready,
        vectors=[from_wire(space, VectorSpace) for space in collection.vectors],
    )


def verification_from_wire(reply: query_service_pb2.VerifyResponse) -> Verification:
    return from_wire(reply, Verification)


def training_to_wire(training: PatternTraining) -> pattern_training_pb2.PatternTraining:
    return to_wire(training, pattern_training_pb2.PatternTraining)


def training_from_wire(message: pattern_training_pb2.PatternTraining) -> PatternTraining:
    return from_wire(message, PatternTraining)


def feature_from_wire(feature: feature_pb2.StoredFeature) -> StoredFeature:
    return from_wire(feature, StoredFeature)
