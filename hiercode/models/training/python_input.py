"""Training and validation documents that Python passes, read by the rules of a file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, cast, get_args

from hiercode.config.schema import Dataset
from hiercode.core.arrays import Matrix
from hiercode.core.errors import ConfigError, DataError, counted
from hiercode.datasets import records
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents.features import usable_features
from hiercode.datasets.inherited import InheritedClasses
from hiercode.datasets.labels.classnames import with_descriptions
from hiercode.datasets.pool import refuse_features, texts_of
from hiercode.datasets.reading import LabelType, Reading
from hiercode.datasets.userfiles import read_for_model, read_user_corpus
from hiercode.models.model import Model
from hiercode.models.prediction.evaluation import checked_for

_LABEL_FIELD = "label"
_GROUP_FIELD = "(group)"  # which no record is likely to have


@dataclass(frozen=True)
class PythonInput:
    documents: Any  # texts, records, a data frame or ready-made features
    labels: Iterable[Any] | None = None  # None where the records hold them
    groups: Iterable[Any] | None = None

    @property
    def is_empty(self) -> bool:
        return self.documents is None or (isinstance(self.documents, list | tuple) and not self.documents)


def read_training(given: PythonInput, dataset: Dataset, multilabel: bool, inherited: InheritedClasses) -> Corpus:
    if given.documents is None:
        raise DataError("Give some documents, or else an encoder with a hierarchy or class_names.")
    source = "the training data"
    rows, features, dataset = _as_rows(source, given, dataset)
    corpus = read_user_corpus(dataset, multilabel, records.as_table(source, rows), inherited)
    corpus = with_descriptions(corpus, dataset, inherited)
    if given.labels is not None:  # their field is of our making, so `--like` must not ask a file for it
        asked = tuple(name for name in corpus.reading.asked if name != "label_columns")
        corpus = replace(corpus, reading=replace(corpus.reading, asked=asked))
    return _with_label_type(_with_features(corpus, features), rows)


def read_validation(validation: Any, dataset: Dataset, multilabel: bool, training: Corpus) -> Corpus:
    """`validation` is a pair of documents and labels, or labelled records. They are read as the training ones were."""
    source = "the validation data"
    is_pair = isinstance(validation, tuple) and len(validation) == 2 and not isinstance(validation[0], Mapping)
    given = PythonInput(*validation) if is_pair else PythonInput(validation)
    rows, features, dataset = _as_rows(source, given, replace(dataset, group_column=None))
    corpus = read_for_model(dataset, training.hierarchy, multilabel, training.reading, records.as_table(source, rows))
    return _with_features(corpus, features)


def read_unlabelled_input(documents: Any, dataset: Dataset, reading: Reading) -> list[str]:
    """Return the texts of these documents, which are read as the training ones were."""
    source = "the unlabelled data"
    if records.are_features(documents):
        raise refuse_features(source)
    return texts_of(records.as_table(source, records.as_records(documents)), dataset, reading)


def reader_for_models(given: PythonInput) -> Callable[[Model], Corpus]:
    """Return a function that reads these documents to evaluate a model on. An iterator is used up only once."""
    source = "the documents"
    rows, features, dataset = _as_rows(source, given, Dataset())

    def read(model: Model) -> Corpus:
        table = records.as_table(source, rows)
        corpus = read_for_model(dataset, model.hierarchy, model.is_multilabel, model.reading, table)
        return checked_for(model, _with_features(corpus, features), holds_features=False)

    return read


def _as_rows(source: str, given: PythonInput, dataset: Dataset) -> tuple[list[Any], Matrix | None, Dataset]:
    """The rows of a file of this input, any ready-made features, and the dataset with the fields that were added."""
    features = None
    if records.are_features(given.documents):
        features = usable_features(source, given.documents)
        rows: list[Any] = [""] * features.shape[0]
    else:
        rows = records.as_records(given.documents)
    if given.labels is not None:
        rows = records.with_labels(rows, given.labels, _LABEL_FIELD)
        dataset = replace(dataset, label_columns=(_LABEL_FIELD,))
    if given.groups is not None:
        rows = _with_groups(rows, given.groups)
        dataset = replace(dataset, group_column=_GROUP_FIELD)
    return rows, features, dataset


def _with_groups(rows: list[Any], groups: Iterable[Any]) -> list[dict[str, Any]]:
    if isinstance(groups, str):
        raise ConfigError(f"groups takes a value for each document. For a field, write group_column={groups!r}.")
    values = list(map(records.plain, groups))
    if len(values) != len(rows):
        raise DataError(
            f"There are {counted(len(rows), 'document')} and {counted(len(values), 'value')} in groups. "
            "Give one for each document, or None where it has no group."
        )
    grouped = []
    for row, value in zip(rows, values, strict=True):
        record = {"text": row} if isinstance(row, str) else row
        grouped.append(record | {_GROUP_FIELD: "" if value is None else str(value)})
    return grouped


def _with_features(corpus: Corpus, features: Matrix | None) -> Corpus:
    if features is None:
        return corpus
    rows = [int(number) - 1 for number in corpus.ids]  # those without a label may be gone, and an id is a row's number
    return replace(corpus, features=features[rows])


def _with_label_type(corpus: Corpus, rows: list[Any]) -> Corpus:
    """Labels that came as numbers or truth values go back as such, if they are the classes themselves."""
    reading = corpus.reading
    has_other_classes = corpus.descriptions.keys() - corpus.label_sizes().keys()
    if len(reading.label_columns) != 1 or reading.label_names or reading.has_taxonomy or has_other_classes:
        return corpus
    types: set[str] = set()
    for row in rows:
        cell = row.get(reading.label_columns[0])
        labels = cell if isinstance(cell, list) else [cell]
        types.update(type(label).__name__ for label in labels if label is not None)
    if len(types) != 1 or not types <= set(get_args(LabelType)):
        return corpus
    return replace(corpus, reading=replace(reading, label_type=cast(LabelType, types.pop())))
