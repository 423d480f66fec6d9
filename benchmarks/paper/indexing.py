"""Pattern models and tables alone, so that each training option costs no more than it must."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from coloseek.types.pattern_training import PatternTraining
from coloseek_engine.arrays import Array, Arrays, Floats, Pixels, frozen
from coloseek_engine.channels.pattern.codebook import PatternCodebook
from coloseek_engine.channels.pattern.matcher import PatternMatcher, Prototype
from coloseek_engine.channels.pattern.table import PatternTable, build_pattern_table
from coloseek_engine.channels.pattern.training import train_patterns
from coloseek_engine.channels.pattern.windows import cut_patterns
from coloseek_engine.imaging.decode import make_working_copy
from coloseek_engine.model import FULL_SAMPLE

TRAININGS = {
    "default": PatternTraining(),
    "gray": PatternTraining(space="gray"),
    "single cell": PatternTraining(single_cell=True),
    "Lab": PatternTraining(space="lab"),
    "Gaussian mask": PatternTraining(gaussian_mask=True),
    "Sanger's rule": PatternTraining(sanger=True),
}


def read_picture(path: Path) -> Pixels:
    return make_working_copy(path.read_bytes()).pixels


def train_each(paths: Sequence[Path]) -> dict[str, PatternCodebook]:
    chosen = np.random.default_rng(0).permutation(len(paths))[:FULL_SAMPLE]
    sample = [cut_patterns(read_picture(paths[number])) for number in chosen]
    return {name: train_patterns(sample, [], it, np.random.default_rng(0)) for name, it in TRAININGS.items()}


def table_of(rows: Iterable[Arrays]) -> PatternTable:
    return PatternTable(**{name: frozen(column) for name, column in build_pattern_table(list(rows)).items()})


def scan(
    codebook: PatternCodebook, table: PatternTable, sought: Sequence[Prototype], one_cell: bool = True
) -> tuple[Floats, Array]:
    """Every image's score and best window; by default as the paper finds them."""
    return PatternMatcher(codebook, sought, one_cell=one_cell).best_windows(table, np.arange(len(table.starts) - 1))
