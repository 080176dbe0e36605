"""The test matches' lines and offers, worked out once for all the forecasts set against them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.betting.candidates import Candidates, chances_of
from fairline.betting.card import MARKET_CODES, card_of, no_push_probability
from fairline.betting.conditions import vocabulary_of
from fairline.betting.ledger import Plan, SharedPlan
from fairline.betting.offers import Account, Offers, has_price
from fairline.betting.rules import Picker, sift
from fairline.betting.settlement import Settlement, judgement, settle, settlement_of
from fairline.clock.decisions import Decisions, on_offer
from fairline.clock.fair_prices import BookChoice
from fairline.data.matches import Matches
from fairline.data.quotes import as_times
from fairline.errors import FairlineError
from fairline.kernels.lookup import last_up_to
from fairline.markets.kinds import MARKETS
from fairline.pricing.distributions import Distribution
from fairline.pricing.forecast import Notes
from fairline.pricing.lines import Lines, quarters
from fairline.pricing.shared import Consensus
from fairline.support.arrays import Bools, Floats, Ints, positions_of, run_starts, sort_order
from fairline.support.memo import remembered

MATCHES_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class Board:
    matches: Matches
    decisions: Decisions
    """One for each match, so that here a decision's row is its match's."""
    tested: Bools

    @cached_property
    def _tested_decisions(self) -> Decisions:
        return self.decisions[self.tested]

    def in_batches(self) -> Iterator["Board"]:
        """Boards that share out the test matches. Those decided together stay together."""
        starts = np.unique(np.sort(self._tested_decisions.at)[::MATCHES_AT_ONCE])
        batch = np.searchsorted(starts, self.decisions.at, "right") - 1
        for number in range(len(starts)):
            yield replace(self, tested=self.tested & (batch == number)) if starts[1:].size else self

    @remembered
    def lines(self, name: str) -> Lines:
        """Every line that a book offers, or the usual one for a match without any."""
        market, tested = self.matches.market(name), self._tested_decisions
        if not market.has_line:
            return Lines(market, tested.match, np.zeros(len(tested)))
        quotes, _, quote = on_offer(
            self.matches, tested, name, has_price(self.matches.quoted(name))
        )
        quote = quote[run_starts(quotes.match[quote], quotes.line[quote])]
        match, line = quotes.match[quote], quotes.line[quote]
        if (usual := market.usual_line(self.matches.sport)) is not None:
            bare = np.flatnonzero(
                self.tested & (np.bincount(match, minlength=len(self.tested)) == 0)
            )
            match, line = np.append(match, bare), np.append(line, np.full(len(bare), usual))
        order = sort_order(match, line)
        order = order[run_starts(match[order], line[order])]
        return Lines(market, match[order], line[order])

    @remembered
    def labels(self, market: str, as_text: bool) -> pl.DataFrame:
        """A row for each line and selection, as users see it. Each kind is labelled once."""
        lines = self.lines(market)
        count, (distinct, which) = len(lines.market.selections), lines.distinct
        selection, line = np.tile(np.arange(count), len(distinct)), distinct.repeat(count)
        code = np.full(len(line), MARKET_CODES[market])
        few = pl.DataFrame(card_of(self.matches).labels(code, selection, line, as_text))
        rows = np.arange(len(line), dtype=np.uint32).reshape(-1, count).take(which, axis=0)
        match = pl.Series("match", lines.decision.astype(np.int32).repeat(count))
        return few[rows.ravel()].insert_column(0, match)

    @remembered
    def shares(self, market: str) -> Floats:
        """[line, selection, won or lost]: how a back bet was settled."""
        lines = self.lines(market)
        count = len(lines.market.selections)
        match, line = lines.decision.repeat(count), lines.line.repeat(count)
        selection = np.tile(np.arange(count), len(lines))
        return settle(self.matches, lines.market, match, selection, line).reshape(-1, count, 2)

    @remembered
    def sheet(self, markets: tuple[str, ...], reference: BookChoice) -> tuple[pl.DataFrame, Ints]:
        """The columns of `Record.prices` that all forecasts share, by match; and where each row
        is in the markets' `labels`, set end to end."""
        rows = pl.concat(
            self.labels(market, False).hstack(self._judged_by(market, reference))
            for market in markets
        )
        order = np.argsort(match := rows["match"].to_numpy(), kind="stable")
        sheet = rows[order].with_columns(
            as_times(self.decisions.at[match[order]], "decided_at"),
            statistic=pl.lit(self.matches.statistic, pl.Categorical),
        )
        return sheet, order

    def _judged_by(self, market: str, reference: BookChoice) -> pl.DataFrame:
        """The outcome, and the market's chances at the decision and the close."""
        early, close = (
            reference.judging(self.matches, self.decisions, moment).distribution.chances(
                self.lines(market)
            )
            for moment in ("decision", "close")
        )
        judged = judgement(self.shares(market).reshape(-1, 2), close.reshape(-1, 2))
        early = no_push_probability(early).ravel()
        return judged.insert_column(2, pl.Series("market_probability", early, nan_to_null=True))

    @remembered
    def offers(self, betting: Betting) -> Offers:
        account, tested = Account.of(self.matches, betting), self._tested_decisions
        offers = Offers.joined(
            [
                account.best_offers(account.on_offer(self.matches, tested, market), tested, market)
                for market in betting.markets
            ]
        )
        return replace(offers, decision=offers.match)

    @remembered
    def settlement(self, betting: Betting) -> Settlement:
        return settlement_of(self.matches, self.decisions, self.offers(betting), betting.reference)

    @remembered
    def offer_lines(self, betting: Betting) -> list[tuple[str, Ints, Ints]]:
        """For each market, its offers and their rows in `lines`."""
        offers, found = self.offers(betting), []
        for code, rows in offers.by_market():
            lines = self.lines(name := list(MARKETS)[code])
            sought = offers.decision[rows], quarters(offers.line[rows])
            found.append((name, rows, last_up_to(lines.decision, quarters(lines.line), *sought)))
        return found


@dataclass(frozen=True, eq=False)
class Valuation:
    """One forecast on the board. It serves any number of accounts and staking rules."""

    board: Board
    distribution: Distribution | None
    """None for a rule."""

    @remembered
    def chances(self, market: str) -> Floats:
        """[line, selection, won or lost]."""
        lines = self.board.lines(market)
        if self.distribution is None:
            return np.full((len(lines), len(lines.market.selections), 2), np.nan)
        if not self.distribution.prices(lines.market):
            can = [
                m.name for m in card_of(self.board.matches).markets if self.distribution.prices(m)
            ]
            remedy = f"It prices {', '.join(can)}; list only those under betting.markets"
            empty = "It lacks prices or earlier results to go by: add them to the data"
            raise FairlineError(
                f"this model cannot price the market '{market}'. {remedy if can else empty}."
            )
        return self.distribution.chances(lines)

    def frame(self, markets: list[str]) -> pl.DataFrame:
        """The plain forecast."""
        frames = []
        for market in markets:
            chances = self.chances(market).reshape(-1, 2)
            probability = no_push_probability(chances)
            with np.errstate(divide="ignore", over="ignore"):
                fair = {"probability": probability, "fair_odds": 1 / probability}
            labels = self.board.labels(market, True)
            frame = labels.hstack([pl.Series(*column) for column in fair.items()])
            missing = np.isnan(probability)
            frames.append(frame.filter(~missing) if missing.any() else frame)
        return pl.concat(frames).sort("match", maintain_order=True) if frames[1:] else frames[0]

    def judged(self, markets: list[str], reference: BookChoice, only: Bools) -> pl.LazyFrame:
        """The rows of `Record.prices` for `only` some matches, but for the strategy."""
        chances = np.concatenate([self.chances(market).reshape(-1, 2) for market in markets])
        sheet, order = self.board.sheet(tuple(markets), reference)
        chances = chances.take(order, axis=0)
        is_wanted = only[sheet["match"].to_numpy()]
        own = {
            "probability": np.where(is_wanted, no_push_probability(chances), np.nan),
            "refunded": (1 - chances[:, 0] - chances[:, 1]).round(12).astype(np.float32) + 0,
        }
        # Left lazy, all forecasts hold one copy of the sheet between them.
        rows = sheet.hstack(pl.DataFrame(own)).lazy().filter(pl.col("probability").is_not_nan())
        fair_odds = (1 / pl.col("probability")).alias("fair_odds")
        return rows.select(
            *sheet.columns[:4], "probability", fair_odds, "refunded", *sheet.columns[4:]
        )

    @remembered
    def candidates(self, betting: Betting) -> tuple[Candidates, Settlement]:
        """In the order of placing."""
        card, offers, distribution = (
            card_of(self.board.matches),
            self.board.offers(betting),
            self.distribution,
        )
        if isinstance(distribution, Consensus):
            chances = chances_of(card, offers, distribution)
        else:
            backed = np.empty((len(offers), 2))
            for market, rows, lines in self.board.offer_lines(betting):
                backed[rows] = self.chances(market)[lines, offers.selection[rows]]
            chances = offers.as_bet(backed)
        known = vocabulary_of(self.board.matches, self.board.decisions, betting.reference)
        found = Candidates.of(
            card, known, offers, chances, lambda: cast(Distribution, distribution)
        )
        order = found.placing_order()
        return found[order], self.board.settlement(betting)[order]

    def plan(self, betting: Betting, picker: Picker, only: Bools | None = None) -> Plan:
        """The bets that a strategy wants, on all the board's matches or `only` some."""
        return next(self.plans(betting, [picker], only)).plan

    def plans(
        self, betting: Betting, pickers: Sequence[Picker], only: Bools | None
    ) -> Iterator[SharedPlan]:
        """The same for pickers of one kind. Those that size each bet alike share a plan."""
        candidates, settlement = self.candidates(betting)
        possible, subject, passed = sift(pickers, candidates)
        allowed = True if only is None else only[candidates.offers.match[possible.rows]]
        sizings = [picker.staking.sizing for picker in pickers]
        # A rule that weighs its bets together must be shown no others.
        apart = (None if own else row.tobytes() for own, row in zip(sizings, passed, strict=True))
        for group in positions_of(apart).values():
            theirs = passed if len(group) == len(passed) else passed[group]
            wanted = theirs.max(axis=0).take(subject) & allowed
            picks, theirs = possible.among(wanted), theirs.take(subject[wanted], axis=1)
            bets, settled = candidates[picks.rows], settlement[picks.rows]
            for alike in positions_of(sizings[at] or at for at in group).values():
                users = [group[at] for at in alike]
                plan = Plan.of(bets, settled, pickers[users[0]].staking, picks)
                yield SharedPlan(plan, users, theirs if len(users) == len(group) else theirs[alike])

    def gaps(self, betting: Betting, only: Bools) -> Notes:
        """Counts of the matches that had no forecast or no price."""
        gaps: Notes = Counter()
        offers, named = self.board.offers(betting), betting.book or ["any book"]
        books = " or ".join(named) if len(named) <= 3 else f"any of the {len(named)} books"
        for market in betting.markets:
            unknown, unpriced = np.zeros_like(only), only.copy()
            unknown[self.board.lines(market).decision[np.isnan(self.chances(market)[:, 0, 0])]] = (
                True
            )
            unpriced[offers.match[offers.market == MARKET_CODES[market]]] = False
            reason = f"no {market} forecast: the model lacked history or an input"
            gaps["match", reason] = int((unknown & only).sum()) * (self.distribution is not None)
            reason = f"matches with no {market} odds to take (book: {books})"
            gaps["bet", reason] = int(unpriced.sum())
        return gaps
