"""The labels and queues that earlier rounds of labelling have left."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from hiercode.config.schema import Dataset
from hiercode.core.errors import DataError
from hiercode.core.hierarchy import Hierarchy
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents import queue
from hiercode.datasets.documents.document import document_text
from hiercode.datasets.documents.several import open_each, without_flags_of_the_pool
from hiercode.datasets.formats.table import Table
from hiercode.datasets.labels.classnames import with_descriptions
from hiercode.datasets.labels.labelledfile import NoLabelsError
from hiercode.datasets.load import is_pipe, without_documents
from hiercode.datasets.reading import UNSETTLED, Reading
from hiercode.datasets.userfiles import read_user_corpus


class LabelsSoFar(NamedTuple):
    corpus: Corpus  # which may have no documents, and no classes
    offered: list[str]  # the texts that a person has had, labelled or not


def read_labels_so_far(dataset: Dataset, multilabel: bool, pool: Path) -> LabelsSoFar:
    """Read `dataset.data`, in which queues may still wait. Where the pool is itself a queue, its rows are on offer."""
    if not dataset.data:
        return LabelsSoFar(classes_alone(dataset), [])
    for path in filter(is_pipe, dataset.data_files):
        raise DataError(f"{path} is a pipe or a device, which cannot be read twice. Pipe the data to '--data -'.")
    dataset = without_flags_of_the_pool(dataset)
    reading = UNSETTLED.overruled_by(dataset)

    offered: list[str] = []
    are_all_queues = True
    for path in dataset.data_files:
        ((_, table),) = open_each(without_flags_of_the_pool(replace(dataset, data=path)), reading)
        if table.holds_features:
            raise queue.refuse_features(table.source)
        if not queue.came_from_a_queue(table.fields):
            are_all_queues = False
        else:
            offered += _queued_texts(table, reading, with_waiting=path.resolve() != pool.resolve())
    try:
        corpus = read_labelled(dataset, multilabel)
    except NoLabelsError:
        if not are_all_queues:
            raise
        corpus = classes_alone(dataset)
    return LabelsSoFar(corpus, offered + corpus.texts)


def read_labelled(dataset: Dataset, multilabel: bool, table: Table | None = None) -> Corpus:
    """Read documents as `train` does, though they may be of one class."""
    return with_descriptions(read_user_corpus(dataset, multilabel, table, needs_two_classes=False), dataset)


def classes_alone(dataset: Dataset) -> Corpus:
    if dataset.hierarchy or dataset.class_names:
        return without_documents(dataset)
    return Corpus("no labels", ids=[], texts=[], labels=[], hierarchy=Hierarchy.from_paths([]))


def _queued_texts(table: Table, reading: Reading, with_waiting: bool) -> Iterator[str]:
    is_queue = queue.is_queue(table.fields)
    for row in table.rows:
        cells = queue.with_text_unescaped(row).cells if is_queue else row.cells
        if with_waiting or cells.get("label"):
            yield document_text([cells.get("data.text", cells.get("text", ""))], reading)
