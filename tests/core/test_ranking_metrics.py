"""nDCG and recall among a document's best labels."""

from math import log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score, recall_score
from strategies import seeds

from hiercode.core.bootstrap import resampled_weights
from hiercode.core.outcomes import Outcomes, Truth, label_set_scores


def paths(names):
    return [(str(name),) for name in names]


@given(seeds, st.sampled_from([2, 4, 12, 60]))
def test_they_are_scikit_learns_on_any_resample(seed, class_count):
    rng = np.random.default_rng(seed)
    is_true = rng.random((10, class_count)) < rng.random((10, 1)) ** 2  # from no label to all
    values = rng.random(is_true.shape) + 0.3 * is_true
    order = np.argsort(-values, axis=1)
    truths = [paths(np.flatnonzero(row)) for row in is_true]
    tops = list(map(paths, order))
    outcomes = Outcomes.of_sets(Truth(truths, paths(range(class_count))), [[]] * 10, tops)

    weights = resampled_weights(np.arange(10), 1, rng)
    is_in_top = np.argsort(order, axis=1) < 20
    expected = {
        "ndcg_at_5": ndcg_score(is_true, values, k=5, sample_weight=weights[0]),
        "ndcg_at_20": ndcg_score(is_true, values, k=20, sample_weight=weights[0]),
        "recall_at_20": recall_score(is_true, is_in_top, average="samples", sample_weight=weights[0], zero_division=0),
    }
    assert {metric: outcomes.score(metric, weights)[0] for metric in expected} == pytest.approx(expected)


def test_by_hand_with_an_unknown_label_no_label_and_no_answer():
    truths = [paths("bgz"), [], paths("a")]  # no model has z
    tops = [paths("abcdefg"), paths("abc"), []]
    scores = label_set_scores(truths, [[]] * 3, tops, paths("abcdefg"))
    perfect = 1 + 1 / log2(3) + 1 / 2
    assert scores["ndcg_at_5"] == pytest.approx(1 / log2(3) / perfect / 3)
    assert scores["ndcg_at_20"] == pytest.approx((1 / log2(3) + 1 / 3) / perfect / 3)
    assert scores["recall_at_20"] == pytest.approx(2 / 3 / 3)


def test_a_perfect_ranking_of_more_labels_than_ranks():
    truths = [paths(range(25))]
    scores = label_set_scores(truths, truths, truths, [])
    assert [scores["ndcg_at_5"], scores["ndcg_at_20"], scores["recall_at_20"]] == pytest.approx([1, 1, 20 / 25])
