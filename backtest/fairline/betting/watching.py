"""Watching prices: each selection is bet once, at the first price in a window that qualifies.

A history can have millions of changes, so it is gone through a batch of matches and a market at a
time, and only the bets are kept.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.betting.candidates import Candidates, chances_of
from fairline.betting.card import Card, card_of
from fairline.betting.conditions import Vocabulary, vocabulary_of
from fairline.betting.ledger import Plan
from fairline.betting.offers import Account, Offers, own_quotes
from fairline.betting.rules import Picker
from fairline.betting.settlement import Settlement, as_struck, settlement_of
from fairline.clock.decisions import Decisions, in_batches, last_looks, price_changes
from fairline.clock.schedule import weeks_of
from fairline.data.matches import Matches
from fairline.data.quotes import MINUTE
from fairline.data.spans import Quotes
from fairline.pricing.distributions import Distribution
from fairline.pricing.forecast import Notes
from fairline.pricing.implied import markets_behind
from fairline.settings.decide import Decide
from fairline.support.arrays import Bools, Floats, Ints, group_numbers, run_starts, sort_order
from fairline.support.threads import in_threads

ForecastAt = Callable[[Matches, Decisions], Distribution]
"""A strategy's forecast at any moments in its windows, given at least those matches' quotes."""

USUAL_DELAYS = (0, 1, 2, 5, 15, 30, 60)
"""In minutes. A strategy that watches prices is run with each, beside its own."""

MISSED = "prices missed: after the delay they had gone, or no longer qualified"
MORE_TRIES = 8
"""Most selections are struck at their first sighting, so each round tries this many times more."""


class Attempts(NamedTuple):
    """What came of some sightings. `delay` is a position among the delays tried."""

    struck: Offers
    chances: Floats
    delay: Ints
    missed_match: Ints
    missed_delay: Ints

    @classmethod
    def joined(cls, parts: Sequence["Attempts"]) -> "Attempts":
        offers, *arrays = zip(*parts, strict=True)
        return cls(Offers.joined(offers), *map(np.concatenate, arrays))


class Wanted(NamedTuple):
    """The bets that a strategy wants."""

    plan: Plan
    notes: Notes
    delays: pl.DataFrame | None
    """After a watch: the rows of `Record.delays`, but for the strategy."""


class Screen(NamedTuple):
    """What the bettor's screen shows for one market of some matches, change by change."""

    card: Card
    known: Vocabulary
    changes: Decisions
    quotes: Quotes
    forecast: Distribution

    def valued(self, offers: Offers) -> Candidates:
        chances = chances_of(self.card, offers, self.forecast)
        return Candidates.of(self.card, self.known, offers, chances, lambda: self.forecast)

    def repriced(self, offers: Offers) -> tuple[Ints, Candidates]:
        """Which offers their own book still prices at `struck_at`, and those as they are then."""
        rows, quote = own_quotes(self.quotes, offers)
        odds = self.quotes.odds[quote, offers.selection[rows]]
        rows, odds = rows[~np.isnan(odds)], odds[~np.isnan(odds)]
        decision = self.changes.latest(offers.match[rows], offers.struck_at[rows])
        return rows, self.valued(replace(offers[rows], odds=odds, decision=decision))


@dataclass(frozen=True, eq=False)
class Watch:
    matches: Matches
    decide: Decide
    forecast_at: ForecastAt
    betting: Betting
    picker: Picker
    other_delays: Sequence[float] = ()
    """In minutes. The watch is run with each of these too, to show what speed is worth."""
    jobs: int | None = None

    def run(self, watched: Bools) -> Wanted:
        """Watch these matches."""
        matches, card = self.matches, card_of(self.matches)
        jobs = [(m, *batch) for batch in in_batches(matches, watched) for m in self.betting.markets]
        found = Attempts.joined(list(in_threads(lambda job: self._watch(*job), jobs, self.jobs)))
        decisions, offers = as_struck(found.struck, last_looks(matches, self.decide).max_age)
        settlement = settlement_of(matches.afresh(), decisions, offers, self.betting.reference)
        forecast = cache(lambda: self.forecast_at(matches.afresh(), decisions))
        known = vocabulary_of(matches.afresh(), decisions, self.betting.reference)
        struck = Candidates.of(card, known, offers, found.chances, forecast)
        own = np.flatnonzero(found.delay == 0)
        own = own[struck[own].placing_order()]
        return Wanted(
            Plan.of(struck[own], settlement[own], self.picker.staking),
            Counter({("bet", MISSED): int((found.missed_delay == 0).sum())}),
            self._by_delay(found, settlement),
        )

    @cached_property
    def _delays(self) -> Floats:
        """In minutes, the strategy's own first."""
        return np.array([*dict.fromkeys([self.decide.delay_minutes, *self.other_delays])], float)

    @cached_property
    def _account(self) -> Account:
        return Account.of(self.matches, self.betting)

    def _watch(self, market: str, every_market: Matches, watched: Bools) -> Attempts:
        batch = every_market.with_markets(markets_behind(market, every_market.sport))
        decisions = price_changes(batch, self.decide, watched, self._delays.max())
        standing = self._account.on_offer(batch, decisions, market)
        screen = Screen(
            card_of(self.matches),
            vocabulary_of(every_market.afresh(), decisions, self.betting.reference),
            decisions,
            standing.quotes,
            self.forecast_at(batch, decisions),
        )
        seen = screen.valued(self._account.best_offers(standing, decisions, market))
        chosen = self.picker.choose(seen).rows
        closes = last_looks(self.matches, self.decide).at
        sightings = seen[
            chosen[seen.offers.decided_at[chosen] <= closes[seen.offers.match[chosen]]]
        ]
        offers = sightings.offers
        order = sort_order(offers.match, offers.selection, offers.decided_at, sightings.worst_last)
        return Attempts.joined(list(self._try_in_turn(screen, offers[order])))

    def _try_in_turn(self, screen: Screen, sightings: Offers) -> Iterator[Attempts]:
        """For each delay, try each selection's sightings in order until one is struck."""
        is_first = run_starts(sightings.match, sightings.selection)
        selection = np.cumsum(is_first) - 1
        turn = np.arange(len(sightings)) - np.flatnonzero(is_first)[selection]
        unstruck = np.ones((len(self._delays), is_first.sum()), bool)
        missed: list[tuple[Ints, Ints]] = []
        first_turn, last_turn = 0, 1
        while True:
            due = np.flatnonzero((first_turn <= turn) & (turn < last_turn))
            delay, position = np.nonzero(unstruck[:, selection[due]])
            if first_turn and not len(delay):
                break
            tried = due[position]
            rows, passed = self._still_qualifying(screen, sightings[tried], delay)
            firsts = np.flatnonzero(run_starts(delay[rows], selection[tried[rows]]))
            won = rows[firsts]
            struck_turn = np.full(unstruck.shape, last_turn)
            struck_turn[delay[won], selection[tried[won]]] = turn[tried[won]]
            failed = turn[tried] < struck_turn[delay, selection[tried]]
            missed.append((tried[failed], delay[failed]))
            unstruck &= struck_turn == last_turn
            nothing = np.zeros(0, np.int64)
            yield Attempts(
                passed.offers[firsts], passed.chances[firsts], delay[won], nothing, nothing
            )
            first_turn, last_turn = last_turn, last_turn * MORE_TRIES
        # One price may be seen at many changes of other books' prices, but is missed only once.
        lost, delay = map(np.concatenate, zip(*missed, strict=True))
        gone = sightings[lost]
        price = group_numbers(delay, selection[lost], gone.book, gone.lay, gone.line, gone.odds)
        once = np.unique(price, return_index=True)[1]
        yield Attempts(gone[nothing], np.zeros((0, 2)), nothing, gone.match[once], delay[once])

    def _still_qualifying(
        self, screen: Screen, seen: Offers, delay: Ints
    ) -> tuple[Ints, Candidates]:
        """Which offers pass the filters after their delay, at their own book's price; and those."""
        struck_at = seen.decided_at + np.rint(self._delays[delay] * MINUTE).astype(np.int64)
        in_time = (struck_at < self.matches.times("kickoff")[seen.match]) | (
            struck_at == seen.decided_at
        )
        rows, now = screen.repriced(replace(seen, struck_at=struck_at))
        passed = self.picker.choose(now).rows
        passed = passed[in_time[rows[passed]]]
        return rows[passed], now[passed]

    def _by_delay(self, found: Attempts, settlement: Settlement) -> pl.DataFrame:
        """Weekly sums at one unit risked on each bet."""
        offers, weeks = found.struck, weeks_of(self.matches)
        struck = {
            "delay_minutes": self._delays[found.delay],
            "week": weeks[offers.match],
            "flat_profit": offers.expected_return(settlement.shares),
            "clv": settlement.clv,
        }
        missed = {
            "delay_minutes": self._delays[found.missed_delay],
            "week": weeks[found.missed_match],
        }
        both = pl.concat(
            [pl.DataFrame(struck, nan_to_null=True), pl.DataFrame(missed)], how="diagonal"
        )
        weekly = both.group_by("delay_minutes", pl.col("week").cast(pl.Date)).agg(
            pl.sum("flat_profit"),
            bets=pl.col("flat_profit").count(),
            missed=pl.col("flat_profit").null_count(),
            clv_bets=pl.col("clv").count(),
            clv_sum=pl.col("clv").sum(),
        )
        return weekly.sort("delay_minutes", "week")
