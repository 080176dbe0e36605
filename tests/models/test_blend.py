import numpy as np
import polars as pl
import pytest

import fairline
from builders import OWN_PROBABILITIES, START, games, simulated, table, wide

RATES = ["true_home_rate", "true_away_rate"]
TRUTH = {"use": "column", "home_rate": RATES[0], "away_rate": RATES[1]}
MARKETS = ["result", "total", "handicap"]


def distances(matches, model, reference=TRUTH):
    """For each market, the root mean square gap between two models' probabilities."""
    ours, theirs = (
        fairline.forecast(matches, one, 2019, markets=MARKETS) for one in (model, reference)
    )
    assert ours.height == theirs.height
    squares = ours.with_columns(square=(ours["probability"] - theirs["probability"]) ** 2)
    return np.array([squares.filter(market=market)["square"].mean() ** 0.5 for market in MARKETS])


def league(**options):
    books = {"books": "pinnacle", "pre_match": RATES}
    return fairline.load(simulated(2015, 2021, teams=16, **books, **options))


def test_a_blend_follows_a_model_that_beats_the_price_in_every_market():
    matches = league(early_noise=0.15)
    blend = distances(matches, {"use": "blend", "models": [TRUTH, "bradley_terry"]})
    assert (blend < distances(matches, "market") / 3).all()


@pytest.mark.parametrize(("prices", "within"), [("early", 0.003), ("closing", 0.012)])
def test_a_blend_stays_with_a_price_that_is_right(prices, within):
    matches = league(early_noise=0, closing_noise=0, exact_odds=True, prices=prices)
    assert (distances(matches, {"use": "blend", "models": "elo"}, "market") < within).all()
    assert (distances(matches, "elo", "market") > 0.03).all()


def test_a_blend_prices_only_what_its_models_can():
    with pytest.raises(fairline.FairlineError, match="cannot price the market 'total'"):
        fairline.forecast(league(), {"use": "blend", "models": "bradley_terry"}, markets=["total"])


def test_a_blend_without_prices_says_what_to_do():
    with pytest.raises(fairline.FairlineError, match="price: false"):
        fairline.forecast(games(("A", "B", 1, 0), ("B", "A", 0, 1)), "blend", START)


def test_recalibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    log_odds = random.normal(0, 1, 6000)
    truth, claimed = 1 / (1 + np.exp(-log_odds)), 1 / (1 + np.exp(-2.5 * log_odds - 0.5))
    rows = [
        {"day": at // 20, "home": f"H{at % 20}", "away": f"A{at % 20}", "ph": p, "pa": 1 - p}
        | {"home_score": int(won), "away_score": int(not won)}
        for at, (p, won) in enumerate(zip(claimed, random.random(6000) < truth, strict=True))
    ]
    matches = fairline.load(table(rows, sport="tennis"))
    model = {"use": "recalibrated", "model": OWN_PROBABILITIES | {"draw": None}}
    found = wide(fairline.forecast(matches, model, START))[:, 0]
    given = matches.table["ph"].to_numpy()
    wanted = 1 / (1 + np.exp(-(np.log(given / (1 - given)) - 0.5) / 2.5))
    np.testing.assert_allclose(found[:20], given[:20], atol=1e-5)
    assert np.abs(found - wanted)[-500:].mean() < 0.03 < 0.1 < np.abs(given - wanted).mean()


def test_recalibration_keeps_totals_and_handicaps_coherent():
    model = {"use": "recalibrated", "model": TRUTH}
    assert (distances(league(), model) < 0.04).all()
    forecasts = fairline.forecast(league(), model, markets=MARKETS)
    books = forecasts.group_by("kickoff", "home", "market", pl.col("line").abs())
    np.testing.assert_allclose(books.agg(pl.col("probability").sum())["probability"], 1)
