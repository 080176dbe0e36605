from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import skellam

import fairline
from builders import START, games, simulated, table, wide
from fairline.clock.timeline import Timeline
from fairline.kernels import blocks
from fairline.kernels import state_space as kernel
from fairline.markets.sports import SPORTS
from fairline.models.constants import usual_constants
from fairline.models.elo import Elo
from fairline.models.state_space import StateSpace
from fairline.predictors.key_numbers import key_numbers


def everything(matches, **options):
    return replace(Timeline.of(matches), **options)


def random_games(count, teams, score, seed=0, a_day=1):
    random, rows = np.random.default_rng(seed), []
    for at in range(count):
        home, away = random.choice(teams, 2, replace=False)
        scores = dict(zip(("home_score", "away_score"), score(random, home, away), strict=True))
        rows.append({"day": 2 * (at // a_day), "home": f"T{home}", "away": f"T{away}", **scores})
    return rows


def points(random, home, away):
    return int(random.poisson(22 + home % 6)), int(random.poisson(20 + away % 6))


def test_the_filter_equals_a_gaussian_process_solved_in_one_piece():
    rows = random_games(60, 6, points)
    rules = usual_constants(SPORTS["american_football"]).gap.dynamics("on_scores")
    day = np.array([row["day"] for row in rows], float)
    sides = np.array(
        [[(r["home"] == f"T{t}") - (r["away"] == f"T{t}") for t in range(6)] for r in rows]
    )
    debut = np.array([day[np.flatnonzero(column)[0]] for column in sides.T])
    earlier, apart = np.minimum.outer(day, day), np.abs(np.subtract.outer(day, day))
    covariance = rules.pool_sd**2 + rules.pool_drift**2 * earlier / 365.25
    covariance += rules.league_sd**2 + rules.league_drift**2 * earlier / 365.25
    for column, first in zip(sides.T, debut, strict=True):
        lasting = rules.founder_sd**2 + rules.class_drift**2 * (earlier - first) / 365.25
        form = rules.form_sd**2 * np.exp(-apart / rules.form_days)
        covariance = covariance + np.outer(column, column) * (lasting + form)
    # A debutant is centred on the others' mean. Opening with ties keeps that at the oracle's zero.
    opening = int(debut.max() / 2) + 1
    for row in rows[:opening]:
        row["away_score"] = row["home_score"]
    margin = np.array([row["home_score"] - row["away_score"] for row in rows])
    matches = fairline.load(table(rows, sport="american_football"))
    found = StateSpace().forecast(everything(matches)).details["margin"]
    for at in range(opening + 5, len(rows)):
        weights = np.linalg.solve(covariance[:at, :at] + np.eye(at), covariance[:at, at])
        assert found[at] == pytest.approx(rules.stretch * weights @ margin[:at], abs=1e-8)


def test_each_kind_of_evidence_brings_it_nearer_the_truth():
    matches = fairline.load(simulated(2015, 2021, teams=16, divisions=2))
    tested = matches.table.filter(pl.col("season") >= 2017)
    truth = skellam.sf(0, tested["true_home_rate"], tested["true_away_rate"])
    errors = [
        np.std(wide(fairline.forecast(matches, {"use": "state_space", **more}, 2017))[:, 0] - truth)
        for more in ({"observe": "score"}, {"observe": ["score", "shots", "xg"]}, {})
    ]
    assert errors[0] > errors[1] > errors[2]
    assert errors[0] < np.std(truth)
    assert errors[2] < 0.03


@pytest.mark.parametrize("rate", [0.3, 1.3, 3.0, 28.0])
def test_it_finds_any_goal_rate(rate):
    rows = random_games(600, 12, lambda random, *_: map(int, random.poisson(rate, 2)), a_day=3)
    goals = StateSpace().forecast(everything(fairline.load(table(rows)))).distribution
    assert np.mean([goals.home_rate[-200:], goals.away_rate[-200:]]) == pytest.approx(
        rate, rel=0.12
    )


def test_thousands_of_teams_are_rated_beyond_the_seats():
    def score(random, home, away):
        return int(random.poisson(0.6 + 2 * (home % 2))), int(random.poisson(0.6 + 2 * (away % 2)))

    matches = fairline.load(table(random_games(8000, 1500, score, a_day=60)))
    goals = StateSpace().forecast(everything(matches)).distribution
    gap = (goals.home_rate - goals.away_rate)[-1000:]
    odd = [matches.table[side].str.slice(1).cast(int) % 2 for side in ("home", "away")]
    assert np.corrcoef(gap, (odd[0] - odd[1])[-1000:])[0, 1] > 0.8


def test_a_newcomer_is_priced_as_weak_and_uncertain():
    matches = fairline.load(simulated(teams=16))
    forecast = StateSpace(observe=["score"]).forecast(everything(matches, with_errors=True))
    rated = matches.table.with_columns(**forecast.details).filter(season=2021)
    rated = rated.unique("home", keep="first")
    new = ~pl.col("home").is_in(matches.table.filter(season=2020)["home"].implode())
    assert rated.filter(new)["home_rating"].mean() < -0.1
    assert rated.filter(new)["home_error"].min() > rated.filter(~new)["home_error"].max()
    np.testing.assert_allclose(rated["home_attack"] + rated["home_defence"], rated["home_rating"])


def test_lines_without_odds_teach_it_and_a_quarterback_carries_his_own_rating():
    rows = random_games(300, 6, lambda random, *_: map(int, random.integers(5, 37, 2)))
    for at, row in enumerate(rows):
        row |= {f"{side}_qb_id": row[side] for side in ("home", "away")} | {"line": -1.0}
        if row["home"] == "T0" and at % 3 == 0:
            row |= {"home_qb_id": "reserve", "line": 6.0}
    odds = [{"book": "bookie", "market": "handicap", "line": "line"}]
    starters = ["home_qb_id", "away_qb_id"]
    matches = fairline.load(table(rows, odds, sport="american_football", pre_match=starters))
    reserve = (matches.table["home_qb_id"] == "reserve").to_numpy()

    def margin(**options):
        forecast = StateSpace(observe=["closing_odds"], **options).forecast(everything(matches))
        return forecast.details["margin"][reserve][-5:].mean()

    assert margin() < -3 < -1.5 < margin(key_player=None)


def test_key_numbers_are_learnt_from_earlier_games_only():
    def score(random, *_):
        lead = round(random.normal(0, 13)) or 3
        return 60 + (3 * np.sign(lead) if abs(lead) in (2, 4) else lead), 60

    matches = fairline.load(
        table(random_games(3000, 30, score, a_day=8), sport="american_football")
    )
    keys = key_numbers(everything(matches))
    assert (keys[0] == 1).all()
    assert keys[-1, [0, 2, 3, 10]] == pytest.approx([0, 0, 3.5, 1], abs=0.35)
    for model in (StateSpace(), Elo()):
        *_, margins, _, mass = next(
            model.forecast(everything(matches)).distribution.outcomes("margin", np.array([2999]))
        )
        assert mass[0, margins == 3] > 10 * mass[0, margins == 0]


@pytest.mark.parametrize(
    ("options", "sport", "message"),
    [
        ({"observe": ["score", "xg"]}, "football", "has no xg"),
        ({"observe": "closing_odds"}, "football", "has no closing_odds"),
        ({"observe": []}, "football", "observe"),
        ({"key_player": "keeper"}, "football", "key_player"),
        ({"key_player": "kicker"}, "american_football", "no column 'home_kicker'"),
    ],
)
def test_mistakes_are_named(options, sport, message):
    matches = games(("A", "B", 1, 0), ("B", "A", 0, 1), sport=sport)
    with pytest.raises(fairline.FairlineError, match=message):
        fairline.forecast(matches, {"use": "state_space", **options}, START)


def no_tie(random, *_):
    """Most wins are by one, as they would not be between Poisson scores."""
    loser, lead = int(random.poisson(2)), 1 if random.random() < 0.7 else 3
    return (loser + lead, loser) if random.random() < 0.5 else (loser, loser + lead)


def test_how_often_wins_are_by_one_goal_is_learnt():
    matches = fairline.load(table(random_games(3000, 12, no_tie, a_day=4), sport="ice_hockey"))
    goals = StateSpace().forecast(everything(matches)).distribution
    _, home, away, mass = next(goals.outcomes("score", np.arange(2800, 2900)))
    assert mass[:, home == away].sum() == 0
    assert mass[:, np.abs(home - away) == 1].sum(axis=1).mean() == pytest.approx(0.7, abs=0.04)


def test_weighing_close_wins_leaves_each_side_s_chance_of_winning():
    plain, weighed = (
        next(fairline.Goals(3, 2, overtime=1, **more).outcomes("score", np.arange(1)))
        for more in ({}, {"home_by_one": 2, "away_by_one": 0.5})
    )
    for sign, times in ((1, 2), (-1, 0.5)):
        lead = sign * (plain.home - plain.away)
        (one, more), (new_one, new_more) = (
            (own.mass[0, lead == 1].sum(), own.mass[0, lead > 1].sum()) for own in (plain, weighed)
        )
        assert (new_one + new_more, new_one / new_more) == pytest.approx(
            (one + more, times * one / more)
        )


def test_a_ballpark_lifts_the_scoring_of_its_own_games_alone():
    def score(random, home, away):
        runs = random.poisson(6.5 if home == 0 else 4.0, 2)
        return int(runs[0]) + int(runs[0] == runs[1]), int(runs[1])

    matches = fairline.load(table(random_games(3000, 8, score, a_day=4), sport="baseball"))
    goals = StateSpace().forecast(everything(matches)).distribution
    late = matches.table.with_columns(total=goals.home_rate + goals.away_rate)[-500:]
    assert late.filter(home="T0")["total"].mean() > 11.5
    assert late.filter(away="T0")["total"].mean() < 9


def conference_games(rounds):
    """Twenty conferences of twelve, which differ in strength. One round in four is open."""
    random, conference = np.random.default_rng(0), np.arange(240) // 12
    strength, rows = random.normal(0, 7, 20)[conference] + random.normal(0, 4, 240), []
    for turn in range(rounds):
        order = np.argsort(random.random(240) + conference * (turn % 4 > 0))
        for home, away in order.reshape(-1, 2):
            lead = round(random.normal(strength[home] - strength[away], 13))
            sides = {"home": f"T{home}", "away": f"T{away}"}
            rows.append({"day": 2 * turn, **sides, "home_score": 90 + lead, "away_score": 90})
    return rows


def rated(rows):
    matches = fairline.load(table(rows, sport="american_football"))
    return StateSpace().forecast(everything(matches)).details["margin"]


def test_blocks_find_the_conferences_and_stay_near_the_full_filter(monkeypatch):
    rows = conference_games(44)
    in_blocks = rated(rows)
    monkeypatch.setattr(blocks, "MOST_SLOTS", 1000)
    in_turns = rated(rows)
    monkeypatch.setattr(kernel, "MOST_SLOTS", 1000)
    full = rated(rows)
    blocks_miss, turns_miss = (np.std((own - full)[-1000:]) for own in (in_blocks, in_turns))
    assert blocks_miss < 0.75 * turns_miss


def test_blocks_do_not_depend_on_later_matches():
    rows = conference_games(20)
    late = [row | {"home": f"New {row['home']}"} for row in rows[1800:]]
    np.testing.assert_allclose(rated(rows[:1800]), rated(rows[:1800] + late)[:1800], atol=1e-9)
