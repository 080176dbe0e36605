"""The markets, and the one payoff function behind prices, stakes and settlement."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fairline.support.arrays import Floats

Fact = Literal["result", "margin", "total", "score"]
Lead = Callable[[Any, Any, Any], Any]

SCORE_BASE = 100
"""A correct-score quote holds its score in `line`, as `home * SCORE_BASE + away`."""


@dataclass(frozen=True)
class Market:
    """A question about the final score."""

    fact: Fact
    """What a model must know to price it."""
    leads: dict[str, Lead]
    """For each selection, how far ahead it is given (home, away, line). Zero is a push."""
    usual_lines: tuple[float, ...] = (0.0,)
    """The lines to price in a goals sport when no book quotes one."""
    has_line: bool = False
    book_total: float | None = 1.0
    """What the fair probabilities of one quote add up to; None if a quote is not a whole book."""

    @property
    def selections(self) -> tuple[str, ...]:
        return tuple(self.leads)


def _when(condition: Lead) -> Lead:
    return lambda home, away, line: np.where(condition(home, away, line), 1.0, -1.0)


MARKETS: dict[str, Market] = {
    "result": Market(
        "result",
        {
            "home": _when(lambda home, away, _: home > away),
            "draw": _when(lambda home, away, _: home == away),
            "away": _when(lambda home, away, _: home < away),
        },
    ),
    "total": Market(
        "total",
        {
            "over": lambda home, away, line: home + away - line,
            "under": lambda home, away, line: line - home - away,
        },
        usual_lines=(2.5,),
        has_line=True,
    ),
    "handicap": Market(
        "margin",
        {
            "home": lambda home, away, line: home - away + line,
            "away": lambda home, away, line: away - home - line,
        },
        has_line=True,
    ),
    "both_teams_to_score": Market(
        "score",
        {
            "yes": _when(lambda home, away, _: np.minimum(home, away) > 0),
            "no": _when(lambda home, away, _: np.minimum(home, away) == 0),
        },
    ),
    "double_chance": Market(
        "result",
        {
            "home_or_draw": _when(lambda home, away, _: home >= away),
            "home_or_away": _when(lambda home, away, _: home != away),
            "draw_or_away": _when(lambda home, away, _: home <= away),
        },
        book_total=2.0,
    ),
    "draw_no_bet": Market(
        "result",
        {"home": lambda home, away, _: home - away, "away": lambda home, away, _: away - home},
    ),
    "correct_score": Market(
        "score",
        {"score": _when(lambda home, away, line: home * SCORE_BASE + away == line)},
        usual_lines=tuple(home * SCORE_BASE + away for home in range(5) for away in range(5)),
        book_total=None,
    ),
}


def payoff(
    market: str, selection: int, line: Any, home: Any, away: Any, *, draws: bool = True
) -> tuple[Floats, Floats]:
    """The shares of a back stake that win and that lose; the rest is returned.

    `line` is the quote's: for a handicap, the home side's. A quarter line is half a stake on each
    neighbouring line. In a sport without draws, a tie voids the moneyline.
    """
    leads = list(MARKETS[market].leads.values())
    lead = np.asarray(leads[selection](home, away, line), dtype=np.float64)
    if market == "result" and not draws:
        lead = np.where(home == away, 0.0, lead)
    share = np.where(np.abs(lead) == 0.25, 0.5, 1.0)
    return share * (lead > 0), share * (lead < 0)


def selections_in(market: str, draws: bool) -> list[int]:
    """The selections on offer: a moneyline has no draw."""
    return [0, 2] if market == "result" and not draws else list(range(len(MARKETS[market].leads)))


def score_code(name: str) -> int | None:
    """The `line` of a correct score such as "2-1", or None for any other selection."""
    home, _, away = name.partition("-")
    return int(home) * SCORE_BASE + int(away) if home.isdecimal() and away.isdecimal() else None
