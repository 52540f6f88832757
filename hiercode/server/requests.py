"""The body of a request, and its limits, which docs/reference/limits.md lists."""

import asyncio
from typing import Any

import pydantic_core
from fastapi import HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect

from hiercode.core.errors import some, suggest
from hiercode.datasets.ambiguity import excerpt

MAX_BODY_BYTES = 4 * 2**20
MAX_DOCUMENTS = 1000
MAX_CHARACTERS = 200_000  # of a document
MAX_FIELDS = 200  # of a document, with those of its inner objects
MAX_NAME_CHARACTERS = 200
MAX_DEPTH = 8  # of a document's objects and lists
MAX_TOP_K = 1000
MAX_EXPLAIN = 100
MAX_LABELS = 100_000  # documents × top_k
MAX_EXPLAINED_LABELS = 5000
MAX_EXPLAINED_BYTES = 4 * 2**20  # the body × top_k, as a text is read again for each of its labels

_BYTES_WORTH_A_THREAD = 2**16  # checking more than this would hold up other requests
_DOCUMENT_SCHEMA: Any = {
    "anyOf": [{"type": "string", "maxLength": MAX_CHARACTERS}, {"type": "object", "maxProperties": MAX_FIELDS}]
}


class Question(BaseModel):
    """Documents, and how to answer them. The options are those of `hiercode predict`."""

    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        json_schema_extra={"examples": [{"documents": ["my card was declined"], "top_k": 3}]},
    )

    documents: list[Any] = Field(
        max_length=MAX_DOCUMENTS,
        description="Texts, or objects whose fields are joined as in training.",
        json_schema_extra={"items": _DOCUMENT_SCHEMA},
    )
    top_k: int | None = Field(None, ge=1, le=MAX_TOP_K, description="Give so many best classes.")
    precision: float | None = Field(None, gt=0, le=1, description="Answer only where validation supports this.")
    back_off: float | None = Field(None, ge=0, le=1, description="Climb to a parent until this probability.")
    explain: int | None = Field(None, ge=1, le=MAX_EXPLAIN, description="Add so many words that weighed most.")

    @property
    def labels_asked(self) -> int:
        return len(self.documents) * (self.top_k or 1)


async def read_question(request: Request) -> tuple[Question, int]:
    """Return what a request asks, and its body's size. A refusal names the cause, and quotes no text."""
    body = await _read_body(request)
    if len(body) > _BYTES_WORTH_A_THREAD:
        return await asyncio.to_thread(_parse_question, body), len(body)
    return _parse_question(body), len(body)


async def _read_body(request: Request) -> bytes:
    """Return the body, unless its type is wrong or it is too large, which shows before it is all here."""
    # A page of another site can have a browser post a form or plain text, but not JSON.
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise HTTPException(415, "Send the body as JSON, with the header Content-Type: application/json.")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "The body has a Content-Encoding. Send it uncompressed.")
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            _check_size(len(body))
    except ClientDisconnect:
        raise HTTPException(400, "The connection closed before the body was complete.") from None
    return bytes(body)


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"The body is over {MAX_BODY_BYTES:,} bytes, the limit. Send fewer documents at once.")


def _parse_question(body: bytes) -> Question:
    try:
        question = Question.model_validate(_parse_json(body))
    except ValidationError as error:
        raise _refusal_of(error) from None
    for position, document in enumerate(question.documents):
        _check_document(f"documents[{position}]", document)
    _check_work(question, len(body))
    return question


def _parse_json(body: bytes) -> Any:
    try:
        content = body.removeprefix(b"\xef\xbb\xbf")  # the byte order mark that Windows tools write
        return pydantic_core.from_json(content, allow_inf_nan=False, cache_strings=False)
    except ValueError as error:
        cause = str(error)
    if "surrogate" in cause or "hex escape" in cause:
        remedy = "A text has a lone surrogate, which is half of a character. Send whole characters."
    elif "recursion" in cause:
        remedy = f"It is nested too deeply; a document may have {MAX_DEPTH} levels."
    else:
        remedy = "Send JSON in UTF-8, without NaN or Infinity."
    raise HTTPException(400, f"The body is not valid JSON ({cause}). {remedy}")


def _refusal_of(error: ValidationError) -> HTTPException:
    """Pydantic's own message would quote the input."""
    problems = error.errors(include_url=False, include_input=False)
    unknown = [str(problem["loc"][0]) for problem in problems if problem["type"] == "extra_forbidden"]
    if unknown:
        advice = suggest(unknown[0][:MAX_NAME_CHARACTERS], Question.model_fields)
        return HTTPException(422, f"The body has the unknown field {some(map(excerpt, unknown), 3)}. {advice}")
    problem = problems[0]
    if not problem["loc"]:
        return HTTPException(422, 'The body must be an object, as in {"documents": ["a text"]}.')
    if problem["type"] == "too_long":
        return HTTPException(413, f"There are over {MAX_DOCUMENTS:,} documents, the limit. Send fewer at once.")
    return HTTPException(422, f"{problem['loc'][0]}: {problem['msg']}.")


def _check_document(place: str, document: Any) -> None:
    if isinstance(document, str):
        characters = len(document)
    elif isinstance(document, dict):
        characters = _record_characters(place, document)
    else:
        raise HTTPException(422, f"{place} must be a text or an object.")
    if characters > MAX_CHARACTERS:
        raise HTTPException(
            413, f"{place} has {characters:,} characters, and the limit is {MAX_CHARACTERS:,}. Send its start."
        )


def _record_characters(place: str, record: dict[str, Any]) -> int:
    """Count the characters of a record's texts, level by level, and refuse one that is too deep or too wide."""
    characters = 0
    fields = 0
    level: list[Any] = [record]
    for _ in range(MAX_DEPTH):
        values: list[Any] = []
        for container in level:
            if isinstance(container, list):
                values += container
                continue
            fields += max(len(container), 1)
            if fields > MAX_FIELDS:
                raise HTTPException(413, f"{place} has over {MAX_FIELDS} fields, the limit. Send only its texts.")
            if any(len(name) > MAX_NAME_CHARACTERS for name in container):
                raise HTTPException(413, f"{place} has a field's name of over {MAX_NAME_CHARACTERS} characters.")
            values += container.values()
        characters += sum(len(value) if isinstance(value, str) else 1 for value in values)
        level = [value for value in values if isinstance(value, dict | list)]
        if not level:
            return characters
    raise HTTPException(413, f"{place} is nested over {MAX_DEPTH} levels deep, the limit. Send only its texts.")


def _check_work(question: Question, body_bytes: int) -> None:
    remedy = "Send fewer documents at once, or lower top_k."
    most_labels = MAX_EXPLAINED_LABELS if question.explain else MAX_LABELS
    if question.labels_asked > most_labels:
        limit = f"the limit with explain is {most_labels:,}" if question.explain else f"the limit is {most_labels:,}"
        raise HTTPException(413, f"The documents times top_k are {question.labels_asked:,}, and {limit}. {remedy}")
    if question.explain and body_bytes * (question.top_k or 1) > MAX_EXPLAINED_BYTES:
        raise HTTPException(
            413, f"The body's bytes times top_k are over {MAX_EXPLAINED_BYTES:,}, the limit with explain. {remedy}"
        )
