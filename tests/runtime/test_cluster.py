"""A real Dask scheduler and workers, on loopback."""

import json
import logging
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from conftest import csv_files, write, write_documents
from processes import WEIGHT, hiercode, started, wait_for_progress, wait_until

import hiercode as package
from hiercode.core.errors import HiercodeError
from hiercode.runtime import cluster
from hiercode.runtime.workers import Workers

LOCAL = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
TASKS = """
import os, time
def process(seconds, unit):
    time.sleep(seconds)
    return os.getpid()
def read(_, path):
    return open(path).read()
def die(fatal, unit):
    return os._exit(1) if unit == fatal else unit
"""


class Cluster:
    def __init__(self, stack):
        # The scheduler picks its own port, as another socket could take one that was picked for it.
        self._stack, announcement = stack, write("scheduler.json", "").resolve()
        scheduler = self._start("scheduler", "--host", "127.0.0.1", "--port", "0", "--scheduler-file", announcement)
        wait_until(lambda: scheduler.poll() is not None or announcement.read_text())
        assert scheduler.poll() is None, scheduler.stderr.read()
        self.address = json.loads(announcement.read_text())["address"]

    def _start(self, *arguments, folder="elsewhere"):
        environment = os.environ | {"DASK_LOGGING__DISTRIBUTED": "critical"}
        return self._stack.enter_context(started("-m", "dask", *arguments, *LOCAL, cwd=folder, env=environment))

    def add_worker(self, *flags, threads=1, folder="elsewhere"):
        flags = ("--host", "127.0.0.1", "--nthreads", str(threads), "--no-nanny", *flags)
        return self._start("worker", self.address, *flags, folder=folder)

    def wait_for_workers(self, count):
        from distributed import Client

        with Client(self.address) as client:
            client.wait_for_workers(count, timeout=100)


@pytest.fixture
def dask(monkeypatch):
    monkeypatch.syspath_prepend(write("elsewhere/tasks.py", TASKS).parent.resolve())
    with ExitStack() as stack:
        yield Cluster(stack)


def test_a_model_from_a_cluster_is_the_same(cli, dask):
    dask.add_worker(threads=2)
    for name, where in (("here", "--jobs 1"), ("there", f"--scheduler {dask.address}")):
        cli(f"train --config demo --terms words --c 1 --model {name} {where}")
    assert Path("here").read_bytes() == Path("there").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["--scheme sidf", "--scheme rf --names"])
def test_a_label_tree_is_the_same_in_threads_and_on_a_cluster(cli, dask, flags):
    """One class has so many children that they are clustered, and each parent has several blocks of SVMs."""
    leaves = [f"wide/c{number}" for number in range(300)] + [f"top{number}/leaf" for number in range(20)]
    write_documents(labels=[f"{leaf}|{leaves[at - 1]}" for at, leaf in enumerate(leaves)], each=3)
    dask.add_worker(threads=2)
    for name, where in (("here", "--jobs 1"), ("threads", "--jobs 2"), ("there", f"--scheduler {dask.address}")):
        cli(f"train --data data.csv --code tree --terms words --c 1 {flags} --model {name} {where}")
    assert Path("here").read_bytes() == Path("threads").read_bytes() == Path("there").read_bytes()


@pytest.mark.slow
def test_a_code_of_the_users_gives_the_same_on_processes_and_on_a_cluster(cli, dask):
    write("study/designs.py", "def some(task, turn):\n    return [[1, -1], [-1, 1], [turn, turn], [-turn, -turn]]")
    method = "{code: 'designs:some', tune: {code_parameters.turn: [1, -1]}}"
    write("study/s.yaml", f"dataset: {{data: d.csv}}\nmethods: {{own: {method}}}")
    write_documents("study/d.csv", noise=30)
    dask.add_worker(threads=2)
    for name, where in (("here", "--jobs 1"), ("apart", "--jobs 2"), ("there", f"--scheduler {dask.address}")):
        cli(f"compare study/s.yaml --repeats 1 --out {name} {where}")
    assert csv_files("here") == csv_files("apart") == csv_files("there")


@pytest.mark.slow
def test_workers_encode(cli, dask, pretrained):
    pretrained("minilm")
    write_documents("d.csv")
    dask.add_worker(threads=2)
    for name, where in (("here", "--jobs 1"), ("there", f"--scheduler {dask.address}")):
        cli("cache --clear")
        cli(f"train --data d.csv --terms none --c 1 --encoder minilm --model {name} {where}")
    assert Path("here").read_bytes() == Path("there").read_bytes()


@pytest.mark.slow
def test_an_unreachable_scheduler(cli, closed_port):
    assert "No Dask scheduler answers" in cli(f"enumerate --scheduler tcp://127.0.0.1:{closed_port}", status=1).err


@pytest.mark.slow
def test_a_cluster_gives_the_same_files_even_when_a_worker_dies(cli, dask):
    dask.add_worker(threads=2)
    doomed = dask.add_worker(threads=2)
    write("own.py", "def factor(t):\n    return 1 + t.a\n")
    write("study.yaml", "datasets: [{config: demo}]\nmethods: {svm: {}, own: {scheme: 'own:factor'}}\nrepeats: 1")
    lines = [
        "enumerate --config demo --m 1-5 --properties",
        "sample --config demo --n 999 --solver lanes",
        "search --config demo --m 4 --budget 999",
        "search --config demo --m 4 --budget 999 --space paper",
        "weight --config demo --repeats 2 --solver lanes --baseline boostexter --baseline-repeats 1",
        "weight --config demo --repeats 1 --solver lanes --scheme idf,rrfl --tune-c 0.1,1,10",
        "compare study.yaml",
        WEIGHT,
    ]
    for number, line in enumerate(lines):
        cli(f"{line} --out local{number} --jobs 1")
    for number, line in enumerate(lines):
        with hiercode(f"{line} --out cluster{number} --scheduler {dask.address} --quiet") as process:
            if line == WEIGHT:
                wait_for_progress(process, f"cluster{number}")
                doomed.kill()
                assert process.poll() is None
            assert process.communicate(timeout=200) == ("", "")
        assert csv_files(f"cluster{number}") == csv_files(f"local{number}")


def test_one_thread_gets_the_work_and_a_late_worker_shares_it(dask):
    import tasks

    first = dask.add_worker()
    results = Workers(scheduler=dask.address).run(tasks.process, 0.05, dict.fromkeys(range(2000)), 0)
    assert next(results)[1] == first.pid
    late = dask.add_worker()
    assert next(pid for _, pid in results if pid != first.pid) == late.pid
    results.close()


@pytest.mark.parametrize(("workers", "message"), [(5, "The unit 'fatal' killed 4 workers"), (1, "has no workers")])
def test_a_unit_that_keeps_killing_its_workers(dask, monkeypatch, workers, message):
    import tasks

    for _ in range(workers):
        dask.add_worker()
    dask.wait_for_workers(workers)
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 3)
    with pytest.raises(HiercodeError, match=message):
        list(Workers(scheduler=dask.address).run(tasks.die, 0, {"fatal": 0}, 0))


@pytest.mark.parametrize("change", ["number", "code", "layout"])
def test_a_worker_with_another_version_is_refused_by_name(cli, dask, change):
    import tasks

    other = Path(
        shutil.copytree(Path(package.__file__).parent, "other/hiercode", ignore=shutil.ignore_patterns("__pyc*"))
    )
    if change == "layout":
        shutil.rmtree(other / "runtime")
        write(other / "runtime.py", "")
    else:
        with (other / "__init__.py").open("a") as source:
            source.write("__version__ = '0.0.1'\n" if change == "number" else "# edited\n")
    dask.add_worker()
    results = Workers(scheduler=dask.address).run(tasks.process, 0.05, dict.fromkeys(range(2000)), 0)
    next(results)
    dask.add_worker("--name", "stale", folder="other")
    with pytest.raises(HiercodeError, match=r"'stale' at tcp://127\.0\.0\.1:\d+ has \d"):
        list(results)
    assert "'stale'" in cli(f"enumerate --config demo --m 2 --out o --scheduler {dask.address}", status=1).err
    assert not list(Path("o").rglob("*.npz"))


def test_a_units_own_error_is_not_a_lost_scheduler(dask):
    import tasks

    dask.add_worker()
    level = logging.getLogger("asyncio").level
    with pytest.raises(FileNotFoundError, match=r"absent\.txt"):
        list(Workers(scheduler=dask.address).run(tasks.read, None, {"unit": "absent.txt"}, 0))
    assert logging.getLogger("asyncio").level == level != logging.CRITICAL
