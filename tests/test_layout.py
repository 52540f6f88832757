"""The code and the pages that describe it."""

import re
from pathlib import Path

TOP = Path(__file__).parents[1]


def page(name):
    return (TOP / name).read_text(encoding="utf-8")


def test_modules_import_only_from_their_own_layer_and_those_above():
    rows = [line.split("|")[2] for line in page("docs/development.md").splitlines() if line.startswith("| ")]
    layer = {module: number for number, row in enumerate(rows) for module in re.findall(r"`(\w+)`", row)}
    for path in (TOP / "hiercode").rglob("*.py"):
        module = path.relative_to(TOP / "hiercode").parts[0].removesuffix(".py")
        source = path.read_text(encoding="utf-8")
        for imported in re.findall(r"from hiercode\.(\w+)", source) if not module.startswith("__") else ():
            assert layer[imported] <= layer[module], path
            assert {imported, module} != {"coding", "weighting"}, path
        for library, owner in {
            "joblib": "parallel",
            "tqdm": "parallel",
            "matplotlib": "report",
            "sklearn.svm": "svm",
        }.items():
            assert module == owner or not re.search(rf"(from|import) {library}", source), path


def test_the_library_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", page("docs/library.md"), re.DOTALL)
    names = {}
    exec(example, names)
    assert names["search"].best_score_ == 1


def test_links_lead_somewhere():
    for path in [TOP / "README.md", *TOP.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page(path)):
            linked = path.parent / target if target else path
            assert linked.exists(), (path, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", page(linked), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], (
                    path,
                    anchor,
                )
