"""A table of text, and its forms for a terminal, Markdown, LaTeX and HTML."""

import html
import re
from collections.abc import Callable, Sequence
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


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def _laid_out(self, style: str, escape: Callable[[str], str] = str) -> str:
        from tabulate import tabulate

        is_numeric = [all(_NUMERIC.fullmatch(row[column]) for row in self.rows) for column in range(len(self.header))]
        return tabulate(
            [list(map(escape, row)) for row in [self.header, *self.rows]],
            headers=() if style == "plain" else "firstrow",  # a header would get wider gaps
            tablefmt=style,
            colalign=["right" if numeric else "left" for numeric in is_numeric],
            disable_numparse=True,
        )

    def text(self) -> str:
        return f"{self.caption}\n{self._laid_out('plain')}"

    def markdown(self) -> str:
        return f"{_for_markdown(self.caption)}\n\n{self._laid_out('pipe', _for_markdown)}\n"

    def latex(self) -> str:
        caption, tabular = rf"\caption{{{_for_latex(self.caption)}}}", self._laid_out("latex_raw", _for_latex)
        return "\n".join([r"\begin{table}", r"\centering", caption, tabular, r"\end{table}", ""])

    def html(self) -> str:
        return (
            f'<p class="caption">{html.escape(self.caption)}</p>\n<div class="scroll">{self._laid_out("html")}</div>\n'
        )


def _for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#!])", r"\\\1", text)


def _for_latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in text)
