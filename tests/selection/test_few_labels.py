"""On few labels, `train` starts from a sound recipe and leaves it only on real evidence."""

from types import SimpleNamespace

import numpy as np
import pytest
from conftest import write
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity

import hiercode
from hiercode.core.bootstrap import resampled_weights
from hiercode.selection.optimism import Replay
from hiercode.selection.plan import SearchPlan
from hiercode.selection.recipe import Recipe
from hiercode.selection.search import choose_recipe
from hiercode.selection.shape import Shape
from hiercode.selection.validation import Trial
from hiercode.svm.biases import BiasedProblems
from hiercode.svm.centroids import CentroidBias
from hiercode.svm.problems import ColumnProblems

DOCUMENTS = 150


def chosen_cost(are_right):
    """Search among recipes that differ in C. `are_right` has a mask of the validation documents for each C."""
    weights = resampled_weights(np.arange(DOCUMENTS), 200, np.random.default_rng(0))

    def validate(recipe):
        is_right = are_right[recipe.c]
        merits = weights @ is_right / DOCUMENTS
        replay = Replay(merits, merits[:, None], merits[:, None])
        return Trial(recipe, {}, {"accuracy": is_right.mean()}, {}, replay, [])

    plan = SearchPlan(Recipe(c=1), [[{"c": cost}] for cost in are_right])
    shape = Shape(is_multilabel=False, depth=1, classes=30, documents=DOCUMENTS, values=1000, texts=["a text"])
    validator = SimpleNamespace(metric="accuracy", noise=0.2 / DOCUMENTS**0.5)
    return choose_recipe(plan, shape, validator, validate).chosen.recipe.c


def right_from(start, stop):
    return np.isin(np.arange(DOCUMENTS), range(start, stop))


def test_the_same_lead_counts_only_where_the_two_recipes_otherwise_agree():
    first = right_from(0, 100)
    assert chosen_cost({1: first, 2: right_from(0, 106)}) == 2
    assert chosen_cost({1: first, 2: right_from(20, 126)}) == 1
    assert chosen_cost({1: first, 2: right_from(0, 103)}) == 1


def test_a_later_change_must_clearly_lead_the_one_that_was_kept():
    assert chosen_cost({1: right_from(0, 100), 2: right_from(0, 120), 3: right_from(0, 122)}) == 2


def test_equally_good_recipes_seldom_replace_the_first():
    rng = np.random.default_rng(0)
    costs = [chosen_cost({cost: rng.random(DOCUMENTS) < 0.8 for cost in (1, 2, 3)}) for _ in range(60)]
    assert costs.count(1) >= 54


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix])
def test_the_bias_toward_centroids_is_a_difference_of_cosines(kind):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(12, 5))
    features *= 3 / np.linalg.norm(features, axis=1, keepdims=True)
    classes = np.arange(12) % 3
    matrix = np.array([[1, 0, 0], [-1, 1, -1], [-1, -1, -1]], dtype=np.int8)
    (posed,) = BiasedProblems(ColumnProblems(kind(features), classes, matrix), [CentroidBias(2)]).pose_unit([range(3)])
    bias = posed.bias
    for column in range(2):
        means = [features[matrix[classes, column] == sign].mean(axis=0) for sign in (1, -1)]
        positive, negative = cosine_similarity(means, features)
        assert np.allclose(features @ bias[:, column], 2 * (positive - negative))
    assert not bias[:, 2].any()


def test_names_are_kept_where_validation_cannot_tell():
    texts = [f"{word} {filler}" for word in ("pay", "send") for filler in ("now", "please", "today")]
    model = hiercode.train(texts, ["invoice"] * 3 + ["parcel"] * 3, names=True)
    assert model.predict(["my invoice", "my parcel"]) == ["invoice", "parcel"]


def test_a_class_without_documents_does_not_take_those_of_a_class_with_one():
    texts = ["card stolen", "send money"]
    names = write("names.csv", "class,description\ntheft,crime\ntransfer,send\nlimit,card\n")
    model = hiercode.train(texts, ["theft", "transfer"], class_names=names)
    assert model.predict(["stolen card", "limit"]) == ["theft", "limit"]
