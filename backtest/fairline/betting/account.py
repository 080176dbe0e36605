"""The `betting:` block: what is bet on, where, and at what cost."""

from typing import Literal, NamedTuple, Self

from pydantic import Field, field_validator

from fairline.clock.fair_prices import BookChoice, BookName
from fairline.markets.books import BETFAIR_EXCHANGES, is_exchange
from fairline.markets.kinds import known_markets
from fairline.settings.options import OneOrMore, Options

EXCHANGE_COMMISSION = 0.02
COMMISSIONS = {"betfair_ex_au": 0.05}
SMALLEST_STAKE = 0.01
MOST_MONEY = 1e12
"""Stakes stop here, or a model that cannot lose would compound past the largest float."""


class Terms(Options):
    """What a book charges and allows."""

    commission: float | None = Field(None, ge=0, lt=0.5)
    """The fraction of net winnings in a market: by default 0, or 0.02 at an exchange."""
    min_stake: float | None = Field(None, ge=0)
    """A smaller bet is not placed. By default 0.01."""
    max_stake: float | None = Field(None, gt=0, le=MOST_MONEY)
    """A larger bet is cut to this. By default 1e12."""
    slippage: float | None = Field(None, ge=0, lt=1)
    """The fraction of the winnings lost to a worse price than quoted."""
    ladder: bool | None = None
    """Round odds against you to Betfair's price steps. By default, only at Betfair's exchange."""


class BookTerms(NamedTuple):
    """`Terms` at one book, with the defaults filled in."""

    commission: float
    min_stake: float
    max_stake: float
    slippage: float
    ladder: bool


class Betting(Terms):
    markets: OneOrMore[str] = Field(["result"], min_length=1)
    """The markets to price and bet."""
    book: OneOrMore[BookName] | None = Field(None, min_length=1)
    """The book, or several to take the best of after commission. By default Pinnacle or, where it
    prices under half of the matches, the first that does of Bet365, the average and the others."""
    books: dict[BookName, Terms] = Field(default_factory=dict)
    """Terms for single books, which override those above."""
    sides: OneOrMore[Literal["back", "lay"]] = Field(["back"], min_length=1)
    """Laying needs lay prices in the data."""
    bankroll: float = Field(1000.0, gt=0, le=MOST_MONEY)
    """The starting cash."""
    reference: BookChoice = Field(default_factory=BookChoice)
    """The market that forecasts are compared with, and whose close values the bets."""

    _markets_are_known = field_validator("markets")(known_markets)

    def overridden_by(self, other: Self) -> Self:
        return self.model_copy(update={key: getattr(other, key) for key in other.model_fields_set})

    def terms_at(self, book: str, offers_lays: bool) -> BookTerms:
        terms = BookTerms(
            commission=COMMISSIONS.get(
                book, EXCHANGE_COMMISSION * (offers_lays or is_exchange(book))
            ),
            min_stake=SMALLEST_STAKE,
            max_stake=MOST_MONEY,
            slippage=0.0,
            ladder=book in BETFAIR_EXCHANGES,
        )
        for block in (self, self.books.get(book, Terms())):
            given = {
                key: value for key, value in block if key in terms._fields and value is not None
            }
            terms = terms._replace(**given)
        return terms
