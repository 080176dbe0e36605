"""What every source hands to the rest of fairline."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from fairline.data.quotes import (
    QUOTE_COLUMNS,
    UTC_TIME,
    MarketKey,
    QuoteTables,
    for_each_quote,
    microseconds,
    selections_in,
)
from fairline.data.scales import LearntScales
from fairline.errors import FairlineError, suggest
from fairline.markets.kinds import MARKETS, SCORE, Market
from fairline.markets.sports import Sport
from fairline.settings.decide import Decide
from fairline.support.arrays import NEVER, Ints
from fairline.support.memo import remembered

SIDES = ("home", "away")
KNOWN_BEFORE = ("league", "pool", "season", "kickoff", "decided_at", "home", "away", "neutral")
KNOWN_AFTER = ("known_at", "status", "home_score", "away_score")
CORE = ("match", *KNOWN_BEFORE, *KNOWN_AFTER)
MATCH_COLUMNS = ("league", "season", "kickoff", "home", "away")
"""What says which match a forecast or a bet is on."""

FINAL_SCORE = "final_score"
"""What the real score is called once another statistic stands in for it."""
GUESSED = "score_is_guessed"
"""A column that marks matches known to have been level, but not at what score."""
MATCHES_FOR_SCALE = 300

Timing = Literal["timestamped", "stated", "assumed"]


@dataclass(frozen=True, eq=False)
class Known:
    """Team facts and named features, each as of its match's decision."""

    columns: pl.DataFrame = field(default_factory=pl.DataFrame)
    for_models: Mapping[str, list[str]] = field(default_factory=dict)
    """The columns that a model takes for each feature's name."""


@dataclass(frozen=True, eq=False)
class Matches:
    """Validated matches and their quotes, in an order that no file's row order affects."""

    table: pl.DataFrame
    """A row a match, sorted by kick-off, league, home and away.

    - `match` (Int32): the row number.
    - `league`, `pool`, `home`, `away` (String), `season` (Int32, the starting year), `neutral`.
      A pool is the leagues that teams move between, such as one country's divisions. Models fit
      each pool apart, and one name in two pools is two teams.
    - `kickoff`, `decided_at`, `known_at` (UTC, microseconds): when it starts (midnight if the time
      is unknown), when a strategy with no `decide` bets, and when its result could first be used.
      `decided_at <= kickoff < known_at`.
    - `status` (String): `played`, `unplayed` (no result yet) or `void` (stakes are returned).
    - `home_score`, `away_score` (Float64): null unless played.
    - Any others. A statistic of both sides is a Float64 pair, such as `home_shots`, `away_shots`.
    """
    quote_tables: QuoteTables
    """For each market, a row for each quote: what one book offered at one line at one time.

    - `match` (Int32), `book` (Enum of `books`), `lay`.
    - `line` (Float64): the total, the home side's handicap, or 0.
    - `quoted_at`, `until`: it is on offer from the first until just before the second, or until
      kick-off if that is null. Rows are sorted by match and then by `quoted_at`.
    - `closing`: whether it was still on offer at kick-off.
    - A Float64 column of decimal odds named after each selection, null where there is none. A row
      can hold a line and no odds.

    A quote with no `quoted_at` is on offer whenever its match is decided or, if it is `closing`,
    never. A match that is decided on its closing prices has those quoted at kick-off.
    """
    books: tuple[str, ...]
    sport: Sport
    problems: pl.DataFrame
    """A row for everything skipped or worth a notice: `file`, `line` (Int64), `kind` (`row`,
    `match`, `price`, `value`, `join` or `notice`), `reason` (one of a few fixed phrases) and
    `detail`."""
    pre_match: frozenset[str] = frozenset()
    """The extra columns known at the decision. Every other one is known only after the match."""
    team_news: frozenset[str] = frozenset()
    """Those of `pre_match` that are known only shortly before kick-off, such as who starts."""
    void_at: dict[str, str] = field(default_factory=dict)
    """Books with their own rule, each with the column that marks the played matches it voids."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each file read."""
    credit: str = ""
    """Who published the data, as a sentence."""
    simulated: bool = False
    has_pools: bool = True
    """Whether the data names its pools. If not, `pool` is `all`, and `clock.links` finds them."""
    margins: dict[str, float] = field(default_factory=dict)
    """Each book's usual margin. A book that can live on a thin one is sharp."""
    scales: LearntScales | None = None
    """In a points sport. Without them, the sport's own deviations hold."""
    doubts: tuple[str, ...] = ()
    """Reasons, as sentences, why no edge can be claimed on this data."""
    screened: bool = True
    """Whether implausible prices were set aside, and the whole is to be tested too."""
    timing: Timing = "stated"
    """How we know when prices were taken: each has its time, the publisher or the config says, or
    it is our guess."""
    decide: Decide = field(default_factory=Decide)
    """The data's own `decide`, which a strategy's overrides."""
    now: int = NEVER
    """For a prediction: no decision on timestamped prices is later than this."""
    statistic: str = SCORE
    """What `home_score` and `away_score` count, and whose markets are bet; see `scored_on`."""
    known: Known = field(default_factory=Known)
    cache_key: str | None = field(default=None, init=False)
    """Stands for these very matches between runs. A changed copy has none."""

    def __repr__(self) -> str:
        quotes = sum(table.height for table in self.quote_tables.values())
        problems = len(self.problems)
        return f"Matches(table: {len(self):,} rows, quotes: {quotes:,}, problems: {problems:,})"

    def __len__(self) -> int:
        return self.table.height

    @property
    def quotes(self) -> pl.DataFrame:
        """A row for each price, with its `market`, `statistic`, `selection` and `odds`."""
        labels = dict.fromkeys(("market", "statistic", "selection"), pl.String)
        empty = pl.DataFrame(schema=labels | {"odds": pl.Float64})
        parts = [self._no_quotes().hstack(empty)]
        for key, table in self.quote_tables.items():
            long = table.unpivot(index=QUOTE_COLUMNS, variable_name="selection", value_name="odds")
            names = {name: pl.lit(value) for name, value in key._asdict().items()}
            parts.append(long.drop_nulls("odds").with_columns(**names))
        return pl.concat(parts, how="diagonal").sort("match", maintain_order=True)

    @property
    def before(self) -> pl.DataFrame:
        """A row for each match, of all that is known at its decision but the prices."""
        names = {*KNOWN_BEFORE, *self.pre_match}
        own = self.table[[name for name in self.table.columns if name in names]]
        return own.hstack(self.known.columns.get_columns())

    @property
    def statistics(self) -> list[str]:
        names = [name.removeprefix("home_") for name in self.table.columns if name[:5] == "home_"]
        return list(filter(self.has_statistic, names))

    def has_statistic(self, statistic: str) -> bool:
        """Whether it has a `home_` and an `away_` column of numbers."""
        columns = (self.table.get_column(f"{side}_{statistic}", default=None) for side in SIDES)
        return all(
            c is not None and (c.dtype.is_numeric() or c.dtype == pl.Boolean) for c in columns
        )

    def require_statistic(self, statistic: str) -> None:
        if not self.has_statistic(statistic):
            hint = suggest(statistic, self.statistics)
            raise FairlineError(f"the data has no match statistic '{statistic}'. {hint}")

    def require_books(self, books: list[str]) -> None:
        for book in books:
            if book not in self.books:
                hint = suggest(book, self.books)
                raise FairlineError(f"the data has no prices from the book '{book}'. {hint}")

    @remembered
    def times(self, column: str) -> Ints:
        return microseconds(self.table[column])

    def quoted(self, market: str) -> pl.DataFrame:
        """One market's quotes. There may be none."""
        quotes = self.quote_tables.get(MarketKey(market, self.statistic))
        return self._no_quotes() if quotes is None else quotes

    @property
    def quoted_markets(self) -> list[str]:
        return [key.market for key in self.quote_tables if key.statistic == self.statistic]

    @remembered
    def market(self, name: str) -> Market:
        """A market with the selections that this sport and these books offer."""
        quoted = selections_in(self.quoted(name)) if name in self.quoted_markets else []
        return MARKETS[name].as_offered(self.sport, quoted)

    @remembered
    def first_quotes(self, market: str) -> Ints:
        """The row of each match's first quote in a market, and last, the number of quotes."""
        match = self.quoted(market)["match"].to_numpy()
        return np.searchsorted(match, np.arange(len(self) + 1, dtype=match.dtype))

    def with_quotes_of(self, first_match: int, last_match: int) -> "Matches":
        """With the quotes of a run of matches alone."""
        tables = {}
        for market in self.quoted_markets:
            first, end = self.first_quotes(market)[[first_match, last_match + 1]]
            tables[MarketKey(market, self.statistic)] = self.quoted(market)[first:end]
        return replace(self, quote_tables=tables)

    def with_markets(self, markets: list[str]) -> "Matches":
        tables = {key: one for key, one in self.quote_tables.items() if key.market in markets}
        return replace(self, quote_tables=tables)

    def afresh(self) -> "Matches":
        """A copy for work that is needed once, so that what is remembered of it goes with it."""
        return replace(self)

    @remembered
    def before_team_news(self) -> "Matches":
        return replace(self, pre_match=self.pre_match - self.team_news)

    def scored_on(self, statistic: str) -> "Matches":
        """The same matches with a statistic in place of the score, for models and markets alike.

        A played match that lacks it is void. The real score becomes the statistic `final_score`.
        """
        return self if statistic == self.statistic else self._scored_on(statistic)

    @remembered
    def _scored_on(self, statistic: str) -> "Matches":
        self.require_statistic(statistic)
        if {f"{side}_{statistic}" for side in SIDES} & self.pre_match:
            raise FairlineError(
                f"statistic: '{statistic}' is listed as known before the match, so it cannot be "
                "bet on. Take it out of data.pre_match."
            )
        home, away = (pl.col(f"{side}_{statistic}").cast(pl.Float64) for side in SIDES)
        played = pl.col("status") == "played"
        counted = played & (home + away).is_finite().fill_null(False)
        table = self.table.with_columns(
            *(pl.col(f"{side}_score").alias(f"{side}_{FINAL_SCORE}") for side in SIDES),
            home_score=pl.when(counted).then(home),
            away_score=pl.when(counted).then(away),
            status=pl.when(played & ~counted).then(pl.lit("void")).otherwise("status"),
        )
        earliest = table.filter(status="played").head(MATCHES_FOR_SCALE)
        if earliest.is_empty():
            raise FairlineError(f"statistic: no played match has '{statistic}'. Choose another.")
        results = self.quote_tables.get(MarketKey("result", statistic))
        draws = results is None or "draw" in results.columns
        sport = self.sport.counting(earliest.select("home_score", "away_score").to_numpy().T, draws)
        return replace(self, table=table, sport=sport, statistic=statistic, scales=None)

    def _no_quotes(self) -> pl.DataFrame:
        kinds = (
            pl.Int32,
            pl.Enum(self.books),
            pl.Boolean,
            pl.Float64,
            UTC_TIME,
            UTC_TIME,
            pl.Boolean,
        )
        return pl.DataFrame(schema=dict(zip(QUOTE_COLUMNS, kinds, strict=True)))


def winner_loss(matches: Matches) -> pl.Expr:
    """In a table of result quotes: the log loss on who won, of the two sides; null for a draw."""
    lead = for_each_quote(matches.table["home_score"] - matches.table["away_score"])
    ratio = pl.col("home") / pl.col("away")
    return pl.when(lead > 0).then(ratio).when(lead < 0).then(1 / ratio).log1p()
