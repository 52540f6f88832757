"""The hierarchical Jaccard score, as a metric and as a scorer."""

import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from hiercode.core.errors import some
from hiercode.core.hierarchy import ClassPath, without_shared_root
from hiercode.core.metrics import closure_sizes, set_jaccards

Paths = Mapping[Any, str | Sequence[str]]


def label_paths(labels: Iterable[Any], hierarchy: Paths | None, separator: str | None) -> list[ClassPath]:
    labels = [label.item() if isinstance(label, np.ndarray) and label.size == 1 else label for label in _rows(labels)]
    if any(isinstance(label, set | frozenset | np.ndarray) for label in labels):
        raise ValueError("The hierarchical Jaccard score needs a label, or a set of labels, for each document.")
    by_text = {str(label): written for label, written in (hierarchy or {}).items()}
    if hierarchy and labels and not any(label in hierarchy or str(label) in by_text for label in labels):
        raise ValueError(f"hierarchy must map labels to their paths, and has no key such as {labels[0]!r}.")

    def path(label: Any) -> ClassPath:
        written = hierarchy.get(label, by_text.get(str(label), label)) if hierarchy else label
        if isinstance(written, list | tuple):
            return tuple(map(str, written))
        if not isinstance(written, str):
            return (
                str(int(written) if isinstance(written, float | np.floating) and written.is_integer() else written),
            )
        return tuple(filter(None, map(str.strip, written.split(separator)))) if separator else (written,)

    return [path(label) for label in labels]


def _rows(labels: Any) -> Iterable[Any]:
    """A data frame would yield its column names."""
    return np.asarray(labels) if getattr(labels, "ndim", 1) == 2 else labels


def classes_and_root(
    classes: Collection[Any], hierarchy: Paths | None, separator: str | None
) -> tuple[list[ClassPath], str]:
    """The paths below the root. The unused labels of `hierarchy` take part only in settling that root."""
    paths = label_paths(classes, hierarchy, separator) + label_paths(hierarchy or (), hierarchy, separator)
    paths, root = without_shared_root(paths)
    return paths[: len(classes)], root


def distinct_paths(
    classes: Collection[Any], hierarchy: Paths | None, separator: str | None
) -> tuple[list[ClassPath], str]:
    paths, root = classes_and_root(classes, hierarchy, separator)
    if len(set(paths)) < len(paths):
        twins = [label for label, path in zip(classes, paths, strict=True) if paths.count(path) > 1]
        raise ValueError(f"The labels {some(twins)} have the same path. Rename one, or pass separator=None.")
    return paths, root


def _label_sets(labels: list[Any], has_sets: bool, separator: str | None) -> list[list[Any]]:
    """Only a set holds several paths, as a list holds the parts of one."""
    lists = [label for label in labels if isinstance(label, list)]
    if lists and has_sets:
        raise ValueError("A list is one path's parts, and a set is several paths. Beside sets, pass map(set, labels).")
    if separator and any(len(parts) > 1 and all(separator in str(part) for part in parts) for parts in lists):
        warnings.warn("A list is read as the parts of one path. For several paths, pass a set.", stacklevel=3)
    return [list(label) if isinstance(label, set | frozenset) else [label] for label in labels]


def hierarchical_jaccard(
    y_true: Iterable[Any],
    y_pred: Iterable[Any],
    *,
    hierarchy: Paths | None = None,
    separator: str | None = "/",
    root: str | None = None,
    sample_weight: Any = None,
) -> float:
    """Mean of |A ∩ B| / |A ∪ B|, where A and B hold a document's classes, their ancestors and the root.

    Labels are paths such as "a/b", or keys of `hierarchy`, which maps each to its path. If the paths
    begin with the root's name, pass it as `root`; otherwise an unnamed root stands above them.
    `separator` divides a path's levels, and None keeps labels whole. `sample_weight` weights the mean.
    A list or tuple is the parts of one path. Several paths are a set:

    >>> hierarchical_jaccard([{"a/b", "c/d"}], [{"c/d", "a"}])
    0.8
    """
    sides = [list(_rows(labels)) for labels in (y_true, y_pred)]
    has_sets, read = any(isinstance(label, set | frozenset) for side in sides for label in side), []
    for side in sides:
        sets = _label_sets(side, has_sets, separator)
        paths = iter(label_paths([label for own in sets for label in own], hierarchy, separator))
        read.append([[path[1:] if path[:1] == (root,) else path for path in islice(paths, len(own))] for own in sets])
    truths, guesses = read
    if not truths or len(truths) != len(guesses):
        raise ValueError(
            f"y_true and y_pred need the same number of labels, at least one; got {len(truths)} and {len(guesses)}."
        )
    return float(np.average(set_jaccards(*closure_sizes(truths, guesses)), weights=sample_weight))


def hierarchical_jaccard_scorer(estimator: Any, X: Any, y: Iterable[Any], sample_weight: Any = None) -> float:
    """For `scoring=`. The estimator's training labels settle the root, as they do on the command line."""
    final = estimator
    while hasattr(final, "steps") or hasattr(final, "best_estimator_"):
        final = final.steps[-1][1] if hasattr(final, "steps") else final.best_estimator_
    hierarchy, separator = getattr(final, "hierarchy", None), getattr(final, "separator", "/")
    _, root = classes_and_root(estimator.classes_, hierarchy, separator)
    guesses, y = estimator.predict(X), list(_rows(y))
    if any(isinstance(label, set | frozenset) for label in y):
        guesses = [set(own) if isinstance(own, list) else own for own in guesses]
    return hierarchical_jaccard(
        y, guesses, hierarchy=hierarchy, separator=separator, root=root, sample_weight=sample_weight
    )
