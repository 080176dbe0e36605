"""How a portfolio's members go together: what each adds, and where they agree or collide."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.record import Record, as_picks
from fairline.evidence.returns import Returns
from fairline.evidence.risk import drawdowns
from fairline.evidence.verdict import FEWEST_WEEKS
from fairline.markets.sides import QUESTION, SIDE, sides_of

_MEMBER = pl.col("strategy").cast(pl.String)


def counted_once(results: Record) -> Returns:
    """What the portfolio chose. A repeat is no new evidence: its money joins the first bet's."""
    picks, money = as_picks(results.portfolio_chosen), ("risked", "profit")
    repeat, side = pl.col("repeat"), pl.struct(SIDE)
    sides = sides_of(picks).hstack(picks.select("repeat", *money))
    is_first = ~repeat & pl.struct(*SIDE, "repeat").is_first_distinct()
    whole = sides.select(
        pl.col(n) + is_first * (pl.col(n) * repeat).sum().over(side) for n in money
    )
    return Returns(picks.with_columns(whole).filter(~repeat))


def contributions(results: Record) -> dict[str, dict[str, Any]]:
    """For each member: its part of the money, and how the portfolio does without it."""
    settings, chosen = results.config["portfolio"], results.portfolio_chosen
    sides = sides_of(chosen).with_columns(chosen["strategy"])
    is_unique = sides.select(pl.col("strategy").n_unique().over(SIDE) == 1).to_series()
    unique, found = chosen.filter(is_unique), {}
    for name in settings["strategies"]:
        own = chosen.filter(name == _MEMBER)
        only_its_own = Returns(as_picks(unique.filter(name == _MEMBER)))
        found[name] = {
            "weight": settings["weights"][name],
            "bets": int((own["risked"] > 0).sum()),
            "staked": float(own["risked"].sum()),
            "profit": float(own["profit"].sum()),
            "unique_bets": len(only_its_own),
            **only_its_own.clv().named("unique_clv"),
            **only_its_own.flat_roi().named("unique_flat_roi"),
            **_without(results, name, float(chosen["profit"].sum())),
        }
    return found


def _without(results: Record, name: str, profit: float) -> dict[str, float | None]:
    if (rest := results.own("portfolio_without", name)) is None:
        return {"profit_added": None, "max_drawdown_without": None}
    made = np.concatenate([[0.0], rest["profit"].cum_sum().to_numpy()])
    return {
        "profit_added": profit - float(made[-1]),
        "max_drawdown_without": float(
            drawdowns(results.config["portfolio"]["bankroll"] + made).max()
        ),
    }


def correlations(results: Record, members: Mapping[str, Returns]) -> list[dict[str, Any]]:
    """For each pair: how their weekly profits alone go together, and the bets that they meet on.

    Profits are at level stakes, since stakes that compound would let the last weeks decide.
    """
    chosen = results.portfolio_chosen
    sides = sides_of(chosen).with_columns(chosen["strategy"].cast(pl.String)).unique()
    agree = pl.col("is_for") == pl.col("is_for_right")
    meetings = (
        sides.join(sides, on=QUESTION)
        .group_by("strategy", "strategy_right")
        .agg(same=agree.sum(), opposite=(~agree).sum())
    )
    counts = {(first, second): met for first, second, *met in meetings.rows()}
    return [
        {"first": first, "second": second}
        | _correlation(members[first], members[second])
        | dict(
            zip(("same_bets", "opposite_bets"), counts.get((first, second), (0, 0)), strict=True)
        )
        for first, second in combinations(members, 2)
    ]


def _correlation(first: Returns, second: Returns) -> dict[str, Any]:
    """Over the weeks in which both bet: idle weeks would make any pair look independent."""
    weeks = np.intersect1d(first.week, second.week)
    profits = [np.bincount(own.week, own.level)[weeks] for own in (first, second)]
    is_known = len(weeks) >= FEWEST_WEEKS and all(np.ptp(own) > 0 for own in profits)
    value = float(np.corrcoef(profits)[0, 1]) if is_known else None
    return {"correlation": value, "weeks": len(weeks)}


def overlaps(results: Record) -> dict[str, Any]:
    """How many bets were repeats, and what went on bets against each other."""
    chosen = results.portfolio_chosen
    opposite = chosen.filter("opposite")
    return {
        "repeats": as_picks(chosen.filter("repeat")).height,
        "opposite": {
            "bets": opposite.height,
            "matches": opposite["match"].n_unique(),
            "staked": float(opposite["risked"].sum()),
            "profit": float(opposite["profit"].sum()),
        },
    }
