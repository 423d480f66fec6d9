"""Which pretrained networks a caller may give a collection, and pinning their weights."""

from coloseek.errors import PermissionDeniedError
from coloseek_engine.channels.network.inference import load_network
from coloseek_engine.channels.network.weights import SHORT_NAMES, full_name, pin
from coloseek_services.runtime.access import current_grant
from coloseek_services.runtime.settings import Settings

_SHORTENED = {name: short for short, name in SHORT_NAMES.items()}  # another spelling must not start another index


def allowed(settings: Settings) -> list[str]:
    """By the names that collections show."""
    return list(dict.fromkeys(_listed(settings).values()))


def pinned(settings: Settings, name: str, before: str = "") -> str:
    """What the collection keeps for a name, which is empty for none. It raises unless the network runs here."""
    if not name:
        return ""
    name = _SHORTENED.get(name, name)
    if not current_grant.get().is_operator:
        name = _permitted(settings, name)
    if (network := pin(name)) != before:
        load_network(network)
    return network


def _permitted(settings: Settings, name: str) -> str:
    """The caller's text is only compared, so it opens no folder and reaches no host."""
    for written, full in _listed(settings).items():
        if name in (written, full):
            return full
    others = ", ".join(allowed(settings)) or "none"
    raise PermissionDeniedError(
        f"this server does not allow the network {name!r:.80}; its COLOSEEK_NETWORKS allows {others}"
    )


def _listed(settings: Settings) -> dict[str, str]:
    return {it: full_name(_SHORTENED.get(it, it)) for it in map(str.strip, settings.networks.split(",")) if it}
