"""A trained model, as Python users hold it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np

from hiercode.config.schema import Answering, Dataset
from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import ConfigError, DataError, some
from hiercode.core.hierarchy import ClassPath
from hiercode.datasets import records
from hiercode.datasets.ambiguity import called_through, excerpt
from hiercode.datasets.documents.document import document_text, open_documents
from hiercode.datasets.documents.features import usable_features
from hiercode.datasets.documents.fields import has_fields
from hiercode.datasets.documents.trained import refuse_renamed_fields
from hiercode.datasets.formats import labelstudio
from hiercode.decisions.several_labels import no_probabilities
from hiercode.features.encoded import ENCODER
from hiercode.features.source import Documents
from hiercode.models.model import Model
from hiercode.models.modelfile import check_replaceable, save_model
from hiercode.models.prediction.answers import Answerer, check_input
from hiercode.models.prediction.explanations import explain
from hiercode.models.prediction.labels import Label, labels_of
from hiercode.models.prediction.rows import BATCH_DOCUMENTS
from hiercode.runtime.permissions import NO_CAP, Cap

_SOURCE = "the input"
_LABEL_TYPES: dict[str, Callable[[str], Any]] = {"int": int, "float": float, "bool": "true".__eq__}


class Classifier:
    """A trained model, from `hiercode.train` or `hiercode.load_model`. Threads can share it.

    Its methods take texts, records or a data frame, whose fields are joined as in training. A model of ready-made
    features takes an array or a sparse matrix. The answers are those of `hiercode predict`.

    Examples
    --------
    >>> import hiercode
    >>> texts = ["lost card", "stolen card", "late parcel", "parcel missing"]
    >>> model = hiercode.train(texts, ["bank", "bank", "post", "post"])
    >>> model
    <Classifier: 2 classes, single-label>
    """

    def __init__(self, model: Model, cap: Cap = NO_CAP) -> None:
        """`cap` keeps a saved copy from being more readable than the files that the model came from."""
        self._model = model
        self._cap = cap

    def __repr__(self) -> str:
        kind = "multi-label" if self.is_multilabel else "single-label"
        return f"<Classifier: {len(self._model.decision.labels)} classes, {kind}>"

    @property
    def classes(self) -> list[Any]:
        """All that it can predict, in the order of the columns of `predict_proba`.

        >>> model.classes
        ['bank', 'post']
        """
        return list(map(self._label, self._model.decision.classes))

    @property
    def is_multilabel(self) -> bool:
        """Whether a document gets a list of labels.

        >>> model.is_multilabel
        False
        """
        return self._model.is_multilabel

    @property
    def about(self) -> dict[str, Any]:
        """The recipe, the number of training documents, and the scores under "validation".

        >>> model.about["documents"]
        4
        """
        return self._model.about.stored()

    def predict(
        self, documents: Any, *, top_k: int | None = None, back_off: float | None = None, precision: float | None = None
    ) -> list[Any]:
        """A label for each document, or None where it has no known term or `precision` declines it.

        The keywords are the command's flags. Under `top_k`, and from a multi-label model, each document gets a list of
        labels, best first.

        >>> model.predict(["my card is gone", {"text": "where is the parcel?"}])
        ['bank', 'post']
        """
        predictions = []
        for labels in self._answers(documents, Answering(back_off, precision), top_k):
            predictions.append([one.label for one in labels])
        if self.is_multilabel or top_k:
            return predictions
        return [labels[0] if labels else None for labels in predictions]

    def answers(
        self,
        documents: Any,
        *,
        top_k: int | None = None,
        back_off: float | None = None,
        precision: float | None = None,
        explain: int | None = None,
    ) -> list[list[Label]]:
        """For each document a list of its labels, best first, as `hiercode serve` gives them.

        Each is a dataclass with `label`, `class_id`, `class_name`, `score` and `probability`. Under `explain`, its
        `explanation` has up to so many words, and its `encoder_share` is set if the model has an encoder. The list is
        empty where a document has no known term or `precision` declines it.

        >>> (labels,) = model.answers(["my card is gone"], top_k=2, explain=1)
        >>> [(one.label, one.explanation) for one in labels]
        [('bank', ['card']), ('post', [])]
        """
        if explain is not None and explain < 1:
            raise ConfigError(f"explain must be at least 1, not {explain}.")
        return list(self._answers(documents, Answering(back_off, precision), top_k, explain))

    def predict_proba(self, documents: Any) -> Array:
        """Documents × `classes`. A row sums to 1, unless the model is multi-label.

        >>> model.predict_proba(["my card is gone"]).argmax(axis=1).tolist()
        [0]
        """
        model = self._model
        if not model.decision.has_probabilities:
            raise no_probabilities()
        batches = [np.zeros((0, len(model.decision.classes)))]
        for _, features in self._batches(documents):
            batches.append(model.decision.probabilities(model.head.scores(features)))
        return np.vstack(batches)

    def explain(self, document: Any, k: int = 5, *, label: Any = None) -> list[tuple[str, float]]:
        """Up to `k` words of one document that weigh most for `label`, by default its best, each with its weight.

        If the model has an encoder, its weight follows as "(the encoder)".

        >>> [word for word, weight in model.explain("my card is gone")]
        ['card']
        """
        if k < 1:
            raise ConfigError(f"k must be at least 1, not {k}.")
        if isinstance(document, np.ndarray) and document.ndim == 1:
            document = document[None]
        documents = document if records.are_features(document) else [document]
        (text, *others), features = next(self._batches(documents))
        if others:
            raise TypeError("explain takes one document.")
        if label is None:
            (answer,) = Answerer(self._model, Answering(), top_k=1).answers(features)
            if not answer.given:
                return []
            (path,) = answer.given
        elif label in self.classes:
            path = self._model.decision.classes[self.classes.index(label)]
        else:
            raise ConfigError(f"The model has no class {label!r}. Choose one of its `classes`.")
        words, encoder = explain(self._model, text, features, path)
        return words[:k] if encoder is None else [*words[:k], (ENCODER, encoder)]

    def evaluate(
        self,
        documents: Any,
        labels: Iterable[Any] | None = None,
        *,
        groups: Iterable[Any] | None = None,
        against: "Classifier | None" = None,
        intervals: bool = False,
    ) -> dict[str, dict[str, float]]:
        """The rows of `hiercode evaluate` by their metric, each as a mapping of its other fields.

        Without `labels`, the documents are records that hold them. `groups` has a value for each document, and those
        that share one are resampled together. `against` is an older model, to get the differences with their intervals.

        >>> model.evaluate(["my card is gone", "where is the parcel?"], ["bank", "bank"])["accuracy"]
        {'value': 0.5}
        """
        from hiercode.models.prediction.evaluation import Evaluation
        from hiercode.models.prediction.pairing import Pairing, read_for_both
        from hiercode.models.training.python_input import PythonInput, reader_for_models

        if not isinstance(against, Classifier | None):
            raise TypeError("against takes a model. Open a file with hiercode.load_model.")
        answerer = Answerer(self._model, Answering(intervals=intervals))
        with called_through("python"):
            read = reader_for_models(PythonInput(documents, labels, groups))
            if against:
                corpora = read_for_both(read, self._model, against._model)
                table = Pairing(answerer, Answerer(against._model, Answering()), *corpora).metric_table()
            else:
                table = Evaluation(answerer, read(self._model)).metric_table()
        header, *rows = cast(list[list[Any]], table)
        return {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows}

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file that the commands and `load_model` read. It replaces nothing but another model.

        >>> model.save("tickets.model")
        """
        check_replaceable(Path(path))
        save_model(self._model, Path(path), self._cap)

    def _answers(
        self, documents: Any, asked: Answering, top_k: int | None, words: int | None = None
    ) -> Iterator[list[Label]]:
        answerer = Answerer(self._model, asked, top_k)
        for texts, features in self._batches(documents):
            for row, answer in enumerate(answerer.answers(features)):
                labels = labels_of(self._model, answer, texts[row], features, row, words)
                if self._model.reading.label_type:
                    for label, path in zip(labels, answer.given, strict=True):
                        label.label = self._label(path)
                yield labels

    def _label(self, path: ClassPath) -> Any:
        label = self._model.hierarchy.label(path)
        label_type = self._model.reading.label_type
        if label_type is None:
            return label
        return _LABEL_TYPES[label_type](label) if path else None

    def _batches(self, documents: Any) -> Iterator[tuple[list[str], Matrix]]:
        """Texts, and their features."""
        ready = usable_features(_SOURCE, documents) if records.are_features(documents) else None
        check_input(self._model, _SOURCE, ready, holds_features=False)
        texts = self._texts(records.as_records(documents)) if ready is None else [""] * ready.shape[0]
        for start in range(0, len(texts), BATCH_DOCUMENTS):
            batch = slice(start, start + BATCH_DOCUMENTS)
            given = Documents(_SOURCE, texts[batch], None if ready is None else ready[batch])
            yield texts[batch], self._model.featuriser.transform(given)

    def _texts(self, documents: list[Any]) -> list[str]:
        """Records that have the same keys are read together, so that none depends on the others."""
        reading = self._model.reading
        texts = [document_text([one], reading) if isinstance(one, str) else "" for one in documents]
        alike: dict[tuple[str, ...], list[int]] = {}
        for position, document in enumerate(documents):
            if not isinstance(document, str):
                alike.setdefault(tuple(document), []).append(position)
        if not alike:
            return texts
        refuse_renamed_fields(_SOURCE, list(chain.from_iterable(alike)), reading)
        for positions in alike.values():
            for position, text in zip(positions, self._texts_of_records(documents, positions), strict=True):
                texts[position] = text
        return texts

    def _texts_of_records(self, documents: list[Any], positions: list[int]) -> list[str]:
        """The texts of the documents at these positions, which are records with the same keys."""
        reading = self._model.reading
        table = records.as_table(_SOURCE, [documents[position] for position in positions])
        if not table.fields:
            return [""] * len(positions)
        if labelstudio.are_annotations(table.fields) and len(positions) > 1:  # a table would merge those of one id
            return [self._texts_of_records(documents, [position])[0] for position in positions]
        lacking = [field for field in reading.text_columns if not has_fields(table.fields, [field])]
        if len(lacking) < len(reading.text_columns):  # as in a file, where other rows would have them
            table = replace(table, fields=table.fields + lacking)
        table = replace(table, has_own_fields=False)  # which were checked for all records at once
        try:
            opened = open_documents(Dataset(), label=False, reading=reading, table=table)
        except DataError:  # whose remedy is a flag
            raise _unknown_text_field(positions[0], table.fields, reading.text_columns) from None
        return [document.text for document in islice(opened.documents, len(positions))]


def _unknown_text_field(position: int, fields: list[str], trained: tuple[str, ...]) -> DataError:
    return DataError(
        f"Document {position + 1}: cannot tell which field holds the text; the fields are "
        f"{some(map(excerpt, fields), 12)}. Give the text alone, or in {some(map(repr, trained or ['text']))}."
    )
