"""config/systems.yaml, against a reading of the raw files that shares none of our code."""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from scipy.optimize import brentq

import fairline

SEASONS = range(2015, 2019)
LEAGUES = ["I1", "I2"]


def raw_matches(folder):
    for year in SEASONS:
        for league in LEAGUES:
            file = folder / f"{year % 100}{(year + 1) % 100}" / f"{league}.csv"
            for row in csv.DictReader(file.read_text(encoding="latin-1").splitlines()):
                if row["FTHG"]:
                    spelling = "%d/%m/%Y" if len(row["Date"]) == 10 else "%d/%m/%y"
                    day = datetime.strptime(row["Date"], spelling).date()
                    yield row | {"day": day, "season": year, "league": league}


def decided_on(day):
    """Football-Data takes its prices on Friday for the weekend, and on Tuesday for midweek."""
    return day - timedelta({1: 0, 2: 1, 3: 2, 4: 0, 5: 1, 6: 2, 0: 3}[day.weekday()])


def fair_over(row):
    implied = [1 / float(row[key]) for key in ("BbAv>2.5", "BbAv<2.5")]
    return implied[0] ** brentq(lambda power: sum(one**power for one in implied) - 1, 0.5, 2)


def picks(rows, row, side):
    """The systems that back or oppose this side of the match."""
    team, other = row[f"{side}Team"], "Away" if side == "Home" else "Home"
    odds, other_odds = (float(row[f"PS{one[0]}"]) for one in (side, other))
    known = [one for one in rows[team] if one["day"] < decided_on(row["day"])]
    season = [one for one in known if one["season"] == row["season"]]
    won = [one["FTR"] == ("H" if one["HomeTeam"] == team else "A") for one in season]
    was_in = {one["league"] for one in rows[team] if one["season"] == row["season"] - 1}
    promoted = was_in == {"I2"} if row["league"] == "I1" else not was_in
    tired = known and 1 <= known[-1]["day"].weekday() <= 3
    systems = {
        "fade-three-wins": won[-3:] == [True] * 3,
        "fade-promoted-early": promoted and len(season) < 6,
        "tired-away-favourites": side == "Away"
        and odds < other_odds
        and tired
        and (row["day"] - known[-1]["day"]).days <= 5,
        "short-favourites": odds < min(1.5, other_odds),
        "longshots": odds > max(6, other_odds),
    }
    return [name for name, holds in systems.items() if holds]


def test_the_systems_bets_are_those_in_the_raw_files(shipped):
    config = shipped("systems")
    config["data"] |= {"leagues": LEAGUES, "seasons": {"from": SEASONS[0], "to": SEASONS[-1]}}
    config["data"]["screen"], config["walk"] = False, {"test_from": SEASONS[1]}
    rows = sorted(raw_matches(Path(config["data"]["path"])), key=lambda row: row["day"])
    of_team = {}
    for row in rows:
        for side in ("HomeTeam", "AwayTeam"):
            of_team.setdefault(row[side], []).append(row)
    expected = {}
    for row in (row for row in rows if row["season"] > SEASONS[0] and row["PSH"]):
        odds = {one: float(row[f"PS{one}"]) for one in "HDA"}
        chosen = [
            (name, side[0]) for side in ("Home", "Away") for name in picks(of_team, row, side)
        ]
        if row["league"] == "I2" and row["BbAv>2.5"] and fair_over(row) < 0.42:
            chosen.append(("serie-b-draws", "D"))
        for name, selection in chosen:
            backed = set("HDA") - {selection} if name.startswith("fade") else {selection}
            paid = (row["FTR"] in backed) / sum(1 / odds[one] for one in backed)
            expected[name, row["day"], row["HomeTeam"], selection] = paid - 1
    found = {}
    for bet in fairline.run(config).bets.rows(named=True):
        selection = (bet["opposes"] or bet["selection"])[0].upper()
        key = bet["strategy"], bet["kickoff"].date(), bet["home"], selection
        found[key] = found.get(key, 0) + bet["profit"]
    assert {key[0] for key in expected} == set(config["strategies"])
    assert found.keys() == expected.keys()
    assert found == pytest.approx(expected)
