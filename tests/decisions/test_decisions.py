"""Decisions on scores that no head made."""

import numpy as np
import pytest
from hypothesis import given
from strategies import SEVEN, seeds

from hiercode.coding.codes import classes_at, with_own_leaves
from hiercode.decisions.confidence import UNCALIBRATED_CLASSES
from hiercode.decisions.declining import Support
from hiercode.decisions.one_class import OneClass
from hiercode.decisions.several_labels import SeveralLabels
from hiercode.decisions.several_paths import SeveralPaths
from hiercode.decisions.thresholds import Thresholds
from hiercode.heads.scores import DenseScores, SparseScores

LEAVES = classes_at(SEVEN, SEVEN.leaves)
DECISIONS = [
    OneClass(SEVEN, SEVEN.leaves),
    OneClass(SEVEN, SEVEN.leaves, UNCALIBRATED_CLASSES),
    SeveralLabels(SEVEN, LEAVES, -0.2, True),
    SeveralPaths(SEVEN, np.ones(4), 2, Thresholds(-0.2)),
]


@pytest.mark.parametrize("decision", DECISIONS)
@given(seed=seeds)
def test_dense_and_sparse_scores_give_the_same_answers(decision, seed):
    dense = DenseScores(SEVEN, SEVEN.leaves, np.random.default_rng(seed).normal(size=(9, 4)))
    sparse = SparseScores(dense.candidates(4))
    for top_k, back_off in [(None, None), (3, None), (None, 0.8)]:
        for ours, theirs in zip(*(decision.rank(one, top_k, back_off) for one in (dense, sparse)), strict=True):
            assert list(ours.scores) == list(theirs.scores)
            assert ours.scores == pytest.approx(theirs.scores)
            assert ours.probabilities == pytest.approx(theirs.probabilities)


@pytest.mark.parametrize("decision", [DECISIONS[0], DECISIONS[3]])
def test_a_head_s_probabilities_stand_until_they_are_calibrated(decision):
    probabilities = np.array([[0.6, 0.1, 0.3, 0]])
    scores = DenseScores(SEVEN, SEVEN.leaves, probabilities, are_probabilities=True)
    assert decision.probabilities(scores) == pytest.approx(probabilities, abs=1e-9)
    assert decision.rank(scores)[0].probabilities == pytest.approx({LEAVES[0]: 0.6})


def test_an_inner_class_backs_off_to_its_subtree_before_its_parent():
    tree = with_own_leaves(SEVEN, [("a",), *LEAVES])
    probabilities = {("a",): 0.5, ("a", "x"): 0.3}
    values = np.array([[probabilities.get(path, 0.2 / 3) for path in classes_at(tree, tree.leaves)]])
    (ranking,) = OneClass(tree, tree.leaves).rank(DenseScores(tree, tree.leaves, values, True), back_off=0.7)
    assert ranking.scores == pytest.approx({("a",): 0.8 + 0.2 / 3})


@given(seeds)
def test_copies_of_the_answers_support_no_more_than_the_answers(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.random(40)
    is_right = rng.random(40) < probabilities + 0.4
    copied = Support.count(probabilities.repeat(7), is_right.repeat(7), group_sizes=np.full(280, 7))
    assert copied.lower_bounds == pytest.approx(Support.count(probabilities, is_right).lower_bounds)
