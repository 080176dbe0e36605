from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import optimize, special, stats

import fairline
from builders import START, games, last_decision, simulated, table, wide
from fairline.clock.timeline import Timeline
from fairline.models.base import MODELS

GOAL_MODELS = ["poisson", "dixon_coles", "bivariate_poisson", "negative_binomial"]


def log_pmf(variant, x, y, home_rate, away_rate, shape):
    if variant == "negative_binomial":
        size = np.exp(-shape)
        return sum(
            stats.nbinom.logpmf(k, size, size / (size + r))
            for k, r in ((x, home_rate), (y, away_rate))
        )
    if variant == "bivariate_poisson":
        pmf = stats.poisson.pmf
        return np.log(
            sum(
                pmf(x - k, home_rate) * pmf(y - k, away_rate) * pmf(k, np.exp(shape))
                for k in range(9)
            )
        )
    plain = special.xlogy(x, home_rate) + special.xlogy(y, away_rate) - home_rate - away_rate
    cases = [(x == 0) & (y == 0), (x == 0) & (y == 1), (x == 1) & (y == 0), (x == 1) & (y == 1)]
    tau = 1 + shape * np.select(cases, [-home_rate * away_rate, home_rate, away_rate, -1])
    plain -= special.gammaln(x + 1) + special.gammaln(y + 1)
    return plain + (np.log(tau.clip(1e-9)) if variant == "dixon_coles" else 0)


@pytest.mark.parametrize("variant", GOAL_MODELS)
def test_a_warm_refit_is_the_optimum_of_the_stated_objective(variant):
    matches = fairline.load(simulated(teams=8))
    every_ninth = (pl.col("match") % 9 == 0).alias("neutral")
    matches = fairline.Matches(**vars(matches) | {"table": matches.table.with_columns(every_ninth)})
    ours, fixtures, history, weights = last_decision(
        matches, {"use": variant, "ridge": 2}, 300, 800
    )
    teams = sorted({*history["home"], *history["away"]})

    def rates(theta, rows):
        attack, defence = theta[3:].reshape(2, -1)
        home, away = (np.searchsorted(teams, rows[side].to_list()) for side in ("home", "away"))
        lift = theta[1] / 2 * (~rows["neutral"]).to_numpy()
        return np.exp(
            theta[0]
            + np.array([lift + attack[home] - defence[away], attack[away] - defence[home] - lift])
        )

    def loss(theta):
        scores = history["home_score"].to_numpy(), history["away_score"].to_numpy()
        on_shape = 0 if variant == "dixon_coles" else (theta[2] + 3.5) ** 2 / 2
        return (
            -weights @ log_pmf(variant, *scores, *rates(theta, history), theta[2])
            + theta[3:] @ theta[3:]
            + on_shape
        )

    theta = optimize.minimize(loss, np.zeros(3 + 2 * len(teams)), method="L-BFGS-B", tol=1e-14).x
    x, y = np.indices((16, 16)).reshape(2, -1, 1)
    mass = np.exp(log_pmf(variant, x, y, *rates(theta, fixtures), theta[2]))
    expected = np.array([(mass * won).sum(axis=0) for won in (x > y, x == y, x < y)]).T
    assert ours == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize("model", [*GOAL_MODELS, "bradley_terry", "elo", "logistic", "linear"])
def test_a_cold_start_gives_the_same_forecasts_as_a_long_walk(model):
    matches = fairline.load(simulated(2012, 2021, divisions=2))
    late = fairline.forecast(matches, model, test_from="2021-10-01")
    whole = fairline.forecast(matches, model, test_from=2012)
    assert wide(late) == pytest.approx(wide(whole.tail(late.height)), abs=3e-7)


@pytest.mark.parametrize("model", [*GOAL_MODELS, "bradley_terry", "elo", "logistic"])
def test_perfect_records_give_shrunk_forecasts(model):
    results = [
        ("A", "B", 3, 0),
        ("B", "C", 2, 0),
        ("A", "C", 4, 0),
        ("C", "A", 0, 1),
        ("A", "C", 0, 0),
    ]
    last = wide(fairline.forecast(games(*results), model, START))[-1]
    assert last[0] > last[2]
    assert 0.005 < last.min() < last.max() < 0.95


@pytest.mark.parametrize("model", ["dixon_coles", "bradley_terry", "elo", "logistic"])
def test_a_new_team_gets_a_sane_price_before_and_after_a_heavy_defeat(model):
    table = fairline.load(simulated(teams=20)).table
    rows = table.select("home", "away", "home_score", "away_score").rows()
    middling = (
        table.group_by("home").agg(pl.mean("home_score")).sort("home_score", "home")["home"][12]
    )
    rows += [("New", middling, 0, 6), ("New", middling, 0, 0)]
    first, second = wide(fairline.forecast(games(*rows), model, START))[-2:, 0]
    assert 0.07 < second < first < 0.5


def test_a_match_of_weight_two_is_that_match_twice():
    rows = (
        fairline.load(simulated(teams=6))
        .table.select("home", "away", "home_score", "away_score")
        .to_dicts()
    )
    old, new, last = rows[:60], rows[60:-1], rows[-1] | {"day": 101}

    def forecast(rows, half_life, ridge):
        data = table([*({"id": n} | row for n, row in enumerate(rows)), last | {"id": -1}])
        data["columns"]["id"] = "id"
        model = {"use": "dixon_coles", "half_life_days": half_life, "ridge": ridge}
        return wide(fairline.forecast(fairline.load(data), model, START))[-1]

    dated = [row | {"day": 0} for row in old] + [row | {"day": 100} for row in new]
    doubled = forecast([row | {"day": 0} for row in old + new + new], None, 1)
    assert forecast(dated, 100, 0.5 ** (101 / 100)) == pytest.approx(doubled, abs=1e-6)


def test_fractional_goals_are_not_truncated():
    matches = games(*[("A", "B", 1.9, 1.9), ("B", "A", 1.9, 1.9)] * 40)
    over = fairline.forecast(matches, "poisson", START, markets=["total"])["probability"][-2]
    assert over == pytest.approx(stats.poisson.sf(2, 3.8), abs=1e-6)
    with pytest.raises(fairline.FairlineError, match="whole goals"):
        fairline.forecast(matches, "negative_binomial", START)


def test_one_strength_ties_attack_to_defence():
    matches = fairline.load(simulated())
    model = MODELS.build({"use": "poisson", "strengths": 1})
    details = model.forecast(Timeline.of(matches)).details
    for side in ("home", "away"):
        attack, defence = details[f"{side}_attack"][-50:], details[f"{side}_defence"][-50:]
        assert attack == pytest.approx(defence, abs=1e-5) and attack.std() > 0.05


def test_dixon_coles_agrees_with_penaltyblog(real_data):
    from penaltyblog.models import DixonColesGoalModel

    path, gaps = real_data / "soccer/football-data", []
    for last in (2016, 2020, 2023):
        seasons = {"from": last - 4, "to": last}
        matches = fairline.load(
            {"use": "football_data", "path": path, "leagues": "E0", "seasons": seasons}
        )
        ours, fixtures, history, weights = last_decision(
            matches, {"use": "dixon_coles", "ridge": 0.01}, 380, 1095
        )
        columns = (
            history[name].to_numpy(writable=True)
            for name in ("home_score", "away_score", "home", "away")
        )
        peer = DixonColesGoalModel(*columns, weights)
        peer.fit()
        theirs = [
            peer.predict(*teams).home_draw_away for teams in fixtures.select("home", "away").rows()
        ]
        gaps += np.abs(ours - theirs).ravel().tolist()
    assert np.median(gaps) < 0.001


@pytest.mark.parametrize(
    "model",
    [
        {"use": "dixon_coles", "ridge": 0.01},
        {"use": "negative_binomial"},
        {"use": "poisson", "strengths": 1},
    ],
)
def test_part_of_the_hessian_leads_to_the_same_optimum_as_all_of_it(model):
    matches = fairline.load(simulated(2016, 2021, divisions=4, teams=18))
    timeline = Timeline.of(matches, (matches.table["season"] >= 2019).to_numpy())
    # Standard errors need all of it.
    part, whole = (
        MODELS.build(model).forecast(replace(timeline, with_errors=with_errors)).details
        for with_errors in (False, True)
    )
    gaps = [(own["home_rating"] - own["away_rating"])[timeline.wanted] for own in (part, whole)]
    assert gaps[0] == pytest.approx(gaps[1], abs=5e-6)
