"""Servers on a loopback port, in a thread or as the real command, and a client for them."""

import hashlib
import json
import re
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection
from pathlib import Path

import uvicorn
from processes import started

from hiercode.server import launch
from hiercode.server.app import create_app
from hiercode.server.guard import Access
from hiercode.server.listening import listen
from hiercode.server.watching import WatchedModel

STORED = Path(__file__).with_name("stored")
SINGLE = STORED / "format-2/single.model"
MULTI = STORED / "format-2/multi.model"
TEXT = (STORED / "format-1/documents.csv").read_text(encoding="utf-8").splitlines()[1]


@dataclass
class Reply:
    status: int
    headers: Message
    text: str

    @property
    def json(self):
        return json.loads(self.text)


@dataclass
class Client:
    port: int

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=120))

    def request(self, method, path, body=None, headers=None):
        with self.connect() as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def post(self, body, headers=None):
        return self.request("POST", "/v1/predict", body, {"Content-Type": "application/json"} | (headers or {}))

    def predict(self, *documents, **options):
        return self.post(json.dumps({"documents": documents, **options}))

    def metric(self, name):
        return float(re.search(rf"^{re.escape(name)} (.*)", self.get("/metrics").text, re.MULTILINE)[1])


@contextmanager
def in_thread(model, token=None):
    app = create_app(WatchedModel(Path(model)), Access(token, "127.0.0.1"))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, **launch.UVICORN_OPTIONS))
    with listen("127.0.0.1", 0, has_token=False) as listener:
        client = Client(listener.getsockname()[1])
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            assert client.get("/healthz").status == 200
            yield client
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def as_command(model, *flags):
    with started("-m", "hiercode", "serve", "--port", "0", "--model", str(model), *flags) as process:
        line = process.stderr.readline()
        assert line.startswith("Serving"), line
        yield process, Client(int(re.search(r"http://127\.0\.0\.1:(\d+) ", line)[1]))


def checksum(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
