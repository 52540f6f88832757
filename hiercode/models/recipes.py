"""A recipe for a model, and the short list of changes to it that `train` tries.

No one recipe wins on every corpus. Starting from scikit-learn's defaults, each step changes one thing
and is kept if it scores better. Steps that do not depend on costly features come first.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from hiercode.config.schema import RecipeOptions
from hiercode.datasets.corpus import Corpus
from hiercode.features.matrices import Counting
from hiercode.features.source import FeatureSource, ReadyMade
from hiercode.features.terms import TermKind
from hiercode.features.tfidf import TfIdf
from hiercode.learning.svm import DEFAULT_SVM, SolverName, Svm
from hiercode.weighting.schemes import Scheme

IDF = "sidf"
TERM_KINDS: dict[str, tuple[TermKind, ...]] = {"words": ("words",), "rich": ("phrases", "characters")}
MAX_TERMS = 2**18
Change = dict[str, Any]  # new values for some of a recipe's fields


@dataclass(frozen=True)
class Recipe:
    """The defaults are scikit-learn's: one-vs-rest on the tf-idf of single words."""

    terms: str = "words"  # a key of TERM_KINDS, or "given" for ready-made features
    counting: Counting = "raw"
    lead_weight: int = 1
    scheme: str | None = IDF
    c: float = 1.0
    code: str = "one-vs-rest"  # or a file's name
    m: int | None = None
    solver: SolverName = "lanes"

    @property
    def svm(self) -> Svm:
        return replace(DEFAULT_SVM, c=self.c, solver=self.solver)

    @property
    def _has_shared_idf(self) -> bool:
        """idf is the same for every SVM, so it is applied once, before each kind of term is normalised."""
        return self.terms in TERM_KINDS and IDF in (self.scheme or "").split("*") and "@" not in (self.scheme or "")

    def source(self, corpus: Corpus) -> FeatureSource:
        if corpus.features is not None:
            return ReadyMade(corpus.features.shape[1])
        kinds = TERM_KINDS[self.terms]
        return TfIdf(kinds, self.counting, self.lead_weight, max_terms=MAX_TERMS, with_idf=self._has_shared_idf)

    @property
    def scheme_per_svm(self) -> Scheme | None:
        """What is left of the scheme after the source's idf."""
        factors = (self.scheme or "tf").split("*")
        if self._has_shared_idf:
            factors.remove(IDF)
        return None if factors in ([], ["tf"]) else Scheme.parse("*".join(factors))


def starting_recipe(corpus: Corpus, asked: RecipeOptions) -> Recipe:
    code = asked.code or ("search" if asked.m else "one-vs-rest")
    recipe = Recipe(scheme=asked.scheme or IDF, c=asked.c or 1.0, code=code, m=asked.m, solver=asked.solver)
    if corpus.features is not None:
        return replace(recipe, terms="given", scheme=asked.scheme)
    return replace(recipe, terms="rich", counting="sublinear") if asked.terms == "rich" else recipe


def steps(corpus: Corpus, asked: RecipeOptions, is_multilabel: bool, depth: int) -> Iterator[list[Change]]:
    """Each step is a list of alternatives, tried in turn until one helps."""
    texts = corpus.texts if corpus.features is None else []
    if not (is_multilabel or asked.code or asked.m) and depth > 1:
        yield [{"code": "tree"}]
        yield [{"code": "levels"}]
    counts: list[Change] = []
    if 2 * sum("\n" in text for text in texts) > len(texts):
        counts.append({"counting": "sublinear", "lead_weight": 3})
    if sum(map(len, texts)) > 200 * len(texts):  # short texts repeat too few words for their counts to matter
        counts.append({"counting": "sublinear"})
    yield counts
    if texts and not asked.scheme:
        for factor in ["rf", "bns", "or"] if is_multilabel else ["rf"]:
            yield [{"scheme": f"{IDF}*sqrt({factor})"}]
    if texts and not asked.terms:
        yield [{"terms": "rich", "counting": "sublinear"}]
    if not asked.c:
        yield [{"c": 0.3}, {"c": 3.0}] if is_multilabel else [{"c": 3.0}, {"c": 0.3}]
