"""Alfaro and Allende's Tables 3 to 5 and Figure 1, from the results of `weight`."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from hiercode.core.significance import paired_t_test
from hiercode.report.figures import COLOURS, Plot, log_scale, panels, series
from hiercode.report.results import Result, distinct
from hiercode.report.table import Table, number
from hiercode.weighting import published
from hiercode.weighting.schemes import relevance

PAPER_SCHEMES = ("idf", "rf", "rfl", "rrfl")
QUOTED = ("Bp-MLL", "BoosTexter")
Losses = dict[str, dict[str, float]]  # by scheme and dataset


def _losses(result: Result) -> Losses:
    losses: Losses = {}
    for row in result.rows("hamming_loss"):
        losses.setdefault(row["scheme"], {})[row["dataset"]] = float(row["hamming_loss"])
    return losses


def weighting_items(result: Result) -> Iterator[Table | Plot]:
    losses, datasets = _losses(result), distinct(result.rows("datasets"), "dataset")
    whole = {scheme: by_dataset for scheme, by_dataset in losses.items() if "@" not in scheme}
    is_papers = set(datasets) <= set(published.SUBSETS)
    yield _table_3(result, is_papers)
    yield _table_4(result, whole, datasets, is_papers)
    if complete := [scheme for scheme in whole if len(whole[scheme]) == len(datasets) > 1]:
        yield from _table_5({scheme: whole[scheme] for scheme in complete}, datasets, is_papers)
    yield from _corrected_tests(result, datasets)
    if is_papers and len(datasets) == len(published.SUBSETS) and len(whole) > 1:
        yield _figure_1()
    if len(whole) < len(losses):
        yield _top_terms(losses, datasets)


def _table_3(result: Result, is_papers: bool) -> Table:
    rows = []
    for row in result.rows("datasets"):
        name = row["dataset"]
        cells = [
            name,
            row["classes"],
            f"{int(row['documents']):,}",
            f"{int(row['vocabulary']):,}",
            number(row["pmc"], 2),
            number(row["anl"]),
        ]
        if is_papers:
            cells += [f"{published.DOCUMENTS[name]:,}", number(published.PMC[name], 2), number(published.ANL[name])]
        rows.append(cells)
    header = ["dataset", "classes", "documents", "vocabulary", "PMC %", "ANL"]
    header += [f"{field} (quoted)" for field in ("documents", "PMC %", "ANL") if is_papers]
    caption = (
        "Table 3. The datasets. PMC is the share of documents with several labels, and ANL the mean number of labels."
    )
    return Table("table-3", caption, header, rows)


def _with_quoted(losses: Losses, datasets: list[str], names: dict[str, str]) -> Losses:
    quoted = {
        title: dict(zip(published.SUBSETS, published.HAMMING_LOSS[name], strict=True)) for name, title in names.items()
    }
    return losses | {title: {name: by_dataset[name] for name in datasets} for title, by_dataset in quoted.items()}


def _table_4(result: Result, losses: Losses, datasets: list[str], is_papers: bool) -> Table:
    caption = f"Table 4. Hamming loss on {result.dataset}; lower is better."
    if is_papers:
        names = {name: f"{name} (quoted)" for name in published.HAMMING_LOSS if name in QUOTED or name in losses}
        losses = _with_quoted(losses, datasets, names)
        caption += " Quoted rows are the paper's, on its own documents, and were not measured here."
    rows = [[scheme, *(number(by_dataset.get(name), 5) for name in datasets)] for scheme, by_dataset in losses.items()]
    if len(datasets) == 1:
        return Table("table-4", caption, ["scheme", *datasets], rows)
    for row, by_dataset in zip(rows, losses.values(), strict=True):
        row.append(number(sum(by_dataset.values()) / len(by_dataset), 5) if len(by_dataset) == len(datasets) else "")
    return Table("table-4", caption, ["scheme", *datasets, "average"], rows)


def _table_5(losses: Losses, datasets: list[str], is_papers: bool) -> Iterator[Table]:
    if is_papers:
        losses = _with_quoted(losses, datasets, {name: f"{name} (quoted)" for name in QUOTED})
    rows = []
    for a, b in combinations(losses, 2):
        if {a, b} & set(PAPER_SCHEMES) or len(losses) <= 6:
            differences = np.array([losses[a][name] - losses[b][name] for name in datasets])
            rows.append([a, b, number(differences.mean(), 5, "+"), f"{paired_t_test(differences):.2g}"])
    caption = (
        f"Table 5. The paper's test: two-sided paired t-tests across the {len(datasets)} sets. A negative difference "
        "favours the first scheme. The sets are nested, so these p-values are too small."
    )
    if rows:
        yield Table("table-5", caption, ["first", "second", "difference", "p"], rows)


def _corrected_tests(result: Result, datasets: list[str]) -> Iterator[Table]:
    tests = result.rows("ttests", test="corrected_resampled_holm")
    cells = {}
    for row in tests:
        difference, p_value = number(row["mean_difference"], 4, "+"), float(row["p_value"])
        cells[row["scheme_a"], row["scheme_b"], row["dataset"]] = f"{difference} ({p_value:.2g})"
    pairs = list(dict.fromkeys(key[:2] for key in cells))
    caption = (
        "Difference in loss (p) on each dataset alone, by the corrected resampled t-test, Holm-adjusted over all pairs."
    )
    if len(pairs) > 10:
        pairs = [pair for pair in pairs if pair[0] == pairs[0][0]]
        caption += f" Only the pairs with {pairs[0][0]} are shown; ttests.csv has all."
    if pairs:
        rows = [[*pair, *(cells.get((*pair, name), "") for name in datasets)] for pair in pairs]
        yield Table("corrected-tests", caption, ["first", "second", *datasets], rows)


def example_weights() -> dict[str, list[float]]:
    """The factors of Table 2's term, taking each document to have one label."""
    a = np.array(published.EXAMPLE_TERM)
    others = np.array([np.delete(a, label) for label in range(len(a))])
    return {
        "idf": [float(np.log10(published.DOCUMENTS["First9"] / a.sum()))] * len(a),
        "rf": relevance(a, others.sum(axis=1)).tolist(),
        "rfl": relevance(a, others.mean(axis=1)).tolist(),
        "rrfl": relevance(a, np.median(others, axis=1)).tolist(),
    }


def _figure_1() -> Plot:
    figure, (axes,) = panels(1, 1, width=6.5, height=3.6)
    labels = range(1, len(published.EXAMPLE_TERM) + 1)
    for position, (scheme, weights) in enumerate(example_weights().items()):
        axes.plot(labels, weights, label=scheme, **series(position))
    axes.set_xticks(
        labels, [f"{label}\n({count})" for label, count in zip(labels, published.EXAMPLE_TERM, strict=True)]
    )
    axes.set(xlabel="label (its documents with the term)", ylabel="factor")
    axes.legend()
    caption = (
        "Figure 1. The factors of the term in the paper's Table 2. The paper gives neither c nor N; "
        "we take c as the sum of the other labels' counts, and N as 9,190."
    )
    return Plot("figure-1", caption, figure)


def _top_terms(losses: Losses, datasets: list[str]) -> Plot:
    curves: dict[str, dict[str, dict[int, float]]] = {}
    for scheme, by_dataset in losses.items():
        base, _, top = scheme.partition("@")
        for name in by_dataset if top else ():
            curves.setdefault(name, {}).setdefault(base, {})[int(top)] = by_dataset[name]
    shown = [name for name in datasets if name in curves][-3:]
    figure, grid = panels(1, len(shown), width=6.5 if len(shown) == 1 else 4.2, height=4)
    for axes, name in zip(grid, shown, strict=True):
        for position, (base, points) in enumerate(curves[name].items()):
            axes.plot(*zip(*sorted(points.items()), strict=True), label=base, **series(position))
            if uncut := losses.get(base, {}).get(name):
                axes.axhline(uncut, color=COLOURS[position % len(COLOURS)], linestyle=":", linewidth=1)
        log_scale(axes.xaxis)
        axes.set(title=name, xlabel="terms kept per label, k", ylabel="Hamming loss")
        if any(name in losses.get(base, {}) for base in curves[name]):
            axes.plot([], color="0.4", linestyle=":", linewidth=1, label="all terms")
        axes.legend()
    return Plot(
        "top-terms", "Keeping only each label's top k terms by its factor. Dotted lines keep all terms.", figure
    )
