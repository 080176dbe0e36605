"""The moments at which a strategy may bet, and the quotes that it could see at each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from fairline.data.matches import Matches
from fairline.data.quotes import DAY, HOUR, MINUTE, for_each_quote, microseconds
from fairline.data.spans import Quotes
from fairline.errors import FairlineError
from fairline.kernels.lookup import indices, last_up_to
from fairline.settings.decide import Decide
from fairline.support.arrays import ALWAYS, NEVER, Bools, Ints, run_starts, sort_order
from fairline.support.memo import remembered

QUOTES_AT_ONCE = 300_000
SOONEST_CLOSE = 15 * MINUTE
LEFT_BEHIND, LONGEST_UNSEEN = 36 * HOUR, 7 * DAY
"""A price this much older than another book's, or this old at all, is taken to be dead."""

_QUOTED_AT, _UNTIL = (pl.col(name).to_physical() for name in ("quoted_at", "until"))
_CLOSING = pl.col("closing")

Close = Literal["close", "kickoff", "last"]
"""Which closing prices count.

- `close`: those quoted over `SOONEST_CLOSE` after the decision. An earlier one would only echo the
  price that the strategy saw.
- `kickoff`: those, and the closing prices of a match that was decided on them.
- `last`: any price that stood at kick-off or, failing that, at the decision.
"""


@dataclass(frozen=True, eq=False)
class Decisions:
    """A row for each moment at which a match may be bet on, by match and then by time.

    Forecasts and offers are indexed by these rows.
    """

    match: Ints
    at: Ints
    max_age: int | None = None
    """A timestamped price older than this is not used."""
    pairings: pl.DataFrame | None = None
    """Questions about teams that need not meet, as rows of pre-match columns. They are the last
    decisions, and their `match` is one past the last real one."""

    def __len__(self) -> int:
        return len(self.at)

    def __getitem__(self, rows: Ints | Bools) -> "Decisions":
        return Decisions(self.match[rows], self.at[rows], self.max_age)

    @staticmethod
    def among(match: Ints, at: Ints, max_age: int | None) -> tuple["Decisions", Ints]:
        """The distinct moments among those given, and the row of each of the given."""
        order = sort_order(match, at)
        is_new = run_starts(match[order], at[order])
        row = np.empty(len(order), np.int64)
        row[order] = np.cumsum(is_new) - 1
        return Decisions(indices(match[order[is_new]]), at[order[is_new]], max_age), row

    def latest(self, match: Ints, at: Ints) -> Ints:
        """The row of each match's last decision up to a time."""
        return last_up_to(self.match, self.at, match, at)

    def asking(self, pairings: pl.DataFrame) -> "Decisions":
        """These decisions, and then the pairings at their `decided_at`."""
        match = np.append(self.match, np.full(pairings.height, self.match[-1] + 1))
        at = np.append(self.at, microseconds(pairings["decided_at"]))
        return Decisions(match, at, self.max_age, pairings)


@remembered
def last_looks(matches: Matches, decide: Decide) -> Decisions:
    """A decision for each match: its one moment, or the close of its window."""
    if decide.watches and matches.timing != "timestamped":
        what = "a delay" if decide.from_hours is None else "a window"
        raise FairlineError(
            f"decide: {what} follows prices as they change, and this data does not say when any "
            "price was taken. Map a `time` column under `odds`, or decide at one moment, with "
            "`hours_before`."
        )
    at = matches.times("decided_at")
    if decide.last_hours is not None:
        wished = hours_before(matches, decide.last_hours)
        # A later decision would take the old price while knowing newer results.
        at = np.minimum(wished, at) if matches.timing == "stated" else wished
    if matches.timing == "timestamped":
        at = np.minimum(at, matches.now)
    max_age = round(decide.max_age_hours * HOUR) if decide.max_age_hours else None
    return Decisions(np.arange(len(matches)), indices(at), max_age)


def first_looks(matches: Matches, decide: Decide) -> Ints:
    """For each match, the earliest time at which it could be bet on."""
    if decide.from_hours is None:
        return last_looks(matches, decide).at
    return np.minimum(hours_before(matches, decide.from_hours), matches.now)


@remembered
def opening_looks(matches: Matches, decide: Decide) -> Decisions:
    """A decision for each match: its one moment, or the opening of its window."""
    looks = last_looks(matches, decide)
    return replace(looks, at=first_looks(matches, decide)) if decide.from_hours else looks


def hours_before(matches: Matches, hours: float) -> Ints:
    return matches.times("kickoff") - round(hours * 3600) * 1_000_000


def price_changes(matches: Matches, decide: Decide, watched: Bools, delay: float) -> Decisions:
    """For the `watched` matches: the window's opening, and each change of a quote within it.

    They go on for `delay` minutes after it closes, for bets that are struck later than seen.
    """
    closes, opens = last_looks(matches, decide), first_looks(matches, decide)
    ends = np.minimum(closes.at + round(delay * MINUTE), matches.times("kickoff"))
    match: list[Ints] = [np.flatnonzero(watched)]
    at = [opens[watched]]
    for market in matches.quoted_markets:
        timed = matches.quoted(market).filter(_QUOTED_AT.is_not_null())
        quotes = offered(matches, market, timed, closes.max_age)
        owner = quotes.match
        # Most quotes end as another starts.
        is_last = quotes.start[last_up_to(owner, quotes.start, owner, quotes.end)] != quotes.end
        is_first = run_starts(owner, quotes.start)
        for times, is_change in ((quotes.start, is_first), (quotes.end, is_last)):
            inside = is_change & watched[owner] & (opens[owner] < times) & (times <= ends[owner])
            match.append(owner[inside])
            at.append(times[inside])
    return Decisions.among(np.concatenate(match), np.concatenate(at), closes.max_age)[0]


def in_batches(matches: Matches, watched: Bools) -> Iterator[tuple[Matches, Bools]]:
    """Runs of the watched matches, each with only its own quotes, and which matches those are."""
    counts = np.zeros(len(matches), np.int64)
    for market in matches.quoted_markets:
        counts += np.diff(matches.first_quotes(market))
    batch_of = (counts * watched).cumsum() // QUOTES_AT_ONCE
    for batch in np.unique(batch_of[watched]):
        within = watched & (batch_of == batch)
        first, last = np.flatnonzero(within)[[0, -1]]
        yield matches.with_quotes_of(first, last), within


class Standing(NamedTuple):
    """Quotes, and pairs of a decision and a quote that counts at it, sorted by decision."""

    quotes: Quotes
    decision: Ints
    quote: Ints


def on_offer(matches: Matches, decisions: Decisions, market: str, where: pl.Expr) -> Standing:
    """The quotes that stand at each decision. No later one is among them."""
    quotes = _spanning(matches, decisions, market).filter(
        where, _QUOTED_AT.is_not_null() | ~_CLOSING
    )
    if matches.timing == "timestamped" and len(decisions):
        # Most of a long history is over before a match's first decision, or comes after its last.
        earliest, latest = np.full(len(matches) + 1, NEVER), np.full(len(matches) + 1, ALWAYS)
        np.minimum.at(earliest, decisions.match, decisions.at)
        np.maximum.at(latest, decisions.match, decisions.at)
        quotes = quotes.filter(
            for_each_quote(latest) >= _QUOTED_AT, _UNTIL.fill_null(NEVER) > for_each_quote(earliest)
        )
    return _standing(offered(matches, market, quotes, decisions.max_age), decisions)


def still_alive(matches: Matches, decisions: Decisions, market: str, found: Standing) -> Standing:
    """Without the timestamped prices that could hardly still be bet, unless `max_age` decides.

    A feed of changes cannot tell a steady price from one that it has lost sight of. A dead price
    looks like value, whereas passing over a live one flatters nothing.
    """
    quotes, decision, quote = found
    if matches.timing != "timestamped" or decisions.max_age is not None or not len(quotes):
        return found
    every = matches.quoted(market)
    match, start = every["match"].to_numpy(), microseconds(every["quoted_at"], ALWAYS)
    newer = last_up_to(match, start, quotes.match, quotes.start + LEFT_BEHIND) + 1
    overtaken = np.where(
        np.append(match, -1)[newer] == quotes.match, np.append(start, 0)[newer], NEVER
    )
    end = np.minimum.reduce([quotes.end, overtaken, quotes.start + LONGEST_UNSEEN])
    alive = decisions.at[decision] < end[quote]
    return Standing(replace(quotes, end=end), decision[alive], quote[alive])


def offered(matches: Matches, market: str, quotes: pl.DataFrame, max_age: int | None) -> Quotes:
    """Rows of a market's quotes, with the spans in which they were on offer."""
    end = _UNTIL if max_age is None else pl.min_horizontal(_UNTIL, _QUOTED_AT + max_age + 1)
    spans = quotes.select(start=_QUOTED_AT.fill_null(ALWAYS), end=end.fill_null(NEVER))
    return Quotes.of(quotes, matches.market(market).selections, *(s.to_numpy() for s in spans))


def at_close(
    matches: Matches, decisions: Decisions, market: str, where: pl.Expr, moment: Close
) -> Standing:
    """The closing quotes of each decision's match. No decision may use these."""
    kickoff, kept = matches.times("kickoff"), _CLOSING
    if decisions.max_age is not None:
        kept &= (for_each_quote(kickoff) - decisions.max_age <= _QUOTED_AT).fill_null(True)
    table = _spanning(matches, decisions, market).filter(where, kept)
    always = np.full(table.height, ALWAYS), np.full(table.height, NEVER)
    quotes, decision, quote = _standing(
        Quotes.of(table, matches.market(market).selections, *always), decisions
    )
    if moment == "last":
        return Standing(quotes, decision, quote)
    counts = microseconds(table["quoted_at"])[quote] > decisions.at[decision] + SOONEST_CLOSE
    if moment == "kickoff":
        counts |= decisions.at[decision] >= kickoff[quotes.match[quote]]
    return Standing(quotes, decision[counts], quote[counts])


def _spanning(matches: Matches, decisions: Decisions, market: str) -> pl.DataFrame:
    """A market's quotes, from the first of these decisions' matches to the last."""
    span = [decisions.match.min(initial=len(matches)), decisions.match.max(initial=0) + 1]
    first, end = matches.first_quotes(market).take(span, mode="clip")
    return matches.quoted(market)[first:end]


def _standing(quotes: Quotes, decisions: Decisions) -> Standing:
    return Standing(quotes, *quotes.standing(decisions.match, decisions.at))
