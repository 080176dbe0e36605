"""A study's notices and tables, from its summary."""

import math
from dataclasses import dataclass
from typing import Any

from fairline.report.formats import COUNT, P_VALUE, SHARE, Number, is_missing
from fairline.report.parts import Column, KeyFigure, KeyFigures, Notice, Part, Table, Text

Summary = dict[str, Any]

HIGH_VIF = 5
MOST_NAMED = 8
MOST_TRACED = 8


@dataclass(frozen=True)
class Significant(Number):
    """Significant digits, since a coefficient can be of any size."""

    def __call__(self, value: float | None) -> str:
        if not value or is_missing(value):
            return Number(0)(value)
        size = math.floor(math.log10(abs(value)))
        if not -5 <= size < 9:
            return f"{value:.{self.digits - 1}e}"
        return Number(max(self.digits - 1 - size, 0))(value)


ESTIMATE, ROUGH = Significant(5), Significant(4)
_MEASURES = {
    "log_likelihood": ("Log-likelihood", Number(3)),
    "null_log_likelihood": ("Null log-likelihood", Number(3)),
    "deviance": ("Deviance", Significant(6)),
    "null_deviance": ("Null deviance", Significant(6)),
    "aic": ("AIC", Number(3)),
    "mcfadden_r2": ("McFadden R²", Number(4)),
    "cox_snell_r2": ("Cox-Snell R²", Number(4)),
    "r2": ("R²", Number(4)),
    "adjusted_r2": ("Adjusted R²", Number(4)),
    "residual_std_error": ("Residual standard error", ROUGH),
    "lr_statistic": ("Likelihood ratio", Number(3)),
    "f_statistic": ("F", Number(3)),
    "auc": ("AUC", Number(4)),
    "accuracy": ("Accuracy", SHARE),
}


def subtitle(summary: Summary) -> str:
    kind = {"bradley_terry": "Bradley-Terry", "poisson": "Poisson"}.get(summary["model"])
    return (
        f"An in-sample {kind or summary['model']} fit of '{summary['target']}' on "
        f"{summary['rows']:,} rows."
    )


def _quoted(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(f"'{name}'" for name in names[:MOST_NAMED]) + f" and {more} more" * (more > 0)


def notices(summary: Summary) -> list[Notice]:
    text = (
        "It is scored on the rows that it was fitted to, which flatters it. `fairline run` tests "
        "a model on matches that it has not seen."
    )
    found = [Notice(text, "neutral", "In-sample: this is not a backtest.")]
    if late := summary["not_pre_match"]:
        text = (
            f"It uses {_quoted(late)}, not declared as known before the outcome. List any that "
            "are under data.pre_match."
        )
        found.insert(0, Notice(text, title="This study describes results and cannot be bet on."))
    if summary["simulated"]:
        found.append(Notice("These matches are made up.", title="Simulated."))
    for term, others in summary["collinear"].items():
        cause = f"is a combination of {_quoted(others)}" if others else "is the same in every row"
        text = f"'{term}' {cause}, so it has no estimate of its own and is left out."
        found.append(Notice(text, title="Collinear."))
    if high := [term for term, vif in summary["vif"].items() if vif > HIGH_VIF]:
        text = f"The VIF is over {HIGH_VIF} for {_quoted(high)}: their estimates are unstable."
        found.append(Notice(text, title="Nearly collinear."))
    return found + [Notice(note, "neutral") for note in summary["notes"]]


def coefficients(summary: Summary) -> Table:
    rows = [row | {"vif": summary["vif"].get(row["term"])} for row in summary["coefficients"]]
    columns = [
        Column("term", "Term"),
        Column("estimate", "Estimate", ESTIMATE, "interval"),
        Column("std_error", "Standard error", ROUGH),
        Column("statistic", "t" if "residual_df" in summary else "z", Number(3)),
        Column("p_value", "p", P_VALUE),
    ]
    note = "Intervals are 95%."
    if "ratio" in rows[0]:
        kind = "rate" if summary["model"] == "poisson" else "odds"
        columns.append(Column("ratio", f"{kind.capitalize()} ratio", ROUGH, "ratio_interval"))
        note += f" One more unit of a term multiplies the {kind} by its {kind} ratio."
    if summary["vif"]:
        columns.append(Column("vif", "VIF", Number(2)))
        note += " VIF is how many times overlap with the other terms inflates a term's variance."
    if references := summary["references"]:
        note += f" Measured against: {', '.join(references)}."
    return Table(columns, rows, note=note)


def measures(summary: Summary) -> KeyFigures:
    def test(key: str, df: str) -> str:
        p = summary.get(key)
        return "" if p is None else f"{df} df, p {ROUGH(p) if p > 1e-16 else '< 1e-16'}"

    model_df, residual_df = summary.get("model_df"), COUNT(summary.get("residual_df"))
    notes = {
        "lr_statistic": test("lr_p_value", f"{model_df}"),
        "f_statistic": test("f_p_value", f"{model_df} and {residual_df}"),
        "residual_std_error": f"{residual_df} df",
        "accuracy": f"{SHARE(summary.get('majority_accuracy'))} for the commonest class",
        "auc": "" if summary.get("threshold") else "mean of the classes",
    }
    return KeyFigures(
        [
            KeyFigure(label, number(summary[key]), notes.get(key, ""))
            for key, (label, number) in _MEASURES.items()
            if key in summary
        ]
    )


def trace(summary: Summary) -> Table:
    terms = [row["term"] for row in summary["coefficients"]]
    rows, path = [], summary["trace"]
    for step, values in enumerate(path):
        moved = math.dist(values, path[step - 1]) if step else None
        rows.append({"step": step, "moved": moved} | {str(at): v for at, v in enumerate(values)})
    columns = [Column("step", "Step", COUNT), Column("moved", "Length of step", Significant(3))]
    columns += [Column(str(at), term, ESTIMATE) for at, term in enumerate(terms[:MOST_TRACED])]
    note = "The estimates after each step." + " summary.json has every term." * (
        len(terms) > MOST_TRACED
    )
    return Table(columns, rows, note=note)


def for_terminal(summary: Summary) -> list[Part]:
    return [Text(subtitle(summary)), *notices(summary), coefficients(summary), measures(summary)]
