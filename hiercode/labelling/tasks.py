"""`data tasks`: a queue's waiting rows as Label Studio's tasks, and the config with which it shows them."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from xml.etree import ElementTree

from hiercode.core.errors import DataError, counted, some
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.datasets.ambiguity import excerpt
from hiercode.datasets.documents import queue
from hiercode.datasets.documents.document import document_text, text_of
from hiercode.datasets.documents.structures import printed_list
from hiercode.datasets.formats.labelstudio import CONTROL, QUEUE_ID
from hiercode.datasets.formats.table import Cell, Row, Table
from hiercode.datasets.labels import separators
from hiercode.datasets.labels.classes import ClassFinder
from hiercode.models.prediction.rows import as_text
from hiercode.runtime.files import unescape_cell
from hiercode.runtime.notices import warn

MAX_CHOICES = 30  # more classes need the search box of a Taxonomy control
_TEXT = "text"
_PLAIN_NAME = re.compile(r"\w[\w -]*")  # the short exports write a choice as a bare text, whose marks may be misread
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Interface:
    """The text, and one control for its labels: `Choices` for a few flat classes, and otherwise a `Taxonomy`."""

    tree: Hierarchy
    is_multilabel: bool

    @cached_property
    def _has_choices(self) -> bool:
        names = self.tree.names[1:]
        return len(names) <= MAX_CHOICES and all(map(_PLAIN_NAME.fullmatch, names))

    def config(self) -> bytes:
        view = ElementTree.Element("View")
        ElementTree.SubElement(view, "Text", name=_TEXT, value=f"${_TEXT}")
        if self._has_choices:
            settings = {"choice": "multiple" if self.is_multilabel else "single"}
        else:
            settings = {"showFullPath": "true"} | ({} if self.is_multilabel else {"maxUsages": "1"})
        tag = "Choices" if self._has_choices else "Taxonomy"
        control = ElementTree.SubElement(view, tag, {"name": CONTROL, "toName": _TEXT} | settings)

        elements: dict[ClassPath, ElementTree.Element] = {}
        elements[()] = _choice(control, self.tree.root) if self.tree.root else control
        for path in self.tree.paths[1:]:  # a parent comes before its children
            elements[path] = _choice(elements[path[:-1]], path[-1])
        ElementTree.indent(view)
        return ElementTree.tostring(view, encoding="unicode").encode() + b"\n"

    def result(self, paths: list[ClassPath]) -> dict[str, Any]:
        """Return what the control holds when these classes are chosen."""
        top = [self.tree.root] if self.tree.root else []
        kind = "choices" if self._has_choices else "taxonomy"
        value = [path[0] if self._has_choices else [*top, *path] for path in paths]
        return {"from_name": CONTROL, "to_name": _TEXT, "type": kind, "value": {kind: value}}


def _choice(parent: ElementTree.Element, name: str) -> ElementTree.Element:
    if _NOT_IN_XML.search(name):
        raise DataError(f"The class {excerpt(name)} has a control character, which XML cannot hold. Rename it.")
    if "$" in name:  # which would call up a task's field. An alias is what an annotation stores.
        return ElementTree.SubElement(parent, "Choice", value=name.replace("$", "＄"), alias=name)
    return ElementTree.SubElement(parent, "Choice", value=name)


def tasks_of(table: Table, tree: Hierarchy, is_multilabel: bool | None) -> tuple[Interface, list[dict[str, Any]]]:
    """Return the interface, and a task for each waiting row. If `is_multilabel` is None, the queue's cells decide."""
    if not queue.is_queue(table.fields):
        raise DataError(
            f"{table.source} is no queue, as it lacks one of the fields text, label and suggested. "
            "Write one with 'hiercode data suggest'."
        )
    finder = ClassFinder(tree, by_ending=True)
    rows = list(map(queue.with_text_unescaped, table.rows))
    if is_multilabel is None:
        cells = (row.cells.get(field, "") for row in rows for field in ("label", "suggested"))
        is_multilabel = any(len(_labels(cell, finder)) > 1 for cell in cells)
    interface = Interface(tree, is_multilabel)

    tasks = []
    unknown = []
    for number, row in enumerate(rows, start=1):
        if queue.is_answered(row) or not text_of(row, ["text"]):
            continue
        task: dict[str, Any] = {"data": _data(row, number)}
        labels = _labels(row.cells.get("suggested", ""), finder)
        classes = {label: _class_of(label, finder) for label in labels}
        unknown += [label for label, path in classes.items() if path is None]
        if paths := [path for path in classes.values() if path]:
            result = interface.result(paths if is_multilabel else paths[:1])
            task["predictions"] = [{"model_version": "hiercode", "result": [result]} | _score(row)]
        tasks.append(task)
    if unknown:
        examples = some(map(excerpt, dict.fromkeys(unknown)))
        warn(f"{table.source}: left out {counted(len(unknown), 'suggestion')} of no one class given: {examples}.")
    return interface, tasks


def _data(row: Row, number: int) -> dict[str, str]:
    """Return a task's fields. They lack `label` and `suggested`, so that no export can pass a guess off as a label."""
    further = {
        field: unescape_cell(as_text(cell)) for field, cell in row.cells.items() if field not in queue.QUEUE_FIELDS
    }
    own = {
        _TEXT: document_text([row.cells.get("text", "")]),
        QUEUE_ID: unescape_cell(text_of(row, ["id"])) or str(number),
        "reason": queue.reason_of(row),
    }
    return own | {field: cell for field, cell in further.items() if field not in own}


def _labels(cell: Cell, finder: ClassFinder) -> list[str]:
    if isinstance(cell, str):
        cell = printed_list(cell) or ([cell] if _class_of(separators.tidy(cell), finder) else cell)
    return separators.split_cell(cell, "|")


def _class_of(label: str, finder: ClassFinder) -> ClassPath | None:
    for mark in (separators.NONE, finder.tree.style.separator.strip() or "space", ">"):
        found = finder.matches(separators.split_path(label, mark))
        if len(found) == 1:
            return found[0]
    return None


def _score(row: Row) -> dict[str, float]:
    """Return the suggestion's probability. An audit's score is none: it says how suspect the old label is."""
    try:
        score = float(text_of(row, ["score"]).replace(",", "."))  # a spreadsheet may have written a decimal comma
    except ValueError:
        return {}
    return {"score": score} if 0 <= score <= 1 and queue.reason_of(row) != queue.DOUBTED else {}
