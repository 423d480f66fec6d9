"""A segment's vectors of one name, and their products with a query's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coloseek_engine.arrays import Array, Floats, frozen
from coloseek_engine.kernels.simd import f32, kernel

_ROUNDING = 1e-3  # of a vector's norm: more than summing its products in single precision can lose


@dataclass(frozen=True, eq=False)
class VectorColumn:
    """`entries` are numbers of the rows of `values`."""

    entry_of: Array  # for each row of the segment, or -1 if its image has no such vector
    values: Floats  # (entries, length) float32

    @cached_property
    def norms(self) -> Array:
        return np.sqrt(np.einsum("ij,ij->i", self.values, self.values, dtype=np.float64))

    @cached_property
    def rows(self) -> Array:
        """For each entry, its row of the segment."""
        return self.entry_of.argsort()[len(self.entry_of) - len(self.values) :]

    def products(self, query: Array, entries: Array) -> Array:
        """With a float64 vector. Each is summed in the same order, whatever the others are."""
        return _products(frozen(self.values), frozen(entries), frozen(query))

    def highest_products(self, query: Array, entries: Array) -> Array:
        """Never below `products` with a vector of norm 1. It reads a quarter as many bytes."""
        codes, steps, losses = self._coded
        rough = _rough_products(codes, frozen(entries), frozen(query.astype(np.float32)))
        return np.asarray(rough * steps[entries] + losses[entries])

    @cached_property
    def _coded(self) -> tuple[Array, Array, Array]:
        codes, steps, losses = _code(frozen(self.values))
        return frozen(codes), steps, losses + _ROUNDING * self.norms


@kernel
def _code(values: Floats) -> tuple[Array, Array, Array]:
    """Each vector as int8 multiples of a step of its own, and the norm of what that loses."""
    codes = np.empty(values.shape, np.int8)
    steps = np.empty(len(values))
    losses = np.empty(len(values))
    for entry in range(len(values)):
        largest, lost = 0.0, 0.0
        for axis in range(values.shape[1]):
            largest = max(largest, abs(np.float64(values[entry, axis])))
        step = largest / 127
        for axis in range(values.shape[1]):
            multiple = np.rint(values[entry, axis] / step)
            codes[entry, axis] = multiple
            lost += (values[entry, axis] - multiple * step) ** 2
        steps[entry], losses[entry] = step, np.sqrt(lost)
    return codes, steps, losses


@kernel
def _products(values: Floats, entries: Array, query: Array) -> Array:
    products = np.empty(len(entries))
    for number, entry in enumerate(entries):
        total = 0.0
        for axis in range(values.shape[1]):
            total += values[entry, axis] * query[axis]
        products[number] = total
    return products


@kernel
def _rough_products(codes: Array, entries: Array, query: Floats) -> Floats:
    products = np.empty(len(entries), np.float32)
    for number, entry in enumerate(entries):
        total = f32(0)
        for axis in range(codes.shape[1]):
            total += f32(codes[entry, axis]) * query[axis]
        products[number] = total
    return products
