"""The trivial classifier, which gives every document the same answer. A score means little unless it beats that."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from hiercode.core.hierarchy import FIRST_PARENTS_ONLY, ClassPath, OtherParents, overlaps
from hiercode.core.metrics import LOSSES, RANKING_METRICS, TOP_LABELS, LabelSets
from hiercode.core.outcomes import NO_CLASS, Outcomes, Truth

_CANDIDATES = 200
_WON_BY_SHORT_ANSWERS = {"micro_f1", "hamming_loss", *RANKING_METRICS}


def constant_answers(
    truths: LabelSets, is_multilabel: bool, is_recall_wanted: bool = True
) -> list[tuple[ClassPath, ...]]:
    """The commonest answer, and the best for each of the other metrics. That for recall is long, and slow to score."""
    by_size = _by_size(truths)
    labels = tuple(label for label, _ in by_size)
    sizes = np.array([size for _, size in by_size])
    ((commonest, _),) = Counter(map(tuple, truths)).most_common(1)
    if is_multilabel:
        on_most_documents = labels[: (2 * sizes > len(truths)).sum()]
        micro_f1 = sizes.cumsum() / (sizes.sum() + len(truths) * np.arange(1, len(sizes) + 1))
        short_answers = [commonest, on_most_documents, labels[: micro_f1.argmax() + 1]]
        return [*short_answers, labels[:_CANDIDATES]] if is_recall_wanted else short_answers

    # The answer with the best Jaccard is often an inner class. It is sought among the largest subtrees.
    below: Counter[ClassPath] = Counter()
    for label, size in by_size:
        for depth in range(len(label) + 1):
            below[label[:depth]] += size
    candidates = [path for path, _ in below.most_common(_CANDIDATES)]
    shared, union = overlaps(labels, candidates)
    return [commonest, (candidates[(sizes @ (shared / union)).argmax()],)]


def best_constant_scores(
    truths: LabelSets,
    labels: Collection[ClassPath],
    is_multilabel: bool,
    metrics: Collection[str],
    other_parents: OtherParents = FIRST_PARENTS_ONLY,
    tested: LabelSets | None = None,
) -> dict[str, float]:
    """For each metric, the score of the one answer that is best for all the documents with these `truths`.

    It is scored on those, or else on the `tested` ones. Macro F1 and Hamming loss run over `labels` and the true ones.
    """
    answers = constant_answers(truths, is_multilabel, is_recall_wanted=not set(metrics) <= _WON_BY_SHORT_ANSWERS)
    by_size = [label for label, _ in _by_size(truths)]

    def scores_on(label_sets: LabelSets) -> list[dict[str, float]]:
        truth = Truth(label_sets, labels, by_size, other_parents)
        tops = np.full((truth.documents, TOP_LABELS), NO_CLASS)
        tops[:, : len(by_size)] = truth.numbers(by_size[:TOP_LABELS])
        scores = []
        for answer in answers:
            keys = truth.keys_of(np.arange(truth.documents)[:, None], np.sort(truth.numbers(answer)))
            scores.append(Outcomes(truth, keys.ravel(), tops).scores(metrics))
        return scores

    choosing = scores_on(truths)
    reported = choosing if tested is None else scores_on(tested)
    best = {}
    for metric in metrics:
        choose = np.argmin if metric in LOSSES else np.argmax
        best[metric] = reported[choose([of_answer[metric] for of_answer in choosing])][metric]
    return best


def _by_size(truths: LabelSets) -> list[tuple[ClassPath, int]]:
    return Counter(label for labels in truths for label in labels).most_common()
