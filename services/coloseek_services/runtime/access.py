"""Tokens: who may make which calls, on which collections."""

import hashlib
import ipaddress
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from coloseek.errors import InvalidInputError, PermissionDeniedError, UnauthenticatedError
from coloseek_services.runtime.settings import Settings

MIN_TOKEN_LENGTH = 16
RELAYED_HEADER = "coloseek-relayed"  # by the HTTP gateway, whose callers are not its owner


class Role(IntEnum):
    """Each role includes those before it."""

    READ = 1
    WRITE = 2
    ADMIN = 3


@dataclass(frozen=True, slots=True)
class Grant:
    role: Role
    collections: frozenset[str] = frozenset()  # empty means all
    is_operator: bool = False  # whether the caller owns the data folder, and so needs nobody's leave

    def covers(self, collection: str) -> bool:
        return not self.collections or collection in self.collections

    def require_role(self, role: Role) -> None:
        if self.role < role:
            raise PermissionDeniedError(f"this call needs a token with the {role.name.lower()} role")

    def require_collection(self, collection: str) -> None:
        if not self.covers(collection):
            raise PermissionDeniedError("this token is for other collections")


# The grant of the call that this thread is serving.
current_grant: ContextVar[Grant] = ContextVar("current_grant")


@dataclass(frozen=True, slots=True)
class Access:
    """Grants by their token's digest, so that the time a look-up takes says nothing about a token."""

    grants: dict[bytes, Grant] | None = None  # None lets everyone do everything
    is_owners: bool = False  # whether only the data folder's owner can reach the address

    def authenticate(self, header: str, is_relayed: bool = False) -> Grant:
        """The grant of an `authorization` header."""
        if self.grants is None:
            return Grant(Role.ADMIN, is_operator=self.is_owners and not is_relayed)
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer":
            raise UnauthenticatedError("this server needs a token")
        if grant := self.grants.get(_digest(token.strip())):
            return grant
        raise UnauthenticatedError("the token is not known to this server")


def load_access(settings: Settings) -> Access:
    if settings.tokens_file:
        return Access(_read_grants(settings.tokens_file))
    if not _is_loopback(settings.host) and not settings.allow_anonymous:
        raise InvalidInputError(
            f"listening on {settings.host} needs tokens: set COLOSEEK_TOKENS_FILE, "
            "or COLOSEEK_ALLOW_ANONYMOUS=1 to let anyone who reaches it read and delete everything"
        )
    return Access()


def peer_headers(settings: Settings) -> tuple[tuple[str, str], ...]:
    """What a query replica sends to the others, which have the same tokens."""
    if not settings.tokens_file:
        return ()
    token = settings.peer_token.get_secret_value().strip() if settings.peer_token else ""
    grant = _read_grants(settings.tokens_file).get(_digest(token))
    if grant is None or grant.collections:
        raise InvalidInputError(
            "with peers and tokens, COLOSEEK_PEER_TOKEN must be a token of COLOSEEK_TOKENS_FILE for all collections"
        )
    return (("authorization", f"Bearer {token}"),)


def _read_grants(path: Path) -> dict[bytes, Grant]:
    """Reads lines of ROLE TOKEN [COLLECTION...]. Errors quote nothing, since any word may be a misplaced secret."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise InvalidInputError(f"cannot read the file that COLOSEEK_TOKENS_FILE names: {cause}") from None
    grants = {}
    for number, line in enumerate(lines, 1):
        match line.partition(" #")[0].split():
            case []:
                pass
            case [first, *_] if first.startswith("#"):
                pass
            case [role, token, *collections] if role.upper() in Role.__members__:
                if len(token) < MIN_TOKEN_LENGTH or not token.isascii() or _digest(token) in grants:
                    raise InvalidInputError(
                        f"{path}, line {number}: a token must be unique and {MIN_TOKEN_LENGTH} or more ASCII characters"
                    )
                grants[_digest(token)] = Grant(Role[role.upper()], frozenset(collections))
            case _:
                raise InvalidInputError(f"{path}, line {number}: expected read, write or admin, and then a token")
    if not grants:
        raise InvalidInputError(f"{path} holds no token")
    return grants


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
