"""The command: how it starts, refuses to, and stops."""

import json
import os
import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest
from conftest import write
from processes import finish, wait_for_end, wait_until
from servers import MULTI, SINGLE, STORED, TEXT, as_command, checksum
from tiny_encoders import tiny

import hiercode


@pytest.fixture(autouse=True)
def surroundings(monkeypatch):
    monkeypatch.delenv("HIERCODE_TOKEN", raising=False)
    monkeypatch.setenv("HIERCODE_CACHE_MB", "10")  # and it is put back, whatever the command sets


@pytest.fixture
def bound(monkeypatch):
    """The addresses that the command tries to bind. None is bound."""
    addresses = []

    def refuse(address, **options):
        addresses.append(address[0])
        raise OSError(0, "Not in a test")

    monkeypatch.setattr(socket, "create_server", refuse)
    return addresses


@pytest.mark.parametrize("host", ["0.0.0.0", "0", "::", "192.0.2.1"])
@pytest.mark.parametrize("token", [None, "", " \n"])
def test_another_address_needs_a_token(cli, monkeypatch, bound, host, token):
    if token is not None:
        monkeypatch.setenv("HIERCODE_TOKEN", token)
    assert "Set HIERCODE_TOKEN" in cli("serve --model", SINGLE, "--host", host, status=2).err
    assert not bound


def test_the_default_is_loopback_and_a_token_allows_others(cli, monkeypatch, bound):
    cli("serve --model", SINGLE, status=1)
    monkeypatch.setenv("HIERCODE_TOKEN", "s3cret")
    assert "Cannot listen on 192.0.2.1" in cli("serve --host 192.0.2.1 --model", SINGLE, status=1).err
    assert bound == ["127.0.0.1", "192.0.2.1"]


def test_a_token_that_cannot_be_sent_is_refused_and_not_shown(cli, monkeypatch, bound):
    monkeypatch.setenv("HIERCODE_TOKEN", "s3crét")
    message = cli("serve --model", SINGLE, status=2).err
    assert "printable ASCII" in message and "s3cr" not in message


def test_a_taken_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        (line,) = cli(f"serve --port {port} --model", SINGLE, status=1).err.splitlines()
    assert f"Port {port} of 127.0.0.1 is taken" in line


@pytest.mark.parametrize(
    ("model", "cause"),
    [("gone.model", "does not exist"), ("cut.model", "damaged"), (STORED / "format-2/wide.model", "ready-made")],
)
def test_a_model_that_cannot_be_served_gives_one_line(cli, model, cause):
    write("cut.model", SINGLE.read_bytes()[:999])
    (line,) = cli("serve --port 0 --model", model, status=1).err.splitlines()
    assert cause in line


@pytest.mark.parametrize("module", ["fastapi", "uvicorn", "prometheus_client"])
def test_the_missing_extra_is_named(cli, monkeypatch, bound, module):
    monkeypatch.setitem(sys.modules, module, None)
    assert "pip install '.[serve]'" in cli("serve --model", SINGLE, status=1).err


@pytest.mark.slow
def test_it_leaves_no_text_or_token_behind_and_finishes_a_request_at_sigterm(monkeypatch):
    hiercode.train(["red", "red red", "blue", "blue ?"], list("aabb"), encoder=tiny(), terms="none").save("tiny.model")
    cache = Path(os.environ["HIERCODE_CACHE"])
    shutil.rmtree(cache)
    monkeypatch.setenv("HIERCODE_TOKEN", "s3cret\n")
    headers = {"Authorization": "Bearer s3cret", "Content-Type": "application/json"}
    body = json.dumps({"documents": ["blue private", {"private": "red"}]}).encode()
    with as_command("tiny.model") as (process, client), client.connect() as connection:
        assert client.post(body).status == client.get("/private?s3cret").status == 401
        assert client.post(body[:-1], headers).status == 400
        connection.request("POST", "/v1/predict", body[:9], headers | {"Content-Length": str(len(body))})
        assert client.post(body, headers).status == 200  # by now the other request has begun too
        process.terminate()
        wait_until(lambda: all(one.status != "LISTEN" for one in process.net_connections()))
        connection.send(body[9:])
        results = json.load(connection.getresponse())["results"]
        assert [result["labels"][0]["label"] for result in results] == ["b", "a"]
        assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == 0
    assert not cache.exists()


@pytest.mark.slow
def test_workers_share_their_counts_and_all_take_up_a_model(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    shutil.copyfile(SINGLE, "served.model")
    with as_command("served.model", "--workers", "2") as (process, client):
        workers = [child for child in process.children() if "--multiprocessing-fork" in child.cmdline()]
        assert len(workers) == 2
        asked = []

        def model_from_each_worker():
            for other in workers:
                other.suspend()
                try:
                    asked.append(client.predict(TEXT).json["model"])
                finally:
                    other.resume()
            return set(asked[-2:])

        assert model_from_each_worker() == {checksum(SINGLE)}
        write("served.model", b"no model")
        assert "stays in service" in process.stderr.readline()
        assert model_from_each_worker() == {checksum(SINGLE)}
        shutil.copyfile(MULTI, "served.model")
        assert process.stderr.readline().startswith("Took up")
        wait_until(lambda: model_from_each_worker() == {checksum(MULTI)})
        assert client.metric('hiercode_requests_total{route="/v1/predict",status="200"}') == len(asked)
        process.send_signal(signal.SIGTERM)
        assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == 0
    wait_for_end(workers)
    assert not list(tmp_path.glob("hiercode-serve-*"))


@pytest.mark.slow
def test_workers_end_when_their_parent_is_killed(monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with as_command(SINGLE, "--workers", "2") as (process, _):
        children = process.children()
    wait_for_end(children)


@pytest.mark.slow
def test_workers_without_a_model_give_one_line():
    status, said = finish("serve --port 0 --workers 2 --model gone.model")
    assert (status, said) == (1, "Error: gone.model does not exist. Check the path.\n")
