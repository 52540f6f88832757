"""From a file's label cells to paths, whose names are still spelled as written."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from itertools import chain, product
from typing import NamedTuple, TypeVar

from hiercode.config.schema import Dataset
from hiercode.core.errors import DataError
from hiercode.core.hierarchy import MAX_DEPTH, ClassPath
from hiercode.datasets.ambiguity import excerpt
from hiercode.datasets.documents import queue
from hiercode.datasets.documents.columnar import DocumentColumns
from hiercode.datasets.documents.fields import are_one_list
from hiercode.datasets.documents.structures import with_structures_read
from hiercode.datasets.formats.table import Cell, ListedPath, Table, joined_source
from hiercode.datasets.labels import columns, separators
from hiercode.datasets.labels.classes import ClassFinder, whole_number
from hiercode.datasets.labels.numbered import read_label_names
from hiercode.datasets.reading import Reading
from hiercode.runtime.notices import notice

_BETWEEN_LEVELS = "\n"  # joins the cells of a field per level, none of which can hold it
_Row = TypeVar("_Row")
_Result = TypeVar("_Result")
_ClassTest = Callable[[str], bool]


@dataclass(frozen=True)
class WrittenLabels:
    paths: list[list[ClassPath]]  # for each document
    path_separator: str
    label_separator: str | None  # None where this file does not settle it
    label_names: Mapping[str, str]
    spellings: Counter[str] = field(default_factory=Counter)  # the uses of each label; empty where we joined its levels
    path_of: Mapping[str, ClassPath] = field(default_factory=dict)  # of each of those labels


class LabelCells(NamedTuple):
    """One file's documents, whose labels are in these `fields`, and the flags that are meant for that file."""

    table: Table
    fields: list[str]
    documents: DocumentColumns
    dataset: Dataset


class _Names(NamedTuple):
    """One file's labels, before they are cut into levels."""

    file: LabelCells
    rows: list[list[str]]  # for each document
    uses: Counter[str]
    listed: dict[str, ClassPath]  # the paths of those that came as their levels
    path_separator: str | None
    label_separator: str | None
    label_names: Mapping[str, str]
    is_spelled: bool  # whether the user wrote each as it stands here


def read_labels(files: list[LabelCells], finder: ClassFinder | None, reading: Reading) -> list[WrittenLabels]:
    """Read the labels of each file. `finder` knows the classes, if a taxonomy or a training file has given any.

    Each file may have its own separators. A label of the larger ones is a known class to the smaller.
    """
    by_size = sorted(range(len(files)), key=lambda position: -len(files[position].documents))
    names_of: dict[int, _Names] = {}
    for position in by_size:
        names_of[position] = _read_names(files[position], finder, reading, list(names_of.values()))
    all_names = [names_of[position] for position in range(len(files))]
    marks = _path_separators(all_names, finder)
    return [_with_paths(names, mark, finder) for names, mark in zip(all_names, marks, strict=True)]


def _read_names(file: LabelCells, finder: ClassFinder | None, reading: Reading, earlier: list[_Names]) -> _Names:
    table, fields, documents, dataset = file
    source = table.source
    names_file = None if table.arff else dataset.label_names  # ARFF's reader has used it, to find the labels
    label_names = read_label_names(names_file) if names_file else reading.label_names
    asked_separator = dataset.label_separator
    label_separator = asked_separator or reading.label_separator
    path_separator = dataset.path_separator or table.path_separator or reading.path_separator
    if len(dataset.data_files) > 1 and queue.is_queue(table.fields):  # these flags are meant for the other files
        names_file = None
        asked_separator = None

    listed: dict[str, ClassPath] = {}
    if len(fields) == 1:
        cells = with_structures_read(source, fields[0], documents.places, [cell for (cell,) in documents.label_cells])
        usual_separator = label_separator or _separator_of_earlier(cells, earlier)
        is_class = _class_test(finder, path_separator, earlier)
        names, label_separator = _names_from_cells(
            file, cells, asked_separator, usual_separator, path_separator, is_class
        )
        if queue.is_queue(table.fields):
            _refuse_slips(file, names, label_separator, is_class)
        if dataset.path_separator != separators.NONE:
            listed = _listed_paths(cells)
    elif are_one_list(fields):
        cells = [list(map(str, document.label_cells)) for document in documents]
        names = [separators.split_cell(cell, separators.NONE) for cell in cells]
    elif columns.are_indicators(source, documents):
        notice(f"{source}: the label fields hold 0 and 1, so each is one label.")
        names = [columns.indicated(document, fields) for document in documents]
    else:
        paths = _paths_from_levels(source, documents, dataset)
        names = [list(map(_BETWEEN_LEVELS.join, row)) for row in paths]
        listed = {_BETWEEN_LEVELS.join(path): path for path in chain.from_iterable(paths)}
        uses = Counter(chain.from_iterable(names))
        return _Names(file, names, uses, listed, path_separator or "/", label_separator, label_names, is_spelled=False)

    if table.holds_features and not table.arff:
        known = finder.known_labels if finder else dict.fromkeys(name for other in earlier for name in other.uses)
        names = _as_known_numbers(names, label_names or known)
    if label_names:
        names = map_shared(lambda row: [name if name in label_names else whole_number(name) for name in row], names)
    if names_file:
        origin = f"{names_file}, counting from 0"
        _check_numbers(source, documents, names, label_names, origin, "Add its name, or leave out")
    elif label_names and finder is None and not label_names.keys().isdisjoint(chain.from_iterable(names)):
        _check_numbers(
            source, documents, names, label_names, str(dataset.label_names or "the model of --like"), "Give new"
        )
    if label_names and all(name in label_names for name in chain.from_iterable(names)):
        names = map_shared(lambda numbers: [label_names[number] for number in numbers], names)

    uses = Counter(chain.from_iterable(names))
    _refuse_deep_labels(source, documents, names, uses, path_separator)
    if path_separator is None and listed:
        path_separator = "/"
    return _Names(file, names, uses, listed, path_separator, label_separator, label_names, not table.path_separator)


def _refuse_slips(file: LabelCells, rows: list[list[str]], separator: str | None, is_class: _ClassTest | None) -> None:
    """Stop at what a person typed into a queue that would become a class by mistake. `rows` has each one's labels."""
    in_use = set(chain.from_iterable(rows))

    def is_known(label: str) -> bool:
        return label in in_use or bool(is_class and is_class(label))

    for place, labels in zip(file.documents.places, rows, strict=True):
        where = f"{file.table.source}, {place}"
        if len(labels) > 1 and queue.NO_LABEL in labels:
            raise DataError(f"{where}: '{queue.NO_LABEL}' says that no label applies, beside a label. Remove either.")
        if file.dataset.label_separator or separator in (None, separators.NONE):
            continue
        for label, mark in product(labels, "|;,"):
            parts = separators.split_cell(label, mark)
            if len(parts) > 1 and all(map(is_known, parts)) and not (is_class and is_class(label)):
                raise DataError(
                    f"{where}: {excerpt(label)} seems to be several labels, which other rows join by '{separator}'. "
                    f"Write them so. If it is one class, add --label-separator '{separator}'."
                )


def _class_test(finder: ClassFinder | None, path_separator: str | None, earlier: list[_Names]) -> _ClassTest | None:
    """Return a test of whether a label is a known class, or None if no class is known yet."""
    if finder is None and not earlier:
        return None
    known = {name.replace(_BETWEEN_LEVELS, "/") for names in earlier for name in names.uses}
    marks = (separators.NONE, path_separator or ">", "/")

    @cache
    def is_class(label: str) -> bool:
        if finder is None:
            return label in known
        return any(finder.matches(separators.split_path(label, mark)) for mark in marks)

    return is_class


def _separator_of_earlier(cells: list[Cell], earlier: list[_Names]) -> str | None:
    """Return a mark that parts the labels of an earlier file, and occurs in these cells too."""
    for separator in (names.label_separator for names in earlier):
        if separator and separator != separators.NONE:
            mark = separators.as_character(separator)
            if any(isinstance(cell, str) and mark in cell for cell in cells):
                return separator
    return None


def _path_separators(files: list[_Names], finder: ClassFinder | None) -> list[str]:
    """Return each file's mark between levels. Those that do not settle it are judged together, as one file would be."""
    open_files = [names for names in files if names.path_separator is None]
    found = _find_path_separator(open_files, finder) if open_files else separators.NONE
    marks = [names.path_separator or found for names in files]
    if len(files) == 1:
        return marks

    tops: set[str] = set()
    for names, mark in zip(files, marks, strict=True):
        paths = (names.listed.get(name) or separators.split_path(name, mark) for name in names.uses)
        tops.update(path[0] for path in paths if len(path) > 1)
    # A file may write the same paths with another mark.
    for position, names in enumerate(files):
        if names.path_separator is None:
            marks[position] = next((mark for mark in (found, ">", "/") if _leads_from(tops, mark, names)), found)
    return marks


def _leads_from(tops: set[str], mark: str, names: _Names) -> bool:
    """Tell whether this mark makes one of the labels a path that starts at one of these classes."""
    paths = (separators.split_path(name, mark) for name in names.uses)
    return any(len(path) > 1 and path[0] in tops for path in paths)


def _with_paths(names: _Names, separator: str, finder: ClassFinder | None) -> WrittenLabels:
    path_of = {name: names.listed.get(name) or _path_of(name, separator, finder) for name in names.uses}
    paths = map_shared(lambda row: [path_of[name] for name in row], names.rows)
    spellings = names.uses if names.is_spelled else Counter[str]()
    return WrittenLabels(paths, separator, names.label_separator, names.label_names, spellings, path_of)


def map_shared(function: Callable[[_Row], _Result], rows: list[_Row]) -> list[_Result]:
    """Map the function over rows of which many are one and the same object. Those share one result too."""
    result_of: dict[int, _Result] = {}
    results = []
    for row in rows:
        identity = id(row)
        if identity not in result_of:
            result_of[identity] = function(row)
        results.append(result_of[identity])
    return results


def _path_of(label: str, separator: str, finder: ClassFinder | None) -> ClassPath:
    """Split a label, unless only the whole of it is a known class, as where a name holds the separator."""
    path = separators.split_path(label, separator)
    if finder and not finder.matches(path) and finder.matches((label,)):
        return (label,)
    return path


def _listed_paths(cells: list[Cell]) -> dict[str, ClassPath]:
    """Return the names of each label that came as a list of them, and so needs no separator."""
    items = chain.from_iterable(cell for cell in cells if isinstance(cell, list))
    listed = {item for item in items if isinstance(item, ListedPath)}
    return {separators.tidy(path): tuple(filter(None, map(separators.tidy, path.names))) for path in listed}


def _refuse_deep_labels(
    source: str, documents: DocumentColumns, rows: list[list[str]], labels: Iterable[str], separator: str | None
) -> None:
    """Stop before anything walks along such a path, which takes time by the square of its depth."""
    for label in labels:
        if len(label) <= MAX_DEPTH:
            continue
        marks = [separator] if separator else separators.path_marks([label])
        depth = max((len(separators.split_path(label, mark)) for mark in marks), default=1)
        if depth > MAX_DEPTH + 1:  # the first name may be the root
            place = next(document.place for document, row in zip(documents, rows, strict=True) if label in row)
            raise DataError(
                f"{source}, {place}: the label {excerpt(label)} is {depth:,} levels deep; the limit is {MAX_DEPTH}. "
                "Shorten it, or keep labels whole with --path-separator none."
            )


def _paths_from_levels(source: str, documents: DocumentColumns, dataset: Dataset) -> list[list[ClassPath]]:
    if dataset.label_names or dataset.label_separator not in (None, separators.NONE):
        raise DataError(
            f"{source}: the label fields are levels, which --label-names and --label-separator do not apply to. "
            "Leave them out, or give one --label-column."
        )
    notice(f"{source}: the label fields are the levels of a hierarchy, from the top.")
    return [columns.levels(source, document) for document in documents]


def _names_from_cells(
    file: LabelCells,
    cells: list[Cell],
    asked_separator: str | None,
    training_separator: str | None,
    path_separator: str | None,
    class_test: _ClassTest | None,
) -> tuple[list[list[str]], str | None]:
    """Return each document's labels, and the separator that later files must follow, if this one settles it."""
    source = file.table.source
    documents = file.documents
    (field,) = file.fields
    is_class = class_test or (lambda label: False)
    label_separator = asked_separator or training_separator
    separator = label_separator
    if training_separator and not asked_separator:
        separator = separators.later_label_separator(cells, training_separator, is_class)
    elif not separator:
        separator = separators.find_label_separator(source, field, documents, cells, is_class)
        if separator == separators.NONE:
            separators.question_lists(source, field, documents, cells, is_class)
            separators.question_other_joins(source, documents, cells, path_separator, is_class)

    @cache
    def split(cell: str | tuple[str, ...]) -> list[str]:
        parts = separators.split_cell(cell, separator)
        if class_test and isinstance(cell, str) and len(parts) > 1 and not all(map(is_class, parts)):
            return separators.split_between_classes(cell, separator, is_class) or parts
        return parts

    names = [split(cell if isinstance(cell, str) else tuple(cell)) for cell in cells]
    came_as_lists = separator == separators.NONE and any(len(row) > 1 for row in names)
    return names, label_separator if came_as_lists else separator


def _find_path_separator(files: list[_Names], finder: ClassFinder | None) -> str:
    labels = {name for names in files for name in names.uses}
    if finder and all(finder.matches((name,)) for name in labels):
        return separators.NONE
    source = joined_source([names.file.table for names in files])
    documents = chain.from_iterable(names.file.documents for names in files)
    rows = [row for names in files for row in names.rows]
    return separators.find_path_separator(source, documents, rows, labels)


def _as_known_numbers(names: list[list[str]], known: Collection[str]) -> list[list[str]]:
    """Respell LIBSVM's labels, which are numbers, so that `+1` is `1`: in a known spelling, or else the commonest."""
    uses = Counter(chain.from_iterable(names))
    commonest_first = sorted(uses, key=lambda name: (-uses[name], name))
    spellings: dict[Decimal | str, str] = {}
    for name in [*known, *commonest_first]:
        spellings.setdefault(_number(name), name)
    respelled = {name: name if name in known else spellings[_number(name)] for name in uses}
    return [[respelled[name] for name in row] for row in names]


def _number(name: str) -> Decimal | str:
    return Decimal(name) if re.fullmatch(r"[-+]?\d+\.?\d*([eE][-+]?\d{1,3})?", name) else name


def _check_numbers(
    source: str, documents: DocumentColumns, numbers: list[list[str]], named: Collection[str], origin: str, remedy: str
) -> None:
    for document, row in zip(documents, numbers, strict=True):
        for number in row:
            if number not in named:
                raise DataError(
                    f"{source}, {document.place}: the label '{number}' has no name in {origin}. {remedy} --label-names."
                )
