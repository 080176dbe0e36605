"""The betting market behind the `simulated` source."""

from collections.abc import Iterator
from typing import Annotated, Literal, get_args

import numpy as np
import polars as pl
from pydantic import Field, field_validator

from fairline.data.problems import ROW
from fairline.data.quotes import MarketKey
from fairline.markets.kinds import MARKETS, Market, known_markets
from fairline.markets.sports import SPORTS
from fairline.settings.options import OneOrMore, Options
from fairline.support.arrays import Floats

FOOTBALL = SPORTS["football"]
GOALS = np.arange(20.0)
HANDICAPS = np.arange(-4, 4.01, 0.25)
MARGINS = {"pinnacle": 1.0, "bet365": 2.2, "average": 2.4, "best": 0.4, "betfair_exchange": 0.3}
SHORTEST, LONGEST = 1.01, 1000.0

Noise = Annotated[float, Field(ge=0, le=0.5)]
Book = Literal["pinnacle", "bet365", "average", "best", "betfair_exchange"]


class Bookmakers(Options):
    seed: int = Field(0, ge=0)
    """The same seed gives the same matches, whatever the market's settings."""
    margin: float = Field(0.025, ge=0, le=0.1)
    """Pinnacle's overround. The other books' are fixed multiples of it."""
    early_noise: Noise = 0.06
    """The error in the log scoring rates behind the early prices. Zero is an efficient market."""
    closing_noise: Noise = 0.03
    """The same for the closing prices."""
    book_noise: Noise | None = None
    """Each other book's own error, beyond Pinnacle's. By default, a third of the market's."""
    exact_odds: bool = False
    """Whether to leave odds unrounded. Otherwise they have two decimals."""
    books: OneOrMore[Book] = Field(default=list(get_args(Book)), min_length=1)
    """The books that quote. The exchange also quotes lay prices."""
    markets: OneOrMore[str] = Field(default=["result", "total", "handicap"], min_length=1)
    """The markets quoted."""

    _markets_are_known = field_validator("markets")(known_markets)


def quotes(
    options: Bookmakers, rates: Floats, first_row: int
) -> Iterator[tuple[MarketKey, pl.DataFrame]]:
    def errors(*stream: int) -> Floats:
        return np.random.default_rng([options.seed, first_row, *stream]).normal(size=rates.shape)

    markets = {name: market.as_offered(FOOTBALL) for name, market in MARKETS.items()}
    # The close has learnt part of the early error, so the two errors share the rest.
    closing_error = options.closing_noise * errors(1)
    shared = min(options.early_noise, options.closing_noise)
    early_error = shared * errors(1) + np.sqrt(options.early_noise**2 - shared**2) * errors(2)
    rows = np.arange(first_row, first_row + len(rates), dtype=np.uint32)
    for closing, error, noise in (
        (False, early_error, options.early_noise),
        (True, closing_error, options.closing_noise),
    ):
        own_noise = noise / 3 if options.book_noise is None else options.book_noise
        view = rates * np.exp(error)
        balance = np.abs(_fair(_score_grid(view), markets["handicap"], HANDICAPS)[0] - 0.5)
        handicap = balance.argmin(axis=1)[:, None]
        prices: dict[tuple[str, str, bool], Floats] = {}
        for number, (book, multiple) in enumerate(MARGINS.items()):
            if book not in options.books:
                continue
            own = own_noise * errors(3, number, closing) * (book != "pinnacle")
            grid = _score_grid(view * np.exp(own))
            for market in options.markets:
                usual = np.array([markets[market].usual_line(FOOTBALL)])
                fair = _fair(grid, markets[market], HANDICAPS if market == "handicap" else usual)
                if market == "handicap":
                    fair = np.take_along_axis(fair, handicap[None], axis=2)
                for lay in (False, True) if book == "betfair_exchange" else (False,):
                    margin = options.margin * multiple * (-1 if lay else 1)
                    prices[book, market, lay] = _priced(fair, margin, MARKETS[market].book_total)
        for (book, market, lay), odds in prices.items():
            if book == "average" and ("best", market, lay) in prices:
                odds = np.minimum(odds, prices["best", market, lay])
            odds = odds if options.exact_odds else odds.round(2).clip(SHORTEST, LONGEST)
            line = (
                HANDICAPS[handicap[:, 0]]
                if market == "handicap"
                else markets[market].usual_line(FOOTBALL)
            )
            columns = dict(zip(markets[market].selections, odds[:, :, 0], strict=True))
            labelled = pl.DataFrame({ROW: rows, **columns}).with_columns(
                book=pl.lit(book, pl.Categorical), lay=lay, closing=closing, line=pl.lit(line)
            )
            yield MarketKey(market), labelled


def _score_grid(rates: Floats) -> Floats:
    """The probability of each score, a row a match."""
    weights = np.cumprod(np.where(GOALS > 0, rates[..., None] / GOALS.clip(1), 1), axis=-1)
    home, away = (weights / weights.sum(axis=-1, keepdims=True)).transpose(1, 0, 2)
    return (home[:, :, None] * away[:, None, :]).reshape(len(rates), -1)


def _fair(grid: Floats, market: Market, lines: Floats) -> Floats:
    """One over the fair odds, by selection, match and line."""
    home, away = (goals.reshape(-1, 1) for goals in np.meshgrid(GOALS, GOALS, indexing="ij"))
    payoffs = np.array([market.payoff(name, lines, home, away) for name in market.selections])
    # Scores that pay alike are summed first, which leaves about ten of the 400.
    _, examples, kind = np.unique(payoffs, axis=2, return_index=True, return_inverse=True)
    chances = grid @ np.eye(len(examples))[kind.ravel()]
    win, lose = (chances @ payoffs[:, :, examples]).transpose(1, 0, 2, 3)
    return win / (win + lose)


def _priced(fair: Floats, margin: float, total: float | None) -> Floats:
    """Odds whose implied probabilities are a power of the fair ones, with the given overround."""
    if total is None:
        return (1 / (fair * (1 + 4 * margin))).clip(SHORTEST, LONGEST)
    logs = np.log(fair)
    power = np.ones(fair.shape[1:])
    for _ in range(5):  # Newton's method, from close by
        implied = np.exp(power * logs)
        power -= (implied.sum(axis=0) - total * (1 + margin)) / (implied * logs).sum(axis=0)
    return np.exp(-power.clip(0.1) * logs)
