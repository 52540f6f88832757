"""Models over a taxonomy with ids, several parents, synonyms and descriptions."""

import csv
import random
from pathlib import Path

import numpy as np
import pytest
from conftest import write

import hiercode
from hiercode.core.hierarchy import ClassDetails, Hierarchy, closure, deepest
from hiercode.core.outcomes import label_set_scores
from hiercode.decisions.back_off import backed_off
from hiercode.models.modelfile import load_model

SHOP = "id,name,parent\nH,Home,\nT,Toys,\nG,Garden,\nL,Lamps,H\n"
SHOP += "N,Night lights,H\nN,Night lights,T\nK,Kites,T\nS,Spades,G\n"
WORDS = {"L": "bright lamp", "N": "soft glow", "K": "kite string", "S": "dig soil"}


def write_rows(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return name


def write_labelled(name, words, field="label"):
    rows = [(f"{text} n{number}", label) for number in range(6) for label, text in words.items()]
    return write_rows(name, [("text", field), *rows])


def random_taxonomy(rng):
    """Return the taxonomy, and each class's parents."""
    parents = {(name,): [] for name in "abc"}
    for number in range(25):
        above = rng.sample(sorted(parents), rng.randint(1, 3))
        parents[(*above[0], f"c{number}")] = above
    details = {path: ClassDetails(other_parents=tuple(above[1:])) for path, above in parents.items()}
    return Hierarchy(Hierarchy.from_paths(parents).paths, details=details), parents


def reached(paths, parents):
    return set(paths).union(*(reached(parents[path], parents) for path in paths))


@pytest.mark.parametrize("seed", range(5))
def test_ancestors_are_all_that_can_be_reached_upwards(seed):
    rng = random.Random(seed)
    taxonomy, parents = random_taxonomy(rng)
    truths = [rng.sample(sorted(parents), rng.randint(1, 3)) for _ in range(30)]
    guesses = [rng.sample(sorted(parents), rng.randint(0, 3)) for _ in range(30)]
    pairs = [(reached(true, parents), reached(guess, parents)) for true, guess in zip(truths, guesses, strict=True)]
    shared = sum(len(true & guess) for true, guess in pairs)

    scores = label_set_scores(truths, guesses, guesses, [], taxonomy.other_parents)
    assert scores["jaccard"] == pytest.approx(np.mean([(len(a & b) + 1) / (len(a | b) + 1) for a, b in pairs]))
    assert scores["hierarchical_precision"] == pytest.approx(shared / sum(len(guess) for _, guess in pairs))
    assert scores["hierarchical_recall"] == pytest.approx(shared / sum(len(true) for true, _ in pairs))
    for labels in truths:
        above = reached([parent for label in labels for parent in parents[label]], parents)
        assert closure(labels, taxonomy.other_parents) == reached(labels, parents)
        assert deepest(labels, taxonomy.other_parents) == tuple(label for label in labels if label not in above)


@pytest.mark.parametrize("seed", range(5))
def test_back_off_takes_the_most_specific_ancestor_that_is_probable_enough(seed):
    rng = random.Random(seed)
    taxonomy, parents = random_taxonomy(rng)
    within = np.array([rng.random() for _ in taxonomy.paths])
    rows = np.arange(1, len(taxonomy))
    found = backed_off(taxonomy, rows, rows, lambda _, ancestors: within[ancestors], 0.6)
    for row, answer in zip(rows, found, strict=True):
        allowed = [path for path in reached([taxonomy.paths[row]], parents) if within[taxonomy.index[path]] >= 0.6]
        best = max(allowed, key=lambda path: (len(reached([path], parents)), within[taxonomy.index[path]]), default=())
        assert taxonomy.paths[answer] == best


@pytest.mark.parametrize("code", ["one-vs-rest", "tree", "levels"])
def test_a_class_with_two_parents(cli, code):
    cli(
        f"train --model m --code {code} --hierarchy",
        write("t.csv", SHOP),
        "--data",
        write_labelled("d.csv", WORDS, "code"),
    )
    assert load_model(Path("m")).hierarchy == hiercode.read_taxonomy("t.csv")
    write("new.csv", "text,code\nsoft glow,K\n")
    [row] = cli("predict --model m --data new.csv --ids").rows
    assert (row["label"], row["class_id"], row["class_name"]) == ("Home/Night lights", "N", "Night lights")
    [row] = cli("predict --model m --data new.csv --ids --top-k 9").rows
    assert sorted(row["class_id"].split("|")) == ["K", "L", "N", "S"]

    # The two share the root and Toys, of these and Home, Night lights and Kites.
    metrics = cli("evaluate --model m --data new.csv").metrics
    assert (metrics["jaccard"], metrics["accuracy_level_1"]) == (pytest.approx(2 / 5), 0)


def test_back_off_may_climb_to_a_second_parent_that_has_no_first_child(cli):
    write("t.csv", "child,parent\nglow,home\nkite,yard\nglow,toys\nkite,toys\nlamp,home\nspade,yard\n")
    words = {"glow": "soft glow", "kite": "kite string", "lamp": "bright lamp", "spade": "dig soil"}
    cli("train --model m --hierarchy t.csv --data", write_labelled("d.csv", words))
    write("new.csv", "text,label\nsoft glow kite string,kite\n")
    assert cli("predict --model m --data new.csv --back-off 0.8").rows[0]["label"] == "toys"
    assert cli("evaluate --model m --data new.csv --back-off 0.8").metrics["precision"] == 1


def test_no_answer_is_above_another_through_a_second_parent(cli):
    words = WORDS | {"T": "any toy", "L|S": "bright lamp dig soil"}
    cli("train --model m --hierarchy", write("t.csv", SHOP), "--data", write_labelled("d.csv", words))
    write("new.csv", "text\nsoft glow any toy\n")
    for flags in ("", "--top-k 4", "--back-off 0.3"):
        answers = set(cli(f"predict --model m --data new.csv --ids {flags}").rows[0]["class_id"].split("|"))
        assert len(answers & {"N", "T"}) == 1


def test_an_experiment_follows_first_parents_and_says_so(cli):
    write_labelled("d.csv", WORDS)
    assert (
        "follows each class's first parent"
        in cli("enumerate --data d.csv --m 2 --folds 2 --hierarchy", write("t.csv", SHOP)).err
    )


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize("written", ["id", "label"])
def test_whatever_label_shows_reads_back_as_that_class(cli, several, written):
    names = ["Other", "Other", "in / out", "x|y", "a > 5, or; so", "a/b", "b", "x"]
    rows = [(f"k{number}", name, "A" if name == "b" else "") for number, name in enumerate(names)]
    write_rows("t.csv", [("id", "name", "parent"), ("A", "a", ""), *rows])
    classes = hiercode.read_taxonomy("t.csv").classes
    words = {getattr(classes[key], written): f"word{key}" for key, _, _ in rows}
    if several:
        words["|".join(list(words)[2:4])] = "wordk2 wordk3"
    cli("train --model m --hierarchy t.csv --no-names --data", write_labelled("d.csv", words))

    answers = cli("predict --model m --data d.csv --ids --keep-columns").rows
    assert [row["class_id"] for row in answers[:8]] == [key for key, _, _ in rows]
    assert answers[1]["class_name"] == "Other"
    write_rows("again.csv", [("text", "label"), *((row["text"], row["label"]) for row in answers)])
    assert cli("evaluate --model m --data again.csv").metrics["jaccard"] == 1
    cli("train --model m2 --hierarchy t.csv --no-names --data again.csv")
    assert cli("evaluate --model m2 --data d.csv").metrics["jaccard"] == 1


def test_a_label_may_be_a_synonym_or_a_retired_id(cli):
    write("t.csv", "id,name,synonyms,replaced by\nx1,Pans,skillet,\nx5,Kites,,\nx7,Pots,,x1\nx8,Both,,x1|x5\n")
    write_labelled("d.csv", {"Skillet": "fry", "x7": "boil", "x5": "fly"})
    ran = cli("data check d.csv --hierarchy t.csv")
    assert "'x7' as 'Pans'" in ran.err and "Classes with documents: 2" in ran.out
    write_labelled("d.csv", {"x8": "boil", "x5": "fly"})
    assert "'x8' is retired in t.csv. Choose among x1, x5" in cli("data check d.csv --hierarchy t.csv", status=1).err


@pytest.mark.parametrize("field", ["synonyms", "description"])
def test_a_class_without_documents_is_known_by_the_publishers_words(cli, field):
    write("t.csv", f"id,name,{field}\nL,Lamps,\nN,Night lights,\nK,Kites,\nS,Spades,\nB,Cycles,mountain bike\n")
    assert (
        "Added 1 class without documents"
        in cli("train --model m --hierarchy t.csv --data", write_labelled("d.csv", WORDS)).err
    )
    assert hiercode.load_model("m").predict(["my bike", "dig soil"]) == ["Cycles", "Spades"]
    cli("train --model m2 --like m --data d.csv")
    assert "Cycles" in hiercode.load_model("m2").classes
    cli("train --model m3 --no-names --hierarchy t.csv --data d.csv")
    assert "Cycles" not in hiercode.load_model("m3").classes


def test_such_a_class_is_left_out_if_it_takes_the_answers_of_others(cli):
    write_labelled("d.csv", WORDS | {"L|S": "bright lamp dig soil"})
    rivals = "B,Misc,dig soil\nC,Sundry,soft glow\nD,Rest,kite string\n"
    write("t.csv", f"id,name,description\nL,Lamps,\nN,Night lights,\nK,Kites,\nS,Spades,\n{rivals}")
    assert "Left out 3 classes without documents" in cli("train --model m --hierarchy t.csv --data d.csv").err
    assert "Misc" not in hiercode.load_model("m").classes
    cli("train --model m2 --names --hierarchy t.csv --data d.csv")
    assert "Misc" in hiercode.load_model("m2").classes
    cli("train --model m2 --hierarchy t.csv --data d.csv")  # it had no documents, so its loss blocks no model
    assert "Misc" not in hiercode.load_model("m2").classes


def test_such_classes_stay_where_most_texts_are_alone_in_their_class(cli, real):
    header, *rows = real("naics/train.csv").read_text(encoding="utf-8").splitlines()
    farms = [row for row in rows if row.rpartition(",")[2].startswith("11")]
    write("d.csv", "\n".join([header, *farms[:40]]))
    write("test.csv", "\n".join([header, *farms[40:]]))
    header, *rows = real("naics/naics-2012.csv").read_text(encoding="utf-8").splitlines()
    write("t.csv", "\n".join([header, *(row for row in rows if row.startswith("11"))]))
    line = "train --hierarchy t.csv --data d.csv --label-column code --model"
    assert "without documents, known by the taxonomy's words" in cli(f"{line} m").err
    answers = {row["label"] for row in cli("predict --model m --data test.csv").rows}
    assert len(answers) > 40
