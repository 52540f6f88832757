"""What the classes' names and descriptions say, as a text for each class."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from hiercode.config.schema import Dataset
from hiercode.core.errors import DataError, counted, some, suggest
from hiercode.core.hierarchy import ClassPath, Hierarchy
from hiercode.datasets.corpus import Corpus
from hiercode.datasets.inherited import NOTHING_INHERITED, InheritedClasses
from hiercode.datasets.labels.classes import ClassFinder
from hiercode.datasets.labels.separators import split_path, tidy
from hiercode.datasets.reading import Reading
from hiercode.datasets.taxonomy.descriptions import Description, read_descriptions
from hiercode.datasets.taxonomy.languages import is_in_language
from hiercode.runtime.notices import notice

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORDS_OF_A_TITLE = 3
_NO_TAXONOMY = Hierarchy(((),))
_QUALIFIER = re.compile(r" [(<][^(<]*[)>]")
_CODE = re.compile(r"\S*\d\S*")


def class_texts(
    classes: Iterable[ClassPath],
    descriptions: Mapping[ClassPath, str],
    taxonomy: Hierarchy = _NO_TAXONOMY,
    with_parents: bool = True,
) -> dict[ClassPath, str]:
    """Return a text for each class that has one: the last two names of its path, any synonyms and descriptions.

    Where most names are codes, those give no text.
    """
    classes = list(classes)
    named = _named(classes)
    texts = {}
    for path in classes:
        details = taxonomy.details_of(path)
        name = ""
        if path in named:  # of several parents, none says much about the class
            name = _spoken_path(path if with_parents and not details.other_parents else path[-1:])
        parts = [name, ", ".join(_synonyms(taxonomy, path)), details.description, descriptions.get(path)]
        if text := ": ".join(filter(None, parts)):
            texts[path] = text
    return texts


def names_to_match(
    classes: Sequence[ClassPath], descriptions: Mapping[ClassPath, str], taxonomy: Hierarchy
) -> list[list[str]]:
    """Return what a text may call each class: its own name, its other names in any language, and its description.

    A name such as "Bank (finance)" is given without its brackets too.
    """
    named = _named(classes)
    all_names = []
    for path in classes:
        names = [_spoken(taxonomy.class_name(path))] if path in named else []
        names += [name.text for name in taxonomy.details_of(path).other_names]
        names.append(descriptions.get(path, ""))
        names += [_QUALIFIER.sub("", name) for name in names]
        all_names.append(list(dict.fromkeys(filter(None, names))))
    return all_names


def _named(classes: Sequence[ClassPath]) -> set[ClassPath]:
    """Return the classes whose names are words, and no codes."""
    words = {path: _words(path[-1]) if path else "" for path in classes}
    # Siblings such as "class 1" and "class 2" have the same words, and are codes too.
    siblings_with = Counter((path[:-1], text) for path, text in words.items())
    named = {path for path, text in words.items() if text and siblings_with[path[:-1], text] == 1}
    if 2 * len(named) > len(words):
        return set(words)  # then "w2" and "mp3" are names as well
    return named


def describes_its_classes(taxonomy: Hierarchy) -> bool:
    """Tell whether a taxonomy has descriptions or synonyms, or gives most of its ids a title of several words."""
    titles = 0
    for path, details in taxonomy.details.items():
        if details.description or _synonyms(taxonomy, path):
            return True
        if details.ids and len(taxonomy.class_name(path).split()) >= _WORDS_OF_A_TITLE:
            titles += 1
    return 2 * titles > len(taxonomy)


def _synonyms(taxonomy: Hierarchy, path: ClassPath) -> list[str]:
    other_names = taxonomy.details_of(path).other_names
    return [name.text for name in other_names if is_in_language(name, taxonomy.language)]


def _spoken_path(path: ClassPath) -> str:
    """Return the words of a class's name, after those of its parent unless that is a code."""
    names = path[-2:]
    if len(names) == 2 and not _words(names[0]):
        names = names[1:]
    return " ".join(map(_spoken, names))


def _spoken(name: str) -> str:
    """Part the words of a name such as `lost_card` or `lostCard`."""
    return " ".join(_CAMEL_HUMP.sub(" ", re.sub(r"[_.-]+", " ", name)).split())


def _words(name: str) -> str:
    """Return a name's words, without numbers and lone letters."""
    words = _CODE.sub("", _spoken(name)).split()
    return " ".join(word for word in words if len(word) > 1 or not word.isascii())


def with_descriptions(corpus: Corpus, dataset: Dataset, inherited: InheritedClasses = NOTHING_INHERITED) -> Corpus:
    """Add those of --class-names, or else those inherited. Without a taxonomy, a new class is added too."""
    path = dataset.class_names
    if path is None and not inherited.descriptions:
        return corpus
    finder = ClassFinder(corpus.hierarchy, by_ending=True)
    source = str(path or inherited.source)
    if path:
        entries = read_descriptions(path, partial(_is_known, finder, corpus.reading), dataset)
    else:
        entries = [Description(source, label, text) for label, text in inherited.descriptions.items()]
    descriptions = _by_class(entries, finder, corpus)

    added = [described for described in descriptions if described not in corpus.hierarchy.index]
    tree = corpus.hierarchy.with_classes(added)
    if added and len(corpus):
        if len(added) == len(descriptions):
            if path is None:
                return corpus
            raise DataError(
                f"{path} describes none of the classes of {corpus.source}, such as '{corpus.hierarchy.names[-1]}'. "
                "Check that one field holds their labels."
            )
        notice(f"{source} adds {counted(len(added), 'class')} without documents: {some(map(tree.label, added))}.")
    return replace(corpus, hierarchy=tree, descriptions=descriptions)


def _by_class(entries: Iterable[Description], finder: ClassFinder, corpus: Corpus) -> dict[ClassPath, str]:
    """Join all that the entries say of each class."""
    descriptions: dict[ClassPath, str] = {}
    for place, label, text in entries:
        described = _described_class(place, label, finder, corpus.reading)
        earlier = descriptions.get(described, "")
        descriptions[described] = " ".join([earlier, *text.split()]).strip()
    return descriptions


def _is_known(finder: ClassFinder, reading: Reading, label: str) -> bool:
    written = _written(label, finder, reading)
    return bool(written and finder.matches(written))


def _written(label: str, finder: ClassFinder, reading: Reading) -> ClassPath:
    name = tidy(reading.label_names.get(label, label))
    if name and finder.matches((name,)):
        return (name,)
    return split_path(name, reading.path_separator or "/")


def _described_class(place: str, label: str, finder: ClassFinder, reading: Reading) -> ClassPath:
    written = _written(label, finder, reading)
    found = finder.matches(written)
    is_unknown = reading.has_taxonomy and not found
    if len(found) > 1 or is_unknown or not written:
        advice = suggest(label, map(finder.tree.name, found) if found else finder.tree.names[1:])
        raise DataError(f"{place}: '{label}' is not one class of the hierarchy. {advice}")
    return found[0] if found else finder.settle(written)
