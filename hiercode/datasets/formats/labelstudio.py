"""Label Studio's full JSON export, as the records of its short one: a record for each annotation."""

from collections.abc import Collection
from typing import Any

ANNOTATION = "annotation_id"  # empty in the record of a task that nobody has labelled
BOOKKEEPING = (ANNOTATION, "annotator", "created_at", "updated_at", "lead_time", "agreement", "was_cancelled")
"""The fields that the short exports, JSON-MIN and CSV, add to a task's own."""
KINDS = ("choices", "taxonomy")  # the controls that label a whole text
QUEUE_ID = "queue_id"  # in the data of a task that came from a queue. The short exports would overwrite an `id`
CONTROL = "label"  # the name of the control in our own labelling config


def are_annotations(fields: Collection[str]) -> bool:
    return ANNOTATION in fields and "annotator" in fields


def controls(fields: Collection[str]) -> list[str]:
    """Return the names of the controls that these fields show to hold labels."""
    parts = (field.rpartition(".") for field in fields if not field.startswith("data."))
    return list(dict.fromkeys(name for name, _, kind in parts if name and kind in KINDS))


def is_task(record: Any) -> bool:
    if not (isinstance(record, dict) and isinstance(record.get("data"), dict)):
        return False
    annotations = _annotations(record)
    if not isinstance(annotations, list):
        return False
    return all(isinstance(one, dict) and isinstance(one.get("result"), list) for one in annotations)


def _annotations(task: dict[str, Any]) -> Any:
    if "completions" in task:  # their name before version 1.0
        return task.get("annotations", task["completions"])
    return task.get("annotations", [] if QUEUE_ID in task["data"] else None)


def annotation_records(task: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a record for each annotation that counts: none that was cancelled, and any ground truth alone.

    A control's labels are under `NAME.choices` or `NAME.taxonomy`. The predictions of a model are never read.
    """
    own = {key: task[key] for key in ("id", "data") if key in task}
    annotations = [one for one in _annotations(task) if not (one.get("was_cancelled") or one.get("skipped"))]
    annotations = [one for one in annotations if one.get("ground_truth")] or annotations
    records = []
    for number, annotation in enumerate(annotations, start=1):
        marks = {"annotator": annotation.get("completed_by"), ANNOTATION: annotation.get("id") or number}
        if isinstance(marks["annotator"], dict):
            marks["annotator"] = marks["annotator"].get("id")
        records.append(own | _labels_by_control(annotation["result"]) | marks)
    return records or [own | {"annotator": None, ANNOTATION: None}]


def _labels_by_control(results: list[Any]) -> dict[str, list[Any]]:
    labels: dict[str, list[Any]] = {}
    for result in results:
        value = result.get("value") if isinstance(result, dict) else None
        if not isinstance(value, dict) or "start" in value:  # which is about a span of the text
            continue
        for kind in KINDS:
            if isinstance(value.get(kind), list):
                labels.setdefault(f"{result.get('from_name')}.{kind}", []).extend(value[kind])
    return labels
