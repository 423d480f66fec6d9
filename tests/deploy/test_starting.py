"""The trial and the Compose file, started with the commands and variables that they hold."""

import json
import math
import sys
import urllib.error
from contextlib import suppress
from urllib.parse import urlencode

import grpc
import pytest
import redis
from grpc_health.v1 import health_pb2, health_pb2_grpc

from coloseek import Client, like
from coloseek.errors import PermissionDeniedError, UnauthenticatedError
from deploy.image.credentials import make_up
from tests.deploy import containers, loopback
from tests.deploy.manifests import (
    DEPLOY,
    OVERLAYS,
    SERVICES,
    compose_project,
    dashboard_queries,
    needs,
    output,
    pod_templates,
    rendered,
)
from tests.queries.scenes import file, scene
from tests.services.processes import eventually, fetch

pytestmark = [
    needs("kubectl", "docker-compose", "prometheus", "weed", "redis-server"),
    pytest.mark.skipif(sys.platform != "linux", reason="needs many loopback addresses"),
]
SCENES = ["a", "b", "c", "ab", "bc", "-"]


@pytest.fixture(scope="module", params=["kubernetes", "compose"])
def cluster(request, tmp_path_factory):
    if request.param == "kubernetes":
        described = containers.from_kubernetes(rendered(OVERLAYS / "trial"), make_up())
    else:
        described = containers.from_compose(compose_project(tmp_path_factory.mktemp("compose")))
    with loopback.running(described) as running:
        for name in SERVICES:
            probe = container_of(name)["readinessProbe"]
            for host in running.hosts(name):
                eventually(lambda host=host, probe=probe: running.restart_ended() or passes(probe, host))
        with connect(running) as client:
            client.create_collection("default", shards=2)
            client.add({name: scene(name) for name in SCENES}, wait=True, request_id="first-import")
        yield running


def container_of(service):
    workload = "query-0" if service == "query" else service
    return pod_templates(rendered(OVERLAYS / "trial"))[workload]["spec"]["containers"][0]


def passes(probe, host):
    request = health_pb2.HealthCheckRequest(service=probe["grpc"].get("service", ""))
    with grpc.insecure_channel(f"{host}:{probe['grpc']['port']}") as channel, suppress(grpc.RpcError):
        return health_pb2_grpc.HealthStub(channel).Check(request, 5).status == health_pb2.HealthCheckResponse.SERVING


def connect(cluster, token=0, replica=0):
    """With the token on that line of the tokens file, or with none."""
    lines = next(it for it in cluster.containers if "query" in it.command).mounts["/etc/coloseek/tokens"].splitlines()
    return Client(f"{cluster.hosts('query')[replica]}:50051", token=None if token is None else lines[token].split()[1])


def ask(cluster, query):
    return json.loads(
        fetch(f"http://{cluster.hosts('prometheus')[0]}:9090/api/v1/query?{urlencode({'query': query})}")
    )["data"]["result"]


def test_each_replica_finds_the_images_of_all_shards(cluster):
    for replica in (0, 1):
        with connect(cluster, replica=replica) as client:
            assert {hit.image_id for hit in client.search(like(file("b")), top=3).hits} == {"b", "ab", "bc"}


def test_the_probes_pass(cluster):
    for name in SERVICES:
        container = container_of(name)
        assert passes(container["startupProbe"], cluster.hosts(name)[0])
        assert passes(container["livenessProbe"], cluster.hosts(name)[0])
    output(sys.executable, DEPLOY / "image/ready.py", f"{cluster.hosts('query')[0]}:50051")
    fetch(f"http://{cluster.hosts('s3')[0]}:8333/healthz")
    assert "ColoSeek" in fetch(f"http://{cluster.hosts('query')[0]}:52051/")


def test_nothing_is_served_without_its_credentials(cluster):
    with connect(cluster, token=None) as stranger, pytest.raises(UnauthenticatedError):
        stranger.search(like(file("a")))
    with connect(cluster, token=2) as prometheus, pytest.raises(PermissionDeniedError):
        prometheus.search(like(file("a")))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        fetch(f"http://{cluster.hosts('s3')[0]}:8333/coloseek")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(cluster.hosts("redis")[0], retry=None).ping()


def test_one_request_id_is_in_the_json_logs_of_the_call_and_of_its_jobs(cluster):
    def steps():
        logs = "".join(cluster.log(name) for name in cluster.processes if not name.startswith("prometheus"))
        lines = [json.loads(line) for line in logs.splitlines() if line.startswith("{") and line.endswith("}")]
        return {(it["service"], it["message"]) for it in lines if it.get("request_id", "").startswith("first-import")}

    wanted = {("query", "AddImages: OK"), ("extraction", "extract job: done"), ("indexing", "index job: done")}
    eventually(lambda: steps() >= wanted, 20)


def test_under_load_every_dashboard_query_has_data_and_no_alert_is_on_its_way(cluster):
    def has_data(query):
        results = ask(cluster, query.replace("$namespace", "coloseek").replace("$__rate_interval", "5m"))
        return any(math.isfinite(float(it["value"][1])) for it in results)

    def all_have_data():
        client.add({"again": scene("ac")}, wait=True)
        client.search(like(file("a")))
        client.identify(scene("a"))
        for title in [title for title, query in empty.items() if has_data(query)]:
            del empty[title]
        return not empty

    empty = dict(dashboard_queries())
    with connect(cluster) as client, suppress(AssertionError):
        eventually(all_have_data, 60)
    assert not empty
    eventually(lambda: not ask(cluster, 'ALERTS{alertname!="ColoSeekCallsFailing"}'), 30)
    assert len(ask(cluster, 'up{job="coloseek"} == 1')) == 5
