"""What an encoder and class names add to `train`, on test sets, and how fast texts are encoded."""

import json
import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from corpora import DATA, METRICS, splits, tested
from measuring import hiercode, run_benchmarks, side_by_side
from trust import out_of_scope_declined

from hiercode.config.schema import ModelOptions
from hiercode.features.encoders.encoding import encode
from hiercode.features.encoders.files import Encoder
from hiercode.runtime.workers import Workers

KINDS = {
    "terms": ModelOptions(),
    "--names": ModelOptions(names=True),
    "--encoder minilm": ModelOptions(encoder="minilm"),
}


def clinc150(encoder: str = "minilm") -> None:
    training, test = next(splits("clinc150"))
    model, metrics = tested(training, test, ModelOptions(encoder=encoder))
    shown = ", ".join(f"{name} {metrics[name]:.4f}" for name in ("jaccard", "accuracy", "calibration_error"))
    print(f"{encoder}: {shown}; oos_test declined {out_of_scope_declined(model, test):.3f}", flush=True)


def larger_encoder() -> None:
    clinc150("sentence-transformers/all-mpnet-base-v2")


def few_texts() -> None:
    training, test = next(splits("clinc150"))
    classes = training.hierarchy.rows(training.classes)
    for count in (5, 1):
        for title, asked in KINDS.items():
            accuracies = []
            for seed in range(5):
                rng = np.random.default_rng(seed)
                rows = [rng.permutation(np.flatnonzero(classes == one))[:count] for one in np.unique(classes)]
                accuracies.append(tested(training.take(np.concatenate(rows)), test, asked, seed)[1]["accuracy"])
            print(f"{count} a class, {title}: accuracy {np.mean(accuracies):.4f} over five draws", flush=True)
    names_alone = tested(training.take(np.zeros(0, dtype=int)), test, KINDS["--encoder minilm"])[1]
    print(f"names alone: accuracy {names_alone['accuracy']:.4f}")


def other_corpora() -> None:
    for name, metric in METRICS.items():
        seeds, found = 5 if name == "odp-paths" else 1, []
        for title, asked in KINDS.items():
            if title != "--names" or seeds > 1:
                options = replace(asked, metric=metric)
                scores = [tested(*next(splits(name, seed)), options, seed)[1][metric] for seed in range(seeds)]
                found.append(f"{title} {np.mean(scores):.4f}")
        print(f"{name}, {metric}: {'; '.join(found)}", flush=True)


def rate() -> None:
    import torch
    from sentence_transformers import SentenceTransformer

    os.environ["HIERCODE_CACHE_MB"] = "0"
    torch.set_num_threads(1)
    ours, theirs = Encoder.open("minilm"), SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    theirs.max_seq_length = 128
    for name in ("clinc150", "odp71"):
        texts = list(dict.fromkeys(next(splits(name))[0].texts[::9]))[:1500]
        calls = partial(encode, ours, texts, Workers(1)), partial(theirs.encode, texts)
        difference = np.abs(calls[0]() - calls[1]()).max()
        rates = len(texts) / np.array(side_by_side(*calls))
        print(
            f"{name}: {rates[0]:.0f} texts a second; sentence-transformers {rates[1]:.0f}; {rates[0] / rates[1]:.2f} "
            f"times; vectors differ by {difference:.0e}"
        )

    hiercode("train --encoder minilm --model m --hierarchy", DATA / "clinc150/domains.json")
    texts = [text for text, _ in json.loads((DATA / "clinc150/data_full.json").read_bytes())["train"]]
    for copies in (1, 4):  # with the cache off, each copy is encoded anew
        Path("texts.txt").write_text("\n".join(texts * copies), encoding="utf-8")
        cost = hiercode("predict --model m --format lines --data texts.txt")
        print(f"predict on {copies * len(texts):,} texts: {cost.megabytes:.0f} MB")
    del os.environ["HIERCODE_CACHE_MB"]


if __name__ == "__main__":
    run_benchmarks(__doc__, [clinc150, larger_encoder, few_texts, other_corpora, rate])
