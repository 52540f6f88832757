"""A classifier of documents that have several paths in a tree."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from hiercode.coding import codes
from hiercode.core.arrays import Array, Matrix
from hiercode.core.errors import suggest
from hiercode.core.hierarchy import ClassPath, Hierarchy, deepest
from hiercode.core.logistic import softmax
from hiercode.core.metrics import label_mask
from hiercode.decisions.several_paths import SeveralPaths
from hiercode.decisions.thresholds import Selection
from hiercode.estimators.fitted import FittedClassifiers
from hiercode.estimators.inputs import as_sets, checked_features, checked_weights, class_weights
from hiercode.estimators.multilabel import MultiLabelClassifier
from hiercode.estimators.scores import Paths, distinct_paths, label_paths
from hiercode.estimators.training import GIVEN_FEATURES, scheme_of, training_set, warn_if_unconverged
from hiercode.heads.candidates import Candidates
from hiercode.heads.per_label import SHARES
from hiercode.heads.scores import FAR_BELOW
from hiercode.heads.svm_head import SvmHead
from hiercode.selection.fitting import fit_recipe
from hiercode.selection.trainingset import Overrides
from hiercode.selection.validation import Validator
from hiercode.svm.problems import LabelWeights
from hiercode.weighting.schemes import Written

CODES = ("one-vs-rest", "tree", "levels")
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
        scheme = scheme_of(self)
        was_dense = not sparse.issparse(X)
        X = checked_features(self, X, reset=True, as_counts=scheme is not None)
        given = sparse.csr_matrix(self._learn_labels(X, y))  # documents × `classes_`
        weights = self._document_weights(X, given, sample_weight)
        if weights is not None:
            kept = np.flatnonzero(weights)
            X = X[kept]
            given = given[kept]
            weights = weights[kept]

        tree, mask = self._tree_and_mask(given)
        training = training_set(
            self,
            X,
            tree,
            mask,
            was_dense=was_dense,
            is_multilabel=True,
            weights=LabelWeights.of(weights, mask),
            overrides=Overrides(scheme=scheme),
        )
        validator = Validator(training, self.metric, may_stop=False)
        trial = validator.validate(replace(GIVEN_FEATURES, code=self.code, share=SHARES[0]))
        fitted = fit_recipe(training, trial.settled)
        decision, _ = validator.calibrated(fitted.decision, trial)
        self._head = cast(SvmHead, fitted.head)
        self._decision = cast(SeveralPaths, decision)
        self.threshold_ = self._decision.thresholds.threshold
        warn_if_unconverged(fitted)
        return self

    def _document_weights(self, X: Matrix, given: Matrix, sample_weight: Any) -> Array | None:
        if sample_weight is None and self.class_weight is None:
            return None
        weights = checked_weights(X, sample_weight)
        by_class = class_weights(self.class_weight, self.classes_, given.T @ weights)
        counts = given.getnnz(axis=1)
        means = (given @ by_class) / np.maximum(counts, 1)
        return weights * np.where(counts > 0, means, 1)

    def _tree_and_mask(self, given: Matrix) -> tuple[Hierarchy, Matrix]:
        """The tree of the labels, and a sparse mask of documents × its leaves. This also sets `_positions`."""
        paths, root = distinct_paths(self.classes_, self.hierarchy, self.separator)
        truths = [deepest([paths[column] for column in columns]) for columns in _columns_by_row(given)]
        used = set().union(*truths) or set(paths)
        tree = codes.with_own_leaves(Hierarchy.from_paths(paths, root), used)

        position: dict[ClassPath, int] = {path: column for column, path in enumerate(paths)}
        row_classes = codes.classes_at(tree, np.arange(len(tree)))
        self._positions = np.array([position.get(path, -1) for path in row_classes])  # of each row in `classes_`
        return tree, label_mask(truths, codes.classes_at(tree, tree.leaves))

    def _candidates(self, X: Any) -> Candidates:
        check_is_fitted(self)
        X = checked_features(self, X, reset=False, as_counts=self.scheme is not None)
        return self._decision.candidates(self._head.scores(X))

    def _selection(self, candidates: Candidates) -> Selection:
        return self._decision.selector.select(candidates, self._decision.thresholds)

    def _by_class(self, candidates: Candidates, values: Array, is_wanted: Array) -> Matrix:
        """Sparse, documents × `classes_`: the values of the wanted cells."""
        columns = self._positions[candidates.rows]
        is_own_leaf = self._decision.selector.is_own_leaf[candidates.rows]
        cells = np.flatnonzero(is_wanted & (columns >= 0) & ~is_own_leaf)
        places = candidates.documents[cells], columns[cells]
        return sparse.csr_matrix((values[cells], places), shape=(candidates.count, len(self.classes_)))

    def _decisions(self, X: Any) -> Array:
        candidates = self._candidates(X)
        margins = self._selection(candidates).label_margins
        found = self._by_class(candidates, margins, margins > -np.inf).tocoo()
        decisions = np.full(found.shape, FAR_BELOW)
        decisions[found.row, found.col] = np.maximum(found.data, FAR_BELOW)
        return decisions

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        if self._form == "classes":
            return super().predict(X)
        candidates = self._candidates(X)
        is_answer = self._selection(candidates).is_answer
        chosen = self._by_class(candidates, is_answer, is_answer)
        if self._form == "sets":
            return [set(self.classes_[columns].tolist()) for columns in _columns_by_row(chosen)]
        return chosen.astype(self._dtype) if self._form == "sparse" else chosen.toarray().astype(self._dtype)

    def predict_proba(self, X: Any) -> Array:
        """Documents × `classes_`: that a document belongs to the class or below it; 0 for all but its likeliest."""
        check_is_fitted(self)
        if self._form == "classes":
            slope_of_log_odds = self._decision.confidence.weights[:2].sum()
            return softmax(self._decisions(X), slope_of_log_odds)
        candidates = self._candidates(X)
        probabilities = self._decision.cell_probabilities(candidates)
        return self._by_class(candidates, probabilities, probabilities > 0).toarray()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of documents whose labels are all right. A label beside its own descendant adds nothing."""
        check_is_fitted(self)
        if self._form == "sets":
            y = [self._without_ancestors(labels) for labels in as_sets(y)]
        return super().score(X, y, sample_weight)

    def _without_ancestors(self, labels: set[Any]) -> set[Any]:
        by_path = dict(zip(label_paths(labels, self.hierarchy, self.separator), labels, strict=True))
        return {by_path[path] for path in deepest(by_path)}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = tags.classifier_tags.poor_score = self.scheme is not None
        return tags


def _columns_by_row(mask: Matrix) -> list[Array]:
    """Those that each row of a CSR mask has."""
    return np.split(mask.indices, mask.indptr[1:-1])
