from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import fairline
from builders import START, backtest, games, last_decision, simulated, table, wide
from fairline.clock.timeline import Timeline
from fairline.markets.sports import SPORTS
from fairline.predictors.base import FEATURES


@pytest.fixture(scope="module")
def league():
    matches = fairline.load(simulated())
    noise = np.random.default_rng(1).normal(size=len(matches))
    x = pl.col("true_home_rate") - pl.col("true_away_rate")
    table = matches.table.with_columns(x=x, z=noise + 2000, huge=x * 1e6, copy=x)
    return replace(matches, table=table, pre_match=frozenset({"x", "z", "huge", "copy"}))


def without_draws(matches):
    table = matches.table.with_columns(pl.col("home_score") + (pl.col("match") % 2 - 0.5))
    return replace(matches, table=table, sport=SPORTS["basketball"])


def design(rows):
    return np.column_stack([np.ones(len(rows)), rows["x"], rows["z"] - 2000])


def rank(rows):
    return np.sign((rows["home_score"] - rows["away_score"]).to_numpy()) + 1


def feature(matches, **settings):
    timeline = Timeline.of(matches)
    return list(FEATURES.build(settings).columns(timeline).values())


def ordered_logit(x, y):
    fit = OrderedModel(y, x, distr="logit").fit(method="bfgs", gtol=1e-10, maxiter=2000, disp=False)
    return fit.model.fit(fit.params, method="newton", disp=False)


UNPENALISED = {"use": "logistic", "features": ["x", "z"], "ridge": 0}


def test_weighted_binary_logistic_agrees_with_statsmodels(league):
    ours, fixtures, history, weights = last_decision(without_draws(league), UNPENALISED, 200, 700)
    fit = sm.GLM(
        rank(history) / 2, design(history), sm.families.Binomial(), var_weights=weights
    ).fit()
    assert ours[:, 0] == pytest.approx(fit.predict(design(fixtures)), abs=1e-6)


def test_ordinal_logistic_agrees_with_statsmodels(league):
    ours, fixtures, history, _ = last_decision(league, UNPENALISED)
    fit = ordered_logit(design(history)[:, 1:], rank(history))
    assert ours == pytest.approx(fit.predict(design(fixtures)[:, 1:])[:, ::-1], abs=1e-6)


def test_multinomial_logistic_agrees_with_statsmodels(league):
    ours, fixtures, history, _ = last_decision(league, UNPENALISED | {"kind": "multinomial"})
    fit = sm.MNLogit(rank(history), design(history)).fit(disp=False)
    assert ours == pytest.approx(fit.predict(design(fixtures))[:, ::-1], abs=1e-6)


def test_logistic_for_a_total_agrees_with_statsmodels_and_prices_only_totals(league):
    model = UNPENALISED | {"target": "total", "half_life_days": None}
    _, fixtures, history, _ = last_decision(league, UNPENALISED)
    over = (history["home_score"] + history["away_score"] > 2.5).to_numpy()
    expected = sm.Logit(over, design(history)).fit(disp=False).predict(design(fixtures))
    ours = fairline.forecast(league, model, markets=["total"]).filter(selection="over")
    assert ours["probability"].tail(len(expected)).to_numpy() == pytest.approx(expected, abs=1e-6)
    with pytest.raises(fairline.FairlineError, match="cannot price the market 'result'"):
        fairline.forecast(league, model)


@pytest.mark.parametrize("draws", [False, True])
def test_bradley_terry_with_a_covariate_agrees_with_statsmodels(league, draws):
    matches = league if draws else without_draws(league)
    model = {"use": "bradley_terry", "ridge": 0, "covariates": ["x"], "covariate_ridge": 0}
    ours, fixtures, history, _ = last_decision(matches, model, None, 1000)
    teams = np.array(sorted(set(history["home"]))[1:])

    def contrasts(rows):
        home, away = (rows[side].to_numpy()[:, None] == teams for side in ("home", "away"))
        return np.column_stack([rows["x"], 1.0 * home - away])

    if draws:
        expected = ordered_logit(contrasts(history), rank(history)).predict(contrasts(fixtures))[
            :, 2
        ]
    else:
        fit = sm.Logit(rank(history) / 2, sm.add_constant(contrasts(history))).fit(disp=False)
        expected = expit(fit.params[0] + contrasts(fixtures) @ fit.params[1:])
    assert ours[:, 0] == pytest.approx(expected, abs=1e-6)


def test_the_sparse_solve_for_many_players_agrees_with_choix():
    import choix

    random = np.random.default_rng(0)
    skill, pairs = random.normal(size=500), random.integers(0, 500, (4000, 2))
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    won = random.random(len(pairs)) < expit(skill[pairs[:, 0]] - skill[pairs[:, 1]])
    rows = [
        {"home": f"P{a}", "away": f"P{b}", "home_score": int(w), "away_score": int(not w)}
        | {"day": n // 100, "neutral": True}
        for n, ((a, b), w) in enumerate(zip(pairs, won, strict=True))
    ]
    matches = fairline.load(table(rows, sport="tennis"))
    ours, fixtures, history, _ = last_decision(matches, {"use": "bradley_terry", "ridge": 2})
    played = history.select("home", "away", "home_score").rows()
    wins = [(int(a[1:]), int(b[1:]))[:: 1 if w else -1] for a, b, w in played]
    strength = choix.opt_pairwise(500, wins, alpha=1.0, tol=1e-10)
    gaps = [
        strength[int(a[1:])] - strength[int(b[1:])]
        for a, b in fixtures.select("home", "away").rows()
    ]
    assert ours[:, 0] == pytest.approx(expit(gaps), abs=1e-6)


def test_units_and_repeats_do_not_change_probabilities(league):
    def forecast(*features):
        return wide(fairline.forecast(league, {"use": "logistic", "features": features}))

    assert forecast("huge") == pytest.approx(forecast("x"), abs=1e-7)
    assert forecast("x", "copy") == pytest.approx(forecast("x"), abs=1e-7)
    rows = [{"x": n % 7, "twin": n % 7, "away_score": n % 3} for n in range(30)]
    run = backtest(
        table(rows, pre_match=["x", "twin"]), {"use": "logistic", "features": ["x", "twin"]}
    )
    assert run.results.skipped["reason"].str.contains("'twin', which is collinear").any()


def test_separated_data_gives_a_finite_shrunk_forecast():
    rows = [{"x": x, "away_score": 2 * (x < 0)} for x in (-2, -1, 1, 2, 2)]
    matches = fairline.load(table(rows, pre_match=["x"], sport="basketball"))
    assert (
        0.5
        < wide(fairline.forecast(matches, {"use": "logistic", "features": "x"}, START))[-1, 0]
        < 0.95
    )


def test_a_post_match_column_is_refused_and_its_lagged_form_named(league):
    with pytest.raises(fairline.FairlineError, match=r"after the match.*use: form, stat: xg"):
        fairline.forecast(league, {"use": "logistic", "features": ["home_xg"]})


def test_form_uses_earlier_matches_only():
    matches = games(("A", "B", 1, 0), ("C", "A", 3, 2), ("A", "B", 9, 0), ("A", "C", 0, 0))
    own = {"use": "form", "measure": "for", "sides": "home"}
    assert feature(matches, **own, window=5)[0][2:].tolist() == [1.5, 4]
    assert feature(matches, **own, window=2)[0][3] == 5.5
    assert feature(matches, **own, half_life_matches=1)[0][3] == pytest.approx(
        (9 + 1 + 0.25) / 1.75
    )
    assert feature(matches, **own | {"measure": "against"}, window=5)[0][3] == 1
    assert [days[3] for days in feature(matches, use="rest", sides="both")] == [1, 2]


@pytest.mark.parametrize(
    "model", ["bradley_terry", "logistic", "dixon_coles", {"use": "elo", "link": "none"}]
)
def test_there_is_no_home_advantage_on_neutral_ground(model):
    rows = [{"home": "AB"[n % 2], "away": "BA"[n % 2], "neutral": False} for n in range(80)]
    rows = [row | {"away_score": (0, 0, 0, 1, 2)[n % 5]} for n, row in enumerate(rows)]
    rows += [{"home": "C", "away": "D", "neutral": True}]
    home, _, away = wide(fairline.forecast(fairline.load(table(rows)), model, START))[-1]
    assert home == pytest.approx(away)


def test_the_market_as_a_feature_is_about_as_good_as_the_market(league):
    market = wide(fairline.forecast(league, "market", 2021))
    fitted = wide(fairline.forecast(league, {"use": "logistic", "features": "market"}, 2021))
    assert np.corrcoef(market[:, 0], fitted[:, 0])[0, 1] > 0.98
