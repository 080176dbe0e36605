"""A portfolio's summary, verdict and pages."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import fairline
import synthetic
from builders import RESULT, START, simulated, table
from fairline.evidence.claims import with_edge
from fairline.evidence.returns import Returns
from fairline.results.run import Run

ELO = {"model": "elo", "staking": {"use": "kelly"}}
OWN_KEYS = {"members", "correlations", "repeats", "opposite", "max_match", "max_day"}


def summary_of(strategies, /, **portfolio):
    config = {"data": simulated(), "strategies": strategies, "portfolio": portfolio}
    return fairline.run(config).summary


def pooled(results, members, stakes=None):
    """With a portfolio that places every bet of its members, at these multiples of their stakes."""
    weights = dict.fromkeys(members, 1.0) | (stakes or {})
    bets = results.bets.filter(pl.col("strategy").cast(pl.String).is_in(members))
    weight = pl.col("strategy").cast(pl.String).replace_strict(weights)
    bets = bets.with_columns(pl.col("stake", "risked", "profit") * weight)
    settings = {"strategies": members, "weights": weights, "bankroll": 1e5}
    return replace(
        results,
        config=results.config | {"portfolio": settings | {"max_match": None, "max_day": None}},
        portfolio_bets=bets.with_columns(repeat=False, opposite=False),
    )


@pytest.mark.parametrize("strategy", [ELO, {"rule": {"oppose": "favourite"}}])
@pytest.mark.parametrize("copies", [1, 3])
def test_copies_of_a_strategy_are_no_more_money_or_evidence_than_one(strategy, copies):
    summary = summary_of({f"copy{n}": strategy for n in range(copies)})
    own, whole = summary["strategies"]["copy0"], summary["portfolio"]
    assert summary["strategies_tried"] == copies + 1
    for key in whole.keys() - OWN_KEYS - {"skipped"}:
        assert whole[key] == pytest.approx(own[key]), key
    assert whole["repeats"] == (copies - 1) * own["bets_chosen"]
    for pair in whole["correlations"]:
        assert pair["correlation"] == pytest.approx(1)
        assert whole["members"][pair["first"]]["profit_added"] == pytest.approx(0, abs=1e-6)


def test_what_a_member_adds_is_measured_against_a_run_without_it():
    strategies = {"elo": ELO, "goals": ELO | {"model": "poisson"}, "d": {"rule": {"back": "draw"}}}
    whole = summary_of(strategies, max_match=0.02)["portfolio"]
    config = {"data": simulated(), "strategies": strategies}
    rest = fairline.run(config | {"portfolio": {"strategies": ["d", "elo"], "max_match": 0.02}})
    rest, goals = rest.summary["portfolio"], whole["members"]["goals"]
    assert goals["profit_added"] == pytest.approx(whole["profit"] - rest["profit"])
    assert goals["max_drawdown_without"] == pytest.approx(rest["max_drawdown"])
    assert sum(own["profit"] for own in whole["members"].values()) == pytest.approx(whole["profit"])
    assert whole["final_bankroll"] == pytest.approx(1000 + whole["profit"])


def test_the_evidence_holds_all_the_money():
    early = {"model": "poisson", "decide": {"hours_before": 150}}
    strategies = {"elo": ELO, "early": early, "fade": {"rule": {"oppose": "favourite"}}}
    run = fairline.run({"data": simulated(), "strategies": strategies, "portfolio": {}})
    own, returns = run.summary["portfolio"], run.portfolio_evidence.returns
    assert run.portfolio_bets["repeat"].any() and not returns.bets["repeat"].any()
    assert returns.profit.sum() == pytest.approx(own["profit"])


def test_the_worst_drawdown_has_its_dates():
    rows = [{"H": 2.0, "D": 4.0, "A": 4.0, "home_score": goals} for goals in (1, 1, 0, 0, 1)]
    run = fairline.run(
        {
            "data": table(rows, [RESULT]),
            "walk": {"test_from": START},
            "strategies": {"s": {"rule": {"back": "home"}}},
            "portfolio": {},
        }
    )
    days = run.bets["settled_at"].dt.date().cast(pl.String)
    for own in (run.summary["strategies"]["s"], run.summary["portfolio"]):
        assert (own["max_drawdown_from"], own["max_drawdown_to"]) == (days[1], days[3])


def test_a_bet_placed_in_two_parts_is_as_uncertain_as_in_one():
    bets = synthetic.results().bets.filter(outcome="win")
    halves = pl.concat([bets, bets]).with_columns(pl.col("stake", "risked", "profit") / 2)
    assert Returns(halves).roi().error == pytest.approx(Returns(bets).roi().error)


@pytest.fixture(scope="module")
def sharp_pair():
    return synthetic.results({"a": 0.02, "b": 0.03}, weeks=150)


@pytest.mark.parametrize("fault", [{"doubts": ["Bad dates."]}, {"needs_late_results": ["b"]}])
def test_it_inherits_its_members_doubts(sharp_pair, fault):
    sound = pooled(sharp_pair, ["a", "b"])
    assert Run(sound).summary["portfolio"]["verdict"] == "edge" and "portfolio" in with_edge(sound)
    own = Run(replace(sound, manifest=sound.manifest | fault)).summary["portfolio"]
    assert own["verdict"] == "inconclusive" and "doubtful data" in own["reason"]


def test_a_leaking_member_is_not_washed_out_by_a_sound_one(sharp_pair):
    leak = sharp_pair.bets.filter(strategy="b", outcome="win").with_columns(clv=-0.001)
    bets = pl.concat([sharp_pair.bets.filter(strategy="a"), leak])
    own = Run(pooled(replace(sharp_pair, bets=bets), ["a", "b"])).summary["portfolio"]
    assert own["verdict"] == "inconclusive" and "inherits the doubt on b" in own["reason"]


def test_there_is_no_edge_claimed_when_the_money_is_on_the_loser(sharp_pair):
    loser = sharp_pair.bets.filter(strategy="b").gather_every(20).with_columns(clv=-0.02)
    results = replace(sharp_pair, bets=pl.concat([sharp_pair.bets.filter(strategy="a"), loser]))
    assert Run(pooled(results, ["a", "b"])).summary["portfolio"]["verdict"] == "edge"
    own = Run(pooled(results, ["a", "b"], {"a": 0.001})).summary["portfolio"]
    assert own["verdict"] == "inconclusive" and "not at the stakes" in own["reason"]


def test_the_luckiest_of_many_strategies_do_not_pool_to_an_edge():
    names = [f"s{n}" for n in range(80)]
    results = synthetic.results(dict.fromkeys(names, 0.5), closes=False)
    bets, odds = results.bets, results.bets["odds"].to_numpy()
    won = (np.random.default_rng(0).random(len(odds)) < 1 / odds) * 1.0
    bets = bets.with_columns(won=won, lost=1 - won, flat_profit=won * odds - 1)
    bets = bets.with_columns(profit=10 * pl.col("flat_profit"), match=pl.int_range(pl.len()))
    luckiest = bets.group_by("strategy").agg(pl.mean("profit")).top_k(30, by="profit")["strategy"]
    run = Run(pooled(replace(results, bets=bets), luckiest.to_list()))
    assert run.portfolio_evidence.returns.flat_roi().above_zero(len(names) + 1)
    own = run.summary["portfolio"]
    assert own["verdict"] == "inconclusive" and "30 of the 80" in own["reason"]


@pytest.mark.parametrize("min_edge", [0.0, 0.999])
def test_it_is_saved_shown_and_reopened(tmp_path, capsys, min_edge):
    name = "<b>[red]x"
    picky = {"model": "elo", "staking": {"use": "flat", "min_edge": min_edge, "max_odds": 2.5}}
    strategies = {name: picky, "goals": picky | {"model": "poisson"}, "third": picky}
    run = fairline.run({"data": simulated(), "strategies": strategies, "portfolio": {}})
    folder = run.save(tmp_path / "run")
    assert Run.open(folder).summary == run.summary
    assert fairline.run(folder / "config.yaml").summary["portfolio"] == run.summary["portfolio"]
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "What each strategy adds" in page and name not in page
    run.show()
    assert name in capsys.readouterr().out.partition("What each strategy adds")[2]
    comparison = fairline.compare([folder, folder])
    comparison.show()
    assert comparison.summary["strategies_tried"] == 8
    assert "not compared" in capsys.readouterr().out
