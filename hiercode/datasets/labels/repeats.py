"""One document on several rows: a row for each of its labels, or for each person who labelled it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from itertools import chain

from hiercode.core.errors import counted, some
from hiercode.core.hierarchy import ClassPath
from hiercode.datasets.ambiguity import AmbiguityError, Choice, excerpt, labelled
from hiercode.datasets.documents.columnar import DocumentColumns
from hiercode.datasets.labels.classes import fold
from hiercode.runtime.notices import data_changed

Labels = list[list[ClassPath]]  # for each row
# Any large corpus has some texts that recur with another label. From these shares on, that is its layout.
_SHARE_OF_TEXTS = 0.05
_SHARE_OF_IDS = 0.01
_MANY_IDS = 10


def with_repeats_settled(
    source: str, documents: DocumentColumns, labels: Labels, how: str | None, are_annotations: bool
) -> tuple[DocumentColumns, Labels]:
    """Make one document of the rows that repeat one, as `how` says. Without it, stop where they differ in labels."""
    if how == "keep":
        return documents, labels
    documents = _with_texts_carried_down(documents)
    ids = documents.ids
    texts = documents.texts
    uses = Counter(texts)
    repeated = [row for row, text in enumerate(texts) if uses[text] > 1]
    groups = _groups(repeated, lambda row: (ids[row], texts[row]))
    is_by_id = bool(groups) or are_annotations
    if not is_by_id:
        groups = _groups(repeated, lambda row: texts[row] or row)

    if how is None:
        differing = [rows for rows in groups if len(_label_sets(rows, labels)) > 1]
        if is_by_id:
            is_layout = are_annotations or len(differing) >= min(_MANY_IDS, _SHARE_OF_IDS * len(documents))
        else:
            is_layout = _is_a_row_a_label(groups, differing, labels)
        if differing and is_layout:
            raise _question(source, documents, labels, differing, are_annotations)
        if not are_annotations:
            return documents, labels
    return _joined(source, documents, labels, groups, _majority if how == "majority" else _union)


def without_copied_answers(documents: DocumentColumns, labels: Labels) -> tuple[DocumentColumns, Labels]:
    """Drop a queue's row that an earlier file has with the same id, text and labels, as when it was saved twice."""
    if not any(documents.reasons):
        return documents, labels
    first_file: dict[Hashable, str] = {}
    kept = []
    for row, document in enumerate(documents):
        answer = document.id, document.text, frozenset(map(fold, labels[row]))
        if not document.reason or first_file.setdefault(answer, document.file) == document.file:
            kept.append(row)
    if len(kept) == len(documents):
        return documents, labels
    data_changed(f"Left out {counted(len(documents) - len(kept), 'answer')} that an earlier queue has too.")
    return DocumentColumns(documents[row] for row in kept), [labels[row] for row in kept]


def _with_texts_carried_down(documents: DocumentColumns) -> DocumentColumns:
    """Give a row without a text that of the row above, if both have one id. Some reports write each text only once."""
    if all(documents.texts):
        return documents
    carried = list(documents)
    for row, document in enumerate(documents):
        if row and not document.text and document.id == carried[row - 1].id:
            carried[row] = document._replace(text=carried[row - 1].text)
    return DocumentColumns(carried)


def _groups(rows: list[int], key: Callable[[int], Hashable]) -> list[list[int]]:
    """Return the rows of each key that has several."""
    rows_by_key = defaultdict(list)
    for row in rows:
        rows_by_key[key(row)].append(row)
    return [group for group in rows_by_key.values() if len(group) > 1]


def _label_sets(rows: list[int], labels: Labels) -> set[frozenset[ClassPath]]:
    """Return the different sets of labels that these rows give."""
    return {frozenset(map(fold, labels[row])) for row in rows if labels[row]}


def _is_a_row_a_label(groups: list[list[int]], differing: list[list[int]], labels: Labels) -> bool:
    """Tell whether many texts recur with another label and hardly any with the same, and no row has several."""
    repeats = sum(len(rows) - 1 for rows in groups)
    new_labels = sum(len(_label_sets(rows, labels)) - 1 for rows in differing)
    are_many = len(differing) >= max(2, _SHARE_OF_TEXTS * (len(labels) - repeats))
    return are_many and new_labels >= 0.8 * repeats and all(len(own) < 2 for own in labels)


def _union(rows: Labels) -> list[ClassPath] | None:
    return list(dict.fromkeys(chain.from_iterable(rows)))


def _majority(rows: Labels) -> list[ClassPath] | None:
    """Return the labels that over half of the rows give, or None if the rows settle nothing."""
    votes = Counter(chain.from_iterable({fold(path) for path in row} for row in rows))
    agreed = [path for path in dict.fromkeys(chain.from_iterable(rows)) if 2 * votes[fold(path)] > len(rows)]
    agree_on_none = 2 * rows.count([]) > len(rows)
    return agreed if agreed or agree_on_none else None


def _joined(
    source: str,
    documents: DocumentColumns,
    labels: Labels,
    groups: list[list[int]],
    join: Callable[[Labels], list[ClassPath] | None],
) -> tuple[DocumentColumns, Labels]:
    labels = list(labels)
    dropped = set()
    undecided = []
    for first, *others in groups:
        dropped.update(others)
        joined = join([labels[row] for row in (first, *others)])
        if joined is None:
            dropped.add(first)
            undecided.append(documents[first].place)
        else:
            labels[first] = joined
    if groups:
        data_changed(f"{source}: joined the rows of {counted(len(groups), 'document')} with several.")
    if undecided:
        data_changed(f"{source}: {counted(len(undecided), 'document')} with no majority, left out ({some(undecided)}).")
    kept = [row for row in range(len(documents)) if row not in dropped]
    return DocumentColumns(documents[row] for row in kept), [labels[row] for row in kept]


def _question(
    source: str, documents: DocumentColumns, labels: Labels, differing: list[list[int]], are_annotations: bool
) -> AmbiguityError:
    rows = differing[0]
    text = documents[rows[0]].text

    def shown(paths: list[ClassPath] | None) -> str:
        return f"{excerpt(text)} is left out" if paths is None else labelled(text, *map("/".join, paths))

    given = [labels[row] for row in rows]
    key = "dataset.repeated_rows"
    merge = Choice("one document with all their labels", shown(_union(given)), key, "merge")
    majority = Choice("one document with the labels that most rows give", shown(_majority(given)), key, "majority")
    keep = Choice("a document a row", some(map(shown, given), 2, "; "), key, "keep")
    places = some(dict.fromkeys(documents[row].place for row in rows))
    where = f"{counted(len(differing), 'document')}, such as that of {places}"
    if are_annotations:
        return AmbiguityError(f"{source}: the annotators disagree on {where}.", majority, merge, keep)
    return AmbiguityError(f"{source}: each label seems to have its own row, in {where}.", merge, majority, keep)
