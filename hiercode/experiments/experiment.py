"""What an experiment adds to a computation: its place in a batch, and what it shows of its results."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hiercode.config.schema import Config
from hiercode.datasets.corpus import Corpus
from hiercode.experiments.overruled import why_overruled
from hiercode.report.table import Table
from hiercode.runs.computation import Computation
from hiercode.runs.results import Result

if TYPE_CHECKING:
    from hiercode.report.figures import Plot

KEYS_OF_TRAIN_ALONE = (
    "dataset.validation",
    "dataset.validation_key",
    "dataset.validation_features",
    "dataset.unlabelled",
)
TRAINING_KEYS = ("dataset.class_names", *KEYS_OF_TRAIN_ALONE)
DRAWING_KEYS = ("dataset.test_share", "dataset.train_per_class", "dataset.test_per_class")

Variant = tuple[dict[str, Any], Result]
"""A run's values of the settings that differ among some runs, by dotted key, and its result."""


class Headline(NamedTuple):
    """A run as one row, to be set beside the runs that measure the same."""

    measure: str
    values: dict[str, float]
    lower_is_better: bool = False


class Scores(NamedTuple):
    """Where a result file has scores, for `diff`."""

    file: str
    keys: tuple[str, ...] | None  # the fields that tell its rows apart; None for all before the first score
    fields: tuple[str, ...]


def with_caveat(table: Table, result: Result) -> Table:
    """Return the table, with a warning in its caption if its scores may flatter."""
    if not result.has_plain_splits:
        return table
    caveat = "These are plain splits (dataset.groups: none), so copies of a text may be on both sides."
    return replace(table, caption=f"{table.caption}\n{caveat}")


class Experiment(Computation):
    usual_config: str | None = None  # for a run that names no data
    scores: tuple[Scores, ...]
    other_keys: tuple[str, ...] = ()  # sections and dotted keys that it reads, besides its `settings`
    unread_keys: tuple[str, ...] = TRAINING_KEYS  # those in its sections that it does not

    def reads(self, key: str) -> bool:
        read = ("name", *self.settings, *self.other_keys)
        return key not in self.unread_keys and (key in read or key.partition(".")[0] in read)

    def why_unused(self, key: str, config: Config, corpora: Sequence[Corpus]) -> str | None:
        return why_overruled(key, config, corpora) if self.reads(key) else f"{self.name} does not read it"

    def placed(self, config: Config, folder: Path) -> tuple[Config, Path]:
        """Return the run with its own folder, given the one that it is offered."""
        return config, folder

    def joined(self, first: Config, second: Config) -> Config | None:
        """Return one run in place of two that share a folder, if their parts would not add up."""
        return None

    @abstractmethod
    def summary(self, result: Result) -> list[Table]:
        """Return what the command prints when it ends."""

    @abstractmethod
    def report_items(self, result: Result) -> "Iterator[Table | Plot]":
        """Yield the tables and figures of the run's section in a report."""

    @abstractmethod
    def headline(self, result: Result) -> Headline:
        """Return the run's main scores."""

    @abstractmethod
    def findings(self, result: Result) -> Iterator[str]:
        """Yield sentences that say what the run shows."""

    def variant_items(self, runs: Sequence[Variant]) -> "Iterator[Table | Plot]":
        """Yield the tables and figures that set runs with other settings side by side."""
        yield from ()

    def shown_settings(self, stored: dict[str, Any]) -> dict[str, Any]:
        """Return the settings that a report names, from the config in run.json."""
        shown = {"seed": stored["seed"]}
        features = stored["features"]
        if features.get("encoder"):
            shown["encoder"] = features["encoder"]
        else:
            shown |= {key: value for key, value in features.items() if key != "encoder"}

        svm = stored["svm"]
        if svm.get("learner"):
            shown |= {"learner": svm["learner"], **svm["parameters"]}
        else:
            shown |= {f"SVM {key}": svm[key] for key in ("c", "loss", "solver") if key in svm}

        dataset = stored["dataset"]
        if dataset["corpus"] == "reuters":
            shown |= {"labels": dataset["reuters_labels"], "text": dataset["reuters_text"]}
        return shown
