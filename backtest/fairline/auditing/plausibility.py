"""Forecasts and "pre-match" columns that know more than anyone could have.

Scrambling cannot reach a column filled in with hindsight, or a plug-in that opens the files for
itself. Such leaks show as skill far beyond any that honest models have.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from fairline.clock.decisions import last_looks
from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import Timeline
from fairline.data.matches import KNOWN_BEFORE, Matches
from fairline.evidence.claims import TOO_GOOD, is_too_good
from fairline.evidence.record import Record, as_picks
from fairline.evidence.returns import Returns
from fairline.kernels import regression
from fairline.models.regression import sigmoid
from fairline.predictors.elo import EloGap
from fairline.predictors.facts import FACT_COLUMNS
from fairline.support.arrays import Bools, Floats
from fairline.support.memo import remembered

FEWEST_MATCHES = 50
CHANCE_GAIN = 12.5
"""In log-likelihood: five standard errors for one more term."""
PLAUSIBLE_GAIN = {"the market": 0.015, "an Elo rating": 0.06}
"""In log loss a match. Closing prices gain about 0.002 on early ones, and 0.02 on Elo."""
PLAUSIBLE_SHARE_OF_MOVE = 0.8
"""Of the variance in how prices move to the close. Real models explain a few percent."""
PLAUSIBLE_SHARE_OF_COLUMN = 0.5
"""Lower, since a column is seldom a close on the same scale."""


def _log_likelihood(terms: list[Floats], happened: Floats) -> float:
    x = np.array([np.ones(len(happened)), *((t - t.mean()) / (t.std() or 1) for t in terms)])
    theta, prior = np.zeros(len(x)), np.full(len(x), 0.1)
    family, trace = regression.LOGISTIC, np.empty((50, len(x)))
    regression.fit(family, 2, x, happened, np.ones(len(happened)), prior, theta, trace)
    return -np.logaddexp(0, (1 - 2 * happened) * (theta @ x)).sum()


def _doubt(column: Floats, baselines: dict[str, Floats], events: list[Floats]) -> str | None:
    """How much better than the first baseline available `column` predicts, if too much."""
    for name, baseline in baselines.items():
        rows = np.isfinite(column + baseline + events[0])
        if rows.sum() < max(FEWEST_MATCHES, np.isfinite(column + events[0]).sum() / 2):
            continue
        known = [baseline[rows], np.abs(baseline[rows])]
        gain = max(
            _log_likelihood([*known, column[rows]], event[rows])
            - _log_likelihood(known, event[rows])
            for event in events
        )
        if gain > CHANCE_GAIN + PLAUSIBLE_GAIN[name] * rows.sum():
            return f"improves on {name} by {gain / rows.sum():.3f} in log loss a match"
        break
    return None


def _foresight(column: Floats, early: Floats, close: Floats) -> str | None:
    """How much of the move to the close a column foresees, if too much."""
    rows = np.isfinite(column + early + close)
    if rows.sum() < FEWEST_MATCHES or (move := (close - early)[rows]).std() < 1e-6:
        return None
    known = [np.ones(len(move)), early[rows], sigmoid(early[rows]), 1 / sigmoid(early[rows])]
    before, after = (
        np.var(move - terms @ np.linalg.lstsq(terms, move)[0])
        for terms in (np.column_stack(known), np.column_stack([*known, column[rows]]))
    )
    share = 1 - after / max(before, 1e-12) if before > 1e-9 else 0.0
    return (
        f"foresees {share:.0%} of the move to the closing price"
        if share > PLAUSIBLE_SHARE_OF_COLUMN
        else None
    )


def _log_odds(probability: Floats) -> Floats:
    bounded = probability.clip(1e-6, 1 - 1e-6)
    return np.log(bounded / (1 - bounded))


@remembered
def _baselines(matches: Matches) -> dict[str, Floats]:
    timeline = Timeline.of(matches)
    market, elo = timeline.prices(BookChoice()).results.home, EloGap().gap_and_ratings(timeline)[0]
    return dict(zip(PLAUSIBLE_GAIN, (_log_odds(market), elo), strict=True))


def implausible_columns(matches: Matches, tested: Bools) -> Iterator[str]:
    table = matches.table
    before = matches.before.drop(*KNOWN_BEFORE, *FACT_COLUMNS - matches.pre_match, strict=False)
    names = sorted(before.select(pl.selectors.numeric() | pl.selectors.boolean()).columns)
    if not names:
        return
    timeline, baselines = Timeline.of(matches), _baselines(matches)
    home, away = table["home_score"].to_numpy(), table["away_score"].to_numpy()
    unknown = np.where(tested & ~np.isnan(home), 0.0, np.nan)
    results = [np.where(won, 1.0, 0.0) + unknown for won in (home > away, home == away)]
    high = [np.where(home + away > np.nanmedian(home + away), 1.0, 0.0) + unknown]
    later = BookChoice().fair(matches, last_looks(matches, matches.decide), "close")
    close = _log_odds(later.distribution.results.home)
    for name in names:
        values = timeline.values(name)
        doubt = _doubt(values, baselines, results)
        # No price is compared for totals, and in points sports honest columns foretell them well.
        if doubt is None and matches.sport.scoring == "goals":
            doubt = _doubt(values, dict(list(baselines.items())[1:]), high)
        if doubt := doubt or _foresight(values, baselines["the market"], close + unknown):
            kind = "feature" if name in matches.known.columns else "pre-match column"
            yield f"the {kind} '{name}' {doubt}. Was it really known before the bet?"


def implausible_forecasts(matches: Matches, results: Record) -> Iterator[str]:
    first = (
        results.prices.lazy().filter(pl.col("selection").is_in(["home", "over", "yes"])).collect()
    )
    doubted = set()
    for (name, market), rows in first.partition_by("strategy", "market", as_dict=True).items():
        elo = _baselines(matches.scored_on(rows["statistic"][0]))["an Elo rating"]
        own, early, close = (
            _log_odds(rows[f"{column}probability"].to_numpy())
            for column in ("", "market_", "closing_")
        )
        baselines = dict(zip(PLAUSIBLE_GAIN, (early, elo[rows["match"].to_numpy()]), strict=True))
        doubt = _doubt(own, baselines, [rows["outcome"].to_numpy()])
        moves = np.array([own - early, close - early])[:, np.isfinite(early + close)]
        if moves.shape[1] >= FEWEST_MATCHES and moves.std(axis=1).min() > 1e-6:
            share = max(np.corrcoef(moves)[0, 1], 0) ** 2
            if share > PLAUSIBLE_SHARE_OF_MOVE:
                doubt = f"foresees {share:.0%} of the move to the closing price"
        if doubt and name not in doubted:
            doubted.add(name)
            yield f"{name}: its {market} forecast {doubt}. Does it read later data by itself?"
    for name in results.config["strategies"]:
        if name not in doubted and is_too_good(Returns(as_picks(results.own("chosen", name)))):
            yield f"{name}: {TOO_GOOD}"
