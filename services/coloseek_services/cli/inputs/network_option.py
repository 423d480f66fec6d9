"""The option that gives a collection a pretrained network, or takes it away."""

from typing import TYPE_CHECKING, Annotated

import typer

from coloseek_services.cli.render.output import note, progress_bar
from coloseek_services.cli.target import Target

if TYPE_CHECKING:
    from coloseek.client.blocking import Client

NetworkOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|none", help="A pretrained network: dinov2-small, a Hugging Face name or a folder."),
]


def read_network(target: Target, text: str | None) -> str | None:
    """Empty for "none". For a data folder it gets the weights here, before anything is made and in the user's sight."""
    if text is not None and text.lower() == "none":
        return ""
    if not text or target.server:
        return text
    from coloseek_engine.channels.network.weights import name_of, pin

    return name_of(pin(text))


def change_network(client: "Client", network: str) -> None:
    """Returns when searches follow the change."""
    changed = client.set_network(network)
    if changed.network_ready or not changed.status.rebuilding:
        return
    try:
        with progress_bar(f"Running {changed.network}" if network else "Rebuilding") as show:
            client.wait(settled=True, on_progress=lambda now: show(now.rebuilt, now.images))
    except KeyboardInterrupt:
        note("Interrupted. Searches work as before. Run the same command to go on, or change --network back.")
        raise
    if network:
        note(f"Searches now use {changed.network}.")
