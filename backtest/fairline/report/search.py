"""The section on grids: what choosing inside the walk earned, and what hindsight would claim."""

from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.summary import Evidence
from fairline.report.formats import COUNT, P_VALUE, RETURN, SCORE, SHARE, Number, plain
from fairline.report.heatmap import heatmap
from fairline.report.lineup import Lineup
from fairline.report.overview import BETS
from fairline.report.parts import Column, Figure, KeyFigure, KeyFigures, Part, Section, Table

MOST_STEPS = 7
METRICS = {"log_loss": "log loss", "clv": "CLV", "flat_roi": "level ROI"}

_RESULTS = [
    Column("log_loss", "Log loss", SCORE),
    BETS,
    Column("clv", "CLV", RETURN, "clv_ci"),
    Column("flat_roi", "ROI, level stakes", RETURN, "flat_roi_ci"),
]


def search(lineup: Lineup) -> list[Section]:
    parts = lineup.each(lineup.all, _search)
    return [Section("Search", parts)] if parts else []


def _search(strategy: Evidence) -> list[Part]:
    trials = strategy.trials
    if trials is None:
        return []
    found = strategy.summary["search"]
    varied = trials.columns[2 : trials.columns.index("matches")]
    keys = [key for key in varied if trials[key].is_not_null().any()]

    def described(trial: dict[str, Any]) -> dict[str, Any]:
        return {**trial, "settings": ", ".join(f"{key} {_level(trial[key])}" for key in keys)}

    best = [{**strategy.summary, "choice": "Chosen inside the walk", "settings": "by season"}]
    for metric, number in found["best_in_hindsight"].items():
        if number is not None:
            trial = described(trials.row(by_predicate=pl.col("trial") == number, named=True))
            best.append({**trial, "choice": f"Best {METRICS[metric]} in hindsight"})
    used = trials.filter(pl.col("chosen_in").list.len() > 0).to_dicts()
    chosen = [
        {**described(trial), "seasons": ", ".join(map(str, trial["chosen_in"]))}
        for trial in sorted(used, key=lambda trial: trial["chosen_in"])
    ]
    allowing = "SPA p-value; it takes under 0.05 to rule out luck"
    settings = Column("settings", "Settings")
    return [
        KeyFigures(
            [
                KeyFigure("Trials", COUNT(found["trials"]), "all are in trials.parquet"),
                KeyFigure("Test of the best CLV", P_VALUE(found["clv_p_value"]), allowing),
                KeyFigure("Test of the best profit", P_VALUE(found["roi_p_value"]), allowing),
                KeyFigure(
                    "Probability of overfitting",
                    SHARE(found["overfitting_probability"]),
                    "50% would mean that picking by ROI is guesswork",
                ),
            ]
        ),
        Table(
            [Column("choice", "Choice"), settings, *_RESULTS],
            best,
            note="Only the first row could have been bet. The others were picked after seeing "
            "every result, so they flatter.",
        ),
        *(figure for metric in METRICS for figure in _heatmap(strategy.name, trials, keys, metric)),
        Section(
            "What each season used",
            [
                Table(
                    [Column("seasons", "Seasons"), Column("trial", "Trial", COUNT), settings],
                    chosen,
                )
            ],
            folded=True,
        ),
    ]


def _heatmap(name: str, trials: pl.DataFrame, keys: list[str], metric: str) -> list[Figure]:
    """The metric over the two settings that move it most, averaged over the others."""
    scored = trials.filter(pl.col(metric).cast(pl.Float64).is_finite())
    values = scored[metric].to_numpy()
    if len(values) < 2 or np.ptp(values) < 1e-12:
        return []
    steps = {key: _steps(scored[key]) for key in keys}

    def effect(key: str) -> float:
        place = steps[key][1]
        return float((np.bincount(place, values) / np.bincount(place))[place].var())

    moving = [key for key in sorted(keys, key=effect, reverse=True) if effect(key) > 1e-20]
    across, up = [*sorted(moving[:2] or keys[:2], key=keys.index), ""][:2]
    (columns, column), (rows, row) = steps[across], steps.get(up, ([""], 0 * steps[across][1]))
    sums, counts = np.zeros((2, len(rows), len(columns)))
    np.add.at(sums, (row, column), values)
    np.add.at(counts, (row, column), 1)
    means = sums / np.where(counts, counts, np.nan)
    means, signed = means[::-1], metric != "log_loss"
    if signed:
        shades = 0.5 + 0.35 * means / (np.nanmax(np.abs(means)) or 1)
        number, reading = Number(1, percent=True, signed=True), "Blue gains and orange loses."
    else:
        gains = np.nanmax(means) - means
        shades, number, reading = gains / (np.nanmax(gains) or 1), SCORE, "Darker is better."
    figure = heatmap(
        f"{name}: {METRICS[metric]} by setting, in hindsight",
        f"Each cell is the mean of its trials. {reading} Trust a broad good region, not one cell.",
        (across, columns),
        (up, rows[::-1]),
        shades,
        [[number(mean) for mean in line] for line in means],
        two_sided=signed,
    )
    return [figure]


def _steps(values: pl.Series) -> tuple[list[str], Any]:
    """Labels for a setting's values in order, neighbours pooled if many, and each trial's place."""
    if values.dtype == pl.String and values.cast(pl.Float64, strict=False).null_count() == 0:
        values = values.cast(pl.Float64)
    place = values.rank("dense").fill_null(0).rank("dense").to_numpy().astype(np.int64) - 1
    levels = values.unique().sort().to_list()
    size = -(-len(levels) // MOST_STEPS)
    pools = [levels[start : start + size] for start in range(0, len(levels), size)]
    labels = [_level(pool[0]) + "+" * (len(pool) > 1) for pool in pools]
    return labels, place // size


def _level(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.0f}"
    return "none" if value is None else plain(value)
