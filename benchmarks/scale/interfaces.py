"""The wall time of one operation through each interface of a running server."""

import json
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from http.client import HTTPConnection
from typing import Any, NamedTuple

from google.protobuf.json_format import MessageToJson

from benchmarks.scale.operations import Operation
from benchmarks.scale.server import Server
from coloseek import Client
from deploy.stack import COMMAND

INTERFACES = ("client", "gRPC", "HTTP", "CLI")


class Request(NamedTuple):
    method: str
    send: Callable[[Any], object]
    message: Any


class RecordingClient(Client):
    """Keeps its requests, so that the other interfaces can send the very same ones."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        names = {method: name for name, method in vars(self._stub).items()}
        call = self._call
        self._requests: list[Request] = []

        def record(method: Any, request: Any, *arguments: Any, **options: Any) -> Any:
            self._requests.append(Request(names[method], method, request))
            return call(method, request, *arguments, **options)

        self._call = record

    def time(self, action: Callable[[], object]) -> tuple[float, list[Request]]:
        """The action's milliseconds, and its requests, freed of what would make a repetition do nothing."""
        self._requests = []
        took, requests = milliseconds(action), self._requests
        for request in requests:
            for field in {"request_id", "version"} & set(request.message.DESCRIPTOR.fields_by_name):
                request.message.ClearField(field)
        self._requests = []
        return took, requests


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def time_operations(
    server: Server, client: RecordingClient, group: Iterable[Operation], with_command: bool
) -> dict[tuple[str, str], float]:
    """By operation and interface. Each interface runs the whole group in turn, so that an add precedes each delete."""
    times, recorded, group = {}, {}, list(group)
    for operation in group:
        times[operation.name, "client"], recorded[operation.name] = client.time(operation.call)
    for name, requests in recorded.items():
        times[name, "gRPC"] = sum(map(time_raw, requests))
    with closing(HTTPConnection(server.web.removeprefix("http://"))) as web:
        web.connect()
        for name, requests in recorded.items():
            times[name, "HTTP"] = sum(_post(web, it.method, MessageToJson(it.message).encode()) for it in requests)
    for operation in group if with_command else ():
        if operation.arguments:
            times[operation.name, "CLI"] = time_command(*operation.arguments, "--json", "--server", server.address)
    return times


def time_raw(request: Request) -> float:
    return milliseconds(lambda: request.send(request.message))


def time_command(*arguments: str) -> float:
    return milliseconds(lambda: subprocess.run([*COMMAND, *arguments], capture_output=True, check=True))


def _post(web: HTTPConnection, method: str, body: bytes) -> float:
    def post() -> None:
        web.request("POST", f"/v1/{method}", body, {"Content-Type": "application/json"})
        if "error" in (reply := json.load(web.getresponse())):
            raise RuntimeError(reply["error"]["message"])

    return milliseconds(post)
