"""The plan for few labels, where validation is too noisy to build a recipe up step by step.

It starts from a recipe that is sound on most corpora, with all the evidence that was given. Its steps are ways out, for
the corpus on which a part of that does real harm.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hiercode.config.schema import RecipeOptions
from hiercode.selection.recipe import IDF, NAME_WEIGHT, Recipe
from hiercode.selection.shape import Shape

ENCODER_WEIGHT = 2.0
CENTROID_WEIGHT = 2.0
_SUPERVISED_SCHEME = f"{IDF}*sqrt(rf)"
_COST_FOR_TERMS = 3.0  # rows of terms alone are shorter than those with an encoder's part, and need a higher C


def sound_recipe(plain: Recipe, asked: RecipeOptions, shape: Shape) -> Recipe:
    """Return the plain recipe with the defaults for few labels, wherever the options leave it open."""
    recipe = _with_sound_features(plain, asked, shape)
    if not shape.head(recipe).fits_svms:
        return recipe
    if shape.is_multilabel:
        return _for_several_labels(recipe, asked, shape)
    return _for_one_class(recipe, asked, shape)


def _for_several_labels(recipe: Recipe, asked: RecipeOptions, shape: Shape) -> Recipe:
    """A label often hangs on a single word, which a supervised scheme finds and an encoder blurs."""
    if recipe.terms == "none":
        return recipe
    if not asked.scheme:
        recipe = replace(recipe, scheme=_SUPERVISED_SCHEME if shape.starts_with_tree else f"{IDF}*sqrt(bns)")
    return replace(recipe, c=asked.c or 0.3, encoder_weight=min(recipe.encoder_weight, 1.0))


def _for_one_class(recipe: Recipe, asked: RecipeOptions, shape: Shape) -> Recipe:
    if asked.balanced is None:  # the classes' sizes among chosen texts say nothing of how common they are
        recipe = replace(recipe, balanced=shape.is_mostly_chosen or asked.metric == "macro_f1")
    if asked.encoder:
        return replace(recipe, centroids=CENTROID_WEIGHT)

    recipe = replace(recipe, c=asked.c or _COST_FOR_TERMS)
    is_code_open = not (asked.code or asked.m or asked.head or shape.starts_with_tree)
    rewards_ancestors = asked.metric not in ("accuracy", "macro_f1")
    if is_code_open and rewards_ancestors and shape.depth > 1 and not shape.has_several_parents:
        # A parent has the documents of all its children to learn from.
        if shape.depth == 2:
            return replace(recipe, code="levels")
        return replace(recipe, code="tree", scheme=asked.scheme or _SUPERVISED_SCHEME)
    return recipe


def _with_sound_features(plain: Recipe, asked: RecipeOptions, shape: Shape) -> Recipe:
    recipe = replace(plain, names=NAME_WEIGHT) if shape.has_names else plain
    if recipe.terms == "none":
        return recipe
    if shape.has_long_texts or shape.has_titles:
        recipe = replace(recipe, counting="sublinear", lead_weight=3 if shape.has_titles else 1)
    rich = replace(recipe, terms="rich", counting="sublinear")
    if not asked.terms and recipe.terms == "words" and not shape.has_long_texts and shape.affords(rich, plain):
        recipe = rich
    return replace(recipe, encoder_weight=ENCODER_WEIGHT) if asked.encoder else recipe


def ways_out(first: Recipe, asked: RecipeOptions, shape: Shape) -> Iterator[list[dict[str, Any]]]:
    """Yield the steps from the sound recipe, the boldest first."""
    has_terms = first.terms != "none"
    if first.encoder_weight and has_terms:
        other_weights = [weight for weight in (0.0, 1.0, ENCODER_WEIGHT) if weight != first.encoder_weight]
        yield [{"encoder_weight": weight, "centroids": 0} for weight in other_weights]
    if first.names:
        yield [{"names": 4 * NAME_WEIGHT}, {"names": 0}] if shape.is_described else [{"names": 0}]
    if not (asked.code or asked.m):
        has_levels = shape.depth > 1 and not shape.has_several_parents
        codes = ["one-vs-rest", "levels"] if has_levels and first.code != "tree" else ["one-vs-rest"]
        yield [{"code": code} for code in codes if code != first.code]
    if first.terms == "words" and first.counting == "sublinear":
        yield [{"counting": "raw"}]
    if first.lead_weight > 1:
        yield [{"lead_weight": 1}]
    is_deep_tree = first.code == "tree" and not shape.starts_with_tree  # its trials are slow, and need its weights
    if has_terms and not asked.scheme and not is_deep_tree:
        yield [{"scheme": _SUPERVISED_SCHEME if first.scheme == IDF else IDF}]
    if not asked.terms:
        yield [{"terms": "words" if first.terms == "rich" else "rich", "counting": "sublinear"}]
    if not asked.c:
        yield [{"c": 3.0}, {"c": 0.3}] if first.c == 1 else [{"c": 1.0}]
    if shape.is_uneven and not shape.is_multilabel and asked.balanced is None and not first.balanced:
        yield [{"balanced": True}]
