"""A sweep's results as CSV, Markdown and LaTeX."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vanta.spreadsheets import spreadsheet_text
from vanta.vlm.reference import REFERENCE

RESAMPLES = 10_000
SUMMARY_MEASURES = {
    "updates": "updates",
    "cpu_seconds": "CPU s",
    "skills": "skills",
    "purity": "purity",
    "ami": "AMI",
    "named_accuracy": "named",
    "questions": "queries",
}
LATEX_WORDS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "–": "--",
    "[": "{[}",
    "]": "{]}",
}


@dataclass(frozen=True)
class Row:
    """One trial."""

    variant: str
    method: str
    seed: int
    score: float | None
    status: str
    dataset: str
    env: str
    varied: dict[str, Any]
    vlm: str
    measures: dict[str, float | None]
    folder: str
    curve: list[tuple[float, float]]  # Score against the share of the training budget.
    losses: dict[str, list[tuple[int, float]]]

    @property
    def label(self) -> str:
        stand_in = " (reference labeller)" if self.vlm == REFERENCE else ""
        return ", ".join([self.variant, *(f"{key}={value}" for key, value in self.varied.items())]) + stand_in


def by_label(rows: Sequence[Row]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.label, []).append(row)
    return groups


def scores_of(rows: Sequence[Row]) -> list[float]:
    return [row.score for row in rows if row.score is not None]


def bootstrap_interval(scores: Sequence[float]) -> tuple[float, float]:
    """A 95% percentile interval for the mean, resampling seeds."""
    means = np.random.default_rng(0).choice(scores, (RESAMPLES, len(scores))).mean(axis=1)
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)


def summary(rows: Sequence[Row], measures: dict[str, str] = SUMMARY_MEASURES) -> list[list[str]]:
    """A header, then one line for each label, with means over its seeds."""
    shown = [key for key in measures if any(row.measures.get(key) for row in rows)]
    lines = [["", "score ± sd", "95% interval", "seeds", *(measures[key] for key in shown)]]
    for label, own in by_label(rows).items():
        scores = scores_of(own)
        score, interval = f"{np.mean(scores):.1f}" if scores else own[0].status.partition(":")[0], ""
        if len(scores) > 1:
            score, interval = (
                f"{score} ± {np.std(scores, ddof=1):.1f}",
                "{:.1f}–{:.1f}".format(*bootstrap_interval(scores)),
            )
        seeds = str(len(own)) if len(scores) == len(own) else f"{len(scores)} of {len(own)}"
        lines.append([label, score, interval, seeds, *(_mean(own, key) for key in shown)])
    return lines


def csv_table(rows: Sequence[Row]) -> str:
    fixed = ("method", "seed", "score", "variant", "status", "dataset", "env", "vlm", "folder")
    records = [row.varied | row.measures | {key: getattr(row, key) for key in fixed} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list(dict.fromkeys([*fixed, *(key for record in records for key in record)])), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows({key: spreadsheet_text(value) for key, value in record.items()} for record in records)
    return text.getvalue()


def markdown_table(rows: Sequence[Row]) -> str:
    header, *lines = [
        [re.sub(r"([\\`*|<>\[\]&])", r"\\\1", " ".join(cell.split())) for cell in line] for line in summary(rows)
    ]
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(line)} |\n" for line in [header, rule, *lines])


def latex_table(rows: Sequence[Row]) -> str:
    """A `tabular` for the booktabs package."""
    cells = summary(rows)
    header, *lines = [" & ".join(map(_latex, line)) + r" \\" for line in cells]
    columns = "l" + "r" * (len(cells[0]) - 1)
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            header,
            r"\midrule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            "",
        ]
    )


def _latex(text: str) -> str:
    return "".join(
        LATEX_WORDS.get(letter, f"\\{letter}" if letter in "&%$#_{}" else letter) for letter in " ".join(text.split())
    )


def _mean(rows: Sequence[Row], key: str) -> str:
    values = [value for row in rows if (value := row.measures.get(key)) is not None]
    mean = float(np.mean(values)) if values else None
    return "" if mean is None else f"{mean:,.0f}" if abs(mean) >= 20 else f"{round(mean, 3):.3g}"
