"""`predict`: a row of output for each document of a file, a batch at a time."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from hiercode.config.schema import Dataset
from hiercode.core.arrays import Matrix
from hiercode.core.errors import DataError, counted, some
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.datasets.documents.document import Document, open_documents
from hiercode.datasets.documents.features import parse_libsvm, read_features, with_width, without_bad_pairs
from hiercode.datasets.formats.table import Cell
from hiercode.decisions.several_labels import no_probabilities
from hiercode.features.encoded import Encoded
from hiercode.features.source import Documents
from hiercode.models.prediction.answers import Answer, Answerer, check_input
from hiercode.models.prediction.labels import Label, labels_of
from hiercode.runtime.notices import notice, warn

BATCH_DOCUMENTS = 1000
BATCH_CHARACTERS = 2**21
_IDS_SHOWN = 10
Rows = list[Sequence[object]]


@dataclass(frozen=True)
class Extras:
    """The fields after id, label and score, and what to do with a row that cannot be read."""

    notes: bool = False
    probabilities: bool = False
    explain: int | None = None  # words for each label
    levels: bool = False
    ids: bool = False
    keep_columns: bool = False
    skip_bad_rows: bool = False


def predict(
    answerer: Answerer,
    dataset: Dataset,
    extras: Extras,
    on_batch: Callable[[list[Document], Matrix], None] | None = None,
) -> Iterator[Rows]:
    """Batches of CSV rows, the header first. `on_batch` is shown each batch's documents and their features."""
    model = answerer.model
    if extras.probabilities and not model.decision.has_probabilities:
        raise no_probabilities()
    opened = open_documents(
        dataset,
        text=not dataset.features,
        label=False,
        streaming=True,
        reading=model.reading,
        keeps_cells=extras.keep_columns,
        skips_bad_rows=extras.skip_bad_rows,
        keeps_group=on_batch is not None,
    )
    source = opened.table.source
    ready = read_features(dataset.features) if dataset.features else None
    check_input(model, source, ready, opened.table.holds_features)
    layout = _Layout(answerer, extras, opened.table.fields if extras.keep_columns else [])
    yield [layout.header()]

    tally = _Tally()
    documents = opened.documents
    if extras.skip_bad_rows and opened.table.holds_features:
        documents = without_bad_pairs(source, documents)
    for batch in _batches(documents):
        given = None
        if ready is not None:
            if ready.shape[0] <= batch[-1].position:
                raise DataError(f"{dataset.features} has fewer rows than {source} has documents. Give a row for each.")
            given = ready[[document.position for document in batch]]
        elif not model.reads_text:
            given = with_width(parse_libsvm(source, batch), model.given_width)
        features = model.featuriser.transform(Documents(source, [document.text for document in batch], given))
        answers = answerer.answers(features)
        tally.add(batch, answers)
        if on_batch:
            on_batch(batch, features)
        yield [layout.row(batch[row], answers[row], features, row) for row in range(len(batch))]

    if ready is not None and ready.shape[0] > opened.counts.read:
        raise DataError(f"{dataset.features} has more rows than {source} has documents. Give a row for each.")
    if layout.late_fields:
        warn(
            f"{source}: {some(map(repr, layout.late_fields))} are in no early record, and were not copied. Add them "
            "to the first."
        )
    tally.note(answerer.cut_off)


class _Tally:
    """How many documents were declined, or had no known term."""

    def __init__(self) -> None:
        self.documents = 0
        self._answered = 0
        self._unknown = 0
        self._unknown_ids: list[str] = []  # the first few

    def add(self, batch: list[Document], answers: list[Answer]) -> None:
        self.documents += len(batch)
        for document, answer in zip(batch, answers, strict=True):
            if answer.given:
                self._answered += 1
            if not answer.is_known:
                self._unknown += 1
                if self._unknown <= _IDS_SHOWN:
                    self._unknown_ids.append(document.id)

    def note(self, cut_off: float | None) -> None:
        if cut_off is not None:
            documents = counted(self.documents, "document")
            notice(f"Answered {self._answered:,} of {documents}, from a probability of {cut_off:.3f}.")
        if self._unknown:
            ids = self._unknown_ids if self._unknown <= _IDS_SHOWN else [*self._unknown_ids, "..."]
            notice(
                f"{counted(self._unknown, 'document')} with no known term got no label: "
                f"id {', '.join(ids)}. --notes marks each in the output."
            )


class _Layout:
    """The fields of the output."""

    def __init__(self, answerer: Answerer, extras: Extras, copied: list[str]) -> None:
        model = answerer.model
        self._model = model
        self._gives_lists = model.is_multilabel or (answerer.top_k or 1) > 1
        self._extras = extras
        self._copied = dict.fromkeys(copied)
        self._levels = range(model.depth if extras.levels else 0)
        self._has_encoder = isinstance(model.featuriser, Encoded)
        self.late_fields: dict[str, None] = {}  # of a stream of records, whose header had been written by then

    def header(self) -> list[str]:
        extras = self._extras
        ours = ["id", "label", "score"]
        if extras.ids:
            ours += ["class_id", "class_name"]
        if extras.notes:
            ours.append("note")
        if extras.probabilities:
            ours.append("probability")
        if extras.explain:
            ours += ["explanation", "encoder_share"] if self._has_encoder else ["explanation"]
        ours += [f"level_{level + 1}" for level in self._levels]

        copies: list[str] = []
        for field in self._copied:
            name = field
            if name.casefold() in ours:
                taken = {other.casefold() for other in (*ours, *self._copied, *copies)}
                while name.casefold() in taken:
                    name = f"input_{name}"
            copies.append(name)
        return ours + copies

    def row(self, document: Document, answer: Answer, features: Matrix, position: int) -> list[str]:
        """`position` is the document's row of `features`."""
        extras = self._extras
        scored = answer.given
        if not scored and not self._model.is_multilabel:  # a declined class keeps its score, to tell how near it came
            scored = list(answer.scores)[:1]
        labels = labels_of(self._model, answer, document.text, features, position, extras.explain)
        label = list_cell(one.label for one in labels)
        cells = [document.id, label, score_cell(answer.scores[path] for path in scored)]
        if extras.ids:
            cells.append(self._joined(one.class_id for one in labels))
            cells.append(self._joined(one.class_name for one in labels))
        if extras.notes:
            cells.append("" if answer.is_known else "no known term")
        if extras.probabilities:
            cells.append(score_cell(answer.probabilities[path] for path in scored))
        if extras.explain:
            cells += self._explanation_cells(labels)
        for level in self._levels:
            names = (path[level] if level < len(path) else "" for path in answer.given)
            cells.append(self._joined(names))
        if document.cells is not None:
            cells += [as_text(document.cells.get(field, "")) for field in self._copied]
            self.late_fields |= {field: None for field in document.cells if field not in self._copied}
        return cells

    def _joined(self, names: Iterable[str]) -> str:
        return list_cell(names) if self._gives_lists else "".join(names)

    def _explanation_cells(self, labels: list[Label]) -> list[str]:
        cells = ["|".join(" ".join(one.explanation or ()) for one in labels)]
        if self._has_encoder:
            cells.append("|".join(f"{one.encoder_share:.2f}" for one in labels))
        return cells


def list_cell(names: Iterable[str]) -> str:
    """The names joined by bars; or as a JSON list, if one holds a bar itself and would read back as two."""
    names = list(names)
    if any("|" in name for name in names):
        return json.dumps(names, ensure_ascii=False)
    return "|".join(names)


def label_cell(tree: Hierarchy, paths: Iterable[ClassPath]) -> str:
    return list_cell(map(tree.label, paths))


def score_cell(values: Iterable[float]) -> str:
    return "|".join(f"{value:.6g}" for value in values)


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _batches(documents: Iterator[Document]) -> Iterator[list[Document]]:
    while True:
        batch = []
        characters = 0
        for document in islice(documents, BATCH_DOCUMENTS):
            batch.append(document)
            characters += len(document.text)
            if characters > BATCH_CHARACTERS:
                break
        if not batch:
            return
        yield batch
