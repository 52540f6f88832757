from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from scipy import sparse
from strategies import seeds

from hiercode.features.matrices import strongest
from hiercode.features.source import Documents, Tokenising
from hiercode.features.stems import parts_of, stem
from hiercode.features.tfidf import TfIdf, Vectoriser


@pytest.mark.parametrize(
    "forms", ["notary notaries", "maschine maschinen", "gebäude gebäuden", "physik physics física", "class classes"]
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize("word", ["sea", "near", "книга", "h2o2", "नमस्ते"])
def test_short_words_and_other_scripts_stay_whole(word):
    assert stem(word) == word


def test_a_compound_holds_the_known_stems_at_its_ends_alone():
    known = {"fach", "fachwerk", "werk", "haus", "fachwerkha"}
    assert sorted(parts_of("fachwerkhaus", known)) == ["fach", "fachwerk", "haus"]
    assert not list(parts_of("rathaus", known))


def test_stems_count_their_words_and_half_of_each_compound():
    texts = Documents("texts", ["dach dach dachbalken", "dächer wald", "dach"])
    source = TfIdf(stems=True, class_names=["Dach", "Wiese"], with_idf=False, normalise=False)
    vectoriser = source.fit(texts)
    assert vectoriser.readable() == {0: "dach", 1: "dachbalken", 2: "wald", 3: "wiese"}
    assert vectoriser.transform(texts).toarray().tolist() == [[2.5, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0, 0]]

    entries, arrays = replace(vectoriser, normalise=True).stored()
    loaded = replace(Vectoriser.from_stored(entries["text"], arrays), normalise=False)
    assert loaded.transform(Documents("new", ["Wiesen, Flachdach"])).toarray().tolist() == [[0.5, 0, 0, 1]]
    assert loaded.by_word("Wiesen, Flachdach", {0: 0.25, 3: 2}) == {"wiesen": 2, "flachdach": 0.25}


def test_what_may_be_a_secret_is_no_stem():
    texts = Documents("texts", ["my password is hunter2024", "my card"])
    assert not any("hunter" in term for term in TfIdf(stems=True, forgets=True).fit(texts).readable().values())


@given(seeds)
def test_each_row_keeps_its_strongest_values(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=(6, 9)) * (random.random((6, 9)) < 0.6)
    expected = np.where(np.abs(values) >= np.sort(np.abs(values))[:, [-3]], values, 0)
    assert np.array_equal(strongest(sparse.csr_matrix(values), 3).toarray(), expected)


@pytest.mark.parametrize("kind", ["words", "phrases", "characters"])
def test_joined_documents_count_as_one_collection_would(kind):
    texts = ["red fox\nruns", "blue whale", "red  fox\nruns", "a zebra", "blue jay"]
    joined = Documents("a", texts[:3]).followed_by(Documents("b", texts[3:]))
    counts = joined.counts(Tokenising(kind, lead_weight=3))
    expected = Documents("all", texts).counts(Tokenising(kind, lead_weight=3))
    assert counts.terms == expected.terms and (counts.matrix != expected.matrix).nnz == 0
    assert joined.repeats().tolist() == [False, False, True, False, False]
