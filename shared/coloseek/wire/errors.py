"""Errors to and from gRPC's status, and the failures of single items. Each keeps its type."""

from collections.abc import Iterator

from google.rpc import code_pb2, error_details_pb2, status_pb2

from coloseek.errors import ColoSeekError
from coloseek.v1 import image_pb2

ERROR_DOMAIN = "coloseek"


def error_to_status(error: ColoSeekError) -> status_pb2.Status:
    status = status_pb2.Status(code=code_pb2.Code.Value(error.code), message=str(error))
    status.details.add().Pack(error_details_pb2.ErrorInfo(domain=ERROR_DOMAIN, reason=error.reason))
    return status


def error_from_status(status: status_pb2.Status) -> ColoSeekError:
    """The error that the server raised or, for a status that gRPC itself made, the most general one with its code."""
    info = error_details_pb2.ErrorInfo()
    if any(detail.Unpack(info) for detail in status.details):
        return _error(info.reason, status.message)
    code = code_pb2.Code.Name(status.code)
    return next((kind for kind in _family(ColoSeekError) if kind.code == code), ColoSeekError)(status.message)


def _error(reason: str, message: str) -> ColoSeekError:
    return next((kind for kind in _family(ColoSeekError) if kind.reason == reason), ColoSeekError)(message)


def _family(kind: type[ColoSeekError]) -> Iterator[type[ColoSeekError]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)


def failure_to_wire(error: ColoSeekError) -> image_pb2.Failure:
    return image_pb2.Failure(reason=error.reason, message=str(error))


def failure_from_wire(failure: image_pb2.Failure) -> ColoSeekError:
    return _error(failure.reason, failure.message)
