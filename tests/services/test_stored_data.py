"""Formats, damage, storage faults and clean-up, with the jobs run by hand."""

from contextlib import suppress
from pathlib import Path, PurePath

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.endurance.pictures import shapes
from coloseek.errors import BacklogFullError, DataLossError, OverloadedError, PreconditionError, UnavailableError
from coloseek.types.feature_specs import checked_specs
from coloseek.v1 import query_service_pb2 as calls
from coloseek_engine.channels.features.channel import FEATURES
from coloseek_engine.model import train_model
from coloseek_services.catalog import collections, database, listing, models, state
from coloseek_services.catalog.tables import schema
from coloseek_services.cli.importing import run, sources
from coloseek_services.extraction.job import MAX_ATTEMPTS
from coloseek_services.indexing.merging import compact
from coloseek_services.runtime import records
from coloseek_services.runtime.sandbox import Child
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.worker import kind_name
from coloseek_services.store import cleanup, transfer
from coloseek_services.store.backup import back_up
from coloseek_services.store.loading import load_model
from coloseek_services.store.storage import open_storage
from coloseek_services.training import job
from tests.services.backends import new_database
from tests.services.workbench import Direct, Workbench

THREE = {"a": 1, "b": 2, "c": 3}


@pytest.fixture
def filled(bench):
    bench.add(THREE)
    bench.settle()
    bench.clean()
    return bench


def flip_byte(path, position=100):
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    path.write_bytes(content)


def states(bench):
    return {image.id: image.error.reason if image.error else image.state for image in bench.images().values()}


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.lists(st.binary(min_size=1, max_size=200), min_size=1, max_size=4), st.data())
def test_records_come_back_whole_and_a_flipped_bit_never_changes_one_unnoticed(payloads, data):
    content, blobs = bytearray(b"".join(records.frame(payloads))), records.lay_out("file", payloads)
    assert [records.unframe("file", content[it.offset : it.offset + it.length]) for it in blobs] == payloads
    assert all(blob.offset % 64 == 0 for blob in blobs)
    position = data.draw(st.integers(0, 27) | st.integers(64, 63 + len(payloads[0])))
    content[position] ^= 1 << data.draw(st.integers(0, 7))
    with pytest.raises(DataLossError):
        records.unframe("file", content)


def test_the_migrations_make_the_tables(bench):
    with bench.storage.catalog.read() as db:
        context = MigrationContext.configure(db, opts={"version_table": database.version_table(db)})
        assert compare_metadata(context, schema) == []
        assert context.get_current_revision() == str(database.FORMAT_VERSION)


def test_a_newer_catalog_is_refused_by_name(bench):
    with bench.storage.catalog.write() as db:
        db.exec_driver_sql("UPDATE coloseek_version SET version_num = '99'")
    with pytest.raises(PreconditionError, match="catalog has format 99"):
        open_storage(bench.context.settings)


def test_a_newer_file_is_refused_by_name_and_not_blamed_on_the_image(bench, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(records, "FORMAT_VERSION", 99)
        bench.add({"a": 1})
    with pytest.raises(PreconditionError, match="has format 99"):
        bench.settle()
    assert states(bench) == {"a": "pending"}


def test_a_catalog_that_is_no_database_is_named(tmp_path):
    (tmp_path / database.FILE_NAME).write_text("not a database, " * 100)
    with pytest.raises(DataLossError, match="catalog is damaged"):
        open_storage(Settings(data=tmp_path))


def test_a_missing_or_empty_catalog_beside_stored_files_is_refused(filled, places, request, tmp_path):
    settings = filled.context.settings
    filled.storage.catalog.close()
    if places:
        settings = Settings(data=tmp_path, **places | {"catalog": new_database(request.getfixturevalue("postgres"))})
    for harm in (Path.unlink, lambda path: path.write_bytes(b"")):
        if not places:
            harm(tmp_path / database.FILE_NAME)
        with pytest.raises(PreconditionError, match="restore a backup"):
            open_storage(settings)


@pytest.mark.parametrize("kind", ["segment", "model"])
@pytest.mark.parametrize("harm", [flip_byte, lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_a_damaged_index_is_reported_and_rebuilt(filled, kind, harm):
    [path] = filled.files(kind)
    harm(path)
    load_model.cache_clear()
    assert [(damage.file, damage.image_ids) for damage in filled.verify().damage] == [(path.name, [])]
    filled.storage.store.evict(path.name)
    with pytest.raises(DataLossError, match="coloseek rebuild"):
        filled.search(1)
    filled.rebuild()
    filled.settle()
    assert ([filled.search(number)[0] for number in THREE.values()], filled.verify().damage) == (list(THREE), [])


def test_a_damaged_working_copy_costs_only_its_image_and_only_until_it_is_repaired(filled):
    [path] = filled.files("copies")
    flip_byte(path)
    filled.rebuild()
    filled.settle()
    assert [damage.image_ids for damage in filled.verify().damage] == [["a"]]
    assert states(filled) == {"a": "DATA_LOSS", "b": "searchable", "c": "searchable"}
    flip_byte(path)
    filled.service.RetryImages(calls.RetryImagesRequest(), None)
    filled.settle()
    assert filled.search(1)[0] == "a"


@pytest.mark.parametrize("harm", [flip_byte, lambda path: path.unlink()])
def test_a_rebuild_waits_until_an_import_has_restored_lost_working_copies(bench, tmp_path_factory, monkeypatch, harm):
    def index():
        report = run.synchronize(client, sources.list_source(str(folder)))
        bench.settle()
        return report

    monkeypatch.setattr(run, "_await_searchable", lambda *_: None)
    folder, client = tmp_path_factory.mktemp("source"), Direct(bench)
    (folder / "a.jpg").write_bytes(shapes(1))
    index()
    client.label({"a.jpg": "mine"})
    harm(*bench.files("copies"))
    if harm is flip_byte:  # which shows only when every byte is read
        bench.verify()
    with pytest.raises(DataLossError, match=r"a\.jpg.*coloseek index"):
        bench.rebuild()
    assert bench.search(1) == ["a.jpg"]
    assert (index().repaired, index().skipped) == (["a.jpg"], ["a.jpg"])
    bench.rebuild()
    bench.settle()
    assert (bench.search(1), bench.images()["a.jpg"].labels[0].name, bench.verify().damage) == (["a.jpg"], "mine", [])


def test_after_all_files_were_lost_adding_again_and_rebuilding_repairs_it(filled):
    for path in filled.files("copies") + filled.files("model") + filled.files("segment"):
        path.unlink()
        filled.storage.store.evict(path.name)
    load_model.cache_clear()
    filled.add(THREE)
    filled.rebuild()
    for _ in range(10):
        for due in filled.due():
            with suppress(DataLossError):  # indexing for the lost model
                filled.run(due)
    assert ([filled.search(number)[0] for number in THREE.values()], filled.verify().damage) == (list(THREE), [])


def test_removed_images_keep_their_annotations_in_a_backup_and_a_move(filled, make_bench, tmp_path):
    Direct(filled).label({"a": "mine"})
    filled.delete("a", "b", keep_annotations=True)
    back_up(filled.storage, tmp_path / "backup")
    restored, target = make_bench(tmp_path / "backup", shards=0), make_bench(tmp_path / "target", shards=0)
    transfer.move(restored.storage, restored.collection_id, target.storage, "default", 2, lambda *_: None)
    assert [(image.id, image.labels[0].name) for image in Direct(target).list_images("removed")] == [("a", "mine")]


def import_until_a_model(bench, monkeypatch):
    """Of 104 images with a sample of 8. Returns the ids that the model was trained on."""
    for module in (job, models, state):
        monkeypatch.setattr(module, "FULL_SAMPLE", 8)
    bench.add({str(number): number for number in range(104)})
    bench.run(bench.due()[0])
    [training] = [it for it in bench.due() if kind_name(it) == "train"]
    with bench.storage.catalog.read() as db:
        sample = [write.image_id for write in listing.writes(db, models.sample(db, bench.collection_id, 8))]
    bench.run(training)
    return sample


def test_an_import_is_trained_on_early_and_the_rest_is_encoded_as_it_is_extracted(bench, monkeypatch):
    sample = import_until_a_model(bench, monkeypatch)
    assert set(sample) == set(sorted(map(str, range(104)), key=collections.id_hash)[:8])
    [first], before = bench.state().indexes, bench.files("windows")
    bench.run(bench.due()[0])
    [rows] = set(bench.files("windows")) - set(before)
    assert len(rows.read_bytes()) < 32 * 40_000
    bench.settle()
    assert [index.model for index in bench.state().indexes] == [first.model]
    scores = [bench.scores(number, 1) for number in (0, 40, 103)]
    assert [list(it) for it in scores] == [["0"], ["40"], ["103"]]
    bench.add({"twin": 40})
    bench.settle()
    assert bench.scores(40, 2) == dict.fromkeys(["40", "twin"], scores[1]["40"])


def test_rows_of_a_model_that_was_replaced_meanwhile_are_made_again(make_bench, monkeypatch):
    import_until_a_model(bench := make_bench(), monkeypatch)
    bench.run(bench.due()[0])
    bench.rebuild()
    bench.run(next(it for it in bench.due() if kind_name(it) == "train"))
    bench.settle()
    assert [bench.search(number, 1) for number in (0, 40, 103)] == [["0"], ["40"], ["103"]]


def test_lost_windows_are_extracted_again(bench):
    bench.add(THREE)
    bench.run(bench.due()[0])
    bench.files("windows")[0].unlink()
    bench.settle()
    assert [bench.search(number)[0] for number in THREE.values()] == list(THREE)


@pytest.mark.parametrize("call", ["read", "write"])
def test_a_storage_fault_is_never_blamed_on_the_image(bench, monkeypatch, call):
    def fail(*arguments, **options):
        raise UnavailableError("the disk is away")

    bench.add(THREE)
    with monkeypatch.context() as patch:
        patch.setattr(bench.storage.store, call, fail)
        for _ in range(2 * MAX_ATTEMPTS):
            with pytest.raises(UnavailableError):
                bench.settle()
    bench.settle()
    assert set(states(bench).values()) == {"searchable"}


def test_an_unmounted_volume_is_not_taken_for_lost_files(make_bench, tmp_path):
    bench = make_bench()
    bench.add(THREE)
    (tmp_path / "files").rename(tmp_path / "away")
    with pytest.raises(UnavailableError):
        bench.settle()
    with pytest.raises(PreconditionError, match="unmounted"):
        open_storage(Settings(data=tmp_path))
    (tmp_path / "away").rename(tmp_path / "files")
    bench.settle()
    assert set(states(bench).values()) == {"searchable"}


def test_an_image_that_keeps_killing_the_whole_service_fails_alone(bench, monkeypatch):
    call = Child.call

    def die_on_b(child, function, *arguments, **options):
        if arguments[:1] == (shapes(2),):
            raise SystemExit
        return call(child, function, *arguments, **options)

    monkeypatch.setattr(Child, "call", die_on_b)
    bench.add(THREE)
    for _ in range(MAX_ATTEMPTS):
        with pytest.raises(SystemExit):
            bench.settle()
    bench.settle()
    assert states(bench) == {"a": "searchable", "b": "UNREADABLE_IMAGE", "c": "searchable"}


@pytest.mark.parametrize("limit", [{"max_backlog": 3}, {"max_backlog_bytes": 1000}])
def test_a_deep_backlog_refuses_adds_but_not_deletes_or_repeats(make_bench, places, limit):
    bench = make_bench(**places, **limit)
    first = bench.add(THREE, request_id="first")
    with pytest.raises(BacklogFullError, match="the limit is"):
        bench.add({"d": 4})
    assert bench.add(THREE, request_id="first") == first
    bench.delete(*THREE)
    bench.add({"d": 4})
    assert states(bench) == {"d": "pending"}


def test_a_nearly_full_disk_refuses_adds_and_writes_nothing(tmp_path, sandbox):
    bench = Workbench(tmp_path, sandbox, min_free_bytes=2**60)
    with pytest.raises(OverloadedError, match="nearly full"):
        bench.add(THREE)
    assert (bench.images(), bench.files()) == ({}, [])


def test_only_the_working_copies_and_the_index_are_kept(filled):
    assert sorted(PurePath(path.name).suffix for path in filled.files()) == [".copies", ".model", ".segment"]


def test_files_outlive_their_name_by_the_grace_period_and_strangers_stay(filled):
    before = filled.files()
    stranger = before[0].with_name("notes.txt")
    stranger.write_bytes(b"mine")
    filled.service.DropCollection(calls.DropCollectionRequest(collection="default"), None)
    cleanup.remove_unnamed(filled.storage, grace=600)
    assert set(filled.files()) == {*before, stranger}
    filled.clean()
    assert filled.files() == [stranger]


def test_compacting_leaves_nothing_of_a_deleted_image(filled):
    def is_stored():
        return any(shapes(2)[-500:] in path.read_bytes() for path in filled.files())

    filled.delete("b")
    filled.clean()
    assert is_stored()
    compact(filled.context, filled.collection_id)
    filled.clean()
    assert not is_stored()
    assert [segment.rows for segment in filled.state().indexes[0].segments] == [2]
    assert filled.search(3) == ["c", "a"]


def test_the_sample_depends_on_the_ids_and_not_on_their_order(tmp_path, sandbox):
    samples = []
    for order in (range(12), reversed(range(12))):
        folder = tmp_path / str(len(samples))
        folder.mkdir()
        bench = Workbench(folder, sandbox)
        ids = {result.version: result.id for result in bench.add({str(number): 0 for number in order}).results}
        bench.run(bench.due()[0])
        with bench.storage.catalog.read() as db:
            samples.append([ids[version] for version in models.sample(db, bench.collection_id, 5)])
    assert samples[0] == samples[1] and len(samples[0]) == 5


def test_an_added_feature_reaches_images_that_were_extracted_before_it(bench, monkeypatch):
    monkeypatch.setattr(job, "train_model", train_model)
    spec = next(iter(checked_specs(["hsv/histogram/intersection"])))
    bench.add(THREE)
    bench.run(bench.due()[0])
    with bench.storage.catalog.write() as db:
        collections.set_features(db, collections.find(db, "default"), [spec])
    bench.settle()
    [index] = bench.state().indexes
    assert (load_model(bench.storage, index.model.file)[FEATURES].specs, index.images) == ((spec,), 3)


def test_a_restored_backup_gives_out_no_version_again(filled, make_bench, tmp_path):
    [last] = filled.add({"d": 4}).results
    filled.delete("d")
    back_up(filled.storage, tmp_path / "backup")
    restored = make_bench(tmp_path / "backup", shards=0)
    assert restored.scores(1) == filled.scores(1)
    assert restored.add({"e": 5}).results[0].version > last.version


def test_a_backup_starts_over_when_a_file_is_cleaned_up_under_it(filled, tmp_path, monkeypatch):
    read = filled.storage.store.map_original

    def rebuild_first(name):
        monkeypatch.setattr(filled.storage.store, "map_original", read)
        filled.rebuild()
        filled.settle()
        filled.clean()
        return read(name)

    monkeypatch.setattr(filled.storage.store, "map_original", rebuild_first)
    assert back_up(filled.storage, tmp_path / "backup").damage == []
    assert {path.name for path in (tmp_path / "backup").glob("files/*/*")} == {path.name for path in filled.files()}
