import itertools
import math

import numpy as np
import pytest
from scipy import optimize, stats

import fairline
from builders import OWN_PROBABILITIES, OWN_RATES, RESULT, backtest, table

FULL = {"use": "kelly", "fraction": 1, "max_match": 1, "min_edge": -9}
EVENS = {"H": 2.0, "D": 4.0, "A": 4.0, "ph": 0.55, "pd": 0.225, "pa": 0.225, "day": 0}
LINES = [
    {"book": "bookie", "market": "total", "line": "TL", "over": "O", "under": "U"},
    {"book": "bookie", "market": "handicap", "line": "HL", "home": "HH", "away": "HA"},
]


def fractions(rows, staking=FULL, **betting):
    bets = backtest(table(rows, [RESULT]), OWN_PROBABILITIES, staking, **betting).bets
    return (bets["risked"] / bets["bankroll"]).to_list()


def together(count):
    return [EVENS | {"home": f"T{n}"} for n in range(count)]


def test_one_bet_with_commission():
    assert fractions([EVENS], FULL | {"min_edge": 0}, commission=0.05) == pytest.approx(
        [0.0763], abs=5e-5
    )


@pytest.mark.parametrize(
    ("commission", "draw_and_home"), [(0, [0.0551, 0.1578]), (0.05, [0.0555, 0.1387])]
)
def test_a_match_is_solved_jointly_with_net_commission(commission, draw_and_home):
    row = {"H": 2.3, "D": 3.5, "A": 3.2, "ph": 0.5, "pd": 0.28, "pa": 0.22}
    assert fractions([row], commission=commission) == pytest.approx(draw_and_home, abs=6e-5)


def test_simultaneous_matches_are_sized_together():
    assert fractions(together(5), FULL | {"min_edge": 0}) == pytest.approx([0.0959] * 5, abs=5e-5)
    assert sum(fractions(together(60), FULL | {"min_edge": 0})) == pytest.approx(0.99, abs=1e-4)


def test_no_stake_depends_on_a_simultaneous_result():
    rows = together(10)
    assert fractions(rows) == fractions([row | {"away_score": 3} for row in rows])


def test_the_default_is_a_quarter_capped_at_five_percent_a_match():
    assert fractions([EVENS], {"use": "kelly"}) == pytest.approx([0.025])
    sure = EVENS | {"ph": 0.6, "pd": 0.38, "pa": 0.02}
    assert sum(fractions([sure], {"use": "kelly"})) == pytest.approx(0.05)


@pytest.mark.parametrize("seed", range(6))
def test_three_markets_of_two_matches_reach_the_optimum_of_brute_force(seed):
    random, commission = np.random.default_rng(seed), 0.05 * (seed % 2)
    prices = {"H": 2.1, "D": 3.5, "A": 3.7, "O": 1.95, "U": 1.95, "HH": 1.85, "HA": 2.05}
    rows = [
        {"home": f"T{n}", "day": 0, "TL": 2.75, "HL": -0.25, **prices}
        | {"rh": random.uniform(1.3, 1.9), "ra": random.uniform(0.9, 1.4)}
        for n in range(2)
    ]
    markets = ["result", "total", "handicap"]
    run = backtest(
        table(rows, [RESULT, *LINES]), OWN_RATES, FULL, markets=markets, commission=commission
    )
    home, away = np.array(list(itertools.product(range(13), repeat=2))).T

    def asian(lead):
        return (np.sign(lead - 0.25) + np.sign(lead + 0.25)) / 2

    total, cover = asian(home + away - 2.75), asian(home - away - 0.25)
    shares = np.array(
        [*(2.0 * (np.sign(home - away) == s) - 1 for s in (1, 0, -1)), total, -total, cover, -cover]
    )
    returns = np.where(shares > 0, shares * (np.array(list(prices.values()))[:, None] - 1), shares)
    masses = [stats.poisson.pmf(home, r["rh"]) * stats.poisson.pmf(away, r["ra"]) for r in rows]

    def growth(stakes):
        nets = np.add.reduceat(stakes.reshape(2, 7, 1) * returns, [0, 3, 5], axis=1)
        first, second = (nets - commission * nets.clip(0)).sum(axis=1)
        return masses[0] @ np.log((1 + first[:, None] + second).clip(1e-9)) @ masses[1]

    best = optimize.minimize(
        lambda x: -growth(x), np.full(14, 0.01), bounds=[(0, 0.4)] * 14, method="SLSQP", tol=1e-12
    )
    names = [("result", s) for s in ("home", "draw", "away")] + [
        ("total", "over"),
        ("total", "under"),
    ]
    names += [("handicap", "home"), ("handicap", "away")]
    ours = np.zeros((2, 7))
    for team, market, selection, stake in run.bets.select(
        "home", "market", "selection", "stake"
    ).rows():
        ours[int(team[1]), names.index((market, selection))] = stake / 10_000
    assert -best.fun > 1e-4
    assert growth(ours.ravel()) >= -best.fun - 1e-6


def test_drawdown_stakes_meet_their_bound_exactly():
    staking = {"use": "drawdown", "fall": 0.3, "chance": 0.1, "max_match": 1}
    [fraction] = fractions([EVENS], staking)
    power = math.log(0.1) / math.log(0.7)
    bound = optimize.brentq(
        lambda f: 0.55 * (1 + f) ** -power + 0.45 * (1 - f) ** -power - 1, 1e-3, 0.1
    )
    assert fraction == pytest.approx(bound, abs=2e-5)


def test_no_crowded_nfl_sunday_goes_without_stakes(shipped):
    config = shipped("nfl") | {"betting": {"markets": ["result", "handicap"], "bankroll": 1e9}}
    rules = {"kelly": {"use": "kelly", "fraction": 0.01}, "flat": {"use": "flat"}}
    config["strategies"] = {name: {"model": "elo", "staking": one} for name, one in rules.items()}
    bets = fairline.run(config).bets
    kelly, flat = (set(bets.filter(strategy=name)["decided_at"]) for name in rules)
    assert kelly == flat
