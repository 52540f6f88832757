"""The routes, and what they refuse."""

import json
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import SINGLE, STORED, TEXT, checksum, in_thread

from hiercode.models.classifier import Classifier
from hiercode.server import requests
from hiercode.server.log import start_log
from hiercode.server.requests import MAX_BODY_BYTES, MAX_CHARACTERS, MAX_DEPTH, MAX_DOCUMENTS, MAX_FIELDS

SECRET = "zq-private-words"
ROUTES = ["/v1/model", "/v1/classes", "/metrics", "/openapi.json"]


@pytest.fixture(scope="module")
def client():
    with in_thread(SINGLE) as client:
        yield client


def body(*documents, **options):
    return json.dumps({"documents": documents, **options})


def nested(levels):
    return {"text": TEXT} if levels == 1 else {"text": TEXT, "inner": nested(levels - 1)}


BAD_BODIES = {
    "empty": ("", 400, "not valid JSON"),
    "cut off": (body(SECRET)[:-3], 400, "not valid JSON"),
    "not UTF-8": (b'{"documents": ["caf\xe9"]}', 400, "UTF-8"),
    "NaN": (body(SECRET, precision=float("nan")), 400, "NaN"),
    "NaN in a record": (body({"text": float("nan")}), 400, "NaN"),
    "overflow": ('{"documents": [], "back_off": 1e999}', 422, "back_off"),
    "first half": (body(SECRET + "\ud83d"), 400, "lone surrogate"),
    "second half": (body({"\ude00": SECRET}), 400, "lone surrogate"),
    "endless nesting": ("[" * 100_000, 400, "nested too deeply"),
    "a list": (json.dumps([SECRET]), 422, "must be an object"),
    "no documents": ("{}", 422, "documents: Field required"),
    "one text": (json.dumps({"documents": SECRET}), 422, "documents: .* list"),
    "mistyped": (body(SECRET, topk=2), 422, "'topk'. Did you mean 'top_k'"),
    "a text as a field": (json.dumps({"a" * 10_000: 1}), 422, "unknown field"),
    "a number": (body(SECRET, 5), 422, r"documents\[1\] must be a text or an object"),
    "null": (body(None), 422, r"documents\[0\]"),
    "no text field": (body({"p": SECRET, "q": SECRET}), 422, "which field holds the text.*'p', 'q'"),
    "top_k 0": (body(SECRET, top_k=0), 422, "top_k: .* 1"),
    "top_k huge": (body(SECRET, top_k=10**30), 422, "top_k: .* 1000"),
    "top_k as text": (body(SECRET, top_k="2"), 422, "top_k: .* integer"),
    "explain true": (body(SECRET, explain=True), 422, "explain: .* integer"),
    "per cent": (body(SECRET, precision=95), 422, "precision: .* 1"),
    "out of reach": (body(SECRET, precision=1), 422, "No cut-off reaches"),
    "both": (body(SECRET, top_k=2, back_off=0.5), 422, "back_off gives one class, so it cannot go with top_k"),
    "many documents": (body(*[SECRET] * (MAX_DOCUMENTS + 1)), 413, "1,000 documents"),
    "long text": (body(SECRET * MAX_CHARACTERS, top_k=1)[: MAX_CHARACTERS + 99] + '"]}', 413, "limit is 200,000"),
    "long together": (body({"title": "a" * MAX_CHARACTERS, "body": [SECRET]}), 413, "limit is 200,000"),
    "deep": (body(nested(MAX_DEPTH + 1)), 413, "nested over 8"),
    "wide": (body(dict.fromkeys(map(str, range(MAX_FIELDS + 1)), SECRET)), 413, "over 200 fields"),
    "long name": (body({SECRET * 99: ""}), 413, "name of over 200"),
    "many labels": (body(*[SECRET] * 101, top_k=1000), 413, "limit is 100,000"),
    "many explanations": (body(*[SECRET] * 6, top_k=1000, explain=1), 413, "with explain is 5,000"),
    "long explanations": (body(SECRET * 999, top_k=1000, explain=1), 413, "limit with explain"),
    "large body": (body(SECRET) + " " * MAX_BODY_BYTES, 413, "4,194,304 bytes"),
}


@pytest.mark.parametrize("case", BAD_BODIES)
def test_a_bad_request_is_told_its_cause_and_not_its_text(client, case):
    content, status, cause = BAD_BODIES[case]
    reply = client.post(content)
    assert reply.status == status
    assert re.search(cause, reply.json["detail"]), reply.text
    assert SECRET not in reply.text and len(reply.text) < 300


def test_a_request_at_the_limits_is_answered(client):
    wide = {"text": TEXT} | dict.fromkeys(map("f{}".format, range(MAX_FIELDS - 1)))
    documents = [TEXT.ljust(MAX_CHARACTERS), nested(MAX_DEPTH), wide, *[TEXT + "\0😀"] * (MAX_DOCUMENTS - 3)]
    results = client.post(body(*documents).ljust(MAX_BODY_BYTES)).json["results"]
    assert len(results) == MAX_DOCUMENTS and all(result["labels"] for result in results)


def test_ordinary_oddities_are_answered(client):
    assert client.predict().json["results"] == []
    assert client.predict("", {}, {"text": None}, top_k=None).json["results"] == [{"labels": []}] * 3
    with_mark = b"\xef\xbb\xbf" + body(TEXT).encode()
    assert client.post(with_mark, {"Content-Type": "Application/JSON; charset=utf-8"}).text == client.predict(TEXT).text
    assert client.post(iter([body(TEXT).encode()])).text == client.predict(TEXT).text  # in chunks
    offering_http_2 = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}
    assert client.post(body(TEXT), offering_http_2).text == client.predict(TEXT).text


# The names that the readers of files know, as of a queue or a labelling tool's export.
NAMES = st.sampled_from(
    [
        *("text", "Text", " text", "title", "body", "tokens", "id", "label", "suggested", "", "1", "text.text"),
        *("data", "annotations", "result", "value", "choices", "from_name", "annotation_id", "annotator"),
    ]
)
VALUES = st.recursive(
    st.sampled_from([TEXT, "", "['a', 'b']", 1, 0.5, True, None]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)
TASKS = st.fixed_dictionaries(
    {"data": st.dictionaries(NAMES, VALUES, max_size=2), "annotations": VALUES}, optional={"id": VALUES}
)


@settings(max_examples=150)
@given(st.lists(st.dictionaries(NAMES, VALUES, max_size=4) | TASKS, max_size=3))
def test_any_records_get_a_result_each_or_a_refusal(client, records):
    reply = client.predict(*records)
    assert reply.status in (413, 422) or len(reply.json["results"]) == len(records)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_large_body_is_refused_before_its_end(client, is_chunked):
    with client.connect() as connection:
        connection.putrequest("POST", "/v1/predict")
        connection.putheader("Content-Type", "application/json")
        connection.putheader(*(("Transfer-Encoding", "chunked") if is_chunked else ("Content-Length", str(10**12))))
        connection.endheaders()
        if is_chunked:
            connection.send(b"%x\r\n" % 10**9 + b" " * (MAX_BODY_BYTES + 1))
        assert connection.getresponse().status == 413


def test_endless_headers_are_refused(client):
    with socket.create_connection(("127.0.0.1", client.port), timeout=60) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nX-Note: ".ljust(2**16 + 1, b"a"))
        assert connection.recv(99).startswith(b"HTTP/1.1 4")


def test_the_limits_are_those_of_the_manual():
    page = (Path(__file__).parents[2] / "docs/reference/limits.md").read_text(encoding="utf-8")
    stated = set(re.findall(r"\d[\d,]*\b", page.partition("## Requests")[2].partition("\n## ")[0]))
    limits = [value for name, value in vars(requests).items() if name.startswith("MAX_")]
    assert {f"{limit:,}" for limit in limits} <= stated


@pytest.mark.parametrize("media_type", ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data", ""])
def test_what_a_page_could_post_is_refused(client, media_type):
    assert client.post(body(TEXT), {"Content-Type": media_type}).status == 415


def test_no_other_site_is_let_in(client):
    asking = {"Origin": "https://example.org", "Access-Control-Request-Method": "POST"}
    for reply in (client.request("OPTIONS", "/v1/predict", headers=asking), client.get("/v1/model", asking)):
        assert not any(name.lower().startswith("access-control") for name in reply.headers)
    assert client.get("/docs").status == client.get("/redoc").status == 404


@pytest.mark.parametrize("route", ROUTES)
def test_without_a_token_only_local_names_are_answered(client, route):
    for host in ("localhost", "LOCALHOST:80", "127.0.0.1:8000", "[::1]", "[::1]:8000"):
        assert client.get(route, {"Host": host}).status == 200
    for host in ("example.org", "localhost.example.org:8000", "127.0.0.1.example.org", "192.0.2.1", ""):
        assert client.get(route, {"Host": host}).status == 403


def test_a_token_guards_all_but_health():
    with in_thread(SINGLE, token="s3cret") as client:
        for wrong in ("", "Bearer", "Bearer s3cre", "Bearer s3crett", "Basic s3cret", "s3cret", "Bearer s3crét"):
            headers = {"Authorization": wrong} if wrong else {}
            refusals = [client.post(body(TEXT), headers), *(client.get(route, headers) for route in [*ROUTES, "/x"])]
            assert {(reply.status, reply.headers["WWW-Authenticate"]) for reply in refusals} == {(401, "Bearer")}
        right = {"Authorization": "bearer s3cret", "Host": "example.org"}
        assert client.post(body(TEXT), right).status == 200
        assert all(client.get(route, right).status == 200 for route in ROUTES)
        assert client.get("/healthz").json == {"status": "ok"}
        assert client.request("HEAD", "/healthz").status == 200


def test_the_model_and_its_classes_are_described(cli):
    path = STORED / "format-3/paths.model"
    with in_thread(path) as client:
        model = client.get("/v1/model").json
        taxonomy = client.get("/v1/classes").json
    assert model["model"] == taxonomy["model"] == checksum(path)
    assert model["summary"] == cli("inspect", path).out.splitlines()
    classes = {one["id"]: one for one in taxonomy["classes"]}
    assert (classes["N"]["parents"], classes["N"]["description"]) == (["H", "T"], "a glow for a nursery")
    assert sum(one["is_trained"] for one in classes.values()) == model["classes"]


def test_metrics_count_requests_and_documents_under_fixed_names():
    with in_thread(SINGLE) as client:
        client.predict(TEXT, TEXT, "")
        client.predict(5)
        client.get(f"/{SECRET}")
        assert client.metric('hiercode_requests_total{route="/v1/predict",status="200"}') == 1
        assert client.metric('hiercode_requests_total{route="/v1/predict",status="422"}') == 1
        assert client.metric('hiercode_requests_total{route="other",status="404"}') == 1
        assert client.metric('hiercode_request_seconds_count{route="/v1/predict"}') == 2
        assert client.metric('hiercode_documents_total{outcome="answered"}') == 2
        assert client.metric('hiercode_documents_total{outcome="declined"}') == 1
        assert client.metric(f'hiercode_model_info{{checksum="{checksum(SINGLE)}"}}') == 1
        assert SECRET not in client.get("/metrics").text


def test_a_large_request_holds_up_neither_health_nor_small_ones(client, monkeypatch):
    has_begun = threading.Event()
    may_end = threading.Event()
    answers = Classifier.answers

    def held(self, documents, **options):
        if len(documents) > 1:
            has_begun.set()
            assert may_end.wait(60)
        return answers(self, documents, **options)

    monkeypatch.setattr(Classifier, "answers", held)
    with ThreadPoolExecutor() as threads:
        large = threads.submit(client.predict, *[TEXT] * 100)
        assert has_begun.wait(60)
        assert client.get("/healthz").status == client.predict(TEXT).status == 200
        assert not large.done()
        may_end.set()
        assert large.result().status == 200


@pytest.mark.parametrize("count", [1, 100])
def test_a_fault_is_logged_without_the_text(client, monkeypatch, capsys, caplog, count):
    start_log(quiet=False)
    monkeypatch.setattr(Classifier, "answers", lambda _, documents, **options: int(documents[0]))
    reply = client.predict(*[SECRET] * count)
    logged = capsys.readouterr().err + caplog.text
    assert reply.status == 500 and "ValueError" in logged and "replies.py" in logged
    assert SECRET not in logged + reply.text
