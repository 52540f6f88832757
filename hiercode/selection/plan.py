"""The recipe to start from, and the short list of changes to it that are worth trying.

No one recipe wins on every corpus. Starting from scikit-learn's defaults, each step changes one thing and is kept if it
scores better. Steps that do not depend on costly features come first. A large problem starts from the tree code, which
is far cheaper, and tries another code last. Few labels have a plan of their own, in `few_labels.py`.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from hiercode.coding.designs import DESIGNS, CodeChoice, check_call, takes_m
from hiercode.config.schema import RecipeOptions
from hiercode.core.errors import ConfigError, some, suggest
from hiercode.heads import FUSION, HEADS
from hiercode.heads.coding_matrix import CodingMatrix
from hiercode.selection.few_labels import sound_recipe, ways_out
from hiercode.selection.fusing import NAME_MATCHES, asks_for_fusion, check_fusion, further_heads, fusion_step
from hiercode.selection.recipe import IDF, NAME_WEIGHT, Recipe
from hiercode.selection.shape import Shape

Change = dict[str, Any]  # new values for some of a recipe's fields
Step = list[Change]  # alternatives, tried in turn until one helps


class SearchPlan(NamedTuple):
    first: Recipe
    steps: list[Step]


def starting_recipe(asked: RecipeOptions, shape: Shape, usual_code: str = "one-vs-rest") -> Recipe:
    """What is asked, with the defaults for the rest."""
    recipe = Recipe(
        scheme=asked.scheme or IDF,
        c=asked.c or 1.0,
        code=_starting_code(asked, usual_code),
        m=asked.m,
        code_parameters=asked.code_parameters,
        solver=asked.solver or "lanes",
        head=_first_head(asked),
        fused=further_heads(asked, shape) if asks_for_fusion(asked) else (),
        decoder=asked.decoder,
        scaled=bool(asked.scaled),
        balanced=bool(asked.balanced),
    )
    if shape.texts is None:
        return replace(recipe, terms="given", scheme=asked.scheme)
    if asked.terms == "none":
        return replace(recipe, terms="none", scheme=None, encoder_weight=1.0)
    if asked.terms in ("rich", "stems"):
        return replace(recipe, terms=asked.terms, counting="sublinear")
    if asked.head == NAME_MATCHES and not asked.terms:
        return replace(recipe, terms="stems", counting="sublinear")
    return recipe


def _first_head(asked: RecipeOptions) -> str | None:
    """A fusion starts from the head that would be chosen without it."""
    return None if asked.head == FUSION else asked.head


def _starting_code(asked: RecipeOptions, usual_code: str) -> str | None:
    if asked.code or asked.m:
        return str(asked.code or "search")
    head = _first_head(asked)
    if head and usual_code not in HEADS[head].codes:
        return next(iter(HEADS[head].codes), None)
    return usual_code


def plain_recipe(asked: RecipeOptions, shape: Shape) -> Recipe:
    """The starting recipe, with the code that suits the size of the problem."""
    return starting_recipe(asked, shape, "tree" if shape.starts_with_tree else "one-vs-rest")


def search_plan(asked: RecipeOptions, shape: Shape, can_validate: bool = True) -> SearchPlan:
    first = plain_recipe(asked, shape)
    if shape.has_few_labels:
        first = sound_recipe(first, asked, shape)
    if can_validate and shape.documents:
        all_steps = ways_out(first, asked, shape) if shape.has_few_labels else _steps(asked, shape)
        steps = ([change for change in step if _suits_head(change, asked)] for step in all_steps)
        return SearchPlan(first, [step for step in (*steps, fusion_step(asked, shape)) if step])

    # With a document a class or none, an encoder and names are most of what there is to go by.
    if shape.has_names:
        first = replace(first, names=NAME_WEIGHT)
    if asked.encoder and not (shape.documents or asked.terms):
        first = replace(first, terms="none", scheme=None)
    if asked.encoder:
        first = replace(first, encoder_weight=1.0 if first.terms == "none" else 2.0)
    return SearchPlan(first, [])


def _steps(asked: RecipeOptions, shape: Shape) -> Iterator[Step]:
    has_terms = shape.texts is not None and asked.terms != "none"
    is_code_open = not (asked.code or asked.m)
    if shape.texts is None and asked.scaled is None and not asked.scheme:
        yield [{"scaled": True}]
    if is_code_open and shape.depth > 1 and not shape.starts_with_tree:
        yield [{"code": "tree"}]
        yield [{"code": "levels"}]
    if has_terms:
        yield from _term_steps(asked, shape)
    yield _costs(asked, shape)
    # Several labels have thresholds that allow for their sizes.
    may_need_weights = shape.is_uneven or asked.metric == "macro_f1"
    if may_need_weights and not shape.is_multilabel and asked.balanced is None:
        yield [{"balanced": True}]

    adds_encoder = has_terms and asked.encoder
    if adds_encoder:
        # The best recipe for terms alone comes first, so that an encoder is kept only if it beats that.
        plain: Change = {"scheme": asked.scheme or IDF, "c": asked.c or 1.0}
        yield [{"encoder_weight": 1.0} | plain, {"encoder_weight": 1.0}]
    if shape.has_names:
        yield [{"names": NAME_WEIGHT}]
    if adds_encoder:
        yield [{"encoder_weight": 2.0}]
        if not asked.terms and not asked.scheme:
            yield [{"terms": "none", "scheme": None, "encoder_weight": 1.0, "counting": "raw", "lead_weight": 1}]
        yield _costs(asked, shape)

    if is_code_open and (shape.starts_with_tree or (asked.encoder and shape.depth > 1)):
        # Among several parents the first is an accident, and says little about a class.
        other: Change = {"code": "levels" if shape.depth > 1 and not shape.has_several_parents else "one-vs-rest"}
        yield [other, other | {"names": 4 * NAME_WEIGHT}] if shape.has_names else [other]
    if shape.is_described:
        yield [{"names": 4 * NAME_WEIGHT}]


def _term_steps(asked: RecipeOptions, shape: Shape) -> Iterator[Step]:
    counts: Step = []
    if shape.has_titles:
        counts.append({"counting": "sublinear", "lead_weight": 3})
    if shape.has_long_texts:
        counts.append({"counting": "sublinear"})
    yield counts
    if not asked.scheme and (asked.m or (asked.code and takes_m(asked.code))):
        # Such columns have many classes a side, so a term counts by how well it marks any one class.
        yield [{"scheme": f"{IDF}*sqrt(igm)"}]
        yield [{"scheme": f"{IDF}*bdc"}]
    elif not asked.scheme:
        yield [{"scheme": f"{IDF}*sqrt(rf)"}]
        # These give every term a factor of its own for each SVM, which is too much to hold for a large problem.
        if shape.is_multilabel and not shape.starts_with_tree:
            yield [{"scheme": f"{IDF}*sqrt(bns)"}]
            yield [{"scheme": f"{IDF}*sqrt(or)"}]
    if not asked.terms:
        yield [{"terms": "rich" if shape.affords_rich_terms else "stems", "counting": "sublinear"}]


def _costs(asked: RecipeOptions, shape: Shape) -> Step:
    if asked.c:
        return []
    return [{"c": 0.3}, {"c": 3.0}] if shape.is_multilabel else [{"c": 3.0}, {"c": 0.3}]


def _suits_head(change: Change, asked: RecipeOptions) -> bool:
    if asked.head is None or asked.head == FUSION:
        return True
    head = HEADS[asked.head]
    if "code" in change:
        return change["code"] in head.codes
    return head.fits_svms or not change.keys() <= {"c", "scheme", "balanced"}


def check_head(asked: RecipeOptions, shape: Shape) -> None:
    """Refuse a head that is unknown or cannot take this data, and the options that it would ignore."""
    check_fusion(asked, shape)
    if asked.head is None or asked.head == FUSION:
        return
    if asked.head not in HEADS:
        raise ConfigError(f"Unknown head '{asked.head}'. {suggest(asked.head, HEADS)}")
    head = HEADS[asked.head]
    if shape.is_multilabel and not head.takes_several_labels:
        raise ConfigError(f"The head {asked.head} gives one class a document, and this data is multi-label.")

    unused = []
    if head is not CodingMatrix:
        unused += ["m", "decoder"]
        if asked.code not in head.codes:
            unused.append("code")
    if not head.fits_svms:
        unused += ["c", "solver", "scheme", "balanced", "learner"]
    if given := [key for key in unused if getattr(asked, key, None)]:
        choices = f" Its codes are {some(head.codes)}." if "code" in given and head.codes else ""
        raise ConfigError(f"The head {asked.head} cannot take this {some(given)}. Leave that out.{choices}")


def check_code(asked: RecipeOptions) -> None:
    """Refuse a size that the code would ignore, and a function that cannot be called."""
    if asked.code is None:
        return
    if asked.m and not takes_m(asked.code):
        raise ConfigError(f"The code '{asked.code}' has its own number of columns. Leave out --m.")
    check_call(asked.code, asked.code_parameters)


def is_own_code(code: CodeChoice | None) -> bool:
    """Whether it is the user's file or function."""
    return code is not None and code not in DESIGNS
