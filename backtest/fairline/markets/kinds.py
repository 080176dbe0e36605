"""The kinds of market. Each says what its selections, lines and tie rule are.

`Market.payoff` is the one payoff function behind fair odds, edges, Kelly stakes and settlement.
A new kind is a class here and a line in `MARKETS`.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl

from fairline.errors import suggest
from fairline.markets.sports import Sport
from fairline.support.arrays import Floats

Fact = Literal["result", "margin", "total", "home_score", "away_score", "score"]
"""What a model must know of a match to price a market. `score` is both sides' together."""

SCORE = "score"
"""The statistic that markets settle on unless they name another."""
REGULATION_SCORE = "regulation_score"
"""The score before any overtime, on which three-way prices settle."""


@dataclass(frozen=True)
class Market:
    """A question about the two sides' scores, or about any other statistic of theirs."""

    name: str
    fact: Fact
    selections: tuple[str, ...]
    other_names: tuple[str, ...] = ()
    """As feeds spell it, in lower case and without spaces or underscores."""

    has_line: ClassVar[bool] = False
    book_total: ClassVar[float | None] = 1.0
    """What the fair probabilities of one quote add up to; None if a quote is not a whole book."""

    def lead(self, selection: str, line: Any, home: Any, away: Any) -> Any:
        """How far ahead a selection is. Above zero it wins, and at zero it pushes."""
        raise NotImplementedError

    def payoff(self, selection: str, line: Any, home: Any, away: Any) -> tuple[Floats, Floats]:
        """The shares of a back stake that win and that lose; the rest is returned.

        `line` is the quote's: for a handicap, the home side's. A quarter line is half a stake on
        each neighbouring line.
        """
        lead = np.asarray(self.lead(selection, line, home, away), dtype=np.float64)
        share = np.where(np.abs(lead) == 0.25, 0.5, 1.0)
        return share * (lead > 0), share * (lead < 0)

    def line_sign(self, selection: str) -> int:
        """What turns the quote's line into the selection's own, and back again."""
        return 1

    def usual_line(self, sport: Sport) -> float | None:
        """The line to price for a match that no book quotes, if there is an obvious one."""
        return 0.0

    def allows(self, line: Any, widest: float) -> Any:
        """Whether each line could exist, in a sport whose handicaps go up to `widest`."""
        return line * 4 % 1 == 0

    def selection_named(self, name: str) -> str | None:
        """The selection that a name stands for, in any letter case and spacing."""
        return next((one for one in self.selections if _bare(one) == _bare(name)), None)

    def as_offered(self, sport: Sport, quoted: Iterable[str] = ()) -> Self:
        """With the selections on offer in this sport, given those that the data quotes."""
        return self

    def turned(self, selection: str) -> str:
        """What a selection is called once the two sides have changed places."""
        return turned_name(selection)

    @property
    def voids_ties(self) -> bool:
        """Whether a level score makes the bet void, as opposed to a push."""
        return False


def turned_name(name: str) -> str:
    """A name that starts with one side, such as home_total, for the other side."""
    side, joint, rest = name.partition("_")
    return {"home": "away", "away": "home"}.get(side, side) + joint + rest


def _bare(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


def _wins_if(condition: Any) -> Floats:
    return np.where(condition, 1.0, -1.0)


class Result(Market):
    """Home, draw or away. Without a draw it is a moneyline, which a tie voids."""

    def lead(self, selection: str, line: Any, home: Any, away: Any) -> Any:
        sign = np.sign(home - away)
        if selection == "draw":
            return _wins_if(sign == 0)
        ahead = sign if selection == "home" else -sign
        return ahead if self.voids_ties else _wins_if(ahead > 0)

    def as_offered(self, sport: Sport, quoted: Iterable[str] = ()) -> Self:
        return self if sport.draws else replace(self, selections=("home", "away"))

    @property
    def voids_ties(self) -> bool:
        return "draw" not in self.selections


class DoubleChance(Market):
    book_total = 2.0

    def lead(self, selection: str, line: Any, home: Any, away: Any) -> Any:
        losing_sign = {"home_or_draw": -1, "home_or_away": 0, "draw_or_away": 1}[selection]
        return _wins_if(np.sign(home - away) != losing_sign)

    def turned(self, selection: str) -> str:
        return self.selections[-1 - self.selections.index(selection)]


class DrawNoBet(Market):
    def lead(self, selection: str, line: Any, home: Any, away: Any) -> Any:
        return np.sign(home - away if selection == "home" else away - home)


class Handicap(Market):
    has_line = True

    def lead(self, selection: str, line: Any, home: Any, away: Any) -> Any:
        return self.line_sign(selection) * (home - away + line)

    def line_sign(self, selection: str) -> int:
        return -1 if selection == "away" else 1

    def usual_line(self, sport: Sport) -> float | None:
        return 0.0 if sport.scoring == "goals" else None

    def allows(self, line: Any, widest: float) -> Any:
        return super().allows(line, widest) & (abs(line) <= widest)


class Total(Market):
    """Over or under a line: on both sides' scores together, or on one side's."""

    has_line = True

    def lead(self, selection: str, line: Any, home: Any, away: Any) -> Any:
        counted = {"total": home + away, "home_score": home, "away_score": away}[self.fact]
        return counted - line if selection == "over" else line - counted

    def usual_line(self, sport: Sport) -> float | None:
        usual = sport.usual_rate * (2 if self.fact == "total" else 1)
        return math.floor(usual) + 0.5 if sport.scoring == "goals" else None

    def allows(self, line: Any, widest: float) -> Any:
        return super().allows(line, widest) & (line > 0)


class BothTeamsToScore(Market):
    def lead(self, selection: str, line: Any, home: Any, away: Any) -> Any:
        return _wins_if((np.minimum(home, away) > 0) == (selection == "yes"))


class CorrectScore(Market):
    """Any score, such as 2-1, is a selection."""

    book_total = None

    def lead(self, selection: str, line: Any, home: Any, away: Any) -> Any:
        home_score, away_score = self._scores(selection)
        return _wins_if((home == home_score) & (away == away_score))

    def selection_named(self, name: str) -> str | None:
        found = re.fullmatch(r"(\d\d?)[-:](\d\d?)", _bare(name))
        return found and f"{int(found[1])}-{int(found[2])}"

    def as_offered(self, sport: Sport, quoted: Iterable[str] = ()) -> Self:
        return replace(self, selections=tuple(sorted(quoted, key=self._scores)) or self.selections)

    def turned(self, selection: str) -> str:
        return "-".join(selection.split("-")[::-1])

    @staticmethod
    def _scores(selection: str) -> tuple[int, int]:
        home, away = selection.split("-")
        return int(home), int(away)


class WinningMargin(Market):
    """The draw, and any band of margins: `home_by_2`, `away_by_1-6` or `home_by_13+`."""

    book_total = None
    _BAND = r"(home|away)(?:towin)?(?:by)?([1-9]\d*)(?:(?:-|to)(\d+)|(\+|ormore))?(?:goal|point)?s?"

    def lead(self, selection: str, line: Any, home: Any, away: Any) -> Any:
        lowest, highest = self._margins(selection)
        return _wins_if((home - away >= lowest) & (home - away <= highest))

    def selection_named(self, name: str) -> str | None:
        if (found := re.fullmatch(self._BAND, _bare(name))) is None:
            return "draw" if _bare(name) == "draw" else None
        side, least, most, open_ended = found.groups()
        if most and int(most) <= int(least):
            return None
        return f"{side}_by_{least}" + (f"-{int(most)}" if most else "+" if open_ended else "")

    def as_offered(self, sport: Sport, quoted: Iterable[str] = ()) -> Self:
        bands = ("1", "2", "3+") if sport.scoring == "goals" else ("1-6", "7-12", "13+")
        usual = ["draw", *(f"{side}_by_{band}" for side in ("home", "away") for band in bands)]
        widest_home_win_first = sorted(list(quoted) or usual, key=self._margins, reverse=True)
        return replace(self, selections=tuple(widest_home_win_first))

    def _margins(self, selection: str) -> tuple[float, float]:
        """The lowest and the highest home margin that wins."""
        if (found := re.fullmatch(self._BAND, _bare(selection))) is None:
            return 0, 0
        side, least, most, open_ended = found.groups()
        near, far = int(least), math.inf if open_ended else int(most or least)
        return (near, far) if side == "home" else (-far, -near)


_SIDES, _OVER_UNDER = ("home", "away"), ("over", "under")

MARKETS: dict[str, Market] = {
    market.name: market
    for market in (
        Result(
            "result",
            "result",
            ("home", "draw", "away"),
            (
                *("h2h", "h2h3way", "headtohead", "1x2", "moneyline", "ml", "matchodds"),
                *("matchwinner", "winner", "fulltimeresult", "matchresult"),
            ),
        ),
        Total(
            "total",
            "total",
            _OVER_UNDER,
            ("totals", "overunder", "over/under", "ou", "alternatetotals"),
        ),
        Handicap(
            "handicap",
            "margin",
            _SIDES,
            ("spread", "spreads", "asianhandicap", "ah", "alternatespreads", "runline", "puckline"),
        ),
        BothTeamsToScore("both_teams_to_score", "score", ("yes", "no"), ("btts",)),
        DoubleChance("double_chance", "result", ("home_or_draw", "home_or_away", "draw_or_away")),
        DrawNoBet("draw_no_bet", "result", _SIDES, ("dnb",)),
        CorrectScore(
            "correct_score",
            "score",
            tuple(f"{home}-{away}" for home in range(5) for away in range(5)),
        ),
        Total("home_total", "home_score", _OVER_UNDER, ("hometeamtotal", "hometeamtotals")),
        Total("away_total", "away_score", _OVER_UNDER, ("awayteamtotal", "awayteamtotals")),
        WinningMargin("winning_margin", "margin", ("draw",), ("winmargin", "marginofvictory")),
    )
}


def known_markets(names: list[str]) -> list[str]:
    """A config's list of markets, in one order whatever order it has."""
    for name in names:
        if name not in MARKETS:
            raise ValueError(f"unknown market '{name}'. {suggest(name, MARKETS)}")
    return [name for name in MARKETS if name in names]


def any_selection_named(name: str) -> str | None:
    """The selection that a name stands for in whichever market has it."""
    return next(filter(None, (market.selection_named(name) for market in MARKETS.values())), None)


def quoted_line() -> pl.Expr:
    """In a frame of bets or forecasts: the quote's line, from each selection's own. 0 if none."""
    line = pl.col("line").cast(pl.Float64).fill_null(0.0)
    is_mirrored = pl.any_horizontal(
        (pl.col("market") == name) & (pl.col("selection") == selection)
        for name, market in MARKETS.items()
        for selection in market.selections
        if market.line_sign(selection) < 0
    )
    return pl.when(is_mirrored).then(0.0 - line).otherwise(line)
