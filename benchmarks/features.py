"""Whole commands, and the features that have no peer. A table's first row is its headings."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import yaml

import fairline
import peers
import price_history
from races import football
from timing import Race, command, duration, timed, timed_afresh

PROJECT = Path(__file__).parents[1]
SCRATCH = tempfile.TemporaryDirectory()
BIG_FIVE = ["E0", "D1", "I1", "SP1", "F1"]
MARKETS = ["result", "total", "handicap"]
KELLY = {"use": "kelly", "min_edge": 0.03}
FIVE_STRATEGIES = {
    name: {"model": name, "staking": KELLY if name == "dixon_coles" else "flat"}
    for name in ("dixon_coles", "poisson", "elo", "state_space", "market")
}
AFRESH = {"FAIRLINE_CACHE_MB": "0"}
"""The environment in which a command reads its files, however often it has before."""
GRID = {
    "model.half_life_days": {"from": 120, "to": 720, "points": 10},
    "model.ridge": [1, 2, 4, 8, 16],
    "staking.min_edge": {"from": 0, "to": 0.095, "step": 0.005},
}
MODELS_IN_GRID = 50


def scratch(name):
    return Path(SCRATCH.name, name)


def saved(config, name="config.yaml"):
    scratch(name).write_text(yaml.safe_dump(config))
    return scratch(name)


def experiment(data, leagues, strategies, markets=MARKETS):
    source = {"use": "football_data", "path": str(data / "football-data")}
    source |= {"leagues": leagues, "seasons": {"from": 2012, "to": 2024}} if leagues else {}
    walk, betting = {"test_from": 2015 if leagues else 1993}, {"markets": markets, "bankroll": 1e6}
    return {"data": source, "walk": walk, "betting": betting, "strategies": strategies}


def cli(*arguments, **options):
    return command("-m", "fairline", *arguments, **options)


def run(config, *more, out="run", **options):
    return cli("run", saved(config), "--out", scratch(out), *more, **options)


def grid_config(data):
    return experiment(data, ["E0"], {"s": {"model": "dixon_coles", "grid": GRID}}, ["result"])


def whole_commands(data):
    script = partial(command, peers.__file__, data / "football-data", repeats=1)
    config = experiment(data, BIG_FIVE, {"s": {"model": "dixon_coles", "staking": KELLY}})
    size = "five leagues, ten seasons, three markets, Kelly"
    yield Race(
        "`fairline run` with its report",
        size,
        run(config, repeats=5)[0],
        "a penaltyblog script that only forecasts",
        script(*BIG_FIVE)[0],
        None,
    )
    size = "50 models by 20 staking rules, ten seasons"
    yield Race(
        "A grid with its report",
        size,
        run(grid_config(data))[0],
        "one penaltyblog walk",
        script("E0")[0],
        None,
    )


def start_up(_data):
    """Start-up."""
    yield ["Command", "Time"]
    yield ["`fairline --help`", duration(cli("--help")[0])]
    mistake = {"data": "simulated", "strategies": {"s": {"model": {"use": "elo", "kk": 1}}}}
    yield ["A config error", duration(run(mistake, status=2)[0])]
    config = yaml.safe_load((PROJECT / "config/quickstart.yaml").read_text())
    cache = {"FAIRLINE_CACHE": str(scratch("new cache"))}
    first, later = run(config, repeats=1, **cache)[0], run(config, **cache)[0]
    yield ["The quickstart", f"{duration(later)}, after {duration(first)} the first time"]


def commands(data):
    """Each command, on one league and on five, ten seasons of Dixon-Coles."""
    yield ["Command", "One league", "Five leagues", "From Python, five leagues, one thread"]
    fixtures = data / "football-data-extra/fixtures.csv"
    strategies = {"s": {"model": "dixon_coles", "staking": KELLY}}
    small, large = (
        saved(experiment(data, own, strategies), f"{len(own)}.yaml") for own in (["D1"], BIG_FIVE)
    )
    runs = {config: fairline.run(config).save(scratch(config.stem)) for config in (small, large)}
    jobs = {
        "run": (lambda c: [c, "--out", scratch("run")], lambda c: fairline.run(c, jobs=1).summary),
        "check": (lambda c: [c], lambda c: fairline.load(yaml.safe_load(c.read_text())["data"])),
        "audit": (lambda c: [c], partial(fairline.audit, jobs=1)),
        "predict": (
            lambda c: [c, "--fixtures", fixtures, "--out", scratch("predict")],
            partial(fairline.predict, fixtures=fixtures),
        ),
        "ratings": (
            lambda c: [c, "--out", scratch("ratings")],
            lambda c: fairline.ratings(c).summary,
        ),
        "report": (lambda c: [runs[c]], lambda c: fairline.Run.open(runs[c]).save(scratch("out"))),
        "compare": (
            lambda c: [runs[c], runs[small], "--out", scratch("compare")],
            lambda c: fairline.compare([runs[c], runs[small]]).summary,
        ),
    }
    for name, (arguments, call) in jobs.items():
        times = [cli(name, *arguments(config), repeats=2)[0] for config in (small, large)]
        yield [f"`{name}`", *map(duration, [*times, timed(partial(call, large), 3)[1]])]


def growth(data):
    """Growth: `fairline run` with five strategies and three markets."""
    yield ["Data", "Time", "Peak memory"]
    for countries, last in ((1, 2024), (10, 2024), (1, 2114)):
        source = {"use": "simulated", "divisions": 2, "countries": countries}
        source["seasons"] = {"from": 2015, "to": last}
        config = experiment(data, None, FIVE_STRATEGIES) | {"data": source}
        seconds, memory = run(config, repeats=2, **AFRESH)
        size = f"Simulated: {2 * countries} leagues, {last - 2014} seasons"
        yield [
            f"{size}, {760 * countries * (last - 2014):,} matches",
            duration(seconds),
            f"{memory:.2f} GB",
        ]


class Idle:
    def predict(self, history, fixtures):
        return fairline.Results(0.45, 0.25, 0.3)


def corners(data):
    """Single features, from Python, one thread."""
    yield ["Feature", "Premier League", "Five leagues"]
    sizes = [football(data, ["E0"]), football(data, BIG_FIVE)]

    def backtest(matches, staking="flat", markets=MARKETS):
        config = experiment(
            data, BIG_FIVE, {"s": {"model": "dixon_coles", "staking": staking}}, markets
        )
        return fairline.run(config | {"data": matches}, jobs=1)

    form = [{"use": "form", "stat": stat, "window": 6} for stat in ("score", "shots", "corners")]
    models = {
        f"`{name}` walk": name for name in ("elo", "state_space", "bivariate_poisson", "pi_ratings")
    }
    models["`logistic` on three rolling features"] = {"use": "logistic", "features": form}
    jobs = {
        name: partial(fairline.forecast, model=model, test_from=2015)
        for name, model in models.items()
    }
    jobs["A backtest of the result, flat stakes"] = partial(backtest, markets=["result"])
    jobs["The same with totals, handicaps and moved lines"] = backtest
    jobs["The same with joint Kelly"] = partial(backtest, staking=KELLY)
    for name, job in jobs.items():
        yield [name, *(duration(timed_afresh(job, matches)[1]) for matches in sizes)]
    runs = [backtest(matches) for matches in sizes]
    summaries = [timed(lambda one=one: fairline.Run(one.results).summary)[1] for one in runs]
    yield ["Its summary, with intervals", *map(duration, summaries)]
    saves = [timed(partial(one.save, scratch("out")), 3)[1] for one in runs]
    yield ["Drawing and saving its report", *map(duration, saves)]
    idle = [
        timed_afresh(partial(fairline.forecast, model=Idle(), test_from=2015), m) for m in sizes
    ]
    steps = [seconds / frame.select("league", "decided_at").n_unique() for frame, seconds in idle]
    yield ["The engine around a Python model, a step", *map(duration, steps)]


def long_table(quotes):
    """A config for a row a quote: five books, three selections and ten times for each match."""
    matches = fairline.load({"use": "simulated", "countries": 9, "markets": "result"})
    fair = matches.quoted("result").filter(book="pinnacle", closing=False).head(quotes // 150)
    prices = fair.unpivot(["home", "draw", "away"], index="match")
    rows = matches.table.select(
        "match", "league", "kickoff", "home", "away", "home_score", "away_score"
    )
    rows = rows.join(prices, on="match").join(pl.DataFrame({"book": list("abcde")}), how="cross")
    rows = rows.join(pl.DataFrame({"hours": range(1, 50, 5)}), how="cross")
    rows.with_columns(time=pl.col("kickoff") - pl.duration(hours="hours")).drop(
        "match", "hours"
    ).write_csv(scratch("long.csv"))
    columns = {
        name: name for name in ("league", "kickoff", "home", "away", "home_score", "away_score")
    }
    odds = {
        "book_column": "book",
        "market": "result",
        "selection": "variable",
        "price": "value",
        "time": "time",
    }
    source = {
        "use": "table",
        "path": str(scratch("long.csv")),
        "columns": columns | {"pool": "league"},
        "odds": [odds],
    }
    return {"data": source, "strategies": {"s": {"model": "dixon_coles"}}}


def scaling(data):
    """Scaling."""
    yield ["Job", "Time"]
    source = {"use": "football_data", "path": data / "football-data"}
    yield [
        "Reading every main Football-Data file, one thread",
        duration(timed(partial(fairline.load, source))[1]),
    ]
    blend = experiment(data, None, {"s": {"model": "blend"}}, ["result"])
    seconds, memory = run(blend | {"walk": {"test_from": 2019, "test_to": 2024}}, repeats=2)
    yield ["`fairline run` of `blend` on all of those", f"{duration(seconds)}, {memory:.1f} GB"]
    matches, trials = football(data, ["E0"]), {}
    for jobs in (1, 2) * 3:
        marks = []

        def mark(stage, done, total, marks=marks):
            marks += [time.perf_counter()] * (stage == "Forecasting" and total == MODELS_IN_GRID)

        fairline.run(grid_config(data) | {"data": replace(matches)}, jobs=jobs, progress=mark)
        trials[jobs] = min(trials.get(jobs, np.inf), marks[-1] - marks[0])
    yield ["1,000 trials on one core", duration(trials[1])]
    yield ["The same on two", f"{duration(trials[2])} ({trials[1] / trials[2]:.2f} times as fast)"]
    for quotes in (500_000, 5_000_000):
        seconds, memory = run(long_table(quotes), repeats=1, **AFRESH)
        yield [
            f"`fairline run` on a CSV of {quotes:,} timestamped prices",
            f"{duration(seconds)}, {memory:.1f} GB",
        ]
    for countries in (10, 100):
        source = {
            "use": "simulated",
            "countries": countries,
            "books": "pinnacle",
            "markets": "result",
        }
        strategy = {"model": "market", "staking": {"use": "flat", "min_edge": -1}}
        config = {
            "data": fairline.load(source),
            "betting": {"bankroll": 1e9},
            "strategies": {"s": strategy},
        }
        result, seconds = timed(partial(fairline.run, config), 8)
        yield [
            f"Pricing, placing and settling {result.bets.select(pl.len()).item():,} flat bets",
            duration(seconds),
        ]


def watching(_data):
    """Watching prices: `fairline run` on a CSV of eleven books' changes in three markets."""
    yield ["Price changes", "Against one book", "Against the consensus of all"]
    for changes in (100_000, 1_000_000, 10_000_000):
        config, cells = price_history.write_feed(SCRATCH.name, changes), []
        for books in (price_history.BOOKS[:1], price_history.BOOKS):
            config["strategies"]["watcher"]["model"]["book"] = books
            seconds, memory = run(config, repeats=1 + (changes < 1e6), **AFRESH)
            cells.append(f"{duration(seconds)}, {memory:.1f} GB")
        yield [f"{changes:,}", *cells]


WHOLE_JOBS = [whole_commands]
TABLES = [start_up, commands, growth, corners, scaling, watching]
