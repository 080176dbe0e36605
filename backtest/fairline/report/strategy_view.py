"""All the evidence on one strategy or the portfolio, from the verdict down to its settings."""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from fairline.evidence.summary import Evidence
from fairline.markets.kinds import SCORE
from fairline.report import money, overview, parameters, search, skill, stability, timing
from fairline.report.formats import COUNT, settings
from fairline.report.lineup import Lineup
from fairline.report.parts import Column, Part, Section, Table, Text

MOST_BOOKS_NAMED = 4


def opening(strategy: Evidence, lineup: Lineup) -> list[Part]:
    """The first screen. `lineup` holds this strategy alone."""
    return [
        overview.verdict(strategy.name, strategy.summary, figures=False),
        *search.choice(strategy),
        *prices_used([strategy]),
        *(money.over_time(strategy, lineup) if lineup.featured else []),
        overview.key_figures(strategy.summary, money.worst_fall_amount(strategy)),
    ]


def evidence(
    strategy: Evidence, lineup: Lineup, learnt: pl.DataFrame | None, bets_link: str
) -> list[Part]:
    parts: list[Part] = []
    if lineup.betting:
        own = strategy.summary
        if own["bets_chosen"] != own["bets"]:
            counted = (
                f"CLV and level stakes count {own['bets_chosen']:,} bets: every one chosen, even "
                "if it got no stake, with repeats and the two halves of an opposing bet as one."
            )
            parts.append(Text(counted, small=True))
        words = (
            "Filter, open and export these bets"
            if lineup.featured
            else "Chart, filter and export these bets"
        )
        parts.append(Text(words, link=bets_link))
    parts += search.search(strategy, drawn=bool(lineup.featured))
    if lineup.betting:
        parts += [money.value_and_risk(strategy, lineup), stability.stability(strategy, lineup)]
    parts += timing.timing(lineup)
    if strategy.config.get("model"):
        forecasts = [*skill.against_market(lineup).parts, *skill.calibration(strategy, lineup)]
        parts.append(Section("Forecasts against the market", forecasts, folded=True))
        parts += parameters.learnt(strategy, learnt if lineup.featured else None)
    if skipped := strategy.summary["skipped"]:
        why = [Column("reason", "Why"), Column("kind", "What"), Column("count", "Count", COUNT)]
        parts.append(Section("What it skipped", [Table(why, skipped)], folded=True))
    # A portfolio's terms are told above, and a log's bets followed no settings of ours.
    if "members" not in strategy.summary and "bettor" not in strategy.config:
        parts.append(Section("Settings", [_settings(strategy)], folded=True))
    return parts


def prices_used(strategies: Sequence[Evidence]) -> list[Part]:
    """Where the bets were struck, and whose close values them."""
    if not (betting := [own for own in strategies if len(own.returns)]):
        return []
    books = books_used(betting)
    closes = sum((Counter(own.summary["closing_books"]) for own in betting), Counter[str]())
    struck = f"Prices taken: {books}. " if books else ""
    valued = (
        f"Closing-line value (CLV) is measured against the close at {_named(closes)}, with its "
        "margin removed."
        if closes
        else "Closing-line value (CLV) is not applicable: no bet has a later closing price. A "
        "verdict on returns alone takes many more bets."
    )
    return [Text(struck + valued, small=True)]


def books_used(strategies: Sequence[Evidence]) -> str | None:
    books: Counter[str] = Counter()
    for own in strategies:
        books.update(dict(own.returns.bets["book"].drop_nulls().value_counts().rows()))
    return _named(books) or None


def _named(books: Counter[str]) -> str:
    """The most used first."""
    words = {"best": "best of all books", "average": "market average"}
    names = [words.get(book, book) for book in sorted(books, key=lambda b: (-books[b], b))]
    more = len(names) - MOST_BOOKS_NAMED
    return ", ".join(names[:MOST_BOOKS_NAMED]) + f" and {more} more" * (more > 0)


def _settings(strategy: Evidence) -> Table:
    """A setting that the grid varies is given by what was tried, never by its unused default."""
    config, tried = strategy.config, search.tried(strategy)
    blocks = ["model", "rule", "staking", "betting", "decide"]
    blocks += ["statistic"] * (config["statistic"] != SCORE)
    fixed = {
        key: value
        for key, value in settings({block: config.get(block) for block in blocks}).items()
        if value != "[]" and not any(_overlap(key, varied) for varied in tried)
    }
    rows = [{"key": key, "value": value} for key, value in (tried | fixed).items()]
    return Table([Column("key", "Setting"), Column("value", "Value")], rows)


def _overlap(key: str, varied: str) -> bool:
    # Another model or staking rule brings defaults of its own.
    varied = varied.removesuffix(".use")
    return f"{key}.".startswith(f"{varied}.") or varied.startswith(f"{key}.")
