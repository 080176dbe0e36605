"""Large grids, many runs and long logs of bets. A table's first row is its headings."""

import os
import shutil
from functools import partial

import numpy as np
import polars as pl

import fairline
from features import BIG_FIVE, KELLY, cli, experiment, run, saved, scratch
from timing import duration, timed_afresh

COST = ["Time", "Peak memory"]


def cost(seconds, memory):
    return [duration(seconds), f"{memory:.2f} GB"]


def staking_grid(data, staking="flat", edges=100):
    """A config with 1,000 staking rules for each of `edges`."""
    grid = {
        "staking.min_edge": {"from": 0, "to": 0.099, "points": edges},
        "staking.min_odds": {"from": 1, "to": 2.95, "points": 40},
        "staking.max_odds": {"from": 3, "to": 15, "points": 25},
    }
    return on_one_model(data, staking, grid)


def kelly_grid(data):
    grid = {
        "staking.min_edge": {"from": 0, "to": 0.09, "points": 10},
        "staking.fraction": {"from": 0.02, "to": 1, "points": 50},
        "staking.max_match": {"from": 0.005, "to": 0.1, "points": 20},
    }
    return on_one_model(data, "kelly", grid)


def where_grid(data):
    conditions = [f"odds < {2 + at / 20} AND home_played >= {at % 7}" for at in range(100)]
    grid = {"staking.min_edge": {"from": 0, "to": 0.099, "points": 100}}
    return on_one_model(data, "flat", grid | {"staking.where": conditions})


def on_one_model(data, staking, grid):
    strategy = {"model": "dixon_coles", "staking": staking, "grid": grid}
    return experiment(data, ["E0"], {"s": strategy}, ["result"])


def rule_grid(data, verb):
    """A config with 1,000 rules on every main Football-Data file."""
    where = "team_streak >= run AND opponent_position > top AND odds < price"
    rule = {verb: "team", "where": where, "values": {"run": 0, "top": 0, "price": 3}}
    grid = {
        "rule.values.run": [*range(-4, 6)],
        "rule.values.top": [*range(0, 20, 2)],
        "rule.values.price": {"from": 1.5, "to": 6, "points": 10},
    }
    return experiment(data, None, {"s": {"rule": rule, "grid": grid}}, ["result"])


def folder_of_runs(name, configs, count, **environment):
    """Each config is run once, and its folder copied until there are `count`."""
    folders = [scratch(name) / f"{at:04}" for at in range(count)]
    for at, folder in enumerate(folders):
        if at < len(configs):
            cli("run", saved(configs[at]), "--out", folder, repeats=1, **environment)
        else:
            shutil.copytree(folders[at % len(configs)], folder, copy_function=os.link)
    return scratch(name)


def large_runs(data, name="large runs", **environment):
    """Fifty runs of five leagues, ten seasons and three markets."""
    models = ({"use": "dixon_coles", "half_life_days": days} for days in (200, 400, 600))
    configs = [experiment(data, BIG_FIVE, {"s": {"model": m, "staking": KELLY}}) for m in models]
    return folder_of_runs(name, configs, 50, **environment)


def many_runs(data):
    config = experiment(data, ["E0"], {"s": {"model": "elo"}}, ["result"])
    return folder_of_runs("many runs", [config], 1000)


def bet_log(data, count=100_000):
    """A CSV of five tipsters' bets on five leagues, as a spreadsheet has them; and its config."""
    config = experiment(data, BIG_FIVE, {})
    matches, random = fairline.load(config["data"]), np.random.default_rng(0)
    prices = matches.quoted("result").filter(book="bet365", closing=False)
    offered = prices.unpivot(["home", "draw", "away"], index="match", value_name="odds").join(
        matches.table.select("match", "kickoff", "home", "away"), on="match", maintain_order="left"
    )
    side = pl.col("variable")
    team = pl.when(side == "home").then("home").when(side == "away").then("away")
    offered[random.integers(offered.height, size=count)].select(
        "home",
        "away",
        "odds",
        date=pl.col("kickoff").dt.strftime("%d/%m/%Y"),
        market=pl.lit("1X2"),
        selection=team.otherwise(pl.lit("Draw")),
        stake=pl.Series(random.integers(1, 100, count)),
        book=pl.lit("Bet365"),
        tipster=pl.Series(random.choice(list("abcde"), count)),
    ).write_csv(scratch("log.csv"))
    return scratch("log.csv"), saved({key: config[key] for key in ("data", "betting")}, "log.yaml")


def staking_grids(data):
    """Grids of staking rules: `fairline run` with its report, on ten Premier League seasons."""
    yield ["Grid", *COST]
    grids = {
        "10,000 limits on edge and odds, at a share of the bankroll": staking_grid(
            data, "fixed_fraction", 10
        ),
        "10,000 edges, fractions and caps for Kelly": kelly_grid(data),
        "10,000 edges and `where` conditions": where_grid(data),
    }
    run(staking_grid(data, "kelly", 2) | {"walk": {"test_from": 2024}}, repeats=1)  # compiles
    for name, config in grids.items():
        yield [name, *cost(*run(config, repeats=1))]


def rule_grids(data):
    """Grids of 1,000 rules on every main Football-Data file, once it is loaded."""
    yield ["Rules that", "Time"]
    matches = fairline.load(rule_grid(data, "back")["data"])

    def search(verb, loaded):
        return fairline.run(rule_grid(data, verb) | {"data": loaded}, jobs=2).summary

    for verb in ("back", "oppose"):
        yield [verb, duration(timed_afresh(partial(search, verb), matches)[1])]


def saved_runs(data):
    """Many saved runs."""
    yield ["Command", *COST]
    yield ["`runs`, on 1,000 runs", *cost(*cli("runs", many_runs(data), repeats=2))]


def bet_logs(data):
    """`fairline bets`, against five leagues."""
    yield ["Bets", *COST]
    for count in (1000, 100_000):
        log, config = bet_log(data, count)
        judged = cli("bets", log, "--config", config, "--out", scratch("bets"), repeats=2)
        yield [f"{count:,}", *cost(*judged)]


TABLES = [staking_grids, rule_grids, saved_runs, bet_logs]
