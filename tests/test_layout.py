"""The code and the pages that describe it."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

TOP = Path(__file__).parents[1]
LAYERS = [
    "core",
    "runtime",
    "features",
    "coding",
    "weighting",
    "svm",
    "heads",
    "decisions",
    "baselines",
    "config",
    "datasets",
    "selection",
    "estimators",
    "models",
    "labelling",
    "runs",
    "report",
    "experiments",
    "api",
    "server",
    "cli",
]
USERS = {
    "joblib": ["runtime"],
    "tqdm": ["runtime"],
    "matplotlib": ["report", "experiments"],
    "sklearn.svm": ["svm"],
    "sentence_transformers": ["features"],
    "fastapi": ["server"],
    "uvicorn": ["server"],
}


def page(name):
    return (TOP / name).read_text(encoding="utf-8")


def imported_modules(source, package="hiercode"):
    """Every module that the source may import, however and wherever it is written."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def breaches(layer, imported):
    package, _, rest = imported.partition(".")
    if package != "hiercode":
        return any(f"{imported}.".startswith(f"{name}.") and layer not in users for name, users in USERS.items())
    target = rest.partition(".")[0]
    if target == "__version__":
        return False
    # A public name, such as an estimator, is no layer: importing one would go out through the front door.
    return target not in LAYERS[: LAYERS.index(layer) + 1] or {layer, target} == {"coding", "weighting"}


def test_a_layer_imports_only_from_those_before_it():
    for path in (TOP / "hiercode").rglob("*.py"):
        parts = path.relative_to(TOP).with_suffix("").parts
        if not parts[1].startswith("__"):
            for imported in imported_modules(page(path), ".".join(parts[:-1])):
                assert not breaches(parts[1], imported), (path, imported)


@pytest.mark.parametrize(
    "line",
    [
        "from hiercode import models",
        "from hiercode import __version__, TermWeighter",
        "import hiercode.cli",
        "from ..weighting import schemes",
        "def late():\n    from hiercode.svm.settings import Svm",
        "from sklearn import svm",
    ],
)
def test_every_form_of_import_is_seen(line):
    assert any(breaches("coding", imported) for imported in imported_modules(line, "hiercode.coding"))


def test_the_library_examples_run():
    names = {}
    for example in re.findall(r"```python\n(.*?)```", page("docs/reference/python.md"), re.DOTALL):
        exec(example, names)
    assert names["search"].best_score_ == 1 and names["scores"]


def test_links_lead_somewhere():
    for path in [TOP / "README.md", *TOP.glob("docs/**/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page(path)):
            linked = path.parent / target if target else path
            assert linked.exists(), (path, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", page(linked), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], (
                    path,
                    anchor,
                )


def test_the_modules_form_no_cycle_of_imports():
    """Importing a module first runs its package's __init__.py, which counts too."""
    graph = {}
    for path in (TOP / "hiercode").rglob("*.py"):
        parts = path.relative_to(TOP).with_suffix("").parts
        at_top = [node for node in ast.parse(page(path)).body if isinstance(node, ast.ImportFrom)]
        name = ".".join(parts).removesuffix(".__init__")
        modules = {node.module for node in at_top} | {
            f"{node.module}.{one.name}" for node in at_top for one in node.names
        }
        packages = {module.rpartition(".")[0] for module in modules}
        graph[name] = {other for other in modules | packages if not f"{name}.".startswith(f"{other}.")}
    assert len(list(TopologicalSorter(graph).static_order())) > len(graph)
