"""Logs as text or as JSON lines, and the request id that follows a write from its call to its jobs.

A job names no request, because equal jobs are merged and lost ones are planned again. So the id is kept in the
catalog with each write, and a job says whom it is working for once it has read its rows.
"""

import json
import logging
import re
import secrets
from collections.abc import Iterable
from contextvars import ContextVar
from datetime import UTC, datetime

REQUEST_ID_HEADER = "x-request-id"
_ACCEPTABLE_ID = re.compile(r"[!-~]{1,128}")  # it goes back out in headers
_TEXT = "%(asctime)s %(levelname)s %(name)s: %(message)s"

_request_ids: ContextVar[tuple[str, ...]] = ContextVar("request_ids", default=())
_trail = logging.getLogger("coloseek_services.requests")


def configure(level: str, form: str, service: str) -> None:
    """`form` is "text" or "json". Text is read by a person, who gets a line for each call and job only at DEBUG."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(service) if form == "json" else logging.Formatter(_TEXT))
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(form == "json")
    logging.getLogger("coloseek_services").setLevel(level)
    _trail.setLevel(level if form == "json" or level == "DEBUG" else logging.WARNING)


def begin_request(*offered: str) -> str:
    """Gives this thread's call the first acceptable id of those that its caller offered, or a new one."""
    chosen = next(filter(_ACCEPTABLE_ID.fullmatch, offered), None) or secrets.token_hex(8)
    _request_ids.set((chosen,))
    return chosen


def working_for(request_ids: Iterable[str]) -> None:
    """Names the requests whose writes this thread's job handles."""
    _request_ids.set(tuple(dict.fromkeys(filter(None, request_ids))))


def request_id() -> str:
    """That of this thread's call or job; empty if it serves none, or several."""
    ids = _request_ids.get()
    return ids[0] if len(ids) == 1 else ""


def trail(message: str, **fields: object) -> None:
    """Records the end of a call or a job: one line for each request that it served."""
    if _trail.isEnabledFor(logging.INFO):
        for one in _request_ids.get() or [""]:
            _trail.info(message, extra={"fields": {"request_id": one} | fields})


class JsonFormatter(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "service": self._service,
            "logger": record.name,
            "message": record.getMessage(),
            "request_id": request_id(),
            **getattr(record, "fields", {}),
            "exception": self.formatException(record.exc_info) if record.exc_info else "",
        }
        return json.dumps({name: value for name, value in line.items() if value != ""})
