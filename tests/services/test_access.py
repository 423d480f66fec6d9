"""Tokens, on every service and on the metrics. tests/client/test_access.py covers TLS from the caller's side."""

import ssl
import urllib.error

import grpc
import pytest
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from coloseek import Client
from coloseek.errors import InvalidInputError
from coloseek.v1 import extraction_service_pb2, indexing_service_pb2, query_service_pb2, training_service_pb2
from coloseek_services.runtime.access import Access, Grant, Role, load_access
from coloseek_services.runtime.metrics import serve_metrics
from coloseek_services.runtime.settings import Settings
from coloseek_services.runtime.tls import ssl_context
from tests.client.test_access import self_signed
from tests.services.processes import fetch, run, serving

TOKENS = {name: f"secret-of-the-{name}-token" for name in ("read", "write", "admin", "shop", "unknown")}
METHODS = {
    method.name: method
    for module in (query_service_pb2, extraction_service_pb2, training_service_pb2, indexing_service_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}
READS = {name for name in METHODS if name.startswith(("Get", "List", "Search", "Extract", "Project"))}
READS |= {"BatchSearch", "Score", "Identify", "FindDuplicates", "BackProject", "InspectImage", "InspectModel"}
READS |= {"Advise", "Explain", "Overview", "MapImages", "SuggestLabels"}
WRITES = {"AddImages", "UpdateImages", "DeleteImages", "RetryImages", "SpreadLabels", "Wait"}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guarded")
    lines = ["\ufeff# saved on Windows", "", *(f"{role} {TOKENS[role]}" for role in ("read", "write", "admin"))]
    (folder / "tokens").write_text("\r\n".join([*lines, f"Admin\t{TOKENS['shop']} shop  # the shop's own"]))
    settings = {"tokens_file": folder / "tokens", "log_level": "DEBUG"}
    with (folder / "log").open("w") as log, serving(folder / "data", log=log, **settings) as running:
        running.data = folder / "data"
        yield running
    assert "secret" not in (folder / "log").read_text()


def allowed_methods(address, token, collection):
    allowed = set()
    with grpc.insecure_channel(address) as channel:
        for name, method in METHODS.items():
            fields = {"collection": collection} if "collection" in method.input_type.fields_by_name else {}
            request = GetMessageClass(method.input_type)(**fields).SerializeToString()
            try:
                call = channel.unary_unary(f"/{method.containing_service.full_name}/{name}")
                call(request, metadata=[("authorization", f"Bearer {token}")] if token else [])
            except grpc.RpcError as error:
                assert "secret" not in error.details()
                if error.code() in (grpc.StatusCode.UNAUTHENTICATED, grpc.StatusCode.PERMISSION_DENIED):
                    continue
            allowed.add(name)
    return allowed


@pytest.mark.parametrize(
    ("token", "collection", "allowed"),
    [
        (None, "shop", set()),
        ("unknown", "shop", set()),
        ("read", "shop", READS),
        ("write", "shop", READS | WRITES),
        ("admin", "shop", set(METHODS)),
        ("shop", "shop", set(METHODS)),
        ("shop", "other", {"ListCollections", "ExtractWindows"}),
        ("shop", "", {"ListCollections", "ExtractWindows"}),
    ],
)
def test_a_token_opens_just_its_calls(guarded, token, collection, allowed):
    assert allowed_methods(guarded.address, TOKENS.get(token), collection) == allowed


def test_a_token_lists_only_its_collections_and_the_folders_owner_needs_none(guarded):
    with Client.local(guarded.data) as owner, Client(guarded.address, token=TOKENS["shop"]) as shop:
        owner.create_collection("private")
        assert "private" in [collection.name for collection in owner.list_collections()]
        assert "private" not in [collection.name for collection in shop.list_collections()]


def test_health_is_open_but_reflection_and_metrics_are_not(guarded):
    with grpc.insecure_channel(guarded.address) as channel:
        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
            ProtoReflectionDescriptorDatabase(channel).get_services()
    with pytest.raises(urllib.error.HTTPError, match="401"):
        fetch(f"http://{guarded.metrics}/metrics")
    assert "coloseek_calls_total" in fetch(f"http://{guarded.metrics}/metrics", token=TOKENS["read"])


def test_the_metrics_use_the_same_mutual_tls(tmp_path):
    (cert, key), (client_cert, client_key) = self_signed(tmp_path, "server"), self_signed(tmp_path, "client")
    tls = ssl_context(Settings(tls_cert=cert, tls_key=key, tls_client_ca=client_cert))
    url, trust = (
        f"https://localhost:{serve_metrics('127.0.0.1', 0, Access(), tls)}",
        ssl.create_default_context(cafile=cert),
    )
    with pytest.raises(OSError):
        fetch(url, trust)
    trust.load_cert_chain(client_cert, client_key)
    assert "coloseek_calls" in fetch(url, trust)
    for wrong in ({"tls_cert": cert}, {"tls_client_ca": cert}, {"tls_cert": cert, "tls_key": client_key}):
        with pytest.raises(InvalidInputError, match="COLOSEEK_TLS_"):
            ssl_context(Settings(**wrong))


def test_any_address_but_loopback_needs_tokens_or_an_opt_out():
    for host in ("0.0.0.0", "::", "example.org", "localhost.example.org"):
        with pytest.raises(InvalidInputError, match="needs tokens"):
            load_access(Settings(host=host))
        assert load_access(Settings(host=host, allow_anonymous=True)).authenticate("") == Grant(Role.ADMIN)
    for host in ("127.0.0.1", "::1", "localhost"):
        assert load_access(Settings(host=host)).authenticate("") == Grant(Role.ADMIN)


@pytest.mark.parametrize(
    "text", ["", "# none", "secret-0123456789abc admin", "admin secret", "admin", "read secret-0123456789abc\n" * 2]
)
def test_a_wrong_tokens_file_is_refused_without_being_quoted(tmp_path, text):
    (path := tmp_path / "tokens").write_text(text)
    with pytest.raises(InvalidInputError) as caught:
        load_access(Settings(tokens_file=path))
    assert "secret" not in str(caught.value).replace(str(path), "")


@pytest.mark.parametrize("option", ["--redis", "--catalog", "--files"])
def test_a_wrong_url_is_refused_without_its_password(tmp_path, option):
    done = run("serve", "--data", tmp_path, "--port", 0, option, "wrong://user:hunter2@127.0.0.1/x")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1) and "hunter2" not in done.stderr
