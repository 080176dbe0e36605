"""How often the verdict is right, on simulated leagues whose truth is known.

Run `python benchmarks/verdicts.py`. It exits with status 1 if a figure misses its target.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import skellam

import fairline
import placebos
from fairline.results.run import Run

PLANTED_BETS = 3000
RATES = ["true_home_rate", "true_away_rate"]
MODELS = {name: {"model": {"use": name}} for name in ("dixon_coles", "elo")}
TRUTH = {"use": "column", "home_rate": RATES[0], "away_rate": RATES[1]}
THOUSAND_TRIALS = {
    "model.k": [2, 4, 8, 12, 16, 24, 32, 48, 64, 96],
    "staking.min_edge": [0, 0.02, 0.04, 0.07, 0.1],
    "staking.selections": [["home"], ["draw"], ["away"], ["home", "away"]],
    "staking.max_odds": [4, 5, 6, 10, 100],
}


def league(seed, seasons, **market):
    span = {"from": 2000, "to": 2000 + seasons}
    data = {"use": "simulated", "seed": seed, "seasons": span, "pre_match": RATES}
    return data | {"books": ["pinnacle"], "markets": ["result"], **market}


def backtest(data, strategies):
    config = {"data": data, "betting": {"bankroll": 1e6}, "strategies": strategies}
    return fairline.run(config, jobs=1)


def without_closes(run):
    bets = run.results.bets.with_columns(clv=pl.lit(None, pl.Float64))
    return Run(replace(run.results, bets=bets))


def claims_edge(run):
    return any(own["verdict"] == "edge" for own in run.summary["strategies"].values())


def roi_covered(run, data):
    """Whether the first strategy's interval holds what its bets were truly worth."""
    name, own = next(iter(run.summary["strategies"].items()))
    bets = run.bets.filter(strategy=name)
    home, away = fairline.load(data).table[bets["match"]].select(RATES).to_numpy().T
    chance = np.select(
        [(bets["selection"] == side).to_numpy() for side in ("home", "draw")],
        [skellam.sf(0, home, away), skellam.pmf(0, home, away)],
        skellam.cdf(-1, home, away),
    )
    truth = np.mean(chance * bets["odds"].to_numpy() - 1)
    return truth, own["roi_ci"][0] <= truth <= own["roi_ci"][1]


def efficient(seed, margin):
    """Two models against early prices that are exactly right, and a close that is not quite."""
    data = league(seed, 5, margin=margin, early_noise=0, closing_noise=0.01, exact_odds=True)
    run = backtest(data, MODELS)
    return claims_edge(run), claims_edge(without_closes(run)), roi_covered(run, data)[1]


def planted(seed):
    """A model that knows the truth takes the first 3,000 prices with an edge near 5%."""
    data = league(seed, 25)
    staking = {"use": "flat", "min_edge": 0.025, "max_edge": 0.09}
    results = backtest(data, {"truth": {"model": TRUTH, "staking": staking}}).results
    assert results.bets.height >= PLANTED_BETS
    run = Run(replace(results, bets=results.bets.head(PLANTED_BETS)))
    own = run.summary["strategies"]["truth"]
    found = claims_edge(run), claims_edge(without_closes(run))
    return *found, *roi_covered(run, data), own["clv"], *own["clv_ci"]


def searched(seed):
    """A thousand trials against fair prices, where nothing can gain or lose."""
    data = league(seed, 10, margin=0, early_noise=0, closing_noise=0.01, exact_odds=True)
    grid = {"model": {"use": "elo"}, "staking": {"use": "flat"}, "grid": THOUSAND_TRIALS}
    run = backtest(data, {"grid": grid})
    found = run.summary["strategies"]["grid"]["search"]
    best = run.trials["flat_roi"][found["best_in_hindsight"]["flat_roi"]]
    return claims_edge(run), found["roi_p_value"] < 0.05, found["overfitting_probability"], best


def figures(leagues, searches, data):
    """Each figure's name, its value and the range that it must lie in, if any."""
    if (data / "football-data").is_dir():
        sources = placebos.edge_sources(data.resolve())
        count = sources.total()
        by_model = (sources["model"] + sources["rule"] + sources["unknown"]) / count
        yield (
            f"{count} placebos on real data: edges credited to a model or rule",
            by_model,
            (0, 0.025),
        )
        yield "  edges credited to the price", sources["price"] / count, None
        searched_rules = placebos.random_rules(data.resolve())["strategies"].values()
        claims = np.mean([own["verdict"] == "edge" for own in searched_rules])
        yield "10,000 random rules on real data: grids that claim an edge", claims, (0, 0)
    for name, margin in (("2.5% margin", 0.025), ("no margin", 0)):
        edge, by_returns, covered = np.mean([efficient(s, margin) for s in range(leagues)], axis=0)
        yield f"Efficient market, {name}: runs that claim an edge", edge, (0, 0.05)
        yield "  the same without closing prices", by_returns, (0, 0.05)
        yield "  ROI intervals that hold the truth", covered, (0.92, 0.98)
    edge, by_returns, truth, covered, clv, low, high = np.array(
        [planted(seed) for seed in range(leagues)], dtype=float
    ).T
    yield "Planted edge: its true size", truth.mean(), (0.045, 0.055)
    yield "  runs that find it", edge.mean(), (0.95, 1)
    yield "  the same without closing prices", by_returns.mean(), None
    yield "  ROI intervals that hold the truth", covered.mean(), (0.92, 0.98)
    held = (low <= clv.mean()) & (clv.mean() <= high)
    yield "  CLV intervals that hold the mean of all leagues", held.mean(), (0.92, 0.98)
    edge, rejected, overfitting, best = np.mean([searched(s) for s in range(searches)], axis=0)
    yield "1,000 trials with no skill: runs that claim an edge", edge, (0, 0)
    yield "  mean ROI of the best trial in hindsight", best, None
    yield "  searches with an SPA p-value under 0.05", rejected, None
    yield "  mean probability of overfitting", overfitting, (0.4, 0.6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leagues", type=int, default=200)
    parser.add_argument("--searches", type=int, default=100)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[1] / "datasets")
    missed = False
    for name, value, target in figures(**vars(parser.parse_args())):
        met = target is None or target[0] <= value <= target[1]
        wanted = f"target {target[0]:.1%} to {target[1]:.1%}" if target else ""
        print(f"{name:58}{value:7.1%}  {wanted}{'' if met else '  MISSED'}", flush=True)
        missed |= not met
    return missed


if __name__ == "__main__":
    sys.exit(main())
