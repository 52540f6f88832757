"""`predict --queue`: keep the documents that a model declines or is unsure of, for a person to label."""

from dataclasses import replace
from pathlib import Path

from hiercode.core.arrays import Matrix
from hiercode.core.errors import counted
from hiercode.datasets.documents.document import Document
from hiercode.datasets.documents.queue import DECLINED, UNCERTAIN
from hiercode.datasets.reading import Reading
from hiercode.labelling.queue import Entry, OfferedTexts, QueueFile, group_fields, queue_rows
from hiercode.models.prediction.answers import Answer, Answerer
from hiercode.runtime.notices import notice
from hiercode.runtime.permissions import Cap

SURE = 0.5  # the least probability of an answer that is not queued
POSSIBLE = 0.1  # where no label is given, one of this probability may well be missing


class UnsureAnswers:
    """Gathers them batch by batch. --top-k and --back-off change how an answer is shown, and so play no part."""

    def __init__(self, answerer: Answerer, path: Path, reading: Reading) -> None:
        QueueFile.open(path)  # so that a wrong file is refused before any work
        self._path = path
        self._reading = reading
        self._model = answerer.model
        self._plain = Answerer(answerer.model, replace(answerer.asked, back_off=None))
        self._group_fields = group_fields(reading.group_column)
        self._entries: list[Entry] = []

    def add(self, documents: list[Document], features: Matrix) -> None:
        scores = self._model.head.scores(features)
        answers = self._plain.answers_from(scores, features)
        bests = self._model.decision.rank(scores, top_k=1)
        for document, answer, best in zip(documents, answers, bests, strict=True):
            likeliest = answer if answer.scores or not answer.is_known else best
            probability = min(likeliest.probabilities.values(), default=None)
            if reason := self._reason(answer, probability):
                further = {"reason": reason} | dict.fromkeys(self._group_fields, document.group)
                suggested = list(likeliest.scores)
                self._entries.append(Entry(document.id, document.text, suggested, probability, further=further))

    def _reason(self, answer: Answer, probability: float | None) -> str | None:
        """`probability` is that of the answer's weakest label, or else of the best label that it lacks."""
        if not answer.is_known or len(answer.given) < len(answer.scores):
            return DECLINED
        if probability is None:
            return None
        if not answer.scores:
            return UNCERTAIN if probability >= POSSIBLE else None
        if self._plain.cut_off is not None:  # the user has said how sure is sure enough
            return None
        return UNCERTAIN if max(answer.probabilities.values()) < SURE else None

    def save(self, cap: Cap) -> None:
        file = QueueFile.open(self._path)  # anew, as a person may have saved it since
        offered = OfferedTexts(file.texts(), self._reading)
        entries = [entry for entry in self._entries if offered.add(entry.text)]
        file.extend(queue_rows(entries, self._model.hierarchy, ["reason", *self._group_fields]), cap)
        notice(f"{self._path}: added {counted(len(entries), 'text')} for a person to label.")
