"""The tables that a command prints when it ends. The report shows them too."""

import statistics

from hiercode.report.results import Result, Rows
from hiercode.report.table import Table, number

MAX_PRINTED_CLASSES = 40


def summarise(result: Result) -> list[Table]:
    if result.record.command == "weight":
        return [_losses(result)]
    if result.record.command == "search":
        return [_comparison(result)]
    tables = [_distribution(result)]
    tables += [_correlations(result)] if result.rows("properties") else []
    tables += [_spread(result)] if result.rows("repeats") else []
    return [*tables, *_best_matrix(result)]


def distinct(rows: Rows, field: str) -> list[str]:
    return list(dict.fromkeys(row[field] for row in rows))


def best_row(result: Result) -> dict[str, str]:
    """The best matrix of any size; of equals, the smallest."""
    return max(result.rows("best", rank=1), key=lambda row: float(row["jaccard"]))


def _distribution(result: Result) -> Table:
    selected = {row["m"]: row["test_jaccard"] for row in result.rows("selected")}
    bounds = {row["m"]: row for row in result.rows("intervals")}
    flat = number(result.rows("baseline")[0]["jaccard"])
    caption = f"Test Jaccard on {result.dataset}. The flat one-vs-rest SVM scores {flat}."
    header = ["m", "matrices", "mean", "std", "median", "min", "max", "alpha", "beta"]
    if selected:
        header.insert(7, "chosen")
        caption += "\n'max' is picked on the test set; 'chosen' is picked by cross-validation on the training set."
    if bounds:
        first = next(iter(bounds.values()))
        header += [f"{statistic} {100 * float(first['confidence']):g}%" for statistic in ("mean", "median")]
        caption += f"\nThe matrices are sampled from {first['drawn_from']}, so 'max' is a lower bound."
    rows = []
    for row in result.rows("jaccard"):
        m = row["m"]
        cells = [m, f"{int(row['matrices']):,}", *(number(row[field]) for field in ("mean", "std", "median", "min"))]
        cells += [">=" * bool(bounds) + number(row["max"]), *([number(selected[m])] if selected else [])]
        cells += [number(row["alpha"], 1), number(row["beta"], 1)]
        cells += [
            f"{number(bounds[m][f'{one}_low'])} to {number(bounds[m][f'{one}_high'])}"
            for one in ("mean", "median")
            if bounds
        ]
        rows.append(cells)
    return Table("scores", caption, header, rows)


def _correlations(result: Result) -> Table:
    rows = result.rows("properties")
    found = {(row["property"], row["m"]): row["correlation"] for row in rows}
    sizes, names = distinct(rows, "m"), distinct(rows[::-1], "property")[::-1]
    body = [[name.replace("_", " "), *(number(found.get((name, m)), 3) for m in sizes)] for name in names]
    caption = "Pearson correlation of each property of a matrix with its Jaccard score; blank where it is constant."
    return Table("correlations", caption, ["property", *(f"m={m}" for m in sizes)], body)


def _spread(result: Result) -> Table:
    rows = result.rows("repeats")
    fields = {"mean": "mean", "median": "median", "max": "max", "selected": "chosen", "one_vs_rest": "one-vs-rest"}
    fields = {field: title for field, title in fields.items() if rows[0][field]}

    def spread(m: str, field: str) -> str:
        values = [float(row[field]) for row in rows if row["m"] == m]
        return f"{statistics.mean(values):.4f} ({statistics.stdev(values):.4f})"

    caption = f"Mean (standard deviation) over {len(distinct(rows, 'repeat'))} draws of the documents."
    return Table(
        "spread",
        caption,
        ["m", *fields.values()],
        [[m, *(spread(m, field) for field in fields)] for m in distinct(rows, "m")],
    )


def _best_matrix(result: Result) -> list[Table]:
    best, classes = best_row(result), result.rows("columns")
    if len(classes) > MAX_PRINTED_CLASSES:
        return []
    columns = best["columns"].split()
    rows = [[row["class"], *({"1": "+1"}.get(row[column], row[column]) for column in columns)] for row in classes]
    return [
        Table(
            "best-matrix",
            f"Best matrix: m = {best['m']}, Jaccard {number(best['jaccard'])}.",
            ["class", *columns],
            rows,
        )
    ]


def _losses(result: Result) -> Table:
    rows = result.rows("hamming_loss")
    datasets, folds = distinct(rows, "dataset"), int(rows[0]["folds"])
    basis = f"the mean of {folds} folds" if folds > 1 else "on the test file"
    caption = f"Hamming loss on {result.dataset}, {basis}. Lower is better."
    if len(datasets) == 1:
        body = [
            [
                row["scheme"],
                number(row["hamming_loss"], 5),
                number(row["std"], 5),
                number(row["micro_f1"]),
                number(row["macro_f1"]),
            ]
            for row in rows
        ]
        subset = "" if datasets[0] == result.record.dataset else f"{datasets[0]}: "
        return Table("losses", subset + caption, ["scheme", "loss", "std", "micro F1", "macro F1"], body)
    losses = {(row["scheme"], row["dataset"]): row["hamming_loss"] for row in rows}
    body = [
        [scheme, *(number(losses.get((scheme, name)), 5) for name in datasets)] for scheme in distinct(rows, "scheme")
    ]
    return Table("losses", caption, ["scheme", *datasets], body)


def _comparison(result: Result) -> Table:
    body = [
        [row["m"], row["method"], versus["svms"], number(row["validation_jaccard"]), number(row["test_jaccard"])]
        + (
            [
                number(versus["lead"], sign="+"),
                f"{number(versus['low'], sign='+')} to {number(versus['high'], sign='+')}",
            ]
            if versus["lead"]
            else ["", ""]
        )
        for row, versus in zip(result.rows("search"), result.rows("comparisons"), strict=True)
    ]
    caption = (
        f"Jaccard on {result.dataset}. 'lead' is the searched matrix's test score less this method's,\n"
        "with a paired bootstrap interval over the test documents."
    )
    return Table("search", caption, ["m", "method", "SVMs", "validation", "test", "lead", "95%"], body)
