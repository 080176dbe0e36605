"""Everything that a backtest records. Summaries and reports are computed from this alone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import polars as pl

SKIPPED = pl.Schema(
    {"strategy": pl.String, "kind": pl.String, "reason": pl.String, "count": pl.Int64}
)

PORTFOLIO = "portfolio"
"""Its name wherever it stands among the strategies."""

DETAIL_KINDS = pl.Enum(["estimate", "feature", "coefficient", "condition"])


@dataclass(frozen=True, eq=False)
class Record:
    config: dict[str, Any]
    """The config with defaults filled in. Each of `strategies` has `model` or `rule`, `staking`,
    `statistic`, `decide` and a whole `betting` block (with `bankroll`), and perhaps a `grid`.
    Any `portfolio` has its `strategies`, their `weights`, `bankroll`, `max_match` and `max_day`."""
    manifest: dict[str, Any]
    """`name`, `kind` (`backtest`, `forward_test` or `bet_log`), `created_at`, `seed`, `versions`,
    `data` and `plug_ins` (hashes by file), `sport`, `draws`, `simulated`, `credit`, perhaps
    `doubts` (why the data allows no edge) and `needs_late_results` (strategies whose edge rests on
    our guess at the time of the prices), and `notes` (sentences that the reader must see, such as a
    sealed hold-out). Real bets add `account`: by strategy, why a verdict is `withheld` and any
    `doubts` on an edge; and for a forward test, the `gap` from the plan and the `backtest`."""
    matches: pl.DataFrame
    """The test matches: `match`, `league`, `season`, `kickoff`, `home`, `away`, `decided_at` (the
    data's own), `known_at`, `week` (the Date of the Tuesday that starts its match week),
    `home_score`, `away_score` (null if void), and the same pair for each statistic bet on."""
    prices: pl.DataFrame | pl.LazyFrame
    """Each strategy's forecasts, without the match's own columns, which `matches` holds once.

    `strategy`, `statistic`, `market`, `selection` (Enum), `match`, `decided_at` (for a window, its
    close), `line` (null without one), `probability` (given no push, so a market's add up to one),
    `fair_odds`, `refunded` (the share of a stake expected back from pushes), `outcome` (1 won, 0
    lost, null for a push or void), `settled` (the share of a stake that was won or lost), and the
    fair `market_probability` at the decision and `closing_probability` (null where unknown).
    A backtest's is lazy, since its strategies share most of the columns.
    """
    bets: pl.DataFrame
    """The bets placed, by strategy and decision time.

    `strategy`, `match`, `league`, `season`, `kickoff`, `home`, `away`, `decided_at`, `settled_at`,
    `week`, `market`, `line`, `selection`, `side` (`back` or `lay`), `book`, `odds`, `stake` (the
    backer's), `risked` (the stake, or a lay's liability), `outcome` (`win`, `half_win`, `push`,
    `half_loss`, `loss` or `void`), `won` and `lost` (the shares of this bet that did),
    `commission_rate`, `commission`, `profit` (after commission), `flat_profit` (the same with one
    unit risked on every bet), `bankroll` (free cash at the decision),
    `probability` (that this bet wins, given no push), `edge` and `clv` (the return on
    each unit risked, after commission, that the model and the fair close expect; `clv` is null
    without a close), `second_clv` (with the margin removed another way), `price_edge` (what the
    reference's price at the time expected), `closing_book`,
    `line_moved`, `opposes` and `share` (for a rule that opposes, that selection and this bet's part
    of the stake; else null and 1), `statistic`, `struck_at` (the decision plus any delay) and
    `lasted_minutes` (from
    then until the price got worse or went, or until kick-off; null if prices have no times).
    """
    skipped: pl.DataFrame
    """Counts of all that a strategy, or the `portfolio`, left out: `strategy`, `kind` (`match`,
    `fit`, `bet` or `notice`), `reason`, `count`."""
    problems: pl.DataFrame
    """What reading the data set aside; see `Matches.problems`."""
    unplaced: pl.DataFrame | None = None
    """Bets that were chosen but found too little cash, or were under the book's minimum. They have
    the columns of `bets` and no stake, and are evidence all the same."""
    price_bets: pl.DataFrame | None = None
    """What each strategy's books and filters choose with the reference's fair price in place of its
    model: `strategy`, `match`, `week`, `flat_profit`, `clv`. A `market` model has no rows."""
    trials: pl.DataFrame | None = None
    """A row for each grid point: `strategy`, `trial`, a column for each varied key (`model.k`;
    null in other strategies' rows), `matches`, `log_loss`, `brier`, `rps`, `bets`, `staked`,
    `profit`, `roi`, `flat_roi`, `clv`, and `chosen_in` (the seasons that used it)."""
    trial_weeks: pl.DataFrame | pl.LazyFrame | None = None
    """Each trial's weekly sums, for the weeks in which it bet: `strategy`, `trial`, `week`, `bets`,
    `flat_profit` (at one unit risked a bet), `clv_bets`, `clv_sum`. A long one is lazy."""
    delays: pl.DataFrame | None = None
    """Each strategy that watches prices, run again with other delays, as weekly sums at one unit
    risked a bet: `strategy`, `delay_minutes`, `week`, `bets`, `missed`, `flat_profit`, `clv_bets`,
    `clv_sum`."""
    details: pl.LazyFrame | None = None
    """The numbers behind each forecast or pick, as of its decision: `strategy`, `match`, `kind` (a
    model's `estimate` such as a rating, a `feature`, a `coefficient`, or a value that a `where`
    names, its `condition`), `name`, `value`. It is long, so it is read only when asked for."""
    portfolio_bets: pl.DataFrame | None = None
    """What the portfolio placed, by decision time; None without a portfolio.

    It has the columns of `bets`, with the member in `strategy`, and: `wanted` (what the member
    asked to risk, after its weight), `cut_by` (`same_bet`, `still_open`, `max_match`, `max_day` or
    null), `repeat` (another member had this bet first, so it is no new evidence) and `opposite`
    (another member's bet, or an open one, is on the other side).
    """
    portfolio_unplaced: pl.DataFrame | None = None
    """The same for the bets that its members chose and it did not place."""
    portfolio_without: pl.DataFrame | None = None
    """The portfolio run again without each member: that `strategy`, `settled_at`, `profit`."""

    @property
    def chosen(self) -> pl.DataFrame:
        """`bets` and `unplaced` together."""
        return self.bets if self.unplaced is None else pl.concat([self.bets, self.unplaced])

    @property
    def portfolio_chosen(self) -> pl.DataFrame:
        """`portfolio_bets` and `portfolio_unplaced` together. There must be a portfolio."""
        tables = self.portfolio_bets, self.portfolio_unplaced
        return pl.concat(table for table in tables if table is not None)

    def own(self, table: str, strategy: str) -> Any:
        """One strategy's rows of a table; None if the run has no such table."""
        if table == "chosen":
            parts = (self.own(name, strategy) for name in ("bets", "unplaced"))
            return pl.concat(part for part in parts if part is not None)
        rows = getattr(self, table)
        if not isinstance(rows, pl.DataFrame):
            return None if rows is None else rows.filter(pl.col("strategy") == strategy)
        is_own = rows["strategy"] == strategy
        first, count = is_own.arg_max() or 0, int(is_own.sum())
        # They are usually together, and a slice is no copy.
        return rows.slice(first, count) if is_own.slice(first, count).all() else rows.filter(is_own)


def placed_and_not(*chosen: pl.DataFrame) -> dict[str, Any]:
    """`Record.bets` and `Record.unplaced`."""
    placed, unplaced = [], []
    for bets in chosen:
        unplaced.append(bets.filter(pl.col("risked") == 0))
        placed.append(bets.filter(pl.col("risked") > 0) if unplaced[-1].height else bets)
    return {
        "bets": pl.concat(placed),
        "unplaced": pl.concat(unplaced) if any(map(len, unplaced)) else None,
    }


def as_picks(bets: pl.DataFrame) -> pl.DataFrame:
    """With the bets that together oppose one selection as one bet on the double chance."""
    is_part = pl.col("share") < 1
    if not bets.select(is_part.any()).item():
        return bets
    means = "flat_profit", "clv", "second_clv", "price_edge"
    sums = "stake", "risked", "profit", "commission", "share"
    pick = "strategy", "match", "opposes"
    others = {"home": "draw_or_away", "draw": "home_or_away", "away": "home_or_draw"}
    whole = (
        bets.filter(is_part)
        .group_by(pick, maintain_order=True)
        .agg(
            pl.exclude(*pick, *means, *sums, "odds", "won", "lost", "market", "selection").first(),
            *(
                pl.when(pl.col(n).is_not_null().all())
                .then((pl.col(n) * pl.col("share")).sum())
                .alias(n)
                for n in means
            ),
            pl.sum(*sums),
            odds=1 / (1 / pl.col("odds")).sum(),
            won=pl.max("won"),
            lost=pl.min("lost"),
            market=pl.lit("double_chance"),
        )
    )
    whole = whole.with_columns(selection=pl.col("opposes").replace_strict(others))
    both = pl.concat([bets.filter(~is_part), whole.select(bets.columns)], how="vertical_relaxed")
    return both.sort("decided_at", "match", maintain_order=True)
