"""What the runner must know of each experiment before it imports the heavy part."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from hiercode.config.schema import Config, parse_sizes
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.stages import Stages

Tables = dict[str, Sequence[Sequence[object]]]
"""Rows by file name, the header first."""


class Plan(NamedTuple):
    """Making a plan trains nothing, and refuses what cannot be done."""

    summary: str
    seconds: float  # rough, on one core
    parts: list[str]
    run: Callable[[Stages], Tables]


@dataclass(frozen=True)
class Kind:
    """A run's *parts* (sizes, or subsets and schemes) add up in one folder; its other settings must agree."""

    name: str
    module: str
    version: int  # raise it with any change that alters a result, so that no stale one is returned
    settings: tuple[str, ...]  # dotted keys, besides the seed, dataset, features and SVM
    files: tuple[str, ...]  # all that it may write, the main one first

    @property
    def multilabel(self) -> bool:
        return self.name == "weight"

    def parts(self, config: Config) -> list[str]:
        if self.name == "weight":
            chosen = config.weighting
            cut = [f"{scheme.partition('@')[0]}@{top}" for scheme in chosen.schemes for top in chosen.top_terms]
            return [f"{subset}:{scheme}" for subset in chosen.subsets or [""] for scheme in [*chosen.schemes, *cut]]
        sizes = config.coding.m or "default"
        parts = [sizes] if sizes in ("all", "default") else list(map(str, parse_sizes(sizes)))
        # matrix.csv follows the latest request, so asking for an earlier size again is not nothing to do.
        return [*parts, f"matrix.csv={parts[-1]}"] if self.name == "search" else parts

    def identity(self, config: Config) -> dict[str, Any]:
        """All that decides a result, but for the data's content and the parts."""
        sections = asdict(config)
        dataset = {key: value for key, value in sections["dataset"].items() if not isinstance(value, Path)}
        chosen = {key: sections[key.partition(".")[0]][key.partition(".")[2]] for key in self.settings}
        common = {"seed": config.seed, "dataset": dataset, "features": sections["features"], "svm": sections["svm"]}
        return {"command": self.name, "version": self.version} | common | chosen

    def plan(self, config: Config, corpus: Corpus, parts: list[str]) -> Plan:
        return getattr(importlib.import_module(f"hiercode.experiments.{self.module}"), f"plan_{self.name}")(
            config, corpus, parts
        )


_SCORING = ("coding.ties", "coding.best", "coding.properties", "coding.select", "coding.folds", "coding.repeats")
_MATRIX_FILES = (
    "jaccard",
    "histogram",
    "best",
    "columns",
    "votes",
    "baseline",
    "selected",
    "properties",
    "joint",
    "repeats",
)

KINDS = {
    kind.name: kind
    for kind in [
        Kind("enumerate", "matrices", 1, _SCORING, _MATRIX_FILES),
        Kind(
            "sample",
            "matrices",
            1,
            (*_SCORING, "coding.n", "coding.pool", "coding.confidence"),
            (*_MATRIX_FILES, "intervals"),
        ),
        Kind(
            "search",
            "search",
            1,
            ("coding.folds", "search.budget", "search.space", "search.decoder"),
            ("search", "matrix", "comparisons"),
        ),
        Kind(
            "weight",
            "weight",
            1,
            ("weighting.folds", "weighting.repeats"),
            ("hamming_loss", "folds", "datasets", "ttests"),
        ),
    ]
}
