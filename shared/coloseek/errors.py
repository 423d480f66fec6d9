"""Every error that ColoSeek raises on purpose. Each keeps its type across gRPC (see `coloseek.wire`)."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar


class ColoSeekError(Exception):
    """A failure whose message is one line that a user can act on."""

    code: ClassVar[str] = "INTERNAL"  # name of the gRPC status code
    reason: ClassVar[str] = "INTERNAL"  # google.rpc.ErrorInfo reason, unique to each class


class InvalidInputError(ColoSeekError):
    """The request is wrong, and sending it again will not help."""

    code = "INVALID_ARGUMENT"
    reason = "INVALID_INPUT"


class UnreadableImageError(InvalidInputError):
    """The bytes are empty, damaged or not an image in a supported format."""

    reason = "UNREADABLE_IMAGE"


class LimitExceededError(InvalidInputError):
    """The input is past one of `coloseek.limits`."""

    reason = "LIMIT_EXCEEDED"


class NotFoundError(ColoSeekError):
    """There is no such collection or image."""

    code = reason = "NOT_FOUND"


class AlreadyExistsError(ColoSeekError):
    """The name or id is taken."""

    code = reason = "ALREADY_EXISTS"


class PreconditionError(ColoSeekError):
    """The request is sound, but the collection or the data folder is in no state for it."""

    code = reason = "FAILED_PRECONDITION"


class UnauthenticatedError(ColoSeekError):
    """The token is missing or unknown."""

    code = reason = "UNAUTHENTICATED"


class PermissionDeniedError(ColoSeekError):
    """The token does not allow this call."""

    code = reason = "PERMISSION_DENIED"


class OverloadedError(ColoSeekError):
    """The backlog is deep or the disk nearly full. Nothing was written; try again later."""

    code = reason = "RESOURCE_EXHAUSTED"


class BacklogFullError(OverloadedError):
    """Too many images wait to be indexed. This passes by itself."""

    reason = "BACKLOG_FULL"


class ServerBusyError(OverloadedError):
    """The server has all the searches it can take. This passes by itself."""

    reason = "SERVER_BUSY"


class UnavailableError(ColoSeekError):
    """The server, or something that it needs, cannot be reached."""

    code = reason = "UNAVAILABLE"


class UpgradingError(UnavailableError):
    """The collection's index is being made again for this version. This passes by itself; the message says how far."""

    reason = "UPGRADING"


class DeadlineExceededError(ColoSeekError):
    """The time allowed ran out. A write may still have been accepted."""

    code = reason = "DEADLINE_EXCEEDED"


class DataLossError(ColoSeekError):
    """A stored file is missing or does not match its checksum."""

    code = reason = "DATA_LOSS"


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Says which part of the input a refusal in the block is about, unless `subject` is empty."""
    try:
        yield
    except InvalidInputError as error:
        if not subject:
            raise
        raise type(error)(f"{subject}: {error}") from None
