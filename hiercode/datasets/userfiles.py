"""A corpus from the user's own files."""

from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np

from hiercode.coding.codes import OWN
from hiercode.config.schema import Dataset
from hiercode.core.errors import ConfigError, DataError, counted, some, suggest
from hiercode.core.hierarchy import ClassPath, Hierarchy, closure
from hiercode.datasets.ambiguity import AmbiguityError, Choice, excerpt, labelled
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents import queue
from hiercode.datasets.documents.features import with_width
from hiercode.datasets.documents.several import for_judging_file
from hiercode.datasets.formats.table import Table
from hiercode.datasets.inherited import NOTHING_INHERITED, InheritedClasses
from hiercode.datasets.labels.classes import ClassFinder, Spellings, exact
from hiercode.datasets.labels.labelledfile import LabelledFile, NoLabelsError, read_labelled_file
from hiercode.datasets.labels.spelling import with_spellings
from hiercode.datasets.labels.written import map_shared
from hiercode.datasets.reading import UNSETTLED, Reading
from hiercode.datasets.taxonomy import read_taxonomy
from hiercode.runtime.notices import data_changed, notice


def read_user_corpus(
    dataset: Dataset,
    unlabelled_is_valid: bool,
    table: Table | None = None,
    inherited: InheritedClasses = NOTHING_INHERITED,
    needs_two_classes: bool = True,
) -> Corpus:
    """Read the training file and any test file. The first settles the separators, the spellings and the root.

    A `table` takes the place of the file `dataset.data`.
    """
    if dataset.hierarchy:
        finder = ClassFinder(read_taxonomy(dataset.hierarchy, dataset), by_ending=True)
        file = read_labelled_file(dataset, finder, inherited.reading, table)
        _check_against_taxonomy(file, finder, str(dataset.hierarchy), "Add it there")
    elif inherited.taxonomy is not None:
        finder = ClassFinder(inherited.taxonomy, by_ending=True)
        file = read_labelled_file(dataset, finder, inherited.reading, table)
        if any(map(finder.matches, file.first_places)):
            _check_against_taxonomy(file, finder, f"the hierarchy of {inherited.source}", "Give a new --hierarchy")
            file = replace(file, reading=replace(file.reading, has_taxonomy=True))
        else:
            finder = _finder_of_labels(file)
    else:
        file = read_labelled_file(dataset, None, inherited.reading, table)
        finder = _finder_of_labels(file)

    _refuse_own_leaves(file.table.source, finder.tree)

    # Where there is only one label, the rows without it are its negatives.
    has_one_label = len({tuple(finder.matches(path)) for path in file.first_places}) == 1
    training = _to_corpus(file, finder, unlabelled_is_valid or has_one_label)
    if needs_two_classes:
        _check_has_two_classes(training)
    if not (dataset.test or dataset.test_key):
        return training

    test = _read_test(dataset, finder, training, unlabelled_is_valid or training.is_multilabel)
    if training.features is not None and test.features is not None:
        width = training.features.shape[1]
        test_width = test.features.shape[1]
        if file.table.holds_features:
            test = replace(test, features=with_width(test.features, width))
        elif test_width != width:
            raise DataError(
                f"--features has {width:,} columns and --test-features {test_width:,}. Make both in the same way."
            )
    both = training.followed_by(test)
    return replace(both, is_test=np.arange(len(both)) >= len(training))


def read_for_model(
    dataset: Dataset, tree: Hierarchy, multilabel: bool, reading: Reading, table: Table | None = None
) -> Corpus:
    """Read labelled documents in terms of a model's classes, and as its training file was read."""
    finder = ClassFinder(tree, by_ending=reading.has_taxonomy, aliases=reading.aliases)
    file = read_labelled_file(dataset, finder, reading, table)
    return _to_corpus(file, finder, multilabel)


def read_every_row(dataset: Dataset, taxonomy: Hierarchy) -> tuple[LabelledFile, list[tuple[ClassPath, ...]]]:
    """Read a file with no row merged or left out, and give each one's classes in the dataset's `taxonomy`."""
    finder = ClassFinder(taxonomy, by_ending=True)
    file = read_labelled_file(dataset, finder, UNSETTLED, as_is=True)
    _check_against_taxonomy(file, finder, str(dataset.hierarchy), "Give the version that the labels are of")
    return file, _classes_of_documents(file, finder)


def note_unseen_labels(test: Corpus, trained: set[ClassPath]) -> None:
    unseen = {label: size for label, size in test.label_sizes().items() if label not in trained}
    if unseen:
        examples = some(map(test.hierarchy.label, sorted(unseen)))
        notice(
            f"{test.source}: {counted(len(unseen), 'label')} without training documents ({examples}); "
            f"{sum(unseen.values()):,} test uses count as misses."
        )


def _finder_of_labels(file: LabelledFile) -> ClassFinder:
    """Make the tree from the file's labels, and keep how they were spelled."""
    is_exact = file.reading.exact_labels
    written = Counter(chain.from_iterable(file.labels.paths))
    spellings = Spellings(written, bool(is_exact))
    if is_exact is None and (pair := spellings.doubtful_pair()):
        raise _one_class_or_two(file, *pair)
    finder = ClassFinder(spellings.tree(), by_ending=False)

    path_of = file.labels.path_of
    uses = Counter({label: count for label, count in file.labels.spellings.items() if path_of[label] in written})
    if uses:
        classes = {label: finder.matches(path_of[label])[0] for label in uses}
        finder.tree = with_spellings(finder.tree, uses, classes, file.labels.path_separator)
    return finder


def _one_class_or_two(file: LabelledFile, first: str, second: str) -> AmbiguityError:
    rows = zip(file.documents, file.labels.paths, strict=True)
    document = next(document for document, paths in rows if exact((second,))[0] in exact(sum(paths, ())))
    return AmbiguityError(
        f"{file.table.source}, {document.place}: {excerpt(first)} and {excerpt(second)} are both common, so they "
        "could be two classes or one.",
        Choice("two classes", labelled(document.text, second), "dataset.exact_labels", True),
        Choice("one class", labelled(document.text, first), "dataset.exact_labels", False),
    )


def _refuse_own_leaves(source: str, tree: Hierarchy) -> None:
    for path in tree.paths:
        if path[-1:] == (OWN,):
            raise DataError(
                f"{source}: no class can be named '{OWN}', as in the label {excerpt(tree.name(path))}, since that "
                "stands for the class above it. Rename it."
            )


def _read_test(dataset: Dataset, finder: ClassFinder, training: Corpus, unlabelled_is_valid: bool) -> Corpus:
    if bool(dataset.features) != bool(dataset.test_features):
        raise ConfigError("With a test file, give both --features and --test-features, or neither.")
    test_dataset = replace(
        dataset,
        key=dataset.test_key or dataset.key,
        features=dataset.test_features,
        group_column=None,  # the training file's is read where this one has it too
    )
    if dataset.test:
        test_dataset = for_judging_file(test_dataset, dataset.test)
    file = read_labelled_file(test_dataset, finder, training.reading)
    test = _to_corpus(file, finder, unlabelled_is_valid)
    note_unseen_labels(test, set(training.label_sizes()))
    return test


def _check_against_taxonomy(file: LabelledFile, finder: ClassFinder, taxonomy: str, addition: str) -> None:
    for path, place in file.first_places.items():
        if finder.matches(path):
            continue
        label = "/".join(path)
        if label in finder.tree.replacements:
            successors = some(finder.tree.replacements[label])
            remedy = f"Choose among {successors}" if successors else "Nothing replaces it, so choose another class"
            raise DataError(f"{file.table.source}, {place}: '{label}' is retired in {taxonomy}. {remedy}.")
        last_names = sorted({known[-1] for known in finder.tree.paths[1:]})
        names = finder.tree.names if len(path) > 1 else [*last_names, *finder.tree.ids]
        near_miss = suggest(label, names).partition("Choose")[0]
        remedy = f"{addition}, or correct the label. {near_miss}".strip()
        raise DataError(f"{file.table.source}, {place}: '{label}' is not in {taxonomy}. {remedy}")


def _check_has_two_classes(corpus: Corpus) -> None:
    classes = list(corpus.label_sizes())
    if not classes:
        raise NoLabelsError(corpus.source)
    if len(classes) == 1 and all(corpus.labels):
        raise DataError(
            f"{corpus.source} has only one class, '{corpus.hierarchy.label(classes[0])}'. "
            "Classifying needs two or more; check --label-column."
        )


def _to_corpus(file: LabelledFile, finder: ClassFinder, unlabelled_is_valid: bool) -> Corpus:
    source = file.table.source
    documents = file.documents
    is_chosen = np.array(list(map(queue.is_chosen, documents.reasons)))
    reading = file.reading
    if queue.came_from_a_queue(file.table.fields) and "text_columns" not in reading.asked:
        reading = replace(reading, text_columns=())  # its `text` joins fields that later input still has apart
    corpus = Corpus(
        source,
        ids=documents.ids,
        texts=documents.texts,
        labels=_classes_of_documents(file, finder),
        hierarchy=finder.tree,
        features=file.features,
        reading=reading,
        places=documents.places,
        group_keys=documents.groups if file.reading.group_column else [],
        is_chosen=is_chosen if is_chosen.any() else None,
    )
    empty = [place for place, text in zip(documents.places, documents.texts, strict=True) if not text]
    if empty and file.features is None:
        notice(f"{source}: {counted(len(empty), 'row')} with empty text, kept ({some(empty)}).")
    corpus = _with_unlabelled_settled(corpus, unlabelled_is_valid)
    if not len(corpus):
        raise NoLabelsError(source)
    return corpus


def _with_unlabelled_settled(corpus: Corpus, unlabelled_is_valid: bool) -> Corpus:
    """Keep the rows that have no label in multi-label data, and leave them out of any other."""
    places = [place for place, labels in zip(corpus.places, corpus.labels, strict=True) if not labels]
    if not places:
        return corpus
    rows = f"{corpus.source}: {counted(len(places), 'row')} with no label"
    if unlabelled_is_valid or any(len(labels) > 1 for labels in corpus.labels):
        notice(f"{rows}, kept as having none ({some(places)}).")
        return corpus
    data_changed(f"{rows}, left out ({some(places)}).")
    return corpus.take(np.array([bool(labels) for labels in corpus.labels]))


def _classes_of_documents(file: LabelledFile, finder: ClassFinder) -> list[tuple[ClassPath, ...]]:
    unambiguous = {path: finder.settle(path) for path in file.first_places if len(finder.matches(path)) < 2}
    finder.report_spellings(file.table.source)

    def classes_of(paths: list[ClassPath]) -> tuple[ClassPath, ...]:
        classes = set()
        for path in paths:
            classes.add(
                unambiguous[path] if path in unambiguous else _class_by_listed_parent(file, path, paths, finder)
            )
        return tuple(sorted(classes))

    return map_shared(classes_of, file.labels.paths)


def _class_by_listed_parent(
    file: LabelledFile, path: ClassPath, row: list[ClassPath], finder: ClassFinder
) -> ClassPath:
    """Of several classes with one name, return the one whose ancestors the row lists too."""
    listed = {match for label in row for match in finder.matches(label)}
    candidates = finder.matches(path)
    likely = [candidate for candidate in candidates if closure([candidate[:-1]]) <= listed]
    if len(likely) != 1:
        place = f"{file.table.source}, {file.documents.places[file.labels.paths.index(row)]}"
        raise DataError(
            f"{place}: '{'/'.join(path)}' could be several classes: {some(map(finder.tree.name, candidates))}. "
            "Write the label as its whole path, or as its id."
        )
    return likely[0]
