"""Books' names, however they are spelt, and which of them are exchanges."""

import re
import unicodedata

# fmt: off
OTHER_SPELLINGS = {
    "pinnacle": ("ps", "pinny", "pinnaclesports"),
    "bet365": ("b365",),
    "betfair_exchange": ("bfe", "betfairex"),
    "best": ("max", "maximum", "marketmax", "bestodds", "bestprice", "bbmx"),
    "average": ("avg", "mean", "marketavg", "marketaverage", "averageodds", "bbav"),
    "william_hill": (), "draftkings": (), "fanduel": (), "betmgm": (), "betrivers": (),
    "betvictor": (), "betfair_sportsbook": (),
}
# fmt: on
_USUAL = {
    spelling: name
    for name, others in OTHER_SPELLINGS.items()
    for spelling in (name.replace("_", ""), *others)
}
BETFAIR_EXCHANGES = ("betfair_exchange", "betfair_ex_uk", "betfair_ex_eu", "betfair_ex_au")
OTHER_EXCHANGES = ("exchange", "smarkets", "matchbook", "betdaq")
"""Words that an exchange has in its name."""


def book_named(name: str) -> str:
    """The one name for a book: its usual one, or else in lower case with `_` between words."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold())
    return _USUAL.get("".join(words)) or "_".join(words) or name


def is_exchange(book: str) -> bool:
    return book in BETFAIR_EXCHANGES or any(word in book for word in OTHER_EXCHANGES)
