"""How close the models come to the closing line, with their default parameters.

Run `python benchmarks/accuracy.py [DATASETS]` for other sports and published results, and add
`--models` for football and the NFL. It exits with status 1 if a published result is not reproduced.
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


def other_sports(datasets):
    """Each decided at the close, when the starters are known."""
    configs = {
        sport: {
            "data": {"use": "table", "path": datasets / "sbr" / folder, "prices": "closing"},
            "walk": {"test_from": season},
        }
        for sport, folder, season in (
            ("baseball", "mlb", 2018),
            ("ice_hockey", "nhl", 2017),
            ("basketball", "nba", 2015),
        )
    }
    tennis = {"use": "tennis_data", "path": datasets / "tennis"}
    return configs | {"tennis": {"data": tennis, "walk": {"test_from": 2022}}}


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


def winners(datasets):
    """The log loss of the winner; and the home side's chance at a line, against its rate."""
    heading("Sport", "From", "Games", "state_space", "elo", "The price", "Covers", "Overs")
    for sport, config in other_sports(datasets).items():
        lines = ["handicap", "total"] * (sport != "tennis")
        strategies = {name: {"model": name} for name in ("state_space", "elo", "market")}
        strategies["state_space"]["betting"] = {"markets": ["result", *lines]}
        rows = fairline.run(config | {"strategies": strategies}).forecasts
        rows = rows.filter(pl.col("selection").is_in(["home", "over"])).drop_nulls("outcome")
        results = rows.filter(market="result").filter(pl.len().over("match") == len(strategies))
        chance = (
            pl.when(pl.col("outcome") == 1).then("probability").otherwise(1 - pl.col("probability"))
        )
        losses = dict(results.group_by("strategy").agg(-chance.log().mean()).rows())
        means = [rows.filter(market=name)["probability", "outcome"].mean().row(0) for name in lines]
        show(
            sport,
            str(config["walk"]["test_from"]),
            f"{results['match'].n_unique():,}",
            *(f"{losses[name]:.4f}" for name in strategies),
            *(["{:.1%}, {:.1%}".format(*own) for own in means] or ["", ""]),
        )


def reproductions(datasets):
    heading("Published", "Paper", "Here")
    met = []
    for name, (score, tolerance, figures) in PUBLISHED.items():
        config = yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_text())
        config["data"]["path"] = datasets / "football-data"
        summary = fairline.run(config, jobs=1).summary["strategies"]
        found = [summary[one][score] / (np.log(2) if score == "log_loss" else 1) for one in figures]
        for (strategy, paper), here in zip(figures.items(), found, strict=True):
            met.append(abs(here - paper) <= tolerance and found == sorted(found))
            show(f"{name}: {strategy}", f"{paper:.4f}", f"{here:.4f}")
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
    winners(datasets)
    return reproductions(datasets)


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except fairline.FairlineError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
