import pandas as pd
import pytest

from fairline.errors import FairlineError


def test_a_bare_number_is_not_a_draw(table):
    rows = ["2024-03-01,X,Y,,,2", "2024-03-02,X,Y,,,2-0", "2024-03-03,X,Y,,,late"]
    matches = table(*rows, more=",FT", columns={"score": "FT"})
    assert matches.table["away_score"].to_list() == [None, 0, None]
    assert matches.problems.filter(kind="value")["line"].to_list() == [2, 4]


def test_one_column_cannot_hold_both_scores(table):
    with pytest.raises(FairlineError, match=r"away_score.*use `score`"):
        table("2024-03-01,X,Y,1,0", columns={"away_score": "HG"})


def test_a_stray_fraction_is_listed_but_xg_as_goals_is_not(table):
    shifted = table("2024-03-01,X,Y,1,0,2.2", "2024-03-02,X,Y,1,2.2", more=",H", sport="football")
    assert shifted.problems["line"].to_list() == [3]
    assert table("2024-03-01,X,Y,1.9,0.4", sport="football").problems.is_empty()


def test_a_pandas_column_can_mix_numbers_and_words(load):
    days = pd.date_range("2024-03-01", periods=3).date
    scores = {"home_score": [2, "P-P", None], "away_score": [1, "P-P", None]}
    frame = pd.DataFrame({"kickoff": days, "home": "X", "away": "Y", **scores})
    assert load("table", path=frame).table["home_score"].to_list() == [2, None, None]


def scores_of(table, *cells, **options):
    rows = [f"2024-03-{day:02},X,Y,,,{cell}" for day, cell in enumerate(cells, 1)]
    matches = table(*rows, more=",FT", columns={"score": "FT"}, **options)
    return matches.table.select("home_score", "away_score", "status").rows()


@pytest.mark.parametrize(
    ("cells", "read"),
    [
        (["1-0 abn.", "3-0 awd.", "1-0 (abandoned)", "P-P"], (None, None, "void")),
        (["2:1 n.V.", "4:3 n.E.", "2-1 a.p.", "(4) 1-1 (3)", "1-1 (4-3 p)"], (1, 1, "played")),
        (["1-0 (HT)", "19:45", "20:00"], (None, None, "unplayed")),
        (["2-1 (1-0)", "2-1 (HT 1-0)", "2-1 (agg 3-3)", "2-1 FT"], (2, 1, "played")),
    ],
)
def test_the_mark_beside_a_score_counts(table, cells, read):
    assert set(scores_of(table, "3:0", *cells, sport="football")[1:]) == {read}


def test_an_unknown_mark_is_asked_about(table):
    with pytest.raises(FairlineError, match="has a mark that fairline does not know"):
        scores_of(table, "2-1 xyz.")
    assert scores_of(table, "2-1 xyz.", played="xyz.") == [(2, 1, "played")]


def test_a_handball_score_is_not_a_time(table):
    assert scores_of(table, "31:28", "19:25")[1] == (19, 25, "played")


def test_goals_and_behinds_need_their_points(table):
    matches = table("2024-03-01,X,Y,12.10 (82),13.2.80", sport="australian_football")
    assert matches.table.select("home_score", "away_score").row(0) == (82, 80)
    with pytest.raises(FairlineError, match="goals and behinds"):
        table("2024-03-01,X,Y,12.10,13.2")


def test_an_overtime_column_may_deny_it_or_count_periods(table):
    def in_regulation(*cells):
        rows = [f"2024-03-{day:02},X,Y,3,2,{cell}" for day, cell in enumerate(cells, 1)]
        matches = table(*rows, more=",OT", columns={"overtime": "OT"}, sport="ice_hockey")
        return matches.table["home_regulation_score"].to_list()

    assert in_regulation("No OT", "REG", "0", "", "OTL", "1", "2") == [3] * 4 + [2] * 3
    with pytest.raises(FairlineError, match="may count all the periods"):
        in_regulation("3", "3", "4")
    with pytest.raises(FairlineError, match="does not say if there was overtime"):
        in_regulation("OT", "late")
