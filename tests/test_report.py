import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from conftest import rows_of, write, write_documents

from hiercode.experiments.matrices.figures import coding_figures, exponential_fit
from hiercode.report.results import Result
from hiercode.report.table import Table


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_report_from_result_files_alone(cli):
    write_documents("<b>$x^$.csv", ("$\\bad$/<script>", "$\\bad$/50%_&", "中"), noise=20)
    for line in (
        "enumerate --m 1-3 --properties --repeats 2",
        "sample --m 1 --n 1",
        "search --m 2 --budget 50",
        "weight --repeats 1 --top-terms 2,5",
    ):
        cli(line, "--data", "<b>$x^$.csv", "--path-separator", "/")
    Path("<b>$x^$.csv").unlink()
    for private in Path("results").rglob(".hiercode"):
        shutil.rmtree(private)
    cli("report results")
    page = Page("results/report/index.html")
    assert "<b>$x^$" in page.text and not {"b", "script"} & page.tags
    assert all(link.startswith(("#", "data:image/png")) for link in page.links)
    endings = {re.sub(r".*-(enumerate|weight)-", "", path.name) for path in Path("results/report").iterdir()}
    assert {f"figure-{number}.{kind}" for number in range(1, 6) for kind in ("png", "pdf")} <= endings
    assert {"best-matrix.png", "top-terms.png", "table-3.md", "table-4.tex", "spread.md"} <= endings


def test_figure_1_fits_the_papers_sizes_alone(cli):
    cli("sample --config demo --m all --n 200 --no-select --out o")
    panel = next(coding_figures(Result.open(Path("o")))).figure.axes[2]
    alphas = [float(row["alpha"]) for row in rows_of("o/jaccard.csv")[:8]]
    slope = np.polyfit(range(1, 9), np.log(alphas), 1)[0]
    assert panel.get_title().endswith("fitted to m ≤ 8") and f"exp({slope:.3f} m)" in panel.lines[1].get_label()


def test_a_report_harms_no_other_file_and_shows_no_altered_result(cli):
    assert "no finished results" in cli("report .", status=1).err
    cli("weight --repeats 1 --out o")
    write("o/report/index.html", "mine")
    assert "not written by hiercode" in cli("report o", status=1).err
    write("o/folds.csv", "altered")
    assert "folds.csv changed after the run" in cli("report o --out elsewhere", status=1).err


def test_names_stay_text():
    table = Table("t", "a_b", ["class"], [["<i>|*x*"], [r"[\x] 5% & $y^2$"]])
    assert r"\<i\>\|\*x\*" in table.markdown()
    assert r"{[}\textbackslash{}x] 5\% \& \$y\textasciicircum{}2\$" in table.latex()
    assert "&lt;i&gt;" in table.html()


def test_the_exponential_fit():
    m = np.arange(1.0, 6)
    assert exponential_fit(m, 3 * np.exp(0.5 * m)) == pytest.approx((3, 0.5, 1))
