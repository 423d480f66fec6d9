"""Making, describing and maintaining collections, and choosing their features."""

import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from google.protobuf.duration_pb2 import Duration

from coloseek.client.calls.base import Calls, collection_name
from coloseek.errors import DeadlineExceededError, InvalidInputError, UnavailableError
from coloseek.limits import MAX_DETAIL, MAX_SHARDS
from coloseek.types.checks import check_whole
from coloseek.types.collections import Advice, Collection, CollectionStatus, Features, StoredFeature, Verification
from coloseek.types.feedback import Goal
from coloseek.types.needs import Domain, Needs
from coloseek.types.pattern_training import DEFAULT_TRAINING, PatternTraining
from coloseek.types.vectors import Measure, VectorSpace, vector_name
from coloseek.v1 import feature_pb2, vector_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.collections import (
    collection_from_wire,
    feature_from_wire,
    status_from_wire,
    training_to_wire,
    verification_from_wire,
)
from coloseek.wire.records import to_wire
from coloseek.wire.values import text_to_wire

_WAIT_STEP = Duration(nanos=500_000_000)
_STUCK_SECONDS = 30.0  # how long background work may keep failing before `wait` gives up


class CollectionCalls(Calls):
    def describe(self) -> Collection:
        """The collection's settings and counts."""
        request = calls.GetCollectionRequest(collection=self.collection)
        return collection_from_wire(self._call(self._stub.GetCollection, request, self._timeout).collection)

    def list_collections(self) -> list[Collection]:
        reply = self._call(self._stub.ListCollections, calls.ListCollectionsRequest(), self._timeout)
        return [collection_from_wire(collection) for collection in reply.collections]

    def create_collection(
        self,
        name: str,
        *,
        detail: int | None = None,
        shards: int = 1,
        features: Iterable[str] = (),
        vectors: Iterable[VectorSpace] = (),
        pattern_training: PatternTraining = DEFAULT_TRAINING,
        network: str | Path | None = None,
    ) -> Collection:
        """The working size follows each picture, unless `detail`, from 1 to 4, sets its long side to 640 times that.

        `shards` lets replicas share the searching. `features` are stored beside the default one, as by `add_feature`.
        """
        request = calls.CreateCollectionRequest(
            collection=collection_name(name),
            detail=_detail(detail),
            shards=_shards(shards),
            features=[text_to_wire(it, "a feature") for it in ([features] if isinstance(features, str) else features)],
            vectors=[_space_to_wire(it) for it in vectors],
            pattern_training=training_to_wire(pattern_training),
            network=_network(network),
        )
        reply = self._call(self._stub.CreateCollection, request, None if network else self._timeout, repeatable=False)
        return collection_from_wire(reply.collection)

    def set_detail(self, detail: int | None) -> Collection:
        """None is automatic. It holds for new images; stored ones that it would change become `improvable`."""
        request = calls.UpdateCollectionRequest(collection=self.collection, detail=_detail(detail))
        return collection_from_wire(self._call(self._stub.UpdateCollection, request, self._timeout).collection)

    def set_network(self, network: str | Path | None) -> Collection:
        """Start filling in a pretrained network such as "dinov2-small", or taking it out with None.

        It returns when the server has the weights. Searches go on, and change once `wait(settled=True)` returns.
        """
        request = calls.UpdateCollectionRequest(collection=self.collection, network=_network(network))
        return collection_from_wire(self._call(self._stub.UpdateCollection, request, None).collection)

    def drop_collection(self, name: str) -> None:
        """Remove a collection and all its images."""
        request = calls.DropCollectionRequest(collection=collection_name(name))
        self._call(self._stub.DropCollection, request, self._timeout, repeatable=False)

    def set_alias(self, alias: str) -> None:
        """Make `alias` a second name of this collection, taking it from any other in one step."""
        request = calls.SetAliasRequest(collection=self.collection, alias=collection_name(alias))
        self._call(self._stub.SetAlias, request, self._timeout)

    def drop_alias(self, alias: str) -> None:
        request = calls.DropAliasRequest(collection=collection_name(alias))
        self._call(self._stub.DropAlias, request, self._timeout, repeatable=False)

    def reshard(self, shards: int) -> None:
        """Start dividing the collection anew; `wait(settled=True)` returns when the new shards serve."""
        request = calls.ReshardRequest(collection=self.collection, shards=_shards(shards))
        self._call(self._stub.Reshard, request, self._timeout, repeatable=False)

    def verify(self) -> Verification:
        """Have the server read every file of the collection and check its checksums."""
        request = calls.VerifyRequest(collection=self.collection)
        return verification_from_wire(self._call(self._stub.Verify, request, None))

    def rebuild(self, *, pattern_training: PatternTraining | None = None) -> None:
        """Start a new model and index from the working copies; `wait(settled=True)` returns when they serve."""
        training = training_to_wire(pattern_training) if pattern_training else None
        request = calls.RebuildRequest(collection=self.collection, pattern_training=training)
        self._call(self._stub.Rebuild, request, self._timeout, repeatable=False)

    def compact(self) -> int:
        """Merge segments, and erase deleted images from the files. Returns the number of segments.

        The indexing service does this, so in a cluster the client must have the address of one of its replicas.
        """
        from coloseek.v1.indexing_service_pb2 import CompactRequest
        from coloseek.v1.indexing_service_pb2_grpc import IndexingServiceStub

        request = CompactRequest(collection=self.collection)
        return len(self._call(IndexingServiceStub(self._channel).Compact, request, None).segments)

    def wait(
        self,
        *,
        version: int = 0,
        settled: bool = False,
        timeout: float | None = None,
        on_progress: Callable[[CollectionStatus], object] | None = None,
    ) -> CollectionStatus:
        """Return when every write up to `version`, or else so far, is searchable or has failed.

        With `settled`, also wait until no training, rebuilding or merging is left to do.
        """
        version = version or self.describe().status.version
        request = calls.WaitRequest(collection=self.collection, version=version, settled=settled, timeout=_WAIT_STEP)
        start = last_healthy = time.monotonic()
        while True:
            reply = self._call(self._stub.Wait, request, self._timeout)
            status = status_from_wire(reply.status)
            now = time.monotonic()
            if on_progress:
                on_progress(status)
            if reply.done:
                return status
            if not status.problems:
                last_healthy = now
            elif now - last_healthy > _STUCK_SECONDS:
                raise UnavailableError(f"the images are stored, but the server is stuck: {status.problems[0]}")
            if timeout is not None and now - start >= timeout:
                raise DeadlineExceededError(f"still indexing after {timeout:g} s, with {status.pending} images pending")

    def advise(
        self,
        *,
        goal: Goal | None = None,
        invariant_to: str | Sequence[str] = (),
        domain: Domain | None = None,
        occlusion: bool = False,
        dark_or_white: bool = False,
    ) -> Advice:
        """The feature that `similar` chooses for these needs, and why."""
        needs = Needs(goal, domain or "", invariant_to, occlusion, dark_or_white)
        request = calls.AdviseRequest(collection=self.collection, needs=to_wire(needs, feature_pb2.Needs))
        advice = self._call(self._stub.Advise, request, self._timeout).advice
        return Advice(advice.feature, advice.reasons[:], advice.missing or None)

    def list_features(self) -> Features:
        """The features that the collection stores, and the parts that others can be made of."""
        request = calls.ListFeaturesRequest(collection=self.collection)
        reply = self._call(self._stub.ListFeatures, request, self._timeout)
        stored = [feature_from_wire(feature) for feature in reply.features]
        return Features(stored, reply.spaces[:], reply.summaries[:], reply.measures[:])

    def add_feature(self, feature: str) -> StoredFeature:
        """Start filling in a feature such as "hsv/correlogram/cosine". It is ready after `wait(settled=True)`."""
        request = calls.AddFeatureRequest(collection=self.collection, feature=text_to_wire(feature, "a feature"))
        return feature_from_wire(self._call(self._stub.AddFeature, request, self._timeout).feature)

    def remove_feature(self, feature: str) -> None:
        name = text_to_wire(feature, "a feature")
        request = calls.RemoveFeatureRequest(collection=self.collection, feature=name)
        self._call(self._stub.RemoveFeature, request, self._timeout, repeatable=False)

    def declare_vector(self, name: str, length: int, measure: Measure = "cosine") -> None:
        """Let images have a vector of your own under this name, for `nearest`. Doing so again changes nothing."""
        space = _space_to_wire(VectorSpace(name, length, measure))
        request = calls.DeclareVectorRequest(collection=self.collection, vector=space)
        self._call(self._stub.DeclareVector, request, self._timeout)

    def drop_vector(self, name: str) -> None:
        """Erase every image's vector of this name, and the declaration."""
        request = calls.DropVectorRequest(collection=self.collection, name=vector_name(name))
        self._call(self._stub.DropVector, request, self._timeout, repeatable=False)


def _space_to_wire(space: VectorSpace) -> vector_pb2.VectorSpace:
    if not isinstance(space, VectorSpace):
        raise InvalidInputError(f'give a list such as [VectorSpace("clip", 512)], not {space!r:.60}')
    return to_wire(space, vector_pb2.VectorSpace)


def _detail(detail: int | None) -> int:
    """On the wire, zero is automatic."""
    if detail is not None:
        check_whole(detail, MAX_DETAIL, "detail")
    return detail or 0


def _network(network: str | Path | None) -> str:
    """On the wire, empty is none."""
    name = str(network.absolute()) if isinstance(network, Path) else network
    return "" if name is None else text_to_wire(name, "a network")


def _shards(count: int) -> int:
    """On the wire, zero would mean one."""
    check_whole(count, MAX_SHARDS, "shards")
    return count
