"""TLS and mutual TLS, the same for gRPC and for the metrics."""

import ssl

import grpc

from coloseek.errors import InvalidInputError
from coloseek_services.runtime.settings import Settings


def ssl_context(settings: Settings) -> ssl.SSLContext | None:
    """None without TLS. Also checks the files, about which gRPC would only say that it cannot listen."""
    if not (settings.tls_cert or settings.tls_key or settings.tls_client_ca):
        return None
    if not (settings.tls_cert and settings.tls_key):
        raise InvalidInputError("TLS needs both COLOSEEK_TLS_CERT and COLOSEEK_TLS_KEY")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        if settings.tls_client_ca:
            context.load_verify_locations(settings.tls_client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
    except OSError as error:
        raise InvalidInputError(f"the COLOSEEK_TLS_* files must be matching, unencrypted PEM: {error}") from None
    return context


def grpc_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if not ssl_context(settings):
        return None
    assert settings.tls_cert and settings.tls_key
    authority = settings.tls_client_ca.read_bytes() if settings.tls_client_ca else None
    pair = settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()
    return grpc.ssl_server_credentials([pair], authority, require_client_auth=authority is not None)


def peer_credentials(settings: Settings) -> grpc.ChannelCredentials | None:
    """For calls to the other query replicas. Under mutual TLS a replica shows its own certificate."""
    if not ssl_context(settings):
        return None
    assert settings.tls_cert and settings.tls_key
    authority = settings.peer_ca or settings.tls_client_ca
    if authority:
        try:
            ssl.create_default_context(cafile=authority)
        except OSError as error:
            raise InvalidInputError(f"COLOSEEK_PEER_CA must name a PEM file of certificates: {error}") from None
    pair = (settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()) if settings.tls_client_ca else (None, None)
    return grpc.ssl_channel_credentials(authority.read_bytes() if authority else None, *pair)
