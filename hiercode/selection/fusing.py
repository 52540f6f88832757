"""Which heads a recipe fuses with its first, and when the search tries that unasked."""

from typing import Any

from hiercode.config.schema import RecipeOptions
from hiercode.core.errors import ConfigError
from hiercode.heads import FUSION
from hiercode.selection.shape import Shape

NEIGHBOURS = "neighbours"
NAME_MATCHES = "name-matches"
_FEWEST_DOCUMENTS = 1000  # with fewer, the fusion's own weights would be mostly noise


def further_heads(asked: RecipeOptions, shape: Shape) -> tuple[str, ...]:
    """All that the options and the data allow."""
    heads = ["centroids"]
    if asked.neighbours is not False:
        heads.append(NEIGHBOURS)
    if shape.has_names_to_match and asked.terms != "none":
        heads.append(NAME_MATCHES)
    return tuple(head for head in heads if head != asked.head)


def still_fused(heads: tuple[str, ...], asked: RecipeOptions) -> tuple[str, ...]:
    """The further heads of an earlier model, as far as the options of a new one leave them."""
    is_wanted = dict.fromkeys(heads, True)
    if asked.neighbours is not None:
        is_wanted[NEIGHBOURS] = asked.neighbours
    if asked.names is False:
        is_wanted[NAME_MATCHES] = False
    return tuple(head for head, wanted in is_wanted.items() if wanted and head != asked.head)


def asks_for_fusion(asked: RecipeOptions) -> bool:
    return asked.head == FUSION or bool(asked.neighbours and asked.head != NEIGHBOURS)


def fusion_step(asked: RecipeOptions, shape: Shape) -> list[dict[str, Any]]:
    """The last step of a search. Whoever names a head, a code or a scheme wants that alone."""
    names_a_method = asked.head or asked.code or asked.m or asked.decoder or asked.scheme
    if names_a_method or getattr(asked, "learner", None) or shape.documents < _FEWEST_DOCUMENTS:
        return []
    change: dict[str, Any] = {"fused": further_heads(asked, shape)}
    if shape.texts is not None and not (asked.terms or shape.affords_rich_terms):
        # Even where the SVMs did as well on words, as more names match.
        change |= {"terms": "stems", "counting": "sublinear"}
    return [change]


def check_fusion(asked: RecipeOptions, shape: Shape) -> None:
    if asked.head == NEIGHBOURS and asked.neighbours is False:
        raise ConfigError("--no-neighbours cannot go with the head neighbours. Leave out one of them.")
    if asked.head == NAME_MATCHES and (not shape.has_names_to_match or asked.terms == "none"):
        raise ConfigError(
            "The head name-matches needs terms, and classes whose names are words. "
            "Give the names with --hierarchy or --class-names, or choose another head."
        )
