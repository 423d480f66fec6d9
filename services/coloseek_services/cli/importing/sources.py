"""Telling the three kinds of source apart."""

from pathlib import Path

from coloseek.errors import InvalidInputError, NotFoundError
from coloseek_engine.imaging.files import SIGNATURE_BYTES, sniff_format
from coloseek_services.cli.importing.folder import list_folder
from coloseek_services.cli.importing.listing import Listing
from coloseek_services.cli.render.output import name_as_text


def source_name(source: str) -> str:
    """The one spelling under which a source is recorded with its images."""
    return name_as_text(source.rstrip("/") if source.startswith("s3://") else str(Path(source).resolve()))


def list_source(source: str, prefix: str = "") -> Listing:
    listing = Listing(source_name(source), f"{name_as_text(prefix).rstrip('/')}/" if prefix else "")
    path = Path(source)
    if source.startswith("s3://"):
        from coloseek_services.cli.importing.bucket import list_bucket

        list_bucket(listing)
    elif not source or not path.exists():  # an unset shell variable must not mean the current folder
        raise NotFoundError(f"there is no folder or file {source!r}")
    elif path.is_dir():
        list_folder(listing, path)
    else:
        from coloseek_services.cli.importing.image_list import list_images

        _refuse_image(path)
        list_images(listing, path)
    return listing


def _refuse_image(path: Path) -> None:
    if not path.is_file():
        raise InvalidInputError(f"{path} is neither a folder nor a regular file")
    with path.open("rb") as file:
        if sniff_format(file.read(SIGNATURE_BYTES)):
            raise InvalidInputError(f"{path} is a single image; give its folder, or a JSONL list of files")
