"""`predict`, Python and the server give the same answers."""

import asyncio
from dataclasses import asdict
from pathlib import Path

import pytest
from conftest import documents, rows_of
from fastapi import HTTPException
from servers import SINGLE, STORED, TEXT, checksum, in_thread

import hiercode
from hiercode.server import replies
from hiercode.server.answering import Answering
from hiercode.server.requests import Question
from hiercode.server.watching import WatchedModel

OPTIONS = [{}, {"top_k": 3, "explain": 2}, {"back_off": 0.9}, {"precision": 0.6}]


def joined(labels, field):
    return "|".join(one[field] for one in labels)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("format-1/single", "documents.csv"),
        ("format-1/multi", "documents.csv"),
        ("format-2/multi", "../format-1/documents.csv"),
        ("format-3/centroids", "new.csv"),
        ("format-3/paths", "new.csv"),
        ("release-0.1.0/ids", "encoded-new.csv"),
        ("release-0.1.0/tree", "paths-new.csv"),
        ("release-0.1.0/vote", "single-new.csv"),
        pytest.param("release-0.1.0/encoder", "encoded-new.csv", marks=pytest.mark.slow),
    ],
)
def test_the_command_python_and_the_server_agree(cli, pretrained, name, data):
    if "encoder" in name:
        pretrained("minilm")
    path = STORED / f"{name}.model"
    model = hiercode.load_model(path)
    records = rows_of(path.parent / data)
    with in_thread(path) as client:
        for options in OPTIONS:
            reply = client.predict(*records, **options)
            try:
                answers = model.answers(records, **options)
            except hiercode.HiercodeError:
                assert "back_off" in options or "precision" in options
                assert reply.status == 422 and "--back-off" not in reply.text
                continue
            assert reply.json["model"] == checksum(path)
            served = [result["labels"] for result in reply.json["results"]]
            unasked = {"explanation": None, "encoder_share": None}
            assert [[unasked | one for one in labels] for labels in served] == [
                list(map(asdict, labels)) for labels in answers
            ]

            predicted = model.predict(records, **{key: options[key] for key in options.keys() - {"explain"}})
            if not (model.is_multilabel or "top_k" in options):
                predicted = [[label] if label else [] for label in predicted]
            assert predicted == [[one["label"] for one in labels] for labels in served]

            flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in options.items())
            if name != "format-1/multi":
                flags += " --probabilities"
            rows = cli(f"predict --ids {flags} --model", path, "--data", path.parent / data).rows
            assert options or any(served)
            for row, labels in zip(rows, served, strict=True):
                assert_is_row(labels, row)


def assert_is_row(labels, row):
    for field in ("label", "class_id", "class_name"):
        assert joined(labels, field) == row[field]
    if "explanation" in row:
        assert "|".join(" ".join(one["explanation"]) for one in labels) == row["explanation"]
    for field, tolerance in (("score", 1e-5), ("probability", 1e-5), ("encoder_share", 0.0051)):
        if labels and field in row:
            written = list(map(float, row[field].split("|")))
            assert [one[field] for one in labels] == pytest.approx(written, abs=tolerance)


def test_labels_keep_the_type_that_python_gave_them():
    hiercode.train(["lost card", "stolen card", "late parcel", "parcel gone"], [7, 7, 9, 9]).save("numbers.model")
    ((label,), nothing) = hiercode.load_model("numbers.model").answers(["parcel", {}])
    assert (label.label, label.class_id, nothing) == (9, "9", [])
    with in_thread("numbers.model") as client:
        (served,) = client.predict("parcel").json["results"][0]["labels"]
    assert (served["label"], served["class_id"]) == (9, "9")


def test_each_record_of_a_labelling_tool_gets_one_answer():
    model = hiercode.load_model(SINGLE)
    annotation = {"id": 1, "text": TEXT, "annotation_id": 1, "annotator": 1}
    task = {"data": {"text": TEXT}, "annotations": [{"result": []}, {"result": []}]}
    assert model.answers([annotation, task, annotation, task]) == model.answers([TEXT]) * 4


def test_python_refuses_what_it_cannot_answer():
    model = hiercode.load_model(SINGLE)
    with pytest.raises(hiercode.HiercodeError, match="explain must be at least 1"):
        model.answers([TEXT], explain=0)
    with pytest.raises(hiercode.HiercodeError, match=r"Document 2: cannot tell .* 'p', 'q'. Give the text alone"):
        model.answers([TEXT, {"p": "x", "q": "y"}])


def test_requests_that_arrive_together_are_answered_at_once_and_each_as_if_alone(monkeypatch):
    pairs = documents()
    records = [{"title": text[:30], "body": text} for text, _ in pairs]
    hiercode.train(records, [label for _, label in pairs], terms="rich", code="one-vs-rest", c=1).save("two.model")
    served = WatchedModel(Path("two.model")).current
    questions = [Question(documents=[text] * (number % 3), top_k=2) for number, (text, _) in enumerate(pairs)]
    questions += [
        Question(documents=[pairs[0][0]], top_k=3),
        Question(documents=[{"data": {"note": pairs[0][0]}}], top_k=2),  # whose only field would lose to the next one's
        Question(documents=[{"data": {"title": pairs[1][0]}}], top_k=2),
        Question(documents=[records[0]], top_k=2),
        Question(documents=[{"title": "a", "bdy": "b"}], top_k=2),  # which would pass beside the one above
        Question(documents=[{"p": "a", "q": "b"}], top_k=2),
        Question(documents=["first", {"p": "a", "q": "b"}], top_k=2),
    ]

    def alone(question):
        try:
            return replies.results(served, question)
        except HTTPException as error:
            return error.detail

    async def together():
        answering = Answering()
        return await asyncio.gather(*(answering.results(served, one, 100) for one in questions), return_exceptions=True)

    expected = list(map(alone, questions))
    assert [type(one) for one in expected[-4:]] == [list, str, str, str]
    calls = []
    results = replies.results
    monkeypatch.setattr(replies, "results", lambda *given: calls.append(given) or results(*given))
    assert [getattr(one, "detail", one) for one in asyncio.run(together())] == expected
    assert len(calls) < 15 < len(questions)
