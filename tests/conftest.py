import csv
import io
import os
import random
import socket
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from hiercode.cli import main
from hiercode.core.errors import HiercodeError
from hiercode.core.folds import Folds
from hiercode.core.metrics import label_mask
from hiercode.features.encoders.files import Encoder

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

REAL_DATA = Path(os.environ["HIERCODE_DATA"]).resolve() if os.environ.get("HIERCODE_DATA") else None
LEAVES = ("fruit/apple", "fruit/pear", "tool/saw", "tool/drill")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test runs in its own folder, with no corpus installed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HIERCODE_DATA", str(tmp_path / "corpora"))
    monkeypatch.setattr(sys, "path", list(sys.path))  # naming a module adds its folder
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("HIERCODE_CACHE", str(tmp_path.with_name(f"{tmp_path.name}-cache")))


@pytest.fixture
def real(monkeypatch):
    """Finds a file among the real corpora. Its absence is a skip, but in CI a failure."""

    def find(name):
        if REAL_DATA is None or not (REAL_DATA / name).exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not under $HIERCODE_DATA")
        monkeypatch.setenv("HIERCODE_DATA", str(REAL_DATA))
        return REAL_DATA / name

    return find


@pytest.fixture
def pretrained(monkeypatch):
    """Finds an encoder, on this disk or on the hub. Its absence is a skip, but in CI a failure."""

    def find(name):
        with monkeypatch.context() as outside:
            outside.delenv("no_proxy")
            try:
                return Encoder.open(name)
            except HiercodeError as error:
                (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))

    return find


@pytest.fixture
def closed_port():
    """A loopback port that refuses connections. It stays bound, so that no other test's server gets it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out)))

    @property
    def metrics(self):
        return {row["metric"]: float(row["value"]) for row in self.rows}


@pytest.fixture
def cli(capsys):
    """Runs a command line, split at spaces, and checks its exit status."""

    def run(line, *more, status=0):
        ran = Ran(main([*line.split(), *map(str, more)]), *capsys.readouterr())
        assert ran.status == status, ran.err
        assert "fault in hiercode" not in ran.err
        return ran

    return run


def rows_of(path):
    with Path(path).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def csv_files(folder):
    files = {path.name: path.read_bytes() for path in Path(folder).glob("*.csv")}
    assert files
    return files


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_rows(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return name


def documents(labels=LEAVES, each=12, seed=0, noise=3):
    """(text, label) pairs in which each part of a label has words of its own."""
    rng = random.Random(seed)

    def words(label):
        parts = [part for own in label.split("|") for part in (*own.split("/")[:-1], own)]
        return [f"w{part.encode().hex()}{letter}" for part in parts for letter in "abc"]

    every_word = [word for label in labels for word in words(label)]
    return [
        (" ".join(rng.choices(words(label), k=9) + rng.choices(every_word, k=noise)), label)
        for _ in range(each)
        for label in labels
    ]


def write_documents(name="data.csv", *arguments, **options):
    stream = io.StringIO()
    csv.writer(stream).writerows([("text", "label"), *documents(*arguments, **options)])
    return write(name, stream.getvalue())


def folds_of(label_sets, repeats):
    """Repeats × documents: the fold that `weight` and `compare` test each document in, where none has a copy."""
    labels = label_mask(label_sets, sorted({label for labels in label_sets for label in labels}))
    assigned = np.empty((repeats, len(label_sets)), dtype=int)
    for fold in Folds.repeated(labels, np.arange(len(label_sets)), 0, 3, repeats):
        assigned[fold.repeat, fold.test] = fold.number
    return assigned
