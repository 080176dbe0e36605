"""`where`: users' SQL over what is known of a bet when it is decided."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from itertools import zip_longest
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import AfterValidator

from fairline.betting.card import Card, named, no_push_probability
from fairline.betting.offers import Offers
from fairline.clock.decisions import Decisions
from fairline.clock.fair_prices import BookChoice
from fairline.clock.frames import price_columns
from fairline.data.matches import SIDES, Matches
from fairline.data.reading.sql import RowSql, inputs
from fairline.errors import FairlineError
from fairline.predictors.facts import FACT_COLUMNS
from fairline.support.arrays import Bools, Floats, Ints
from fairline.support.memo import remembered

OF_THE_BET = {
    "odds": "The price; for a rule that opposes, the opposed selection's",
    "edge": "The return that the model expects, after commission",
    "probability": "The model's chance that the bet wins",
    "line": "The selection's own handicap, or the total",
    "market": "Such as 'result' or 'total'",
    "selection": "Such as 'home' or 'over'",
    "side": "'back' or 'lay'",
    "book": "Such as 'pinnacle'",
    "team": "The name of the side that the bet is on; also `opponent`",
}
OF_THE_PRICES = {
    "market_home": "The fair chance of a home win; also `market_draw` and `market_away`",
    "market_team": "The fair chance of the side that the bet is on; also `market_opponent`",
    "market_over": "The fair chance of the over, at the line `market_total_line`",
    "market_home_covers": "The same for the handicap `market_handicap_line`",
}
_OF_A_SIDE = re.compile(r"(market_)?(team|opponent)(_.+)?")

Filter = tuple[Callable[..., Bools], *tuple[Hashable, ...]]
"""A test of `Subjects`, and the settings to call it with."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """What a `where` may read beside the card. It holds no result and no later price."""

    prices: Callable[[], Sequence[pl.Series]]
    """Gives the fair `market_` columns, a row for each decision."""
    later: frozenset[str]
    """Only the names of the other columns, to explain a mistake."""
    team_news: frozenset[str]

    @remembered
    def price(self, name: str) -> pl.Series | None:
        return next((column for column in self._all_prices() if column.name == name), None)

    @remembered
    def _all_prices(self) -> Sequence[pl.Series]:
        return self.prices()


@dataclass(frozen=True, eq=False)
class Subjects:
    """Offers that conditions are asked about. Each column is made when it is first named."""

    card: Card
    known: Vocabulary
    offers: Offers
    chances: Floats | None
    edge: Floats | None
    """Both are None for a rule, which has no forecast."""

    def passing(self, filters: Sequence[Iterable[Filter]]) -> Bools:
        """[set of filters, offer]: whether it passes all of them. Each filter is tried once."""
        numbers: dict[Filter, int] = {}
        each = [[numbers.setdefault(one, len(numbers) + 1) for one in own] for own in filters]
        count = len(self.offers)
        answers = (np.packbits(test(self, *settings)) for test, *settings in numbers)
        bits = np.array([np.packbits(np.ones(count, bool)), *answers])
        passed = bits[[0] * len(filters)]
        for nth in zip_longest(*each, fillvalue=0):
            passed &= bits[list(nth)]
        return np.unpackbits(passed, axis=1, count=count).view(bool)

    def holds(self, sql: str, numbers: Iterable[tuple[str, float]] = ()) -> Bools:
        """Whether a condition holds, given any named numbers. One that is null does not."""
        (expression, names), values = _parsed(sql), dict(numbers)
        columns = [self.column(name) for name in names if name not in values]
        frame = pl.DataFrame(columns or [self.column("odds")])
        frame = frame.with_columns(**values) if values else frame
        try:
            found = frame.select(expression.alias("_holds"))["_holds"]
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            if "date" in cause and "string" in cause:
                cause = "write a day as DATE '2022-01-31'"
            raise FairlineError(f"where: {cause}. Correct the SQL `{sql}`.") from None
        if found.dtype != pl.Boolean:
            raise FairlineError(f"where: `{sql}` is not true or false. Compare it with something.")
        return np.broadcast_to(found.fill_null(False).to_numpy(), len(self.offers))

    @remembered
    def column(self, name: str) -> pl.Series:
        offers, card = self.offers, self.card
        if name in ("edge", "probability"):
            if self.chances is None or self.edge is None:
                raise FairlineError(
                    f"where: a rule has no forecast, and so no `{name}`. To use a model's, name it "
                    "under `features` as {use: model, model: ...}."
                )
            value = self.edge if name == "edge" else no_push_probability(self.chances)
            return pl.Series(name, value, nan_to_null=True)
        if name == "odds":
            return pl.Series(name, offers.odds)
        if name in ("market", "line", "selection"):
            labels = card.labels(offers.market, offers.selection, offers.line, as_text=True)
            return next(label for label in labels if label.name == name)
        if name == "book":
            return named(name, offers.book, card.books, as_text=True)
        if name == "side":
            return named(name, offers.lay.astype(np.uint32), ["back", "lay"], as_text=True)
        if (column := self._of_matches(name)) is not None:
            return column
        if (sided := self._of_a_side(name)) is not None:
            return sided
        raise self._unknown(name)

    def _of_matches(self, name: str) -> pl.Series | None:
        if name not in self.card.fixtures.columns:
            price = self.known.price(name) if name.startswith("market_") else None
            return None if price is None else price.gather(self.offers.decision)
        column = self.card.fixtures[name].gather(self.offers.match)
        # Polars counts NaN as above every number.
        return column.fill_nan(None) if column.dtype.is_float() else column

    def _of_a_side(self, name: str) -> pl.Series | None:
        """`team_X` is `home_X` or `away_X`, whichever side the bet is on; else null."""
        if not (parts := _OF_A_SIDE.fullmatch(name)):
            return None
        before, whose, after = (part or "" for part in parts.groups())
        home, away = (self._of_matches(before + side + after) for side in SIDES)
        if home is None or away is None:
            return None
        own, other = (home, away) if whose == "team" else (away, home)
        side = pl.Series(self._sides())
        return pl.select(pl.when(side == 0).then(own).when(side == 1).then(other).alias(name))[name]

    @remembered
    def _sides(self) -> Ints:
        """0 for a bet on the home side, 1 for the away side, and -1 for any other."""
        at_home, away = (
            self.card.is_one_of([side])[self.offers.market, self.offers.selection] for side in SIDES
        )
        return np.where(at_home, 0, np.where(away, 1, -1))

    def _unknown(self, name: str) -> FairlineError:
        stem = re.sub(r"^(home|away|team|opponent)_", "", name)
        if f"home_{stem}" in self.known.team_news:
            return FairlineError(
                f"where: '{name}' is team news, which may come after an early price. Bet closing "
                "prices or, if it truly is known by then, list it under data.pre_match."
            )
        if name in self.known.later or f"home_{stem}" in self.known.later:
            remedy = "If it truly is known before the bet, list it under data.pre_match."
            if f"home_{stem}" in self.known.later:
                lagged = f"{name.removesuffix(stem) or 'home_'}recent_{stem}"
                remedy = (
                    "For its mean over earlier matches, add `features: "
                    f"{{recent_{stem}: {{use: form, "
                    f"stat: {stem}, measure: for, window: 5}}}}` and write `{lagged}`."
                )
            return FairlineError(f"where: '{name}' is not known until after the match. {remedy}")
        if name.startswith(("closing_", "clv")):
            return FairlineError(f"where: '{name}' is not known until kick-off, after the bet.")
        names = [
            *self.card.fixtures.columns,
            *sorted(FACT_COLUMNS),
            *OF_THE_BET,
            *OF_THE_PRICES,
            "market_draw",
            "market_away",
        ]
        names += [
            f"{whose}{n[4:]}"
            for n in names
            if n.startswith("home_")
            for whose in ("team", "opponent")
        ]
        close = get_close_matches(name.lower(), names, 1, 0.7)
        hint = (
            f"Did you mean '{close[0]}'?" if close else "`fairline list` shows what can be named."
        )
        return FairlineError(f"where: there is nothing called '{name}'. {hint}")


@lru_cache(maxsize=4096)
def _parsed(sql: str) -> tuple[pl.Expr, tuple[str, ...]]:
    return pl.sql_expr(sql), tuple(dict.fromkeys(inputs(sql)))


def _readable(sql: str) -> str:
    try:
        _parsed(sql)
    except (pl.exceptions.PolarsError, FairlineError) as error:
        raise ValueError(f"cannot read the SQL `{sql}`: {str(error).splitlines()[0]}.") from None
    return sql


Condition = Annotated[RowSql, AfterValidator(_readable)]


@remembered
def vocabulary_of(matches: Matches, decisions: Decisions, reference: BookChoice) -> Vocabulary:
    def prices() -> list[pl.Series]:
        return price_columns("market", reference.fair(matches, decisions, "decision").distribution)

    later = frozenset(matches.table.columns) - {*matches.before.columns, "match"}
    return Vocabulary(prices, later, matches.team_news)


def named_in(conditions: Sequence[str]) -> set[str]:
    return {name for sql in conditions for name in _parsed(sql)[1]}
