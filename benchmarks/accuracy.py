"""How close the models come to the closing line, with their default parameters.

Run `python benchmarks/accuracy.py [DATASETS]`; add `--models` for the tables of docs/models.md.
It exits with status 1 if a figure misses its target.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import polars as pl
import yaml

import fairline
from fairline.clock.decisions import last_looks
from fairline.clock.fair_prices import BookChoice
from fairline.evidence.scores import brier, log_loss, rps

ROOT = Path(__file__).parents[1]
TOP = ["E0", "D1", "I1", "SP1", "F1"]
SECOND = ["E1", "D2", "I2", "SP2", "F2"]
MATCH = ["league", "kickoff", "home", "away"]
SCORES_ONLY = {"use": "state_space", "observe": ["score"]}
WITH_CHANCES = {"use": "state_space", "observe": ["score", "shots", "xg"]}
PINNACLE = {"use": "market", "book": "pinnacle"}
SPI = {"use": "column", "home": "spi_home", "draw": "spi_draw", "away": "spi_away"}
FOOTBALL_TARGETS = {
    "Football RPS, scores only": (SCORES_ONLY, 0.2004, 0.2000),
    "With shots and xG": (WITH_CHANCES, 0.1992, 0.1985),
    "With earlier closing odds too": ("state_space", 0.1972, 0.1965),
    "Default dixon_coles": ("dixon_coles", 0.2010, None),
}
PUBLISHED = {
    "wunderlich-memmert": (
        "log_loss",
        0.003,
        {
            "average-odds": 1.3795,
            "elo-on-odds": 1.3913,
            "elo-on-goals": 1.4008,
            "elo-on-results": 1.4032,
        },
    ),
    "ley": ("rps", 0.0005, {"one-strength": 0.1954}),
}
FOOTBALL_MODELS = {
    **{name: name for name in ("logistic", "bradley_terry", "elo", "pi_ratings", "linear")},
    **{name: name for name in ("sklearn", "poisson", "dixon_coles", "bivariate_poisson")},
    "negative_binomial": "negative_binomial",
    "poisson, one strength": {"use": "poisson", "strengths": 1},
    "dixon_coles, 70% xG": {"use": "dixon_coles", "xg_weight": 0.7},
    "recalibrated dixon_coles": {"use": "recalibrated", "model": "dixon_coles"},
    "elo on odds": {"use": "elo", "observe": "odds"},
    "state_space, scores": SCORES_ONLY,
    "state_space, with shots and xG": WITH_CHANCES,
    "state_space": "state_space",
    "blend": {"use": "blend", "book": "pinnacle"},
    "market": PINNACLE,
    "SPI": SPI,
}
NFL_MODELS = {
    **{name: name for name in ("logistic", "bradley_terry", "elo")},
    "state_space, scores": SCORES_ONLY,
    "state_space, no quarterback": {"use": "state_space", "key_player": None},
    "state_space": "state_space",
    "blend": "blend",
    "market": "market",
}


def football(datasets, with_spi=False):
    joins = [{"use": "understat", "path": datasets / "xg" / "understat_matches.csv"}]
    joins += [{"use": "spi", "path": datasets / "xg" / "spi_matches*.csv"}] * with_spi
    data = {"use": "football_data", "path": datasets / "football-data", "join": joins}
    data |= {"leagues": TOP + SECOND, "seasons": {"from": 2008, "to": 2024}}
    return {"data": data, "walk": {"test_from": 2019, "leagues": TOP}}


def nfl(datasets):
    data = {"use": "nflverse", "path": datasets / "nfl" / "games.csv", "seasons": {"to": 2022}}
    return {"data": data, "walk": {"test_from": 2009}}


class Benchmark:
    """The test matches: in football, those with Pinnacle's early and closing prices."""

    def __init__(self, config):
        self.matches, self.walk = fairline.load(config["data"]), config["walk"]
        lead = pl.col("home_score") - pl.col("away_score")
        table = self.matches.table.with_columns(observed=(1 - lead.sign()).cast(int))
        if self.matches.sport.draws:
            pinnacle = BookChoice(book="pinnacle", margin="multiplicative")
            decisions = last_looks(self.matches, self.matches.decide)
            fair = (pinnacle.fair(self.matches, decisions, at) for at in ("decision", "close"))
            results = (one.distribution.results for one in fair)
            early, close = (np.column_stack([one.home, one.draw, one.away]) for one in results)
            table = table.with_columns(close=close).filter(np.isfinite(early + close)[:, 0])
            table = table.filter(pl.col("league").is_in(TOP))
        else:
            table = table.filter(lead != 0).with_columns(pl.col("observed") // 2)
        self.table = table.filter(pl.col("season") >= self.walk["test_from"], status="played")

    def losses(self, model, score):
        """For each test match; NaN without a forecast."""
        return self.score(fairline.forecast(self.matches, model, **self.walk), score)

    def score(self, forecasts, score):
        chances = [
            self.table.join(
                forecasts.filter(selection=selection), on=MATCH, how="left", maintain_order="left"
            )["probability"]
            for selection in (
                ("home", "draw", "away") if self.matches.sport.draws else ("home", "away")
            )
        ]
        return score(np.column_stack(chances), self.table["observed"].to_numpy())


def show(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells):
    print()
    show(*cells)
    show(*["---"] * len(cells))


def judged(name, found, target, aim):
    def against(bound):
        return f"{bound:.4f}, {'met' if found <= bound else 'missed'}" if bound else ""

    show(name, f"{found:.5f}", against(target), against(aim))
    return found <= target


def targets(datasets):
    bench, games = Benchmark(football(datasets)), Benchmark(nfl(datasets))
    print(
        f"{bench.table.height:,} football matches; {games.table.height:,} NFL games, ties left out"
    )
    heading("Benchmark", "Score", "Must reach", "Aim")
    met = [
        judged(name, bench.losses(model, rps).mean(), *bounds)
        for name, (model, *bounds) in FOOTBALL_TARGETS.items()
    ]
    found = games.losses("state_space", brier).mean()
    met.append(judged("NFL Brier, 2009 to 2022", found, 0.2155, 0.2140))
    blend = bench.losses(FOOTBALL_MODELS["blend"], log_loss)
    for margin in ("multiplicative", "power"):
        price = bench.losses(PINNACLE | {"margin": margin}, log_loss)
        gain = price - blend
        z = gain.mean() / gain.std() * np.sqrt(len(gain))
        met.append(gain.mean() >= 0)
        show(
            f"Log loss of blend, against the early price ({margin} margin)",
            f"{blend.mean():.5f}",
            f"{price.mean():.5f}, {'met' if met[-1] else 'missed'}",
            f"paired z {z:.1f}, {'met' if z > 1.96 else 'missed'}",
        )
    closing = rps(bench.table["close"].to_numpy(), bench.table["observed"].to_numpy())
    show("Pinnacle's closing RPS", f"{closing.mean():.5f}", "", "")
    return all(met)


def reproductions(datasets):
    heading("Published", "Paper", "Here", "Within")
    met = []
    for name, (score, tolerance, figures) in PUBLISHED.items():
        config = yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())
        config["data"]["path"] = datasets / "football-data"
        summary = fairline.run(config, jobs=1).summary["strategies"]
        found = [summary[one][score] / (np.log(2) if score == "log_loss" else 1) for one in figures]
        for (strategy, paper), here in zip(figures.items(), found, strict=True):
            met.append(abs(here - paper) <= tolerance and found == sorted(found))
            verdict = f"{tolerance}, {'met' if met[-1] else 'missed'}"
            show(f"{name}: {strategy}", f"{paper:.4f}", f"{here:.4f}", verdict)
    return all(met)


def every_model(config, models, score, book):
    """Scores, and level stakes on every result whose expected return is above 3%."""
    staking = {"use": "flat", "stake": 1, "min_edge": 0.03}
    strategies = {name: {"model": model, "staking": staking} for name, model in models.items()}
    betting = {"markets": ["result"], "book": book, "bankroll": 1e6}
    run = fairline.run(config | {"betting": betting, "strategies": strategies}, jobs=1)
    bench = Benchmark(config)

    def losses(name, score):
        return bench.score(run.forecasts.filter(strategy=name), score)

    columns = ["Model", "RPS" if score is rps else "Brier", "Log loss"]
    if "SPI" in models:
        covered = ~np.isnan(losses("SPI", score))
        columns.append(f"RPS on SPI's {covered.sum():,}")
    heading(*columns, "Bets", "ROI (95% interval)", "CLV")
    for name, numbers in run.summary["strategies"].items():
        found = [losses(name, score), losses(name, log_loss)]
        found += [found[0][covered]] if "SPI" in models else []
        cells = ["" if np.isnan(one).mean() > 0.01 else f"{np.nanmean(one):.4f}" for one in found]
        roi = ""
        if numbers["roi_ci"]:
            roi = "{:+.1%} ({:+.1%} to {:+.1%})".format(numbers["roi"], *numbers["roi_ci"])
        clv = "" if numbers["clv"] is None else f"{numbers['clv']:+.1%}"
        show(name, *cells, f"{numbers['bets']:,}", roi, clv)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="?", type=Path, default=ROOT / "datasets")
    parser.add_argument("--models", action="store_true", help="score and bet every model")
    arguments = parser.parse_args()
    datasets = arguments.datasets.absolute()
    if arguments.models:
        every_model(football(datasets, with_spi=True), FOOTBALL_MODELS, rps, "pinnacle")
        every_model(nfl(datasets), NFL_MODELS, brier, "nflverse")
        return True
    return all([targets(datasets), reproductions(datasets)])


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except fairline.FairlineError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
