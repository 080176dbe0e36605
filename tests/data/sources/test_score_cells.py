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
