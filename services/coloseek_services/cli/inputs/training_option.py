"""The `--pattern-training` option."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from coloseek.errors import InvalidInputError
from coloseek.types.pattern_training import DEFAULT_TRAINING, PatternTraining

_WORDS: dict[str, tuple[str, Any]] = {
    "rgb": ("space", "rgb"),
    "lab": ("space", "lab"),
    "gray": ("space", "gray"),
    "mask": ("gaussian_mask", True),
    "single-cell": ("single_cell", True),
    "sanger": ("sanger", True),
}
_HELP = "For pattern(...): rgb, lab or gray, and any of mask, single-cell and sanger; with commas."
TrainingOption = Annotated[str | None, typer.Option(metavar="WORDS", help=_HELP)]


def read_training(text: str) -> PatternTraining:
    chosen: dict[str, Any] = {}
    for word in text.lower().replace(",", " ").split():
        if word not in _WORDS:
            raise InvalidInputError(f"--pattern-training knows {', '.join(_WORDS)}, but not {word!r}")
        field, value = _WORDS[word]
        if chosen.setdefault(field, value) != value:
            raise InvalidInputError("--pattern-training takes only one of rgb, lab and gray")
    return replace(DEFAULT_TRAINING, **chosen)


def training_text(training: PatternTraining) -> str:
    return ",".join(word for word, (field, value) in _WORDS.items() if getattr(training, field) == value)
