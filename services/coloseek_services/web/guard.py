"""Keeps other sites in the user's browser away from this server, and strangers away from its data."""

import ipaddress
import re
from collections.abc import Collection

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from coloseek.errors import PermissionDeniedError
from coloseek_services.runtime.access import Access

API_PREFIX = "/v1/"

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Server": "ColoSeek",
}
_HOST = re.compile(r"(?:\[(?P<address>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]+))(?::[0-9]{1,5})?")


def guard(access: Access, names: Collection[str]) -> Middleware:
    """`names` are the host names that the server answers to, beside localhost and any IP address."""
    known = {"localhost", *(name.lower().removesuffix(".") for name in names)}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "").lower()
        if not _is_known(host, known):
            raise PermissionDeniedError("this server does not answer to that host name; add it to COLOSEEK_WEB_HOSTS")
        if request.path.startswith(API_PREFIX):
            if _is_from_another_site(request, host):
                raise PermissionDeniedError("pages of other sites may not call this server")
            # A stranger is refused before the body is read. Roles and collections are for the gRPC server to check.
            access.authenticate(request.headers.get("Authorization", "").encode("ascii", "replace").decode())
        return await handler(request)

    return check


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store" if request.path.startswith(API_PREFIX) else "no-cache")


def _is_known(host: str, known: Collection[str]) -> bool:
    """A stranger can point a name of theirs at this server (DNS rebinding), but cannot own its IP address."""
    if not (match := _HOST.fullmatch(host)):
        return False
    name = (match["address"] or match["name"]).removesuffix(".")
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name in known or "*" in known
    return True


def _is_from_another_site(request: web.Request, host: str) -> bool:
    """Either scheme passes, since a proxy in front may end TLS. Pictures are fetched without an Origin."""
    origin = request.headers.get("Origin", f"http://{host}").lower()
    site = request.headers.get("Sec-Fetch-Site", "none")
    return origin not in (f"http://{host}", f"https://{host}") or site not in ("none", "same-origin")
