"""The market as a model."""

from typing import ClassVar, Literal

from pydantic import Field

from fairline.clock.fair_prices import BookChoice, BookName
from fairline.clock.timeline import Timeline
from fairline.models.base import Model
from fairline.pricing.forecast import Forecast
from fairline.pricing.shared import Consensus
from fairline.settings.options import OneOrMore


class MarketModel(BookChoice, Model):
    """A book's prices at the decision, or several books' consensus, with the margin removed."""

    learns = False
    reads_prices: ClassVar[bool] = True

    use: Literal["market"] = "market"
    book: OneOrMore[BookName] | None = Field(None, min_length=1)
    """A book, or several to average, leaving out the one being bet. By default, the sharpest with a
    price."""

    def forecast(self, timeline: Timeline) -> Forecast:
        books = sorted(set(self.book or ()))
        if len(books) < 2:
            return Forecast.of(timeline.moving_prices(self))
        opinions = [timeline.moving_prices(BookChoice(book=[b], margin=self.margin)) for b in books]
        codes = map(timeline.books.index, books)
        return Forecast.of(Consensus(dict(zip(codes, opinions, strict=True))))


class ReferencePrice(MarketModel):
    """`betting.reference` as a model, so its books are tried in turn."""

    def forecast(self, timeline: Timeline) -> Forecast:
        return Forecast.of(timeline.moving_prices(self))
