"""Slow, obvious twins of hiercode's algorithms. Nothing here imports hiercode.

A class is a tuple of names below the root, and a tree is a list of classes in tie order.
"""

import math
import statistics
from fractions import Fraction
from itertools import combinations, product


def ancestors(path):
    return {path[:depth] for depth in range(len(path) + 1)}


def jaccard(first, second):
    return Fraction(len(ancestors(first) & ancestors(second)), len(ancestors(first) | ancestors(second)))


def valid_columns(classes):
    found = set()
    for entries in product((-1, 0, 1), repeat=len(classes)):
        entry = dict(zip(classes, entries, strict=True))
        inherits = all(entry[above] in (0, entry[path]) for path in classes for above in ancestors(path))
        if inherits and 1 in entries and -1 in entries and next(filter(None, entries)) == 1:
            found.add(entries)
    return found


def score(classes, code, decisions, truths, columns, ties="first"):
    """The mean Jaccard of the matrix with these columns, as a fraction."""
    total = 0
    for values, truth in zip(decisions, truths, strict=True):
        sums = [sum((1 if values[j] > 0 else -1) * row[j] for j in columns) for row in code]
        tied = [path for path, own in zip(classes, sums, strict=True) if own == max(sums)]
        if ties != "expected":
            tied = [min(tied, key=len) if ties == "first" else max(tied, key=len)]
        total += sum(jaccard(truth, path) for path in tied) / len(tied)
    return total / len(truths)


def distances(rows):
    return [sum(x != y for x, y in zip(a, b, strict=True)) for a, b in combinations(rows, 2)]


def properties(matrix):
    columns = list(zip(*matrix, strict=True))
    return {
        "row_separation": statistics.mean(distances(matrix)),
        "column_separation": statistics.mean(distances(columns) or [0]),
        "min_row_distance": min(distances(matrix)),
        "distinct_rows": len(set(map(tuple, matrix))),
        "zero_share": sum(column.count(0) for column in columns) / (len(matrix) * len(columns)),
        "column_balance": statistics.mean(
            min(column.count(1), column.count(-1)) / max(column.count(1), column.count(-1)) for column in columns
        ),
    }


def relevance_factor(scheme, present, labels, term, label):
    """`present` and `labels` hold a set for each document."""
    every_label = set().union(*labels)
    having = [own for terms, own in zip(present, labels, strict=True) if term in terms]
    a = sum(label in own for own in having)
    others = [sum(other in own for own in having) for other in every_label - {label}] or [0]
    against = {"rf": len(having) - a, "rfl": statistics.mean(others), "rrfl": statistics.median(others)}[scheme]
    return math.log2(2 + a / max(1, against))


def class_loss(decoder, row, values):
    loss = {
        "hamming": lambda u: (1 - (u > 0) + (u < 0)) / 2,
        "linear": lambda u: -u,
        "hinge": lambda u: max(0, 1 - u),
        "exponential": lambda u: math.exp(-u),
    }[decoder]
    return statistics.mean(loss(entry * value) for entry, value in zip(row, values, strict=True) if entry)
