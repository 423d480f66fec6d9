"""A collection's pretrained network: who may choose one, and its life with the real small model."""

from contextlib import ExitStack

import pytest

from benchmarks.endurance.pictures import shapes
from coloseek import Client, Judgement, like, similar
from coloseek.client.local import ADDRESS_FILE
from coloseek.errors import InvalidInputError, PermissionDeniedError, PreconditionError
from coloseek_engine.channels.network.weights import pin, pinned_folder
from coloseek_services.query.cluster.examples import packed_example
from coloseek_services.runtime.access import Access
from coloseek_services.web.server import serving_web
from tests.cluster.replicas import Replicas
from tests.services.processes import eventually
from tests.web.face import Face


def test_a_caller_gets_no_network_that_the_operator_has_not_allowed(client, tmp_path):
    for name in "dinov2-base", tmp_path, "./dinov2-small":
        with pytest.raises(PermissionDeniedError, match="COLOSEEK_NETWORKS allows dinov2-small"):
            client.create_collection(client.collection, network=name)
    client.create_collection(client.collection)
    with pytest.raises(PermissionDeniedError):
        client.set_network(tmp_path)
    assert client.set_network(None).network is None


def test_the_real_network_is_filled_in_kept_and_removed(tmp_path, make_bench, monkeypatch):
    pytest.importorskip("huggingface_hub")
    monkeypatch.setenv("COLOSEEK_WORKERS", "1")  # each would load PyTorch
    data, weights, query = tmp_path / "data", tmp_path / "weights", like(shapes(3))
    weights.mkdir()
    for file in pinned_folder(pin("dinov2-small")).iterdir():
        (weights / file.name).symlink_to(file)

    def scores():
        return {hit.image_id: hit.score for hit in client.search(query, top=25)}

    with Client.local(data) as client:
        client.create_collection("default", shards=2)
        client.add({str(number): shapes(number) for number in range(8)}, wait=True)
        plain, model = scores(), client.wait(settled=True).model
        for name, error in ("dinov2-smal", InvalidInputError), (tmp_path, PreconditionError):
            with pytest.raises(error, match="network"):
                client.set_network(name)
        with serving_web((data / ADDRESS_FILE).read_text(), Access()) as port:  # as the demo does
            assert Face(f"http://127.0.0.1:{port}").post("UpdateCollection", {"network": str(weights)}).status == 403

        assert not client.set_network(weights).network_ready
        assert not client.set_network(None).status.rebuilding and client.wait(settled=True).model == model
        client.set_network(weights)
        assert scores() == plain or client.describe().network_ready
        client.wait(settled=True)
        assert (client.describe().network, client.describe().network_ready) == (str(weights), True)
        assert next(iter(scores())) == "3" and scores() != plain
        assert client.search(similar(shapes(3)))[0].image_id == client.identify(shapes(3))[0].image_id == "3"
        learned = client.search(
            similar(shapes(3)), judgements=[Judgement("4", 2), Judgement("5", -2)], goal="associative"
        )
        assert "network" in learned.learned.weights

    # Only the replica that is called asks the network about the examples, judged ones included.
    with ExitStack() as stack:
        called, _ = Replicas(make_bench(data, shards=0), stack).two_groups(2)
        wrong = {"image_id": "5", "level": -2, "box": {"x": 20, "y": 20, "width": 100, "height": 100}}
        assert "3" in called.found(3, feedback={"goal": "GOAL_OBJECT", "judgements": [wrong]})
        assert packed_example.cache_info()[:2] == (0, 2)

    # Without the weights, only new pictures wait: what the network made of the others is kept.
    weights.rename(tmp_path / "gone")
    with Client.local(data) as client:
        client.rebuild()
        client.reshard(3)
        client.wait(settled=True)
        assert (client.describe().shards, client.describe().network_ready) == (3, True)
        client.add({"8": shapes(8)})
        assert "has no config.json" in eventually(lambda: client.describe().status.problems)[0]
        client.set_network(None)
        status = client.wait(settled=True)
        assert (status.images, status.failed, status.problems) == (9, 0, [])
        assert next(iter(scores())) == "3"
