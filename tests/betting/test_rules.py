"""Rules with no model, and `where`."""

import polars as pl
import pytest

import fairline
from builders import OWN_PROBABILITIES, RESULT, START, simulated, table
from fairline.evidence.claims import has_model

PRICES = {"H": 2.0, "D": 3.0, "A": 6.0}
LAYS = {**RESULT, "lay": True, "home": "LH", "draw": "LD", "away": "LA"}


def run_rule(rule, rows=(PRICES,), odds=(RESULT,), **strategy):
    strategies = {"rule": {"rule": rule, **strategy}}
    return fairline.run(
        {"data": table(rows, odds), "walk": {"test_from": START}, "strategies": strategies}
    )


@pytest.mark.parametrize(
    ("back", "selections"),
    [
        ("draw", ["draw"]),
        ("Favorite", ["home"]),
        ("underdog", ["away"]),
        ("team", ["away", "home"]),
    ],
)
def test_what_a_rule_backs(back, selections):
    assert sorted(run_rule({"back": back}).bets["selection"]) == selections


def test_with_equal_prices_there_is_no_favourite():
    assert run_rule({"back": "favourite"}, [{"H": 2.8, "D": 3.2, "A": 2.8}]).bets.is_empty()


@pytest.mark.parametrize(("score", "profit"), [((1, 0), -3), ((1, 1), 3), ((0, 1), 3)])
def test_to_oppose_backs_the_rest_to_equal_returns_and_is_one_bet(score, profit):
    row = PRICES | dict(zip(("home_score", "away_score"), score, strict=True))
    run = run_rule({"oppose": "home"}, [row], staking={"use": "flat", "stake": 3})
    assert dict(run.bets["selection", "stake"].rows()) == pytest.approx({"draw": 2, "away": 1})
    own = run.summary["strategies"]["rule"]
    assert (own["bets_chosen"], own["profit"], own["flat_roi"]) == pytest.approx(
        (1, profit, profit / 3)
    )


def test_to_oppose_lays_where_the_book_has_lay_prices():
    row = PRICES | {"LH": 2.1, "LD": 3.1, "LA": 6.4}
    bets = run_rule({"oppose": "favourite"}, [row], [RESULT, LAYS]).bets
    assert bets["selection", "side", "odds"].rows() == [("home", "lay", 2.1)]
    assert bets["profit"].item() == pytest.approx(-1.1)


def test_a_condition_is_about_the_side_that_is_opposed():
    run = run_rule({"oppose": "team", "where": "team_streak >= 2 AND odds = 2"}, [PRICES] * 9)
    facts = fairline.features(fairline.load(table([PRICES] * 9, [RESULT])))
    assert set(run.bets["opposes"]) == {"home"}
    assert run.bets["kickoff"].unique().len() == (facts["home_streak"] >= 2).sum() > 0


def test_a_rule_has_no_log_loss_and_is_set_beside_the_blind_bet():
    rows = [PRICES | {"home_score": at % 2} for at in range(8)]
    own = run_rule({"back": "home", "where": "home_played > 0"}, rows).summary["strategies"]["rule"]
    assert own["log_loss"] is None
    assert own["bets"] < own["blind"]["bets"] == 8
    assert own["blind"]["flat_roi"] == pytest.approx(0)


@pytest.mark.parametrize(
    ("rule", "strategy", "message"),
    [
        ({"back": "draw"}, {"staking": "kelly"}, "a rule has no forecast"),
        ({"back": "draw"}, {"model": "elo"}, "not both"),
        ({"back": "drew"}, {}, "Did you mean 'draw'"),
        ({"back": "draw", "oppose": "home"}, {}, "one of `back` and `oppose`"),
        ({"back": "draw", "where": "edge > 0"}, {}, "no `edge`"),
        ({"back": "draw", "where": "home_score > 0"}, {}, "after the match.*home_recent_score"),
        ({"back": "team", "where": "team_score > 0"}, {}, "after the match.*team_recent_score"),
        ({"back": "draw", "where": "closing_home > 0"}, {}, "not known until kick-off"),
        ({"back": "team", "where": "team_streek > 0"}, {}, "team_streak"),
        ({"back": "draw", "where": "odds + 1"}, {}, "not true or false"),
        ({"back": "draw", "where": "odds > AVG(odds)"}, {}, "where"),
        ({"back": "draw", "where": "odds >"}, {}, "where"),
    ],
)
def test_mistakes_are_named(rule, strategy, message):
    with pytest.raises(fairline.FairlineError, match=message):
        run_rule(rule, **strategy)


def test_a_filter_keeps_just_the_model_s_bets_that_pass():
    where = "odds < 4 AND edge > 0.02 AND selection <> 'draw' AND home_played >= 6"
    strategies = {
        "all": {"model": "elo"},
        "some": {"model": "elo", "staking": {"use": "flat", "where": where}},
    }
    matches = fairline.load(simulated())
    bets = fairline.run({"data": matches, "strategies": strategies}).bets
    played = fairline.features(matches)["home_played"]
    every = bets.filter(strategy="all")
    expected = every.filter(
        pl.col("odds") < 4,
        pl.col("edge") > 0.02,
        pl.col("selection") != "draw",
        played.gather(every["match"]) >= 6,
    )
    key = ["match", "selection", "odds"]
    assert expected.height > 20
    assert bets.filter(strategy="some")[key].equals(expected[key])


def test_a_filter_cannot_read_a_result():
    rows = [PRICES | {"ph": 0.6, "pd": 0.2, "pa": 0.2}]
    strategy = {"model": OWN_PROBABILITIES, "staking": {"use": "flat", "where": "away_score = 0"}}
    config = {"data": table(rows, [RESULT]), "walk": {"test_from": START}}
    with pytest.raises(fairline.FairlineError, match="after the match"):
        fairline.run(config | {"strategies": {"s": strategy}})


@pytest.mark.parametrize("verb", ["back", "oppose"])
def test_each_point_of_a_grid_is_the_plain_rule_and_all_are_counted(verb, monkeypatch, tmp_path):
    monkeypatch.setattr("fairline.search.trials.MOST_POINTS_AT_ONCE", 2)
    rule = {verb: "team", "where": "team_streak >= run AND odds < top"}
    grid = {"rule.values.run": list(range(-3, 4)), "rule.values.top": [2, 3, 4, 9]}
    strategies = {
        "grid": {"rule": rule | {"values": {"run": 0, "top": 2}}, "grid": grid},
        "plain": {"rule": rule | {"values": {"run": 2, "top": 4}}},
    }
    run = fairline.run({"data": simulated(), "strategies": strategies})
    trial = run.trials.filter(pl.col("rule.values.run") == 2, pl.col("rule.values.top") == 4)
    plain, keys = run.summary["strategies"]["plain"], ["profit", "flat_roi", "clv"]
    assert trial["bets"].item() == plain["bets_chosen"]
    assert trial[keys].row(0) == pytest.approx([plain[key] for key in keys])
    assert run.summary["strategies"]["grid"]["search"]["trials"] == 28
    assert fairline.Run.open(run.save(tmp_path / "run")).summary == run.summary


def test_a_rule_that_watches_bets_each_selection_once():
    strategy = {"rule": {"back": "draw"}, "decide": {"from_hours": 48, "to_hours": 1}}
    stamped = [PRICES | {"at": "2020-07-30 12:00"}, PRICES | {"day": 0, "at": "2020-07-31 12:00"}]
    data = table(stamped, [RESULT | {"time": "at"}])
    config = {"data": data, "walk": {"test_from": START}, "strategies": {"s": strategy}}
    assert fairline.run(config).bets["selection", "odds"].rows() == [("draw", 3.0)]


def test_in_a_window_the_fair_prices_are_those_of_the_moment():
    later = {"day": 0, "at": "2020-07-31 12:00", "H": 6.0, "D": 3.0, "A": 2.0}
    data = table([PRICES | {"at": "2020-07-29 12:00"}, later], [RESULT | {"time": "at"}])
    rule = {"back": "away", "where": "market_away > 0.4"}
    strategy = {"rule": rule, "decide": {"from_hours": 48, "to_hours": 1}}
    config = {"data": data, "walk": {"test_from": START}, "strategies": {"s": strategy}}
    assert fairline.run(config).bets["odds"].to_list() == [2.0]


def test_an_account_that_only_backs_opposes_without_laying():
    row = PRICES | {"LH": 2.1, "LD": 3.1, "LA": 6.4}
    run = run_rule({"oppose": "home"}, [row], [RESULT, LAYS], betting={"sides": "back"})
    assert run.bets["side"].to_list() == ["back", "back"]


def test_a_day_can_be_named():
    rows = [PRICES] * 5
    assert (
        run_rule({"back": "draw", "where": "kickoff >= DATE '2020-08-04'"}, rows).bets.height == 2
    )


def test_a_label_that_holds_the_result_gets_no_edge_and_fails_the_audit():
    rows = [
        PRICES | {"home_score": at % 2, "tag": "sunny" if at % 2 else "wet"} for at in range(400)
    ]
    config = {"data": table(rows, [RESULT], pre_match=["tag"]), "walk": {"test_from": START}}
    config["strategies"] = {"s": {"rule": {"back": "home", "where": "tag = 'sunny'"}}}
    own = fairline.run(config).summary["strategies"]["s"]
    assert own["verdict"] == "inconclusive"
    assert "beyond any known edge" in own["reason"]
    assert "beyond any known edge" in str(fairline.audit(config, samples=1).leaks)


def test_a_model_behind_a_filter_is_judged_as_the_model_is():
    plain = {"use": "flat", "selections": "home"}
    behind = plain | {"min_edge": -0.9, "where": "odds * f_home > 1"}
    strategies = {"a": {"model": "poisson", "staking": plain}}
    strategies["b"] = {"model": "market", "staking": behind}
    features = {"f": {"use": "model", "model": "poisson"}}
    run = fairline.run({"data": simulated(), "features": features, "strategies": strategies})
    assert has_model(run.results, "b")
    first, second = run.summary["strategies"].values()
    assert first["reason"] == second["reason"]
