"""Run by peers.py in PECOS's own environment: fit XR-Linear with its defaults to saved matrices, and predict."""

import sys
import time
from pathlib import Path

from pecos.xmc import Indexer, LabelEmbeddingFactory
from pecos.xmc.xlinear.model import XLinearModel
from scipy import sparse

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    features, labels, test = (sparse.load_npz(folder / f"{name}.npz") for name in ("features", "labels", "test"))
    started = time.perf_counter()
    clusters = Indexer.gen(LabelEmbeddingFactory.create(labels, features, method="pifa", threads=1), threads=1)
    model = XLinearModel.train(features, labels, C=clusters, threads=1)
    fitting = time.perf_counter() - started
    model.save(str(folder / "model"))
    model = XLinearModel.load(str(folder / "model"), is_predict_only=True)  # its fast form
    started = time.perf_counter()
    scores = model.predict(test, only_topk=32, threads=1)
    print(fitting, time.perf_counter() - started)
    sparse.save_npz(folder / "scores.npz", scores)
