import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import fairline
from fairline.betting.offers import on_ladder
from fairline.markets.kinds import MARKETS
from fairline.markets.sports import SPORTS
from fairline.pricing.distributions import Goals, Points, Results, Scores
from fairline.pricing.implied import Implied
from fairline.pricing.lines import FairLines, Lines

METHODS = {
    "multiplicative": [0.23316, 0.26466, 0.50218],
    "additive": [0.23103, 0.26321, 0.50576],
    "power": [0.23114, 0.26306, 0.50579],
    "odds_ratio": [0.23200, 0.26364, 0.50435],
    "shin": [0.23157, 0.26357, 0.50485],
}


def chances(distribution, market, line=0.0, draws=True):
    offered = MARKETS[market].as_offered(SPORTS["football" if draws else "american_football"])
    return distribution.chances(Lines(offered, np.array([0]), np.array([float(line)])))[0]


def grid(distribution):
    [(_, home, _, mass)] = distribution.outcomes("score", np.array([0]))
    return mass.reshape(int(home.max()) + 1, -1)


@pytest.mark.parametrize("method", METHODS)
def test_margin_removal_gives_the_worked_values(method):
    fair = fairline.remove_margin(np.array([[4.20, 3.70, 1.95]]), method=method)
    assert fair[0] == pytest.approx(METHODS[method], abs=6e-6)


def test_power_is_the_default():
    assert fairline.remove_margin([4.2, 3.7, 1.95]) == pytest.approx(METHODS["power"], abs=6e-6)


@given(st.lists(st.floats(1.01, 500), min_size=2, max_size=8), st.sampled_from(list(METHODS)))
def test_any_book_gives_probabilities_in_the_order_of_its_prices(odds, method):
    fair = fairline.remove_margin(sorted(odds), method)
    assert fair.sum() == pytest.approx(1)
    assert (fair >= 0).all()
    assert (np.diff(fair) <= 1e-9).all()


def test_books_under_100_percent_are_solved_not_just_rescaled():
    odds = np.array([2.2, 3.9, 4.4])
    powers = np.log(fairline.remove_margin(odds, "power")) / np.log(1 / odds)
    assert powers == pytest.approx(powers[0]) and powers[0] < 1
    two = np.array([1.6, 3.1])
    assert fairline.remove_margin(two, "shin") == pytest.approx(1 / two + (1 - sum(1 / two)) / 2)


def test_additive_stops_at_zero():
    fair = fairline.remove_margin([1.05, 12, 101], "additive")
    assert fair[2] == 0
    assert fair[0] - fair[1] == pytest.approx(1 / 1.05 - 1 / 12)


def test_missing_and_impossible_odds():
    fair = fairline.remove_margin([[2, np.nan], [2, 2]])
    assert np.isnan(fair[0]).all() and fair[1].tolist() == [0.5, 0.5]
    with pytest.raises(fairline.FairlineError, match="above 1"):
        fairline.remove_margin([-110, 150])
    with pytest.raises(fairline.FairlineError, match="Did you mean 'shin'"):
        fairline.remove_margin([2, 2], "shinn")


def test_fair_odds_of_a_quarter_line_allow_for_the_half_refund():
    win, lose = chances(Goals(1.5, 1.0), "total", 2.25)[0]
    assert 1 + lose / win == pytest.approx(1.911, abs=5e-4)
    assert 1 / win == pytest.approx(2.192, abs=5e-4)


def test_goal_markets_agree_with_scipy():
    goals = Goals(1.7, 0.9)
    margin = stats.skellam(1.7, 0.9)
    assert chances(goals, "result")[:, 0] == pytest.approx(
        [margin.sf(0), margin.pmf(0), margin.cdf(-1)]
    )
    assert chances(goals, "handicap", -1)[0] == pytest.approx([margin.sf(1), margin.cdf(0)])
    assert chances(goals, "draw_no_bet")[1] == pytest.approx([margin.cdf(-1), margin.sf(0)])
    assert chances(goals, "double_chance")[1, 0] == pytest.approx(1 - margin.pmf(0))
    both = (1 - np.exp(-1.7)) * (1 - np.exp(-0.9))
    assert chances(goals, "both_teams_to_score")[0, 0] == pytest.approx(both)
    two_one = stats.poisson.pmf(2, 1.7) * stats.poisson.pmf(1, 0.9)
    assert chances(goals, "correct_score")[
        MARKETS["correct_score"].selections.index("2-1"), 0
    ] == pytest.approx(two_one)


def test_high_rates_get_a_grid_that_holds_them():
    assert chances(Goals(28, 25), "total", 55.5)[0, 0] == pytest.approx(stats.poisson.sf(55, 53))


def test_rho_is_bounded_for_each_fixture():
    cells = grid(Goals(3.0, 0.5, rho=-0.4))
    assert cells.min() >= 0
    assert cells.sum(axis=1)[:5] == pytest.approx(stats.poisson.pmf(range(5), 3.0), abs=1e-6)


def test_variants_have_their_moments():
    goals = np.arange(16)
    shared = grid(Goals(1.2, 0.8, shared=0.3))
    assert goals @ shared @ goals - 1.5 * 1.1 == pytest.approx(0.3, abs=1e-6)
    spread = grid(Goals(1.5, 1.0, dispersion=0.2)).sum(axis=1)
    assert spread == pytest.approx(stats.nbinom.pmf(goals, 5, 5 / 6.5), abs=1e-6)
    unsure = grid(Goals(1.5, 1.0, gap_sd=0.4, level_sd=0.1))
    assert goals @ unsure.sum(axis=1) == pytest.approx(1.5, abs=1e-6)
    assert unsure.trace() < grid(Goals(1.5, 1.0)).trace()


def test_points_push_on_whole_lines_and_weigh_key_numbers():
    plain = chances(Points(3.0, 13.0, 45.0, 13.0), "handicap", -3, draws=False)[0]
    assert plain[0] == pytest.approx(plain[1])
    assert 1 - plain.sum() == pytest.approx(stats.norm.pdf(0, scale=13))
    keyed = Points(3.0, 13.0, key_numbers=np.array([[0.0, 1.0, 1.0, 3.0]]))
    assert 1 - chances(keyed, "handicap", -3, draws=False)[0].sum() > 2.5 * (1 - plain.sum())
    assert chances(keyed, "result", draws=False)[0].sum() == pytest.approx(1)


def test_own_grids_and_bad_probabilities():
    assert chances(Scores([[[0.2, 0.1], [0.4, 0.3]]]), "result")[:, 0] == pytest.approx(
        [0.4, 0.5, 0.1]
    )
    with pytest.raises(fairline.FairlineError, match="add up to 1"):
        Results(0.5, 0.4, 0.4)


def test_prices_imply_the_distribution_that_made_them():
    truth = Goals(1.9, 0.9, rho=-0.08)

    def pin(market, line):
        win, lose = chances(truth, market, line)[0]
        return FairLines(np.array([0]), np.array([line]), np.array([win / (win + lose)]))

    pins = {"total": pin("total", 2.5), "handicap": pin("handicap", -1.0)}
    implied = Implied(SPORTS["football"], Results(*chances(truth, "result")[:, 0]), pins)
    win, lose = chances(implied, "handicap", -1)[0]
    assert win / (win + lose) == pytest.approx(pins["handicap"].probability[0], abs=1e-12)
    for market in MARKETS:
        line = {"total": 3.25, "handicap": -0.25, "home_total": 1.5, "away_total": 1}.get(market, 0)
        assert chances(implied, market, line) == pytest.approx(
            chances(truth, market, line), abs=2e-3
        )


def test_the_ladder_never_improves_a_price():
    odds = np.array([1.555, 2.01, 3.07, 4.0, 10.3, 1200])
    assert on_ladder(odds, np.zeros(6, bool)).tolist() == [1.55, 2.0, 3.05, 4.0, 10.0, 1000]
    assert on_ladder(odds[:5], np.ones(5, bool)).tolist() == [1.56, 2.02, 3.1, 4.0, 10.5]
