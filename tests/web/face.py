"""A plain HTTP client that sends paths and headers just as they are given."""

import base64
import http.client
import json
import ssl
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit


def encoded(data):
    return base64.b64encode(data).decode()


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        return self.json["error"]


@dataclass
class Face:
    url: str
    authority: Path | None = None

    def send(self, method, path, body=None, **headers):
        place = urlsplit(self.url).netloc
        if self.authority:
            connection = http.client.HTTPSConnection(place, context=ssl.create_default_context(cafile=self.authority))
        else:
            connection = http.client.HTTPConnection(place)
        with closing(connection):
            connection.request(method, path, body, {name.replace("_", "-"): it for name, it in headers.items()})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())

    def get(self, path, **headers):
        return self.send("GET", path, **headers)

    def post(self, name, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body)
        return self.send("POST", f"/v1/{name}", data, **{"Content_Type": "application/json", **headers})
