"""A recipe: all that is chosen about a model, from its features to its thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

import numpy as np

from hiercode.coding.decoders import DecoderChoice
from hiercode.decisions.thresholds import Thresholds
from hiercode.features.encoded import Encoded, Encoding
from hiercode.features.encoders.files import Encoder
from hiercode.features.matrices import Counting
from hiercode.features.source import FeatureSource, Featuriser
from hiercode.features.terms import TermKind
from hiercode.features.tfidf import TfIdf
from hiercode.svm.settings import DEFAULT_SVM, SolverName, Svm
from hiercode.weighting.schemes import Scheme

IDF = "sidf"
TERM_KINDS: dict[str, tuple[TermKind, ...]] = {
    "words": ("words",),
    "stems": ("words",),
    "rich": ("phrases", "characters"),
}
MAX_TERMS = 2**18
NAME_WEIGHT = 0.7
OF_METHODS_ALONE = ("stop_words", "min_documents", "normalise", "loss", "scheme_parameters")


@dataclass(frozen=True)
class Recipe:
    """The defaults are scikit-learn's: one-vs-rest on the tf-idf of single words."""

    terms: str = "words"  # a key of TERM_KINDS, "given" for ready-made features, or "none" beside an encoder
    counting: Counting = "raw"
    lead_weight: int = 1
    scheme: str | None = IDF
    c: float = 1.0
    code: str | None = "one-vs-rest"  # or the name of a file or a function; None for a head that has no codes
    m: int | None = None
    code_parameters: Mapping[str, Any] = field(default_factory=dict)
    solver: SolverName = "lanes"
    encoder_weight: float = 0  # 0 leaves the encoder out
    names: float = 0  # their weight; 0 uses only those of the classes that have no documents
    centroids: float = 0  # the weight of each SVM's bias toward the means of its sides
    unlabelled: bool = False  # whether it learns from the training set's pool, as it can beside an encoder
    head: str | None = None  # a key of HEADS; None takes the one that suits the code and the data
    fused: tuple[str, ...] = ()  # further keys of HEADS, which are fused with that head
    scaled: bool = False  # whether ready-made features are brought to one scale
    balanced: bool = False  # whether each class weighs the same, however few its documents

    # Only a method of `compare` sets these, so a model file never holds them.
    stop_words: Literal["none", "english"] = "none"
    min_documents: int = 1
    normalise: bool = True
    loss: Literal["hinge", "squared_hinge"] = DEFAULT_SVM.loss
    scheme_parameters: Mapping[str, Any] = field(default_factory=dict)

    # These need no further fit. Where they are None, a trial settles them; without one, they take their defaults.
    decoder: DecoderChoice | None = None
    share: float | None = None
    thresholds: Thresholds | None = None
    fusion_weights: Sequence[float] | None = None  # which a model holds in its head

    @property
    def svm(self) -> Svm:
        return replace(DEFAULT_SVM, c=self.c, loss=self.loss, solver=self.solver)

    @property
    def uses_pool(self) -> bool:
        return self.unlabelled and bool(self.encoder_weight)

    @property
    def _has_shared_idf(self) -> bool:
        """idf is the same for every SVM, so it is applied once, before each kind of term is normalised."""
        if self.terms not in TERM_KINDS or self.scheme is None:
            return False
        return IDF in self.scheme.split("*") and "@" not in self.scheme

    def text_source(
        self, encoder: Encoder | None = None, class_names: Sequence[str] = (), is_large: bool = False
    ) -> FeatureSource:
        """How it makes features from texts."""
        if self.terms == "none":
            assert encoder
            return Encoding(encoder, None, self.encoder_weight)
        terms = TfIdf(
            TERM_KINDS[self.terms],
            self.counting,
            self.lead_weight,
            drops_stop_words=self.stop_words == "english",
            min_documents=self.min_documents,
            max_terms=2 * MAX_TERMS if self.terms == "stems" else MAX_TERMS,  # of words, before they are joined
            normalise=self.normalise,
            with_idf=self._has_shared_idf,
            forgets=True,
            stems=self.terms == "stems",
            class_names=class_names,
            precision=np.float32 if is_large else np.float64,
        )
        if encoder and self.encoder_weight:
            return Encoding(encoder, terms, self.encoder_weight)
        return terms

    def scheme_per_svm(self, featuriser: Featuriser) -> Scheme | None:
        """What is left of the scheme after the source's idf."""
        factors = (self.scheme or "tf").split("*")
        if self._has_shared_idf:
            factors.remove(IDF)
        if factors in ([], ["tf"]) or self.terms == "none":
            return None
        scheme = replace(Scheme.parse("*".join(factors), parameters=self.scheme_parameters), normalise=self.normalise)
        if isinstance(featuriser, Encoded):
            return replace(scheme, spared=featuriser.dimensions)
        return scheme

    def stored(self) -> dict[str, Any]:
        """As flat entries for JSON, without the settings that are open."""
        entries = {name: value for name, value in vars(self).items() if name not in OF_METHODS_ALONE}
        thresholds = entries.pop("thresholds")
        del entries["fusion_weights"]
        if entries.pop("fused"):
            entries["fused"] = list(self.fused)
        for name in ("head", "decoder", "share"):
            if entries[name] is None:
                del entries[name]
        for name in ("code_parameters", "centroids", "unlabelled"):
            if not entries[name]:
                del entries[name]
        return entries | (thresholds._asdict() if thresholds else {})

    @classmethod
    def from_stored(cls, entries: Mapping[str, Any]) -> "Recipe":
        """Other entries are passed over."""
        names = [declared.name for declared in fields(cls) if declared.name not in OF_METHODS_ALONE]
        given = {name: entries[name] for name in names if name in entries}
        if thresholds := {name: entries[name] for name in Thresholds._fields if name in entries}:
            given["thresholds"] = Thresholds(**thresholds)
        given["fused"] = tuple(given.get("fused", ()))
        return cls(**given)
