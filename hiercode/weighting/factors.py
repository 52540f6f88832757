"""The named factors: each maps a label's `Cells` to a finite number per term."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from hiercode.core.arrays import Array
from hiercode.features.matrices import smoothed_idf

if TYPE_CHECKING:
    from hiercode.weighting.statistics import Cells


def relevance(a: Array, others: Array) -> Array:
    return np.log2(2 + a / np.maximum(1, others))


def _ratio(numerator: Array, denominator: Array | float) -> Array:
    """0 where the denominator is: the term or the label then tells nothing."""
    return np.divide(numerator, denominator, out=np.zeros(np.shape(numerator)), where=np.asarray(denominator) > 0)


def _entropy(*counts: Array) -> Array:
    shares = [_ratio(np.asarray(count), sum(counts)) for count in counts]
    return -np.sum([share * np.log(np.where(share > 0, share, 1)) for share in shares], axis=0)


def tf(t: "Cells") -> Array:
    return np.ones(len(t.shared.frequencies))


def idf(t: "Cells") -> Array:
    return np.log10(max(t.shared.documents, 1) / np.maximum(1, t.shared.frequencies))


def sidf(t: "Cells") -> Array:
    return smoothed_idf(t.shared.frequencies, t.shared.documents)


def rf(t: "Cells") -> Array:
    return relevance(t.a, t.c)


def rfl(t: "Cells") -> Array:
    return relevance(t.a, t.mean_of_others)


def rrfl(t: "Cells") -> Array:
    return relevance(t.a, t.median_of_others)


def chi2(t: "Cells") -> Array:
    margins = t.positives * t.negatives * (t.a + t.c) * (t.b + t.d)
    return _ratio(t.shared.documents * (t.a * t.d - t.b * t.c) ** 2, margins)


def ig(t: "Cells") -> Array:
    information = _entropy(t.positives, t.negatives) + _entropy(t.a + t.c, t.b + t.d) - _entropy(t.a, t.b, t.c, t.d)
    return np.where(t.a * t.d == t.b * t.c, 0, np.maximum(information, 0))  # no rounding noise to normalise


def gr(t: "Cells") -> Array:
    return _ratio(ig(t), _entropy(t.positives, t.negatives))


def odds_ratio(t: "Cells") -> Array:
    return np.log((t.a + 0.5) * (t.d + 0.5) / ((t.b + 0.5) * (t.c + 0.5)))


def bns(t: "Cells") -> Array:
    from scipy.special import ndtri

    hit_rate, false_rate = np.clip([_ratio(t.a, t.positives), _ratio(t.c, t.negatives)], 0.0005, 0.9995)
    return np.abs(ndtri(hit_rate) - ndtri(false_rate))


def nb(t: "Cells") -> Array:
    return np.log((t.a + 1) / (t.a + 1).sum() / ((t.c + 1) / (t.c + 1).sum()))


def icf(t: "Cells") -> Array:
    return np.log2(1 + t.shared.labels / np.maximum(1, t.shared.labels_with_term))


def bdc(t: "Cells") -> Array:
    return t.shared.concentration


def igm(t: "Cells") -> Array:
    return 1 + 7 * t.shared.gravity


FACTORS: dict[str, Callable[["Cells"], Array]] = {
    "idf": idf,
    "rf": rf,
    "rfl": rfl,
    "rrfl": rrfl,
    "tf": tf,
    "sidf": sidf,
    "chi2": chi2,
    "ig": ig,
    "gr": gr,
    "or": odds_ratio,
    "bns": bns,
    "nb": nb,
    "icf": icf,
    "bdc": bdc,
    "igm": igm,
}
# Raise a factor's version with any change to its formula. Version 1 of bdc counted documents.
VERSIONS = {"bdc": 2}
