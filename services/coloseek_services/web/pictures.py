"""`GET /v1/picture`: a working copy or a thumbnail, as a file that a browser can show and keep."""

import re

from aiohttp import web
from xxhash import xxh3_64_hexdigest

from coloseek.errors import InvalidInputError, NotFoundError
from coloseek.v1 import query_service_pb2 as calls
from coloseek_services.web import bridge
from coloseek_services.web.guard import API_PREFIX

_METHODS = calls.DESCRIPTOR.services_by_name["QueryService"].methods_by_name
_KEEP = "private, max-age=86400, immutable"
_ASK_AGAIN = "private, no-cache"


def routes() -> list[web.RouteDef]:
    return [web.get(API_PREFIX + "picture", _picture)]


async def _picture(request: web.Request) -> web.Response:
    """The id is a parameter and no part of the path, where browsers and proxies would rewrite its slashes and dots."""
    asked = request.query
    image_id = asked.get("id", "")
    jpeg = await _fetch(request, asked.get("collection", ""), image_id, asked.get("size"))
    if not jpeg:
        raise NotFoundError(f"there is no picture of an image with the id {image_id!r}")
    tag = xxh3_64_hexdigest(jpeg)
    headers = {"Cache-Control": _KEEP if "v" in asked else _ASK_AGAIN, "ETag": f'"{tag}"', "Vary": "Authorization"}
    if any(known.value == tag for known in request.if_none_match or ()):
        return web.Response(status=304, headers=headers)
    return web.Response(body=jpeg, content_type="image/jpeg", headers=headers)


async def _fetch(caller: web.Request, collection: str, image_id: str, size: str | None) -> bytes:
    if size is None:
        whole = calls.GetImagesRequest(collection=collection, ids=[image_id], include_working_copy=True)
        images = (await bridge.call(caller, _METHODS["GetImages"], whole)).images
        return bytes(images[0].working_copy) if images else b""
    if not re.fullmatch(r"[1-9][0-9]{0,3}", size):
        raise InvalidInputError("size is the longest side in pixels, such as 256")
    small = calls.GetThumbnailsRequest(collection=collection, ids=[image_id], size=int(size))
    thumbnails = (await bridge.call(caller, _METHODS["GetThumbnails"], small)).thumbnails
    return bytes(thumbnails[0].jpeg) if thumbnails else b""
