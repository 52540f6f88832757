"""Where and when a request is answered, so that it holds up the others least.

Most of the time for one short text goes into calls of NumPy and SciPy that would take no longer for twenty. So small
requests that arrive in the same turn of the event loop are answered as one batch. None waits for others to come, and
a document's answer never depends on its batch.
"""

import asyncio
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from hiercode.features.encoded import Encoded
from hiercode.server import replies
from hiercode.server.replies import Result
from hiercode.server.requests import Question
from hiercode.server.watching import Served

# A request within these takes a few milliseconds.
_SMALL_BYTES = 8192
_SMALL_DOCUMENTS = 16
_SMALL_LABELS = 200
_THREADS_FOR_SMALL = 4


@dataclass
class _Batch:
    """Requests that differ only in their documents."""

    served: Served
    questions: list[Question] = field(default_factory=list)
    results: "asyncio.Task[list[list[Result]]] | None" = None  # for each question


class Answering:
    def __init__(self) -> None:
        self._open: dict[Hashable, _Batch] = {}
        # More threads for large requests would only take Python's lock from the event loop.
        self._for_large = ThreadPoolExecutor(1)
        self._for_small = ThreadPoolExecutor(_THREADS_FOR_SMALL)

    async def results(self, served: Served, question: Question, body_bytes: int) -> list[Result]:
        has_few_labels = len(question.documents) <= _SMALL_DOCUMENTS and question.labels_asked <= _SMALL_LABELS
        if body_bytes > _SMALL_BYTES or not has_few_labels:
            return await asyncio.wrap_future(self._for_large.submit(replies.results, served, question))
        if question.explain or isinstance(served.model.featuriser, Encoded):  # slow even for a short text
            return await asyncio.wrap_future(self._for_small.submit(replies.results, served, question))
        if any(map(_is_nested, question.documents)):  # its inner fields would be read along with other requests'
            return replies.results(served, question)
        return await self._in_batch(served, question)

    async def _in_batch(self, served: Served, question: Question) -> list[Result]:
        # Whether records are refused depends on the fields that they have between them.
        fields = frozenset(tuple(one) for one in question.documents if isinstance(one, dict))
        key = served.checksum, question.top_k, question.precision, question.back_off, fields
        batch = self._open.setdefault(key, _Batch(served))
        position = len(batch.questions)
        batch.questions.append(question)
        if batch.results is None:
            batch.results = asyncio.create_task(self._close(key))  # which starts in the loop's next turn
        try:
            return (await batch.results)[position]
        except Exception:  # perhaps for another's documents
            return replies.results(served, question)

    async def _close(self, key: Hashable) -> list[list[Result]]:
        batch = self._open.pop(key)
        documents = list(chain.from_iterable(question.documents for question in batch.questions))
        together = batch.questions[0].model_copy(update={"documents": documents})
        results = iter(replies.results(batch.served, together))
        return [list(islice(results, len(question.documents))) for question in batch.questions]


def _is_nested(document: str | dict[str, Any]) -> bool:
    return isinstance(document, dict) and any(isinstance(value, dict | list) for value in document.values())
