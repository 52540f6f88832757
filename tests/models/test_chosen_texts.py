"""Texts that a program chose are no fair sample, so they set neither --precision nor a model's score."""

from pathlib import Path

import pytest
from conftest import LEAVES, documents, rows_of, write, write_documents

import hiercode
from hiercode.core.errors import DataError
from hiercode.models.modelfile import load_model

SEVERAL = ("a", "b", "c", "a|b")
REMEDIES = ("data suggest --random", "--validation")


def write_queue(name, reason, **options):
    rows = [f"{name}{row},{text},{label},,,{reason}\n" for row, (text, label) in enumerate(documents(**options))]
    write(name, "id,text,label,suggested,score,reason\n" + "".join(rows))


def write_hard_queue(labels=LEAVES):
    write_queue("hard.csv", "uncertain", labels=labels, each=40, seed=1, noise=400)


def test_chosen_texts_alone_set_no_precision_however_well_they_fare(cli):
    write_queue("easy.csv", "typical", each=30, noise=0)
    said = cli("train --data easy.csv --model m").out
    assert "120 were chosen" in said and "In validation" not in said
    assert {row["documents"] for row in rows_of(".m.training/metrics.csv")} == {"chosen"}
    assert "do not tell how well" in cli("inspect m").out
    for command in ("predict --model m --precision 0.5", "train --model m --min-score 0.5"):
        refusal = cli(f"{command} --data easy.csv", status=1).err
        assert "chosen for being hard or typical" in refusal and all(remedy in refusal for remedy in REMEDIES)

    write_documents("recent.csv", seed=2, noise=0)
    cli("train --data easy.csv --model m --validation recent.csv --min-score 0.9")
    assert cli("evaluate --model m --data recent.csv --precision 0.9").metrics["coverage"] > 0.9


@pytest.mark.parametrize(("labels", "metric"), [(LEAVES, "accuracy"), (SEVERAL, "micro_f1")])
def test_the_score_and_the_precision_rest_on_the_random_texts(cli, labels, metric):
    write_hard_queue(labels)
    write_queue("random.csv", "random", labels=labels, each=10, noise=0)
    cli(f"train --data hard.csv --data random.csv --model m --metric {metric} --terms words")
    model = load_model(Path("m"))
    (trial,) = (row for row in rows_of(".m.training/trials.csv") if row["chosen"] == "true")
    assert model.about.validation[metric] > max(0.85, float(trial["score"]) + 0.1)
    assert (model.about.chosen_documents, model.about.validation_groups) == (160, 40)
    assert 40 <= model.support.answers[-1] <= (60 if labels is SEVERAL else 40)
    assert "The other 40 support at most" in cli("predict --model m --data hard.csv --precision 0.99", status=1).err


def test_a_queue_under_validation_is_no_fairer(cli):
    write_documents()
    write_queue("easy.csv", "typical", each=30, seed=1, noise=0)
    cli("train --data data.csv --validation easy.csv --model m")
    with pytest.raises(DataError, match="120 were chosen"):
        hiercode.load_model("m").predict(["a text"], precision=0.5)


def test_a_round_of_hard_texts_does_not_block_the_next_model(cli):
    write_queue("first.csv", "typical", each=10, noise=0)
    write_hard_queue()
    cli("train --data first.csv --model m")
    cli("train --data first.csv --data hard.csv --model m")

    # The same texts are a fall where nothing says that they were chosen.
    write_documents("first.csv", each=10, noise=0)
    write_documents("hard.csv", each=40, seed=1, noise=400)
    cli("train --data first.csv --model plain")
    assert "clearly worse" in cli("train --data first.csv --data hard.csv --model plain", status=1).err
