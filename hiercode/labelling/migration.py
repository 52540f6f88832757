"""`taxonomy migrate`: carry a file's labels to the next version of their taxonomy, as a queue."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from hiercode.core.errors import counted
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.datasets.documents.queue import OWN_FIELDS, came_from_a_queue, is_queue, says_none
from hiercode.datasets.labels.classes import whole_number
from hiercode.datasets.labels.labelledfile import LabelledFile
from hiercode.features.encoders.files import Encoder
from hiercode.labelling.changes import Revision
from hiercode.labelling.likeness import Likeness
from hiercode.labelling.queue import Entry, classes_cell, queue_rows
from hiercode.models.prediction.rows import Rows, as_text
from hiercode.runtime.notices import notice
from hiercode.runtime.workers import Workers

_SHARPNESS = 20  # of the softmax that turns likenesses into shares
_LIKENESSES_AT_ONCE = 2**22


class Suggestion(NamedTuple):
    path: ClassPath
    share: float  # among the candidates, which all add up to 1


def migrated(
    revision: Revision,
    file: LabelledFile,
    labels: list[tuple[ClassPath, ...]],
    encoder: Encoder | None,
    workers: Workers,
) -> Rows:
    """Return a row for each of the file's, after the header. `labels` are its rows' classes in the old taxonomy."""
    suggestions = _suggestions(revision, [document.text for document in file.documents], labels, encoder, workers)
    has_ids = _are_ids(file, revision.old)
    further = _further_fields(file)

    entries = []
    fates: Counter[str] = Counter()
    negatives = _negatives(file, labels)
    for position, (document, old_labels) in enumerate(zip(file.documents, labels, strict=True)):
        guessed = {path: suggestions[position, path] for path in old_labels if (position, path) in suggestions}
        new_labels = [guessed[path].path if path in guessed else revision.successors[path][0] for path in old_labels]
        kinds = dict.fromkeys(change.kind for path in old_labels for change in revision.changes_of(path))
        cells = {name: as_text((document.cells or {}).get(field, "")) for field, name in further.items()}
        cells["old_label"] = classes_cell(revision.old, old_labels, has_ids)
        cells["change"] = "|".join(kinds)
        # A row that a program once chose is still no fair sample.
        cells["reason"] = document.reason
        entry = Entry(document.id, document.text, further=cells)
        if guessed:
            fates["wait"] += 1
            entry = replace(entry, suggested=new_labels, score=min(guess.share for guess in guessed.values()))
        elif old_labels:
            fates["stay" if classes_cell(revision.new, new_labels, has_ids) == cells["old_label"] else "move"] += 1
            entry = replace(entry, label=new_labels)
        else:
            fates["unlabelled"] += 1
            entry = replace(entry, label=() if position in negatives else None)
        entries.append(entry)

    unlabelled = f" {fates['unlabelled']:,} had no label." if fates["unlabelled"] else ""
    notice(
        f"Of {counted(len(labels), 'row')}, {fates['stay']:,} stay, {fates['move']:,} move and {fates['wait']:,} wait "
        f"for a person to fill in 'label'.{unlabelled}"
    )
    reason = ["reason"] if any(document.reason for document in file.documents) else []
    return queue_rows(entries, revision.new, ["old_label", "change", *reason, *further.values()], has_ids)


def _negatives(file: LabelledFile, labels: list[tuple[ClassPath, ...]]) -> set[int]:
    """Return the rows that `train` would read as examples of no label, and not as rows that nobody has labelled."""
    if is_queue(file.table.fields):
        cells = [(document.cells or {}).get("label") for document in file.documents]
        return {position for position, cell in enumerate(cells) if says_none(cell)}
    is_multilabel = any(len(own) > 1 for own in labels)
    return {position for position, own in enumerate(labels) if is_multilabel and not own}


def _suggestions(
    revision: Revision,
    texts: list[str],
    labels: list[tuple[ClassPath, ...]],
    encoder: Encoder | None,
    workers: Workers,
) -> dict[tuple[int, ClassPath], Suggestion]:
    """Return the likeliest new class for each row and each of its old labels that has not just one successor."""
    waiting: dict[ClassPath, list[int]] = defaultdict(list)  # the rows of each such label
    for position, own in enumerate(labels):
        for path in own:
            if len(revision.successors[path]) != 1:
                waiting[path].append(position)
    if not waiting:
        return {}

    candidates = {path: revision.candidates(path) for path in waiting}
    rows = np.unique(list(chain.from_iterable(waiting.values())))
    classes = list(dict.fromkeys(chain.from_iterable(candidates.values())))
    likeness = Likeness([texts[row] for row in rows], revision.new, classes, encoder, workers)
    suggestions = {}
    for path, positions in waiting.items():
        for batch in _batches(positions, len(candidates[path])):
            values = _SHARPNESS * likeness.of(np.searchsorted(rows, batch), candidates[path])  # rows × candidates
            shares = 1 / np.exp(values - values.max(axis=1, keepdims=True)).sum(axis=1)
            for position, best, share in zip(batch, values.argmax(axis=1), shares.tolist(), strict=True):
                suggestions[position, path] = Suggestion(candidates[path][best], share)
    return suggestions


def _batches(positions: list[int], candidates: int) -> Iterator[list[int]]:
    step = 1 + _LIKENESSES_AT_ONCE // candidates
    return (positions[start : start + step] for start in range(0, len(positions), step))


def _are_ids(file: LabelledFile, old: Hierarchy) -> bool:
    """Whether most of the file's labels are written as ids."""
    written = ["/".join(path) for path in file.first_places]
    return 2 * sum(label in old.ids or whole_number(label) in old.ids for label in written) > len(written)


def _further_fields(file: LabelledFile) -> dict[str, str]:
    """Return the fields that the queue does not already hold, each with a name that is free."""
    reading = file.reading
    held = {*reading.label_columns, reading.id_column}
    if len(reading.text_columns) == 1:
        held.update(reading.text_columns)
    if is_queue(file.table.fields):  # what it suggested was of the old version
        held.update(OWN_FIELDS)
    elif came_from_a_queue(file.table.fields):
        held.add("reason")
    further = {}
    for field in file.table.fields:
        name = field
        while name.casefold() in OWN_FIELDS or (name != field and name in file.table.fields):
            name = f"input_{name}"
        if field not in held:
            further[field] = name
    return further
