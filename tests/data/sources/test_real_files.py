import polars as pl
import pytest

from builders import quotes_used


def assert_contract(matches):
    table, quotes = matches.table, quotes_used(matches)
    assert table["match"].to_list() == list(range(len(table)))
    assert table["kickoff"].is_sorted()
    assert (
        (table["decided_at"] <= table["kickoff"]) & (table["kickoff"] < table["known_at"])
    ).all()
    assert table["home_score"].is_not_null().equals(table["status"] == "played")
    assert quotes["match"].is_sorted()
    assert (
        not quotes.select("match", "book", "market", "line", "lay", "closing").is_duplicated().any()
    )


def test_every_football_data_file(real_data, load):
    matches = load("football_data", path=real_data / "soccer/football-data")
    assert_contract(matches)
    assert (len(matches), len(matches.files)) == (196_433, 538)
    listed = {(file[-11:], line) for file, line in matches.problems.select("file", "line").rows()}
    known = {("0607/I2.csv", 9), ("0607/I2.csv", 140), ("2425/G1.csv", 215), ("2526/E0.csv", 122)}
    known |= {
        ("2223/G1.csv", 123),
        ("0405/E1.csv", 477),
        ("0809/EC.csv", 434),
        ("0506/EC.csv", 449),
    }
    assert known <= listed


@pytest.mark.parametrize(
    ("use", "path", "map_name", "count"),
    [
        ("football_data", "soccer/football-data-extra", None, 17_667),
        ("nflverse", "nfl/games.csv", None, 7_263),
        ("nflverse", "nfl/games_1999-2025_complete.csv", None, 7_276),
        ("tennis_data", "other/tennis", None, 14_438),
        ("table", "other/nba", "nba", 19_822),
        ("table", "other/betfair", "betfair-a-league", 991),
        ("table", "nfl/fivethirtyeight/nfl_games.csv", "fivethirtyeight-nfl", 16_810),
    ],
)
def test_other_files(real_data, load, maps, use, path, map_name, count):
    options = {"map": str(maps / f"{map_name}.yaml")} if map_name else {}
    matches = load(use, path=real_data / path, **options)
    assert_contract(matches)
    assert len(matches) == count
    if use == "tennis_data":
        assert matches.table["home_score"].mean() == pytest.approx(0.5, abs=0.015)


def test_understat_joins_all_but_a_few(real_data, load):
    join = {"use": "understat", "path": real_data / "soccer/xg/understat_matches.csv"}
    options = {"leagues": ["E0", "D1", "I1", "SP1", "F1"], "seasons": {"from": 2014}, "join": join}
    matches = load("football_data", path=real_data / "soccer/football-data", **options)
    assert matches.table["home_xg"].null_count() == len(matches.problems.filter(kind="join")) <= 4


def test_the_two_nfl_joins_agree(real_data, load):
    def joined(use, path):
        join = {"use": use, "path": real_data / "nfl" / path}
        return load(
            "nflverse", path=real_data / "nfl", seasons={"from": 2017, "to": 2024}, join=join
        ).table

    espn = joined("espn", "nfl_team_stats_2002-2024.csv")
    weekly = joined("nflverse_weekly", "stats_team_week")
    names = "pass_yards pass_att sacks rush_yards rush_att interceptions fumbles"
    names += " penalty_yards plays yards"
    for name in names.split():
        same = pl.concat(
            [espn[f"{side}_{name}"] == weekly[f"{side}_{name}"] for side in ("home", "away")]
        )
        assert same.fill_null(False).mean() > 0.9, name
