"""The documents that recipes are fitted to, with all that the recipes share."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from hiercode.coding import codes
from hiercode.coding.designs.task import DesignFunction
from hiercode.core.arrays import Array, Matrix
from hiercode.core.folds import Folds
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.labels.classnames import class_texts, describes_its_classes, names_to_match
from hiercode.features.encoders.files import Encoder
from hiercode.features.readymade import ReadyMade
from hiercode.features.source import Documents
from hiercode.heads.candidates import most_labels
from hiercode.runtime.workers import Workers
from hiercode.selection.pool import Pool
from hiercode.selection.shape import Shape
from hiercode.svm.problems import LabelWeights
from hiercode.svm.solvers import Solver
from hiercode.weighting.schemes import Scheme

_VALIDATION_SHARE = 0.2
_ENOUGH_FOR_VALIDATION = 20_000  # documents; more would cost time and memory, and change no choice
_UNEVEN = 10  # where the largest class has this many times the documents of the smallest, class weights are tried


@dataclass(frozen=True)
class Overrides:
    """What a caller brings that a recipe cannot hold, in place of the recipe's own."""

    matrix: Array | None = None  # the tree's rows × columns
    solver: Solver | None = None
    scheme: Scheme | None = None
    design: DesignFunction | None = None  # the user's function for the code


@dataclass
class TrainingSet:
    documents: Documents
    tree: Hierarchy  # with a leaf for each label
    mask: Matrix  # CSR, documents × the tree's leaves
    find_groups: Callable[[], Array]  # called only if folds are needed
    shape: Shape
    seed: int
    ready_made: ReadyMade | None = None  # None for texts
    encoder: Encoder | None = None
    names: dict[ClassPath, str] = field(default_factory=dict)  # the texts of the classes' names, as evidence
    own_names: list[str] = field(default_factory=list)  # the same texts, without the parents' names
    pool: Pool | None = None
    names_to_match: Sequence[Sequence[str]] = ()  # for each leaf
    weights: LabelWeights | None = None
    is_chosen: Array | None = None  # marks the documents that a program chose for a queue, if there are any
    overrides: Overrides = Overrides()
    workers: Workers | None = None  # None inside a unit of work

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        seed: int,
        *,
        is_multilabel: bool = False,
        encoder: Encoder | None = None,
        uses_names: bool | None = None,
        documents: Documents | None = None,
        with_empty_classes: bool | None = None,
    ) -> "TrainingSet":
        """A fold of a larger corpus passes that one's kind, and its part of that one's tokenised `documents`.

        Unless `uses_names` says otherwise, a name decides nothing without an encoder or descriptions. Unless
        `with_empty_classes` says otherwise, classes without documents are added if the user asked for names.
        """
        is_multilabel = is_multilabel or corpus.is_multilabel
        corpus = corpus.without_ancestors()
        sizes = corpus.label_sizes()
        seen = list(sizes)
        names = {}
        own_names = {}
        if uses_class_names(corpus, encoder, uses_names):
            if with_empty_classes is None:
                with_empty_classes = bool(uses_names or encoder or corpus.descriptions)
            empty = classes_without_documents(corpus) if with_empty_classes else []
            names = class_texts([*seen, *empty], corpus.descriptions, corpus.hierarchy)
            if encoder:  # they serve only `name_vectors`
                own_names = class_texts([*seen, *empty], corpus.descriptions, corpus.hierarchy, with_parents=False)
        tree = codes.with_own_leaves(corpus.hierarchy, [*seen, *names])
        has_texts = corpus.features is None
        labels = codes.classes_at(tree, tree.leaves)
        to_match = []
        if has_texts and uses_names is not False:
            to_match = names_to_match(labels, corpus.descriptions, corpus.hierarchy)
        has_names = len(names) > 1
        is_described = has_names and describes_its_classes(corpus.hierarchy)
        chosen_documents = 0 if corpus.is_chosen is None else int(corpus.is_chosen.sum())
        shape = Shape(
            is_multilabel=is_multilabel,
            depth=int(tree.depths.max()),
            classes=len(tree.leaves),
            documents=len(corpus),
            values=corpus.rough_stored_values(),
            texts=corpus.texts if has_texts else None,
            has_names=has_names,
            has_names_to_match=any(to_match),
            is_described=is_described,
            has_several_parents=bool(tree.other_parents),
            is_uneven=_is_uneven(sizes.values()),
            is_mostly_chosen=2 * chosen_documents > len(corpus),
        )
        ready_made = None if corpus.features is None else ReadyMade(corpus.features.shape[1])
        return cls(
            documents=documents or corpus.documents(),
            tree=tree,
            mask=corpus.label_matrix(labels),
            find_groups=corpus.groups,
            shape=shape,
            seed=seed,
            ready_made=ready_made,
            encoder=encoder,
            names=names,
            own_names=[own_names.get(path, text) for path, text in names.items()],
            is_chosen=corpus.is_chosen,
            names_to_match=to_match,
        )

    def on(self, workers: Workers) -> "TrainingSet":
        """The same, fitted on these workers. Any groups and folds that were found are kept."""
        moved = copy(self)
        moved.workers = workers
        return moved

    @cached_property
    def labels(self) -> list[ClassPath]:
        return codes.classes_at(self.tree, self.tree.leaves)

    @cached_property
    def label_sizes(self) -> Array:
        return self.mask.getnnz(axis=0).astype(np.int64)

    @property
    def most_labels(self) -> int:
        return most_labels(self.mask)

    def label_sets(self, rows: Array) -> list[list[ClassPath]]:
        """The labels of each of these documents."""
        mask = self.mask[rows]
        labels = [self.labels[column] for column in mask.indices.tolist()]
        return [labels[start:end] for start, end in pairwise(mask.indptr.tolist())]

    @cached_property
    def groups(self) -> Array:
        return self.find_groups()

    @cached_property
    def validation_folds(self) -> Folds:
        share = min(_VALIDATION_SHARE, _ENOUGH_FOR_VALIDATION / max(self.mask.shape[0], 1))
        return Folds.for_validation(self.mask, self.groups, self.seed, share)

    @cached_property
    def name_documents(self) -> Documents:
        return Documents(self.documents.name, list(self.names.values()))

    @cached_property
    def name_vectors(self) -> Array:
        """Names × dimensions. Each is the mean of two, as a parent's name alone would draw its children together."""
        assert self.encoder
        workers = self.workers or Workers(1)
        own_names = Documents(self.documents.name, self.own_names)
        return (self.name_documents.vectors(self.encoder, workers) + own_names.vectors(self.encoder, workers)) / 2

    @cached_property
    def documents_to_match(self) -> Documents:
        """Each of the `names_to_match`, one leaf's after another's."""
        return Documents(self.documents.name, [name for names in self.names_to_match for name in names])

    def encode(self, others: Sequence[Documents] = (), after_saving: Callable[[], None] | None = None) -> None:
        """Encode all texts, once and on the workers, before any recipe needs them."""
        if self.encoder and self.workers:
            pool = [] if self.pool is None else [self.pool.documents]
            for documents in (self.documents, *others, *pool):
                documents.vectors(self.encoder, self.workers, after_saving)


def _is_uneven(sizes: Collection[int]) -> bool:
    """Validation never holds out a class of one document, so it could not tell whether weights help that."""
    validated = [size for size in sizes if size > 1]
    return bool(validated) and max(validated) >= _UNEVEN * min(validated)


def uses_class_names(corpus: Corpus, encoder: Encoder | None, asked: bool | None) -> bool:
    if corpus.features is not None:
        return False
    if asked is not None:
        return asked
    return bool(encoder or corpus.descriptions) or describes_its_classes(corpus.hierarchy)


def classes_without_documents(corpus: Corpus) -> list[ClassPath]:
    """The leaves of the hierarchy that have only a name, or only a code."""
    tree = corpus.hierarchy
    sizes = corpus.label_sizes()
    other_parents = {parent for parents in tree.other_parents.values() for parent in parents}
    leaves = (tree.paths[leaf] for leaf in tree.leaves)
    return [path for path in leaves if path not in sizes and path not in other_parents]
