"""What one strategy's bets returned, at its own stakes and at level ones."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.inference import Estimate, weekly_mean
from fairline.markets.kinds import MARKETS, quoted_line
from fairline.support.arrays import Bools, Floats, Ints, run_starts, sort_order
from fairline.support.memo import remembered

Subset = Bools | Ints | slice
ALL = slice(None)

_OVERLAPPING = [name for name, market in MARKETS.items() if (market.book_total or 1) > 1]


class Returns:
    def __init__(self, bets: pl.DataFrame) -> None:
        self.bets = bets
        self.week = bets["week"].to_physical().to_numpy()
        self.risked = self.column("risked")
        self.profit = self.column("profit")
        self.level = self.column("flat_profit")
        """Profit at one unit risked a bet."""
        self.closing = self.column("clv")

    def __len__(self) -> int:
        return self.bets.height

    @remembered
    def column(self, name: str) -> Floats:
        return self.bets[name].cast(pl.Float64).to_numpy()

    def roi(self) -> Estimate:
        """At its own stakes. Every bet must have one."""
        variance = float(self._implied_variance(self.column("stake")).sum())
        mean = weekly_mean(self.week, self.profit / self.risked, self.risked, variance)
        return replace(mean, least=-1.0)

    def flat_roi(self, subset: Subset = ALL) -> Estimate:
        variance = float(self.level_variance[subset].sum())
        mean = weekly_mean(self.week[subset], self.level[subset], variance=variance)
        return replace(mean, least=-1.0)

    def clv(self, subset: Subset = ALL) -> Estimate:
        return weekly_mean(self.week[subset], self.closing[subset])

    def closing_books(self) -> dict[str, int]:
        """How many bets each book's close values."""
        books = self.bets.drop_nulls("clv")["closing_book"].cast(pl.String).drop_nulls()
        return dict(sorted(books.value_counts().rows()))

    def second_clv(self) -> float | None:
        """The mean CLV with the margin removed another way."""
        return weekly_mean(self.week, self.column("second_clv")).value

    def summary(self, subset: Subset = ALL) -> dict[str, Any]:
        flat, clv = self.flat_roi(subset), self.clv(subset)
        return {
            "bets": flat.count,
            "staked": float(self.risked[subset].sum()),
            "profit": float(self.profit[subset].sum()),
            **flat.named("flat_roi"),
            **clv.named("clv"),
            "clv_coverage": clv.count / flat.count if flat.count else None,
            "expected_roi": weekly_mean(self.week[subset], self.column("edge")[subset]).value,
        }

    def by(self, group: pl.Expr) -> list[dict[str, Any]]:
        """A summary for each value of `group`, in its order."""
        rows = self.bets.select(group=group).with_row_index().group_by("group").agg("index")
        return [
            {"group": value, **self.summary(own.to_numpy())}
            for value, own in zip(*rows.sort("group"), strict=True)
        ]

    def repriced(self, *, commission: float | None = None, shorter: float = 0.0) -> float:
        """Level-stake ROI at another commission, or with every win smaller by a share."""
        odds = self.column("odds") - 1
        pays = np.where(self._is_back(), odds, 1 / odds) * (1 - shorter)
        gross = self.column("won") * pays - self.column("lost")
        rate = self.column("commission_rate") if commission is None else commission
        return float((gross * (1 - rate * (self._in_market(gross, "book") > 0))).mean())

    def _in_market(self, values: Floats, *same: str) -> Floats:
        """Each bet's sum over the bets in its market, at its line, that have the `same` too."""
        group = self._first_alike(*same)
        return np.bincount(group, values).astype(np.float64)[group]

    @remembered
    def _first_alike(self, *same: str) -> Ints:
        named = [name for name in ("match", "statistic", "market") if name in self.bets.columns]
        first = pl.first("index").over(*named, quoted_line(), *same)
        return self.bets.with_row_index().select(first).to_series().to_numpy()

    @remembered
    def _is_back(self) -> Bools:
        return (self.bets["side"] == "back").to_numpy()

    @cached_property
    def level_variance(self) -> Floats:
        """Each bet's share of the least variance that level-stake profit can have."""
        return self._implied_variance(np.where(self._is_back(), 1, 1 / (self.column("odds") - 1)))

    def _implied_variance(self, stake: Floats) -> Floats:
        """Each bet's share of the variance of profit, if the odds were fair.

        Winners at short prices vary little until the loser comes, so a lucky sample understates
        its own error; the odds do not. Unit bets have variance `odds - 1`, and those that exclude
        each other have covariance -1. Bets on one side of a match, at any line and in any market,
        win together: their covariance is the variance of the shorter-priced.
        """
        settled = (self.column("won") + self.column("lost")) * (1 - self.column("commission_rate"))
        stakes = np.where(self._is_back(), stake, -stake) * settled
        alone = self.bets["market"].is_in(_OVERLAPPING).to_numpy()
        # Bets on one selection, which a portfolio tops up, are not each other's rivals.
        others = self._in_market(stakes) - self._in_market(stakes, "selection")
        shares = stakes * (stakes * self.column("odds") - stakes - np.where(alone, 0.0, others))
        order, first = self._sides
        before = np.cumsum(stakes[order]) - stakes[order]
        at_longer_odds = np.empty(len(self))
        at_longer_odds[order] = before - before[first]
        return shares + 2 * stakes * at_longer_odds * (self.column("odds") - 1)

    @cached_property
    def _sides(self) -> tuple[Ints, Ints]:
        """The bets by match, selection and falling odds, and where each one's selection starts."""
        names = self.bets["selection"].cast(pl.String)
        selection = names.cast(pl.Enum(names.unique().sort())).to_physical().to_numpy()
        match = self.bets["match"].to_numpy()
        order = sort_order(match, selection, -self.column("odds"))
        starts = run_starts(match[order], selection[order])
        return order, np.flatnonzero(starts)[np.cumsum(starts) - 1]


def bands(values: pl.Expr, limits: tuple[float, ...], style: str) -> pl.Expr:
    """For `Returns.by`: the name of the band that each value is in."""
    names = [
        f"under {limits[0]:{style}}",
        *(f"{low:{style}} to {high:{style}}" for low, high in pairwise(limits)),
        f"{limits[-1]:{style}} or more",
    ]
    band = pl.sum_horizontal(values >= limit for limit in limits)
    return band.replace_strict(dict(enumerate(names)), return_dtype=pl.Enum(names))
