"""Speed and memory, each beside its baseline in the same run. Use an otherwise idle machine."""

import math
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from time import process_time
from unittest import mock

import numpy as np
from corpora import CLINC_FLAGS, splits
from measuring import Cost, generate_corpus, generate_paths, hiercode, python, run_benchmarks, side_by_side, timed
from plain_tuning import grid_search_of_one_fold
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from hiercode import BoosTexter, BpMLL, CodingMatrixClassifier, WeightedBinaryRelevance, load_model
from hiercode.cli import main as run_in_process
from hiercode.coding import space
from hiercode.coding.ballots import Ballots, cast_ballots
from hiercode.coding.properties import describe_columns
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import ClassPath, Hierarchy, overlaps
from hiercode.datasets.named.catalog import data_folder
from hiercode.experiments.matrices import scoring
from hiercode.features.matrices import document_frequencies, frequent_terms
from hiercode.runs import stages
from hiercode.runtime.files import read_csv
from hiercode.runtime.stopping import Stopper
from hiercode.runtime.workers import Workers

Election = tuple[Hierarchy, Array, Array, list[ClassPath]]
FOUR_LEAVES = "{Science: [Math, Physics], Computers: [Programming, Software]}"
SIX_LEAVES = "{Science: [Math, Physics, Biology], Sports: [Golf, Tennis], Health: }"
EIGHT_LEAVES = "{Science: [Math, Physics, Biology, Astronomy], Sports: [Golf, Tennis, Soccer, Hockey]}"


def election(flags: str, out: Path | None = None) -> Election:
    """The tree, the columns, the decision values and the true classes of a real run."""
    out = out or Path(tempfile.mkdtemp(dir="."))
    hiercode(f"enumerate --m 1 --no-select {flags} --out {out}")
    columns, votes = read_csv(out / "columns.csv"), read_csv(out / "votes.csv")
    classes, truths = ([tuple(row.pop("class").split("/")[1:]) for row in rows] for rows in (columns, votes))
    code = np.array([list(map(int, row.values())) for row in columns], dtype=np.int8)
    decisions = np.array([[float(row[name]) for name in columns[0]] for row in votes])
    return Hierarchy(tuple(classes)), code, decisions, truths


def batched_numpy(cast: Election, m: int, count: int = 20_000, batch: int = 100) -> Callable[[], object]:
    """The baseline: matmul, argmax and a table look-up, in float32 and in batches that fit the cache."""
    tree, code, decisions, truths = cast
    shared, union = overlaps(truths, tree.paths)
    gains, documents = (shared / union).astype(np.float32), np.arange(len(truths))
    votes, columns = np.where(decisions.T > 0, 1, -1).astype(np.float32), code.T.astype(np.float32)
    matrices = space.draw_matrices(code.shape[1], m, count, np.random.default_rng(0))

    def score() -> None:
        for chosen in np.split(matrices, count // batch):
            gains[documents, (votes[chosen].transpose(0, 2, 1) @ columns[chosen]).argmax(axis=2)].mean(axis=1)

    return score


def enumeration(ballots: Ballots, m: int, jobs: int = 1, properties: bool = False) -> Callable[[], object]:
    """All that `enumerate` does for one size: units, tallies, merging and checkpoints."""
    blank = np.full(ballots.code.shape[1], 0.5)
    columns = describe_columns(ballots.code, blank, blank, blank) if properties else None

    def run() -> object:
        return scoring.Scoring(ballots, m, 10, columns).enumerate(
            stages.Stages(Path(tempfile.mkdtemp(dir=".")), Workers(jobs), Stopper()), "bench"
        )

    return run


def against_numpy(title: str, cast: Election, m: int, count: int, ours: Callable[[], object]) -> None:
    ours()
    baseline, seconds = side_by_side(batched_numpy(cast, m), ours, rounds=5, clock=process_time)
    rate, baseline_rate = count / seconds / 1e6, 20_000 / baseline / 1e6
    print(f"{title}: {rate:.1f} million matrices a second; NumPy {baseline_rate:.3f}; {rate / baseline_rate:.0f} times")


def random_blocks(title: str, cast: Election, sizes: range, blocks: int = 30) -> None:
    """For spaces that take too long to cover several times."""
    ballots = cast_ballots(*cast, "first")
    everything = [(m, block) for m in sizes for block in space.blocks(cast[1].shape[1], m)]
    drawn = [everything[at] for at in np.random.default_rng(0).permutation(len(everything))[:blocks]]
    units = [partial(scoring._score_blocks, scoring.Scoring(ballots, m, 10), [block]) for m, block in drawn]
    count = sum(block.heads * block.tails for _, block in drawn)
    middle = sizes[(len(sizes) - 1) // 2]
    against_numpy(f"{blocks} random blocks of {title}", cast, middle, count, lambda: [unit() for unit in units])


def kernel() -> None:
    cast = election("--config odp7")
    ballots = cast_ballots(*cast, "first")
    against_numpy("odp7, m = 8, one core", cast, 8, math.comb(36, 8), enumeration(ballots, 8))

    random_blocks("the whole space", cast, range(1, 37))

    enumeration(ballots, 3, properties=True)()
    one, two, described = side_by_side(*(enumeration(ballots, 8, *how) for how in ((1,), (2,), (1, True))), rounds=5)
    print(f"two cores: {one / two:.2f} times one; with properties: {one / described:.2f} of the rate")
    peaks = [hiercode(f"enumerate --config odp7 --m {m} --no-select --out m{m}").megabytes for m in (8, 10)]
    print(f"peak memory: {peaks[0]:.0f} MB at m = 8, {peaks[1]:.0f} MB at m = 10 (8.4 times the matrices)")


def odp_flags(topics: str, train: int = 100, test: int = 100, svm: str = "{}") -> str:
    sizes = f"train_per_class: {train}, test_per_class: {test}"
    dataset = f"{{corpus: odp, topics: {topics}, {sizes}}}"
    Path("c.yaml").write_text(f"dataset: {dataset}\nfeatures: {{counts: sublinear}}\nsvm: {svm}")
    return "--config c.yaml"


def shapes() -> None:
    cast = election(odp_flags(SIX_LEAVES))
    columns = cast[1].shape[1]
    title = f"{len(cast[0])} classes of uneven depth, {columns} columns, m = 3"
    against_numpy(title, cast, 3, math.comb(columns, 3), enumeration(cast_ballots(*cast, "first"), 3))
    random_blocks("the same at m = 4", cast, range(4, 5))
    random_blocks("the same at m = 5", cast, range(5, 6), blocks=8)

    cast = election(odp_flags(EIGHT_LEAVES, svm="{solver: lanes, tolerance: 0.1}"))
    random_blocks(f"eight leaves, {cast[1].shape[1]} columns, m = 3", cast, range(3, 4))

    tree, code, decisions, truths = election(odp_flags(FOUR_LEAVES, 90, 400))
    few, many = (cast_ballots(tree, code, decisions[::step], truths[::step], "first") for step in (10, 1))
    enumeration(many, 3)()
    small, large = side_by_side(enumeration(few, 7), enumeration(many, 7), clock=process_time)
    print(f"2,400 test documents against 240: {large / small:.1f} times the time")


def votes() -> None:
    for title, flags, sizes in [("odp7", "--config odp7", (8,)), ("six-leaves", odp_flags(SIX_LEAVES), (3, 4, 5))]:
        cast = election(f"{flags} --votes weighted", Path(title))
        weights = np.array([int(row["weight"]) for row in read_csv(Path(title, "weights.csv"))])
        for m in sizes:
            blocks = list(space.blocks(len(weights), m))
            drawn = [blocks[at] for at in np.random.default_rng(0).permutation(len(blocks))[: 4 if m == 5 else 90]]
            scorings = [scoring.Scoring(cast_ballots(*cast, "first", own), m, 10) for own in (None, weights)]
            calls = [partial(scoring._score_blocks, one, drawn) for one in scorings]
            plain, weighted = side_by_side(*calls, clock=process_time)
            print(f"weighted votes on {title}, m = {m}: {plain / weighted:.2f} of the plain rate")


def solver() -> None:
    """Whole calls of `fit`, at the estimators' tolerance, in CPU time. Of TIB-SID's labels it takes every 16th."""
    svm = LinearSVC(tol=0.1, dual=True, random_state=0)
    for name in ("odp71", "clinc150", "cooking", "tib-sid"):
        corpus = next(splits(name))[0]
        if corpus.is_multilabel:
            step = 16 if name == "tib-sid" else 1
            labels = corpus.label_matrix(sorted(corpus.label_sizes())[::step]).toarray()
            ours, theirs = WeightedBinaryRelevance(scheme=None), OneVsRestClassifier(svm)
        else:
            labels = corpus.hierarchy.rows(corpus.classes)
            ours, theirs = CodingMatrixClassifier(code="one-vs-rest"), svm
        features = TfidfVectorizer().fit_transform(corpus.texts)
        ours.fit(features, labels)  # loads the compiled solver
        fits = (partial(one.fit, features, labels) for one in (ours, theirs))
        lanes, liblinear = side_by_side(*fits, clock=process_time)
        print(f"one-vs-rest on {name}: {lanes:.3f} s; LinearSVC {liblinear:.2f} s; {liblinear / lanes:.1f} times")


def solver_with_avx2() -> None:
    if platform.machine() == "x86_64":
        haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "", "NUMBA_CACHE_DIR": str(Path.cwd())}
        subprocess.run([sys.executable, __file__, "solver"], env=os.environ | haswell, check=True)


def timing_svms(line: str, *more: object) -> tuple[Cost, float]:
    """A command's cost on one core, start-up included, and the share of its time spent fitting SVMs."""
    cost = python(Path(__file__).with_name("time_svms.py"), "fitting.txt", *line.split(), *more, "--jobs", 1, "-q")
    return cost, float(Path("fitting.txt").read_text()) / cost.seconds


def weight() -> None:
    one = hiercode("weight --config reuters --scheme rrfl --jobs 1").seconds
    plain = python(Path(__file__).with_name("plain_weight.py"), 10).seconds
    print(f"weight --scheme rrfl: {one:.1f} s on one core; plain scikit-learn {plain:.0f} s; {plain / one:.1f} times")


def tuning() -> None:
    """In CPU time. The baseline does a twelfth of the work, and its imports and reading are not counted."""
    costs = [0.1, 0.3, 1, 3, 10, 30, 100]
    before = os.times()
    hiercode("weight --config reuters --subset First9 --repeats 1 --jobs 1 --tune-c", ",".join(map(str, costs)))
    after = os.times()
    ours = after.children_user + after.children_system - before.children_user - before.children_system
    plain = 12 * timed(grid_search_of_one_fold(costs), process_time)
    print(f"weight --tune-c: {ours:.1f} s on one core; GridSearchCV {plain:.0f} s; {plain / ours:.1f} times")


def formula() -> None:
    lines = [["weight --config reuters --jobs 1 --force --scheme", one] for one in ("rf", "log2(2 + a / max(1, c))")]
    named, written = np.median(
        [[hiercode(*line, "--out", at).seconds for at, line in enumerate(lines)] for _ in range(5)], axis=0
    )
    print(f"weight with rf: {named:.1f} s; as a formula {written:.1f} s; {written / named:.2f} times")


def rivals() -> None:
    training = next(splits("reuters"))[0]
    counts = CountVectorizer(stop_words="english").fit_transform(training.texts)
    features = normalize(counts[:, frequent_terms(document_frequencies(counts), limit=686)])
    labels = training.label_matrix(sorted(training.label_sizes())).toarray()
    BpMLL(epochs=1).fit(features, labels)  # loads the compiled loop
    estimators = OneVsRestClassifier(LinearSVC(dual=True, random_state=0)), BoosTexter(1000), BpMLL(100)
    svm, boosting, network = side_by_side(*(partial(one.fit, features, labels) for one in estimators), rounds=5)
    print(f"a fold of First9: LinearSVC {svm:.2f} s; BoosTexter {boosting:.1f} s, {boosting / svm:.0f} times; ", end="")
    print(f"Bp-MLL {network:.1f} s, {network / svm:.0f} times")


def cores() -> None:
    for schemes in ("idf,rf,rfl,rrfl", "rrfl"):
        line, rounds = f"weight --config reuters --scheme {schemes} --force --out {schemes}", []
        for _ in range(3):
            one, share = timing_svms(line)
            rounds.append((one.seconds, share, one.seconds / hiercode(f"{line} --jobs 2").seconds))
        seconds, share, gain = np.median(rounds, axis=0)
        print(f"weight, {schemes}: {seconds:.1f} s on one core, {share:.0%} fitting SVMs; two cores {gain:.2f} times")
    cost, share = timing_svms("train --model m", *CLINC_FLAGS)
    print(f"train on CLINC150: {cost.seconds:.1f} s on one core, {share:.0%} fitting SVMs")


def scale() -> None:
    script = (
        "import sys, pathlib; from hiercode.config.schema import Dataset;"
        "from hiercode.datasets.load import load_corpus; from hiercode.features.tfidf import TfIdf;"
        "sys.argv[1:] and TfIdf().count(load_corpus(Dataset(data=pathlib.Path(sys.argv[1])), False).documents())"
    )
    inputs = [[], *([generate_corpus(Path(f"{size}.csv"), size, 5, 5)] for size in (30_000, 300_000))]
    idle, small, large = np.median([[python("-c", script, *given) for given in inputs] for _ in range(5)], axis=0)
    time, memory = (large - idle) / (small - idle)
    print(f"300,000 documents against 30,000, less start-up: {time:.1f} times the time, {memory:.1f} times the memory")
    cooking = hiercode(
        "weight --scheme rrfl --repeats 1 --jobs 1 --data", data_folder() / "cooking/cooking.stackexchange.txt"
    )
    print(f"weight on the 736 cooking labels: {cooking.seconds:.0f} s, {cooking.megabytes:.0f} MB")


def many_classes() -> None:
    """The recipe is fixed too, as the search spends more on a corpus that is small enough."""
    for flags in ("", "--terms words --scheme sidf --c 1 --code tree"):
        costs = []
        for classes in (3000, 30_000):
            data = generate_paths(Path(f"{classes}.csv"), 10 * classes, classes)
            costs.append(hiercode(f"train --jobs 1 --model {classes} {flags} --data", data))
            print(f"train {flags} on {classes:,} classes: {costs[-1].seconds:.0f} s, {costs[-1].megabytes:.0f} MB")
        print(f"ten times the classes and documents: {costs[1].seconds / costs[0].seconds:.1f} times the time")
    texts = [row["text"] for row in read_csv(Path("3000.csv"))[:5000]]
    models = [load_model(str(classes)) for classes in (3000, 30_000)]
    few, many = side_by_side(*(partial(model.predict, texts) for model in models))
    print(f"predicting 5,000 texts among ten times the classes: {many / few:.1f} times the time")


def checkpoints() -> None:
    saving, write = [], stages.write_arrays
    with mock.patch.object(stages, "write_arrays", lambda *given: saving.append(timed(partial(write, *given)))):
        line = "enumerate --config odp7 --m 1-10 --no-select --quiet --out saved"
        seconds = timed(lambda: run_in_process(line.split()))
    print(f"checkpoints: {len(saving)} saves, {sum(saving) / seconds:.2%} of {seconds:.0f} s")
    again, imports = hiercode(line).seconds, python("-c", "import sklearn.svm").seconds
    print(f"a rerun with nothing to do: {again:.2f} s; importing scikit-learn alone: {imports:.2f} s")


def dask() -> None:
    from distributed import Client

    line = "enumerate --config odp7 --m 13 --no-select --force"
    worker = ["worker", "--nthreads", "1", "--no-nanny"]
    common = "--host 127.0.0.1 --scheduler-file scheduler.json --no-dashboard --dashboard-address 127.0.0.1:0"
    with ExitStack() as stack:
        for role in (["scheduler", "--port", "0"], worker, worker):
            command = [sys.executable, "-m", "dask", *role, *common.split()]
            stack.callback(stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL)).terminate)
        with Client(scheduler_file="scheduler.json") as client:
            client.wait_for_workers(2, timeout=100)
            address = client.scheduler_info()["address"]
        hiercode(f"enumerate --config demo --m 5 --scheduler {address} --out warm-up")  # time a cluster that is up
        rounds = [[hiercode(f"{line} {where}") for where in ("--jobs 2", f"--scheduler {address}")] for _ in range(3)]
    (local, megabytes), (cluster, _) = np.median(rounds, axis=0)
    print(f"peak memory at m = 13: {megabytes:.0f} MB")
    print(f"two local jobs {local:.0f} s; two Dask workers {cluster:.0f} s; {local / cluster:.0%} of the speed")


if __name__ == "__main__":
    run_benchmarks(
        __doc__,
        [
            kernel,
            shapes,
            votes,
            solver,
            solver_with_avx2,
            weight,
            tuning,
            formula,
            rivals,
            cores,
            scale,
            many_classes,
            checkpoints,
            dask,
        ],
    )
