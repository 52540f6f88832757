"""A queue: a file in which a person fills the field `label`, beside what a program suggested."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hiercode.core.errors import ConfigError, counted
from hiercode.datasets.formats import labelstudio
from hiercode.datasets.formats.table import Row, Table
from hiercode.runtime.files import unescape_cell
from hiercode.runtime.notices import data_changed

QUEUE_FIELDS = ("id", "text", "label", "suggested", "score")
OWN_FIELDS = (*QUEUE_FIELDS, "reason", "old_label", "change")
NO_LABEL = "/"  # says that no label applies, where an empty cell says that nobody has looked yet

# The field `reason` says why a program chose a row. Under any reason but this one, the rows are no fair sample.
RANDOM = "random"
TYPICAL = "typical"
UNCERTAIN = "uncertain"
DECLINED = "declined"
DOUBTED = "doubted"  # by the audit, so that the row's label corrects an earlier one
UNSTATED = "chosen"  # stands in for a reason that was deleted


def is_queue(fields: Sequence[str]) -> bool:
    return {"text", "label", "suggested"} <= set(fields)


def usual_fields(fields: Sequence[str]) -> list[str]:
    """If these are a queue's headings, which someone has capitalised, give them back their names."""
    missing = set(OWN_FIELDS) - set(fields)
    usual = [field.lower() if field.lower() in missing else field for field in fields]
    return usual if is_queue(usual) and len(set(usual)) == len(usual) else list(fields)


def with_usual_fields(table: Table) -> Table:
    fields = usual_fields(table.fields)
    names = {field: usual for field, usual in zip(table.fields, fields, strict=True) if field != usual}
    if not names:
        return table

    def renamed(row: Row) -> Row:
        return row._replace(cells={names.get(field, field): cell for field, cell in row.cells.items()})

    return replace(table, fields=fields, rows=map(renamed, table.rows))


def reason_of(row: Row) -> str:
    """Return why a queue's row was chosen. It is empty for a row that was only migrated."""
    reason = str(row.cells.get("reason", "")).strip().lower()
    return reason or ("" if "change" in row.cells else UNSTATED)


def reason_of_task(row: Row) -> str:
    """Return the same of a row that has been through Label Studio."""
    return str(row.cells.get("data.reason", row.cells.get("reason", ""))).strip().lower()


def is_chosen(reason: str) -> bool:
    return reason not in ("", RANDOM)


def id_field_of_tasks(fields: Sequence[str]) -> str | None:
    """Return the field with the queue's ids, if this is Label Studio's export of tasks that came from a queue."""
    if not labelstudio.are_annotations(fields):
        return None
    return next((field for field in fields if field.removeprefix("data.") == labelstudio.QUEUE_ID), None)


def came_from_a_queue(fields: Sequence[str]) -> bool:
    """Tell whether a file is a queue, or Label Studio's export of one."""
    return is_queue(fields) or id_field_of_tasks(fields) is not None


def with_label_field(export: Table) -> Table:
    """Add the field of our control, which an export lacks until one of its tasks is annotated."""
    rows = list(export.rows)
    is_begun = any(row.cells.get(labelstudio.ANNOTATION) for row in rows)
    fields = export.fields if is_begun else list(dict.fromkeys([*export.fields, labelstudio.CONTROL]))
    return replace(export, fields=fields, rows=iter(rows))


def with_text_unescaped(row: Row) -> Row:
    """Take off the apostrophe that kept a spreadsheet from running the text as a formula."""
    text = row.cells.get("text")
    if isinstance(text, str) and text.startswith("'"):
        return row._replace(cells=row.cells | {"text": unescape_cell(text)})
    return row


def refuse_features(source: str) -> ConfigError:
    return ConfigError(f"{source} comes with features, and a queue holds texts. Give the texts.")


def is_answered(row: Row) -> bool:
    label = row.cells.get("label", "")
    return bool(label.strip() if isinstance(label, str) else label)


def says_none(label: object) -> bool:
    return isinstance(label, str) and label.strip() == NO_LABEL


def answered_rows(source: str, rows: Iterator[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
    """Leave out the rows that still wait. They are no examples of having no label."""
    waiting = 0
    for position, row in rows:
        if is_answered(row):
            yield position, row
        else:
            waiting += 1
    if waiting:
        data_changed(f"{source} is a queue: left out {counted(waiting, 'row')} whose label is still empty.")
