"""The section on grids: what choosing inside the walk earned, and what hindsight would claim."""

from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.summary import Evidence
from fairline.report.formats import COUNT, P_VALUE, RETURN, SCORE, SHARE, Number, plain
from fairline.report.heatmap import heatmap
from fairline.report.overview import BETS
from fairline.report.parts import Column, Figure, Notice, Part, Section, Table

MOST_STEPS = 7
MOST_LISTED = 12
LUCK = 0.05
"""The p-value under which the best of the trials is taken to be more than luck."""
METRICS = {"log_loss": "forecast error", "clv": "CLV", "flat_roi": "level-stakes ROI"}

_RESULTS = [
    Column("log_loss", "Error (log loss)", SCORE),
    BETS,
    Column("clv", "CLV", RETURN, "clv_ci"),
    Column("flat_roi", "ROI, level stakes", RETURN, "flat_roi_ci"),
]


def choice(strategy: Evidence) -> list[Part]:
    """What a grid chose, and whether its best trial could be luck."""
    if (trials := strategy.trials) is None:
        return []
    found, used = strategy.summary["search"], _used(trials)
    chose = "It chose none of them."
    if used:
        latest = max(used, key=lambda trial: max(trial["chosen_in"]))
        chose = f"Its last season, {max(latest['chosen_in'])}, used {latest['settings']}."
    tests = {"CLV": found["clv_p_value"], "profit": found["roi_p_value"]}
    luck = [_luck(name, p_value) for name, p_value in tests.items() if p_value is not None]
    told = " ".join(luck) or "There are too few bets to tell the best trial from luck."
    return [Notice(f"{chose} {told}", "neutral", f"{found['trials']:,} settings were tried.")]


def _luck(measure: str, p_value: float) -> str:
    if p_value == 1:
        return f"No trial's {measure} is better than luck would give."
    reading = "is too good for" if p_value < LUCK else "could be"
    return f"The best trial's {measure} {reading} luck (p-value {P_VALUE(p_value)})."


def tried(strategy: Evidence) -> dict[str, str]:
    """For each setting that a grid varied, the values that its trials had."""
    if (trials := strategy.trials) is None:
        return {}
    levels = {key: trials[key].unique(maintain_order=True) for key in _varied(trials)}
    return {
        key: f"tried: {'; '.join(map(_level, values))}"
        if len(values) <= MOST_LISTED
        else f"tried: {len(values):,} values, listed in trials.parquet"
        for key, values in levels.items()
    }


def search(strategy: Evidence, *, drawn: bool) -> list[Section]:
    if (trials := strategy.trials) is None:
        return []
    found, keys = strategy.summary["search"], _varied(trials)
    best = [
        {**strategy.summary, "bets": len(strategy.returns), "choice": "Chosen season by season"}
    ]
    for metric, number in found["best_in_hindsight"].items():
        if number is not None:
            trial = _described(trials.row(by_predicate=pl.col("trial") == number, named=True), keys)
            best.append({**trial, "choice": f"Best {METRICS[metric]} in hindsight"})
    settings = Column("settings", "Settings")
    seasons = [Column("seasons", "Seasons"), Column("trial", "Trial", COUNT), settings]
    note = (
        "Only the first row could have been bet. The others were picked after seeing every "
        "result, so they flatter. Every trial is in trials.parquet."
    )
    if (overfitting := found["overfitting_probability"]) is not None:
        note += (
            f" The trial with the best ROI in half of the weeks was below the middle in the other "
            f"half {SHARE(overfitting)} of the time; 50% is guesswork."
        )
    parts: list[Part] = [
        Table(
            seasons,
            _used(trials),
            "What each season used",
            "Each was chosen without sight of its own season or a later one.",
        ),
        Table([Column("choice", "Choice"), settings, *_RESULTS], best, "Against hindsight", note),
    ]
    if drawn and keys:
        parts += [figure for metric in METRICS for figure in _heatmap(trials, keys, metric)]
    return [Section("The grid", parts)]


def _varied(trials: pl.DataFrame) -> list[str]:
    """Other strategies' settings have columns too, which are empty."""
    keys = trials.columns[2 : trials.columns.index("matches")]
    return [key for key in keys if trials[key].is_not_null().any()]


def _described(trial: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    return {**trial, "settings": ", ".join(f"{key}: {_level(trial[key])}" for key in keys)}


def _used(trials: pl.DataFrame) -> list[dict[str, Any]]:
    used, keys = trials.filter(pl.col("chosen_in").list.len() > 0).to_dicts(), _varied(trials)
    return [
        _described(trial, keys) | {"seasons": ", ".join(map(str, trial["chosen_in"]))}
        for trial in sorted(used, key=lambda trial: trial["chosen_in"])
    ]


def _heatmap(trials: pl.DataFrame, keys: list[str], metric: str) -> list[Figure]:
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
        f"Each setting's {METRICS[metric]}, in hindsight",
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
