"""A pool of unlabelled texts, for `data suggest` and `train --unlabelled`."""

from dataclasses import replace
from typing import NamedTuple

from hiercode.config.schema import Dataset
from hiercode.core.errors import ConfigError, DataError
from hiercode.datasets.documents.document import Document, open_documents
from hiercode.datasets.documents.several import open_beside
from hiercode.datasets.formats.table import Table
from hiercode.datasets.reading import UNSETTLED, Reading


class Pool(NamedTuple):
    source: str
    documents: list[Document]  # without labels, whatever the file holds
    reading: Reading


def read_pool(dataset: Dataset, table: Table | None = None, reading: Reading = UNSETTLED) -> Pool:
    """Read the `table`, or else `dataset.data`, as `predict` would under a training file's `reading`."""
    dataset = replace(dataset, label_columns=())
    opened = open_documents(dataset, label=False, reading=reading, table=table, keeps_group=True)
    if opened.table.holds_features:
        raise refuse_features(opened.table.source)
    group_column = opened.fields.group[0] if opened.fields.group else None
    as_read = replace(reading.overruled_by(dataset), group_column=group_column)
    return Pool(opened.table.source, list(opened.documents), as_read)


def read_unlabelled(dataset: Dataset, of_labelled: Dataset, reading: Reading) -> list[str]:
    """Return the texts of `dataset.unlabelled`. `of_labelled` has the flags that the labelled files took."""
    assert dataset.unlabelled
    own, table = open_beside(dataset.unlabelled, dataset, of_labelled, reading)
    return texts_of(table, own, reading)


def texts_of(table: Table, dataset: Dataset, reading: Reading) -> list[str]:
    """Return a pool's texts for training, which has no use for its ids and groups."""
    if table.holds_features:
        raise refuse_features(table.source)
    dataset = replace(dataset, id_column=None, group_column=None)
    pool = read_pool(dataset, table, replace(reading, id_column=None, group_column=None))
    texts = [document.text for document in pool.documents]
    if not any(texts):
        raise DataError(f"{table.source} has no texts. Check --text-column, or leave out --unlabelled.")
    return texts


def refuse_features(source: str) -> ConfigError:
    return ConfigError(f"{source} comes with features, and a pool holds texts. Give the texts.")
