"""One strategy's forecasts of one market, scored against the result, the prices and each other."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fairline.data.quotes import MarketKey
from fairline.evidence.inference import Estimate, weekly_mean
from fairline.evidence.record import Record
from fairline.evidence.scores import SCORES, SMALLEST_PROBABILITY, log_loss
from fairline.markets.kinds import MARKETS
from fairline.support.arrays import Floats, Ints
from fairline.support.memo import remembered

DIGITS = 12
"""Differences in log loss are rounded, so that rounding error is never found significant."""
SCORED_MARKETS = [name for name, market in MARKETS.items() if market.book_total == 1]
"""Those whose selections exclude each other and cover every score."""


@dataclass(frozen=True, eq=False)
class Forecasts:
    """A row for each settled match and line. Pushes, and so ties in two-way markets, are absent."""

    market: str
    statistic: str
    rows: pl.DataFrame
    """`match`, `line`, `week`, `season` and `league`."""
    week: Ints
    """In days since 1970."""
    weight: Floats
    """One, or a half where half of the stake is returned."""
    observed: Ints
    model: Floats
    prices: dict[str, Floats]
    """The fair `market` and `closing` probabilities, NaN where unknown."""

    @property
    def subject(self) -> str:
        """What is forecast, in words. Forecasts of different subjects do not compare."""
        return str(MarketKey(self.market, self.statistic)).replace("_", " ")

    def mean(self, values: Floats) -> Estimate:
        return weekly_mean(self.week, values, self.weight)

    def _average(self, values: Floats) -> float | None:
        """`mean`, without the work of its error."""
        total = self.weight.sum(where=~np.isnan(values))
        return float(np.nansum(self.weight * values) / total) if total else None

    @remembered
    def losses(self) -> Floats:
        return log_loss(self.model, self.observed)

    def excess_losses(self, price: str = "market") -> Floats:
        """The model's log loss less the price's. NaN without a price."""
        return (self.losses() - log_loss(self.prices[price], self.observed)).round(DIGITS)

    def summary(self) -> dict[str, Any]:
        """The model's scores, and under `market` and `closing` both sides' on shared matches."""
        own = {name: score(self.model, self.observed) for name, score in SCORES.items()}
        summary: dict[str, Any] = {"matches": self.rows["match"].n_unique()}
        summary |= {name: self._average(values) for name, values in own.items()}
        for price, probabilities in self.prices.items():
            priced = ~np.isnan(probabilities[:, 0])
            versus: dict[str, Any] = {"matches": self.rows["match"].filter(priced).n_unique()}
            for name, score in SCORES.items():
                versus[name] = self._average(score(probabilities, self.observed))
                versus[f"model_{name}"] = self._average(np.where(priced, own[name], np.nan))
            gap = self.mean(self.excess_losses(price))
            versus |= gap.named("log_loss_gap") | {"p_value": gap.p_value}
            summary[price] = versus if priced.any() else None
        return summary | self.blend_weight().named("blend_weight")

    def blend_weight(self) -> Estimate:
        """The `w` for which `model**w * market**(1 - w)`, rescaled, has the least log loss."""
        priced = ~np.isnan(self.prices["market"][:, 0])
        base, own = (
            np.log(np.maximum(p[priced].T, SMALLEST_PROBABILITY), order="C")
            for p in (self.prices["market"], self.model)
        )
        lean, weight = own - base, self.weight[priced]
        lean -= lean[self.observed[priced], np.arange(len(weight))]
        blend = 0.0
        for _ in range(30):
            chances = np.exp(np.clip(base + blend * lean, -600, 600))
            chances /= chances.sum(axis=0)
            slope = (chances * lean).sum(axis=0)
            curvature = (chances * (lean - slope) ** 2).sum(axis=0)
            information = float((weight * curvature).sum())
            if information <= 1e-9 * len(weight):
                break
            step = -float((weight * slope).sum()) / information
            if abs(step) < 1e-7:
                # Each forecast's pull on the estimate gives the sandwich error.
                pulls = -slope * weight.sum() / information
                return weekly_mean(self.week[priced], blend + pulls, weight)
            blend += min(1.0, max(-1.0, step))
        return Estimate()

    def events(self) -> tuple[Floats, Floats, Floats]:
        """Yes-or-no forecasts, outcomes and weights: all three of a three-way market, else one."""
        outcomes = np.arange(3 if self.model.shape[1] == 3 else 1)
        happened = (self.observed[:, None] == outcomes).astype(np.float64)
        weights = np.repeat(self.weight, len(outcomes))
        return self.model[:, outcomes].ravel(), happened.ravel(), weights


def paired_gap(first: Forecasts, second: Forecasts) -> Estimate:
    """The first's log loss less the second's, on the matches and lines that both forecast."""
    left, right = (
        side.rows.select("match", "line", row=pl.int_range(pl.len())) for side in (first, second)
    )
    both = left.join(right, on=["match", "line"], maintain_order="left")
    ours, theirs = both["row"].to_numpy(), both["row_right"].to_numpy()
    gaps = (first.losses()[ours] - second.losses()[theirs]).round(DIGITS)
    return weekly_mean(first.week[ours], gaps, first.weight[ours])


def forecasts_of(results: Record, strategy: str) -> Iterator[Forecasts]:
    """Each market that the strategy forecast, the result first."""
    prices = results.own("prices", strategy).lazy()
    bet_on = {*prices.select(pl.col("market").unique()).collect().to_series()}
    for market in (name for name in SCORED_MARKETS if name in bet_on):
        own = prices.filter(pl.col("market") == market, pl.col("outcome").is_not_null())
        if forecasts := _gather(own, results.matches, market):
            yield forecasts


def _gather(prices: pl.LazyFrame, matches: pl.DataFrame, market: str) -> Forecasts | None:
    chances = pl.col("outcome", "probability", "market_probability", "closing_probability")
    line = pl.col("line").cast(pl.Float64).fill_null(0.0)
    first = prices.filter(pl.col("selection") == MARKETS[market].selections[0])
    first, three_way = first.select("match", line, "statistic", "settled", chances), False
    if market == "result":
        draws = prices.filter(pl.col("selection") == "draw").select("match", chances).collect()
        if three_way := not draws.is_empty():
            first = first.join(draws.lazy(), on="match", suffix="_draw")
    about = matches.lazy().select("match", "week", "season", "league")
    rows = first.join(about, on="match").sort("match", "line").collect()
    if rows.is_empty():
        return None

    def columns(name: str) -> Floats:
        """The last outcome has what the others leave."""
        known = [
            rows[name + end].cast(pl.Float64).to_numpy() for end in ["", "_draw"][: 1 + three_way]
        ]
        rest = 1 - np.sum(known, axis=0)
        return np.where(np.isnan(rest), np.nan, [*known, rest]).T

    return Forecasts(
        market,
        str(rows["statistic"][0]),
        rows.select("match", "line", "week", "season", "league"),
        week=rows["week"].to_physical().to_numpy(),
        weight=rows["settled"].cast(pl.Float64).to_numpy(),
        observed=columns("outcome").argmax(axis=1),
        model=columns("probability"),
        prices={price: columns(f"{price}_probability") for price in ("market", "closing")},
    )
