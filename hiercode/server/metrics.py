"""What /metrics shows, in Prometheus's format. No label's value comes from a request."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from hiercode.server.replies import Result
from hiercode.server.settings import METRICS_VARIABLE
from hiercode.server.watching import WatchedModel

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self, watched: WatchedModel) -> None:
        self._watched = watched
        own = CollectorRegistry()
        self._requests = Counter("hiercode_requests", "Requests.", ["route", "status"], registry=own)
        self._seconds = Histogram(
            "hiercode_request_seconds", "Time to reply.", ["route"], buckets=_SECONDS, registry=own
        )
        documents = Counter("hiercode_documents", "Documents, by whether they got a label.", ["outcome"], registry=own)
        self._answered = documents.labels("answered")
        self._declined = documents.labels("declined")

        self._shown = own
        if METRICS_VARIABLE in os.environ:  # each worker then counts in a file there, and any can add them up
            self._shown = CollectorRegistry()
            MultiProcessCollector(self._shown)
        self._shown.register(self)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_documents(self, results: list[Result]) -> None:
        for result in results:
            counter = self._answered if result["labels"] else self._declined
            counter.inc()

    def collect(self) -> list[GaugeMetricFamily]:
        """Return the state of the model, which the registry asks for whenever it is shown."""
        info = GaugeMetricFamily("hiercode_model_info", "The model in service.", labels=["checksum"])
        info.add_metric([self._watched.current.checksum], 1)
        is_stale = int(self._watched.is_stale)
        stale = GaugeMetricFamily("hiercode_model_stale", "1 while the model's file is refused.", value=is_stale)
        return [info, stale]

    def text(self) -> bytes:
        return generate_latest(self._shown)
