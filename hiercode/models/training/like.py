"""`train --like`: an earlier model's recipe, classes and reading flags, in place of a search and of flags."""

from dataclasses import dataclass, replace
from typing import Any

from hiercode.config.schema import Dataset, ModelOptions
from hiercode.core.arrays import Array
from hiercode.core.errors import ConfigError, DataError
from hiercode.core.hierarchy import Hierarchy
from hiercode.datasets.inherited import InheritedClasses
from hiercode.heads import FUSION, HEADS
from hiercode.heads.coding_matrix import CodingMatrix
from hiercode.heads.fusion import first_head
from hiercode.models.model import Model
from hiercode.models.modelfile import load_model
from hiercode.runtime.usercode import names_code
from hiercode.selection.fusing import still_fused
from hiercode.selection.plan import is_own_code
from hiercode.selection.recipe import NAME_WEIGHT, Recipe


@dataclass(frozen=True)
class Like:
    options: ModelOptions  # those that were asked for, with the model's for the rest
    recipe_fields: dict[str, Any]  # those that no option sets
    classes: InheritedClasses
    matrix_head: CodingMatrix | None  # where its matrix came from a file or a function, and is used again
    has_empty_classes: bool = False  # whether it knows some classes by their names alone
    had_pool: bool = False  # whether it learnt from unlabelled texts

    @classmethod
    def read(cls, asked: ModelOptions, dataset: Dataset) -> "Like":
        """Whatever `asked` or `dataset` sets overrules the model."""
        assert asked.like
        model = load_model(asked.like)
        recipe = model.about.recipe
        if ":" in (recipe.scheme or "") and not asked.scheme:
            raise ConfigError(
                f"{asked.like} was weighted by the function {recipe.scheme}, and a model never causes an import. "
                f"If you trust it, add --scheme {recipe.scheme}."
            )
        inherited = _inherited_options(model, asked)
        open_options = {key: value for key, value in inherited.items() if getattr(asked, key) is None}
        if "code_parameters" in inherited:
            open_options["code_parameters"] = {**inherited["code_parameters"], **asked.code_parameters}
        recipe_fields = _recipe_fields(recipe, asked)
        matrix_head = None
        head = first_head(model.head)
        if is_own_code(open_options.get("code")) and isinstance(head, CodingMatrix):
            matrix_head = head
        if matrix_head and names_code(recipe.code or ""):
            if asked.m or asked.code_parameters:
                raise ConfigError(f"{asked.like} keeps only its matrix, which cannot change. {_remedy(recipe.code)}")
            # They are only a record now, for a later run that names the function again.
            recipe_fields |= {key: open_options.pop(key) for key in ("m", "code_parameters")}
        classes = _inherited_classes(model, asked, dataset)
        return cls(
            options=replace(asked, **open_options),
            recipe_fields=recipe_fields,
            classes=classes,
            matrix_head=matrix_head,
            has_empty_classes=bool(model.about.known_by_name),
            had_pool=bool(model.about.unlabelled_texts),
        )

    def matrix_for(self, tree: Hierarchy) -> Array | None:
        """The tree's rows × columns, if the model's matrix came from a file or a function."""
        head = self.matrix_head
        if head is None:
            return None
        if set(head.tree.paths) != set(tree.paths):
            code = str(self.options.code)
            origin = "a function" if names_code(code) else "a file"
            raise DataError(f"{self.options.like} has a matrix from {origin}, for other classes. {_remedy(code)}")
        return head.matrix[head.tree.rows(tree.paths)]


def _remedy(code: str | None) -> str:
    if code and names_code(code):
        return f"A model never causes an import, so if you trust that function, add --code {code}."
    return "Give a new --code."


def _inherited_options(model: Model, asked: ModelOptions) -> dict[str, Any]:
    about = model.about
    recipe = about.recipe
    kind = "multi" if model.is_multilabel else "single"
    options: dict[str, Any] = {"labels": kind, "encoder": about.encoder}
    if recipe.terms != "given":
        options["terms"] = recipe.terms
    elif not asked.scheme:
        options["scaled"] = recipe.scaled
    if recipe.names or about.known_by_name:
        options["names"] = True
    if asked.head not in (None, recipe.head, FUSION):  # another head may have no use for the rest
        return options

    if recipe.head is None or HEADS[recipe.head].fits_svms:
        options |= {"c": recipe.c, "solver": recipe.solver}
        if asked.terms != "none":
            options["scheme"] = recipe.scheme
    if asked.labels not in (None, kind):
        return options
    options |= {"metric": about.metric, "decoder": recipe.decoder, "balanced": recipe.balanced}
    if names_code(recipe.code or ""):
        asks_for_other_code = asked.code is not None and str(asked.code) != recipe.code
    else:
        asks_for_other_code = bool(asked.code or (asked.m and not recipe.m))
    if not asks_for_other_code:
        options |= {"head": recipe.head, "code": recipe.code, "m": recipe.m, "code_parameters": recipe.code_parameters}
    return options


def _recipe_fields(recipe: Recipe, asked: ModelOptions) -> dict[str, Any]:
    fields: dict[str, Any] = {"lead_weight": recipe.lead_weight}
    if recipe.centroids and asked.labels != "multi" and asked.head in (None, recipe.head):
        fields["centroids"] = recipe.centroids
    if recipe.fused and asked.head in (None, recipe.head, FUSION):
        fields["fused"] = still_fused(recipe.fused, asked)
    if asked.terms in (None, recipe.terms):  # other terms are counted as they would be without --like
        fields["counting"] = recipe.counting
    if asked.names is not False and (recipe.names or asked.names):
        fields["names"] = recipe.names or NAME_WEIGHT
    if recipe.encoder_weight or asked.encoder:
        fields["encoder_weight"] = recipe.encoder_weight or 1.0
    return fields


def _inherited_classes(model: Model, asked: ModelOptions, dataset: Dataset) -> InheritedClasses:
    needs_descriptions = not dataset.class_names and asked.names is not False
    if needs_descriptions and model.about.descriptions and not model.descriptions:
        raise ConfigError(
            f"{asked.like} was trained with --class-names, and is of a format that does not keep them. "
            "Give that file again, or --no-names to do without."
        )
    descriptions = model.descriptions if needs_descriptions else {}
    reading = model.reading.chosen()
    if dataset.groups == "none":
        reading = replace(reading, group_column=None)
    return InheritedClasses(
        source=str(asked.like),
        taxonomy=model.hierarchy if model.reading.has_taxonomy else None,
        descriptions={model.hierarchy.label(path): text for path, text in descriptions.items()},
        reading=reading,
    )
