"""Where one setting, or the kind of data, leaves another setting without effect.

Each function returns the reason, to follow the word "as", or None. `corpora` is empty until the data has been read.
"""

from collections.abc import Sequence

from hiercode.config.schema import Config, Dataset
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.named.catalog import AS_FILES

_FOR_ONE_CORPUS = {"topics": "odp", "reuters_labels": "reuters", "reuters_text": "reuters"}
_FOR_DRAWING = ("test_share", "train_per_class", "test_per_class")
_FURTHER_FILES = ("class_names", "validation", "unlabelled")
# The other keys say how a file is read.
_FOR_ANY_DATA = ("corpus", "data", "groups", "strip_html", *_FURTHER_FILES, *_FOR_DRAWING, *_FOR_ONE_CORPUS)
_FOR_TEXTS = ("stop_words", "min_documents", "vocabulary")


def why_overruled(key: str, config: Config, corpora: Sequence[Corpus]) -> str | None:
    section, _, name = key.partition(".")
    if section == "dataset":
        return _in_dataset(name, config.dataset, corpora)
    if section == "svm" and config.svm.learner and name not in ("learner", "parameters"):
        return "a learner takes the SVM's place"
    if section == "features" and config.features.encoder and name != "encoder":
        return "an encoder takes the place of the terms"
    if section == "features" and name in _FOR_TEXTS and has_ready_made_features(config, corpora):
        return "the features are ready-made"
    return None


def why_not_weighted(key: str, config: Config, corpora: Sequence[Corpus]) -> str | None:
    """For the experiments that take ready-made features as they are."""
    if key in ("features.counts", "features.normalise") and has_ready_made_features(config, corpora):
        return "the features are ready-made"
    return None


def _in_dataset(name: str, dataset: Dataset, corpora: Sequence[Corpus]) -> str | None:
    if name in _FOR_ONE_CORPUS and dataset.corpus != _FOR_ONE_CORPUS[name]:
        return f"it is for the corpus {_FOR_ONE_CORPUS[name]}"
    if dataset.corpus and dataset.corpus not in AS_FILES and name not in _FOR_ANY_DATA:
        return f"it is for your own files, and not for the corpus {dataset.corpus}"
    if name in _FOR_DRAWING and has_test_documents(dataset, corpora):
        return "the test documents are given"
    if name == "test_share" and dataset.train_per_class:
        return "dataset.train_per_class and dataset.test_per_class draw the documents"
    return None


def has_test_documents(dataset: Dataset, corpora: Sequence[Corpus]) -> bool:
    return bool(dataset.test or dataset.test_key) or any(corpus.is_test is not None for corpus in corpora)


def has_ready_made_features(config: Config, corpora: Sequence[Corpus]) -> bool:
    return bool(config.dataset.features) or any(corpus.features is not None for corpus in corpora)
