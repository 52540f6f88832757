"""The routes."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import pydantic_core
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse

from hiercode import __version__
from hiercode.server import replies
from hiercode.server.answering import Answering
from hiercode.server.guard import HEALTH, Access, Guard
from hiercode.server.metrics import MEDIA_TYPE, Metrics
from hiercode.server.requests import Question, read_question
from hiercode.server.watching import Served, WatchedModel

_REFUSALS = {
    400: "The body is not valid JSON",
    401: "The token is missing or wrong",
    403: "No token is set, and the Host header is not local",
    413: "The request is past a limit",
    415: "The body is not sent as application/json",
    422: "A field is wrong, or the model cannot do what is asked",
}


class _Description:
    """A reply that depends on the model alone. It may take seconds, so it is made in a thread, once for a model."""

    def __init__(self, describe: Callable[[Served], Any]) -> None:
        self._describe = describe
        self._lock = asyncio.Lock()
        self._checksum = ""
        self._content = b""

    async def reply(self, served: Served) -> Response:
        async with self._lock:
            if served.checksum != self._checksum:
                self._content = pydantic_core.to_json(await asyncio.to_thread(self._describe, served))
                self._checksum = served.checksum
            return Response(self._content, media_type="application/json")


def create_app(watched: WatchedModel, access: Access) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with watched.watching():
            yield

    app = FastAPI(
        title="hiercode",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,  # these two pages would load scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    metrics = Metrics(watched)
    answering = Answering()
    model_summary = _Description(replies.model_summary)
    taxonomy = _Description(replies.taxonomy)
    guarded = _refusals(401, 403)
    question_schema = {"required": True, "content": {"application/json": {"schema": Question.model_json_schema()}}}

    # The body is read here, as FastAPI's own reading has no limit in every version, and its errors quote the input.
    @app.post(
        "/v1/predict",
        response_model=replies.Prediction,
        responses=_refusals(*_REFUSALS),
        openapi_extra={"requestBody": question_schema},
    )
    async def predict(request: Request) -> Response:
        """Give each document its labels."""
        question, body_bytes = await read_question(request)
        served = watched.current
        results = await answering.results(served, question, body_bytes)
        metrics.count_documents(results)
        return _json(replies.Prediction(model=served.checksum, results=results))

    @app.get("/v1/model", response_model=replies.ModelSummary, responses=guarded)
    async def model() -> Response:
        """Describe the model in service."""
        return await model_summary.reply(watched.current)

    @app.get("/v1/classes", response_model=replies.Taxonomy, responses=guarded)
    async def classes() -> Response:
        """List the classes of the model's taxonomy."""
        return await taxonomy.reply(watched.current)

    @app.api_route(HEALTH, methods=["HEAD"], include_in_schema=False)
    @app.get(HEALTH, response_model=replies.Health)
    async def health() -> Response:
        """Tell that a model is ready to answer. This needs no token."""
        return _json(replies.Health(status="ok"))

    @app.get("/metrics", name="metrics", response_class=PlainTextResponse, responses=guarded)
    async def show_metrics() -> Response:
        """Give the counts of all workers, in Prometheus's format."""
        return Response(metrics.text(), media_type=MEDIA_TYPE)

    schema = app.openapi()  # which FastAPI keeps
    if access.token:
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
        schema["paths"][HEALTH]["get"]["security"] = []
    app.add_middleware(Guard, access=access, metrics=metrics, routes=frozenset([*schema["paths"], "/openapi.json"]))
    return app


def _refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {"application/json": {"schema": replies.REFUSAL_SCHEMA}}
    return {status: {"description": _REFUSALS[status], "content": content} for status in statuses}


def _json(reply: Any) -> Response:
    return Response(pydantic_core.to_json(reply), media_type="application/json")
