"""Which marks separate a cell's labels, and which the levels of a label."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from itertools import chain

from hiercode.core.errors import some
from hiercode.core.hierarchy import ClassPath
from hiercode.datasets.ambiguity import AmbiguityError, Choice, excerpt, labelled
from hiercode.datasets.documents.document import Document
from hiercode.datasets.formats.table import Cell
from hiercode.runtime.files import unescape_cell
from hiercode.runtime.notices import notice

NONE = "none"
ANGLES = "><"  # as in Stack Exchange's `<python><lists>`
_ANGLE_TAGS = re.compile(r"(?:<[^<>]+> ?)*")
_MOST_PIECES = 40  # into which a separator may cut one label
_ARROWS = ("->", "=>", "→", "»", "›")
_MARKS_OF_SOME_PATHS = ("--", "::", "\\")
_PLURAL_FIELDS = ("labels", "tags", "topics", "categories")
_MARKS_OF_PATHS_AND_CODES = ("/", ">", ".", "-", "_")  # as in `a/other` or `1.2`
_MARKS_OF_LISTS = ("newline", "#", "+", "\u3001", "\uff0c", "\uff1b", "\uff5c")  # the last four are East Asian
_NAMED_MARKS = {"space": " ", "newline": "\n"}
_MOST_PARTS_OF_A_NAME = 6


@lru_cache(maxsize=2**16)
def tidy(label: str) -> str:
    """Remove stray spaces, and the apostrophe that keeps a spreadsheet from running a label."""
    return unescape_cell(" ".join(label.replace("\u200b", "").replace("\ufeff", "").split()))


def split_cell(cell: str | Sequence[str], separator: str) -> list[str]:
    """Return a cell's labels. A list is split already."""
    if not isinstance(cell, str):
        parts = cell
    elif separator == NONE:
        parts = [cell]
    elif separator == ANGLES:
        parts = re.split(r">\s*<", cell.strip().removeprefix("<").removesuffix(">"))
    else:
        parts = cell.split(as_character(separator))
    return list(filter(None, map(tidy, parts)))


def split_between_classes(cell: str, separator: str, is_class: Callable[[str], bool]) -> list[str]:
    """Return a cell as known classes whose names may hold the separator, or nothing if it is not made of such."""
    mark = as_character(separator)
    pieces = cell.split(mark)
    labels_up_to: dict[int, list[str]] = {0: []}  # by the number of pieces that they cover
    for end in range(1, len(pieces) + 1):
        for start in range(max(end - _MOST_PIECES, 0), end):
            if start in labels_up_to and is_class(label := tidy(mark.join(pieces[start:end]))):
                labels_up_to[end] = [*labels_up_to[start], label]
                break
    return labels_up_to.get(len(pieces), [])


def as_character(separator: str) -> str:
    """Return the mark that a separator's setting stands for."""
    return _NAMED_MARKS.get(separator, separator)


def find_label_separator(
    source: str, field: str, documents: Sequence[Document], cells: Sequence[Cell], is_class: Callable[[str], bool]
) -> str:
    """Find the mark between a cell's labels. `|`, `;` and `,` also occur in names."""
    uses: Counter[str] = Counter()
    for cell, count in Counter(cell for cell in cells if isinstance(cell, str)).items():
        uses[tidy(cell)] += count
    if all(map(_ANGLE_TAGS.fullmatch, uses)) and any(cell.count("<") > 1 for cell in uses):
        notice(f"{source}: each tag in angle brackets is a label.")
        return ANGLES

    for mark in ("|", ";#", ";", ","):  # SharePoint writes `;#`
        joined = (cell for cell in uses if mark in cell and not is_class(cell))
        first = next(joined, None)
        if first is None:
            continue
        if mark == "|":
            doubtful = _names_with_bars(chain([first], joined), uses, is_class)
        else:
            doubtful = _possible_names([first, *joined], mark, uses, field, is_class)
        if doubtful:
            raise _one_or_several(source, _document_of(doubtful[0], documents, cells), doubtful[0], mark)
        notice(f"{source}: labels are split at '{mark}', as in {excerpt(first)}.")
        return mark
    return NONE


def later_label_separator(cells: Sequence[Cell], trained: str, is_class: Callable[[str], bool]) -> str:
    """Return the training file's separator, unless a later file has no use for it and joins known classes otherwise."""
    texts = {cell for cell in cells if isinstance(cell, str)}
    if trained != NONE and any(as_character(trained) in text for text in texts):
        return trained
    unknown = [text for text in texts if not is_class(tidy(text))]
    for mark in (*"|;,", ANGLES):
        splits = [split_cell(text, mark) for text in unknown]
        if any(len(parts) > 1 and all(map(is_class, parts)) for parts in splits):
            return mark
    return trained


def _one_or_several(source: str, document: Document, cell: str, mark: str, is_one: bool = True) -> AmbiguityError:
    """Return the question about a cell. `is_one` says which reading is likelier."""
    one = Choice("one class", labelled(document.text, cell), "dataset.label_separator", NONE)
    several = Choice("several", labelled(document.text, *split_cell(cell, mark)), "dataset.label_separator", mark)
    question = f"{source}, {document.place}: {excerpt(cell)} could be one class or several labels."
    return AmbiguityError(question, *((one, several) if is_one else (several, one)))


def _names_with_bars(cells: Iterable[str], uses: Counter[str], is_class: Callable[[str], bool]) -> list[str]:
    """Return the recurring cells that may be single names, if the parts of these joined `cells` never occur apart.

    In names such as `Billing | Cards` and `Billing | Fees`, the first parts may recur.
    """
    joined = []
    for cell in cells:
        if any(map(is_class, split_cell(cell, "|"))):
            return []
        joined.append(cell)
    are_spaced = all(" | " in cell for cell in joined)
    first_company: dict[str, list[str]] = {}  # for each part, those that it first came with, or came after
    for cell in uses:
        parts = split_cell(cell.casefold(), "|")
        for position, part in enumerate(parts):
            company = parts[:position] if are_spaced else sorted(parts)
            if first_company.setdefault(part, company) != company:
                return []
    return [cell for cell in joined if uses[cell] > 1 and _may_be_a_name(split_cell(cell, "|"))]


def _may_be_a_name(parts: list[str]) -> bool:
    are_paths = all("/" in part or ">" in part for part in parts)
    return 1 < len(parts) <= _MOST_PARTS_OF_A_NAME and not are_paths


def _possible_names(
    joined: list[str], mark: str, uses: Counter[str], field: str, is_class: Callable[[str], bool]
) -> list[str]:
    """Return the `joined` cells that may be single names, as their parts do not recur as labels."""
    cells_with: Counter[str] = Counter()  # for each part, the different cells that have it
    for cell in set(map(str.casefold, uses)):
        cells_with.update(set(split_cell(cell, mark)))

    def recurs(part: str) -> bool:
        return cells_with[part.casefold()] > 1 or is_class(part)

    unproven = []
    recurring_whole = []  # a name with a comma comes back whole again and again, and its parts nowhere else
    for cell in joined:
        parts_recur = list(map(recurs, split_cell(cell, mark)))
        if not all(parts_recur):
            unproven.append(cell)
            if uses[cell] > 2 and not any(parts_recur):
                recurring_whole.append(cell)
    if recurring_whole:
        return recurring_whole
    are_most_unproven = 2 * len(unproven) > len(joined)
    return unproven if are_most_unproven and field.casefold() not in _PLURAL_FIELDS else []


def question_other_joins(
    source: str,
    documents: Sequence[Document],
    cells: Sequence[Cell],
    path_separator: str | None,
    is_class: Callable[[str], bool],
) -> None:
    """Stop where some other mark seems to join labels that also stand alone in other cells."""
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    labels = dict.fromkeys(map(tidy, texts))
    standing_alone = set(map(str.casefold, labels))
    between_levels = (path_separator or "").strip()
    labels_with: Counter[str] = Counter()  # by mark
    joined_by = defaultdict(list)
    for label in labels:
        if label.isalnum():
            continue
        for mark in _marks_in(label) - {between_levels}:
            labels_with[mark] += 1
            parts = {part.strip().casefold() for part in label.split(as_character(mark))}
            if len(parts) > 1 and parts <= standing_alone and not is_class(label):
                joined_by[mark].append(label)
    for mark, joined in sorted(joined_by.items(), key=lambda entry: -len(entry[1])):
        # One such name may be chance, as `Food & Drink`.
        is_the_rule = len(joined) > max(1, labels_with[mark] / 2)
        is_rare_in_names = mark not in ("&", "space") and len(joined) == labels_with[mark]
        if (is_the_rule or is_rare_in_names) and mark not in _MARKS_OF_PATHS_AND_CODES:
            raise _one_or_several(source, _document_of(joined[0], documents, cells), joined[0], mark, is_one=False)


def question_lists(
    source: str, field: str, documents: Sequence[Document], cells: Sequence[Cell], is_class: Callable[[str], bool]
) -> None:
    """Stop where a mark that often joins labels seems to do so, even if some labels never stand alone.

    Spaces count only in a field of tags, as `positive` and `very positive` are two classes.
    """
    texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str))
    standing_alone = {tidy(text).casefold() for text in texts}
    marks = (*_MARKS_OF_LISTS, "space") if field.casefold() in ("tags", "tag") else _MARKS_OF_LISTS
    for mark in marks:
        splits = {text: split_cell(text.casefold(), mark) for text in texts if as_character(mark) in text}
        splits = {text: parts for text, parts in splits.items() if len(parts) > 1 and not is_class(tidy(text))}
        cells_with = Counter(part for parts in set(map(tuple, splits.values())) for part in set(parts))
        lists = []
        for text, parts in splits.items():
            if not standing_alone.isdisjoint(parts) or sum(cells_with[part] > 1 for part in parts) > 1:
                lists.append(text)
        if len(lists) > max(1, len(splits) / 2):
            raise _one_or_several(source, documents[cells.index(lists[0])], lists[0], mark, is_one=False)


def _marks_in(label: str) -> set[str]:
    return {run.strip() or "space" for run in re.findall(r"[\W_]+", label)}


def _document_of(label: str, documents: Sequence[Document], cells: Sequence[Cell]) -> Document:
    labels = [tidy(cell) if isinstance(cell, str) else None for cell in cells]
    return documents[labels.index(label)]


def split_path(label: str, separator: str) -> ClassPath:
    if separator == NONE:
        return (label,)
    names = map(str.strip, label.split(as_character(separator)))
    return tuple(filter(None, names))


def path_marks(labels: Collection[str]) -> tuple[str, ...]:
    """Return the marks that may separate levels here. The slashes and brackets of an address do not."""
    if not any("://" in label for label in labels):
        return (">", "/")
    return (">",) if any(" > " in label for label in labels) else ()


def find_path_separator(source: str, documents: Iterable[Document], rows: list[list[str]], labels: set[str]) -> str:
    """Find the mark between the levels of these `labels`. `rows` has each document's."""
    all_labels = "\n".join(labels)
    for mark in (*_ARROWS, *path_marks(labels)):
        if mark not in all_labels:
            continue
        nested, share_a_top = _nested(labels, mark)
        if not nested:
            continue
        # A few labels such as `TCP/IP`, whose first part no other label shares, are names.
        if not share_a_top and (2 * len(nested) <= len(labels) or mark in _ARROWS):
            notice(
                f"{source}: {some(map(excerpt, nested), 3)} read whole, as the other labels are flat. "
                f"--path-separator '{mark}' reads paths."
            )
            continue
        notice(
            f"{source}: labels such as {excerpt(nested[0])} are read as paths. --path-separator none keeps them whole."
        )
        return mark

    if mark_and_label := _other_path_mark(rows, labels, all_labels):
        mark, label = mark_and_label
        document = next(document for document, row in zip(documents, rows, strict=True) if label in row)
        as_path = " under ".join(map(excerpt, reversed(split_path(label, mark))))
        raise AmbiguityError(
            f"{source}, {document.place}: {excerpt(label)} could be a path in a hierarchy, or one name.",
            Choice("a path", f"{excerpt(document.text)} -> {as_path}", "dataset.path_separator", mark),
            Choice("one name", labelled(document.text, label), "dataset.path_separator", NONE),
        )
    return NONE


def _nested(labels: set[str], mark: str) -> tuple[list[str], bool]:
    """Return the labels that a mark cuts into several names, and whether any shares its first with another label."""
    paths = {label: split_path(label, mark) for label in labels}
    nested = sorted(label for label, path in paths.items() if len(path) > 1)
    tops = Counter(path[0].casefold() for path in paths.values() if path)
    return nested, any(tops[paths[label][0].casefold()] > 1 for label in nested)


def _other_path_mark(rows: list[list[str]], labels: set[str], all_labels: str) -> tuple[str, str] | None:
    """Return a less usual mark that seems to part levels, and a label that has it."""
    for mark in _MARKS_OF_SOME_PATHS:
        if mark in all_labels:
            nested, share_a_top = _nested(labels, mark)
            if share_a_top and 2 * len(nested) >= len(labels):
                return mark, nested[0]

    # Any mark may, if each label that has it comes with its parent: `Money`, `Money.Billing`.
    for mark in sorted(set(re.findall(r"(?: ?(?:[^\w\s]|_)+ ?)", all_labels)), key=lambda mark: (-len(mark), mark))[
        :50
    ]:
        parents = {label: label.rpartition(mark)[0] for label in labels if mark in label}
        if len(parents) < 2 or not labels.issuperset(parents.values()):
            continue
        if all(parents[label] in row for row in rows for label in row if label in parents):
            return mark, min(parents)
    return None
