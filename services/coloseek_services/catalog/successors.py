"""The rows of a copy: a collection that is filled from another, and that callers cannot write to until it is whole."""

import math
from collections.abc import Sequence

from sqlalchemy import Connection, update

from coloseek_services.catalog import collections, tables
from coloseek_services.catalog.collections import Collection, DroppedError
from coloseek_services.catalog.models import ModelEntry


def create(db: Connection, original: Collection, name: str, shards: int) -> Collection:
    copy = collections.create(db, name, original.detail, original.pattern_training, shards, original.features)
    collections.change(db, copy.id, created_at=original.created_at, sealed_until=math.inf)
    return collections.get(db, copy.id)


def lock(db: Connection, copy_id: int) -> Collection:
    """Stops a slow worker from writing into a copy that another has finished."""
    copy = collections.lock(db, copy_id)
    if not copy.is_copy or copy.retired_at:
        raise DroppedError("the copy has been finished")
    return copy


def finish(db: Connection, copy_id: int, original: Collection, its_models: Sequence[ModelEntry], name: str) -> None:
    """Opens it to callers, with the original's newest settings and a generation beyond any that they have seen."""
    copy = lock(db, copy_id)
    settings = {"features": original.features_json, "pattern_training": original.pattern_training_json}
    generation = max(original.generation, copy.generation) + 1
    collections.change(
        db, copy_id, name=name, sealed_until=0, generation=generation, rebuilds=original.rebuilds, **settings
    )
    for serving in its_models[:1]:  # copying is no reason to train again
        seen = copy.last_version - (original.last_version - serving.training.seen_version)
        db.execute(update(tables.models).where(tables.models.c.collection_id == copy_id).values(seen_version=seen))
