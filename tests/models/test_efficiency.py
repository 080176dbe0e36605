from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

import fairline
from fairline.kernels.efficiency import WHOLE, Season, adjusted_logits, raw_logits, win_probability

TEAMS = list("ABCDEFGH")
RATES = [
    {"stat": "yards", "per": "plays"},
    {"stat": "yards", "per": "plays", "unit": "defence", "dummy_games": 2},
]
MODEL = {"use": "efficiency", "rates": RATES, "dummy_games": 4, "ridge": 0}


@pytest.fixture(scope="module")
def games():
    random, rows = np.random.default_rng(3), []
    for season in range(2015, 2021):
        strength = dict(zip(TEAMS, random.normal(0, 0.6, 8), strict=True))
        for week in range(1, 11):
            for home, away in random.permutation(TEAMS).reshape(4, 2).tolist():
                gap, plays = strength[home] - strength[away], random.integers(50, 70, 2)
                yards = plays * random.normal([5 + gap, 5 - gap], 0.7)
                won = random.random() < expit(0.3 + gap)
                day = date(season, 9, 1) + timedelta(weeks=week)
                rows.append((day, season, week, home, away, 10 + 7 * won, 14, *yards, *plays))
    names = "kickoff season round home away home_score away_score"
    names += " home_yards away_yards home_plays away_plays"
    return pl.DataFrame(rows, names.split(), orient="row")


def source(games):
    columns = {name: name for name in games.columns[:7] if name != "round"}
    return {"use": "table", "path": games, "sport": "american_football", "columns": columns}


def forecast(games, **model):
    frame = fairline.forecast(fairline.load(source(games)), MODEL | model, 2020)
    return frame.filter(selection="home").sort("kickoff", "home")


def rates_by_hand(games, day, season, fade, carry, weights):
    """Each team's two rates, and its number of real and dummy games."""
    past = [g for g in games if g["kickoff"] < day and g["season"] >= season - 1]
    average = [
        np.mean([g[f"{side}_{stat}"] for g in past for side in ("home", "away")]) if past else 1.0
        for stat in ("yards", "plays")
    ]
    rates, sample = {}, {}
    for team in TEAMS:
        sums, played = np.zeros((2, 2)), 0.0
        for g in past:
            for sides in (("home", "away"), ("away", "home")):
                if g[sides[0]] == team:
                    weight = weights.get(g["round"], 1) * (1 if g["season"] == season else carry)
                    sums += weight * np.array([[g[f"{s}_yards"], g[f"{s}_plays"]] for s in sides])
                    played += weight
        dummies = np.maximum(np.array([4, 2]) - fade * played, 0)
        made, tried = (sums + np.outer(dummies, average)).T
        rates[team], sample[team] = made / tried, (played, dummies.mean())
    return rates, sample


@pytest.mark.parametrize(("fade", "carry", "weights"), [(True, 0, {}), (False, 0.5, {2: 0, 3: 2})])
def test_a_forecast_matches_the_method_done_by_hand(games, fade, carry, weights):
    rows, day = games.to_dicts(), date(2020, 9, 1) + timedelta(weeks=5)
    dates = {(g["kickoff"], g["season"]) for g in rows}
    known = {d: rates_by_hand(rows, d, season, fade, carry, weights) for d, season in dates}
    past = [g for g in rows if g["kickoff"] < day]
    gaps = [known[g["kickoff"]][0][g["home"]] - known[g["kickoff"]][0][g["away"]] for g in past]
    won = [g["home_score"] > 14 for g in past]
    theta = sm.Logit(won, sm.add_constant(np.array(gaps))).fit(disp=0).params
    rates, sample = known[day]
    average = np.average(list(rates.values()), axis=0, weights=[sample[t][0] for t in TEAMS])
    adjusted = raw = {team: theta[1:] @ (rates[team] - average) for team in TEAMS}
    for _ in range(5):
        faced = dict.fromkeys(TEAMS, 0.0)
        for g in (g for g in past if g["season"] == 2020):
            for team, other in ((g["home"], g["away"]), (g["away"], g["home"])):
                faced[team] += weights.get(g["round"], 1) * (expit(adjusted[other]) - 0.5)
        adjusted = {t: raw[t] + logit(0.5 + faced[t] / sum(sample[t])) for t in TEAMS}

    made = forecast(games, dummies_fade=fade, carry_over=carry, week_weights=weights)
    made = made.filter(pl.col("kickoff").dt.date() == day)
    expected = [expit(theta[0] + adjusted[h] - adjusted[a]) for h, a in made["home", "away"].rows()]
    assert len(expected) == 4
    assert made["probability"].to_list() == pytest.approx(expected, abs=1e-6)


def test_no_forecast_moves_with_its_own_game_or_a_later_one(games):
    day = date(2020, 9, 1) + timedelta(weeks=5)
    late = pl.col("kickoff") >= day
    changed = games.with_columns(
        pl.when(late).then(pl.col(name).reverse()).otherwise(name).alias(name)
        for name in games.columns[5:]
        if name != "away_score"
    )
    before, after = forecast(games), forecast(changed)
    early = (before["kickoff"].dt.date() <= day).to_numpy()
    same = (before["probability"] == after["probability"]).to_numpy()
    assert same.tolist() == early.tolist()


def test_burkes_super_bowl_example():
    """Arizona and Pittsburgh have each met one team, at their opponents' mean strength."""
    played = np.array([1.0, 1, 1, 1, 0])
    logits = [-2.45, -1.51, -2.52 + logit(0.51), -2.52 + logit(0.53), -2.52]
    meetings = np.array([[0, 2, 1.0], [1, 3, 1.0]])
    season = Season(np.transpose([logits]), 1 - played, np.ones(5), meetings)
    raw = raw_logits(np.array([WHOLE]), np.ones(1), season)
    assert [round(win_probability(own), 2) for own in raw[WHOLE, :2]] == [0.52, 0.73]
    arizona = adjusted_logits(raw, season, 1)[WHOLE, 0]
    assert (round(arizona, 2), round(win_probability(arizona), 2)) == (0.11, 0.53)
    raw[WHOLE, 2:4] = 0.01, 0.10  # the opponents' logits that he ends with
    arizona, pittsburgh = adjusted_logits(raw, season, 1)[WHOLE, :2]
    # He prints -1.02, from unrounded inputs, and gives its odds of 0.36 as the probability.
    assert round(arizona - pittsburgh, 2) == -1.03
    assert round(win_probability(arizona - pittsburgh), 2) == 0.26


def test_offensive_and_defensive_ratings_add_up_without_the_schedule(games):
    model = MODEL | {"schedule_rounds": 0}
    table = fairline.ratings({"data": source(games), "model": model}).table
    whole, offence, defence = logit(table["rating", "offensive_gwp", "defensive_gwp"].to_numpy()).T
    assert whole == pytest.approx(offence + defence)
    assert whole.mean() == pytest.approx(0, abs=1e-9)
    assert offence.std() > 0 < defence.std()


def test_missing_box_scores_name_the_remedy(games):
    with pytest.raises(
        fairline.FairlineError, match=r"no match statistic 'pass_yards'.*data\.join"
    ):
        fairline.forecast(fairline.load(source(games)), "efficiency")


def test_both_sources_of_box_scores_give_much_the_same_forecasts(shipped, real_data):
    data = shipped("efficiency")["data"] | {"seasons": {"from": 2017, "to": 2024}}
    weekly = {"use": "nflverse_weekly", "path": real_data / "nfl" / "stats_team_week"}
    espn, nflverse = (
        fairline.forecast(fairline.load(data | {"join": join}), "efficiency", 2022)["probability"]
        for join in (data["join"], weekly)
    )
    assert (espn - nflverse).abs().mean() < 0.005
