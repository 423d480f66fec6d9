"""A server's settings. Each is also read from a COLOSEEK_* variable; docs/operations.md lists them."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ByteSize, Field, SecretStr, ValidationError, model_validator

from coloseek.errors import InvalidInputError
from coloseek_services.runtime.budget import DEFAULT_BYTES


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseModel, frozen=True, extra="forbid"):
    data: Path = Path("coloseek-data")
    # URLs may hold passwords.
    redis: SecretStr | None = None
    catalog: SecretStr | None = None
    files: SecretStr | None = None
    cache: Path | None = None  # for a bucket's models and segments; by default a folder in `data`
    cache_bytes: ByteSize = ByteSize(10 * 2**30)

    host: str = "127.0.0.1"
    port: int | None = Field(default=None, ge=0, le=65535)
    metrics_port: int | None = Field(default=None, ge=0, le=65535)
    tokens_file: Path | None = None
    allow_anonymous: bool = False
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    networks: str = ""  # the pretrained ones that callers may ask for, with commas between

    peers: str | None = None  # HOST:PORT, with commas between; every address of a name is a peer
    groups: int = Field(default=1, ge=1)
    replica: int = Field(default=0, ge=0)
    peer_token: SecretStr | None = None
    peer_ca: Path | None = None
    offline_seconds: float = Field(default=15, ge=0)
    linger_seconds: float | None = Field(default=None, ge=0)

    workers: int = Field(default_factory=lambda: min(_usable_cores(), 16), ge=1)
    memory_bytes: ByteSize = Field(default=ByteSize(DEFAULT_BYTES), ge=2**20)
    max_searches: int | None = Field(default=None, ge=1)
    max_backlog: int = Field(default=10_000, ge=1)
    max_backlog_bytes: ByteSize = ByteSize(2 * 2**30)
    min_free_bytes: ByteSize = ByteSize(512 * 2**20)
    lease_seconds: float = Field(default=10, gt=0)
    grace_seconds: float = Field(default=60, gt=0)
    decode_seconds: float = Field(default=120, gt=0)
    drain_seconds: float = Field(default=20, ge=0)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    log_format: Literal["text", "json"] = "text"

    @model_validator(mode="before")
    @classmethod
    def _with_variables(cls, given: dict[str, Any]) -> dict[str, Any]:
        variables = {name.lower(): value for name, value in os.environ.items() if value}
        return {name: variables[key] for name in cls.model_fields if (key := f"coloseek_{name}") in variables} | given


def load_settings(**options: Any) -> Settings:
    """The environment's settings, overridden by the options that are not None."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInputError(f"COLOSEEK_{str(first['loc'][0]).upper()}: {first['msg']}") from None
