import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import fairline
from builders import OWN_PROBABILITIES, OWN_RATES, RESULT, backtest, simulated, table
from fairline.markets.kinds import MARKETS
from fairline.pricing.lines import Lines

EVEN = {"ph": 0.4, "pd": 0.3, "pa": 0.3}
RATES = {"rh": 1.5, "ra": 1.0}


def flat(stake=100, **more):
    return {"use": "flat", "stake": stake, "min_edge": -9, **more}


def two_way(market, **more):
    sides = ("over", "under") if market == "total" else ("home", "away")
    return {"book": "bookie", "market": market, "line": "L", sides[0]: "X", sides[1]: "Y", **more}


@pytest.mark.parametrize(
    ("market", "selection", "line", "score", "profit", "outcome"),
    [
        ("handicap", "home", -0.25, (1, 1), -50, "half_loss"),
        ("handicap", "away", 0.25, (1, 1), 45, "half_win"),
        ("handicap", "home", -0.75, (2, 1), 45, "half_win"),
        ("handicap", "home", -1, (2, 1), 0, "push"),
        ("handicap", "away", 1.5, (2, 1), 90, "win"),
        ("total", "over", 2.25, (1, 1), -50, "half_loss"),
        ("total", "under", 2.25, (1, 1), 45, "half_win"),
        ("total", "over", 3, (2, 1), 0, "push"),
        ("total", "under", 2.5, (2, 1), -100, "loss"),
    ],
)
def test_lines_settle(market, selection, line, score, profit, outcome):
    quoted = -line if selection == "away" else line
    row = {"home_score": score[0], "away_score": score[1], "L": quoted, "X": 1.9, "Y": 1.9, **RATES}
    run = backtest(
        table([row], [two_way(market)]), OWN_RATES, flat(selections=selection), markets=market
    )
    assert run.bets.select("line", "outcome").rows() == [(line, outcome)]
    assert run.bets["profit"][0] == pytest.approx(profit)


def test_commission_is_inside_the_edge_and_the_profit():
    row = {"ph": 0.562, "pd": 0.238, "pa": 0.2, "H": 1.85, "D": 3.5, "A": 4.5}
    staking = {"use": "flat", "stake": 10}
    [bet] = backtest(
        table([row], [RESULT]), OWN_PROBABILITIES, staking, commission=0.02
    ).bets.to_dicts()
    assert bet["edge"] == pytest.approx(0.030, abs=5e-4)
    assert (bet["profit"], bet["commission"]) == pytest.approx((8.33, 0.17))


@pytest.mark.parametrize(("score", "profit"), [((1, 0), 95), ((0, 0), 23.75), ((0, 1), -150)])
def test_commission_is_on_net_winnings_in_a_market(score, profit):
    class Given:
        def stakes(self, bets, bankroll):
            return [{"home": 100, "draw": 50, "away": 0}[name] for name in bets["selection"]]

    row = {"home_score": score[0], "away_score": score[1], "H": 2.5, "D": 3.5, "A": 3.0, **EVEN}
    staking = {"use": Given, "min_edge": -9}
    run = backtest(table([row], [RESULT]), OWN_PROBABILITIES, staking, commission=0.05)
    assert run.bets["profit"].sum() == pytest.approx(profit)


def test_a_lay_risks_its_liability():
    rows = [{"H": 4.0, "D": 3.5, "A": 2.2, "away_score": away, **EVEN} for away in (0, 2)]
    data = table(rows, [RESULT | {"lay": True}])
    run = backtest(
        data, OWN_PROBABILITIES, flat(10, selections="home"), sides="lay", commission=0.05
    )
    assert run.bets.select("side", "stake", "risked").rows() == [("lay", 10, 30)] * 2
    assert run.bets["profit"].to_list() == pytest.approx([-30, 9.5])
    assert run.bets["edge"][0] == pytest.approx((0.6 * 9.5 - 0.4 * 30) / 30)
    with pytest.raises(fairline.FairlineError, match="no lay prices"):
        backtest(table(rows, [RESULT]), OWN_PROBABILITIES, sides="lay")


def test_a_tie_voids_the_moneyline_and_an_abandoned_match_voids_everything():
    moneyline = {"book": "bookie", "market": "result", "home": "H", "away": "A"}
    row = {"H": 1.9, "A": 1.9, "ph": 0.5, "status": "final"}
    rows = [row | {"home_score": 20, "away_score": 20}, row | {"status": "abandoned"}]
    data = table(rows, [moneyline], sport="american_football")
    bets = backtest(data, {"use": "column", "home": "ph"}).bets
    assert bets.select("outcome", "profit").rows() == [("void", 0)] * 4


def test_the_best_book_is_the_best_after_commission():
    row = {"H": 2.0, "D": 3.4, "A": 4.0, "EH": 2.02, "ED": 3.7, "EA": 4.0, **EVEN}
    exchange = {
        "book": "betfair_exchange",
        "market": "result",
        "home": "EH",
        "draw": "ED",
        "away": "EA",
    }
    data, books = table([row], [RESULT, exchange]), ["betfair_exchange", "bookie"]
    bets = backtest(data, OWN_PROBABILITIES, book=books).bets
    assert bets.select("selection", "book", "commission_rate").rows() == [
        ("away", "bookie", 0),
        ("draw", "betfair_exchange", 0.02),
        ("home", "bookie", 0),
    ]
    terms = {"bookie": {"slippage": 0.1}, "betfair_exchange": {"commission": 0.3, "max_stake": 40}}
    bets = backtest(data, OWN_PROBABILITIES, book=books, books=terms).bets
    assert bets["odds"].to_list() == pytest.approx([3.7, 3.16, 1.9])
    bets = backtest(data, OWN_PROBABILITIES, book=books[0], books=terms).bets
    assert bets["stake"].to_list() == [40] * 3
    run = backtest(data, OWN_PROBABILITIES, book=books, min_stake=101)
    assert run.bets.is_empty()
    assert run.results.skipped.filter(pl.col("reason").str.contains("minimum"))["count"][0] == 3


def test_clv_is_the_return_expected_at_the_fair_close_and_a_close_is_never_bet():
    close = two_way("total", closing=True, over="CX", under="CY")
    row = {"L": 2.5, "X": 2.0, "Y": 1.85, "CX": 1.95, "CY": 1.95, **RATES}
    rows = [row, row | {"CX": None, "CY": None}, row | {"X": None, "Y": None}]
    data = table(rows, [two_way("total"), close])
    run = backtest(data, OWN_RATES, flat(selections="over"), markets="total")
    assert run.bets["clv"].to_list() == [pytest.approx(0), None]
    assert run.summary["strategies"]["only"]["clv_coverage"] == 0.5
    assert (
        run.results.skipped.filter(pl.col("reason").str.contains("no total odds"))["count"][0] == 1
    )


def test_a_moved_line_is_valued_near_the_truth():
    data = simulated(closing_noise=0, early_noise=0.15, exact_odds=True)
    truth = fairline.load(data).table.select("match", "true_home_rate", "true_away_rate")
    bets = backtest(data, "market", flat(1), markets="handicap", book="pinnacle").bets
    moved = bets.filter("line_moved", selection="home").join(truth, on="match").sort("match")
    lines = Lines(
        MARKETS["handicap"],
        moved.with_row_index()["index"].to_numpy().astype(int),
        moved["line"].to_numpy(),
    )
    win, lose = (
        fairline.Goals(moved["true_home_rate"], moved["true_away_rate"]).chances(lines)[:, 0].T
    )
    assert moved.height > 50
    assert moved["clv"].to_numpy() == pytest.approx(
        win * (moved["odds"].to_numpy() - 1) - lose, abs=0.01
    )


def test_the_close_falls_back_match_by_match():
    def closing(book, stem):
        names = {"home": f"{stem}H", "draw": f"{stem}D", "away": f"{stem}A"}
        return {"book": book, "market": "result", "closing": True, **names}

    def priced(*stems):
        return {f"{s}{o}": 2.9 if s in stems else None for s in ("", "P", "E", "V") for o in "HDA"}

    rows = [EVEN | priced("", *stems) for stems in ("PEV", "EV", "V", "")]
    odds = [
        RESULT,
        closing("pinnacle", "P"),
        closing("betfair_exchange", "E"),
        closing("average", "V"),
    ]
    bets = backtest(table(rows, odds), OWN_PROBABILITIES, flat(selections="home")).bets
    assert bets["closing_book"].to_list() == ["pinnacle", "betfair_exchange", "average", None]


def test_stakes_are_locked_until_settlement_and_never_exceed_free_cash():
    row = {"H": 3.0, "D": 3.0, "A": 3.0, "day": 0, "pd": 0.1}
    rows = [row | {"home": f"T{n}", "ph": 0.4 + n / 50, "pa": 0.5 - n / 50} for n in range(10)]
    rows.append(rows[0] | {"day": 1})
    run = backtest(table(rows, [RESULT]), OWN_PROBABILITIES, flat(selections="home"), bankroll=350)
    assert run.bets.select("home", "bankroll").rows() == [
        ("T7", 350),
        ("T8", 350),
        ("T9", 350),
        ("T0", 950),
    ]
    assert run.results.skipped.filter(pl.col("reason").str.contains("free cash"))["count"][0] == 7


def test_filters_and_simple_rules():
    row = {"H": 2.0, "D": 3.5, "A": 5.0, "ph": 0.52, "pd": 0.24, "pa": 0.24}
    data = table([row | {"league": "X"}, row | {"league": "Y"}], [RESULT])

    def bets(**staking):
        placed = backtest(data, OWN_PROBABILITIES, {"use": "flat", "leagues": "X"} | staking).bets
        return dict(placed.select("selection", "stake").iter_rows())

    assert bets() == {"home": 1, "away": 1}
    assert bets(min_edge=0.05) == bets(min_odds=3) == {"away": 1}
    assert bets(max_edge=0.1) == bets(max_odds=3) == bets(selections="home") == {"home": 1}
    assert bets(use="to_win", amount=8) == {"home": 8, "away": 2}
    assert bets(use="fixed_fraction", fraction=0.01) == {"home": 100, "away": 100}


def test_markets_in_another_order_give_the_same_bets():
    markets = list(MARKETS)
    data, staking = simulated(markets=markets, last=2020), {"use": "kelly"}
    one, other = (
        backtest(data, "poisson", staking, markets=m).bets for m in (markets, markets[::-1])
    )
    assert set(one["market"]) == set(markets)
    assert_frame_equal(one, other)


@settings(max_examples=12)
@given(
    st.integers(0, 99),
    st.sampled_from(["flat", "kelly", "fixed_fraction", "to_win", "drawdown"]),
    st.sampled_from([0, 0.05]),
    st.sampled_from([15, 1000]),
)
def test_the_ledger_conserves_money(seed, rule, commission, bankroll):
    account = {
        "book": ["betfair_exchange", "bet365"],
        "sides": ["back", "lay"],
        "bankroll": bankroll,
    }
    account |= {"markets": ["result", "total", "handicap"], "commission": commission}
    bets = backtest(simulated(2019, 2020, seed=seed), "poisson", {"use": rule}, **account).bets
    for (time, free), placed in bets.group_by("decided_at", "bankroll"):
        earlier = bets.filter(pl.col("decided_at") < time)
        change = pl.when(pl.col("settled_at") <= time).then("profit").otherwise(-pl.col("risked"))
        assert free == pytest.approx(bankroll + earlier.select(change.sum()).item(), abs=1e-6)
        assert placed["risked"].sum() <= free + 1e-9
    net = (pl.col("profit") + pl.col("commission")).sum()
    line = pl.when(pl.col("selection") == "away").then(-pl.col("line")).otherwise("line")
    markets = bets.group_by("match", "market", "book", line).agg(pl.sum("commission"), net=net)
    assert markets["commission"].to_numpy() == pytest.approx(
        commission * markets["net"].clip(0).to_numpy()
    )
    assert (bets["profit"] >= -bets["risked"] - 1e-9).all()
