"""A study's notices and tables, from its summary."""

import math
from dataclasses import dataclass
from typing import Any

from fairline.report.formats import COUNT, P_VALUE, SHARE, Number, is_missing
from fairline.report.parts import Column, KeyFigure, KeyFigures, Notice, Part, Section, Table, Text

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
        f"What explains '{summary['target']}' in {summary['rows']:,} past rows, by "
        f"{'an' if summary['model'] == 'ordinal' else 'a'} {kind or summary['model']} fit."
    )


def _quoted(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(f"'{name}'" for name in names[:MOST_NAMED]) + f" and {more} more" * (more > 0)


def notices(summary: Summary) -> list[Notice]:
    text = (
        "The model is marked on the same results that it learnt from, which flatters it. Only a "
        "backtest shows how it does on matches that it has not seen."
    )
    found = [Notice(text, "neutral", "This is not a backtest.")]
    if late := summary["not_pre_match"]:
        text = f"Nothing says that {_quoted(late)} can be known before the result."
        found.insert(0, Notice(text, title="This study describes results and cannot be bet on."))
    if summary["simulated"]:
        found.append(Notice("These matches are made up.", title="Simulated."))
    for term, others in summary["collinear"].items():
        cause = f"is a combination of {_quoted(others)}" if others else "is the same in every row"
        text = f"'{term}' {cause}, so it has no estimate of its own and is left out."
        found.append(Notice(text, title="Nothing new."))
    if high := [term for term, vif in summary["vif"].items() if vif > HIGH_VIF]:
        text = f"The effects of {_quoted(high)} are hard to tell from the others'."
        found.append(Notice(text, title="Features overlap."))
    return found


def notes(summary: Summary) -> list[Part]:
    """What was left out or assumed, which follows the estimates."""
    texts = [*summary["notes"]]
    if summary["not_pre_match"]:
        texts.append(
            "If a feature is known before the result, list it under pre_match in the config."
        )
    return [Section("Notes on the data and the fit", [*map(Text, texts)])] if texts else []


def coefficients(summary: Summary) -> Table:
    rows = [row | {"vif": summary["vif"].get(row["term"])} for row in summary["coefficients"]]
    columns = [
        Column("term", "Term"),
        Column("estimate", "Estimate, per unit", ESTIMATE, "interval"),
        Column("std_error", "Standard error", ROUGH),
        Column("statistic", "t" if "residual_df" in summary else "z", Number(3)),
        Column("p_value", "p", P_VALUE),
    ]
    note = "Ranges are 95% intervals. A p above 0.05 means that the effect could well be luck."
    if "ratio" in rows[0]:
        kind = "rate" if summary["model"] == "poisson" else "odds"
        title = f"{kind.capitalize()} ratio"
        ratio = Column("step_ratio", title, Significant(3), "step_ratio_interval")
        columns[1:1] = [Column("rise", "Rise"), ratio]
        for row in rows:
            is_baseline = row["term"].startswith(("intercept", "threshold "))
            row["rise"] = None if is_baseline else Significant(1)(row["step"])
        note += f" The rise shown multiplies the {kind} by the {kind} ratio: 1 is no effect."
        note += " Odds here are the chance for over the chance against." * (kind == "odds")
    if summary["vif"]:
        columns.append(Column("vif", "Overlap (VIF)", Number(2)))
        note += f" Overlap is 1 for a term unlike the others; over {HIGH_VIF} is shaky."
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
        "accuracy": f"{SHARE(summary.get('majority_accuracy'))} by always picking the commonest",
        "auc": "0.5 is guessing" + "; mean of the outcomes" * (not summary.get("threshold")),
        "aic": "lower is better, on the same rows",
        "mcfadden_r2": "0 explains nothing",
        "r2": "the share of the variation explained",
        "null_log_likelihood": "with no features",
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
    return [
        Text(subtitle(summary)),
        *notices(summary),
        coefficients(summary),
        measures(summary),
        *notes(summary),
    ]
