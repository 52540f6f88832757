"""A classifier of documents that have several paths in a tree."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from hiercode.coding import codes
from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import suggest
from hiercode.core.hierarchy import ClassPath, Hierarchy, deepest
from hiercode.core.metrics import label_mask
from hiercode.core.splits import original_rows, validation_masks, validation_noise
from hiercode.estimators.fitted import FittedClassifiers
from hiercode.estimators.inputs import as_sets, checked_features, checked_weights, class_weights
from hiercode.estimators.learners import learner_for, warn_if_unconverged
from hiercode.estimators.multilabel import MultiLabelClassifier
from hiercode.estimators.scores import Paths, distinct_paths, label_paths
from hiercode.learning.candidates import Candidates
from hiercode.learning.confidence import softmax
from hiercode.learning.paths import FAR_BELOW, SeveralPaths, Thresholds
from hiercode.learning.scorer import CODES, Scorer, usual_share
from hiercode.learning.thresholds import Judge, calibrated
from hiercode.weighting.schemes import Scheme, Written

METRICS = ("micro_f1", "macro_f1", "hamming_loss", "jaccard", "hierarchical_f1")


class SeveralPathsClassifier(FittedClassifiers, MultiLabelClassifier):
    """A binary classifier for each class of a tree, and a set of labels that agrees with the tree.

    y holds a set of paths for each document, and so do the predictions: never a class beside its own descendant, and
    only labels that y has. A matrix of 0 and 1, or one class a document, is answered in kind. The threshold and the
    probabilities are fitted on folds of the training data.

    Parameters
    ----------
    estimator : any binary classifier, cloned for each class. None is a linear SVM.
    code : "tree", "levels" or "one-vs-rest".
    scheme : a term weighting, as `TermWeighter` takes, fitted anew for each class. X must then be counts.
    metric : what the threshold serves: "micro_f1", "macro_f1", "hamming_loss", "jaccard" or "hierarchical_f1".
    class_weight : a weight by label, or "balanced". A document takes the mean of its labels', times `sample_weight`.
    hierarchy, separator, random_state, n_jobs : as in `CodingMatrixClassifier`.

    Attributes
    ----------
    classes_ : the sorted labels, or the column numbers of a matrix.
    threshold_ : the value above which a label is given.

    Examples
    --------
    >>> X = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1]] * 5
    >>> y = [{"fruit/apple"}, {"fruit/pear"}, {"tool/saw"}, {"fruit/apple", "tool/saw"}] * 5
    >>> sorted(SeveralPathsClassifier().fit(X, y).predict([[1, 0, 1]])[0])
    ['fruit/apple', 'tool/saw']
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        code: str = "tree",
        scheme: Written | None = None,
        metric: str = "micro_f1",
        hierarchy: Paths | None = None,
        separator: str | None = "/",
        class_weight: Any = None,
        random_state: Any = 0,
        n_jobs: Any = None,
    ) -> None:
        self.estimator = estimator
        self.code = code
        self.scheme = scheme
        self.metric = metric
        self.hierarchy = hierarchy
        self.separator = separator
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "SeveralPathsClassifier":
        for name, value, known in (("code", self.code, CODES), ("metric", self.metric, METRICS)):
            if value not in known:
                raise ValueError(f"Unknown {name} {value!r}. {suggest(str(value), known)}")
        scheme = None if self.scheme is None else Scheme.parse(self.scheme)
        learner = learner_for(self.estimator, self.random_state, self.n_jobs, is_dense=not sparse.issparse(X))
        X = checked_features(self, X, reset=True, as_counts=scheme is not None)
        given = sparse.csr_matrix(self._learn_labels(X, y))
        weights = None
        if sample_weight is not None or self.class_weight is not None:
            weights, counts = checked_weights(X, sample_weight), given.getnnz(axis=1)
            summed = given @ class_weights(self.class_weight, self.classes_, given.T @ weights)
            weights = weights * np.where(counts > 0, summed / np.maximum(counts, 1), 1)
            X, given, weights = X[weights > 0], given[weights > 0], weights[weights > 0]
        paths, root = distinct_paths(self.classes_, self.hierarchy, self.separator)
        truths = [deepest([paths[at] for at in own]) for own in np.split(given.indices, given.indptr[1:-1])]
        used = {path for own in truths for path in own} or set(paths)
        tree = codes.with_own_leaves(Hierarchy.from_paths(paths, root), used)
        labels = label_mask(truths, codes.classes_at(tree, tree.leaves))
        position: dict[ClassPath, int] = {path: at for at, path in enumerate(paths)}
        self._positions = np.array([position.get(path, -1) for path in codes.classes_at(tree, np.arange(len(tree)))])

        def scorer(rows: Array | slice) -> Scorer:
            own_weights = None if weights is None else weights[rows]
            fitted = Scorer.fit(tree, self.code, X[rows], labels[rows], scheme, learner, weights=own_weights)
            return replace(fitted, share=usual_share(self.code))

        rule = SeveralPaths(scorer(slice(None)), labels.getnnz(axis=0), Thresholds())
        masks = validation_masks(truths, learner.solver.seed, originals=original_rows(X))
        if masks[0].any():
            candidates = Candidates.joined([scorer(~held).candidates(X[held]) for held in masks])
            held_truths = [truths[row] for held in masks for row in np.flatnonzero(held)]
            noise = validation_noise(len(held_truths), self.metric, labels.shape[1])
            thresholds = Judge(rule.labels, candidates, held_truths).best(self.metric, noise, may_stop=False)
            rule, _ = calibrated(replace(rule, thresholds=thresholds), candidates, held_truths)
        self._paths, self._ensemble, self.threshold_ = rule, rule.scorer.ensemble, rule.thresholds.threshold
        warn_if_unconverged(learner)
        return self

    def _candidates(self, X: Any) -> Candidates:
        check_is_fitted(self)
        return self._paths.scorer.candidates(checked_features(self, X, reset=False, as_counts=self.scheme is not None))

    def _by_class(self, candidates: Candidates, values: Array, cells: Array) -> Matrix:
        """Sparse, documents × `classes_`, from a mask of cells."""
        cells = cells & (self._positions[candidates.rows] >= 0) & ~self._paths.labels.is_own_leaf[candidates.rows]
        places = candidates.documents[cells], self._positions[candidates.rows[cells]]
        return sparse.csr_matrix((values[cells], places), shape=(candidates.count, len(self.classes_)))

    def _decisions(self, X: Any) -> Array:
        candidates = self._candidates(X)
        margins = self._paths.labels.select(candidates, self._paths.thresholds).label_margins
        found = self._by_class(candidates, margins, margins > -np.inf).tocoo()
        decisions = np.full(found.shape, FAR_BELOW)
        decisions[found.row, found.col] = np.maximum(found.data, FAR_BELOW)
        return decisions

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        if self._form == "classes":
            return super().predict(X)
        candidates = self._candidates(X)
        is_answer = self._paths.labels.select(candidates, self._paths.thresholds).is_answer
        chosen = self._by_class(candidates, is_answer, is_answer)
        if self._form == "sets":
            return [set(self.classes_[own].tolist()) for own in np.split(chosen.indices, chosen.indptr[1:-1])]
        return chosen.astype(self._dtype) if self._form == "sparse" else chosen.toarray().astype(self._dtype)

    def predict_proba(self, X: Any) -> Array:
        """Documents × `classes_`: that a document belongs to the class or below it; 0 for all but its likeliest."""
        check_is_fitted(self)
        if self._form == "classes":
            return softmax(self._decisions(X), self._paths.confidence.weights[:2].sum())  # the slope of the log-odds
        candidates = self._candidates(X)
        probabilities = self._paths.cell_probabilities(candidates)
        return self._by_class(candidates, probabilities, probabilities > 0).toarray()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of documents whose labels are all right. A label beside its own descendant adds nothing."""
        check_is_fitted(self)
        if self._form == "sets":
            by_path = (
                dict(zip(label_paths(own, self.hierarchy, self.separator), own, strict=True)) for own in as_sets(y)
            )
            y = [{own[path] for path in deepest(own)} for own in by_path]
        return super().score(X, y, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = self.scheme is not None
        return tags
