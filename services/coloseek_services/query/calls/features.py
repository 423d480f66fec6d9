"""The features that a collection stores, and the advice on which to use."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from sqlalchemy import Connection

from coloseek.errors import InvalidInputError, NotFoundError
from coloseek.types import feature_specs as specs
from coloseek.types.needs import Needs
from coloseek.types.taxonomy import TAXONOMY
from coloseek.v1 import query_service_pb2 as calls
from coloseek.v1.feature_pb2 import Advice, StoredFeature
from coloseek.wire.records import from_wire
from coloseek_engine.channels.features import advisor
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_services.catalog import collections, models
from coloseek_services.catalog.collections import Collection
from coloseek_services.scheduler.context import Context
from coloseek_services.store.storage import Storage

_BUILT_IN = *specs.VIEWS, *specs.DEFAULT_SPECS


def stored(db: Connection, collection: Collection) -> list[StoredFeature]:
    ready = _ready(db, collection)
    added = [StoredFeature(name=spec, ready=spec in ready, added=True) for spec in collection.features]
    return [StoredFeature(name=name, ready=True) for name in _BUILT_IN] + added


def list_features(storage: Storage, request: calls.ListFeaturesRequest) -> calls.ListFeaturesResponse:
    with storage.catalog.read() as db:
        features = stored(db, collections.find(db, request.collection))
    return calls.ListFeaturesResponse(
        features=features, spaces=list(TAXONOMY), summaries=list(specs.MEASURES_OF), measures=specs.MEASURE_NAMES
    )


def advise(storage: Storage, request: calls.AdviseRequest) -> calls.AdviseResponse:
    needs = from_wire(request.needs, Needs)
    ready: list[str] = []
    with storage.catalog.read() as db, suppress(NotFoundError):
        ready = _ready(db, collections.find(db, request.collection))
    advice = advisor.advise(needs, ready)
    return calls.AdviseResponse(
        advice=Advice(feature=advice.spec, reasons=advice.reasons, missing=advice.missing or "")
    )


def add(context: Context, request: calls.AddFeatureRequest) -> calls.AddFeatureResponse:
    name = specs.checked_feature(request.feature)
    features = _change(context, request.collection, lambda added: added if name in _BUILT_IN else [*added, name])
    return calls.AddFeatureResponse(feature=next(feature for feature in features if feature.name == name))


def remove(context: Context, request: calls.RemoveFeatureRequest) -> calls.RemoveFeatureResponse:
    name = specs.checked_feature(request.feature)

    def without(added: Sequence[str]) -> Sequence[str]:
        if name in added:
            return [spec for spec in added if spec != name]
        if name in _BUILT_IN:
            raise InvalidInputError(f"every collection has {name}; only added features can be removed")
        raise NotFoundError(f"the collection does not have the feature {name}")

    _change(context, request.collection, without)
    return calls.RemoveFeatureResponse()


def _change(context: Context, name: str, edit: Callable[[Sequence[str]], Sequence[str]]) -> list[StoredFeature]:
    with context.storage.catalog.write() as db:
        collection = collections.lock_for_caller(db, collections.find(db, name).id)
        collections.set_features(db, collection, specs.checked_specs(edit(collection.features)))
        models.drop_unwanted(db, collection.id)
        features = stored(db, collections.get(db, collection.id))
    context.nudge(collection.id)
    return features


def _ready(db: Connection, collection: Collection) -> list[str]:
    """The added features that the serving model has. The first model will have them all."""
    if not (collection.features and (entries := models.of(db, collection.id))):
        return list(collection.features)
    serving = entries[0].recipe.settings[FEATURES.name].split()
    return [spec for spec in collection.features if specs.is_stored(spec, serving)]
