"""Fit one recipe to some of a corpus's documents, through the public estimators."""

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hiercode.coding import codes
from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import DataError
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.datasets.corpus import Corpus
from hiercode.estimators.coding import CodingMatrixClassifier
from hiercode.estimators.fitting import DEFAULT_SVM
from hiercode.estimators.weighting import WeightedBinaryRelevance
from hiercode.features.terms import Counting, TermCounts, TermKind
from hiercode.learning.ensemble import LinearEnsemble
from hiercode.models.vectoriser import TERM_KINDS, Block, Vectoriser, count_with_lead
from hiercode.runtime.workers import Workers

IDF = "sidf"


@dataclass(frozen=True)
class Recipe:
    """The defaults are scikit-learn's: one-vs-rest on the tf-idf of single words."""

    terms: str = "words"
    counting: Counting = "raw"
    lead_weight: int = 1
    scheme: str | None = IDF
    c: float = 1.0
    code: str = "one-vs-rest"  # or a file's name
    m: int | None = None


@dataclass(frozen=True)
class Fitted:
    vectoriser: Vectoriser | None
    ensemble: LinearEnsemble
    matrix: Array | None  # over the bench's tree; None for multi-label data
    held_out: Array  # the decision values of the documents that were left out


@dataclass
class Workbench:
    """A training corpus, with what all recipes can share."""

    corpus: Corpus
    seed: int
    workers: Workers
    given_matrix: Array | None = None  # over `tree`
    _counts: dict[tuple[TermKind, int], TermCounts] = field(default_factory=dict)

    def __post_init__(self) -> None:
        sizes = self.corpus.label_sizes()
        self.labels: list[ClassPath] = [path for path in self.corpus.hierarchy.paths if path in sizes]
        self.multilabel = self.corpus.is_multilabel or not all(self.corpus.labels)
        self.tree: Hierarchy = codes.with_own_leaves(self.corpus.hierarchy, self.labels)
        self.truth: Any = (
            self.corpus.label_matrix(self.labels)
            if self.multilabel
            else codes.leaf_rows(self.tree, self.corpus.classes)
        )

    def fit(self, recipe: Recipe, held: Array) -> Fitted:
        """Vocabulary, weights and SVMs come from the documents outside the mask `held`."""
        # idf is the same for every SVM, so it is applied once, before each block is normalised.
        factors = (recipe.scheme or "tf").split("*")
        with_idf = self.corpus.features is None and IDF in factors and "@" not in factors[-1]
        if with_idf:
            factors.remove(IDF)
        vectoriser, features = self._features(recipe, ~held, with_idf)
        common: dict[str, Any] = {
            "estimator": replace(DEFAULT_SVM, c=recipe.c),
            "scheme": None if factors in ([], ["tf"]) else "*".join(factors),
            "random_state": self.seed,
            "n_jobs": self.workers,
        }
        training = features[~held] if held.any() else features
        if self.multilabel:
            relevance = WeightedBinaryRelevance(**common).fit(training, self.truth[~held])
            ensemble, matrix = relevance._ensemble, None
        else:
            # Under a made-up root, so that the estimator takes no class of ours for it.
            paths = {leaf: ("", *self.tree.paths[leaf]) for leaf in self.tree.leaves.tolist()}
            code = recipe.code if self.given_matrix is None else self.given_matrix[self.tree.leaves]
            coded = CodingMatrixClassifier(code=code, m=recipe.m, hierarchy=paths, **common)
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", UserWarning)  # rare and confusable classes have had their notices
                coded.fit(training, self.truth[~held])
            ensemble = coded._ensemble
            matrix = codes.from_leaves(self.tree, coded.matrix_) if self.given_matrix is None else self.given_matrix
        assert isinstance(ensemble, LinearEnsemble)
        return Fitted(vectoriser, ensemble, matrix, ensemble.decisions(features[held]).astype(np.float32))

    def _features(self, recipe: Recipe, training: Array, with_idf: bool) -> tuple[Vectoriser | None, Matrix]:
        if self.corpus.features is not None:
            return None, self.corpus.features
        counts, blocks = [], []
        for kind in TERM_KINDS[recipe.terms]:
            if (kind, recipe.lead_weight) not in self._counts:
                self._counts[kind, recipe.lead_weight] = count_with_lead(self.corpus.texts, kind, recipe.lead_weight)
            counts.append(self._counts[kind, recipe.lead_weight])
            blocks.append(Block.fit(kind, TermCounts(counts[-1].matrix[training], counts[-1].terms), with_idf))
        vectoriser = Vectoriser(blocks, recipe.counting, recipe.lead_weight)
        if not vectoriser.width and not training.all():
            return None, np.zeros((len(training), 1))  # only this fold lacks words
        if not vectoriser.width:
            raise DataError(
                f"{self.corpus.source}: no text holds a word of two or more characters. Check --text-column."
            )
        return vectoriser, vectoriser.weigh(counts)
