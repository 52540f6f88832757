"""Label cells to paths, still spelled as written: which marks separate labels, and which levels."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Sequence

from hiercode.datasets.documents import Document
from hiercode.datasets.formats.table import Cell
from hiercode.errors import DataError, some
from hiercode.hierarchy import ClassPath
from hiercode.notices import notice

NONE = "none"
_FLAGS = {"": False, "0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}
_PLURAL_FIELDS = ("labels", "tags", "topics", "categories")


def tidy(label: str) -> str:
    return " ".join(label.replace("\u200b", "").replace("\ufeff", "").split())


def are_indicators(documents: Sequence[Document]) -> bool:
    """Whether several label fields hold only 0 and 1, and so are a field per label."""
    return len(documents[0].label_cells) > 1 and all(
        isinstance(cell, str) and cell.strip().lower() in _FLAGS for one in documents for cell in one.label_cells
    )


def indicated(document: Document, fields: Sequence[str]) -> list[str]:
    return [
        field for field, cell in zip(fields, document.label_cells, strict=True) if _FLAGS[str(cell).strip().lower()]
    ]


def levels(source: str, document: Document) -> list[ClassPath]:
    """The one path that a field per level spells, or none."""
    if any(isinstance(cell, list) for cell in document.label_cells):
        raise DataError(f"{source}, {document.place}: a field per level cannot hold a list. Give one --label-column.")
    parts = [tidy(str(cell)) for cell in document.label_cells]
    while parts and not parts[-1]:
        parts.pop()
    if "" in parts:
        raise DataError(
            f"{source}, {document.place}: level {parts.index('') + 1} is empty above '{parts[-1]}'. "
            "Fill it in, or check the order of --label-column."
        )
    return [tuple(parts)] if parts else []


def as_list_if_written_so(cell: Cell) -> Cell:
    """pandas saves a list of labels as ['a', 'b']."""
    text = cell.strip() if isinstance(cell, str) else ""
    if re.fullmatch(r"\[[\d.,\s-]*\]", text):
        return text[1:-1].replace(",", " ").split()
    if re.fullmatch(r"\[\s*['\"].*['\"]\s*\]", text, re.DOTALL):
        try:
            # NumPy leaves out the commas, and Python would then join the strings.
            return [str(item) for item in ast.literal_eval(re.sub(r"(['\"])\s+(['\"])", r"\1, \2", text))]
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass
    return cell


def split_cell(cell: Cell, separator: str) -> list[str]:
    parts = cell if isinstance(cell, list) else [cell] if separator == NONE else cell.split(_mark(separator))
    return list(filter(None, map(tidy, parts)))


def _mark(separator: str) -> str:
    return " " if separator in ("", "space") else separator


def find_label_separator(
    source: str, field: str, cells: Sequence[tuple[str, Cell]], is_class: Callable[[str], bool]
) -> str:
    """`|` always separates. `;` and `,` also occur in names, so their parts must recur as labels."""
    written = Counter(tidy(cell) for _, cell in cells if isinstance(cell, str))
    for mark in "|;,":
        joined = {cell: split_cell(cell, mark) for cell in written if mark in cell and not is_class(cell)}
        if not joined:
            continue
        uses = Counter(
            part.casefold() for cell in {cell.casefold() for cell in written} for part in set(split_cell(cell, mark))
        )
        recurs = {
            cell: [uses[part.casefold()] > 1 or is_class(part) for part in parts] for cell, parts in joined.items()
        }
        unproven = [cell for cell in joined if not all(recurs[cell])]
        # A name with a comma comes back whole again and again, and its parts nowhere else.
        doubtful = [cell for cell in unproven if written[cell] > 2 and not any(recurs[cell])]
        if 2 * len(unproven) > len(joined) and field.casefold() not in _PLURAL_FIELDS:
            doubtful = doubtful or unproven
        if doubtful and mark != "|":
            place = next(place for place, cell in cells if isinstance(cell, str) and tidy(cell) == doubtful[0])
            raise DataError(
                f"{source}, {place}: '{doubtful[0]}' could be one class or several labels. "
                f"Add --label-separator none for one, or --label-separator '{mark}' for several."
            )
        notice(
            f"{source}: labels are split at '{mark}', as in '{next(iter(joined))}'. "
            "--label-separator none keeps them whole."
        )
        return mark
    return NONE


def split_path(label: str, separator: str) -> ClassPath:
    return (label,) if separator == NONE else tuple(filter(None, map(str.strip, label.split(separator))))


def find_path_separator(source: str, labels: set[str]) -> str:
    for mark in (">", "/"):
        nested = sorted(label for label in labels if len(split_path(label, mark)) > 1)
        if not nested:
            continue
        tops = Counter(part.casefold() for label in labels for part in split_path(label, mark)[:1])
        if 2 * len(nested) <= len(labels) and all(tops[split_path(label, mark)[0].casefold()] == 1 for label in nested):
            notice(
                f"{source}: {some(map(repr, nested), 3)} read whole, as the other labels are flat. "
                f"--path-separator '{mark}' reads paths, and --path-separator none never does."
            )
            continue
        notice(f"{source}: labels such as '{nested[0]}' are read as paths. --path-separator none keeps them whole.")
        return mark
    return NONE
