"""The vectors on the lines of a list. A name that leaves a line stays on the image, and null removes it."""

from collections.abc import Container
from contextlib import suppress

from coloseek.client.blocking import Client
from coloseek.client.calls.base import batches
from coloseek.errors import NotFoundError, about
from coloseek.types.images import ImageUpdate
from coloseek.types.vectors import VectorSpace, space_named
from coloseek_services.cli.importing.plan import Plan


def plan_vectors(client: Client, plan: Plan) -> None:
    """Refuses any that the collection would, and counts the files whose vectors differ as changed."""
    listed = plan.listing.vectors
    spaces: list[VectorSpace] = []
    with suppress(NotFoundError):
        spaces = client.describe().vectors
    for image_id, named in listed.items():
        with about(f"{plan.listing.source}, the line of {image_id}"):
            for name, vector in named.items():
                space = space_named(name, spaces)
                if vector is not None:
                    space.check(vector)
    for batch in batches(it for it in listed if plan.outcomes.get(it) == "skipped"):
        for key, image in client.get(batch, vectors=True).items():
            if any(list(image.vectors.get(name, ())) != list(it or ()) for name, it in listed[key].items()):
                plan.outcomes[key] = "changed"


def give_vectors(client: Client, plan: Plan, failed: Container[str]) -> dict[str, str]:
    """An image whose new file has failed keeps the vectors of its old one. Returns the failures."""
    due = {it for it, outcome in plan.outcomes.items() if outcome != "skipped" and it not in failed}
    updates = (ImageUpdate(key, vectors=named) for key, named in plan.listing.vectors.items() if key in due)
    return {image_id: str(error) for image_id, error in client.update(updates).failures.items()}
