"""Stored files as the engine's objects."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby

from coloseek.errors import DataLossError, PreconditionError, UpgradingError
from coloseek_engine.arrays import Arrays, FormatError, group, nest, unpack
from coloseek_engine.channels.network.channel import NETWORK
from coloseek_engine.imaging.decode import read_working_copy
from coloseek_engine.imaging.picture import Picture
from coloseek_engine.model import Model
from coloseek_engine.recipe import Ingredient, Recipe
from coloseek_engine.segment import Segment
from coloseek_services.catalog import blobs, collections, ingest, listing, models, segments
from coloseek_services.catalog.tables import Content, State
from coloseek_services.runtime import metrics
from coloseek_services.store.storage import Storage


@lru_cache(maxsize=8)
def load_model(storage: Storage, file: str) -> Model:
    return Model(_load_arrays(storage, file))


def load_segment(storage: Storage, file: str) -> Segment:
    return Segment(_load_arrays(storage, file))


def load_copies(
    storage: Storage, collection_id: int, versions: Sequence[int], spare_live: bool = False
) -> Iterator[tuple[int, bytes]]:
    """The working copies of the writes that are still there.

    A write whose copy is damaged is recorded as failed. With `spare_live`, one that searches find is only passed over.
    """
    with storage.catalog.read() as db:
        copies = blobs.find(db, versions, Content.WORKING_COPY)
        spared = {it.version for it in listing.writes(db, versions) if it.state == State.LIVE} if spare_live else ()
    kept = [version for version in versions if version in copies]
    for version, data in zip(kept, storage.read_each(copies[version] for version in kept), strict=True):
        if not isinstance(data, DataLossError):
            yield version, bytes(data)
        elif version not in spared:
            with storage.catalog.write() as db:
                collections.lock(db, collection_id)
                failed = ingest.fail(db, collection_id, version, Content.WORKING_COPY, copies[version], data)
            metrics.IMAGES.labels("failed").inc(failed)


def report_lost_copies(storage: Storage, versions: Sequence[int]) -> None:
    """For a job that could read none of these: raises if `load_copies` spared one."""
    with storage.catalog.read() as db:
        lost = [it.image_id for it in listing.writes(db, versions) if it.state == State.LIVE]
    if lost:
        raise DataLossError(
            f"a new model waits for damaged working copies, such as that of {lost[0]!r}; "
            "`coloseek verify` lists them: index those images again, or delete them"
        )


def load_pictures(
    storage: Storage, collection_id: int, versions: Sequence[int], spare_live: bool = False
) -> Iterator[tuple[int, Picture, Arrays]]:
    """As `load_copies`, but decoded, and each with its `load_descriptions`, or else its `load_network_rows`."""
    described = zip(versions, load_descriptions(storage, versions), strict=True)
    rows = load_network_rows(storage, collection_id, versions)
    for version, data in load_copies(storage, collection_id, versions, spare_live):
        known = next(arrays for key, arrays in described if key == version)
        yield version, read_working_copy(data), known or rows.get(version, {})


def load_descriptions(storage: Storage, versions: Sequence[int]) -> Iterator[Arrays]:
    """What extraction left of each write, by whatever recipe. It is empty if that is gone or damaged."""
    with storage.catalog.read() as db:
        stored = blobs.find(db, versions, Content.WINDOWS)
    payloads = storage.read_each(stored[version] for version in versions if version in stored)
    for version in versions:
        arrays = {}
        if version in stored and not isinstance(payload := next(payloads), DataLossError):
            with suppress(FormatError):
                arrays = unpack(payload)
        yield arrays


def load_network_rows(storage: Storage, collection_id: int, versions: Sequence[int]) -> dict[int, Arrays]:
    """What the network made of the live ones, as a part of a description, so that it need not run again.

    The index's other channels may be outdated. Rows that cannot be read are left out.
    """
    with storage.catalog.read() as db:
        if not ((network := collections.get(db, collection_id).network) and (entries := models.of(db, collection_id))):
            return {}
        ingredient = Ingredient(NETWORK.name, NETWORK.version, network)
        places = segments.places(db, entries[0].id, versions) if ingredient in entries[0].recipe.ingredients else []
    rows: dict[int, Arrays] = {}
    recipe = Recipe((ingredient,)).to_arrays()
    for file, chosen in groupby(places, lambda place: place.file):
        with suppress(DataLossError, FormatError):
            table = NETWORK.open_table(group(NETWORK.name, unpack(storage.map(file))))
            rows |= {it.version: recipe | nest(NETWORK.name, NETWORK.row(table, it.row)) for it in chosen}
    return rows


def _load_arrays(storage: Storage, file: str) -> Arrays:
    try:
        arrays = unpack(storage.map(file))
    except DataLossError as error:
        raise DataLossError(f"{error}; `coloseek rebuild` makes the index anew") from error
    except FormatError as error:
        raise PreconditionError(f"stored file {file}: {error}") from error
    if not Recipe.from_arrays(arrays).is_current:
        raise UpgradingError("the collection's index was made by another version of ColoSeek; see `coloseek status`")
    return arrays
