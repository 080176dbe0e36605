"""Fitting state_space's constants."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import fairline
from builders import START, table, wide


def fickle_league(count=1500, seed=0):
    """Strengths that are far apart and are drawn again every month, unlike the NFL's."""
    random, rows = np.random.default_rng(seed), []
    for at in range(count):
        if at % 60 == 0:
            strength = random.normal(0, 15, 8)
        home, away = random.choice(8, 2, replace=False)
        margin = strength[home] - strength[away]
        scores = {"home_score": round(150 + margin + random.normal(0, 9)), "away_score": 150}
        rows.append({"day": at // 2, "home": f"T{home}", "away": f"T{away}", **scores})
    return fairline.load(table(rows, sport="australian_football"))


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    matches = fickle_league()
    walk = {"test_from": START.replace(year=2022, month=1)}
    config = {"data": matches, "walk": walk, "strategies": {"s": {"model": "state_space"}}}
    file = tmp_path_factory.mktemp("tune") / "own.yaml"
    return config, file, fairline.tune(config, file)


def test_a_league_s_own_constants_forecast_its_later_matches_better(tuned):
    config, file, _ = tuned
    matches, start = config["data"], config["walk"]["test_from"]
    later = matches.table.filter(pl.col("kickoff").dt.date() >= start)
    won = (later["home_score"] > later["away_score"]).to_numpy()
    usual, own = (
        np.mean(
            (wide(fairline.forecast(matches, {"use": "state_space", **more}, start))[:, 0] - won)
            ** 2
        )
        for more in ({}, {"constants": file})
    )
    assert own < usual - 0.01


def test_the_test_period_does_not_reach_the_fit(tuned):
    config, _, constants = tuned
    is_later = pl.col("kickoff").dt.date() >= config["walk"]["test_from"]
    changed = config["data"].table.with_columns(pl.col("home_score") + 30 * is_later)
    assert (
        fairline.tune(config | {"data": replace(config["data"], table=changed)}, jobs=1)
        == constants
    )


def test_constants_cannot_be_tested_on_the_matches_that_they_were_fitted_on(tuned):
    config, file, _ = tuned
    with pytest.raises(fairline.FairlineError, match="fitted on matches up to 2021-12-31"):
        fairline.forecast(config["data"], {"use": "state_space", "constants": file}, 2021)


def test_mistakes_are_named(tuned, tmp_path):
    config, file, _ = tuned
    with pytest.raises(fairline.FairlineError, match="already exists"):
        fairline.tune(config, file)
    with pytest.raises(fairline.FairlineError, match="Start the test later"):
        fairline.tune(config | {"walk": {"test_from": START.replace(month=9)}})
    model = {"use": "state_space", "constants": file}
    later = {"use": "simulated", "seasons": {"from": 2023, "to": 2024}}
    with pytest.raises(fairline.FairlineError, match="fitted on points"):
        fairline.forecast(fairline.load(later), model)
    (tmp_path / "typo.yaml").write_text(file.read_text().replace("form_days", "form_dys"))
    with pytest.raises(fairline.FairlineError, match="Did you mean 'form_days'"):
        fairline.forecast(config["data"], model | {"constants": tmp_path / "typo.yaml"})
