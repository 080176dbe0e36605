"""How much of the move from the early price to the close `blend` foresees, and what its bets made.

Run `python benchmarks/closing.py [FOOTBALL_DATA]`, for the tables of docs/blend.md. The design was
chosen with `--seasons 2015 2018`.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl

import fairline
from accuracy import ROOT, SECOND, TOP, heading, show
from fairline.clock.decisions import last_looks
from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import Timeline
from fairline.models.blend import Blend
from fairline.models.questions import main_line_question
from fairline.models.regression import sigmoid

DIVISIONS = [*TOP, *SECOND, "E2", "E3", "EC", "SC0", "SC1", "SC2", "SC3", "G1"]
PINNACLE, AVERAGE = BookChoice(book="pinnacle"), BookChoice(book="average")


class Scored:
    """One market's chances as [match, selection], with lines at Pinnacle's early one."""

    def __init__(self, matches, timeline, forecast, market, first_season):
        def chances(distribution):
            if market == "result":
                results = distribution.results
                return np.column_stack([results.home, results.draw, results.away])
            first = sigmoid(question.log_odds(distribution))
            return np.column_stack([first, 1 - first])

        table, early = matches.table, timeline.prices(PINNACLE)
        close = PINNACLE.fair(matches, last_looks(matches, matches.decide), "close").distribution
        scores = table.select("home_score", "away_score").cast(pl.Float64).to_numpy().T
        question = None if market == "result" else main_line_question(timeline, early, market)
        kind, line = matches.market(market), question.line if question else 0.0
        self.won = np.column_stack([kind.payoff(one, line, *scores)[0] for one in kind.selections])
        self.blend, self.early, self.close = map(chances, (forecast, early, close))
        self.moved = divergence(self.close, self.early)
        self.left = divergence(self.close, self.blend)
        self.tested = np.isfinite(self.moved + self.left + scores[0])
        self.tested &= (table["season"] >= first_season).to_numpy()

    def show(self, name, among=True):
        rows = self.tested & among
        if not rows.any():
            return
        loss = (self.won * np.log(self.early / self.blend)).sum(axis=1)[rows]
        share = 1 - self.left[rows].sum() / self.moved[rows].sum()
        z = loss.mean() / loss.std() * np.sqrt(len(loss))
        show(name, f"{rows.sum():,}", f"{share:.1%}", f"{loss.mean():+.5f}", f"{z:+.1f}")

    def without_largest(self, values, share):
        return values <= np.quantile(values[self.tested], 1 - share)


def divergence(truth, forecast):
    return (truth * np.log(truth / forecast)).sum(axis=1)


def forecasts(matches, first_season):
    timeline, began = Timeline.of(matches), time.process_time()
    forecast = Blend().forecast(timeline).distribution
    print(f"{len(matches):,} matches forecast in {time.process_time() - began:.1f} s of CPU time")
    result, total, handicap = (
        Scored(matches, timeline, forecast, market, first_season)
        for market in ("result", "total", "handicap")
    )
    columns = "Matches", "Share foreseen", "Log loss less the early price's", "Paired z"
    heading("Market", *columns)
    for name, scored in (("Result", result), ("Total", total), ("Handicap", handicap)):
        scored.show(name)
    heading("Result", *columns)
    is_top, season = matches.table["league"].is_in(TOP).to_numpy(), matches.table["season"]
    result.show("The five big leagues", is_top)
    result.show("The other divisions", ~is_top)
    for one in season.unique().sort():
        result.show(str(one), (season == one).to_numpy())
    heading("Result, leaving out", *columns)
    for share in (0.01, 0.05):
        result.show(
            f"The largest {share:.0%} of moves", result.without_largest(result.moved, share)
        )
    foreseen = divergence(result.blend, result.early)
    result.show("The largest 1% of moves foreseen", result.without_largest(foreseen, 0.01))
    average = timeline.prices(AVERAGE).results
    gap = np.abs(np.column_stack([average.home, average.draw, average.away]) - result.early)
    for points in (2, 1):
        name = f"Prices over {points}% in probability from the average book's"
        result.show(name, gap.max(axis=1) <= points / 100)


def bets(data, first_season):
    """Level stakes on every selection whose expected return is above the threshold.

    `market` shows what the best prices would make with no forecast but Pinnacle's early price.
    """
    strategies = {
        f"{market}, {model} at {book}, {edge:.0%}": {
            "model": model,
            "betting": {"markets": [market], "book": book},
            "staking": {"use": "flat", "stake": 1, "min_edge": edge},
        }
        for market in ("result", "total", "handicap")
        for model, book in (("blend", "pinnacle"), ("blend", "best"), ("market", "best"))
        for edge in (0.0, 0.03)
    }
    config = {"data": data, "walk": {"test_from": first_season}, "betting": {"bankroll": 1e6}}
    run = fairline.run(config | {"strategies": strategies}, jobs=1)
    heading("Market, model, book, least edge", "Bets", "CLV", "ROI (95% interval)")
    for name, numbers in run.summary["strategies"].items():
        if numbers["roi_ci"] and numbers["clv"] is not None:
            roi = "{:+.1%} ({:+.1%} to {:+.1%})".format(numbers["roi"], *numbers["roi_ci"])
            show(name, f"{numbers['bets']:,}", f"{numbers['clv']:+.1%}", roi)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, default=ROOT / "datasets" / "football-data")
    parser.add_argument("--leagues", nargs="+", default=DIVISIONS)
    parser.add_argument("--seasons", nargs=2, type=int, default=[2019, 2024], help="first, last")
    parser.add_argument("--no-bets", action="store_true")
    arguments = parser.parse_args()
    first, last = arguments.seasons
    data = {"use": "football_data", "path": arguments.path.absolute()}
    data |= {"leagues": arguments.leagues, "seasons": {"from": 2008, "to": last}}
    forecasts(fairline.load(data), first)
    if not arguments.no_bets:
        bets(data, first)


if __name__ == "__main__":
    try:
        main()
    except fairline.FairlineError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
