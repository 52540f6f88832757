"""What all figures share: a look that survives colour blindness, and their files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

# Okabe and Ito's palette. Series also differ in marker, so that colour is never the only cue.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000", "#E69F00", "#56B4E9")
MARKERS = "os^Dv<>"
_STYLE: dict[Any, Any] = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.markersize": 4,
    "lines.linewidth": 1.4,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a class named $x$ is text
    "text.usetex": False,
}


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    caption: str
    figure: Figure

    def render(self, kind: str) -> bytes:
        """Without a date in it, so that the same results give the same bytes."""
        stream = io.BytesIO()
        self.figure.savefig(
            stream,
            format=kind,
            dpi=130,
            bbox_inches="tight",
            metadata={"CreationDate": None} if kind == "pdf" else None,
        )
        return stream.getvalue()


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def panels(
    rows: int, columns: int, width: float = 3.6, height: float = 3.0, **sharing: Any
) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).ravel())


def series(number: int) -> dict[str, str]:
    style = ("-", "--", ":")[number // len(COLOURS) % 3]
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)], "linestyle": style}


def log_scale(axis: Any) -> None:
    """Plain numbers as labels: the usual ones are written in math text, which is off."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
