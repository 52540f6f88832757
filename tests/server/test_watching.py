"""Taking up a new model, and keeping the old one."""

import gc
import shutil
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from processes import wait_until
from servers import MULTI, SINGLE, STORED, TEXT, checksum, in_thread

from hiercode import load_model
from hiercode.server import watching
from hiercode.server.log import start_log
from hiercode.server.watching import WatchedModel

SERVED = Path("served.model")


def rename(source):
    shutil.copyfile(source, "next.model")
    Path("next.model").replace(SERVED)


def copy_in_place(source):
    shutil.copyfile(source, SERVED)


def link(source):
    Path("next.model").symlink_to(shutil.copyfile(source, source.name))
    Path("next.model").replace(SERVED)


def flip_a_byte():
    content = bytearray(MULTI.read_bytes())
    content[len(content) // 2] ^= 0xFF
    SERVED.write_bytes(content)


MISHAPS = {
    "half written": (lambda: SERVED.write_bytes(MULTI.read_bytes()[:2000]), "damaged"),
    "empty": (lambda: SERVED.write_bytes(b""), "damaged"),
    "a wrong byte": (flip_a_byte, "damaged"),
    "gone": (SERVED.unlink, "does not exist"),
    "of features": (lambda: rename(STORED / "format-2/wide.model"), "ready-made features"),
}


@pytest.fixture
def watched():
    rename(SINGLE)
    return WatchedModel(SERVED)


def look_often(watched):
    for _ in range(4):
        watched.look()


@pytest.mark.parametrize("mishap", MISHAPS)
def test_a_bad_file_leaves_the_old_model_and_is_told_of_once(watched, capsys, monkeypatch, mishap):
    start_log(quiet=False)
    monkeypatch.setattr(watching, "SECONDS_BETWEEN_TRIES", 0)
    spoil, cause = MISHAPS[mishap]
    spoil()
    look_often(watched)
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and f"{checksum(SINGLE)} stays in service" in line
    assert watched.is_stale and watched.current.checksum == checksum(SINGLE)

    rename(MULTI)
    look_often(watched)
    assert capsys.readouterr().err == f"Took up served.model, with the checksum {checksum(MULTI)}.\n"
    assert not watched.is_stale and watched.current.classifier.is_multilabel


def test_a_file_that_is_still_growing_is_left_alone(watched, capsys):
    start_log(quiet=True)
    content = MULTI.read_bytes()
    for end in range(0, len(content), 500):
        SERVED.write_bytes(content[:end])
        watched.look()
    SERVED.write_bytes(content)
    look_often(watched)
    assert watched.current.checksum == checksum(MULTI) and not capsys.readouterr().err


def test_the_same_content_is_not_loaded_again(watched):
    before = watched.current
    rename(SINGLE)
    look_often(watched)
    assert watched.current is before


def test_the_checksum_is_of_the_model_that_was_read(monkeypatch):
    rename(SINGLE)
    open_model = watching.open_model
    with monkeypatch.context() as patch:
        patch.setattr(watching, "open_model", lambda *given: rename(MULTI) or open_model(*given))
        watched = WatchedModel(SERVED)
    assert (watched.current.checksum, watched.current.classifier.is_multilabel) == (checksum(SINGLE), False)
    look_often(watched)
    assert watched.current.checksum == checksum(MULTI)


def test_an_old_model_is_let_go(watched):
    old = weakref.ref(watched.current.model.head)
    rename(MULTI)
    look_often(watched)
    gc.collect()
    assert old() is None


def test_a_model_is_warm_before_it_is_in_service(watched):
    assert all("_columns" in vars(vocabulary) for vocabulary in watched.current.model.featuriser.vocabularies)


def test_no_request_fails_while_the_model_is_replaced_in_each_way(monkeypatch):
    monkeypatch.setattr(watching, "SECONDS_BETWEEN_LOOKS", 0.01)
    scores = {checksum(path): load_model(path).answers([TEXT], top_k=1)[0][0].score for path in (SINGLE, MULTI)}
    assert len(set(scores.values())) == 2
    rename(SINGLE)
    stop = threading.Event()

    def keep_asking():
        seen = set()
        while not stop.is_set():
            reply = client.predict(TEXT, top_k=1).json
            assert reply["results"][0]["labels"][0]["score"] == scores[reply["model"]]
            seen.add(reply["model"])
        return seen

    with in_thread(SERVED) as client, ThreadPoolExecutor() as threads:
        askers = [threads.submit(keep_asking) for _ in range(2)]
        try:
            for replace, source in ((rename, MULTI), (copy_in_place, SINGLE), (link, MULTI), (link, SINGLE)):
                replace(source)
                wait_until(lambda wanted=checksum(source): client.get("/v1/model").json["model"] == wanted)  # noqa: B008
        finally:
            stop.set()
        assert set().union(*(asker.result() for asker in askers)) == set(scores)
