"""Flags that several commands share. A flag that affects a result is a config key by another name."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hiercode.datasets.ambiguity import called_through

if TYPE_CHECKING:
    from hiercode.config.schema import Config
    from hiercode.runs.runner import Conditions

Decorator = Callable[[Any], Any]


@dataclass
class Invocation:
    command: str = ""
    debug: bool = False
    quiet: bool = False
    settings: dict[str, tuple[str, Any]] = field(default_factory=dict)  # the flag and its text, by config key

    def flags(self) -> dict[str, Any]:
        """The settings given as flags, checked just as a config's are."""
        from hiercode.config.convert import convert
        from hiercode.config.yamltree import Node

        converted = {}
        for key, (flag, given) in self.settings.items():
            is_repeated = isinstance(given, tuple)
            value = [Node(text, flag) for text in given] if is_repeated else str(given)
            converted[key] = convert(key, Node(value, flag), Path())
        return converted

    def keywords(self) -> dict[str, Any]:
        """The same, by the names of Python's keywords."""
        return {key.rpartition(".")[2]: value for key, value in self.flags().items()}

    def section(self, name: str) -> dict[str, Any]:
        """Those of one section of a config, by their keys in it."""
        prefix = f"{name}."
        return {key.removeprefix(prefix): value for key, value in self.flags().items() if key.startswith(prefix)}

    def config(self, name: str | None) -> "Config":
        from hiercode.api import configs as api

        return api.load_config(name, self.flags())


def setting(flag: str, key: str, help: str, metavar: str | None = None, **details: Any) -> Decorator:
    def remember(context: click.Context, parameter: click.Parameter, value: Any) -> None:
        if value is not None and value != ():
            context.ensure_object(Invocation).settings[key] = flag.partition("/")[0], value

    if "/" in flag:
        details["default"] = None
    return click.option(
        flag, key.replace(".", "_"), help=help, metavar=metavar, callback=remember, expose_value=False, **details
    )


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def conditions(jobs: int | None, scheduler: str | None, max_time: float | None, force: bool) -> "Conditions":
    """From the flags of `running`. Signals are heard from here on, before anything slow is imported."""
    from hiercode.runtime.stopping import Stopper

    stopper = Stopper(max_time)
    click.get_current_context().with_resource(stopper.listening())

    from hiercode.runs.runner import Conditions
    from hiercode.runtime.workers import Workers

    return Conditions(Workers(jobs, scheduler), stopper, force)


def _set_debug(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.ensure_object(Invocation).debug |= value


def _set_quiet(context: click.Context, _: click.Parameter, value: bool) -> None:
    from hiercode.runtime import notices

    context.ensure_object(Invocation).quiet = value
    context.find_root().with_resource(notices.shown(quiet=value))


def _note_config(context: click.Context, _: click.Parameter, value: str | None) -> str | None:
    if value:
        context.with_resource(called_through("config"))
    return value


def _seconds(_context: click.Context, _: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    if not re.fullmatch(r"(\d+(\.\d+)?[smhd])+|\d+(\.\d+)?", value):
        raise click.BadParameter(f"'{value}' is not a time. Write 90s, 30m, 2h or 1h30m.")
    units = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
    return sum(float(amount) * units[unit] for amount, unit in re.findall(r"([\d.]+)(\w?)", value))


debug_option = click.option(
    "--debug",
    is_flag=True,
    expose_value=False,
    is_eager=True,
    callback=_set_debug,
    help="Show the traceback of an error.",
)
verbosity = together(
    click.option(
        "--quiet", "-q", is_flag=True, expose_value=False, callback=_set_quiet, help="No notices, progress or summary."
    ),
    debug_option,
)
config_option = click.option(
    "--config",
    "config_name",
    metavar="NAME|FILE",
    callback=_note_config,
    help="odp7, odp71, reuters, clinc150, goemotions, demo or a YAML file. Flags override it.",
)
seed_option = setting("--seed", "seed", "Fixes the documents, folds and SVMs (default 0).", "N")
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), metavar="N", help="Cores to use (default: all, for long work)."
)
data_option = setting(
    "--data",
    "dataset.data",
    "Your documents: a file, a folder per class, or - for standard input. Repeat to learn from or score several.",
    "FILE",
    multiple=True,
)
running = together(
    jobs_option,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster: tcp://HOST:PORT."),
    click.option(
        "--max-time", metavar="TIME", callback=_seconds, help="Stop after this long, as in 30m; the next run goes on."
    ),
    click.option("--force", is_flag=True, help="Run again what is finished."),
    verbosity,
)
ENCODER_HELP = "A pretrained sentence encoder: minilm, a name on Hugging Face or a folder."
recipe = together(
    setting("--encoder", "model.encoder", ENCODER_HELP, "NAME|DIR"),
    setting(
        "--scheme",
        "model.scheme",
        "Term weights, fitted for each SVM, as in rrfl, 'sidf*sqrt(rf)' or any that weight takes.",
        "NAME",
    ),
    setting(
        "--terms",
        "model.terms",
        "words; stems of words; rich: also word pairs, marks and runs of characters; or none, with an encoder.",
        "NAME",
    ),
    setting("--c", "model.c", "The cost of errors.", "NUMBER"),
)
reading_texts = together(
    setting(
        "--text-column",
        "dataset.text_columns",
        "The field of the text: a name, or a number from 1. Repeat to join several.",
        "FIELD",
        multiple=True,
    ),
    setting("--id-column", "dataset.id_column", "The field of the ids: a name, or a number from 1.", "FIELD"),
    setting("--header/--no-header", "dataset.header", "Whether the first row names the fields."),
    setting("--multiline/--no-multiline", "dataset.multiline", "Whether a quoted text may run over several lines."),
    setting("--strip-html/--no-strip-html", "dataset.strip_html", "Leave markup out of the texts. A model remembers."),
    setting(
        "--format",
        "dataset.format",
        "csv, tsv, jsonl, json, xlsx, parquet, fasttext, libsvm, arff or lines (default: by content).",
        "NAME",
    ),
    setting("--delimiter", "dataset.delimiter", "Between fields (default: by content).", "CHAR"),
    setting(
        "--encoding", "dataset.encoding", "The text's encoding, such as cp1250, in place of the detected one.", "NAME"
    ),
    setting("--sheet", "dataset.sheet", "The sheet of a workbook. Repeat to read several.", "NAME", multiple=True),
    setting("--key", "dataset.key", "The key of a JSON file that holds the documents.", "KEY"),
    setting("--features", "dataset.features", "Ready-made features (.npy or .npz), a row per document.", "FILE"),
)
group_option = setting(
    "--group-column", "dataset.group_column", "Rows that share this field, such as a customer, stay together.", "FIELD"
)
reading_labels = together(
    setting(
        "--label-column",
        "dataset.label_columns",
        "The field of the labels: a name, or a number from 1. Repeat for levels, or for 0/1 fields.",
        "FIELD",
        multiple=True,
    ),
    setting("--label-separator", "dataset.label_separator", "Between a document's labels, or none.", "TEXT"),
    setting("--path-separator", "dataset.path_separator", "Between the levels of a label, or none.", "TEXT"),
    setting(
        "--label-names",
        "dataset.label_names",
        "A name a line, for labels numbered from 0; for ARFF, Mulan's XML.",
        "FILE",
    ),
    setting("--exact-labels/--no-exact-labels", "dataset.exact_labels", "Whether mW and MW, or 1 and 1.0, differ."),
    setting(
        "--repeated-rows",
        "dataset.repeated_rows",
        "For one document on several rows: merge their labels, take the majority, or keep the rows.",
        "HOW",
    ),
    setting("--rejected-rows", "dataset.rejected_rows", "drop or keep the rows that a field marks as rejected.", "HOW"),
    group_option,
)
reading_taxonomy = together(
    setting("--language", "dataset.language", "The language of the classes' names, such as de (default: en).", "TAG"),
    setting(
        "--taxonomy-layout",
        "dataset.taxonomy_layout",
        "For ids without parents: codes, where a prefix is the parent, or flat.",
        "NAME",
    ),
    setting(
        "--taxonomy-header/--no-taxonomy-header",
        "dataset.taxonomy_header",
        "Whether a doubtful first row of a file of classes is a header.",
    ),
    setting("--taxonomy-sheet", "dataset.taxonomy_sheet", "The sheet of a workbook that holds the classes.", "NAME"),
)
hierarchy_option = together(
    setting("--hierarchy", "dataset.hierarchy", "A taxonomy: SKOS, a table, an outline, YAML or JSON.", "FILE"),
    reading_taxonomy,
)
reading_test = together(
    setting("--test", "dataset.test", "Test documents. Without them, experiments draw their own split.", "FILE"),
    setting("--test-key", "dataset.test_key", "The key of a JSON file that holds the test documents.", "KEY"),
    setting("--test-features", "dataset.test_features", "Ready-made features for --test.", "FILE"),
)
