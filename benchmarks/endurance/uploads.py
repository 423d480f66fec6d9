"""Many large uploads at once, and the most memory that the server and its decoders take meanwhile."""

import base64
import http.client
import io
import json
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from enum import StrEnum
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import grpc
import numpy as np
import psutil
from PIL import Image

from benchmarks.endurance.pictures import shapes
from benchmarks.scale.server import Server, serving
from coloseek import Client
from coloseek.limits import MIB
from coloseek.v1 import query_service_pb2 as calls

_SIDE = 2773  # of a PNG of noise that has 22 MiB
_SECONDS = 900


class Way(StrEnum):
    HTTP_SEARCH = "http-search"
    HTTP_ADD = "http-add"
    GRPC_ADD = "grpc-add"  # without stating the size


def measure_uploads(data: Path, way: Way, callers: int) -> dict[str, object]:
    file = io.BytesIO()
    noise = np.random.default_rng(0).integers(0, 256, (_SIDE, _SIDE, 3), np.uint8)
    Image.fromarray(noise).save(file, "PNG", compress_level=0)
    image = file.getvalue()
    text = base64.b64encode(file.getvalue()).decode()
    search = json.dumps({"query": {"like": {"examples": [{"data": text}]}}}).encode()
    add = json.dumps({"images": [{"id": "large", "data": text}]}).encode()
    message = calls.AddImagesRequest(images=[calls.NewImage(id="large", data=image)]).SerializeToString()
    with serving(data) as server, Client(server.address) as client:
        client.add({"first": shapes(0)}, wait=True)
        upload = {
            Way.HTTP_SEARCH: partial(_post, server, "Search", search),
            Way.HTTP_ADD: partial(_post, server, "AddImages", add),
            Way.GRPC_ADD: partial(_call, server, message),
        }[way]
        figures: dict[str, object] = {
            "MiB in one image": round(len(image) / MIB, 1),
            "MiB at rest": _mib(_processes(server)),
        }
        return figures | _at_once(server, upload, callers)


def _at_once(server: Server, upload: Callable[[], str], callers: int) -> dict[str, object]:
    began, peak = time.monotonic(), 0
    with ThreadPoolExecutor(callers) as pool:
        running = [pool.submit(upload) for _ in range(callers)]
        while wait(running, 0).not_done:
            processes = _processes(server)  # slow to list
            for _ in range(10):
                peak = max(peak, _mib(processes))
                time.sleep(0.02)
    answers = Counter(it.result() for it in running)
    return {"peak MiB": peak, "answers": answers, "seconds": round(time.monotonic() - began)}


def _post(server: Server, method: str, body: bytes) -> str:
    with closing(http.client.HTTPConnection(urlsplit(server.web).netloc)) as connection:
        connection.request("POST", f"/v1/{method}?timeout={_SECONDS}", body, {"Content-Type": "application/json"})
        return connection.getresponse().reason


def _call(server: Server, message: bytes) -> str:
    options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]  # a connection for each caller
    with grpc.insecure_channel(server.address, options) as channel:
        add: grpc.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary("/coloseek.v1.QueryService/AddImages")
        return add.future(message, _SECONDS).code().name


def _processes(server: Server) -> list[psutil.Process]:
    process = psutil.Process(server.pid)
    return [process, *process.children()]


def _mib(processes: list[psutil.Process]) -> int:
    """Resident, so libraries that the processes share count several times."""
    total = 0
    for member in processes:
        with suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total // MIB
