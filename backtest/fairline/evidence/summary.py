"""All the evidence on each strategy of a run, and the summary of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from fairline.data.problems import counted
from fairline.evidence.credit import credit, price_alone
from fairline.evidence.forecasts import Forecasts, forecasts_of, paired_gap
from fairline.evidence.inference import Estimate, weekly_difference
from fairline.evidence.record import Record
from fairline.evidence.returns import Returns
from fairline.evidence.risk import balances, drawdowns
from fairline.evidence.scores import SCORES
from fairline.evidence.search import summarise_search
from fairline.evidence.timing import summarise_timing
from fairline.evidence.verdict import Verdict, judge

WIDEST_MOVE = 0.1
"""In probability, from the bet to the close. A wider one is often a mistaken price."""
WILD_MOVES = (
    "It rests on {:,} bets whose price moved over 10 points by the close. Check those rows for "
    "swapped or shifted odds."
)
NEEDS_LATE_RESULTS = (
    "The prices have no time, and the edge goes if they were taken before the teams' last matches. "
    "If you know that they were not, set `data.decide`."
)


@dataclass(frozen=True, eq=False)
class Evidence:
    name: str
    config: dict[str, Any]
    forecasts: Forecasts | None
    """Of the result, or else of the first market that it forecast."""
    returns: Returns
    """Of every bet that it chose, whatever its stakes or cash: the evidence for an edge."""
    placed: Returns
    """Of those that it placed: the money."""
    trials: pl.DataFrame | None
    summary: dict[str, Any]

    @property
    def bankroll(self) -> float:
        return self.summary["bankroll"]


def gather(results: Record) -> list[Evidence]:
    tests = count_tests(results)
    return [weigh(results, name, tests) for name in results.config["strategies"]]


def count_tests(results: Record) -> int:
    """How many strategies were tried, each point of a grid being one."""
    tried = [] if results.trials is None else results.trials["strategy"].to_list()
    return len(tried) + len(set(results.config["strategies"]) - set(tried))


def weigh(results: Record, name: str, tests: int) -> Evidence:
    own = pl.col("strategy").cast(pl.String) == name
    config = results.config["strategies"][name]
    main, scores = None, {}
    for forecasts in forecasts_of(results, name):
        main = main or forecasts
        scores[forecasts.market] = forecasts.summary()
    returns = placed = Returns(results.bets.filter(own))
    if len(chosen := results.chosen.filter(own)) > len(placed):
        returns = Returns(chosen)
    price_bets = None if results.price_bets is None else results.price_bets.filter(own)
    has_model = config["model"].get("use") != "market" or "model" in config.get("grid", {})
    doubts = [*results.manifest.get("doubts", [])]
    doubts += [NEEDS_LATE_RESULTS] * (name in results.manifest.get("needs_late_results", []))
    verdict, source = _verdict(returns, price_bets, doubts, tests, has_model=has_model)
    summary = {
        **asdict(verdict),
        "edge_source": source,
        "price_alone": price_alone(price_bets) if has_model and price_bets is not None else None,
        "matches": scores[main.market]["matches"] if main else _matches_priced(results, own),
        **_headline_scores(scores),
        **returns.summary(),
        "bets": len(placed),
        "bets_chosen": len(returns),
        **placed.roi().named("roi"),
        **_closes(returns),
        **_account(placed, float(config["betting"]["bankroll"])),
        "statistic": config["statistic"],
        "scores": scores,
        "skipped": results.skipped.filter(own).drop("strategy").to_dicts(),
    }
    delays = None if results.delays is None else results.delays.filter(own)
    if timing := summarise_timing(returns, delays):
        summary["timing"] = timing
    trials = None if results.trials is None else results.trials.filter(own)
    if trials is None or results.trial_weeks is None or trials.is_empty():
        return Evidence(name, config, main, returns, placed, None, summary)
    weekly = results.trial_weeks.filter(own)
    summary["search"] = summarise_search(trials, weekly, results.manifest["seed"])
    return Evidence(name, config, main, returns, placed, trials, summary)


def _verdict(
    returns: Returns,
    price_bets: pl.DataFrame | None,
    doubts: list[str],
    tests: int,
    *,
    has_model: bool,
) -> tuple[Verdict, str | None]:
    """The verdict, and the source of any edge."""
    verdict = _judged(returns, tests, has_model=has_model)
    if verdict.verdict != "edge":
        return verdict, None
    moved = (pl.col("clv") - pl.col("price_edge")).abs() / pl.col("odds") > WIDEST_MOVE
    if len(steady := returns.bets.filter(~moved.fill_null(False))) < len(returns):
        is_firm = _judged(Returns(steady), tests, has_model=has_model).verdict == "edge"
        doubts = doubts if is_firm else [WILD_MOVES.format(len(returns) - len(steady)), *doubts]
    if doubts:
        return Verdict("inconclusive", f"No edge is claimed on doubtful data. {doubts[0]}"), None
    source, told = credit(returns, price_bets, tests, has_model=has_model)
    return replace(verdict, reason=verdict.reason + told), source


def _judged(returns: Returns, tests: int, *, has_model: bool) -> Verdict:
    books = _closes(returns)["closing_books"]
    against_price = (returns.column("price_edge") < 0).sum() / max(len(returns), 1)
    return judge(
        returns.flat_roi(),
        returns.clv(),
        tests,
        returns.second_clv(),
        max(books, key=books.get, default=None),
        against_price * has_model,
    )


def summarise(results: Record, strategies: list[Evidence]) -> dict[str, Any]:
    """What `summary.json` holds."""
    manifest, matches = results.manifest, results.matches
    days = matches["kickoff"].dt.date().cast(pl.String)
    return {
        **{key: manifest[key] for key in ("name", "kind", "simulated", "notes")},
        "matches": matches.height,
        "first_match": days.min(),
        "last_match": days.max(),
        "strategies_tried": count_tests(results),
        "strategies": {evidence.name: evidence.summary for evidence in strategies},
        "problems": counted(results.problems),
    }


def paired(strategies: Sequence[Evidence]) -> list[dict[str, Any]]:
    """For each pair, the first's log loss, CLV and level-stake ROI less the second's."""
    rows = []
    for a, b in combinations(strategies, 2):
        gap = Estimate()
        if a.forecasts and b.forecasts and a.forecasts.subject == b.forecasts.subject:
            gap = paired_gap(a.forecasts, b.forecasts)
        x, y = a.returns, b.returns
        rows.append(
            {"first": a.name, "second": b.name, "forecasts": gap.count, "p_value": gap.p_value}
            | gap.named("log_loss")
            | weekly_difference((x.week, x.closing), (y.week, y.closing)).named("clv")
            | weekly_difference((x.week, x.level), (y.week, y.level)).named("flat_roi")
        )
    return rows


def _matches_priced(results: Record, own: pl.Expr) -> int:
    return results.prices.filter(own)["match"].n_unique()


def _headline_scores(scores: dict[str, dict[str, Any]]) -> dict[str, Any]:
    result = scores.get("result", {})
    market = result.get("market") or {}
    return {
        **{name: result.get(name) for name in SCORES},
        "market_matches": market.get("matches", 0),
        **{f"market_{name}": market.get(name) for name in SCORES},
        **{name: market.get(name) for name in ("log_loss_gap", "log_loss_gap_ci")},
    }


def _closes(returns: Returns) -> dict[str, Any]:
    closes = returns.bets.filter(pl.col("clv").is_not_null())
    books = closes["closing_book"].cast(pl.String).drop_nulls().value_counts()
    return {
        "closing_books": dict(sorted(books.rows())),
        "lines_moved": int(closes["line_moved"].sum()),
    }


def _account(returns: Returns, bankroll: float) -> dict[str, Any]:
    balance = balances(returns, bankroll)[1]
    return {
        "bankroll": bankroll,
        "final_bankroll": float(balance[-1]),
        "commission": float(returns.column("commission").sum()),
        "max_drawdown": float(drawdowns(balance).max()),
        "max_drawdown_amount": float((np.maximum.accumulate(balance) - balance).max()),
    }
