"""The answers in an audit's queue, which take the place of the labels that it doubted."""

from collections import defaultdict

from hiercode.core.errors import counted
from hiercode.datasets.documents.document import Document
from hiercode.datasets.documents.queue import DOUBTED
from hiercode.datasets.labels.repeats import Labels
from hiercode.features.folding import comparable
from hiercode.runtime.notices import data_changed


def with_corrections(documents: list[Document], labels: Labels) -> tuple[list[Document], Labels]:
    """Give each copy of a doubted text the labels of its last answer, and drop the answers' own rows.

    A corrected document keeps its id and group. An answer whose text is in no other file stays a document.
    """
    if all(document.reason != DOUBTED for document in documents):
        return documents, labels
    rows_by_text = defaultdict(list)
    for row, document in enumerate(documents):
        rows_by_text[comparable(document.text)].append(row)

    labels = list(labels)
    dropped = set()
    corrected = 0
    for rows in rows_by_text.values():
        answers = [row for row in rows if documents[row].reason == DOUBTED]
        if not answers or len(rows) == 1:
            continue
        originals = [row for row in rows if row not in answers] or answers[:1]
        for row in originals:
            labels[row] = labels[answers[-1]]
        dropped.update(set(answers).difference(originals))
        corrected += len(originals)
    if corrected:
        data_changed(f"The answers to an audit take the place of the labels of {counted(corrected, 'row')}.")
    kept = [row for row in range(len(documents)) if row not in dropped]
    return [documents[row] for row in kept], [labels[row] for row in kept]
