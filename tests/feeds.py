"""Prices that keep their times."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

import fairline

KICKOFF = datetime(2024, 9, 8, 18, tzinfo=UTC)
TIMED = {"book_column": "book", "market_column": "market", "time": "seen", "line": "line"}
TIMED |= {"home": "first", "away": "second", "over": "first", "under": "second"}
SCHEMA = {"match": pl.Int64, "book": pl.String, "hours": pl.Float64, "first": pl.Float64}
SCHEMA |= {"second": pl.Float64, "market": pl.String, "line": pl.Float64}


def quote(book, hours, first, second, market="result", line=None, match=0):
    return match, book, hours, first, second, market, line


def feed(quotes, scores=None, hours_apart=24 * 7):
    """A `data` block in which A plays B again and again, and by default wins 24-20."""
    rows = pl.DataFrame(quotes, SCHEMA, orient="row")
    scores = np.array(scores or [(24, 20)] * (rows["match"].max() + 1))[rows["match"].to_numpy()]
    kickoff = pl.lit(KICKOFF) + pl.duration(hours=pl.col("match") * hours_apart)
    rows = rows.with_columns(
        kickoff=kickoff,
        seen=kickoff - pl.duration(seconds=(pl.col("hours") * 3600).round().cast(int)),
        home=pl.lit("A"),
        away=pl.lit("B"),
        home_score=scores[:, 0],
        away_score=scores[:, 1],
    )
    return {
        "use": "table",
        "path": rows.drop("match", "hours"),
        "odds": [TIMED],
        "sport": "american_football",
        "screen": False,
    }


def watching(data, decide, book="soft", model="sharp", min_edge=0.04, markets="result", **more):
    """A config that bets at `book` against `model`, which is a block or the books to follow."""
    strategy = {
        "decide": decide,
        "model": model if isinstance(model, dict) else {"use": "market", "book": model},
        "staking": {"use": "flat", "stake": 1, "min_edge": min_edge},
        **more,
    }
    return {
        "data": data,
        "walk": {"test_from": KICKOFF.date()},
        "betting": {"book": book, "markets": markets},
        "strategies": {"only": strategy},
    }


def watch(*given, **more):
    return fairline.run(watching(*given, **more))


def hours_before(times, kickoffs):
    return [
        (start - time) / timedelta(hours=1) for time, start in zip(times, kickoffs, strict=True)
    ]


def random_quotes(seed, matches=12, books=("sharp", "soft", "softer"), changes=40):
    """Moneylines on a coarse clock, so that books often move together. Some are withdrawn."""
    random, quotes = np.random.default_rng(seed), []
    for match in range(matches):
        for book in books:
            for minutes in random.choice(np.arange(1, 240), changes, replace=False):
                chance = random.normal(0.5, 0.03)
                odds = np.round(0.98 / np.array([chance, 1 - chance]), 2)
                odds = (None, None) if random.random() < 0.1 else map(float, odds)
                quotes.append(quote(book, minutes / 60, *odds, match=match))
    return quotes
