"""The test matches' lines and offers, worked out once for all the forecasts set against them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.betting.labels import label, no_push_probability
from fairline.betting.ledger import Aftermath, Plan, aftermath_of, settle
from fairline.betting.offers import Offers, find_offers, prices_on_offer
from fairline.betting.staking import Candidates, Staking
from fairline.clock.schedule import schedule_of
from fairline.data.matches import Matches
from fairline.errors import FairlineError
from fairline.markets.kinds import MARKETS, selections_in
from fairline.pricing.distributions import Distribution, Lines, line_keys
from fairline.pricing.fair_prices import BookChoice
from fairline.settings.options import Options
from fairline.support.arrays import Bools, Floats, Ints

F = TypeVar("F", bound=Callable[..., Any])


def _kept(method: F) -> F:
    @wraps(method)
    def remembered(self: Any, *arguments: Any) -> Any:
        names = (a.as_json() if isinstance(a, Options) else a for a in arguments)
        key = (method.__name__, *names)
        if key not in self.kept:
            self.kept[key] = method(self, *arguments)
        return self.kept[key]

    return cast(F, remembered)


class Board:
    def __init__(self, matches: Matches, wanted: Bools) -> None:
        self.matches, self.wanted = matches, wanted
        self.kept: dict[tuple[Any, ...], Any] = {}

    @_kept
    def lines(self, name: str) -> Lines:
        """Every line that a book offers, or the usual ones for a match without any."""
        market, sport, match = MARKETS[name], self.matches.sport, np.flatnonzero(self.wanted)
        if not market.has_line and len(market.usual_lines) == 1:
            return Lines(name, match, np.zeros(len(match)), sport.draws)
        offered = prices_on_offer(self.matches).filter(pl.col("market").cast(pl.String) == name)
        quoted = offered.select(pl.col("match").cast(pl.Int64), "line").unique().collect()
        quoted = quoted.filter(self.wanted[quoted["match"].to_numpy()])
        has_lines = np.bincount(quoted["match"].to_numpy(), minlength=len(self.wanted)) > 0
        bare = pl.DataFrame({"match": match[~has_lines[match]]})
        usual = pl.Series("line", market.usual_lines * (sport.scoring == "goals"), pl.Float64)
        both = pl.concat([quoted, bare.join(usual.to_frame(), how="cross")]).sort("match", "line")
        return Lines(name, both["match"].to_numpy(), both["line"].to_numpy(), sport.draws)

    def selections(self, market: str) -> tuple[Ints, Ints, Floats]:
        """The match, selection and line of each row of a market's forecasts."""
        lines = self.lines(market)
        offered = np.array(selections_in(market, lines.draws))
        selection = np.tile(offered, len(lines.match))
        return lines.match.repeat(len(offered)), selection, lines.line.repeat(len(offered))

    def probabilities(self, market: str, chances: Floats) -> Floats:
        """One for each of `selections`."""
        offered = selections_in(market, self.matches.sport.draws)
        return no_push_probability(chances).take(offered, axis=1).ravel()

    @_kept
    def labels(self, market: str, as_text: bool) -> pl.DataFrame:
        """`selections` as users see them. Each different one is labelled once."""
        lines = self.lines(market)
        offered, (distinct, which) = selections_in(market, lines.draws), lines.distinct
        code = np.full(len(distinct) * len(offered), list(MARKETS).index(market))
        few = pl.DataFrame(
            label(code, np.tile(offered, len(distinct)), distinct.repeat(len(offered)), as_text)
        )
        rows = np.arange(len(code), dtype=np.uint32).reshape(-1, len(offered)).take(which, axis=0)
        match = pl.Series("match", lines.match.astype(np.int32).repeat(len(offered)))
        return few[rows.ravel()].insert_column(0, match)

    @_kept
    def yardsticks(self, market: str, reference: BookChoice) -> pl.DataFrame:
        """What each forecast is judged against: the outcome and the market's probabilities."""
        early, close = (
            reference.fair(self.matches, moment).distribution.chances(self.lines(market))
            for moment in ("decision", "close")
        )
        columns = {
            "outcome": no_push_probability(settle(self.matches, market, *self.selections(market))),
            "market_probability": self.probabilities(market, early),
            "closing_probability": self.probabilities(market, close),
        }
        return pl.DataFrame(columns, nan_to_null=True)

    @_kept
    def offers(self, betting: Betting) -> tuple[Offers, Aftermath]:
        offers = find_offers(self.matches, self.wanted, betting)
        return offers, aftermath_of(self.matches, offers, betting.reference)

    @_kept
    def offer_lines(self, betting: Betting) -> list[tuple[str, Ints, Ints]]:
        """For each market, its offers and their rows in `lines`."""
        offers, found = self.offers(betting)[0], list[tuple[str, Ints, Ints]]()
        for market, rows in offers.by_market():
            lines = self.lines(market)
            keys = line_keys(lines.match, lines.line)
            sought = line_keys(offers.match[rows], offers.line[rows])
            found.append((market, rows, np.searchsorted(keys, sought)))
        return found


class Priced:
    """One forecast on the board. It serves any number of accounts and staking rules."""

    def __init__(self, board: Board, distribution: Distribution) -> None:
        self.board, self.distribution = board, distribution
        self.kept: dict[tuple[Any, ...], Any] = {}

    @_kept
    def chances(self, market: str) -> Floats:
        can = [name for name, one in MARKETS.items() if one.fact in self.distribution.facts]
        if market not in can:
            remedy = f"It prices {', '.join(can)}; list only those under betting.markets"
            empty = "It lacks prices or earlier results to go by: add them to the data"
            raise FairlineError(
                f"this model cannot price the market '{market}'. {remedy if can else empty}."
            )
        return self.distribution.chances(self.board.lines(market))

    def frame(self, markets: list[str], reference: BookChoice | None = None) -> pl.DataFrame:
        """The columns of `Record.prices` or, with no `reference`, the plain forecast."""
        frames = []
        for market in markets:
            probability = self.board.probabilities(market, self.chances(market))
            frame = self.board.labels(market, reference is None).with_columns(
                probability=probability
            )
            frame = frame.with_columns(fair_odds=1 / pl.col("probability"))
            if reference is not None:
                offered = selections_in(market, self.board.matches.sport.draws)
                at_stake = self.chances(market)[:, offered].sum(axis=2).ravel()
                frame = frame.with_columns(refunded=(1 - at_stake).round(12).astype(np.float32) + 0)
                frame = frame.hstack(self.board.yardsticks(market, reference))
            missing = np.isnan(probability)
            frames.append(frame.filter(~missing) if missing.any() else frame)
        return pl.concat(frames).sort("match", maintain_order=True) if frames[1:] else frames[0]

    @_kept
    def candidates(self, betting: Betting) -> tuple[Candidates, Aftermath]:
        offers, aftermath = self.board.offers(betting)
        backed = np.empty((len(offers), 2))
        for market, rows, lines in self.board.offer_lines(betting):
            backed[rows] = self.chances(market)[lines, offers.selection[rows]]
        chances, matches = offers.as_bet(backed), self.board.matches
        edge, decided_at = offers.expected_return(chances), schedule_of(matches).decided_at
        found = Candidates(
            matches, self.distribution, offers, decided_at[offers.match], chances, edge
        )
        # Edges are rounded so that solver noise cannot reorder bets.
        keys = pl.DataFrame({"time": found.decided_at, "edge": -edge.round(7)})
        order = (
            keys.select(pl.arg_sort_by("time", "edge", maintain_order=True)).to_series().to_numpy()
        )
        return found[order], aftermath[order]

    def plan(self, betting: Betting, staking: Staking, only: Bools | None = None) -> Plan:
        """The bets that a rule wants, on all the board's matches or `only` some."""
        candidates, aftermath = self.candidates(betting)
        rows = staking.choose(candidates)
        rows = rows if only is None else rows[only[candidates.offers.match[rows]]]
        bets = candidates[rows]
        sizes, none = staking.size(bets), np.zeros(len(rows))
        amounts = none + sizes.fixed, none + sizes.fraction
        return Plan(
            bets.offers, aftermath[rows], bets.decided_at, bets.chances, *amounts, sizes.ask
        )

    def gaps(self, betting: Betting, only: Bools) -> Counter[tuple[str, str]]:
        """Counts of the matches that had no forecast or no price."""
        gaps: Counter[tuple[str, str]] = Counter()
        offers = self.board.offers(betting)[0]
        for market in betting.markets:
            lines = self.board.lines(market)
            unknown, unpriced = np.zeros_like(only), only.copy()
            unknown[lines.match[np.isnan(self.chances(market)[:, 0, 0])]] = True
            unpriced[offers.match[offers.market == list(MARKETS).index(market)]] = False
            reason = f"no {market} forecast: the model lacked history or an input"
            gaps["match", reason] = int((unknown & only).sum())
            books = " or ".join(betting.book or ["any book"])
            gaps["bet", f"matches with no {market} price from {books} at the decision"] = int(
                unpriced.sum()
            )
        return gaps
