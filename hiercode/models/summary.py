"""`inspect`: a model in words."""

from hiercode.core.errors import counted
from hiercode.decisions.declining import FAIR_SAMPLE_REMEDY
from hiercode.features.encoded import Encoded
from hiercode.models.model import Model
from hiercode.models.prediction.explanations import strongest_terms
from hiercode.selection.recipe import NAME_WEIGHT, Recipe

_USUAL_PRECISIONS = (0.8, 0.9, 0.95, 0.99)


def recipe_cells(recipe: Recipe) -> dict[str, str]:
    """A recipe as a row of a table."""
    code = recipe.code or recipe.head or ""
    cost = f"{recipe.c:g}, class weights" if recipe.balanced else f"{recipe.c:g}"
    if recipe.m:
        code += f", m={recipe.m}"
    return {
        "features": _features(recipe),
        "weights": recipe.scheme or "none",
        "code": " + ".join([code, *recipe.fused]),
        "C": cost if recipe.code else "",
        "decision": _decision(recipe),
    }


def _features(recipe: Recipe) -> str:
    parts = [] if recipe.terms == "none" else [recipe.terms]
    if recipe.counting == "sublinear":
        parts.append("sublinear")
    if recipe.lead_weight > 1:
        parts.append(f"title x{recipe.lead_weight}")
    if recipe.encoder_weight:
        parts.append("encoder" if recipe.encoder_weight == 1 else f"encoder x{recipe.encoder_weight:g}")
    if recipe.names:
        parts.append("names" if recipe.names == NAME_WEIGHT else f"names x{recipe.names / NAME_WEIGHT:g}")
    if recipe.centroids:
        parts.append("centroids")
    if recipe.uses_pool:
        parts.append("unlabelled")
    if recipe.scaled:
        parts.append("scaled")
    return ", ".join(parts)


def _decision(recipe: Recipe) -> str:
    parts = [str(recipe.decoder or "the best")]
    if thresholds := recipe.thresholds:
        parts = [f"above {thresholds.threshold:g}"]
        if thresholds.rarity:
            parts[0] += f" - {thresholds.rarity:g}/sqrt(n)"
        if thresholds.stop_threshold is not None:
            parts.append(f"inner above {thresholds.stop_threshold:g}")
        if thresholds.at_least_one:
            parts.append("or the best")
    if recipe.share:
        parts.append(f"parent x{recipe.share:g}")
    return ", ".join(parts)


def describe(model: Model, terms: int) -> list[str]:
    """The lines of `inspect`, with so many terms for each class."""
    about = model.about
    kind = "multi-label" if model.is_multilabel else "single-label"
    classes = counted(len(model.decision.labels), "class")
    lines = [
        f"A {kind} model of {classes}, from {counted(about.documents, 'document')}: "
        f"{model.head.summary} on {counted(model.head.width, 'feature')}."
    ]
    if about.unlabelled_texts:
        lines.append(f"It also learnt from {counted(about.unlabelled_texts, 'unlabelled text')}.")
    if model.reads_text and model.reading.text_columns:
        lines.append(f"It reads the text from {', '.join(map(repr, model.reading.text_columns))}.")
    lines += ["", f"Recipe, with seed {about.seed}:"]
    lines += [f"  {name}: {value}" for name, value in recipe_cells(about.recipe).items() if value]
    if isinstance(model.featuriser, Encoded):
        encoder = model.featuriser.encoder
        revision = f" at {encoder.revision}" if encoder.revision else ""
        lines.append(f"  encoder: {encoder}{revision}, with the checksum {encoder.checksum}")
    lines += ["", *_validation(model)]
    if about.recipe.terms == "none":
        return lines
    lines += ["", "Strongest terms:"]
    for path, strongest in strongest_terms(model, terms):
        lines.append(f"  {model.hierarchy.label(path)}: {', '.join(strongest)}")
    return lines


def chosen_remark(chosen: int, are_scored: bool) -> str:
    """Return what the validation scores make of the texts that a program chose."""
    cause = f"Of the validation texts, {chosen:,} were chosen for being hard or typical"
    if are_scored:
        return f"{cause}, so these scores do not tell how well new texts will fare. {FAIR_SAMPLE_REMEDY}."
    return f"{cause}, so the model's score and --precision rest on the others."


def _validation(model: Model) -> list[str]:
    about = model.about
    support = model.support
    if support is None:
        return ["This model is of format 1, which keeps no validation scores. Train again to get them."]
    if not about.validation:
        return ["Nothing could be held out for validation, so the scores are not calibrated."]
    documents = counted(about.validation_documents, "document")
    luck = ", less the luck of that choice" if about.is_corrected else ""
    lines = [f"Validation, on {documents}, which also chose the recipe by {about.metric}{luck}:"]
    if about.chosen_documents:
        lines.append(f"  {chosen_remark(about.chosen_documents, about.scores_chosen_texts)}")
    lines += [f"  {metric}: {value:.4f}" for metric, value in about.validation.items()]
    if about.trivial:
        scores = ", ".join(f"{metric} {value:.4f}" for metric, value in about.trivial.items())
        lines.append(f"  one answer for all documents: {scores}")
    for precision in _USUAL_PRECISIONS:
        cut_off = support.cut_off(precision)
        if cut_off is None:
            outcome = "out of reach"
        else:
            outcome = f"keeps {support.share_kept(cut_off):.0%} of the answers, from a probability of {cut_off:.3f}"
        lines.append(f"  --precision {precision}: {outcome}")
    return lines
