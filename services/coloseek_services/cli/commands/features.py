"""`coloseek advise` and `coloseek features ...`."""

import textwrap
from dataclasses import asdict
from typing import Annotated

import typer

from coloseek.types.feedback import Goal
from coloseek.types.needs import Domain
from coloseek.types.taxonomy import INVARIANCES
from coloseek_services.cli.render.output import progress_bar, say, say_columns, say_json
from coloseek_services.cli.target import Target, with_target

app = typer.Typer(help="List, add and remove the features that `similar` compares.")
Feature = Annotated[str, typer.Argument(metavar="SPACE/FEATURE/MEASURE", help="Such as hsv/correlogram/cosine.")]
_WIDTH = 100


@with_target
def advise(
    target: Target,
    goal: Annotated[Goal | None, typer.Option(help="What is sought.")] = None,
    invariant_to: Annotated[
        list[str] | None,
        typer.Option(metavar="CHANGE", help=f"What must not matter: {', '.join(INVARIANCES)}; repeatable."),
    ] = None,
    domain: Annotated[Domain, typer.Option(help="Pictures of anything, or of one kind.")] = "broad",
    occlusion: Annotated[bool, typer.Option("--occlusion", help="It may be partly hidden, or in clutter.")] = False,
    dark_or_white: Annotated[bool, typer.Option("--dark-or-white", help="Black, gray and white matter.")] = False,
) -> None:
    """Say which color feature suits a search, and why."""
    changes = ",".join(invariant_to or ())
    with target.connect() as client:
        advice = client.advise(
            goal=goal, invariant_to=changes, domain=domain, occlusion=occlusion, dark_or_white=dark_or_white
        )
    if target.json:
        say_json(asdict(advice))
        return
    say(f"Use {advice.feature}." if not advice.missing else f"Of the stored features, use {advice.feature}.")
    for reason in advice.reasons:
        _say_wrapped(reason, "- ")
    if advice.missing:
        say(f"A better one can be added: coloseek features add {advice.missing}")


@app.command("list")
@with_target
def list_features(target: Target) -> None:
    """List the stored features, and the parts that others can be made of."""
    with target.connect() as client:
        features = client.list_features()
    if target.json:
        say_json(asdict(features))
        return
    say_columns(
        (it.name, "being filled in" if not it.ready else "added" if it.added else "built in") for it in features.stored
    )
    say()
    for part, names in ("SPACE", features.spaces), ("FEATURE", features.summaries), ("MEASURE", features.measures):
        _say_wrapped(", ".join(names), f"{part:9}")


@app.command()
@with_target
def add(target: Target, feature: Feature) -> None:
    """Store one more feature. It is filled in from the working copies, and searches go on meanwhile."""
    with target.connect() as client, progress_bar("Filling in") as show:
        added = client.add_feature(feature)
        if not added.ready:
            client.wait(settled=True, on_progress=lambda now: show(now.rebuilt, now.images))
    if target.json:
        say_json({"added": added.name})
    else:
        say(f'Ready. Search by it with similar(..., feature="{added.name}").')


@app.command()
@with_target
def remove(target: Target, feature: Feature) -> None:
    """Remove a feature that was added."""
    with target.connect() as client, progress_bar("Rebuilding") as show:
        client.remove_feature(feature)
        client.wait(settled=True, on_progress=lambda now: show(now.rebuilt, now.images))
    if target.json:
        say_json({"removed": feature})
    else:
        say(f"Removed {feature}.")


def _say_wrapped(text: str, lead: str) -> None:
    indent = " " * len(lead)
    for line in textwrap.wrap(text, _WIDTH, initial_indent=lead, subsequent_indent=indent, break_on_hyphens=False):
        say(line)
