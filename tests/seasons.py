"""Simulated seasons, saved in Football-Data's format."""

from datetime import UTC, datetime
from functools import cache

import polars as pl

import fairline
from builders import quotes_used, simulated

FRIDAY = datetime(2021, 10, 15, tzinfo=UTC)
PRICES = {
    ("result", False): ["PSH", "PSD", "PSA"],
    ("result", True): ["PSCH", "PSCD", "PSCA"],
    ("total", False): ["P>2.5", "P<2.5"],
    ("total", True): ["PC>2.5", "PC<2.5"],
}


@cache
def season_rows():
    matches = fairline.load(simulated(teams=14))
    rows = matches.table.select(
        "match",
        "season",
        day=pl.col("kickoff").dt.date(),
        Div=pl.lit("E0"),
        Date=pl.col("kickoff").dt.strftime("%d/%m/%Y"),
        HomeTeam="home",
        AwayTeam="away",
        FTHG=pl.col("home_score").cast(int),
        FTAG=pl.col("away_score").cast(int),
    )
    for (market, closing), names in PRICES.items():
        quotes = quotes_used(matches).filter(book="pinnacle", market=market, closing=closing)
        odds = dict(zip(names, ("first", "second", "third"), strict=False))
        rows = rows.join(quotes.select("match", **odds), on="match", how="left")
    return rows.drop("match")


def write_rows(rows, folder):
    for (season,), own in rows.group_by("season"):
        path = folder / f"{season % 100}{(season + 1) % 100}" / "E0.csv"
        path.parent.mkdir(parents=True, exist_ok=True)
        own.drop("season", "day").write_csv(path)
    return folder


def football_config(folder, strategies, **more):
    data = {"use": "football_data", "path": str(folder), "leagues": ["E0"]}
    return {"data": data, "strategies": strategies, **more}
