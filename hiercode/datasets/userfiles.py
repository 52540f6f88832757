"""A corpus from the user's own files."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hiercode.config.schema import Dataset
from hiercode.core.errors import ConfigError, DataError, counted, some, suggest
from hiercode.core.hierarchy import ClassPath, Hierarchy, closure
from hiercode.datasets.classes import ClassFinder, fold, tree_of
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents import Document
from hiercode.datasets.features import with_width
from hiercode.datasets.formats.table import Table
from hiercode.datasets.labelledfile import LabelledFile, read_labelled_file
from hiercode.datasets.taxonomy import read_taxonomy
from hiercode.features.matrices import stacked
from hiercode.runtime.notices import notice

_LEFTOVERS = re.compile(r"(\s*_x000[AD]_|[,;|])+$")


def read_user_corpus(dataset: Dataset, unlabelled_is_valid: bool, table: Table | None = None) -> Corpus:
    """The training data settles the separators, the spellings and the root; the test file follows.

    A `table` takes the place of the file `dataset.data`.
    """
    taxonomy = read_taxonomy(dataset.hierarchy) if dataset.hierarchy else None
    finder = ClassFinder(taxonomy.tree, by_ending=True, aliases=taxonomy.ids) if taxonomy else None
    train = read_labelled_file(dataset, finder, {}, table)
    if finder:
        _check_against_taxonomy(train, finder, dataset.hierarchy)
    else:
        finder = ClassFinder(tree_of(Counter(path for own in train.written for path in own)), by_ending=False)
    # Where there is only one label, the rows without it are its negatives.
    has_one_label = len({fold(path) for path in train.first_places}) == 1
    corpus = _to_corpus(train, finder, unlabelled_is_valid or has_one_label)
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
    testing = replace(
        dataset, data=dataset.test or dataset.data, key=dataset.test_key or dataset.key, features=dataset.test_features
    )
    test_file = read_labelled_file(testing, finder, train.reading)
    test = _to_corpus(test_file, finder, unlabelled_is_valid or corpus.is_multilabel)
    note_unseen_labels(test, set(sizes))
    return _joined(corpus, test, train.table.holds_features)


def read_for_model(
    dataset: Dataset, tree: Hierarchy, multilabel: bool, usual: Mapping[str, Any], table: Table | None = None
) -> Corpus:
    """Labelled documents, understood in terms of a model's classes."""
    aliases = {class_id: tuple(path) for class_id, path in usual.get("class_ids", {}).items()}
    # Models of format 1 may spell a label with marks that the readers now remove.
    aliases |= {_LEFTOVERS.sub("", tree.name(path)): path for path in tree.paths if _LEFTOVERS.search(tree.name(path))}
    finder = ClassFinder(tree, usual.get("bare_names", False), aliases)
    return _to_corpus(read_labelled_file(dataset, finder, usual, table), finder, multilabel)


def note_unseen_labels(test: Corpus, trained: set[ClassPath]) -> None:
    unseen = {label: size for label, size in test.label_sizes().items() if label not in trained}
    if unseen:
        notice(
            f"{test.source}: {counted(len(unseen), 'label')} without training documents "
            f"({some(map(test.hierarchy.name, sorted(unseen)))}); {sum(unseen.values()):,} test uses count as misses."
        )


def _check_against_taxonomy(file: LabelledFile, finder: ClassFinder, taxonomy: Path | None) -> None:
    for path, place in file.first_places.items():
        if not finder.matches(path):
            names = finder.tree.names if len(path) > 1 else sorted({known[-1] for known in finder.tree.paths[1:]})
            raise DataError(
                f"{file.table.source}, {place}: '{'/'.join(path)}' is not in {taxonomy}. "
                f"Add it there, or correct the label. {suggest('/'.join(path), names).partition('Choose')[0]}".strip()
            )


def _to_corpus(file: LabelledFile, finder: ClassFinder, unlabelled_is_valid: bool) -> Corpus:
    source = file.table.source
    classes = {path: finder.settle(path) for path in file.first_places if len(finder.matches(path)) < 2}
    finder.report_spellings(source)

    def settled(document: Document, own: list[ClassPath]) -> tuple[ClassPath, ...]:
        """A name that several classes have is that of the one whose parent the row lists too."""
        found = {classes[path] for path in own if path in classes}
        for path in (path for path in own if path not in classes):
            listed = {match for other in own for match in finder.matches(other)}
            likely = [match for match in finder.matches(path) if closure([match[:-1]]) <= listed]
            if len(likely) != 1:
                raise DataError(
                    f"{source}, {document.place}: '{'/'.join(path)}' has two parents or more: "
                    f"{some(map(finder.tree.name, finder.matches(path)))}. Write the label as its whole path."
                )
            found.add(likely[0])
        return tuple(sorted(found))

    corpus = Corpus(
        source,
        [document.id for document in file.documents],
        [document.text for document in file.documents],
        list(map(settled, file.documents, file.written)),
        finder.tree,
        file.features,
        reading=file.reading,
        places=[document.place for document in file.documents],
    )
    if file.features is None and (empty := [document.place for document in file.documents if not document.text]):
        notice(f"{source}: {counted(len(empty), 'row')} with empty text, kept ({some(empty)}).")
    if unlabelled := [document.place for document, own in zip(file.documents, file.written, strict=True) if not own]:
        valid = unlabelled_is_valid or any(len(labels) > 1 for labels in corpus.labels)
        fate = "kept as having none" if valid else "left out"
        notice(f"{source}: {counted(len(unlabelled), 'row')} with no label, {fate} ({some(unlabelled)}).")
        if not valid:
            corpus = corpus.take(np.array([bool(own) for own in corpus.labels]))
    if not len(corpus):
        raise DataError(f"{source} has no labelled document. Check --label-column.")
    return corpus


def _joined(train: Corpus, test: Corpus, holds_features: bool) -> Corpus:
    features = None
    if (train.features is None) != (test.features is None):
        raise DataError(f"Of {train.source} and {test.source}, one holds text and one features. Give two of a kind.")
    if train.features is not None and test.features is not None:
        parts = [
            train.features,
            with_width(test.features, train.features.shape[1]) if holds_features else test.features,
        ]
        if parts[0].shape[1] != parts[1].shape[1]:
            raise DataError(
                f"--features has {parts[0].shape[1]:,} columns and --test-features {parts[1].shape[1]:,}. "
                "Make both in the same way."
            )
        features = stacked(parts)
    return replace(
        train,
        ids=train.ids + test.ids,
        texts=train.texts + test.texts,
        labels=train.labels + test.labels,
        places=train.places + test.places,
        features=features,
        is_test=np.arange(len(train) + len(test)) >= len(train),
    )
