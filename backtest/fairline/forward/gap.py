"""The account against the plan: each bet that differs, how, and what that cost."""

from typing import Any

import polars as pl

from fairline.forward.slips import SAME_BET

CAUSES = pl.Enum(
    ["missed", "worse price", "better price", "other stake", "other commission", "unplanned"]
)
MOST_LISTED = 2000
NOTHING = 1e-9


def gap(planned: pl.DataFrame, placed: pl.DataFrame) -> dict[str, Any]:
    """From settled bets. A strategy's planned profit and its causes add up to its actual profit.

    `profit` is what a change made, which is mostly luck; `expected` is what the close says of it.
    """
    both = _by_bet(planned).join(
        _by_bet(placed), SAME_BET, "full", suffix="_placed", nulls_equal=True, coalesce=True
    )
    both = both.with_columns(pl.coalesce(n, f"{n}_placed") for n in ("kickoff", "home", "away"))
    scale = pl.col("risked_placed") / pl.col("risked")
    gain = (pl.col("odds_placed") - pl.col("odds")) * pl.when(side="lay").then(-1).otherwise(1)
    by_price = (
        pl.when(gain.abs() < NOTHING)
        .then(pl.lit("other commission"))
        .when(gain < 0)
        .then(pl.lit("worse price"))
        .otherwise(pl.lit("better price"))
    )
    money = "profit", "expected"
    changes = pl.concat(
        [
            both.filter(scale.is_null(), pl.col("risked").is_not_null()).with_columns(
                -pl.col(money), cause=pl.lit("missed")
            ),
            both.filter(pl.col("risked").is_null()).with_columns(
                *(pl.col(f"{name}_placed").alias(name) for name in money), cause=pl.lit("unplanned")
            ),
            both.filter((scale - 1).abs() > NOTHING).with_columns(
                pl.col(money) * (scale - 1), cause=pl.lit("other stake")
            ),
            both.drop_nulls(["risked", "risked_placed"])
            .with_columns(
                *((pl.col(f"{n}_placed") - pl.col(n) * scale).alias(n) for n in money),
                cause=by_price,
            )
            .filter((gain.abs() > NOTHING) | (pl.col("profit").abs() > NOTHING)),
        ]
    ).cast({"cause": CAUSES})
    totals = both.group_by("strategy").agg(planned=pl.sum("profit"), actual=pl.sum("profit_placed"))
    causes = changes.group_by("strategy", "cause").agg(
        pl.sum("profit"),
        pl.when(pl.col("expected").count() > 0).then(pl.sum("expected")),
        bets=pl.len(),
    )
    listed = changes.sort("kickoff", *SAME_BET, "cause").select(
        *("strategy", pl.col("kickoff").dt.to_string("%F"), "home", "away", "market", "selection"),
        *("line", "cause", "odds", "odds_placed", "risked", "risked_placed", *money),
    )
    return {
        "totals": totals.sort("strategy").to_dicts(),
        "causes": causes.sort("strategy", "cause").to_dicts(),
        "changes": listed.tail(MOST_LISTED).to_dicts(),
    }


def _by_bet(bets: pl.DataFrame) -> pl.DataFrame:
    """A bet that was placed in parts is one, at their mean price."""
    return bets.group_by(SAME_BET).agg(
        pl.first("kickoff", "home", "away"),
        pl.sum("risked", "profit"),
        odds=(pl.col("odds") * pl.col("stake")).sum() / pl.sum("stake"),
        expected=pl.when(pl.col("clv").is_not_null().all()).then(
            (pl.col("clv") * pl.col("risked")).sum()
        ),
    )
