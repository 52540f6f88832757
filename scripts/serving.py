"""`hiercode serve` on CLINC150: its speed beside FastAPI around scikit-learn, and a long run with new models."""

import asyncio
import hashlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import joblib
import psutil
from measuring import ONE_THREAD, run_benchmarks
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import hiercode
from hiercode.datasets.named.catalog import data_folder

ROUNDS = 5
REQUESTS_A_ROUND = 600
SOAK_REQUESTS = 100_000
REPLACEMENTS = 10
CLIENTS = 16


class Server(NamedTuple):
    process: psutil.Popen
    port: int


class Speed(NamedTuple):
    requests_a_second: float
    cpu_milliseconds: float  # of the server, for one request


def clinc150(part: str) -> tuple[list[str], list[str]]:
    pairs = json.loads((data_folder() / "clinc150/data_full.json").read_text(encoding="utf-8"))[part]
    return [text for text, _ in pairs], [label for _, label in pairs]


@contextmanager
def started(*arguments: object) -> Iterator[Server]:
    command = [sys.executable, *map(str, arguments)]
    with psutil.Popen(command, env=os.environ | ONE_THREAD, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            address = re.search(r"127\.0\.0\.1:(\d+)", line)
            if not address:
                sys.exit(line + process.stderr.read())
            yield Server(process, int(address[1]))
        finally:
            process.terminate()


def served(model: str):
    return started("-m", "hiercode", "serve", "--port", 0, "--model", model)


def ask(server: Server, texts: list[str], clients: int) -> list[dict | None]:
    """Send each text in a request of its own, over so many connections. A reply other than 200 is None."""
    replies: list[dict | None] = [None] * len(texts)
    waiting = iter(enumerate(texts))

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        for position, text in waiting:
            body = json.dumps({"documents": [text], "top_k": 3}).encode()
            head = "POST /v1/predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
            headers = await reader.readuntil(b"\r\n\r\n")
            content = await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
            if headers.startswith(b"HTTP/1.1 200"):
                replies[position] = json.loads(content)
        writer.close()

    async def all_clients() -> None:
        await asyncio.gather(*(client() for _ in range(clients)))

    asyncio.run(all_clients())
    return replies


def speed_of(server: Server, texts: list[str], clients: int) -> Speed:
    cpu_before = sum(server.process.cpu_times()[:2])
    before = time.perf_counter()
    assert all(ask(server, texts, clients))
    seconds = time.perf_counter() - before
    cpu_seconds = sum(server.process.cpu_times()[:2]) - cpu_before
    return Speed(len(texts) / seconds, 1000 * cpu_seconds / len(texts))


def median(speeds: tuple[Speed, ...]) -> Speed:
    return Speed(*map(statistics.median, zip(*speeds, strict=True)))


def vectoriser(terms: str):
    """Return scikit-learn's nearest to `--terms`, with about as many features."""
    if terms == "words":
        return TfidfVectorizer()
    return make_union(
        TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True, min_df=2),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), sublinear_tf=True, min_df=2),
    )


def speed() -> None:
    """The two servers take turns, so a slow spell of the machine touches both."""
    training = clinc150("train")
    texts = clinc150("test")[0][::7][:REQUESTS_A_ROUND]
    for terms in ("words", "rich"):
        hiercode.train(*training, terms=terms, code="one-vs-rest", scheme="sidf", c=1, jobs=1).save("ours.model")
        pipeline = make_pipeline(vectoriser(terms), LinearSVC(tol=0.1, random_state=0))
        joblib.dump(pipeline.fit(*training), "theirs.joblib")
        with (
            served("ours.model") as our_server,
            started(Path(__file__).with_name("pipeline_server.py"), "theirs.joblib") as their_server,
        ):
            servers = our_server, their_server
            for server in servers:
                ask(server, texts[:50], 1)
            for clients in (1, 4, CLIENTS):
                rounds = [[speed_of(server, texts, clients) for server in servers] for _ in range(ROUNDS)]
                ours, theirs = map(median, zip(*rounds, strict=True))
                print(
                    f"{terms}, {clients} clients: {ours.requests_a_second:.0f} requests a second against "
                    f"{theirs.requests_a_second:.0f} ({ours.requests_a_second / theirs.requests_a_second:.2f} times); "
                    f"{ours.cpu_milliseconds:.2f} ms of CPU a request against {theirs.cpu_milliseconds:.2f} "
                    f"({theirs.cpu_milliseconds / ours.cpu_milliseconds:.2f} times)",
                    flush=True,
                )


def replace_model(number: int) -> None:
    """Put the other of two models in service: by a rename, by a copy in place, or by a link."""
    source = Path(f"{number % 2}.model")
    if number % 3 == 2:  # after a rename, so the file is no link
        shutil.copyfile(source, "served.model")
        return
    if number % 3 == 1:
        shutil.copyfile(source, "next.model")
    else:
        Path("next.model").symlink_to(source)
    Path("next.model").replace("served.model")


def soak() -> None:
    """Each reply must be what the model of its checksum answers in Python."""
    training = clinc150("train")
    texts = clinc150("test")[0]
    expected = {}
    for number, cost in enumerate((1, 0.3)):
        path = Path(f"{number}.model")
        hiercode.train(*training, terms="rich", code="one-vs-rest", scheme="sidf", c=cost, jobs=1).save(path)
        answers = hiercode.load_model(path).answers(texts, top_k=3)
        scores = [[(one.label, one.score) for one in labels] for labels in answers]
        expected[hashlib.sha256(path.read_bytes()).hexdigest()] = dict(zip(texts, scores, strict=True))
    shutil.copyfile("0.model", "served.model")

    stream = cycle(texts)
    outcomes: Counter[str] = Counter()
    with served("served.model") as server:
        ask(server, texts[:1000], CLIENTS)
        print(f"at the start: {server.process.memory_info().rss / 2**20:.0f} MB")
        for number in range(1, REPLACEMENTS + 1):
            replace_model(number)
            asked = list(islice(stream, SOAK_REQUESTS // REPLACEMENTS))
            checksums: Counter[str] = Counter()
            for text, reply in zip(asked, ask(server, asked, CLIENTS), strict=True):
                if reply is None:
                    outcomes["failed"] += 1
                    continue
                given = [(one["label"], one["score"]) for one in reply["results"][0]["labels"]]
                outcomes["right" if given == expected[reply["model"]][text] else "wrong"] += 1
                checksums[reply["model"][:8]] += 1
            megabytes = server.process.memory_info().rss / 2**20
            print(f"replacement {number}: {megabytes:.0f} MB; replies by model {dict(checksums)}", flush=True)
    print(f"{outcomes['right']:,} right, {outcomes['wrong']:,} wrong, {outcomes['failed']:,} failed")


if __name__ == "__main__":
    run_benchmarks(__doc__, [speed, soak])
