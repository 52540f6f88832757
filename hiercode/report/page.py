"""Write a report: each figure and table as files, and one self-contained page."""

import base64
import html
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from hiercode.report.figures import Plot, house_style
from hiercode.report.table import Table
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
tbody tr:nth-child(odd) { background: #f3f3f3 }
</style>
<h1>hiercode report</h1>
"""


class Section(NamedTuple):
    stem: str  # begins the names of its files
    title: str
    settings: dict[str, Any]
    items: Iterable[Table | Plot]  # lazy, so that figures are drawn in the house style and one at a time


def write_report(sections: Iterable[Section], out: Path) -> Path:
    files: dict[str, bytes] = {}
    contents, body = [], []
    folder = OutputFolder(out, "report")
    with folder.locked(), house_style():
        for position, section in enumerate(sections):
            title = html.escape(section.title)
            settings = "; ".join(f"{key}: {value}" for key, value in section.settings.items()).replace("_", " ").lower()
            contents.append(f'<li><a href="#result-{position}">{title}</a></li>\n')
            body.append(f'<h2 id="result-{position}">{title}</h2>\n<p class="settings">{html.escape(settings)}</p>\n')
            for item in section.items:
                name = f"{section.stem}-{item.name}"
                if isinstance(item, Table):
                    files |= {f"{name}.md": item.markdown().encode(), f"{name}.tex": item.latex().encode()}
                    body.append(item.html())
                else:
                    files |= {f"{name}.{kind}": item.render(kind) for kind in ("png", "pdf")}
                    image, caption = base64.b64encode(files[f"{name}.png"]).decode(), html.escape(item.caption)
                    body.append(
                        f'<p class="caption">{caption}</p>\n<img alt="{caption}" src="data:image/png;base64,{image}">\n'
                    )
        files[PAGE] = "".join([_HEAD, "<ul>\n", *contents, "</ul>\n", *body, "</html>\n"]).encode()
        folder.replace_all(files)
    return out / PAGE
