"""What every head is given, and what it does. tests/heads/test_contract.py holds each head to this."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol, Self

from hiercode.coding.decoders import DecoderChoice
from hiercode.coding.designs.task import DesignFunction
from hiercode.core.arrays import Array, Arrays, Matrix
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.heads.candidates import most_labels
from hiercode.heads.scores import Scores
from hiercode.heads.signals import of_margins
from hiercode.svm.biases import Bias, BiasedProblems
from hiercode.svm.fitting import SvmTrainer
from hiercode.svm.names import NO_NAMES, Names
from hiercode.svm.problems import BinaryProblems, LabelWeights
from hiercode.weighting.schemes import Scheme

_SCORES_AT_ONCE = 2**20


@dataclass(frozen=True)
class HeadOptions:
    """A head reads those that it has a use for. What is None takes its default, or in a `trial` is varied."""

    code: str | None = None
    m: int | None = None  # columns, for a code that has no size of its own
    design: DesignFunction | None = None  # the user's function, in place of a named code
    matrix: Array | None = None  # the tree's rows × columns, in place of a named code
    decoder: DecoderChoice | None = None
    share: float | None = None  # of a parent's value in its child's
    code_parameters: Mapping[str, Any] = field(default_factory=dict)  # keywords for the design of the code
    parts: Sequence[str] = ()  # the heads of a fusion, that of the SVMs first
    fusion_weights: Sequence[float] | None = None


class ClassNames(NamedTuple):
    """What the classes are called. A class may have several names, or none."""

    features: Matrix  # names × features
    leaves: Array  # names: which of the tree's leaves each belongs to, in ascending order


class HeldOut(NamedTuple):
    """The documents that the trials of all folds scored, one fold after another."""

    labels: Callable[[], Matrix]  # a sparse mask, documents × the tree's leaves
    groups: Array


@dataclass(frozen=True)
class Task:
    """What a head is fitted to."""

    tree: Hierarchy  # with a leaf for each label; in a fold, a leaf may have no documents
    features: Matrix  # documents × features, sparse or dense
    labels: Matrix  # a sparse mask, documents × the tree's leaves
    groups: Callable[[], Array]  # each document's, for a head that makes folds of its own
    trainer: SvmTrainer
    options: HeadOptions = HeadOptions()
    scheme: Scheme | None = None  # which weights the terms for each SVM
    names: Names = NO_NAMES  # how many of the last documents are the classes' names
    weights: LabelWeights | None = None
    class_names: ClassNames | None = None  # for a head that `reads_names`
    private_columns: range = range(0)  # the features that no head may keep for a single document
    biases: Sequence[Bias] = ()  # of each SVM, beside that toward the names

    def biased(self, problems: BinaryProblems) -> BinaryProblems:
        """The same problems, with the task's biases and that toward its names."""
        biases = [*self.biases, self.names] if self.names.count else self.biases
        return BiasedProblems(problems, biases) if biases else problems

    @property
    def seed(self) -> int:
        return self.trainer.solver.seed

    @property
    def document_weights(self) -> Array | None:
        return None if self.weights is None else self.weights.documents

    @property
    def documents(self) -> int:
        """How many of the rows are no names."""
        return self.labels.shape[0] - self.names.count

    @property
    def label_sizes(self) -> Array:
        """How many of those each leaf has."""
        return self.labels[: self.documents].getnnz(axis=0)

    @property
    def most_labels(self) -> int:
        return most_labels(self.labels)


class Variant(NamedTuple):
    """The scores under one of the settings that need no further fit."""

    settings: dict[str, Any]  # values for fields of `HeadOptions`
    scores: Scores


class Head(Protocol):
    """A fitted head. A kind inherits from this, and so gets the defaults."""

    codes: ClassVar[tuple[str, ...]] = ()  # the values of --code that it takes, its default first
    takes_several_labels: ClassVar[bool] = True
    fits_svms: ClassVar[bool] = False  # whether C, the solver and a scheme for each SVM mean anything to it
    reads_names: ClassVar[bool] = False
    signal_count: ClassVar[int] = 1
    usual_top_k: ClassVar[int] = 0  # a `top_k` up to this changes none of its scores

    tree: Hierarchy  # that of its task

    @classmethod
    @abstractmethod
    def fit(cls, task: Task) -> Self: ...

    @abstractmethod
    def scores(self, features: Matrix, top_k: int | None = None) -> Scores:
        """Each document's scores, which never depend on the other documents. Sparse ones hold its `top_k` best."""

    @abstractmethod
    def contributions(self, document: Matrix, path: ClassPath) -> Array:
        """For each stored value of this one CSR row, how much it speaks for the class, which may be an inner one."""

    @abstractmethod
    def feature_weights(self, paths: Iterable[ClassPath], columns: Array) -> Iterator[Matrix]:
        """For each of these labels, a CSR row: how strongly each of these features marks it."""

    @abstractmethod
    def stored(self) -> tuple[dict[str, Any], Arrays]:
        """Its part of a model file: entries for JSON, and arrays of numbers."""

    @classmethod
    @abstractmethod
    def from_stored(cls, tree: Hierarchy, entries: dict[str, Any], arrays: Arrays) -> Self:
        """Raises ValueError if the parts disagree."""

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of features that it takes."""

    @property
    @abstractmethod
    def summary(self) -> str:
        """What it is made of, as in "150 SVMs"."""

    @property
    def scored_rows(self) -> Array:
        """The rows of the tree that it can score as a document's one class, in ascending order."""
        return self.tree.leaves

    @property
    def settings(self) -> dict[str, Any]:
        """The values that it has for the options that its `trial` varies."""
        return {}

    def signals(self, features: Matrix, count: int) -> list[Matrix]:
        """What it tells a fusion about each document's `count` best leaves, or more. See `signals.py`."""
        return [of_margins(self.scores(features, count // 2).candidates(count))]

    @classmethod
    def trial(cls, task: Task, features: Matrix) -> Iterator[list[Variant]]:
        """Fit, and score these documents under each variant, a batch at a time. The head is not kept."""
        head = cls.fit(task)
        for batch in batches(features, len(task.tree)):
            yield [Variant({}, head.scores(batch))]

    @classmethod
    def taught(cls, batches: Iterable[list[Variant]], held_out: HeldOut) -> Iterable[list[Variant]]:
        """The batches of the trials of all folds. A head that learns from out-of-fold scores does so here."""
        return batches


def batches(rows: Matrix, scores_a_row: int) -> Iterator[Matrix]:
    """These rows, so few at a time that their scores take little memory."""
    step = max(1, _SCORES_AT_ONCE // scores_a_row)
    if step >= rows.shape[0]:
        yield rows  # slicing would copy it
        return
    for start in range(0, rows.shape[0], step):
        yield rows[start : start + step]
