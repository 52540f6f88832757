"""Every setting with its type and default.

docs/reference/config-keys.md takes a key's meaning from the help of its flag, or else from the comment on its field.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, NewType

from hiercode.core.errors import ConfigError
from hiercode.core.hierarchy import ClassPath
from hiercode.runtime.usercode import UserCode
from hiercode.svm.settings import SolverName, Svm


@dataclass(frozen=True)
class Range:
    """The limits of a number. Without them, an `int` is from 1 to MAX_COUNT and a `float` is above 0."""

    at_least: float | None = None
    above: float | None = None
    below: float | None = None
    at_most: float | None = None


MAX_COUNT = 10**9
MAX_SIZE = 10_000
MAX_REPEATS = 1_000
MAX_BEST = 100_000

Seed = Annotated[int, Range(at_least=0, below=2**32)]
FoldCount = Annotated[int, Range(at_least=2, below=2**15)]
Repeats = Annotated[int, Range(at_least=1, at_most=MAX_REPEATS)]
Share = Annotated[float, Range(above=0, below=1)]
NonNegative = Annotated[float, Range(at_least=0)]
Sizes = NewType("Sizes", str)
Topics = NewType("Topics", tuple[ClassPath, ...])
DecoderName = Literal["vote", "hamming", "linear", "hinge", "exponential", "loss-weighted"]
Format = Literal["csv", "tsv", "jsonl", "json", "xlsx", "parquet", "fasttext", "libsvm", "arff", "lines"]
TaxonomyLayout = Literal["codes", "flat"]
Metric = Literal[
    "jaccard",
    "accuracy",
    "hierarchical_f1",
    "hierarchical_precision",
    "hierarchical_recall",
    "micro_f1",
    "macro_f1",
    "hamming_loss",
    "precision_at_1",
    "precision_at_3",
    "precision_at_5",
    "ndcg_at_5",
    "ndcg_at_20",
    "recall_at_20",
]
BaselineName = Literal["bpmll", "boostexter"]
Varied = dict[str, tuple[Any, ...]]  # the values of each of some keys

TRIVIAL = "trivial"  # the method that the tables of `compare` always show
ALL_LABELS = "all"  # the subset of that name, in `weighting.also`
ALL_DATASETS = "all"  # in those tables, the dataset of the tests across datasets


@dataclass(frozen=True)
class Dataset:
    # a named corpus, in place of `dataset.data`
    corpus: Literal["odp", "reuters", "clinc150", "goemotions", "enron", "medical", "bibtex", "demo"] | None = None
    # the ODP's topics; by default all. A listed one takes the documents of its unlisted subtopics
    topics: Topics | None = None
    train_per_class: int | None = None  # draw this many training documents a class, also in `train`
    test_per_class: int | None = None  # draw this many test documents a class
    test_share: Share = 1 / 3  # held out in each class by `enumerate`, `sample` and `search`, without a test file
    reuters_labels: Literal["groups", "topics"] = "groups"  # the nine groups of topics, or single topics
    reuters_text: Literal["title_and_body", "body"] = "title_and_body"  # the parts of a story that are its text

    data: Path | tuple[Path, ...] | None = None
    test: Path | None = None
    hierarchy: Path | None = None
    language: str | None = None
    taxonomy_layout: TaxonomyLayout | None = None
    taxonomy_header: bool | None = None
    taxonomy_sheet: str | None = None
    label_names: Path | None = None
    class_names: Path | None = None
    features: Path | None = None
    test_features: Path | None = None
    validation: Path | None = None
    validation_key: str | None = None
    validation_features: Path | None = None
    unlabelled: Path | None = None
    format: Format | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    multiline: bool | None = None
    sheet: tuple[str, ...] = ()
    key: str | None = None
    test_key: str | None = None
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    id_column: str | None = None
    group_column: str | None = None
    groups: Literal["copies", "none"] = "copies"  # `none` gives plain splits, to set beside a published score
    path_separator: str | None = None
    label_separator: str | None = None
    exact_labels: bool | None = None
    repeated_rows: Literal["merge", "majority", "keep"] | None = None
    rejected_rows: Literal["drop", "keep"] | None = None
    strip_html: bool | None = None

    @property
    def has_classes_alone(self) -> bool:
        return not (self.corpus or self.data) and bool(self.hierarchy or self.class_names)

    @property
    def data_files(self) -> tuple[Path, ...]:
        """Those of `data`, which is a tuple only where there are several."""
        return (self.data,) if isinstance(self.data, Path) else self.data or ()

    def only_data_file(self) -> Path:
        """For the commands that answer a file row by row."""
        if len(self.data_files) != 1:
            raise ConfigError("This command reads one file. Give --data once, and run it for each.")
        return self.data_files[0]

    def files(self) -> dict[str, Path]:
        """Every input, by its role."""
        files = {role: value for role, value in vars(self).items() if isinstance(value, Path)}
        if isinstance(self.data, tuple):
            return {f"data {number}": path for number, path in enumerate(self.data, start=1)} | files
        return files


@dataclass(frozen=True)
class Features:
    # `sublinear` is 1 + ln count, and `relative` the count over the document's length, without any stop words
    counts: Literal["raw", "sublinear", "binary", "relative"] = "raw"
    stop_words: Literal["none", "english"] = "none"  # `english` is scikit-learn's list
    min_documents: int = 1  # drop the terms that fewer training documents have
    # keep this many terms, by document frequency; `paper` takes the sizes of Alfaro and Allende's Table 3
    vocabulary: Literal["full", "paper"] | int = "full"
    normalise: bool = True  # bring rows to unit length, after weighting
    encoder: str | None = None


@dataclass(frozen=True)
class Coding:
    m: Sizes = Sizes("")
    ties: Literal["first", "deepest", "expected"] = "first"
    votes: Literal["plain", "weighted"] = "plain"
    best: Annotated[int, Range(at_least=1, at_most=MAX_BEST)] = 10
    properties: bool = False
    own_properties: tuple[UserCode, ...] = ()
    select: bool = True
    folds: FoldCount = 5
    repeats: Repeats = 1
    n: int = 100_000
    pool: int = 200
    confidence: Share = 0.95

    @property
    def validates(self) -> bool:
        """Whether `enumerate` and `sample` need the columns' votes on folds of the training documents."""
        return self.select or self.votes == "weighted"


@dataclass(frozen=True)
class Search:
    budget: int = 200_000
    space: Literal["leaves", "paper"] = "leaves"
    codes: tuple[str | UserCode, ...] = ()  # further ones for its table
    code_parameters: dict[str, Any] = field(default_factory=dict)
    decoder: DecoderName | UserCode | None = None
    matrix_size: int | None = None  # the size that `matrix.csv` repeats; by default the largest


@dataclass(frozen=True)
class Weighting:
    schemes: tuple[str, ...] = ("idf", "rf", "rfl", "rrfl")
    top_terms: tuple[int, ...] = ()
    subsets: tuple[str, ...] = ()
    folds: FoldCount = 3
    repeats: Repeats = 10
    baselines: tuple[BaselineName, ...] = ()
    baseline_repeats: int | None = None
    tune_c: tuple[float, ...] = ()
    # without `features.normalise`, scale each SVM's training rows to their mean length under `idf`
    equal_lengths: bool = False
    # single pairs beside the others, as in `First9:rf`, `all:idf`, or `First3:bpmll#2` for two repeats
    also: tuple[str, ...] = ()


@dataclass(frozen=True)
class RecipeOptions:
    """What `train` and a method of `compare` are both told."""

    terms: Literal["words", "stems", "rich", "none"] | None = None
    encoder: str | None = None
    names: bool | None = None  # whether the classes' names are evidence
    head: str | None = None
    neighbours: bool | None = None  # whether the nearest training documents are fused with the head
    code: str | UserCode | None = None  # a name, a matrix file or a function
    code_parameters: dict[str, Any] = field(default_factory=dict)
    m: Annotated[int, Range(at_least=1, at_most=MAX_SIZE)] | None = None
    decoder: DecoderName | UserCode | None = None
    scheme: str | None = None
    metric: Metric | None = None
    c: float | None = None
    solver: SolverName | None = None
    scaled: bool | None = None
    balanced: bool | None = None


@dataclass(frozen=True)
class ModelOptions(RecipeOptions):
    """Whatever is left out of the recipe, `train` chooses by validation."""

    file: Path | None = None
    like: Path | None = None
    # whether a document has one label or any number, as `--single-label` and `--multi-label`
    labels: Literal["single", "multi"] | None = None
    min_score: NonNegative | None = None
    accept_worse: bool = False
    no_worse_on: Path | None = None


@dataclass(frozen=True)
class Answering:
    """When a model climbs to a parent class, and when it declines."""

    back_off: NonNegative | None = None
    precision: float | None = None
    intervals: bool = False  # whether `evaluate` gives them
    against: Path | None = None


@dataclass(frozen=True)
class Method(RecipeOptions):
    """One of those that `compare` runs. Whatever is left out has its default, unless `tune` is set."""

    metric: Metric | UserCode | None = None  # type: ignore[assignment]  # a model file could not name code
    counts: Literal["raw", "sublinear", "binary", "relative"] | None = None
    lead_weight: int | None = None
    stop_words: Literal["none", "english"] | None = None
    min_documents: int | None = None
    normalise: bool | None = None
    loss: Literal["hinge", "squared_hinge"] | None = None
    threshold: Annotated[float, Range(at_least=-1000)] | None = None
    at_least_one: bool = False
    learner: UserCode | None = None
    baseline: BaselineName | None = None
    pipeline: UserCode | None = None
    from_file: Path | None = None
    parameters: dict[str, Any] = field(default_factory=dict)  # of the learner, the baseline or the pipeline
    scheme_parameters: dict[str, Any] = field(default_factory=dict)
    tune: bool | Varied = False  # True chooses as `train` does
    tune_budget: int | None = None
    grid: Varied = field(default_factory=dict)
    train_share: Annotated[float, Range(above=0, at_most=1)] | None = None


@dataclass(frozen=True)
class Compared:
    """One of the datasets of `compare`."""

    dataset: Dataset
    use_test: bool  # whether its test documents take the place of folds


@dataclass(frozen=True)
class Comparison:
    datasets: dict[str, Compared] = field(default_factory=dict)
    methods: dict[str, Method] = field(default_factory=dict)
    grid: Varied = field(default_factory=dict)
    metrics: tuple[UserCode, ...] = ()  # your own metrics
    predictions: bool = False
    folds: FoldCount = 3
    repeats: Repeats = 5


@dataclass(frozen=True)
class Config:
    name: str = ""  # the dataset's name in results; by default the data file's, or else the config's
    seed: Seed = 0
    dataset: Dataset = field(default_factory=Dataset)
    features: Features = field(default_factory=Features)
    svm: Svm = field(default_factory=Svm)
    coding: Coding = field(default_factory=Coding)
    search: Search = field(default_factory=Search)
    weighting: Weighting = field(default_factory=Weighting)
    model: ModelOptions = field(default_factory=ModelOptions)
    answering: Answering = field(default_factory=Answering)
    comparison: Comparison = field(default_factory=Comparison)
    code_folders: tuple[Path, ...] = field(default=(), compare=False)  # where code is sought first
    given: tuple[str, ...] = field(default=(), compare=False)  # the keys that were set, even to their defaults
    varied: tuple[str, ...] = field(default=(), compare=False)  # those of them that a grid varies


def parse_sizes(sizes: str, columns: int = MAX_SIZE) -> list[int]:
    """The sizes in `5`, `1-8`, `3,4,7` or `all`, which stands for 1 to `columns`."""
    if sizes == "all":
        return list(range(1, columns + 1))
    found: set[int] = set()
    for part in sizes.split(","):
        span = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part)
        first = int(span[1]) if span else 0
        last = int(span[2]) if span and span[2] else first
        if not 1 <= first <= last <= MAX_SIZE:
            raise ConfigError(f"'{sizes}' is not a list of sizes from 1 to {MAX_SIZE:,}. Write 5, 1-8, 3,4,7 or all.")
        found.update(range(first, last + 1))
    return sorted(found)
