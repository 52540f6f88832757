"""`data tasks`, and the way back, against Label Studio's own SDK."""

import json
from pathlib import Path

import pytest
from conftest import documents, write, write_documents, write_rows
from label_studio_sdk.converter import Converter
from label_studio_sdk.label_interface import LabelInterface

import hiercode
from hiercode.config.schema import Dataset
from hiercode.datasets.load import load_corpus

HEADER = ("id", "text", "label", "suggested", "score", "reason", "title")
TAXONOMIES = {
    "plain": {"billing": [], "late parcel": [], "other": []},
    "marks": {"TCP/IP": [], "Food, drink & <more>": [], 'Over $100 | name="text"': []},
    "nested": {"Money": {"Fees": [], "Other": []}, "Pöst": {"Other": []}},
    "rooted": {"Shop": {"Money": {"Fees": []}, "Post": [], "Other": []}},
}


def checked(folder):
    """Return the tasks, once the SDK has accepted them and their config."""
    interface = LabelInterface(Path(folder, "config.xml").read_text(encoding="utf-8"))
    interface.validate()
    tasks = json.loads(Path(folder, "tasks.json").read_text())
    for task in tasks:
        assert interface.validate_task({"data": task["data"]}) and "annotations" not in task
        for prediction in task.get("predictions", []):
            assert interface.validate_prediction(prediction, return_errors=True) == []
    return interface, tasks


def exported(folder, tasks, results, kind):
    """Return the export of these tasks, as the SDK writes it. A result of None is a task that nobody has opened."""
    full = []
    for number, (task, result) in enumerate(zip(tasks, results, strict=True), start=101):
        annotation = {"id": number, "completed_by": 1, "result": result, "created_at": "2025-01-01", "lead_time": 2}
        if result == "skipped":  # the prediction that the form was filled with stays in it
            annotation |= {"was_cancelled": True, "result": task["predictions"][0]["result"]}
        full.append(task | {"id": number, "annotations": [] if result is None else [annotation]})
    source = write("full.json", json.dumps(full))
    converter = Converter(Path(folder, "config.xml").read_text(encoding="utf-8"), ".")
    converter.convert(str(source), kind, kind, is_dir=False)
    (path,) = Path(kind).iterdir()
    return path


@pytest.mark.parametrize("kind", ["JSON", "JSON_MIN", "CSV"])
@pytest.mark.parametrize("is_multilabel", [False, True])
@pytest.mark.parametrize("name", TAXONOMIES)
def test_the_round_trip(cli, name, is_multilabel, kind):
    write("classes.json", json.dumps(TAXONOMIES[name]))
    tree = hiercode.read_taxonomy("classes.json")
    first, second, third = (tree.paths[leaf] for leaf in tree.leaves)
    suggestions = [[first, second] if is_multilabel else [first], [second], [third], [first], [first]]
    texts = ["=1+1", 'two "lines"\nof, text', "<b>ünï</b> $text", "never opened", "skipped"]
    reasons = ["uncertain", "random", "typical", "uncertain", "uncertain"]
    rows = [HEADER, ("done", "labelled", tree.label(first), "", "", "typical", "")]
    for row, (text, paths, reason) in enumerate(zip(texts, suggestions, reasons, strict=True)):
        cell = json.dumps(list(map(tree.label, paths)))
        rows.append((f"r{row}", "'" + text if text[0] == "=" else text, "", cell, "0.25", reason, "no text"))
    cli("data tasks --hierarchy classes.json --out ls", write_rows("queue.csv", rows))

    interface, tasks = checked("ls")
    assert [task["data"]["text"] for task in tasks] == texts and tasks[0]["predictions"][0]["score"] == 0.25
    control = interface.get_control("label")
    assert control.tag == ("Choices" if name == "plain" else "Taxonomy")
    assert (control.attr.get("choice") == "single" or control.attr.get("maxUsages") == "1") != is_multilabel

    # The person accepts the first suggestion, and swaps the next two.
    results = [tasks[row]["predictions"][0]["result"] for row in (0, 2, 1)]
    export = exported("ls", tasks, [*results, None, "skipped"], kind)
    corpus = load_corpus(Dataset(data=export, hierarchy=Path("classes.json")), multilabel=False)
    assert (corpus.ids, corpus.texts) == (["r0", "r1", "r2"], texts[:3])
    assert list(map(set, corpus.labels)) == [set(suggestions[0]), {third}, {second}]
    assert corpus.is_chosen.tolist() == [True, False, True]


def test_a_suggestion_never_becomes_a_label(cli):
    write_documents()
    write("pool.txt", "\n".join(text for text, _ in documents(seed=1, each=2)))
    cli("train --data data.csv --model m --terms words --c 1")
    write("queue.csv", cli("data suggest pool.txt --data data.csv --n 5").out)
    cli("data tasks queue.csv --model m --out ls")
    _, tasks = checked("ls")
    assert [len(task["predictions"]) for task in tasks] == [1] * 5
    for name in ("ls/tasks.json", exported("ls", tasks, [None] * 5, "JSON"), "queue.csv"):
        assert "no labelled document" in cli("train --model other --data", name, status=1).err
        assert len(cli("data suggest pool.txt --data data.csv --data", name).rows) == 3
    for kind in ("JSON_MIN", "CSV"):
        export = exported("ls", tasks, [None] * 5, kind)
        assert "no labelled document" in cli("train --model other --data", export, status=1).err


@pytest.mark.parametrize("kind", ["JSON", "JSON_MIN", "CSV"])
def test_an_audit_goes_through_label_studio(cli, kind):
    rows = documents(each=30, noise=0)
    write_rows("data.csv", [("text", "label"), (rows[0][0], "tool/saw"), *rows[1:]])
    write("queue.csv", cli("data audit data.csv --queue").out)
    cli("data tasks queue.csv --out ls --hierarchy", write("tree.txt", "fruit/apple\nfruit/pear\ntool/saw\ntool/drill"))
    _, (task,) = checked("ls")
    assert task["data"]["old_label"] == "tool/saw" and "score" not in task["predictions"][0]
    export = exported("ls", [task], [task["predictions"][0]["result"]], kind)
    corpus = load_corpus(Dataset(data=(Path("data.csv"), export)), multilabel=False)
    assert ["/".join(path) for path in corpus.classes] == [label for _, label in rows]


@pytest.mark.parametrize("kind", ["JSON", "JSON_MIN", "CSV"])
def test_an_empty_answer_means_that_no_label_applies(cli, kind):
    write("queue.csv", "text,label,suggested,who\none,,a|b,ann\ntwo,,a,bo\n")
    cli("data tasks queue.csv --out ls --hierarchy", write("classes.txt", "a\nb\n"))
    _, tasks = checked("ls")
    export = exported("ls", tasks, [tasks[0]["predictions"][0]["result"], []], kind)
    corpus = load_corpus(Dataset(data=export, group_column="who"), multilabel=False)
    assert (corpus.labels, corpus.group_keys) == ([(("a",), ("b",)), ()], ["ann", "bo"])
    assert corpus.is_chosen.all()


def test_what_is_refused_or_left_out(cli):
    write("classes.txt", "a\nb\n")
    write("queue.csv", "text,label,suggested\none,,c\ntwo,,\n,,a\n").chmod(0o600)
    line = "data tasks queue.csv --out ls --hierarchy classes.txt"
    assert "left out 1 suggestion" in cli(line).err
    assert not any("predictions" in task for task in checked("ls")[1])
    assert Path("ls/tasks.json").stat().st_mode & 0o077 == 0

    assert "Name the classes" in cli("data tasks queue.csv --out ls", status=2).err
    assert "is no queue" in cli(line.replace("queue.csv", str(write_documents())), status=1).err
    answers = write("ls/tasks.json", '[{"data": {"text": "one"}, "annotations": []}]').read_text()
    assert "holds annotations" in cli(line, status=1).err and Path("ls/tasks.json").read_text() == answers
