"""Bets on Sportsbook Reviews' real files, against a separate reading of their cells."""

import csv
import re
from collections import defaultdict
from zoneinfo import ZoneInfo

import fastexcel
import pytest

import fairline


def raw_games(folder):
    """By month and day, and final score: each game's two rows, as dicts with the next cell too."""
    games = defaultdict(list)
    for file in folder.iterdir():
        if file.suffix == ".csv":
            head, *rows = csv.reader(file.read_text(encoding="utf-8-sig").splitlines())
        else:
            sheet = fastexcel.read_excel(file).load_sheet(0, header_row=None, dtypes="string")
            head, *rows = sheet.to_polars().rows()
        names = [(name or f"after {head[at - 1]}").replace(" ", "") for at, name in enumerate(head)]
        rows = [dict(zip(names, row, strict=True)) for row in rows if row[0]]
        year = int(re.search(r"\d{4}", file.name)[0]) - (file.name == "nhl_odds_2021.csv")
        for away, home in zip(rows[::2], rows[1::2], strict=True):
            away, home = (home, away) if away["VH"] == "H" else (away, home)
            games[year, int(home["Date"]), home["Final"], away["Final"]].append((home, away))
    return games


def decimal(american):
    price = float(american)
    return 1 + (price / 100 if price > 0 else -100 / price)


def expected(bet, home, away, in_points):
    """The bet's line, odds and profit to one unit."""
    margin, total = (int(home["Final"]) + sign * int(away["Final"]) for sign in (-1, 1))
    side, line = {"home": 1, "over": 1}.get(bet["selection"], -1), None
    if in_points:
        at_home, at_away = (
            0.0 if "p" in r["Open"].lower() else float(r["Open"]) for r in (home, away)
        )
        spread, points = (-at_home, at_away) if at_home < at_away else (at_away, at_home)
        line, odds = points if bet["market"] == "total" else side * spread, decimal(-110)
    elif bet["market"] == "total":
        line, odds = float(home["OpenOU"]), decimal((away if side > 0 else home)["afterOpenOU"])
    else:
        odds = decimal((home if side > 0 else away)["Open"])
    ahead = side * (total - line) if bet["market"] == "total" else side * margin + (line or 0)
    return line, pytest.approx(odds), pytest.approx((odds - 1) * (ahead > 0) - (ahead < 0))


@pytest.mark.parametrize(
    ("league", "games", "markets"),
    [
        ("mlb", 18_196, ["result", "total"]),
        ("nhl", 11_755, ["result", "total"]),
        ("nba", 19_158, ["handicap", "total"]),
    ],
)
def test_bets_agree_with_the_cells(real_data, league, games, markets):
    folder = real_data / "other/sbr" / league
    matches = fairline.load({"use": "table", "path": folder})
    assert len(matches) == games
    config = {"data": matches, "betting": {"markets": markets, "bankroll": 1e6}}
    run = fairline.run(config | {"strategies": {"elo": {"model": "elo"}}})
    game = ["kickoff", "home", "away"]
    scores = matches.table.select(*game, "home_score", "away_score").drop_nulls()
    raw = raw_games(folder)
    for bet in run.bets.join(scores.unique(game, keep="none"), game).sample(200, seed=0).to_dicts():
        day = bet["kickoff"].astimezone(ZoneInfo("America/New_York"))
        score = (str(int(bet[f"{side}_score"])) for side in ("home", "away"))
        found = raw[bet["season"], 100 * day.month + day.day, *score]
        # Another game of that day with the same score may have no line.
        found = [rows for rows in found if len(found) == 1 or rows[0]["Open"] != "NL"]
        readings = [expected(bet, *rows, league == "nba") for rows in found]
        assert (bet["line"], bet["odds"], bet["profit"]) in readings
