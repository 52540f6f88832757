"""The texts of `train --unlabelled`, whose file shares the flags of the labelled ones but may have another format."""

from dataclasses import replace

from hiercode.config.schema import Dataset
from hiercode.core.errors import ConfigError, DataError
from hiercode.datasets.documents.document import open_documents
from hiercode.datasets.documents.several import open_beside, without_flags_of_the_pool
from hiercode.datasets.formats.table import Table
from hiercode.datasets.reading import Reading


def for_labelled_files(dataset: Dataset) -> Dataset:
    """Return the dataset without the flags for a layout or a text that can be meant only for its unlabelled file."""
    paths = dataset.data_files if dataset.data else ()
    if not (dataset.unlabelled and paths and all(path.is_file() for path in paths)):  # a pipe can be opened only once
        return dataset
    return replace(without_flags_of_the_pool(dataset), id_column=dataset.id_column, group_column=dataset.group_column)


def read_unlabelled(dataset: Dataset, of_labelled: Dataset, reading: Reading) -> list[str]:
    """Return the texts of `dataset.unlabelled`. `of_labelled` has the flags that the labelled files took."""
    assert dataset.unlabelled
    own, table = open_beside(dataset.unlabelled, dataset, of_labelled, reading)
    return texts_of(table, own, reading)


def texts_of(table: Table, dataset: Dataset, reading: Reading) -> list[str]:
    """Read a table as `predict` would, so without its labels. `reading` is that of the training documents."""
    if table.holds_features:
        raise refuse_features(table.source)
    dataset = replace(dataset, label_columns=(), id_column=None, group_column=None)
    opened = open_documents(dataset, label=False, reading=replace(reading, id_column=None), table=table)
    texts = [document.text for document in opened.documents]
    if not any(texts):
        raise DataError(f"{table.source} has no texts. Check --text-column, or leave out --unlabelled.")
    return texts


def refuse_features(source: str) -> ConfigError:
    return ConfigError(f"{source} comes with features, and --unlabelled takes texts. Give the texts.")
