"""The Prometheus endpoint, behind the same tokens and TLS as the gRPC calls."""

import logging
import socket
import ssl
import threading
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from typing import Any

from prometheus_client import MetricsHandler

from coloseek.errors import PreconditionError, UnauthenticatedError
from coloseek_services.runtime.access import Access

_log = logging.getLogger(__name__)


def serve_metrics(host: str, port: int, access: Access, tls: ssl.SSLContext | None) -> int:
    """Serves until the process ends, and returns the port."""

    class Handler(MetricsHandler):
        timeout = 10

        def do_GET(self) -> None:
            try:
                access.authenticate(self.headers.get("Authorization", ""))
            except UnauthenticatedError:
                self.send_error(HTTPStatus.UNAUTHORIZED)
            else:
                super().do_GET()

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, request: Any, client_address: Any) -> None:
            _log.debug("a metrics request failed", exc_info=True)

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise PreconditionError(
            f"cannot serve metrics on {host}, port {port}: {error.strerror}; choose another with --metrics-port"
        ) from None
    if tls:  # the handshake is left to each request's thread, so that a silent client holds up no other
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, args=[3600], name="metrics", daemon=True).start()
    return server.server_port
