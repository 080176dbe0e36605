from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

import fairline
from builders import games, simulated, wide
from fairline.clock.timeline import Timeline
from fairline.models.pi_ratings import PiRatings

RATES = ["true_home_rate", "true_away_rate"]
FOREST = {"use": "sklearn.ensemble:RandomForestClassifier", "n_estimators": "5", "max_depth": "3"}


@pytest.fixture(scope="module")
def matches():
    return fairline.load(simulated(pre_match=RATES))


def test_pi_ratings_follow_the_published_rule():
    matches = games(("A", "B", 4, 1), ("B", "A", 0, 0), ("B", "A", 0, 0))
    ratings = PiRatings(rate=0.1, crossover=0.3).forecast(Timeline.of(matches)).details
    first = 0.1 * 3 * np.log10(4)
    expected_lead = -2 * (10 ** (0.3 * first / 3) - 1)
    second = 0.1 * 3 * np.log10(1 - expected_lead)
    assert ratings["home_rating"] == pytest.approx([0, -0.65 * first, 0.65 * (second - first)])


def test_a_classifier_equals_one_fitted_by_hand_on_the_refit_date(matches):
    model = {"use": "sklearn", "classifier": "sklearn.naive_bayes.GaussianNB", "features": RATES}
    last = matches.table["decided_at"].max()
    found = wide(fairline.forecast(matches, model | {"refit_days": 100}).filter(decided_at=last))
    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    past = matches.table.filter(
        pl.col("known_at") <= epoch + timedelta((last - epoch).days // 100 * 100)
    )
    fitted = GaussianNB().fit(
        past[RATES].to_numpy(), (past["away_score"] - past["home_score"]).sign()
    )
    expected = fitted.predict_proba(matches.table.filter(decided_at=last)[RATES].to_numpy())
    np.testing.assert_allclose(found, (expected * len(past) + 1) / (len(past) + 3), atol=1e-6)


def test_a_random_classifier_repeats_under_its_seed(matches):
    model = {"use": "sklearn", "classifier": FOREST, "refit_days": 365}
    first, again, other = (wide(fairline.forecast(matches, model | {"seed": s})) for s in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()
    assert first.min() > 0


def test_a_classifier_can_price_a_total(matches):
    model = {"use": "sklearn", "target": "total", "features": RATES, "refit_days": 365}
    over = fairline.forecast(matches, model, 2021, markets=["total"]).filter(selection="over")
    truth = matches.table.filter(season=2021)[RATES].sum_horizontal()
    assert np.corrcoef(over["probability"], truth)[0, 1] > 0.5


@pytest.mark.parametrize(
    ("classifier", "message"),
    [
        ("forest", "has no 'forest'"),
        ("sklearn.ensemble:Forest", "has no 'Forest'"),
        ("not_installed:Classifier", "not_installed"),
        ("sklearn.preprocessing:StandardScaler", "predict"),
        (FOREST | {"depth": 3}, "no parameter 'depth'"),
        (FOREST | {"max_depth": -3}, "max_depth"),
    ],
)
def test_a_wrong_classifier_is_named(matches, classifier, message):
    with pytest.raises(fairline.FairlineError, match=message):
        fairline.forecast(matches, {"use": "sklearn", "classifier": classifier})
