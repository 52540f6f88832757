"""A table of text, and its forms for a terminal, Markdown, LaTeX and HTML."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the \\ that ends a row, these two would be read as its options
    "*": "{*}",
}
_NUMERIC = re.compile(r"[-+>=<\d.,e%() ]*(to [-+\d.]+)?|NSS")


def number(text: str | float | None, digits: int = 4, sign: str = "") -> str:
    return "" if text in ("", None) else f"{float(text or 0):{sign}.{digits}f}"


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def _right_aligned(self) -> list[bool]:
        return [all(_NUMERIC.fullmatch(row[column]) for row in self.rows) for column in range(len(self.header))]

    def text(self) -> str:
        lines = [self.header, *self.rows]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

        def line(cells: Sequence[str]) -> str:
            gaps = (" " * (width - _width(cell)) for cell, width in zip(cells, widths, strict=True))
            padded = zip(cells, gaps, self._right_aligned, strict=True)
            return "  ".join(gap + cell if right else cell + gap for cell, gap, right in padded).rstrip()

        return "\n".join([self.caption, *map(line, lines)])

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", text)

        rule = ["---:" if right else "---" for right in self._right_aligned]
        lines = [map(escape, self.header), rule, *(map(escape, row) for row in self.rows)]
        return f"{escape(self.caption)}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)

    def latex(self) -> str:
        def escape(text: str) -> str:
            return "".join(_LATEX.get(char, char) for char in text)

        header, *body = (" & ".join(map(escape, row)) + r" \\" for row in [self.header, *self.rows])
        alignment = "".join("r" if right else "l" for right in self._right_aligned)
        opening = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escape(self.caption)}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
        ]
        return "\n".join(
            [*opening, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}", ""]
        )

    def html(self) -> str:
        classes = [' class="number"' if right else "" for right in self._right_aligned]

        def line(tag: str, cells: Sequence[str]) -> str:
            return (
                "<tr>"
                + "".join(
                    f"<{tag}{kind}>{html.escape(cell)}</{tag}>" for cell, kind in zip(cells, classes, strict=True)
                )
                + "</tr>\n"
            )

        body = "".join(line("td", row) for row in self.rows)
        table = f'<div class="scroll"><table>{line("th", self.header)}{body}</table></div>'
        return f'<p class="caption">{html.escape(self.caption)}</p>\n{table}\n'
