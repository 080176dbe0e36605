"""Details, and one match explained."""

import io

import numpy as np
import pytest
from rich.console import Console
from scipy.stats import skellam

import fairline
from builders import simulated


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    strategies = {
        "goals": {"model": "poisson", "staking": "kelly"},
        "form": {"model": {"use": "logistic", "features": ["recent"]}},
        "hot": {"rule": {"back": "team", "where": "team_streak > -9"}},
    }
    features = {"recent": {"use": "form", "stat": "score", "window": 5}}
    made = fairline.run({"data": simulated(), "features": features, "strategies": strategies})
    return fairline.Run.open(made.save(tmp_path_factory.mktemp("reasons") / "run"))


def test_the_saved_rates_give_the_saved_forecast(run):
    details = run.details.filter(strategy="goals")
    home, away = (details.filter(name=f"{side}_rate")["value"] for side in ("home", "away"))
    wins = run.forecasts.filter(strategy="goals", selection="home")["probability"]
    assert np.abs(skellam.sf(0, home, away) - wins.to_numpy()).max() < 1e-5


def test_a_rule_keeps_the_values_that_it_read(run):
    streaks = run.details.filter(strategy="hot", name="home_streak")
    facts = fairline.features(fairline.load(simulated()))["home_streak"]
    assert streaks["value"].to_list() == facts.gather(streaks["match"]).to_list() != []


def test_an_explanation_goes_from_the_rates_to_the_stake(run):
    bet = run.bets.filter(strategy="goals").row(-1, named=True)
    rate = run.details.filter(strategy="goals", match=bet["match"], name="home_rate")["value"][0]
    shown = io.StringIO()
    found = run.explain(f"{bet['away'].upper()} @ {bet['home']}", date=bet["kickoff"].date())
    found.show(Console(file=shown, width=200))
    for figure in (f"{rate:.3g}"[:3], f"{bet['odds']:.2f}", f"{bet['stake']:.2f}", "hot", "form"):
        assert figure in shown.getvalue()


@pytest.mark.parametrize(("match", "message"), [("nobody", "not a match"), ("x y v z", "no one")])
def test_a_match_that_is_not_there_is_named(run, match, message):
    with pytest.raises(fairline.FairlineError, match=message):
        run.explain(match)
