"""What a fusion knows of each candidate, and the logistic regression that turns it into a probability."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hiercode.core.arrays import Array, Matrix, distinct
from hiercode.core.logistic import fit_logistic
from hiercode.features.matrices import strongest, values_at

_FORMS = 5  # the columns that each signal has to itself
_MISSES_A_HIT = 8  # wrong candidates are many and alike, so a sample of them will do
_MOST_HITS = 15_000
_PENALTY = 10.0


@dataclass(frozen=True)
class Evidence:
    """A cell for each document and candidate, by document and then by leaf. Every document has one."""

    documents: Array  # cells
    leaves: Array  # cells: positions among the tree's leaves
    signals: Array  # cells × signals
    sizes: Array  # cells: the training documents of each one's class

    @classmethod
    def of(cls, signals: Sequence[Matrix], sizes: Array, count: int) -> "Evidence":
        """The candidates are each signal's `count` best leaves. `sizes` holds each leaf's training documents.

        A document of which no signal says anything gets the largest class.
        """
        keys = []
        has_candidate = np.zeros(signals[0].shape[0], dtype=bool)  # documents
        for signal in signals:
            best = strongest(signal, count).tocoo()
            keys.append(best.row.astype(np.int64) * len(sizes) + best.col)
            has_candidate[best.row] = True
        keys.append(np.flatnonzero(~has_candidate) * len(sizes) + sizes.argmax())
        documents, leaves = np.divmod(distinct(np.concatenate(keys)), len(sizes))
        values = [values_at(signal.sorted_indices(), documents, leaves) for signal in signals]
        table = np.column_stack(values).astype(np.float32)
        return cls(documents.astype(np.int32), leaves.astype(np.int32), table, sizes[leaves].astype(np.int32))

    def __len__(self) -> int:
        return int(self.documents[-1]) + 1

    def columns(self) -> Array:
        """Cells × columns, with the constant last.

        Each signal counts as it is, by its root, against the document's best, by that best, and by its rank. Each pair
        of signals counts by how they agree. All that counts again by the size of the class, as the heads differ most
        in how many documents they need.
        """
        signals = self.signals
        starts = np.searchsorted(self.documents, np.arange(len(self)))
        best = np.maximum.reduceat(signals, starts)[self.documents]
        roots = np.sqrt(signals)
        by_rank = np.where(signals > 0, 1 / np.sqrt(1 + self._ranks(starts)), 0)
        first, second = np.array(list(combinations(range(signals.shape[1]), 2))).T
        log_sizes = np.log(np.maximum(self.sizes, 1))[:, None]
        forms = [signals, roots, signals / np.maximum(best, 1e-9), best, by_rank]
        plain = np.hstack([*forms, roots[:, first] * roots[:, second], log_sizes], dtype=np.float32)
        return np.hstack([plain, plain * log_sizes, np.ones_like(log_sizes)], dtype=np.float32)

    def _ranks(self, starts: Array) -> Array:
        """Cells × signals: how many of the document's cells have a higher value."""
        # A float32 of 0 or more sorts as its bits do, so one integer sorts by document and then from the best down.
        keys = (self.documents.astype(np.int64) << 32)[:, None] - self.signals.view(np.int32)
        ranks = [np.searchsorted(np.sort(column), column) for column in keys.T]
        return np.column_stack(ranks) - starts[self.documents, None]

    def logits(self, weights: Array) -> Array:
        """Cells × sets, for weights of sets × columns. einsum, unlike BLAS, gives a row the same sum in any batch."""
        return np.einsum("ck,sk->cs", self.columns(), weights, dtype=np.float64)


def column_count(signals: int) -> int:
    return 2 * (_FORMS * signals + signals * (signals - 1) // 2 + 1) + 1


def usual_weights(signals: int) -> Array:
    """Those to start from: the first signal, which is the SVMs', and a little of each other."""
    weights = np.zeros(column_count(signals))
    weights[:signals] = 1.0
    weights[0] = 8.0
    weights[-1] = -4.5
    return weights


def learnt_weights(batches: Sequence[Evidence], is_right: Array, is_used: Array) -> Array:
    """Fit the regression to held-out documents. Both masks have an entry for each cell of one batch after another."""
    sizes = np.concatenate([batch.sizes for batch in batches])
    is_used = is_used & (sizes > 0)  # no fold can hold out a class without documents, so it would never seem right
    hits = int((is_used & is_right).sum())
    misses = int((is_used & ~is_right).sum())
    prior = usual_weights(batches[0].signals.shape[1])
    if not hits or not misses:
        return prior

    hit_rate = min(1.0, _MOST_HITS / hits)
    miss_rate = min(1.0, _MISSES_A_HIT * hit_rate * hits / misses)
    chances = np.random.default_rng(0).random(len(is_used))
    is_drawn = is_used & (chances < np.where(is_right, hit_rate, miss_rate))
    by_batch = np.split(is_drawn, np.cumsum([len(batch.sizes) for batch in batches])[:-1])
    columns = np.vstack([batch.columns()[drawn] for batch, drawn in zip(batches, by_batch, strict=True)])

    sampling_bias = np.log(hit_rate / miss_rate)  # what drawing unevenly adds to every logit
    prior[-1] += sampling_bias
    weights = fit_logistic(columns, is_right[is_drawn], prior, _PENALTY)
    weights[-1] -= sampling_bias
    return weights
