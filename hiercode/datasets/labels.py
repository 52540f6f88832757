"""Label cells to paths, still spelled as written: which marks separate labels, and which levels."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from hiercode.core.errors import DataError, some
from hiercode.core.hierarchy import ClassPath
from hiercode.datasets.documents import Document
from hiercode.datasets.formats.table import Cell
from hiercode.runtime.files import unescape_cell
from hiercode.runtime.notices import notice

NONE = "none"
_FLAGS = dict.fromkeys(("", "0", "0.0", "false", "no"), False) | dict.fromkeys(("1", "1.0", "true", "yes"), True)
_BRACKETED = re.compile(r"\[.*\]|\(.*\)|\{.*\}", re.DOTALL)
_LITERAL = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_PLURAL_FIELDS = ("labels", "tags", "topics", "categories")


def tidy(label: str) -> str:
    """Without stray spaces, or the apostrophe that keeps a spreadsheet from running it."""
    return unescape_cell(" ".join(label.replace("\u200b", "").replace("\ufeff", "").split()))


def are_indicators(source: str, documents: Sequence[Document]) -> bool:
    """Whether several label fields hold only 0 and 1, and so are a field per label."""
    cells = [(one.place, str(cell).strip()) for one in documents for cell in one.label_cells]
    others = [(place, cell) for place, cell in cells if cell.lower() not in _FLAGS]
    flags = sum(bool(cell) for _, cell in cells) - len(others)
    # Levels may be numbered 0, 1, 2, but a rare word among 0 and 1 is a mistake.
    if others and 4 * len(others) < flags and not all(cell.isdecimal() for _, cell in others):
        place, cell = next(other for other in others if not other[1].isdecimal())
        raise DataError(
            f"{source}, {place}: '{cell}' is among label fields of 0 and 1. Write 0 or 1, or leave it empty."
        )
    return not others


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


def with_lists_read(cells: list[Cell], field: str) -> list[Cell]:
    """Lists as programs save them: in brackets, as vectors of 0 and 1, or as the parts of one path."""
    written = [cell.strip() for cell in cells if isinstance(cell, str) and cell.strip()]
    # `[urgent]` alone may be a name, but not where every cell has brackets and some hold several things.
    all_bracketed = all(map(_BRACKETED.fullmatch, written)) and any("," in cell for cell in written)
    cells = [_as_list(cell.strip(), all_bracketed) if isinstance(cell, str) else cell for cell in cells]
    if field.casefold() == "path":
        return [["/".join(cell)] if isinstance(cell, list) else cell for cell in cells]
    is_vector = (
        isinstance(cell, list) and len(cell) == len(cells[0]) > 1 and set(cell) <= _FLAGS.keys() for cell in cells
    )
    if all(is_vector):
        return [[str(position) for position, flag in enumerate(cell) if _FLAGS[flag]] for cell in cells]
    return cells


def _as_list(text: str, all_bracketed: bool) -> Cell:
    if re.fullmatch(r"\[[\d.,\s-]*\]|set\(\)", text):
        return re.findall(r"[\d.-]+", text)
    if not _BRACKETED.fullmatch(text):
        return text
    if re.fullmatch(rf"(?:\s*(?:np\.str_\()?(?:{_LITERAL})\)?\s*,?)++", text[1:-1]):
        with suppress(ValueError, SyntaxError):
            return [ast.literal_eval(item) for item in re.findall(_LITERAL, text)]
    return text[1:-1].split(",") if all_bracketed else text


def split_cell(cell: Cell, separator: str) -> list[str]:
    parts = cell if isinstance(cell, list) else [cell] if separator == NONE else cell.split(_mark(separator))
    return list(filter(None, map(tidy, parts)))


def _mark(separator: str) -> str:
    return " " if separator == "space" else separator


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
    return (label,) if separator == NONE else tuple(filter(None, map(str.strip, label.split(_mark(separator)))))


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
