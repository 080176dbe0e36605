import json
from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from seasons import FRIDAY, football_config, season_rows, write_rows

STRATEGIES = {
    "goals": {"model": "dixon_coles", "staking": {"use": "flat", "min_edge": 0.02}},
    "tuned": {"model": "elo", "staking": "kelly", "grid": {"model.k": [2, 10, 40]}},
}
BETTING = {"markets": ["result", "total"], "commission": 0.02}
KEY = ["strategy", "kickoff", "home", "market", "line", "selection"]


@pytest.fixture
def weekend(tmp_path):
    """A config whose files stop before a weekend, and that weekend's fixtures."""
    rows, day = season_rows(), pl.col("day")
    folder = write_rows(rows.filter(day < FRIDAY.date()), tmp_path / "data")
    coming = rows.filter(day.is_between(FRIDAY.date(), FRIDAY.date() + timedelta(3)))
    coming.drop("season", "day", "FTHG", "FTAG", "^PS?C.*$").write_csv(tmp_path / "fixtures.csv")
    return football_config(folder, STRATEGIES, betting=BETTING), tmp_path / "fixtures.csv"


def backtest_of_the_weekend(config, folder):
    write_rows(season_rows(), folder / "data")
    run = fairline.run(config)
    return (frame.filter(decided_at=FRIDAY) for frame in (run.forecasts, run.bets))


def test_a_prediction_from_cut_off_files_is_the_backtests_forecast(weekend, tmp_path):
    prediction = fairline.predict(*weekend, bankroll=500)
    forecasts, bets = backtest_of_the_weekend(weekend[0], tmp_path)
    compared = [*KEY, "probability"]
    assert_frame_equal(
        prediction.forecasts.select(compared), forecasts.select(compared), abs_tol=1e-6, rel_tol=0
    )
    shares = [
        frame.filter(strategy="tuned").select(pl.col("stake") / pl.col("bankroll"))
        for frame in (prediction.bets, bets)
    ]
    assert_frame_equal(*shares, abs_tol=1e-6)
    assert set(prediction.bets["bankroll"]) == {500}


def test_the_lowest_price_to_take_has_exactly_the_minimum_edge(weekend):
    prices = fairline.predict(*weekend).forecasts.filter(strategy="goals")
    win = pl.col("probability")
    edge = prices.select(win * (pl.col("min_odds") - 1) * 0.98 - (1 - win)).to_series()
    assert edge.to_numpy() == pytest.approx(0.02)


def test_fixtures_without_prices_get_fair_prices_and_no_bets(weekend, tmp_path):
    pl.read_csv(weekend[1]).drop("^P.*$").write_csv(weekend[1])
    prediction = fairline.predict(*weekend)
    assert prediction.bets.is_empty() and prediction.forecasts.height == 2 * 7 * 5
    assert "No price has an edge" in (prediction.save(tmp_path / "out") / "report.html").read_text()


def test_saved_predictions_settle_as_the_backtest_does(weekend, tmp_path):
    prediction = fairline.predict(*weekend)
    folders = [prediction.save(tmp_path / "saved" / name) for name in ("first", "again")]
    with pytest.raises(fairline.FairlineError, match="no result in the data yet"):
        fairline.settle(folders)
    _, expected = backtest_of_the_weekend(weekend[0], tmp_path)
    with pytest.raises(fairline.FairlineError, match="predicted after kick-off"):
        fairline.settle(folders)
    assert (
        "not a true forward test" in fairline.settle(folders, include_late=True).summary["notes"][0]
    )
    for folder in folders:
        manifest = json.loads((folder / "manifest.json").read_text())
        (folder / "manifest.json").write_text(
            json.dumps(manifest | {"created_at": FRIDAY.isoformat()})
        )
    run = fairline.settle(tmp_path / "saved")
    columns = [*KEY, "odds", "stake", "outcome", "profit", "clv", "edge"]
    assert_frame_equal(
        *(bets.filter(strategy="goals").select(columns) for bets in (run.bets, expected)),
        abs_tol=1e-6,
    )
    assert run.results.skipped["reason"].to_list() == ["already predicted earlier"] * 2
    assert "Forward test" in (run.save(tmp_path / "forward") / "report.html").read_text()


def test_the_page_opens_and_lists_the_prices(weekend, tmp_path, visit):
    page = visit(fairline.predict(*weekend).save(tmp_path / "out") / "report.html")
    prices = page.locator("#fair-prices")
    prices.get_by_role("searchbox").fill("goals under")
    assert prices.locator("tbody tr").count() == 7
