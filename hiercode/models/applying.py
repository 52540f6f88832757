"""`predict` and `evaluate`: apply a model to a file, a batch of documents at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from hiercode.config.schema import Dataset
from hiercode.core.arrays import Matrix
from hiercode.core.errors import ConfigError, DataError, counted, some
from hiercode.core.hierarchy import ClassPath
from hiercode.core.metrics import f1, hierarchical_scores, multilabel_scores, sparse_confusion
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents import Document, open_documents
from hiercode.datasets.features import parse_libsvm, read_features, with_width
from hiercode.datasets.userfiles import note_unseen_labels, read_for_model
from hiercode.features.source import Documents
from hiercode.models.model import Model
from hiercode.runtime.notices import notice

BATCH_DOCUMENTS = 1000
BATCH_CHARACTERS = 2**21
Rows = list[Sequence[object]]


class Evaluation(NamedTuple):
    metrics: dict[str, float]
    per_class: Rows  # the header first


def predict(model: Model, dataset: Dataset, top_k: int | None, back_off: float | None, notes: bool) -> Iterator[Rows]:
    """Batches of CSV rows, the header first."""
    _check_back_off(model, back_off)
    assert dataset.data
    opened = open_documents(
        dataset.data, dataset, dataset.key, text=not dataset.features, label=False, streaming=True, usual=model.reading
    )
    source, ready = opened.table.source, read_features(dataset.features) if dataset.features else None
    _check_input(model, source, ready, opened.table.holds_features)
    if model.is_multilabel or (top_k or 1) > 1:
        note_labels_with_bar(model)
    yield [["id", "label", "score", "note"] if notes else ["id", "label", "score"]]

    done, unknown, examples = 0, 0, list[str]()
    for batch in _batches(opened.documents):
        given = None
        if not model.reads_text:
            given = parse_libsvm(source, batch) if ready is None else ready[done : done + len(batch)]
            if given.shape[0] < len(batch):
                raise DataError(f"{dataset.features} has fewer rows than {source} has documents. Give a row for each.")
            if ready is None:
                given = with_width(given, model.given_width)
        features = model.featuriser.transform(Documents(source, [document.text for document in batch], given))
        known = model.featuriser.are_known(features)
        done, unknown = done + len(batch), unknown + int((~known).sum())
        examples = (examples + [batch[row].id for row in np.flatnonzero(~known)])[:10]
        rows: Rows = []
        for document, ranking, is_known in zip(batch, model.rank(features, top_k, back_off), known, strict=True):
            labels = "|".join(map(model.hierarchy.name, ranking))
            row = [document.id, labels, "|".join(f"{score:.6g}" for score in ranking.values())]
            if notes:
                row.append("" if is_known else "no known term")
            rows.append(row)
        yield rows
    if ready is not None and ready.shape[0] > done:
        raise DataError(f"{dataset.features} has more rows than {source} has documents. Give a row for each.")
    if unknown:
        if unknown > len(examples):
            examples.append("...")
        notice(
            f"{counted(unknown, 'document')} with no known term, so the label is only a guess: "
            f"id {', '.join(examples)}. --notes marks each in the output."
        )


def note_labels_with_bar(model: Model) -> None:
    if clashing := [name for name in map(model.hierarchy.name, model.rule.classes) if "|" in name]:
        notice(
            f"predict joins labels with '|', which is also in {some(map(repr, clashing))}, so that one label looks "
            "like several. The score field has a number for each label; to be clear, rename these and train again."
        )


def _batches(documents: Iterator[Document]) -> Iterator[list[Document]]:
    while True:
        batch, size = [], 0
        for document in islice(documents, BATCH_DOCUMENTS):
            batch.append(document)
            if (size := size + len(document.text)) > BATCH_CHARACTERS:
                break
        if not batch:
            return
        yield batch


def _check_back_off(model: Model, back_off: float | None) -> None:
    if back_off is not None and model.is_multilabel:
        raise ConfigError("--back-off needs a single-label model. Leave it out.")


def _check_input(model: Model, source: str, ready: Matrix | None, holds_features: bool) -> None:
    width = model.given_width
    if model.reads_text and (holds_features or ready is not None):
        raise DataError(
            f"The model was trained on text, and {source} comes with features. Give the texts, or set --format."
        )
    if not model.reads_text and not holds_features and ready is None:
        raise DataError(
            "The model was trained on ready-made features. Give them with --features, or as LIBSVM or ARFF."
        )
    if ready is not None and ready.shape[1] != width:
        raise DataError(
            f"--features has {ready.shape[1]:,} columns and the model {width:,}. Make them as for training."
        )


def read_labelled(model: Model, dataset: Dataset) -> Corpus:
    corpus = read_for_model(dataset, model.hierarchy, model.is_multilabel, model.reading)
    holds_features = corpus.features is not None and not dataset.features
    _check_input(model, corpus.source, None if holds_features else corpus.features, holds_features)
    if (sizes := corpus.label_sizes()) and not sizes.keys() & set(model.rule.classes):
        raise DataError(
            f"{corpus.source}: the model knows none of its labels, such as "
            f"'{corpus.hierarchy.name(next(iter(sizes)))}'. "
            "Check --label-column and --path-separator."
        )
    note_unseen_labels(corpus, set(model.rule.classes))
    return replace(corpus, features=with_width(corpus.features, model.given_width)) if holds_features else corpus


def evaluate(model: Model, corpus: Corpus, back_off: float | None = None) -> Evaluation:
    _check_back_off(model, back_off)
    if corpus.is_multilabel and not model.is_multilabel:
        raise DataError(f"{corpus.source} is multi-label and the model is not. Check --label-separator.")
    guesses: list[tuple[ClassPath, ...]] = []
    for start in range(0, len(corpus), BATCH_DOCUMENTS):
        batch = corpus.take(np.arange(start, min(start + BATCH_DOCUMENTS, len(corpus))))
        features = model.featuriser.transform(batch.documents())
        guesses += map(tuple, model.rank(features, None, back_off))

    guessed = replace(corpus, labels=guesses)
    classes = sorted({*model.rule.classes, *corpus.label_sizes(), *guessed.label_sizes()})
    counts = hits, false_alarms, misses = sparse_confusion(corpus.label_matrix(classes), guessed.label_matrix(classes))
    true, predicted = hits + misses, hits + false_alarms
    columns = (true, predicted, hits / np.maximum(predicted, 1), hits / np.maximum(true, 1), f1(counts))
    table: Rows = [("class", "documents", "predicted", "precision", "recall", "f1")]
    table += zip(map(model.hierarchy.name, classes), *(column.tolist() for column in columns), strict=True)
    if model.is_multilabel:
        return Evaluation(multilabel_scores(counts, len(corpus)), table)
    return Evaluation(hierarchical_scores(corpus.classes, guessed.classes), table)
