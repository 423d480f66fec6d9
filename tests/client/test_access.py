"""Tokens and TLS from the client's side, against a server that demands both."""

from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from coloseek import Client, Tls, errors
from tests.services.processes import run, serving

ADMIN, READER = "admin-token-0123456789", "reader-token-0123456789"


def self_signed(folder, name):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    (folder / f"{name}.crt").write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / f"{name}.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return folder / f"{name}.crt", folder / f"{name}.key"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """The server's address, and the TLS files that it accepts."""
    folder = tmp_path_factory.mktemp("guarded")
    (server_cert, server_key), (cert, key) = self_signed(folder, "server"), self_signed(folder, "client")
    (folder / "tokens").write_text(f"admin {ADMIN}\nread {READER}\n")
    settings = {"tls_cert": server_cert, "tls_key": server_key, "tls_client_ca": cert}
    with serving(folder / "data", tokens_file=folder / "tokens", **settings) as server:
        yield server.address.replace("127.0.0.1", "localhost"), Tls(server_cert, cert, key)


def test_a_token_opens_what_its_role_allows(guarded):
    address, tls = guarded
    with (
        Client(address, "shop", token=ADMIN, tls=tls) as admin,
        Client(address, "shop", token=READER, tls=tls) as reader,
    ):
        admin.create_collection("shop")
        assert reader.describe().name == "shop"
        with pytest.raises(errors.PermissionDeniedError):
            reader.delete(["a"])
    with Client(address, tls=tls) as stranger, pytest.raises(errors.UnauthenticatedError):
        stranger.list_collections()


def test_the_wrong_kind_of_connection_is_named(guarded):
    address, tls = guarded
    for wrong, way in (
        (False, "without TLS"),
        (Tls(tls.ca), "with TLS"),
        (Tls(tls.cert, tls.cert, tls.key), "with TLS"),
    ):
        with (
            Client(address, token=ADMIN, tls=wrong, retry_for=0) as client,
            pytest.raises(errors.UnavailableError, match=way),
        ):
            client.list_collections()


def test_the_command_line_takes_a_token_file_and_never_prints_it(guarded, tmp_path):
    address, tls = guarded
    options = ["--server", address, "--ca", tls.ca, "--client-cert", tls.cert, "--client-key", tls.key]
    for token, status in ((f"\ufeff{READER}\r\n", 0), ("unknown-secret", 1), ("two-line\nsecret", 1)):
        (tmp_path / "token").write_text(token)
        done = run("collection", "list", "--token-file", tmp_path / "token", *options)
        assert (done.returncode, len(done.stderr.splitlines())) == (status, status), done.stderr
        assert "secret" not in done.stderr
