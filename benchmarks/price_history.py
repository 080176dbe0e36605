"""A made-up odds feed of any length, laid out as the one in config/line-shopping.yaml."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtr

MAP = Path(__file__).parents[1] / "datasets/maps/odds-api-changes.yaml"
BOOKS = [f"book{number:02}" for number in range(11)]
MARKETS = ["h2h", "spreads", "totals"]
CHANGES_A_MATCH = 720
MATCHES_A_WEEK, TEAMS = 16, 32
SECONDS_WATCHED = 6 * 86_400
SD = 13.3
TIME = "%Y-%m-%dT%H:%M:%SZ"


def matches(count, random):
    weeks = -(-count // MATCHES_A_WEEK)
    sides = np.concatenate([random.permutation(TEAMS) for _ in range(weeks)]).reshape(-1, 2)[:count]
    margin, total = random.normal(2, 6, count), random.normal(45, 4, count)
    lead, points = random.normal(margin, SD), random.normal(total, SD)
    start = pl.datetime(2005, 1, 2, 18, time_zone="UTC")
    return pl.DataFrame(
        {
            "event_id": [random.bytes(16).hex() for _ in range(count)],
            "home_team": [f"Some City Team {team}" for team in sides[:, 0]],
            "away_team": [f"Some City Team {team}" for team in sides[:, 1]],
            "home_score": ((points + lead) / 2).clip(0).round(),
            "away_score": ((points - lead) / 2).clip(0).round(),
            "margin": margin,
            "total": total,
        }
    ).with_columns(commence_time=start + pl.duration(weeks=pl.int_range(count) // MATCHES_A_WEEK))


def american(probability):
    odds = 1 / (1.045 * probability).clip(0.02, 0.98)
    return np.where(odds >= 2, 100 * (odds - 1), -100 / (odds - 1)).round().astype(int)


def changes_of(games, random):
    """Each is one book's new quote in one market, at a second of its own."""
    shape = games.height, CHANGES_A_MATCH
    before = -np.sort(-random.integers(60, SECONDS_WATCHED, shape), axis=1)
    market, book = random.integers(3, size=shape), random.integers(len(BOOKS), size=shape)
    drift = random.normal(0, 0.04, shape)[:, ::-1].cumsum(axis=1)[:, ::-1]
    centre = np.where(
        market == 2, *(games[name].to_numpy()[:, None] for name in ("total", "margin"))
    )
    centre = centre + drift + random.normal(0, 0.3, shape)
    line = np.where(market == 0, 0, (2 * centre).round() / 2)
    first = ndtr((centre - line) / SD).ravel()
    rows = games.select("event_id", "commence_time", "home_team", "away_team")
    seen = pl.col("commence_time") - pl.duration(seconds=pl.Series(before.ravel()))
    return rows[np.arange(games.height).repeat(CHANGES_A_MATCH)].with_columns(
        book=pl.Series(BOOKS).gather(book.ravel()),
        market=pl.Series(MARKETS).gather(market.ravel()),
        seen_at=seen,
        last_update=seen,
        line=pl.Series(np.choose(market, [np.nan, -line, line]).ravel(), nan_to_null=True),
        price_home_or_over=american(first),
        price_away_or_under=american(1 - first),
    )


def write_feed(folder, changes):
    """Write results and so many price changes, and return a config that watches them all."""
    random, folder = np.random.default_rng(0), Path(folder)
    games = matches(-(-changes // CHANGES_A_MATCH), random)
    results = games.select(
        "home_score", "away_score", kickoff="commence_time", home="home_team", away="away_team"
    )
    results.write_csv(folder / "results.csv", datetime_format=TIME)
    with (folder / "changes.csv").open("wb") as file:
        for number, some in enumerate(games.iter_slices(1000)):
            changes_of(some, random).write_csv(
                file, include_header=not number, datetime_format=TIME
            )
    feed = {"path": str(folder / "changes.csv"), "map": str(MAP)}
    data = {"use": "table", "path": str(folder / "results.csv"), "sport": "american_football"}
    watcher = {
        "decide": {"from_hours": 144, "to_hours": 0.5, "delay_minutes": 2},
        "model": {"use": "market", "book": BOOKS},
        "staking": {"use": "flat", "min_edge": 0.01},
    }
    return {
        "data": data | {"quotes": feed},
        "walk": {"test_from": 2004},
        "betting": {"markets": ["result", "total", "handicap"], "book": BOOKS, "bankroll": 1e6},
        "strategies": {"watcher": watcher},
    }
