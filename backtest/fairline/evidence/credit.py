"""Whose edge it is: the model's, or one that shopping for the price has without any model."""

from typing import Any

import numpy as np
import polars as pl

from fairline.evidence.inference import weekly_difference, weekly_mean
from fairline.evidence.returns import Returns
from fairline.evidence.verdict import FEWEST_BETS, LEAST_COVERAGE

CEILING = (
    " The best price of the whole market is a ceiling, not an account: books limit those who "
    "take it."
)
WITHOUT = {
    "model": "With no model, the same books and filters give",
    "rule": "Bet blindly, the same selection gives",
}


def price_alone(price_bets: pl.DataFrame) -> dict[str, Any]:
    """The results of the same books and filters with no model, or of a rule's selection bet
    blindly."""
    week = price_bets["week"].to_physical().to_numpy()
    return {
        "bets": price_bets.height,
        **weekly_mean(week, price_bets["flat_profit"].to_numpy()).named("flat_roi"),
        **weekly_mean(week, price_bets["clv"].to_numpy()).named("clv"),
    }


def credit(
    returns: Returns, price_bets: pl.DataFrame | None, tests: int, picker: str | None
) -> tuple[str | None, str]:
    """For a strategy with an edge: its source, and the sentences that say so.

    `picker` is `model`, `rule` or `bettor`, or None where the price alone picks the bets.
    """
    ceiling = CEILING * bool((returns.bets["book"] == "best").any())
    if picker is None:
        return "price", f" The edge is the price's: there is no model.{ceiling}"
    if returns.bets["price_edge"].null_count() == len(returns):
        return (
            None,
            f" There is no fair price to tell the {picker}'s part from the price's.{ceiling}",
        )
    by_close = returns.clv().count >= LEAST_COVERAGE * len(returns)
    measure, own = ("clv", returns.closing) if by_close else ("flat_profit", returns.level)
    # The model must know something that the price did not, and do better than the price alone.
    added = weekly_mean(returns.week, own - np.nan_to_num(returns.column("price_edge")))
    is_models, alone = added.above_zero(tests), ""
    if price_bets is not None and price_bets.height >= FEWEST_BETS:
        theirs = price_bets["week"].to_physical().to_numpy(), price_bets[measure].to_numpy()
        if (mean := weekly_mean(*theirs).value) is not None:
            is_models &= mean <= 0 or weekly_difference((returns.week, own), theirs).above_zero(
                tests
            )
            what = "a CLV" if by_close else "a return"
            alone = f" {WITHOUT[picker]} {what} of {mean:+.2%}."
    if is_models:
        return picker, f" The {picker} adds to what the price alone would give.{alone}{ceiling}"
    return "price", f" The edge is the price's: the {picker} adds nothing clear.{alone}{ceiling}"
