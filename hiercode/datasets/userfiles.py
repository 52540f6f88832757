"""A corpus from the user's own files."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from hiercode.arrays import Matrix
from hiercode.config.schema import Dataset
from hiercode.datasets import labels
from hiercode.datasets.classes import ClassFinder, tree_of
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents import Document, open_documents
from hiercode.datasets.features import parse_libsvm, read_features, with_width
from hiercode.datasets.formats.table import Table
from hiercode.datasets.taxonomy import read_taxonomy
from hiercode.errors import ConfigError, DataError, counted, some, suggest
from hiercode.hierarchy import ClassPath, Hierarchy
from hiercode.notices import notice
from hiercode.textfiles import read_lines


@dataclass(frozen=True)
class _File:
    """One file, with its labels as written."""

    table: Table
    documents: list[Document]
    written: list[list[ClassPath]]
    features: Matrix | None
    dataset: Dataset  # with the separators that were found in this file


def read_user_corpus(dataset: Dataset, unlabelled_is_valid: bool) -> Corpus:
    """The training data settles the separators, the spellings and the root; the test file follows."""
    assert dataset.data
    finder = ClassFinder(read_taxonomy(dataset.hierarchy), by_ending=True) if dataset.hierarchy else None
    train = _read(dataset.data, dataset, dataset.key, dataset.features, finder)
    if finder:
        _check_against_taxonomy(train, finder)
    else:
        finder = ClassFinder(tree_of(Counter(path for own in train.written for path in own)), by_ending=False)
    corpus = _to_corpus(train, finder, unlabelled_is_valid)
    sizes = corpus.label_sizes()
    if not sizes:
        raise DataError(f"{corpus.source} has no labelled document. Check --label-column.")
    if len(sizes) == 1 and all(corpus.labels):
        raise DataError(
            f"{corpus.source} has only one class, '{corpus.hierarchy.name(next(iter(sizes)))}'. "
            "Classifying needs two or more; check --label-column."
        )
    if not (dataset.test or dataset.test_key):
        return corpus

    if bool(dataset.features) != bool(dataset.test_features):
        raise ConfigError("With a test file, give both --features and --test-features, or neither.")
    following = replace(dataset, **{key: corpus.reading[key] for key in ("path_separator", "label_separator")})
    test_file = _read(
        dataset.test or dataset.data,
        following,
        dataset.test_key or dataset.key,
        dataset.test_features,
        finder,
        corpus.reading,
    )
    test = _to_corpus(test_file, finder, unlabelled_is_valid or corpus.is_multilabel)
    note_unseen_labels(test, set(sizes))
    return _joined(corpus, test, train.table.is_libsvm)


def read_for_model(dataset: Dataset, tree: Hierarchy, multilabel: bool, usual: Mapping[str, Any]) -> Corpus:
    """Labelled documents, understood in terms of a model's classes."""
    assert dataset.data
    finder = ClassFinder(tree, by_ending=usual.get("bare_names", False))
    return _to_corpus(_read(dataset.data, dataset, dataset.key, dataset.features, finder, usual), finder, multilabel)


def note_unseen_labels(test: Corpus, trained: set[ClassPath]) -> None:
    unseen = {label: size for label, size in test.label_sizes().items() if label not in trained}
    if unseen:
        notice(
            f"{test.source}: {counted(len(unseen), 'label')} without training documents "
            f"({some(map(test.hierarchy.name, sorted(unseen)))}); {sum(unseen.values()):,} test uses count as misses."
        )


def _read(
    path: Path,
    dataset: Dataset,
    key: str | None,
    features_path: Path | None,
    finder: ClassFinder | None,
    usual: Mapping[str, Any] | None = None,
) -> _File:
    opened = open_documents(path, dataset, key, text=features_path is None, usual=usual)
    dataset = replace(dataset, text_columns=tuple(opened.fields.text), label_columns=tuple(opened.fields.label))
    table, fields, documents = opened.table, opened.fields.label, list(opened.documents)
    if not documents:
        raise DataError(f"{table.source} is empty: it has no documents. Give a file with a row per document.")
    features = (
        read_features(features_path)
        if features_path
        else parse_libsvm(table.source, documents)
        if table.is_libsvm
        else None
    )
    if features is not None and features.shape[0] != len(documents):
        raise DataError(
            f"{features_path} has {counted(features.shape[0], 'row')} and {table.source} has "
            f"{counted(len(documents), 'document')}. Give a row per document, in the same order."
        )

    def is_class(label: str) -> bool:
        marks = (labels.NONE, dataset.path_separator or ">", "/")
        return finder is not None and any(finder.matches(labels.split_path(label, mark)) for mark in marks)

    separator = dataset.label_separator
    if labels.are_indicators(table.source, documents):
        notice(f"{table.source}: the label fields hold 0 and 1, so each is one label.")
        names = [labels.indicated(document, fields) for document in documents]
    elif len(fields) > 1:
        if dataset.label_names or separator not in (None, labels.NONE):
            raise DataError(
                f"{table.source}: the label fields are levels, which --label-names and --label-separator do not "
                "apply to. Leave them out, or give one --label-column."
            )
        notice(f"{table.source}: the label fields are the levels of a hierarchy, from the top.")
        written = [labels.levels(table.source, document) for document in documents]
        return _File(
            table, documents, written, features, replace(dataset, path_separator=dataset.path_separator or "/")
        )
    else:
        read = labels.with_lists_read([document.label_cells[0] for document in documents], fields[0])
        cells = [(document.place, cell) for document, cell in zip(documents, read, strict=True)]
        if separator is None:
            separator = labels.find_label_separator(table.source, fields[0], cells, is_class)
        names = [labels.split_cell(cell, separator) for _, cell in cells]
    numbered = (usual or {}).get("label_names", {})
    if dataset.label_names:
        names = _by_number(names, dataset.label_names, table.source, documents)
    elif all(name in numbered for own in names for name in own):
        names = [[numbered[name] for name in own] for own in names]

    distinct = {name for own in names for name in own}
    mark = dataset.path_separator or table.path_separator
    if mark is None:
        whole_names = finder is not None and all(finder.matches((name,)) for name in distinct)
        mark = labels.NONE if whole_names else labels.find_path_separator(table.source, distinct)
    paths = {name: labels.split_path(name, mark) for name in distinct}
    written = [[paths[name] for name in own] for own in names]
    if separator == labels.NONE and not dataset.label_separator and any(len(own) > 1 for own in names):
        separator = None  # these labels came as lists; another file may join its own with a mark
    return _File(table, documents, written, features, replace(dataset, label_separator=separator, path_separator=mark))


def _read_label_names(path: Path) -> dict[str, str]:
    return {str(number): labels.tidy(line) for number, line in enumerate(read_lines(path)) if line.strip()}


def _by_number(numbers: list[list[str]], path: Path, source: str, documents: list[Document]) -> list[list[str]]:
    names = _read_label_names(path)
    for own, document in zip(numbers, documents, strict=True):
        if unknown := [number for number in own if number not in names]:
            raise DataError(
                f"{source}, {document.place}: the label '{unknown[0]}' is no line of {path}, counting from 0. "
                "Add its name, or leave out --label-names."
            )
    return [[names[number] for number in own] for own in numbers]


def _check_against_taxonomy(file: _File, finder: ClassFinder) -> None:
    for path, place in _first_places(file).items():
        if not finder.matches(path):
            names = finder.tree.names if len(path) > 1 else sorted({known[-1] for known in finder.tree.paths[1:]})
            raise DataError(
                f"{file.table.source}, {place}: '{'/'.join(path)}' is not in {file.dataset.hierarchy}. "
                f"Add it there, or correct the label. {suggest('/'.join(path), names).partition('Choose')[0]}".strip()
            )


def _first_places(file: _File) -> dict[ClassPath, str]:
    places: dict[ClassPath, str] = {}
    for document, own in zip(file.documents, file.written, strict=True):
        for path in own:
            places.setdefault(path, document.place)
    return places


def _to_corpus(file: _File, finder: ClassFinder, unlabelled_is_valid: bool) -> Corpus:
    source = file.table.source
    classes = {}
    for path, place in _first_places(file).items():
        if len(found := finder.matches(path)) > 1:
            raise DataError(
                f"{source}, {place}: '{'/'.join(path)}' has two parents or more: "
                f"{some(map(finder.tree.name, found))}. Write the label as its whole path."
            )
        classes[path] = finder.settle(path)
    finder.report_spellings(source)
    corpus = Corpus(
        source,
        [document.id for document in file.documents],
        [document.text for document in file.documents],
        [tuple(sorted({classes[path] for path in own})) for own in file.written],
        finder.tree,
        file.features,
        reading=_to_remember(file.dataset),
    )
    if file.features is None and (empty := [document.place for document in file.documents if not document.text]):
        notice(f"{source}: {counted(len(empty), 'row')} with empty text, kept ({some(empty)}).")
    if unlabelled := [document.place for document, own in zip(file.documents, file.written, strict=True) if not own]:
        valid = unlabelled_is_valid or corpus.is_multilabel
        fate = "kept as having none" if valid else "left out"
        notice(f"{source}: {counted(len(unlabelled), 'row')} with no label, {fate} ({some(unlabelled)}).")
        if not valid:
            corpus = corpus.take(np.array([bool(own) for own in corpus.labels]))
    if not len(corpus):
        raise DataError(f"{source} has no labelled document. Check --label-column.")
    return corpus


def _to_remember(dataset: Dataset) -> dict[str, Any]:
    """What is needed to read a test file, or a model's later input, as this file was read."""
    kept = ("text_columns", "label_columns", "path_separator", "label_separator")
    return {key: getattr(dataset, key) for key in kept} | {
        "bare_names": dataset.hierarchy is not None,
        "label_names": _read_label_names(dataset.label_names) if dataset.label_names else {},
    }


def _joined(train: Corpus, test: Corpus, is_libsvm: bool) -> Corpus:
    features = None
    if (train.features is None) != (test.features is None):
        raise DataError(f"Of {train.source} and {test.source}, one holds text and one features. Give two of a kind.")
    if train.features is not None and test.features is not None:
        parts = [train.features, with_width(test.features, train.features.shape[1]) if is_libsvm else test.features]
        if parts[0].shape[1] != parts[1].shape[1]:
            raise DataError(
                f"--features has {parts[0].shape[1]:,} columns and --test-features {parts[1].shape[1]:,}. "
                "Make both in the same way."
            )
        features = (
            sparse.vstack(list(map(sparse.csr_matrix, parts)), "csr")
            if any(map(sparse.issparse, parts))
            else np.vstack(parts)
        )
    return replace(
        train,
        ids=train.ids + test.ids,
        texts=train.texts + test.texts,
        labels=train.labels + test.labels,
        features=features,
        is_test=np.arange(len(train) + len(test)) >= len(train),
    )
