"""Write a report: each figure and table as files, and one self-contained page."""

import base64
import html
from collections.abc import Iterator
from pathlib import Path

from hiercode.report.coding_figures import coding_figures
from hiercode.report.figures import Plot, house_style
from hiercode.report.matrix_figure import matrix_figure
from hiercode.report.results import Result, find_results
from hiercode.report.summaries import best_row, summarise
from hiercode.report.table import Table, number
from hiercode.report.weighting_items import weighting_items
from hiercode.runtime.folders import OutputFolder

PAGE = "index.html"
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>hiercode report</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem;
       color: #1a1a1a; background: white }
h2 { margin: 3rem 0 0; border-bottom: 1px solid #bbb }
img { max-width: 100% }
.caption { margin: 2rem 0 .5rem; max-width: 50rem }
.settings { color: #555; font-size: .9rem; margin-top: .3rem }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .7rem; text-align: left; white-space: nowrap }
th { border-bottom: 1px solid #555 }
tr:nth-child(even) { background: #f3f3f3 }
.number { text-align: right }
</style>
<h1>hiercode report</h1>
"""


def write_report(top: Path, out: Path) -> Path:
    results = find_results(top)
    files: dict[str, bytes] = {}
    contents: list[str] = []
    sections = []
    folder = OutputFolder(out, "report")
    with folder.locked(), house_style():
        for position, result in enumerate(results):
            parts = result.folder.relative_to(top).parts or (result.record.command,)
            title = html.escape("/".join(parts) + f": {result.record.command} on {result.dataset}")
            contents.append(f'<li><a href="#result-{position}">{title}</a></li>\n')
            sections.append(
                f'<h2 id="result-{position}">{title}</h2>\n<p class="settings">{html.escape(_settings(result))}</p>\n'
            )
            for item in _items(result):
                name = "-".join([*parts, item.name])
                if isinstance(item, Table):
                    files |= {f"{name}.md": item.markdown().encode(), f"{name}.tex": item.latex().encode()}
                    sections.append(item.html())
                else:
                    files |= {f"{name}.{kind}": item.render(kind) for kind in ("png", "pdf")}
                    image, caption = (base64.b64encode(files[f"{name}.png"]).decode(), html.escape(item.caption))
                    sections.append(
                        f'<p class="caption">{caption}</p>\n<img alt="{caption}" src="data:image/png;base64,{image}">\n'
                    )
        files[PAGE] = "".join([_HEAD, "<ul>\n", *contents, "</ul>\n", *sections, "</html>\n"]).encode()
        folder.replace_all(files)
    return out / PAGE


def _items(result: Result) -> Iterator[Table | Plot]:
    if result.record.command == "weight":
        yield from weighting_items(result)
        return
    yield from (table for table in summarise(result) if table.name != "best-matrix")
    if result.record.command == "search":
        classes = result.rows("matrix")
        yield matrix_figure(classes, list(classes[0])[1:], f"{result.dataset}: the searched matrix")
        return
    yield from coding_figures(result)
    best = best_row(result)
    title = f"{result.dataset}: m = {best['m']}, Jaccard {number(best['jaccard'])}"
    yield matrix_figure(result.rows("columns"), best["columns"].split(), title)


def _settings(result: Result) -> str:
    config = result.record.config
    shown = {"seed": config["seed"]} | config["features"] | {f"SVM {key}": config["svm"][key] for key in ("c", "loss")}
    if config["dataset"]["corpus"] == "reuters":
        shown |= {key: config["dataset"][f"reuters_{key}"] for key in ("labels", "text")}
    if result.record.command == "weight":
        shown |= {key: config["weighting"][key] for key in ("folds", "repeats")}
    elif result.record.command != "search":
        shown["ties"] = config["coding"]["ties"]
    return "; ".join(f"{key}: {value}".replace("_", " ").lower() for key, value in shown.items())
