"""Makes up the passwords and tokens of a trial, once. Needs nothing but Python.

credentials.py compose FOLDER      writes .env and secrets/ beside the Compose file
credentials.py kubernetes FOLDER   in a pod, creates the Secret `coloseek` as the service account mounted at FOLDER
"""

import json
import os
import secrets
import ssl
import sys
from http import HTTPStatus
from http.client import HTTPSConnection
from pathlib import Path

_RANDOM = (
    *("ADMIN_TOKEN", "PEER_TOKEN", "METRICS_TOKEN"),
    *("POSTGRES_PASSWORD", "REDIS_PASSWORD", "GRAFANA_PASSWORD", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
)


def make_up() -> dict[str, str]:
    values = {name: secrets.token_hex(16) for name in _RANDOM}
    return values | {
        "CATALOG_URL": f"postgresql://coloseek:{values['POSTGRES_PASSWORD']}@postgres:5432/coloseek",
        "REDIS_URL": f"redis://:{values['REDIS_PASSWORD']}@redis:6379/0",
        # No collection can be called "-", so Prometheus may read no image.
        "TOKENS": "admin {ADMIN_TOKEN}\nread {PEER_TOKEN}\nread {METRICS_TOKEN} -\n".format_map(values),
    }


def write_for_compose(folder: Path) -> bool:
    """False if they exist: PostgreSQL keeps the password that it was first given."""
    variables = folder / ".env"
    mounted = folder / "secrets"
    values = make_up()
    if variables.exists():
        return False
    mounted.mkdir(0o700, exist_ok=True)  # this keeps other users out; the containers' users must read the files
    for name in ("TOKENS", "METRICS_TOKEN"):
        (mounted / name).write_text(values[name])
        (mounted / name).chmod(0o644)
    variables.touch(0o600)
    variables.write_text("".join(f"{name}={value}\n" for name, value in values.items() if name != "TOKENS"))
    return True


def create_secret(account: Path) -> bool:
    """False if it exists."""
    namespace = (account / "namespace").read_text()
    values = make_up() | {"REDIS_ADDRESS": f"redis.{namespace}.svc:6379"}  # as KEDA reaches it
    api = HTTPSConnection(
        os.environ["KUBERNETES_SERVICE_HOST"],
        int(os.environ["KUBERNETES_SERVICE_PORT"]),
        timeout=30,
        context=ssl.create_default_context(cafile=account / "ca.crt"),
    )
    api.request(
        "POST",
        f"/api/v1/namespaces/{namespace}/secrets",
        json.dumps({"metadata": {"name": "coloseek"}, "stringData": values}),
        {"Authorization": f"Bearer {(account / 'token').read_text()}", "Content-Type": "application/json"},
    )
    reply = api.getresponse()
    if reply.status not in (HTTPStatus.CREATED, HTTPStatus.CONFLICT):
        sys.exit(f"cannot create the Secret: {reply.status} {reply.reason}")
    return reply.status == HTTPStatus.CREATED


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["compose", folder]:
            created = write_for_compose(Path(folder))
        case ["kubernetes", folder]:
            created = create_secret(Path(folder))
        case _:
            sys.exit(__doc__)
    print("Made new credentials." if created else "Kept the existing credentials.")
