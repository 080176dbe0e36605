"""Models and rules with no skill, on real data. No edge should be credited to them."""

from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

import fairline
from fairline.clock.fair_prices import BookChoice
from fairline.models.base import Model
from fairline.pricing.forecast import Forecast
from fairline.pricing.lines import FairLines
from fairline.settings.yaml_file import read_yaml

CONFIG = Path(__file__).parents[1] / "config"
LEAGUES = ["E0", "E1", "E3", "SC0", "D2", "I2", "SP1", "F2"]
NOISE = (0.02, 0.1, None)
"""In log odds, around the fair price. None shuffles the fair prices among the matches."""
PICKS = [("back", one) for one in ("favourite", "underdog", "draw", "under")] + [("oppose", "team")]
FACTS = {"streak": (-4, 4), "position": (2, 19), "played": (3, 35), "points": (5, 60)}
FACTS |= {"rest_days": (3, 9), "last_margin": (-3, 3), "meeting_margin": (-3, 3)}


class Placebo(Model):
    use: str = "placebo"
    noise: float | None
    seed: int

    def forecast(self, timeline):
        random, fair = np.random.default_rng(self.seed), timeline.prices(BookChoice())

        def spoilt(chances):
            if self.noise is None:
                return random.permutation(chances, axis=1)
            shaken = chances * np.exp(random.normal(0, self.noise, chances.shape))
            return shaken / shaken.sum(axis=0)

        results = np.array([fair.results.home, fair.results.draw, fair.results.away])
        lines = {
            market: FairLines(own.decision, own.line, spoilt(np.array([p, 1 - p]))[0])
            for market, own in fair.lines.items()
            for p in [own.probability]
        }
        return Forecast.of(timeline.implied(fairline.Results(*spoilt(results)), lines))


@dataclass
class Ground:
    data: dict
    test_from: int
    books: tuple = (None,)
    markets: tuple = ("result", "total", "handicap")


def grounds(folder):
    football = {"use": "football_data", "path": folder / "football-data", "seasons": {"from": 2015}}
    for league in LEAGUES:
        yield Ground(football | {"leagues": league}, 2019, ("pinnacle", "bet365", "best"))
    yield Ground({"use": "nflverse", "path": folder / "nfl/games.csv"}, 2010)
    tennis = {"use": "tennis_data", "path": folder / "tennis"}
    yield Ground(tennis, 2000, ("pinnacle", "bet365", "best"), ("result",))
    maps = CONFIG.parent / "datasets/maps"
    exchange = {"path": folder / "betfair/A-League_*_Match_Odds.csv"}
    yield Ground(
        {"use": "table", "map": maps / "betfair-a-league.yaml"} | exchange,
        2000,
        markets=("result",),
    )
    for sport, first in {"mlb": "result", "nhl": "result", "nba-spreads": "handicap"}.items():
        data = read_yaml(CONFIG / f"{sport}.yaml")["data"]
        yield Ground(
            data | {"path": folder / data["path"].partition("datasets/")[2]},
            2018,
            markets=(first, "total"),
        )
    feed = read_yaml(CONFIG / "line-shopping.yaml")["data"]
    moved = {
        "path": folder / "odds-api/nfl_2025_changes.csv.gz",
        "map": maps / "odds-api-changes.yaml",
    }
    moved["aliases"] = maps.parent / "aliases/nfl.yaml"
    feed |= {"path": folder / "nfl/games_1999-2025_complete.csv", "quotes": moved}
    yield Ground(feed, 2025, ("draftkings", ["bovada", "fanduel", "betmgm", "betrivers", "betus"]))


def random_conditions(random, target):
    """Two of them, on the facts of either side."""
    whose = ["home", "away"] if target in ("draw", "under") else ["team", "opponent"]
    facts = [list(FACTS.items())[at] for at in random.integers(len(FACTS), size=2)]
    return " AND ".join(
        f"{random.choice(whose)}_{fact} {random.choice(['<=', '>='])} "
        f"{random.integers(low, high + 1)}"
        for fact, (low, high) in facts
    )


def placebos(market, seed):
    for at, (noise, min_edge) in enumerate([*product(NOISE, [0]), (NOISE[1], 0.03)]):
        staking = {"use": "flat", "min_edge": min_edge}
        yield {"model": Placebo(noise=noise, seed=seed + at), "staking": staking}
    random = np.random.default_rng(seed)
    target = "under" if market == "total" else str(random.choice(["favourite", "underdog", "team"]))
    yield {"rule": {"back": target, "market": market, "where": random_conditions(random, target)}}


def edge_sources(folder):
    """Each placebo is a run of its own, so no verdict allows for the others."""
    found = Counter()
    for ground in grounds(folder):
        matches = fairline.load(ground.data)
        decide = {"hours_before": 24} if matches.timing == "timestamped" else {}
        config = {"data": matches, "walk": {"test_from": ground.test_from}}
        for book, market in product(ground.books, ground.markets):
            for strategy in placebos(market, found.total()):
                strategy |= {"decide": decide, "betting": {"book": book, "markets": market}}
                run = fairline.run(config | {"strategies": {"s": strategy}}, jobs=1)
                own = run.summary["strategies"]["s"]
                found[
                    own["edge_source"] or ("unknown" if own["verdict"] == "edge" else "none")
                ] += 1
    return found


def random_rules(folder, count=10_000, seed=0):
    """The summary of a run that searches `count` rules, of two random conditions each."""
    random, strategies = np.random.default_rng(seed), {}
    for verb, target in PICKS:
        conditions = {}
        while len(conditions) < count // len(PICKS):
            conditions[random_conditions(random, target)] = None
        grid = {"rule.where": list(conditions)}
        strategies[f"{verb} {target}"] = {"rule": {verb: target}, "grid": grid}
    data = {"use": "football_data", "path": folder / "football-data", "seasons": {"from": 2011}}
    return fairline.run({"data": data, "strategies": strategies}).summary
