"""The one loop that fits: blocks of binary problems go to a solver, here or on workers."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from hiercode.core.arrays import Array, Matrix
from hiercode.runtime.progress import progress
from hiercode.runtime.workers import Workers
from hiercode.svm.ensemble import Ensemble, LinearEnsemble, Solution
from hiercode.svm.problems import BinaryProblems
from hiercode.svm.settings import Svm
from hiercode.svm.solvers import Solver

Kept = TypeVar("Kept")
# Takes a block's ensemble, and the terms that it was fitted to, if not all.
Keep = Callable[[Ensemble, Array | None], Kept]


@dataclass
class SvmTrainer:
    """Fits binary problems, and counts the classifiers that did not converge, for its owner to report."""

    solver: Solver
    workers: Workers | None = None  # None inside a unit of work, where there is neither sharing nor a progress bar
    negligible: float = 0  # `fit` drops the weights below this share of their SVM's largest
    fitted: int = 0
    unconverged: int = 0

    def fit(self, problems: BinaryProblems) -> Ensemble:
        parts = self._solve(problems, partial(_pack, self.negligible, problems.features.shape[1]))
        return type(parts[0]).joined(parts)

    def decisions(self, problems: BinaryProblems, features: Matrix) -> Array:
        """What `fit` would decide on these documents, with no ensemble kept: documents × problems, in float32."""
        return np.hstack(self._solve(problems, partial(_decide, features)))

    def _solve(self, problems: BinaryProblems, keep: Keep[Kept]) -> list[Kept]:
        """What `keep` makes of each block's ensemble, in the order of the problems."""
        units = {blocks[0].start: blocks for blocks in problems.units(self.solver.block_size)}
        sizes = {start: sum(map(len, blocks)) for start, blocks in units.items()}
        count = sum(sizes.values())
        seconds = count * Svm().estimated_seconds(problems.features.size) / 2
        shared = (problems, self.solver, keep)
        workers = self.workers or Workers(1)
        results = workers.run(_solve_unit, shared, units, seconds, threads=self.solver.in_lanes)
        kept = {}
        with closing(results), progress("training", count, unit="SVM", shown=self.workers is not None) as bar:
            for start, (parts, unconverged) in results:
                kept[start] = parts
                self.fitted += sizes[start]
                self.unconverged += unconverged
                bar.update(sizes[start])
        return [part for start in units for part in kept[start]]


def _solve_unit(shared: tuple[BinaryProblems, Solver, Keep[Kept]], blocks: list[range]) -> tuple[list[Kept], int]:
    """What is kept of each block, and how many classifiers did not converge."""
    problems, solver, keep = shared
    parts = []
    unconverged = 0
    for posed in problems.pose_unit(blocks):
        solution: Solution = solver.solve(posed)
        ensemble = solution.ensemble
        if posed.bias is not None and isinstance(ensemble, LinearEnsemble):
            ensemble = replace(ensemble, weights=ensemble.weights + posed.bias.astype(ensemble.weights.dtype))
        parts.append(keep(ensemble, posed.terms))
        unconverged += solution.unconverged
    return parts, unconverged


def _pack(negligible: float, width: int, ensemble: Ensemble, terms: Array | None) -> Ensemble:
    packed = ensemble.packed(negligible)
    return packed if terms is None else packed.widened(terms, width)


def _decide(features: Matrix, ensemble: Ensemble, terms: Array | None) -> Array:
    if terms is not None:
        ensemble = _pack(0, features.shape[1], ensemble, terms)
    return ensemble.decisions(features).astype(np.float32)
