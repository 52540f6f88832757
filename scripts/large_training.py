"""`train` with no options on tens of thousands of real classes, on one core: its time, its memory and its ranking."""

from pathlib import Path

import numpy as np
from corpora import DATA
from measuring import hiercode, run_benchmarks

from hiercode.config.schema import Answering, Dataset
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.load import load_corpus
from hiercode.features.folding import comparable
from hiercode.models.modelfile import load_model
from hiercode.models.prediction.answers import Answerer
from hiercode.models.prediction.evaluation import Evaluation
from hiercode.models.summary import recipe_cells

METRICS = ("ndcg_at_5", "ndcg_at_20", "recall_at_20", "micro_f1")
MODEL = Path("large.model")


def titles(corpus: Corpus) -> list[str]:
    return [comparable(text.partition("\n")[0]) for text in corpus.texts]


def measure(folder: Path, training_file: str, test_file: str) -> None:
    subjects = folder / "subjects.csv"
    cost = hiercode("train -j 1 --data", folder / training_file, "--hierarchy", subjects, "--model", MODEL)
    model = load_model(MODEL)
    print("; ".join(filter(None, recipe_cells(model.about.recipe).values())))
    print(f"trains in {cost.seconds:.0f} s and {cost.megabytes:,.0f} MB; the file has {MODEL.stat().st_size >> 20} MB")

    dataset = Dataset(data=folder / training_file, test=folder / test_file, hierarchy=subjects)
    corpus = load_corpus(dataset, multilabel=True)
    test = corpus.take(corpus.is_test)
    known_titles = set(titles(corpus.without_test()))
    has_new_title = np.array([title not in known_titles for title in titles(test)])
    evaluation = Evaluation(Answerer(model, Answering()), test)
    for name, is_counted in (("all", np.ones(len(test))), ("with a new title", has_new_title)):
        weights = is_counted[None].astype(np.float64)
        scores = ", ".join(f"{metric} {evaluation.score(metric, weights)[0]:.4f}" for metric in METRICS)
        print(f"{name}, {int(is_counted.sum()):,} documents: {scores}", flush=True)


def gnd() -> None:
    measure(DATA / "gnd", "train.jsonl.gz", "dev.jsonl.gz")


def finna() -> None:
    measure(DATA / "finna", "train.csv.gz", "test.csv.gz")


if __name__ == "__main__":
    run_benchmarks(__doc__, [gnd, finna])
