from datetime import UTC, datetime

import polars as pl
import pytest

import fairline
from fairline import FairlineError

DATA = {"use": "simulated", "teams": 6, "seasons": {"from": 2018, "to": 2021}}
AS_OF = datetime(2021, 1, 20, tzinfo=UTC)


def results(rows, **more):
    names = ["kickoff", "home", "away", "home_score", "away_score"]
    frame = (
        rows[names] if isinstance(rows, pl.DataFrame) else pl.DataFrame(rows, names, orient="row")
    )
    return {"use": "table", "path": frame, "columns": {name: name for name in names}, **more}


@pytest.fixture(scope="module")
def matches():
    return fairline.load(DATA)


def test_elo_by_hand():
    data = results([("2024-01-06", "A", "B", 1, 0), ("2024-01-13", "C", "D", 2, 2)])
    model = {"use": "elo", "k": 20, "margin": "none", "home_advantage": 0, "link": "none"}
    rated = fairline.ratings({"data": data, "model": model | {"draw_rate": 0}})
    assert rated.table["rank", "team", "rating", "win_rate", "win_rate_rank"].rows() == [
        (1, "A", 1510, 1, 1),
        (2, "C", 1500, 0.5, 2),
        (2, "D", 1500, 0.5, 2),
        (4, "B", 1490, 0, 4),
    ]
    chance = rated.head_to_head.filter(home="A", away="B")["probability"].item()
    assert chance == pytest.approx(1 / (1 + 10 ** (-20 / 400)))
    assert rated.summary["rankings"][0]["groups"] == [["A", "B"], ["C", "D"]]
    assert "A, B; C, D" in rated._repr_html_()


@pytest.mark.parametrize("model", ["elo", "bradley_terry"])
def test_later_results_move_nothing_and_history_is_as_known(matches, model):
    def rate(table, as_of):
        return fairline.ratings({"data": results(table), "model": model}, as_of)

    known = matches.table.filter(pl.col("known_at") <= AS_OF)
    whole, cut = rate(matches.table, AS_OF), rate(known, AS_OF)
    assert whole.table.equals(cut.table)
    assert whole.head_to_head.equals(cut.head_to_head)
    day = whole.history["date"].unique().sort()[-6]
    then = whole.history.filter(date=day).sort("team")["rating"].to_list()
    assert then == pytest.approx(rate(known, day).table.sort("team")["rating"].to_list(), abs=1e-5)


def test_head_to_head_is_the_forecast_that_a_backtest_makes(matches):
    forecasts = fairline.forecast(matches, "bradley_terry", 2021).filter(selection="home")
    last = forecasts.sort("decided_at").row(-1, named=True)
    rated = fairline.ratings({"data": DATA, "model": "bradley_terry"}, last["decided_at"])
    chance = rated.head_to_head.filter(home=last["home"], away=last["away"])["probability"].item()
    assert chance == pytest.approx(last["probability"], abs=1e-6)
    assert (rated.table["error"] > 0).all()


def test_neutral_ground_takes_away_the_home_advantage():
    config = {"data": DATA, "model": "bradley_terry", "top": 2, "conditions": {"neutral": True}}
    at_home = fairline.ratings(config | {"conditions": {}}).head_to_head["probability"]
    assert (fairline.ratings(config).head_to_head["probability"] < at_home).all()


def test_an_experiment_rates_each_strategy_and_pool_that_it_can():
    strategies = {"mine": {"model": "elo"}, "book": {"model": "market"}}
    config = {"data": DATA | {"countries": 2}, "strategies": strategies}
    rated = fairline.ratings(config)
    assert rated.table.group_by("model", "pool").len()["len"].to_list() == [6, 6]
    assert rated.summary["unrated"] == ["book"]
    with pytest.raises(FairlineError, match="no team is rated by book"):
        fairline.ratings(config, strategy="book")


def test_many_teams_get_a_table_but_only_the_top_a_matrix():
    data = {"use": "simulated", "teams": 30, "divisions": 4, "seasons": 2020, "markets": "result"}
    rated = fairline.ratings({"data": data, "model": "elo", "top": 5})
    assert (rated.table.height, rated.head_to_head.height) == (120, 20)


def test_the_surface_changes_the_head_to_head(shipped):
    config = shipped("ratings/tennis") | {"top": 2}
    clay, hard = (
        fairline.ratings(config | {"conditions": {"surface": s}}) for s in ("Clay", "Hard")
    )
    assert clay.table.equals(hard.table)
    assert clay.head_to_head["probability"][0] < hard.head_to_head["probability"][0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"as_of": "2001-01-01"}, "no result is known by 2001-01-01"),
        ({"as_of": "01/02/2020"}, "not a date"),
        ({"as_of": "2050-01-01", "model": "bradley_terry"}, "no fit as of 2050"),
        ({"leagues": ["S2"]}, "'S2' has no recent match"),
        ({"conditions": {"neutral": "away"}}, "no match has 'away'"),
        ({"conditions": {"home_xg": "2"}}, "not a pre-match column"),
    ],
)
def test_mistakes_are_explained(change, message):
    with pytest.raises(FairlineError, match=message):
        fairline.ratings({"data": DATA, "model": "elo"} | change)
