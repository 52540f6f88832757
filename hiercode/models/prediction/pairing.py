"""Two models on the same documents, for `evaluate --against` and `train --no-worse-on`."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from hiercode.config.schema import Config, Dataset
from hiercode.core.arrays import Array
from hiercode.core.bootstrap import intervals
from hiercode.core.errors import ConfigError, DataError, counted
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.load import is_pipe
from hiercode.models.model import Model
from hiercode.models.modelfile import load_model, ready_to_predict
from hiercode.models.prediction.answers import Answerer
from hiercode.models.prediction.evaluation import Evaluation, read_labelled
from hiercode.models.prediction.rows import Rows
from hiercode.runtime.notices import data_changed, each_said_once, notice
from hiercode.runtime.workers import Workers

# A multi-label model has these over all its own labels, so they move with the number of those.
OVER_OWN_LABELS = ("macro_f1", "hamming_loss")
_OF_EITHER_KIND = ("accuracy", "micro_f1")  # with several labels, a document is right if all are


class Difference(NamedTuple):
    value: float
    old_value: float
    difference: float  # the first less the second
    low: float  # with `high`, the difference's 95% interval
    high: float


class Pairing:
    """The corpora hold the same rows, each in terms of its model's classes, as `read_for_both` gives them."""

    def __init__(self, answerer: Answerer, old_answerer: Answerer, corpus: Corpus, old_corpus: Corpus) -> None:
        self.new = Evaluation(answerer, corpus)
        with _blaming_the_old_model():
            self.old = Evaluation(old_answerer, old_corpus)
        self._groups = (corpus if corpus.group_keys or not old_corpus.group_keys else old_corpus).groups()

    @property
    def has_other_labels(self) -> bool:
        """Whether the metrics `OVER_OWN_LABELS` run over different labels for the two."""
        new, old = self.new.model, self.old.model
        if new.is_multilabel != old.is_multilabel:
            return True
        return new.is_multilabel and len(new.decision.labels) != len(old.decision.labels)

    @property
    def metrics(self) -> list[str]:
        """Those that both models have."""
        shared = [metric for metric in self.new.metric_names if metric in self.old.metric_names]
        if self.new.model.is_multilabel != self.old.model.is_multilabel:
            return [*_OF_EITHER_KIND, *shared]
        return shared

    def differences(self, metrics: Sequence[str]) -> dict[str, Difference]:
        """Both models are scored on each resample, so that the luck which they share cancels."""

        def on_resamples(weights: Array) -> dict[str, Array]:
            return {metric: self.new.score(metric, weights) - self.old.score(metric, weights) for metric in metrics}

        found = intervals(on_resamples, self._groups)
        if len(np.unique(self._groups)) < 2:  # every resample is then the same, which would pass for certainty
            found = {}
        differences = {}
        for metric in metrics:
            value = self.new.value(metric)
            old_value = self.old.value(metric)
            difference = value - old_value
            low, high = found.get(metric, (-1.0, 1.0))
            differences[metric] = Difference(value, old_value, difference, min(low, difference), max(high, difference))
        return differences

    def metric_table(self) -> Rows:
        """With the header first."""
        if self.has_other_labels:
            notice(f"The models differ in their labels, and each has {' and '.join(OVER_OWN_LABELS)} over its own.")
        for evaluation, name in ((self.new, "model"), (self.old, "old model")):
            if remark := evaluation.lead_over_validation():
                notice(f"The {name} {remark}.")
        rows = [(metric, *difference) for metric, difference in self.differences(self.metrics).items()]
        return [("metric", *Difference._fields), *rows]


def open_old_answerer(config: Config, new: Model, workers: Workers) -> Answerer:
    """Open the model of --against. A copy of an encoder is meant for it too, unless the new model has another."""
    assert config.answering.against
    with _blaming_the_old_model():
        old = load_model(config.answering.against)
        copy = config.model.encoder if new.about.encoder in (None, old.about.encoder) else None
        return Answerer(ready_to_predict(old, copy, workers), config.answering)


def check_can_be_read_twice(dataset: Dataset) -> None:
    for path in filter(is_pipe, dataset.files().values()):
        raise ConfigError(f"{path} is a pipe, and each of the two models has to read it. Save it to a file first.")


def read_files_for_both(dataset: Dataset, new: Model, old: Model) -> tuple[Corpus, Corpus]:
    check_can_be_read_twice(dataset)
    return read_for_both(lambda model: read_labelled(model, dataset), new, old)


def read_for_both(read: Callable[[Model], Corpus], new: Model, old: Model) -> tuple[Corpus, Corpus]:
    """Read the documents as each model does, by its own fields and classes, and keep the rows that both take."""
    with each_said_once(set()):
        corpus = read(new)
        with _blaming_the_old_model():
            old_corpus = read(old)
    if corpus.places == old_corpus.places:
        return corpus, old_corpus
    shared, old_shared = on_same_rows(corpus, old_corpus)
    one_sided = counted(len(corpus) + len(old_corpus) - 2 * len(shared), "row")
    data_changed(f"{corpus.source}: left out {one_sided} that only one of the models takes.")
    return shared, old_shared


def on_same_rows(first: Corpus, second: Corpus) -> tuple[Corpus, Corpus]:
    """Return two readings of one file, with only the rows that both have."""
    first_rows = _rows_by_place(first)
    second_rows = _rows_by_place(second)
    shared = [place for place in first_rows if place in second_rows]
    if not shared:
        raise DataError(f"{first.source} has no row that both models take. Check it with 'hiercode data check'.")
    return (
        first.take(np.array([first_rows[place] for place in shared])),
        second.take(np.array([second_rows[place] for place in shared])),
    )


def _rows_by_place(corpus: Corpus) -> dict[tuple[str, int], int]:
    """A place comes with a count, as one line may hold several rows."""
    earlier: Counter[str] = Counter()
    rows = {}
    for row, place in enumerate(corpus.places):
        rows[place, earlier[place]] = row
        earlier[place] += 1
    return rows


@contextmanager
def _blaming_the_old_model() -> Iterator[None]:
    try:
        yield
    except (ConfigError, DataError) as error:
        kind = ConfigError if isinstance(error, ConfigError) else DataError
        raise kind(f"With the old model: {error}") from error
