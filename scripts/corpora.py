"""The corpora that accuracy is measured on, their splits, and `train` on them."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hiercode.config.schema import Answering, Dataset, ModelOptions
from hiercode.core.arrays import Array, Matrix
from hiercode.core.folds import Folds
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.load import load_corpus
from hiercode.datasets.named.catalog import data_folder
from hiercode.datasets.splitting import split
from hiercode.models.model import Model
from hiercode.models.prediction.answers import Answerer
from hiercode.models.prediction.evaluation import Evaluation
from hiercode.models.training.request import TrainingRequest
from hiercode.models.training.trainer import Trainer
from hiercode.runtime.workers import Workers

DATA = data_folder().resolve()
METRICS = {
    "clinc150": "jaccard",
    "odp71": "jaccard",
    "reuters": "hamming_loss",
    "goemotions": "micro_f1",
    "cooking": "micro_f1",
    "odp-paths": "jaccard",
    "tib-sid": "micro_f1",
}
NUMBERED: dict[str, Any] = {"text_columns": ("1",), "label_columns": ("2",)}
CLINC_FLAGS = [
    *("--data", DATA / "clinc150/data_full.json", "--hierarchy", DATA / "clinc150/domains.json"),
    *("--key", "train", "--text-column", 1, "--label-column", 2),
]


def trained(
    corpus: Corpus, asked: ModelOptions, seed: int = 0, validation: Corpus | None = None, jobs: int | None = None
) -> Model:
    return Trainer(TrainingRequest.of(Dataset(), asked, seed), corpus, validation).run(Workers(jobs)).model


def tested(training: Corpus, test: Corpus, asked: ModelOptions, seed: int = 0) -> tuple[Model, dict[str, float]]:
    model = trained(training, asked, seed)
    return model, Evaluation(Answerer(model, Answering()), test).metrics


def label_mask(corpus: Corpus) -> Matrix:
    """Sparse, documents × the rows of the hierarchy."""
    return corpus.label_matrix(corpus.hierarchy.paths).astype(np.float64)


def halves(corpus: Corpus, is_test: Array) -> tuple[Corpus, Corpus]:
    """As in `train`, the test documents leave out the texts that training has."""
    corpus = replace(corpus, is_test=None)
    training = corpus.take(~is_test)
    test = corpus.take(is_test)
    return training, test.take(~test.shares_group_with(training))


def splits(name: str, seed: int = 0) -> Iterator[tuple[Corpus, Corpus]]:
    dataset = {
        "clinc150": Dataset(
            data=DATA / "clinc150/data_full.json",
            key="train",
            test_key="test",
            hierarchy=DATA / "clinc150/domains.json",
            **NUMBERED,
        ),
        "odp71": Dataset(corpus="odp"),
        "odp-paths": Dataset(data=DATA / "odp-paths/content_15.csv"),
        "tib-sid": Dataset(data=DATA / "tib-sid/train.jsonl.gz", test=DATA / "tib-sid/test.jsonl.gz"),
        "gnd": Dataset(
            data=DATA / "gnd/train.jsonl.gz", test=DATA / "gnd/dev.jsonl.gz", text_columns=("title", "abstract")
        ),
        "finna": Dataset(data=DATA / "finna/train.csv.gz", test=DATA / "finna/test.csv.gz"),
        "reuters": Dataset(corpus="reuters"),
        "goemotions": Dataset(
            data=DATA / "goemotions/train.tsv", test=DATA / "goemotions/test.tsv", header=False, **NUMBERED
        ),
        "cooking": Dataset(data=DATA / "cooking/cooking.stackexchange.txt"),
    }[name]
    corpus = load_corpus(dataset, multilabel=False)
    if name == "reuters":
        for fold in Folds.repeated(label_mask(corpus), corpus.groups(), seed, folds=3):
            yield corpus.take(fold.train), corpus.take(fold.test)
    elif name == "cooking":
        yield halves(corpus, np.arange(len(corpus)) >= len(corpus) - 3000)
    elif corpus.is_test is None:
        drawn = split(corpus, dataset, seed)
        yield halves(drawn, drawn.is_test)
    else:
        yield halves(corpus, corpus.is_test)
