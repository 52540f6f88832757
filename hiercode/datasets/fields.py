"""Which of a table's fields hold the text, the labels and the id."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hiercode.config.schema import Dataset
from hiercode.core.errors import DataError, some, suggest

# Text fields are joined in this order, so that a title leads wherever the file has it.
TEXT = ("title", "subject", "headline", "text", "body", "content", "description", "abstract", "message", "sentence")
TOKENS = ("token", "tokens", "words")  # the text as a list, taken where there is no other
# The first group that a table has any of supplies the label.
LABEL = (
    ("label", "labels"),
    ("category", "categories", "topic", "topics", "class", "intent"),
    ("tags", "tag"),
    ("path",),
)
ID = ("id",)
_USUAL = {*TEXT, *ID, *(name for group in LABEL for name in group)}
_LEVEL = re.compile(r"(?:level|l)(\d)")


class Fields(NamedTuple):
    text: list[str]
    label: list[str]
    id: list[str]

    def __str__(self) -> str:
        return "; ".join(f"{role} from {some(map(repr, names))}" for role, names in self._asdict().items() if names)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name.casefold())


def known_names(cells: Sequence[str], dataset: Dataset) -> int:
    """How many of these cells name a field that we look for."""
    asked = {_plain(name) for name in (*dataset.text_columns, *dataset.label_columns) if not name.isdecimal()}
    return len(set(map(_plain, cells)) & (_USUAL | asked))


def usual_fields(dataset: Dataset, usual: Mapping[str, Any]) -> dict[str, Any]:
    """The training file's text and label fields, as settings, where no flag names others."""
    roles = ("text_columns", "label_columns")
    return {role: tuple(usual[role]) for role in roles if role in usual and not getattr(dataset, role)}


def has_fields(fields: Sequence[str], names: Sequence[str]) -> bool:
    known = set(map(_plain, fields))
    return all(_plain(name) in known or _is_nested(fields, name) for name in names)


def choose_fields(
    source: str, fields: list[str], dataset: Dataset, text: bool = True, label: bool = True, usual_id: str | None = None
) -> Fields:
    """`text` and `label` say which of them the caller needs. `usual_id` held the ids of the training file."""
    texts = [field for name in dataset.text_columns for field in named_fields(source, fields, name, "--text-column")]
    labels = []
    for name in dataset.label_columns if label else ():
        labels += [name] if _is_nested(fields, name) else named_fields(source, fields, name, "--label-column")
    ids = named_fields(source, fields, dataset.id_column, "--id-column") if dataset.id_column else []
    free = [field for field in fields if field not in texts + labels + ids]
    if label and not labels:
        objects = dict.fromkeys(field.partition(".")[0] for field in free if "." in field)
        labels = _usual_labels(source, free) or _usual_labels(source, list(objects))
    if not texts:
        texts = [field for name in TEXT for field in free if _is(field, name)]
        others = [field for field in free if not _is_within(field, labels) and _plain(field) not in _USUAL]
        if not texts and text and len(others) > 1:
            texts = [field for field in others if _plain(field) in TOKENS][:1]
        if not texts and text and len(others) == 1 and (labels or not label):
            texts = others
    if not ids:
        spare = [field for field in free if field not in texts + labels]
        ids = [field for name in filter(None, (usual_id, *ID)) for field in spare if _plain(field) == _plain(name)][:1]

    for role, missing in (("text", text and not texts), ("label", label and not labels)):
        if missing:
            shown = some((repr(field[:40]) for field in fields), 12)
            no_header = (
                ", and --no-header if the first row is data" if dataset.header and fields[0] != "field 1" else ""
            )
            raise DataError(
                f"{source}: cannot tell which field holds the {role}; the fields are {shown}. "
                f"Give its name or number with --{role}-column{no_header}."
            )
    if both := set(texts) & set(labels):
        raise DataError(
            f"{source}: '{both.pop()}' cannot be both text and label. Check --text-column and --label-column."
        )
    return Fields(texts, labels, ids)


def _is_within(field: str, outer: Sequence[str]) -> bool:
    return any(field == name or field.startswith(f"{name}.") for name in outer)


def _is_nested(fields: Sequence[str], name: str) -> bool:
    """Whether the name is that of an object among the fields, or of a part of one of them."""
    return _is_within(name, fields) or any(_is_within(field, [name]) for field in fields)


def _is(field: str, name: str) -> bool:
    """A repeated name has had its field's number added."""
    return _plain(re.sub(r" \(field \d+\)$", "", field)) == name


def _usual_labels(source: str, fields: list[str]) -> list[str]:
    for group in LABEL:
        found = [field for field in fields if any(_is(field, name) for name in group)]
        if len(found) > 1:
            raise DataError(
                f"{source}: each of {some(map(repr, found))} could be the label. "
                "Choose with --label-column; repeat it if they are levels of one hierarchy."
            )
        if found:
            below = [prefix + _plain(found[0]) for prefix in ("sub", "subsub")]
            return found + [field for name in below for field in fields if _plain(field) == name]
    levels = {level[1]: field for field in fields if (level := _LEVEL.fullmatch(_plain(field)))}
    return [levels[number] for number in sorted(levels)]


def named_fields(source: str, fields: list[str], name: str, flag: str) -> list[str]:
    """By name, else by number from 1, else by a range of numbers."""
    if name in fields:
        return [name]
    if found := [field for field in fields if _plain(field) == _plain(name) and not name[0].isdecimal()]:
        return found[:1]
    if span := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", name):
        first, last = int(span[1]), int(span[2] or span[1])
        if not 1 <= first <= last <= len(fields):
            raise DataError(
                f"{source} has fields 1 to {len(fields)}, so {flag} cannot be {name}. Check --delimiter too."
            )
        return fields[first - 1 : last]
    raise DataError(f"{source} has no field '{name}' for {flag}. {suggest(name, [field[:40] for field in fields])}")
