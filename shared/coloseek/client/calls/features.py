"""Choosing and storing the features that `similar` compares."""

from collections.abc import Sequence

from coloseek import wire
from coloseek.client.calls.base import Calls
from coloseek.types.features import Advice, Features, StoredFeature
from coloseek.types.feedback import Goal
from coloseek.types.needs import Domain, Needs
from coloseek.v1 import feature_pb2
from coloseek.v1 import query_service_pb2 as calls
from coloseek.wire.records import to_wire


class FeatureCalls(Calls):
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
        stored = [wire.feature_from_wire(feature) for feature in reply.features]
        return Features(stored, reply.spaces[:], reply.summaries[:], reply.measures[:])

    def add_feature(self, feature: str) -> StoredFeature:
        """Start filling in a feature such as "hsv/correlogram/cosine". It is ready after `wait(settled=True)`."""
        request = calls.AddFeatureRequest(collection=self.collection, feature=wire.text_to_wire(feature, "a feature"))
        return wire.feature_from_wire(self._call(self._stub.AddFeature, request, self._timeout).feature)

    def remove_feature(self, feature: str) -> None:
        name = wire.text_to_wire(feature, "a feature")
        request = calls.RemoveFeatureRequest(collection=self.collection, feature=name)
        self._call(self._stub.RemoveFeature, request, self._timeout, repeatable=False)
