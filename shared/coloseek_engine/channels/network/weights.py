"""Finding a network's weights, and pinning them by their hash. Nothing here loads PyTorch."""

import hashlib
import json
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from coloseek.errors import InvalidInputError, PreconditionError

SHORT_NAMES = {"dinov2-small": "facebook/dinov2-small", "dinov2-base": "facebook/dinov2-base"}
_CONFIG, _WEIGHTS = _FILES = "config.json", "model.safetensors"
_LIBRARIES = "huggingface_hub", "torch", "transformers"
_HASH_DIGITS = 32


def pin(name: str) -> str:
    """The channel's settings for a short name, a name on Hugging Face or a folder. It downloads what is missing."""
    _check_extra()
    name = full_name(name)
    folder = _folder(name, may_be_cached=True)
    try:
        kind = json.loads((folder / _CONFIG).read_bytes())["model_type"]
    except (ValueError, KeyError, TypeError):
        raise InvalidInputError(f"the {_CONFIG} of the network {name} does not name a type of model") from None
    if kind != "dinov2":
        raise InvalidInputError(f"the network {name} is a {kind!r:.40} model, but only DINOv2 models can be used")
    return f"{name}@{_hash(folder)}"


def full_name(name: str) -> str:
    """The name as a recipe keeps it: a folder's is absolute. A short name wins over a folder of that name."""
    is_folder = name not in SHORT_NAMES and (name.startswith((".", "~")) or Path(name).is_dir())
    return str(Path(name).expanduser().resolve()) if is_folder else name


def name_of(settings: str) -> str:
    return settings.rpartition("@")[0]


def pinned_folder(settings: str) -> Path:
    """Where the very weights are that `pin` saw."""
    _check_extra()
    name, _, pinned = settings.rpartition("@")
    if _hash(folder := _folder(name, may_be_cached=True)) != pinned:
        folder = _folder(name, may_be_cached=False)
        if _hash(folder) != pinned:
            raise PreconditionError(
                f"the weights of {name} are not those that the collection was indexed with; "
                "restore them, or set the collection's network again"
            )
    return folder


def _check_extra() -> None:
    if not all(map(find_spec, _LIBRARIES)):
        raise PreconditionError('a network needs the "network" extra: pip install "coloseek[network]"')


def _folder(name: str, may_be_cached: bool) -> Path:
    folder = Path(name) if Path(name).is_absolute() else _download(name, may_be_cached)
    if missing := [file for file in _FILES if not (folder / file).is_file()]:
        raise PreconditionError(f"the network {name} has no {' and no '.join(missing)}")
    return folder


def _download(name: str, may_be_cached: bool) -> Path:
    from huggingface_hub import hf_hub_download

    def fetch(offline: bool) -> Path:
        config, _ = (hf_hub_download(SHORT_NAMES.get(name, name), it, local_files_only=offline) for it in _FILES)
        return Path(config).parent

    if name not in SHORT_NAMES and "/" not in name:
        raise InvalidInputError(
            f"there is no network {name!r:.80}; name {' or '.join(SHORT_NAMES)}, a model on Hugging Face, or a folder"
        )
    if may_be_cached:  # so that a search needs no connection
        with suppress(OSError, ValueError):
            return fetch(offline=True)
    try:
        return fetch(offline=False)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise PreconditionError(f"the weights of {name} cannot be fetched from Hugging Face: {reason}") from None


def _hash(folder: Path) -> str:
    digest = hashlib.sha256((folder / _CONFIG).read_bytes())
    with (folder / _WEIGHTS).open("rb") as weights:
        return hashlib.file_digest(weights, lambda: digest).hexdigest()[:_HASH_DIGITS]
