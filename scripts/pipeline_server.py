"""The baseline of scripts/serving.py: FastAPI around a scikit-learn pipeline, with the request and reply of `serve`.

python scripts/pipeline_server.py PIPELINE.joblib
"""

import sys

import joblib
import numpy as np
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from scipy.special import softmax

from hiercode.server.listening import listen, url_of

pipeline = joblib.load(sys.argv[1])
classes = pipeline.classes_.tolist()
app = FastAPI()


class Question(BaseModel):
    documents: list[str]
    top_k: int = 1


class Label(BaseModel):
    label: str
    class_id: str
    class_name: str
    score: float
    probability: float


class Result(BaseModel):
    labels: list[Label]


class Prediction(BaseModel):
    model: str
    results: list[Result]


# With a plain `def`, FastAPI would hand each request to a thread, which is slower.
@app.post("/v1/predict")
async def predict(question: Question) -> Prediction:
    margins = pipeline.decision_function(question.documents)
    probabilities = softmax(margins, axis=1)
    results = []
    for row, best in enumerate(np.argsort(-margins, axis=1)[:, : question.top_k]):
        labels = []
        for column in best:
            name = classes[column]
            share = probabilities[row, column]
            labels.append(Label(label=name, class_id=name, class_name=name, score=share, probability=share))
        results.append(Result(labels=labels))
    return Prediction(model="pipeline", results=results)


listener = listen("127.0.0.1", 0, has_token=False)
print(f"Serving at {url_of(listener)}", file=sys.stderr, flush=True)
config = uvicorn.Config(app, http="h11", access_log=False, log_level="error", proxy_headers=False)
uvicorn.Server(config).run([listener])
