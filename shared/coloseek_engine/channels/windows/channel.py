"""A channel of windows. Each kind says where its windows lie and what describes them; the rest is here."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import fields

import numpy as np

from coloseek_engine.arrays import Arrays
from coloseek_engine.channel import Channel, Sample, SecondView
from coloseek_engine.channels.windows.codebook import Codebook
from coloseek_engine.channels.windows.pyramids import Windows
from coloseek_engine.channels.windows.table import WindowTable, build_window_table, encode_windows
from coloseek_engine.channels.windows.training import MOST_STUDIED, Design, changes_between, fit_codebook, grow_lists
from coloseek_engine.imaging.picture import Picture


class WindowChannel(Channel[Codebook, WindowTable]):
    design: Design
    has_lists = True

    @abstractmethod
    def stored_windows(self, picture: Picture) -> Windows: ...

    def describe(self, picture: Picture, settings: str) -> Arrays:
        return self.stored_windows(picture)._asdict() | {"size": np.array(picture.size, np.uint16)}

    def study(self, described: Arrays, picture: Picture, view: SecondView | None) -> Arrays:
        windows = Windows(described["places"], described["descriptors"])
        studied: Arrays = {"descriptors": windows.descriptors[:: 1 + len(windows.places) // MOST_STUDIED].copy()}
        if view:
            studied["changes"] = changes_between(windows, self.stored_windows(view.picture), view, self.design)
        return studied

    def fit(self, sample: Sample, settings: str) -> Arrays:
        studied = [*sample.own, *sample.stand_ins]
        descriptors = np.concatenate([it["descriptors"] for it in studied])
        changes = np.concatenate([it["changes"] for it in studied if "changes" in it])
        codebook = fit_codebook(descriptors, changes, self.design, sample.rng)
        return {it.name: getattr(codebook, it.name) for it in fields(codebook) if it.default is not None}

    def grow(self, fitted: Codebook, rows: Sequence[Arrays], rng: np.random.Generator) -> Arrays:
        return grow_lists(fitted, rows, rng)

    def open_model(self, arrays: Arrays) -> Codebook:
        return Codebook(**arrays)

    def has_drifted(self, old: Codebook, new: Codebook) -> bool:
        return bool(np.linalg.norm(old.mean - new.mean) > self.design.drift)

    def encode(self, fitted: Codebook, described: Arrays) -> Arrays:
        return encode_windows(fitted, Windows(described["places"], described["descriptors"]), described["size"])

    def build(self, fitted: Codebook, rows: Sequence[Arrays]) -> Arrays:
        return build_window_table(fitted.lists, rows)

    def open_table(self, arrays: Arrays) -> WindowTable:
        return WindowTable(**arrays)

    def row(self, table: WindowTable, number: int) -> Arrays:
        return table.row(number)
