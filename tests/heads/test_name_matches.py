import numpy as np
import pytest
from conftest import write
from hypothesis import given
from scipy import sparse
from sklearn.preprocessing import normalize
from strategies import seeds

import hiercode
from hiercode.core.hierarchy import Hierarchy
from hiercode.heads.head import ClassNames, Task
from hiercode.heads.name_matches import NameMatches

TREE = Hierarchy.from_paths("abcd")
LEAF_OF_NAME = np.array([0, 0, 1, 2, 2, 2])  # the last class has none


@given(seeds)
def test_a_name_matches_where_all_its_terms_are_and_is_as_reliable_as_in_training(seed):
    random = np.random.default_rng(seed)
    features = random.random((210, 10)) * (random.random((210, 10)) < 0.3)
    labels = random.random((200, 4)) < 0.4
    names = np.zeros((6, 10))
    for name in names:
        name[random.choice(10, random.integers(1, 4), replace=False)] = random.random() + 0.1
    class_names = ClassNames(sparse.csr_matrix(names), LEAF_OF_NAME)
    task = Task(TREE, sparse.csr_matrix(features[:200]), sparse.csr_matrix(labels), None, None, class_names=class_names)
    head = NameMatches.fit(task)

    is_match = np.array([[row[name > 0].all() for name in names] for row in features])
    matches = is_match[:200].sum(axis=0)
    hits = (is_match[:200] & labels[:, LEAF_OF_NAME]).sum(axis=0)
    reliabilities = (hits + (hits.sum() + 1) / (matches.sum() + 2)) / (matches + 1)
    assert head.reliabilities == pytest.approx(reliabilities)

    by_name = (is_match * reliabilities * (normalize(features) @ normalize(names).T))[200:]
    best = [by_name[:, leaf == LEAF_OF_NAME].max(axis=1, initial=0) for leaf in range(4)]
    reliability, cosine = head.signals(sparse.csr_matrix(features[200:]), 4)
    assert reliability.multiply(cosine).toarray() == pytest.approx(np.column_stack(best), abs=1e-5)


SUBJECTS = "id,name\ns1,Brücke\ns2,notaries\ns3,Bank (finance)\ns4,Fachwerk\n"
RECORDS = "text,label\nDie Brücke am Fluss,s1\nBrücken und Wege,s1\nA notary at work,s2\nNotaries of old,s2\n"


@pytest.mark.parametrize(
    ("text", "label", "word"),
    [
        ("Schäden an Fachwerkgebäuden", "Fachwerk", "fachwerkgebäuden"),
        ("Why banks fail", "Bank (finance)", "banks"),
        ("Eine neue Eisenbahnbrücke", "Brücke", "eisenbahnbrücke"),
    ],
)
def test_it_finds_a_class_without_documents_in_any_form_and_inside_a_compound(cli, text, label, word):
    cli(f"train --data {write('d.csv', RECORDS)} --hierarchy {write('s.csv', SUBJECTS)} --head name-matches --model m")
    model = hiercode.load_model("m")
    assert model.predict([text]) == [label]
    assert [found for found, _ in model.explain(text)] == [word]
