"""What `train` is asked to do, and the documents that it reads for that: from files, or from Python."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from hiercode.config.schema import Dataset, ModelOptions
from hiercode.core.errors import ConfigError
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents.several import for_training_files
from hiercode.datasets.inherited import NOTHING_INHERITED
from hiercode.datasets.load import load_as_drawn, load_validation, without_documents
from hiercode.datasets.pool import read_unlabelled
from hiercode.models.training.like import Like
from hiercode.models.training.python_input import PythonInput, read_training, read_unlabelled_input, read_validation
from hiercode.runtime.notices import warn
from hiercode.selection.fusing import NAME_MATCHES


@dataclass(frozen=True)
class TrainingRequest:
    dataset: Dataset
    options: ModelOptions  # with those of `like` filled in
    seed: int
    like: Like | None

    @classmethod
    def of(cls, dataset: Dataset, asked: ModelOptions, seed: int) -> "TrainingRequest":
        if callable(asked.decoder):
            raise ConfigError(
                f"A model file never names code, so train cannot take the decoder {asked.decoder}. Use compare."
            )
        if asked.head == NAME_MATCHES and asked.names is None:  # so that classes without documents are among them
            asked = replace(asked, names=True)
        like = Like.read(asked, dataset) if asked.like else None
        return cls(dataset, like.options if like else asked, seed, like)

    def read(self, given: PythonInput | None = None, validation: Any = None, unlabelled: Any = None) -> list[Corpus]:
        """The training and test documents, and then any for validation.

        Python passes `given` in place of the dataset's file, and `validation` as documents or as a file.
        Its `unlabelled` documents take the place of the dataset's file of those.
        """
        dataset = self.dataset
        if isinstance(validation, str | PathLike):
            dataset = replace(dataset, validation=Path(validation))
            validation = None
        of_labelled = for_training_files(dataset, has_benchmark=self.options.no_worse_on is not None)
        is_multilabel = self.options.labels == "multi"
        inherited = self.like.classes if self.like else NOTHING_INHERITED
        if dataset.has_classes_alone and (given is None or given.is_empty):
            corpus = without_documents(dataset)
        elif given:
            corpus = read_training(given, dataset, is_multilabel, inherited)
        else:
            corpus = load_as_drawn(of_labelled, self.seed, is_multilabel, inherited)

        if unlabelled is not None:
            corpus = replace(corpus, unlabelled=read_unlabelled_input(unlabelled, dataset, corpus.reading))
        elif dataset.unlabelled:
            corpus = replace(corpus, unlabelled=read_unlabelled(dataset, of_labelled, corpus.reading))
        elif self.like and self.like.had_pool:
            warn(f"{self.options.like} also learnt from unlabelled texts, which no model keeps. Add --unlabelled FILE.")

        is_multilabel = is_multilabel or corpus.is_multilabel
        if validation is not None:
            return [corpus, read_validation(validation, dataset, is_multilabel, corpus)]
        from_file = load_validation(dataset, corpus, is_multilabel)
        return [corpus] if from_file is None else [corpus, from_file]
