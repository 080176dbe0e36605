"""Several strategies on one bankroll."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from builders import OWN_PROBABILITIES, RESULT, START, simulated, table
from fairline.engine.backtest import Backtest
from fairline.engine.config import Experiment, read_config
from fairline.engine.recording import record
from fairline.engine.workers import Workers, quietly
from fairline.errors import FairlineError
from fairline.experiment import choose
from fairline.markets.sides import sides_of

MATCH = {"H": 2.0, "D": 4.0, "A": 4.0, "ph": 0.6, "pd": 0.2, "pa": 0.2}
OTHER_TEAMS = {"home": "C", "away": "D"}
KELLY = {"model": OWN_PROBABILITIES, "staking": {"use": "kelly", "fraction": 0.5, "max_match": 1}}


class Tenth:
    def stakes(self, bets, bankroll):
        return bankroll / 10 / len(bets)


def backing(selection, stake=100, **more):
    return {"rule": {"back": selection}, "staking": {"use": "flat", "stake": stake}, **more}


def config(strategies, rows=(MATCH,), betting=None, **portfolio):
    return {
        "data": table(rows, [RESULT]),
        "walk": {"test_from": START},
        "betting": betting or {},
        "strategies": strategies,
        "portfolio": portfolio,
    }


def placed(*given, **more):
    bets = fairline.run(config(*given, **more)).portfolio_bets
    return [(name, round(risked, 6)) for name, risked in bets.select("strategy", "risked").rows()]


def test_a_kelly_stake_wanted_twice_is_staked_once():
    assert placed({"a": KELLY, "b": KELLY}) == [("a", pytest.approx(100, rel=1e-4))]


def test_the_larger_weighted_stake_is_the_one_placed():
    strategies = {"a": backing("home", 100), "b": backing("home", 60)}
    assert placed(strategies) == [("a", 100)]
    assert placed(strategies, weights={"a": 0.5}) == [("b", 60)]


def test_a_later_strategy_only_tops_up():
    early = backing("home", 30, decide={"hours_before": 100})
    bets = fairline.run(config({"a": backing("home", 100), "b": early})).portfolio_bets
    assert bets.select("strategy", "risked", "wanted", "cut_by", "repeat").rows() == [
        ("b", 30, 30, None, False),
        ("a", 70, 100, "same_bet", True),
    ]


def test_caps_shrink_bets_struck_together_in_proportion():
    strategies = {"a": backing("home", 60), "b": backing("draw", 20)}
    assert placed(strategies, max_match=0.04) == [("a", 30), ("b", 10)]
    one_day = [MATCH, MATCH | OTHER_TEAMS | {"day": 0}]
    assert placed(strategies, one_day, max_match=0.04, max_day=0.04) == [("a", 15), ("b", 5)] * 2


def test_commission_is_on_the_net_of_all_strategies_and_opposites_are_marked():
    strategies = {"a": backing("home", 100), "b": backing("away", 40), "c": backing("draw", 10)}
    bets = fairline.run(config(strategies, betting={"commission": 0.05})).portfolio_bets
    assert bets["commission"].sum() == pytest.approx(0.05 * (100 - 40 - 10))
    assert bets["opposite"].to_list() == [True, True, False]


def test_bets_on_different_statistics_are_neither_merged_nor_netted():
    strategies = {"a": backing("home"), "b": backing("home", statistic="corners")}
    row = MATCH | {"home_corners": 2, "away_corners": 7}
    data = table([row], [RESULT, RESULT | {"statistic": "corners"}])
    run = fairline.run(config(strategies, betting={"commission": 0.05}) | {"data": data})
    assert run.portfolio_bets["profit"].to_list() == pytest.approx([95, -100])


def test_bets_that_win_together_are_on_one_side():
    def side(market, selection, side="back", opposes=None):
        bet = {"market": market, "selection": selection, "side": side, "opposes": opposes}
        return sides_of(pl.DataFrame([bet | {"match": 0, "statistic": "score"}])).row(0)[2:]

    home = side("result", "home")
    assert home == side("handicap", "home") == side("result", "away", "lay")
    assert home == side("double_chance", "home_or_draw") == side("result", "draw", opposes="away")
    assert side("total", "under") == side("total", "over", "lay") != side("home_total", "under")
    assert side("correct_score", "1-0") != side("correct_score", "2-0")


def with_open_bets(settings, **bet):
    experiment = read_config(settings, Experiment)
    matches, workers = experiment.data.load(), Workers(1)
    backtest = Backtest.of(experiment, matches, np.ones(len(matches), bool))
    usual = {"strategy": "a", "match": 0, "kickoff": matches.table["kickoff"][0], "risked": 200.0}
    usual |= {"statistic": "score", "market": "result", "selection": "home", "side": "back"}
    choices, still_open = choose(experiment, backtest, workers), pl.DataFrame([usual | bet])
    return record(
        experiment, backtest, choices, backtest.tested, workers, quietly, 2200, still_open
    )


def test_open_bets_hold_cash_count_toward_caps_and_are_not_made_again():
    strategies = {"a": backing("home", 500), "b": backing("away", 100)}
    results = with_open_bets(config(strategies, max_match=0.12))
    [bet] = results.portfolio_bets.select("strategy", "risked", "bankroll", "opposite").rows()
    assert bet == ("b", pytest.approx(0.12 * 2000 - 200), 2000, True)
    assert results.portfolio_unplaced["cut_by"].to_list() == ["still_open"]
    elsewhere = with_open_bets(config(strategies, max_day=0.25), match=None)
    assert elsewhere.portfolio_bets["risked"].to_list() == pytest.approx([250, 50])


def test_without_a_portfolio_each_strategy_allows_for_its_own_open_bets():
    results = with_open_bets(config({"a": KELLY, "b": KELLY}) | {"portfolio": None})
    assert results.bets.select("strategy", "bankroll").rows() == [("b", 2200)]
    assert results.skipped["reason"].str.contains("still open").sum() == 1


MEMBERS = {
    "kelly": {"model": "elo", "staking": {"use": "kelly"}},
    "goals": {"model": "poisson", "staking": "kelly", "betting": {"markets": ["result", "total"]}},
    "early": {"model": "elo", "staking": "fixed_fraction", "decide": {"hours_before": 150}},
    "fade": {"rule": {"oppose": "favourite"}, "staking": {"use": "flat", "stake": 9}},
    "grid": {"model": "elo", "grid": {"staking.min_edge": [0.0, 0.1]}},
    "own": {"model": "elo", "staking": {"use": Tenth}},
}


@pytest.mark.parametrize("name", MEMBERS)
def test_a_portfolio_of_one_is_that_strategy(name):
    settings = {"data": simulated(), "betting": {"commission": 0.02}, "portfolio": {}}
    run = fairline.run(settings | {"strategies": {name: MEMBERS[name]}})
    assert run.bets.height > 20
    assert_frame_equal(run.portfolio_bets.select(run.bets.columns), run.bets)


@pytest.mark.parametrize("seed", range(8))
def test_money_is_conserved_and_caps_are_kept(seed):
    random = np.random.default_rng(seed)
    names = random.choice(list(MEMBERS), random.integers(2, 6), replace=False).tolist()
    caps = {"max_match": random.uniform(0.005, 0.1), "max_day": random.uniform(0.02, 0.6)}
    cash, weights = random.choice([30.0, 5000.0]), {name: random.uniform(0.2, 4) for name in names}
    settings = {
        "data": simulated(seed=seed),
        "betting": {"commission": 0.05, "min_stake": random.choice([0.01, 0.5])},
        "strategies": {name: MEMBERS[name] for name in names},
        "portfolio": {"bankroll": cash, "weights": weights, **caps},
    }
    bets = fairline.run(settings).portfolio_bets.with_columns(day=pl.col("kickoff").dt.date())
    assert (bets["risked"] <= bets["wanted"] * (1 + 1e-9)).all()
    for (now,), struck in bets.group_by("struck_at"):
        earlier = bets.filter(pl.col("struck_at") < now)
        change = pl.when(pl.col("settled_at") <= now).then("profit").otherwise(-pl.col("risked"))
        free = cash + earlier.select(change.sum()).item()
        assert struck["bankroll"].to_numpy() == pytest.approx(free)
        assert struck["risked"].sum() <= free * (1 + 1e-9)
        for group in ("match", "day"):
            held = pl.concat([earlier, struck]).join(struck, on=group, how="semi")
            most = held.group_by(group).agg(pl.sum("risked"))["risked"].max()
            assert most <= caps[f"max_{group}"] * free * (1 + 1e-9)
    gross = pl.col("stake") * (pl.col("won") * (pl.col("odds") - 1) - pl.col("lost"))
    markets = bets.group_by("match", "market", "line", "book").agg(gross.sum(), pl.sum("profit"))
    net = markets["stake"].to_numpy()
    assert markets["profit"].to_numpy() == pytest.approx(net - 0.05 * net.clip(0), abs=1e-9)


def test_later_results_change_no_earlier_stake():
    def stakes(last):
        walk, caps = {"test_from": 2019, "test_to": last}, {"max_match": 0.02, "max_day": 0.05}
        settings = {"data": simulated(), "walk": walk, "strategies": MEMBERS, "portfolio": caps}
        return fairline.run(settings).portfolio_bets.filter(pl.col("season") <= 2020)

    assert_frame_equal(stakes(2020), stakes(2021))


@pytest.mark.parametrize(
    ("portfolio", "message"),
    [
        ({"strategies": ["hone"]}, "no strategy 'hone'.*home"),
        ({"strategies": ["home", "home"]}, "listed twice"),
        ({"weights": {"away": 1}}, "weights.away: it is not in the portfolio"),
        ({"weights": {"home": 0}}, "above 0"),
        ({"max_match": 3}, "max_match"),
    ],
)
def test_mistakes_are_named(portfolio, message):
    with pytest.raises(FairlineError, match=message):
        read_config(config({"home": backing("home")}) | {"portfolio": portfolio}, Experiment)
