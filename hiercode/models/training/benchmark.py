"""`train --no-worse-on FILE`: the labelled documents on which a new model is held against the one that it replaces."""

from dataclasses import dataclass, replace
from pathlib import Path

from hiercode.config.schema import Answering, Dataset
from hiercode.core.errors import ConfigError, DataError, counted
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents.features import with_width
from hiercode.datasets.documents.several import for_judging_file
from hiercode.datasets.formats.guessing import suffix_of
from hiercode.datasets.userfiles import read_for_model
from hiercode.models.label_kind import of_one_kind
from hiercode.models.model import Model
from hiercode.models.modelfile import ready_to_predict
from hiercode.models.prediction.answers import Answerer
from hiercode.models.prediction.evaluation import read_labelled
from hiercode.models.prediction.pairing import Pairing, check_can_be_read_twice, on_same_rows
from hiercode.runtime.notices import each_said_once, notice
from hiercode.runtime.workers import Workers


@dataclass(frozen=True)
class Benchmark:
    dataset: Dataset  # of that file alone
    unseen: Corpus  # its documents that share no group with a training document, in terms of the new classes
    said: set[str]  # the notices of reading it, which need not be heard again for the old model

    @classmethod
    def read(cls, path: Path, of_training: Dataset, training: Corpus, is_multilabel: bool) -> "Benchmark":
        """Read the file as the training data was read, and refuse one that could show nothing."""
        if of_training.features:
            raise ConfigError("--no-worse-on has no way to take --features. Put them in the files, as LIBSVM or ARFF.")
        key = of_training.key if suffix_of(path) == ".json" else None
        check_can_be_read_twice(Dataset(data=path))
        dataset = for_judging_file(replace(of_training, corpus=None, key=key, group_column=None), path)
        said: set[str] = set()
        with each_said_once(said):
            corpus = read_for_model(dataset, training.hierarchy, is_multilabel, training.reading)
        if (corpus.features is None) != (training.features is None):
            raise DataError(
                f"Of {corpus.source} and {training.source}, one holds text and one features. Give two of a kind."
            )
        if training.features is not None:
            corpus = replace(corpus, features=with_width(corpus.features, training.features.shape[1]))
        if corpus.label_sizes().keys().isdisjoint(training.label_sizes()):
            raise DataError(f"{corpus.source} has none of the labels of {training.source}. Check --label-column.")

        # Whatever `dataset.groups` says: a model that has learnt a text is no better for knowing it.
        is_seen = corpus.shares_group_with(replace(training, is_grouped=True))
        if is_seen.all():
            raise DataError(
                f"{corpus.source}: training has every one of its texts or their groups, so it cannot tell whether "
                "the model is worse. Give --no-worse-on documents that are kept out of --data."
            )
        if is_seen.any():
            seen = counted(int(is_seen.sum()), "document")
            notice(f"{corpus.source}: the comparison leaves out {seen} whose text or group training also has.")
        unseen = of_one_kind(corpus.take(~is_seen), "multi" if is_multilabel else "single")
        return cls(dataset, unseen, said)

    def pairing(self, new: Model, old: Model, workers: Workers) -> Pairing:
        """The two must be of one kind."""
        old = ready_to_predict(old, None, workers)
        with each_said_once(self.said):
            old_corpus = read_labelled(old, self.dataset)
        corpora = on_same_rows(self.unseen, old_corpus)
        return Pairing(Answerer(new, Answering()), Answerer(old, Answering()), *corpora)
