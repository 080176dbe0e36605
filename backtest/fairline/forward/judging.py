"""Real bets and saved forecasts, settled and valued by the code that settles a backtest's."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.betting.card import MARKET_CODES, card_of
from fairline.betting.ledger import Plan, bets_frame, flat_profits, no_entries, slips_of
from fairline.betting.offers import Offers, books_with_lays
from fairline.betting.settlement import as_struck, judgement, settle, settlement_of
from fairline.clock.decisions import Decisions
from fairline.clock.fair_prices import BookChoice
from fairline.data.matches import MATCH_COLUMNS, Matches
from fairline.data.problems import FILE, LINE
from fairline.data.quotes import UTC_TIME, MarketKey, microseconds
from fairline.evidence.record import SKIPPED
from fairline.kernels.ledger import run_linear
from fairline.markets.kinds import MARKETS, SCORE, quoted_line
from fairline.pricing.lines import Lines
from fairline.settings.decide import Decide

SELECTION = ["match", "statistic", "market", "line", "selection", "side"]
GIVEN = {
    "probability": pl.Float64,
    "edge": pl.Float64,
    "bankroll": pl.Float64,
    "share": pl.Float64,
    "opposes": pl.String,
}
"""What a bet keeps from its prediction, if it had one."""
ORIGIN = [
    FILE,
    LINE,
    "typed",
    "result",
    "claimed_profit",
    "placed_at",
    "is_planned",
    "saved",
    "account",
]
"""What a settled bet keeps of its row, for the checks. A run's bets do not have these."""
NO_FORECASTS = pl.DataFrame(schema={"match": pl.Int32, "decided_at": UTC_TIME}).with_columns(
    *(
        pl.lit(None, pl.String).alias(name)
        for name in ("strategy", "statistic", "market", "selection")
    ),
    *(
        pl.lit(None, pl.Float64).alias(name)
        for name in (
            "line",
            "probability",
            "fair_odds",
            "refunded",
            "outcome",
            "settled",
            "market_probability",
            "closing_probability",
        )
    ),
)


def offering(matches: Matches, bets: pl.DataFrame, *more: pl.DataFrame) -> Matches:
    """With every book and selection that these rows name, whether or not the results do."""
    books = tuple(sorted({*matches.books, *bets["book"].unique()}))
    tables = dict(matches.quote_tables)
    named = pl.concat(one.select("market", "statistic", "selection") for one in (bets, *more))
    for market, statistic, selection in named.unique().sort(pl.all()).rows():
        table = tables.get(key := MarketKey(market, statistic), matches.quoted(""))
        if MARKETS[market].book_total is None and selection not in table.columns:
            tables[key] = table.with_columns(pl.lit(None, pl.Float64).alias(selection))
    book = pl.col("book").cast(pl.String).cast(pl.Enum(books))
    return replace(
        matches, books=books, quote_tables={k: t.with_columns(book) for k, t in tables.items()}
    )


def usual_commission(bets: pl.DataFrame, matches: Matches, account: Betting) -> pl.Expr:
    """The rate that the account pays at each bet's book."""
    with_lays = books_with_lays(matches)
    books = bets["book"].unique()
    rates = {book: account.terms_at(book, book in with_lays).commission for book in books}
    return pl.col("book").replace_strict(rates, default=None, return_dtype=pl.Float64)


def decided_at(bets: pl.DataFrame, matches: Matches, planned: pl.Expr | None = None) -> pl.Expr:
    """When each bet was placed or, failing that, planned. A bet with neither time is taken to be
    from the data's own decision, and early enough for the close to value it."""
    table = matches.table.select("kickoff", "decided_at")[bets["match"]]
    usual = pl.min_horizontal(table["decided_at"], table["kickoff"] - pl.duration(hours=1))
    known = pl.coalesce(pl.when("placed_timed").then("placed_at"), planned, usual)
    return pl.min_horizontal(known, table["kickoff"])


def as_placed(name: str, account: Betting, statistic: str = SCORE) -> dict[str, Any]:
    """In `Record.config`: a strategy that is known only by its bets."""
    return {
        "bettor": name,
        "model": None,
        "rule": None,
        "staking": {"use": "as_placed"},
        "betting": account.model_dump(mode="json"),
        "statistic": statistic,
        "decide": Decide().as_dict(),
        "grid": {},
    }


def counted(left_out: pl.DataFrame, kind: str) -> pl.DataFrame:
    """As `Record.skipped`."""
    counts = left_out.group_by("strategy", "reason").len("count").with_columns(kind=pl.lit(kind))
    return counts.select(*SKIPPED).cast(SKIPPED).sort(*SKIPPED)


@dataclass(frozen=True)
class Judge:
    """Settles rows on one statistic, each of which has its `match` and `decided_at`."""

    matches: Matches
    looks: Decisions
    """A decision for each match."""
    reference: BookChoice

    def forecasts(self, saved: pl.DataFrame) -> pl.DataFrame:
        saved = saved.sort("match", maintain_order=True)
        coded = self._coded(saved)
        close = self.reference.fair(self.matches, self.looks, "close")
        shares, closing = np.zeros((2, saved.height, 2))
        for code in np.unique(coded["market"]):
            rows = np.flatnonzero(coded["market"] == code)
            market = card_of(self.matches).markets[code]
            match, selection, line = (coded[name][rows] for name in ("match", "selection", "line"))
            shares[rows] = settle(self.matches, market, match, selection, line)
            chances = close.distribution.chances(Lines(market, match, line))
            closing[rows] = chances[np.arange(len(rows)), selection]
        own = saved.drop(*MATCH_COLUMNS, "saved", "min_odds")
        return own.hstack(judgement(shares, closing))

    def bets(self, placed: pl.DataFrame) -> pl.DataFrame:
        """As `Record.bets`, with `ORIGIN`. Commission is netted within each `account`."""
        placed = placed.sort("decided_at", "match", FILE, LINE)
        plan, entries = self._plan(placed), no_entries(placed.height)
        slips = slips_of(plan.offers, plan.settlement, placed["account"].rank("dense").to_numpy())
        # They were placed, so there was the cash.
        run_linear(plan.fixed, plan.fraction, slips, entries, 2.0 * float(plan.fixed.sum()))
        level, row = flat_profits(slips, plan.share), placed.select(row=pl.int_range(pl.len()))
        frame = bets_frame(self.matches, plan, entries, level, self.reference, self.looks, row)
        placed = placed[frame["row"]]
        frame = frame.drop("row").with_columns(placed[n].cast(kind) for n, kind in GIVEN.items())
        return placed.select("strategy").hstack(frame).hstack(placed.select(ORIGIN))

    def _plan(self, placed: pl.DataFrame) -> Plan:
        coded, count, at = self._coded(placed), placed.height, microseconds(placed["decided_at"])
        odds, commission_rate, risked, share = (
            placed[name].to_numpy(writable=True)
            for name in ("odds", "commission_rate", "risked", "share")
        )
        offers = Offers(
            **coded,
            decision=coded["match"],
            decided_at=at,
            struck_at=at,
            lay=(placed["side"] == "lay").to_numpy(),
            book=placed["book"].cast(pl.Enum(self.matches.books)).to_physical().to_numpy(),
            odds=odds,
            commission_rate=commission_rate,
            min_stake=np.zeros(count),
            max_stake=np.full(count, np.inf),
        )
        moments, offers = as_struck(offers, self.looks.max_age)
        settlement = settlement_of(self.matches, moments, offers, self.reference)
        chances = np.full((count, 2), np.nan)
        return Plan(offers, chances, settlement, risked, np.zeros(count), share, np.full(count, -1))

    def _coded(self, rows: pl.DataFrame) -> dict[str, Any]:
        """`match`, `market`, `selection` and `line` as an offer has them."""
        positions = {
            f"{market.name} {name}": at
            for market in card_of(self.matches).markets
            for at, name in enumerate(market.selections)
        }
        coded = rows.select(
            pl.col("match").cast(pl.Int64),
            pl.col("market").replace_strict(MARKET_CODES, return_dtype=pl.Int64),
            selection=pl.format("{} {}", "market", "selection").replace_strict(
                positions, return_dtype=pl.Int64
            ),
            line=quoted_line(),
        )
        return {column.name: column.to_numpy(writable=True) for column in coded}
