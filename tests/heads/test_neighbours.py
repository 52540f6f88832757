import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity
from strategies import seeds

import hiercode
from hiercode.core.hierarchy import Hierarchy
from hiercode.heads import neighbours
from hiercode.heads.head import Task
from hiercode.heads.neighbours import Neighbours

TREE = Hierarchy.from_paths("abcde")


def fitted(features, labels):
    return Neighbours.fit(Task(TREE, sparse.csr_matrix(features), sparse.csr_matrix(labels), None, None))


@given(seeds)
def test_the_nearest_documents_vote_by_the_square_of_their_cosine(seed):
    random = np.random.default_rng(seed)
    features = random.random((140, 12)) * (random.random((140, 12)) < 0.6)
    labels = random.random((130, 5)) < 0.3
    head = fitted(features[:130], labels)

    cosines = cosine_similarity(features[130:], features[:130])
    cosines[cosines < np.sort(cosines)[:, [-neighbours.NEIGHBOURS]]] = 0
    votes = cosines**2 @ labels / np.maximum((cosines**2).sum(axis=1, keepdims=True), 1e-9)
    shares, nearness = head.signals(sparse.csr_matrix(features[130:]), 5)
    assert shares.toarray() == pytest.approx(votes, abs=2e-3)
    nearest = (cosines[:, :, None] * labels).max(axis=1)
    assert (nearness.toarray() >= nearest - 1e-5).all()


def test_one_document_is_enough_for_a_class():
    features = np.vstack([np.tile([1.0, 0, 0], (50, 1)), [0.2, 1, 1]])
    labels = np.eye(5, dtype=bool)[[0] * 50 + [3]]
    table = fitted(features, labels).scores(sparse.csr_matrix([[0.1, 1, 0]])).table()
    assert [TREE.paths[row] for row in table.rows[0, :2]] == [("d",), ("a",)]


def test_a_long_document_is_stored_by_its_heaviest_features_alone():
    features = np.arange(1.0, 91.0)[None]
    stored = fitted(features, np.eye(5, dtype=bool)[:1]).vectors
    assert np.flatnonzero(stored.getnnz(axis=1)).tolist() == list(range(50, 90))


def test_a_common_feature_leads_to_the_documents_that_it_weighs_most_in(monkeypatch):
    monkeypatch.setattr(neighbours, "_DOCUMENTS_A_FEATURE", 2)
    features = np.column_stack([np.ones(5), np.diag([5.0, 1, 4, 2, 3])])
    assert fitted(features, np.eye(5, dtype=bool)).vectors[0].indices.tolist() == [1, 3]


def test_a_document_s_vector_does_not_spell_out_a_word_that_was_left_out():
    texts = ["card 4929173650", "card 1114929111", "card 2229173222", "card 3333650333", "late parcel", "lost parcel"]
    model = hiercode.train(texts, ["a"] * 4 + ["b"] * 2, head="neighbours", terms="rich")._model
    terms = [term for vocabulary in model.featuriser.vocabularies for term in vocabulary.terms]
    kept = {terms[column] for column in model.head.vectors.tocoo().row}
    assert {"4929", "9173", "3650"} <= set(terms) and kept == {"card", "late", "lost", "parcel"}
