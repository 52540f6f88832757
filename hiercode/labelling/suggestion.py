"""`data suggest`: choose the texts of a pool that are most worth labelling.

Until two classes have labels, those are the typical ones: the centres of the pool's clusters. After that they are the
uncertain ones, whose two best classes are closest under a model of the labels so far. These too are spread out by
clustering, as the least certain of all tend to be about one thing.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hiercode.config.schema import ModelOptions
from hiercode.core.arrays import Array
from hiercode.core.errors import counted
from hiercode.datasets.documents.queue import RANDOM, TYPICAL, UNCERTAIN
from hiercode.datasets.labels.classnames import class_texts
from hiercode.datasets.pool import Pool
from hiercode.datasets.rounds import LabelsSoFar
from hiercode.decisions.thresholds import Thresholds
from hiercode.features.source import Documents
from hiercode.heads.head import batches
from hiercode.labelling.queue import Entry, OfferedTexts, group_fields, queue_rows
from hiercode.labelling.spread import central_rows, text_vectors
from hiercode.models.prediction.rows import Rows
from hiercode.runtime.notices import notice
from hiercode.runtime.workers import Workers
from hiercode.selection import cost
from hiercode.selection.fitting import Fitted, fit_recipe
from hiercode.selection.options import encoder_for
from hiercode.selection.plan import search_plan
from hiercode.selection.trainingset import TrainingSet

SHORTLIST = 10  # texts that are clustered for each that is chosen
MAX_CLUSTERED = 20_000  # a larger pool's typical texts are found in a sample, unless the shortlist is longer
MAX_SCORED = 200_000  # likewise for the uncertain ones
_MOST_WAITING = 1000  # that the typical texts keep away from
_TEXTS_AT_ONCE = 10_000


@dataclass(frozen=True)
class SuggestionRequest:
    count: int
    options: ModelOptions
    seed: int
    is_random: bool = False
    force: bool = False


class Candidates(NamedTuple):
    """The texts that may be offered, in a random order in which a text with copies tends to come early."""

    rows: Array  # of the pool: the first copy of each text
    copies: Array  # how many rows have each

    def first(self, count: int) -> "Candidates":
        return Candidates(self.rows[:count], self.copies[:count])


class Round:
    """One round of choosing."""

    def __init__(self, pool: Pool, known: LabelsSoFar, request: SuggestionRequest, workers: Workers) -> None:
        self._pool = pool
        self._known = known
        self._request = request
        self._workers = workers
        self._encoder = encoder_for(known.corpus, request.options)

        candidates = _candidates(pool, OfferedTexts(known.offered, pool.reading), request.seed)
        count = min(request.count, len(candidates.rows))
        if request.is_random:
            self.reason = RANDOM
        else:
            self.reason = UNCERTAIN if len(set(known.corpus.labels)) > 1 else TYPICAL
        self._model = self._fitted() if count and self.reason == UNCERTAIN else None

        if request.is_random or not count:
            self.rows = candidates.rows[:count]
        elif self._model:
            self.rows = self._uncertain(self._model, candidates.first(max(MAX_SCORED, SHORTLIST * count)), count)
        else:
            self.rows = self._typical(candidates.first(max(MAX_CLUSTERED, SHORTLIST * count)), count)
        notice(
            f"{pool.source}: chose {counted(count, f'{self.reason} text')} of {len(candidates.rows):,} that are new, "
            f"with {len(known.corpus):,} labelled so far."
        )

    def queue(self) -> Rows:
        """Return the chosen texts as a queue, with a suggestion for each where there is anything to go by."""
        chosen = [self._pool.documents[row] for row in self.rows]
        groups = group_fields(self._pool.reading.group_column)
        entries = []
        for document in chosen:
            further = {"reason": self.reason} | dict.fromkeys(groups, document.group)
            entries.append(Entry(document.id, document.text, further=further))
        if entries and (model := self._model or self._fitted()):
            features = model.featuriser.transform(self._documents(self.rows))
            rankings = model.decision.rank(model.head.scores(features))
            for row in np.flatnonzero(model.featuriser.are_known(features)):
                probabilities = rankings[row].probabilities
                score = min(probabilities.values(), default=None)
                entries[row] = replace(entries[row], suggested=list(probabilities), score=score)
        return queue_rows(entries, self._known.corpus.hierarchy, ["reason", *groups])

    def _fitted(self) -> Fitted | None:
        """Fit the recipe that `train` starts from. There is none without two classes that have labels or names."""
        corpus = self._known.corpus
        options = self._request.options
        tree = corpus.hierarchy
        names = class_texts((tree.paths[leaf] for leaf in tree.leaves), corpus.descriptions, tree)
        if len(set(corpus.labels)) < 2 and len(names) < 2:
            return None
        training = TrainingSet.of(
            corpus,
            self._request.seed,
            is_multilabel=options.labels == "multi",
            encoder=self._encoder,
            uses_names=True if corpus.reading.has_taxonomy or corpus.descriptions else None,
        ).on(self._workers)
        if not training.shape.classes:
            return None
        recipe = search_plan(options, training.shape, can_validate=False).first
        refusal = cost.estimate(corpus, training, options, recipe, trials=0).refusal
        if refusal and not self._request.force:
            raise refusal
        training.encode()
        return fit_recipe(training, replace(recipe, thresholds=Thresholds(at_least_one=True)))

    def _documents(self, rows: Array, more: list[str] | None = None) -> Documents:
        """Return these texts of the pool, and any `more`, encoded where there is an encoder."""
        texts = [self._pool.documents[row].text for row in rows.tolist()]
        documents = Documents(self._pool.source, texts + (more or []))
        if self._encoder:
            is_long_work = len(rows) > self._request.count
            documents.vectors(self._encoder, self._workers, (lambda: None) if is_long_work else None)
        return documents

    def _typical(self, candidates: Candidates, count: int) -> Array:
        seed = self._request.seed
        waiting = list(dict.fromkeys(self._known.offered))[-_MOST_WAITING:]
        vectors = text_vectors(self._documents(candidates.rows, waiting), self._encoder, seed, self._workers)
        weights = np.append(candidates.copies, np.ones(len(waiting)))
        return candidates.rows[central_rows(vectors, weights, count, seed, len(waiting))]

    def _uncertain(self, model: Fitted, candidates: Candidates, count: int) -> Array:
        """Return the rows of the pool, the least certain first."""
        seed = self._request.seed
        documents = self._documents(candidates.rows)
        shortlist = np.argsort(_leads(model, documents, len(candidates.rows)), kind="stable")[: SHORTLIST * count]
        vectors = text_vectors(documents.take(shortlist), self._encoder, seed, self._workers)
        central = central_rows(vectors, candidates.copies[shortlist], count, seed)
        return candidates.rows[shortlist[np.sort(central)]]


def _candidates(pool: Pool, offered: OfferedTexts, seed: int) -> Candidates:
    first_rows: dict[str, int] = {}
    originals = []  # for each row that may be offered, that of its first copy
    for row, document in enumerate(pool.documents):
        key = offered.key(document.text)
        if key and key not in offered:
            originals.append(first_rows.setdefault(key, row))
    rows, copies = np.unique(np.array(originals, dtype=np.intp), return_counts=True)
    # This is the order in which a shuffle of all rows would first show each text.
    order = np.argsort(np.random.default_rng(seed).exponential(1 / copies), kind="stable")
    return Candidates(rows[order], copies[order])


def _leads(model: Fitted, documents: Documents, count: int) -> Array:
    """Return how far each document's best class leads the next. A lone label leads by its distance from 0."""
    leads = []
    for rows in np.array_split(np.arange(count), 1 + count // _TEXTS_AT_ONCE):
        features = model.featuriser.transform(documents.take(rows))
        for batch in batches(features, len(model.head.tree)):
            margins = model.head.scores(batch, top_k=2).table().margins  # documents × classes
            if margins.shape[1] == 1:
                leads.append(np.abs(margins[:, 0]))
            else:
                second, best = np.partition(margins, -2, axis=1)[:, -2:].T
                leads.append(best - second)
    return np.concatenate(leads)
