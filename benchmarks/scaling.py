"""How the models' cost grows with leagues and teams. A table's first row is its headings.

Only `fairline.load` and `fairline.forecast` are used, so that any release can be timed on these.
"""

from datetime import date

import numpy as np
import polars as pl

import fairline
from timing import duration, timed_afresh

FIRST_SEASON, ROUNDS, DAYS_A_ROUND = 2018, 30, 4
OPEN_ROUNDS = 9
"""A season starts with this many rounds in which a team may meet any other."""
CORE = ["league", "season", "kickoff", "home", "away", "home_score", "away_score"]
YARDS = {"use": "efficiency", "rates": [{"stat": "yards", "per": "plays"}]}


def games(groups, size, seasons, sport, open_rounds=0, seed=0):
    """Games on most days among `groups` of `size` teams, whose strengths differ and drift."""
    random, teams, rounds = np.random.default_rng(seed), groups * size, []
    group = np.arange(teams) // size
    usual = random.normal(0, 0.45, groups)[group] + random.normal(0, 0.3, teams)
    own = random.normal(0, 0.3, teams)
    for season in range(seasons):
        own = 0.7 * own + random.normal(0, 0.21, teams)
        for turn in range(ROUNDS):
            own = own + random.normal(0, 0.03, teams)
            order = np.argsort(random.random(teams) + group * (turn >= open_rounds))
            home, away = order.reshape(groups, size)[:, : size // 2 * 2].reshape(-1, 2).T
            day = 365 * season + DAYS_A_ROUND * turn + random.integers(DAYS_A_ROUND, size=len(home))
            gap = 0.3 + (usual + own)[home] - (usual + own)[away]
            rounds.append([np.full(len(home), FIRST_SEASON + season), day, home, away, gap])
    season, day, home, away, gap = map(np.concatenate, zip(*rounds, strict=True))
    if sport == "football":
        scores = random.poisson(1.3 * np.exp(np.outer([0.35, -0.35], gap)))
    else:
        scores = random.normal(70 + np.outer([5.5, -5.5], gap), 8).round().astype(int)
        scores[0] += (scores[0] == scores[1]) * random.choice([-1, 1], len(gap))
    columns = {
        "league": [f"League {number}" for number in group[home]],
        "season": season,
        "kickoff": np.datetime64(date(FIRST_SEASON, 11, 1)) + day,
    }
    for side, team, score in zip(("home", "away"), (home, away), scores, strict=True):
        columns |= {side: [f"Team {number}" for number in team], f"{side}_score": score}
        columns |= {f"{side}_yards": random.normal(5 * score, 30), f"{side}_plays": 60.0}
    return pl.DataFrame(columns)


def loaded(frame, sport, **columns):
    source = {"use": "table", "path": frame, "sport": sport, "screen": False}
    return fairline.load(source | {"columns": {name: name for name in CORE} | columns})


def conferences(teams, size, sport, seasons=5):
    """As in college sport. Nothing in the table says which conference a team is in."""
    frame = games(teams // size, size, seasons, sport, OPEN_ROUNDS)
    return loaded(frame.with_columns(league=pl.lit("All")), sport)


def divisions(teams, size, seasons=5):
    """Football divisions that only promotion links."""
    years = {"from": FIRST_SEASON, "to": FIRST_SEASON + seasons - 1}
    source = {"use": "simulated", "teams": size, "divisions": teams // size, "seasons": years}
    return fairline.load(source | {"books": "pinnacle", "markets": "result"})


def walked(matches, model, budget=0.3):
    """The seconds that a walk from the second season takes, and its log loss."""
    forecasts, seconds = timed_afresh(
        lambda own: fairline.forecast(own, model, FIRST_SEASON + 1), matches, budget
    )
    lead = pl.col("home_score") - pl.col("away_score")
    happened = lead.sign().replace_strict({1: "home", 0: "draw", -1: "away"})
    results = matches.table.select("kickoff", "home", "away", selection=happened)
    return seconds, -forecasts.join(results, results.columns)["probability"].log().mean()


def many_leagues(_data):
    """100 leagues in one table: three seasons, 45,000 matches."""
    yield ["Model", "With a `pool` column", "Without", "Ratio", "Log loss with, without"]
    on_goals = ["dixon_coles", "state_space", "bradley_terry", "elo", "logistic"]
    blend = {"use": "blend", "models": ["dixon_coles", "elo"], "price": False}
    for sport, models in (("football", [*on_goals, blend]), ("american_football", [YARDS])):
        frame = games(100, 10, 3, sport)
        tables = loaded(frame, sport, pool="league"), loaded(frame, sport)
        for model in models:
            (pooled, loss), (bare, bare_loss) = (walked(own, model, 0.01) for own in tables)
            name = model if isinstance(model, str) else model["use"]
            times = duration(pooled), duration(bare), f"{bare / pooled:.1f}"
            yield [f"`{name}`", *times, f"{loss:.4f}, {bare_loss:.4f}"]


def large_pools(_data):
    """Ten times the teams and matches in one pool: five seasons."""
    yield ["Model", "Teams", "Small", "Large", "Ratio", "Log loss small, large"]
    on_goals = ["dixon_coles", "poisson"]
    cases = [
        (on_goals, 22, "in divisions", lambda teams: divisions(teams, 22)),
        (on_goals, 22, "in conferences", lambda teams: conferences(teams, 11, "football")),
        (["state_space"], 36, "in divisions", lambda teams: divisions(teams, 18)),
        (["state_space"], 36, "in conferences", lambda teams: conferences(teams, 12, "basketball")),
    ]
    for models, teams, shape, make in cases:
        tables = make(teams), make(10 * teams)
        for model in models:
            (small, loss), (large, large_loss) = (walked(own, model) for own in tables)
            times = duration(small), duration(large), f"{large / small:.1f}"
            size = f"{teams} to {10 * teams}, {shape}"
            yield [f"`{model}`", size, *times, f"{loss:.4f}, {large_loss:.4f}"]


TABLES = [many_leagues, large_pools]
