"""From a config's `dataset` section to a corpus, and the fingerprint of its files."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hiercode.config.schema import Dataset
from hiercode.core.errors import ConfigError, DataError
from hiercode.core.hierarchy import Hierarchy
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.documents.features import with_width
from hiercode.datasets.documents.several import for_judging_file
from hiercode.datasets.formats.classfolders import document_files
from hiercode.datasets.formats.markup import without_markup
from hiercode.datasets.inherited import NOTHING_INHERITED, InheritedClasses
from hiercode.datasets.labels.classnames import with_descriptions
from hiercode.datasets.named import catalog, demo
from hiercode.datasets.named.odp import read_odp
from hiercode.datasets.named.reuters import read_reuters
from hiercode.datasets.reading import Reading
from hiercode.datasets.splitting import drawn_per_class
from hiercode.datasets.taxonomy import read_taxonomy
from hiercode.datasets.userfiles import read_for_model, read_user_corpus
from hiercode.runtime.files import digest, file_digest, json_bytes
from hiercode.runtime.notices import notice
from hiercode.runtime.textfiles import STDIN, reading, standard_input


def load_corpus(dataset: Dataset, multilabel: bool, inherited: InheritedClasses = NOTHING_INHERITED) -> Corpus:
    """Read the dataset. `multilabel` is what the caller can use: a document may then have no label."""
    if dataset.group_column and dataset.groups == "none":
        raise ConfigError(
            "'dataset.groups: none' ignores all groups, and --group-column (dataset.group_column) names some. "
            "Leave out one of them."
        )
    corpus = _read(_located(dataset), multilabel, inherited)
    strips_html = inherited.reading.overruled_by(dataset).strip_html
    if strips_html and not corpus.reading.strip_html:  # a named corpus with a reader of its own
        texts = list(map(without_markup, corpus.texts))
        corpus = replace(corpus, texts=texts, reading=replace(corpus.reading, strip_html=True))
    corpus = replace(corpus, is_grouped=dataset.groups != "none")
    return with_descriptions(corpus, dataset, inherited)


def without_documents(dataset: Dataset) -> Corpus:
    """Return the classes of a taxonomy or of a file of descriptions, with no documents but any for testing."""
    corpus = Corpus(
        str(dataset.hierarchy or dataset.class_names),
        ids=[],
        texts=[],
        labels=[],
        hierarchy=read_taxonomy(dataset.hierarchy, dataset) if dataset.hierarchy else Hierarchy.from_paths([]),
        reading=Reading(has_taxonomy=dataset.hierarchy is not None).overruled_by(dataset),
    )
    corpus = with_descriptions(corpus, dataset)
    if not dataset.test:
        return corpus
    test_dataset = replace(dataset, data=dataset.test, key=dataset.test_key)
    test = read_for_model(test_dataset, corpus.hierarchy, False, corpus.reading)
    is_test = np.ones(len(test), dtype=bool)
    return replace(corpus, ids=test.ids, texts=test.texts, labels=test.labels, is_test=is_test)


def _read(dataset: Dataset, multilabel: bool, inherited: InheritedClasses) -> Corpus:
    if dataset.corpus and dataset.group_column:
        raise ConfigError(f"The corpus {dataset.corpus} has no fields. Leave out --group-column.")
    match dataset.corpus:
        case "odp":
            return read_odp(catalog.locate("odp"), dataset.topics)
        case "reuters":
            return read_reuters(
                catalog.locate("reuters"), dataset.reuters_labels == "groups", dataset.reuters_text != "body"
            )
        case "demo":
            notice(demo.NOTICE)
            return demo.generate(multilabel)
    return read_user_corpus(dataset, multilabel, inherited=inherited)


def _located(dataset: Dataset) -> Dataset:
    """Replace a named corpus by its files, if it is read as a user's would be."""
    if dataset.has_classes_alone:
        raise ConfigError("Name the documents with --data FILE. Only 'hiercode train' can do without.")
    if not (dataset.corpus or dataset.data):
        raise ConfigError("This config lists 'datasets', which only 'hiercode compare' reads. Add --data FILE.")
    return catalog.as_files(dataset) if dataset.corpus in catalog.AS_FILES else dataset


def load_as_drawn(
    dataset: Dataset, seed: int, multilabel: bool = False, inherited: InheritedClasses = NOTHING_INHERITED
) -> Corpus:
    """Read the dataset, and hold out no test share: only a test file or a number per class sets documents aside."""
    corpus = load_corpus(dataset, multilabel, inherited)
    return drawn_per_class(corpus, dataset, seed)


def load_validation(dataset: Dataset, training: Corpus, multilabel: bool) -> Corpus | None:
    """Read the documents of --validation or --validation-key, in terms of the training classes."""
    if not (dataset.validation or dataset.validation_key):
        return None
    dataset = _located(dataset) if dataset.corpus else dataset
    if not (dataset.validation or dataset.data):
        raise ConfigError(f"The corpus {dataset.corpus} has no keys. Give --validation FILE.")
    if bool(dataset.features) != bool(dataset.validation_features):
        raise ConfigError("With validation documents, give both --features and --validation-features, or neither.")
    validation_dataset = replace(
        dataset,
        key=dataset.validation_key or dataset.key,
        features=dataset.validation_features,
        group_column=None,  # the training file's is read where this one has it too
    )
    if dataset.validation:
        validation_dataset = for_judging_file(validation_dataset, dataset.validation)
    validation = read_for_model(validation_dataset, training.hierarchy, multilabel, training.reading)
    validation = replace(validation, is_grouped=training.is_grouped)
    if training.features is not None and validation.features is not None and not dataset.validation_features:
        return replace(validation, features=with_width(validation.features, training.features.shape[1]))
    return validation


def fingerprint(dataset: Dataset, skips_pipes: bool = False) -> str:
    """Hash every input's content, and no path."""
    dataset = dataset if dataset.has_classes_alone else _located(dataset)
    inputs = {role: path for role, path in dataset.files().items() if not (skips_pipes and is_pipe(path))}
    if dataset.corpus in catalog.DOWNLOADS:
        inputs["corpus"] = catalog.locate(dataset.corpus)
    return digest(json_bytes({role: _content(path) for role, path in inputs.items()}))


def is_pipe(path: Path) -> bool:
    return path != STDIN and path.exists() and not (path.is_file() or path.is_dir())


def _content(path: Path) -> str | dict[str, str]:
    with reading(path):
        if path == STDIN:
            return digest(standard_input())
        if path.is_dir():
            return {file.relative_to(path).as_posix(): file_digest(file) for file in document_files(path)}
        if is_pipe(path):
            raise DataError(f"{path} is a pipe or a device, which cannot be read twice. Pipe the data to '--data -'.")
        return file_digest(path)
