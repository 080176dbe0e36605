"""Small worlds for tests."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import fairline
from fairline.clock.decisions import at_close, last_looks, on_offer
from fairline.markets.kinds import MARKETS

START = date(2020, 8, 1)
CORE = ["kickoff", "home", "away", "home_score", "away_score"]
RESULT = {"book": "bookie", "market": "result", "home": "H", "draw": "D", "away": "A"}
OWN_PROBABILITIES = {"use": "column", "home": "ph", "draw": "pd", "away": "pa"}
OWN_RATES = {"use": "column", "home_rate": "rh", "away_rate": "ra"}


def table(rows, odds=(), **options):
    """A `data` block. Each row is a dict; `day` counts from START, and teams default to A and B."""
    defaults = {"home": "A", "away": "B", "home_score": 1, "away_score": 0}
    rows = [{"day": at, **defaults, **row} for at, row in enumerate(rows)]
    frame = pl.DataFrame(rows, infer_schema_length=None, strict=False)
    frame = frame.with_columns(kickoff=pl.Series([START + timedelta(d) for d in frame["day"]]))
    own = [name for name in ("ph", "pd", "pa", "rh", "ra") if name in frame.columns]
    named = CORE + [name for name in ("neutral", "status", "league") if name in frame.columns]
    return {
        "use": "table",
        "path": frame.drop("day"),
        "columns": {name: name for name in named},
        "odds": list(odds),
        "sport": "football",
        "screen": False,
        **options,
        "pre_match": own + options.get("pre_match", []),
    }


def games(*results, **options):
    """Matches from (home, away, home score, away score), a day apart."""
    return fairline.load(table([dict(zip(CORE[1:], r, strict=True)) for r in results], **options))


def backtest(data, model, staking=None, **betting):
    strategy = {"model": model, "staking": staking or {"use": "flat", "stake": 100, "min_edge": -9}}
    return fairline.run(
        {
            "data": data,
            "walk": {"test_from": START},
            "betting": {"bankroll": 10_000, **betting},
            "strategies": {"only": strategy},
        }
    )


def simulated(first=2018, last=2021, **options):
    return {"use": "simulated", "teams": 10, "seasons": {"from": first, "to": last}, **options}


def quotes_used(matches):
    """The quotes on offer at the data's own decisions, and the later closing ones.

    `first`, `second` and `third` are the odds in the order of the market's selections.
    """
    decisions, every, parts = last_looks(matches, matches.decide), pl.lit(True), []
    for name in matches.quoted_markets:
        for closing, (quotes, _, rows) in enumerate(
            [
                on_offer(matches, decisions, name, every),
                at_close(matches, decisions, name, every, "close"),
            ]
        ):
            own = quotes[rows]
            odds = dict(zip(matches.market(name).selections, own.odds.T, strict=True))
            slots = zip(("first", "second", "third"), MARKETS[name].selections, strict=False)
            columns = {"match": own.match.astype(np.int32), "lay": own.lay, "line": own.line}
            columns |= {slot: odds[one] for slot, one in slots if one in odds}
            book = pl.Series(matches.books, dtype=pl.String).gather(own.book)
            frame = pl.DataFrame(columns, nan_to_null=True)
            parts.append(frame.with_columns(book=book, market=pl.lit(name), closing=bool(closing)))
    kinds = {"match": pl.Int32, "book": pl.String, "market": pl.String, "lay": pl.Boolean}
    kinds |= {"closing": pl.Boolean} | dict.fromkeys(
        ("line", "first", "second", "third"), pl.Float64
    )
    found = pl.concat([pl.DataFrame(schema=kinds), *parts], how="diagonal")
    return found.sort(
        "match", "book", pl.col("market").cast(pl.Enum(list(MARKETS))), "lay", "closing", "line"
    )


def wide(forecasts):
    """Result probabilities as [match, (home, draw, away)], or without the draw."""
    result = forecasts.filter(market="result")
    return result["probability"].to_numpy().reshape(-1, result["selection"].n_unique())


def last_decision(matches, model, half_life_days=None, window_days=None):
    """The last decision's forecasts and fixtures, and the history and weights behind them."""
    table = matches.table
    time = table["decided_at"].max()
    fixtures = table.filter(decided_at=time)
    settings = {**model, "half_life_days": half_life_days, "window_days": window_days}
    forecasts = fairline.forecast(matches, settings).filter(decided_at=time)
    history = table.filter(pl.col("known_at") <= time)
    age = (time.date() - history["kickoff"].dt.date()).dt.total_days().to_numpy()
    recent = age <= (window_days or np.inf)
    weights = 0.5 ** (age[recent] / (half_life_days or np.inf))
    return wide(forecasts), fixtures, history.filter(recent), weights
