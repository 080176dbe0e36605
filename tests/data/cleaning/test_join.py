import pytest

from fairline.errors import FairlineError

MATCHES = ["2024-03-01,Man City,Y,1,0", "2024-03-08,Y,Leedz,1,0", "2024-03-15,Y,Man City,1,0"]


def test_a_preset_joins_by_alias_and_near_date_and_never_guesses(table, write):
    rows = [
        "2024-03-02 12:00:00,Manchester City,Y,1.9,0.4",
        "2024-03-08,Y,Leeds,1,1",
        "2024-03-25,Y,Man City,1,1",
    ]
    path = write("xg.csv", "datetime,home,away,home_xg,away_xg", *rows)
    matches = table(*MATCHES, join=[{"use": "understat", "path": path}])
    assert matches.table.select("home_xg", "away_xg").rows() == [(1.9, 0.4), *[(None, None)] * 2]
    assert not matches.pre_match
    failed = matches.problems.filter(kind="join")
    assert failed["line"].drop_nulls().to_list() == [3, 4]
    assert "'Leedz'. If it is 'Leeds', add an alias." in failed["detail"]


@pytest.fixture
def joined(table, write):
    def joined(matches, rows, **options):
        path = write("more.csv", "day,home,away,h,a", *rows)
        join = {"path": path, "date": "day", "statistics": {"xg": ["h", "a"]}}
        return table(*matches, join=join, **options)

    return joined


def test_one_row_serves_one_match(joined):
    series = [f"2024-03-0{day},X,Y,1,0" for day in (1, 2, 5)]
    rows = ["2024-03-02,X,Y,2,2", "2024-03-04,X,Y,4,4", "2024-03-06,X,Y,6,6"]
    matches = joined(series, rows)
    assert matches.table["home_xg"].to_list() == [None, 2, None]
    assert "several rows could be the match" in matches.problems["reason"]


def test_only_neutral_matches_join_the_other_way_round(joined):
    rows = ["2024-03-01,Y,X,1,2", "2024-03-09,Y,X,1,2"]
    matches = ["2024-03-01,X,Y,1,0,yes", "2024-03-09,X,Y,1,0,no"]
    found = joined(matches, rows, more=",N", columns={"neutral": "N"})
    assert found.table["home_xg"].to_list() == [2, None]


def test_a_join_that_finds_nothing_is_refused(joined):
    with pytest.raises(FairlineError, match=r"no row joins.*aliases"):
        joined(MATCHES, ["2024-03-01,P,Q,1,2"])


def test_a_row_for_each_team(table, write):
    path = write(
        "teams.csv", "year,who,against,yards", "2023,Y,Man City,200", "2023.0,Man City,Y,300"
    )
    join = {"path": path, "team": "who", "opponent": "against", "keys": {"season": "year"}}
    matches = table(MATCHES[0], join=join | {"statistics": {"yards": "yards"}})
    assert matches.table.select("home_yards", "away_yards").row(0) == (300, 200)


def test_forecasts_join_as_pre_match_from_played_rows_only(table, write):
    rows = ["2024-03-01,Man City,Y,0.5,0.2,0.3,1", "2024-03-15,Y,Man City,0.5,0.2,0.3,"]
    path = write("spi.csv", "date,team1,team2,prob1,prob2,probtie,score1", *rows)
    matches = table(*MATCHES, join=[{"use": "spi", "path": path}])
    assert matches.table["spi_draw"].to_list() == [0.3, None, None]
    assert matches.pre_match == {"spi_home", "spi_draw", "spi_away"}
