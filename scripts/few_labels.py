"""What unlabelled texts add to `train --encoder minilm`, as accuracy on test sets."""

from dataclasses import replace

import numpy as np
from corpora import splits, tested
from measuring import run_benchmarks

from hiercode.config.schema import ModelOptions
from hiercode.core.arrays import Array
from hiercode.core.hierarchy import Hierarchy
from hiercode.datasets.corpus import Corpus

MINILM = ModelOptions(encoder="minilm")


def class_numbers(corpus: Corpus, tree: Hierarchy) -> Array:
    return np.asarray(tree.rows(corpus.classes))


def drawn(corpus: Corpus, each: int, seed: int) -> Corpus:
    """So many documents of each class."""
    rng = np.random.default_rng(seed)
    classes = class_numbers(corpus, corpus.hierarchy)
    rows = [rng.permutation(np.flatnonzero(classes == one))[:each] for one in np.unique(classes)]
    return corpus.take(np.concatenate(rows))


def compare(title: str, training: Corpus, pool: list[str], test: Corpus, each: int = 0, seeds: int = 1) -> None:
    accuracies = []  # seeds × (without, with)
    for seed in range(seeds):
        labelled = drawn(training, each, seed)
        corpora = labelled, replace(labelled, unlabelled=pool)
        accuracies.append([tested(corpus, test, MINILM, seed)[1]["accuracy"] for corpus in corpora])
    without, with_pool = np.mean(accuracies, axis=0)
    print(
        f"{title}, {each} a class, {seeds} seeds: {without:.4f}; with {len(pool):,} texts {with_pool:.4f}", flush=True
    )


def clinc150() -> None:
    training, test = next(splits("clinc150"))
    for each, seeds in ((0, 5), (1, 2), (5, 2)):
        compare("CLINC150", training, training.texts, test, each, seeds)


def odp() -> None:
    training, test = next(splits("odp71"))
    for each in (0, 5):
        compare("ODP", training, training.texts, test.take(np.arange(0, len(test), 3)), each)


def hard_pools() -> None:
    training, test = next(splits("clinc150"))
    tree = training.hierarchy
    rng = np.random.default_rng(0)

    shares = np.zeros(len(tree))  # of each class's texts, in the pool and in the test set
    shares[rng.permutation(tree.leaves)] = np.minimum(2.5 / np.arange(1, len(tree.leaves) + 1) ** 0.7, 1)
    pool, uneven = (part.take(rng.random(len(part)) < shares[class_numbers(part, tree)]) for part in (training, test))
    compare("Uneven classes", training, pool.texts, uneven)

    kept = rng.permutation(tree.leaves)[:30]
    few, in_scope = (part.take(np.isin(class_numbers(part, tree), kept)) for part in (training, test))
    few = replace(few, hierarchy=Hierarchy.from_paths([tree.paths[row] for row in kept]))
    compare("Four texts in five out of scope", few, training.texts, in_scope)

    compare("A pool of ODP's texts", training, next(splits("odp71"))[0].texts[::3], test)


if __name__ == "__main__":
    run_benchmarks(__doc__, [clinc150, odp, hard_pools])
