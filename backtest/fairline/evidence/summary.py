"""All the evidence on each strategy of a run, and the summary of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from fairline.data.problems import counted
from fairline.evidence.claims import claim, count_tests, has_model, most_tries, portfolio_claim
from fairline.evidence.credit import price_alone
from fairline.evidence.forecasts import Forecasts, forecasts_of, paired_gap
from fairline.evidence.importance import feature_gains
from fairline.evidence.inference import Estimate, weekly_difference
from fairline.evidence.portfolio import contributions, correlations, counted_once, overlaps
from fairline.evidence.record import PORTFOLIO, Record, as_picks
from fairline.evidence.returns import Returns
from fairline.evidence.risk import balances, drawdowns, worst_fall
from fairline.evidence.scores import SCORES
from fairline.evidence.search import summarise_search
from fairline.evidence.timing import summarise_timing
from fairline.evidence.verdict import Verdict
from fairline.support.threads import in_threads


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
    return [*in_threads(lambda name: weigh(results, name, tests), results.config["strategies"])]


def weigh(results: Record, name: str, tests: int) -> Evidence:
    own = pl.col("strategy").cast(pl.String) == name
    config = results.config["strategies"][name]
    main, scores = None, {}
    for forecasts in forecasts_of(results, name):
        main = main or forecasts
        scores[forecasts.market] = forecasts.summary()
    returns = placed = Returns(results.own("bets", name))
    chosen = results.own("chosen", name)
    if (picks := as_picks(chosen)) is not chosen or len(chosen) > len(placed):
        returns = Returns(picks)
    verdict, source = claim(results, name, returns, tests)
    price_bets = results.own("price_bets", name) if has_model(results, name) else None
    baseline = None if price_bets is None else price_alone(price_bets)
    summary = {
        **_claimed(results, verdict, source, returns, tests),
        "price_alone": None if config["model"] is None else baseline,
        "blind": baseline if config["model"] is None else None,
        "matches": scores[main.market]["matches"] if main else _matches_priced(results, name),
        **_headline_scores(scores),
        **_money(returns, placed, float(config["betting"]["bankroll"])),
        "statistic": config["statistic"],
        "scores": scores,
        "skipped": results.skipped.filter(own).drop("strategy").to_dicts(),
    }
    if main and (gains := feature_gains(results, name, main)):
        summary["features"] = gains
    if timing := summarise_timing(returns, results.own("delays", name)):
        summary["timing"] = timing
    trials = results.own("trials", name)
    if trials is None or results.trial_weeks is None or trials.is_empty():
        return Evidence(name, config, main, returns, placed, None, summary)
    weekly = results.trial_weeks.filter(own)
    summary["search"] = summarise_search(trials, weekly, results.manifest["seed"])
    return Evidence(name, config, main, returns, placed, trials, summary)


def weigh_portfolio(results: Record, strategies: Sequence[Evidence]) -> Evidence | None:
    """The evidence on any portfolio, given that on each strategy alone."""
    if results.portfolio_bets is None:
        return None
    settings, tests = results.config[PORTFOLIO], count_tests(results)
    by_name = {strategy.name: strategy for strategy in strategies}
    members = [by_name[name] for name in settings["strategies"]]
    returns, placed = counted_once(results), Returns(results.portfolio_bets)
    verdicts = {
        own.name: Verdict(own.summary["verdict"], own.summary["reason"]) for own in strategies
    }
    verdict, source = portfolio_claim(results, returns, verdicts, tests)
    summary = {
        **_claimed(results, verdict, source, returns, tests),
        **_money(returns, placed, float(settings["bankroll"])),
        **{cap: settings[cap] for cap in ("max_match", "max_day")},
        "members": contributions(results),
        "correlations": correlations(results, {own.name: own.returns for own in members}),
        **overlaps(results),
        "skipped": results.own("skipped", PORTFOLIO).drop("strategy").to_dicts(),
    }
    config = settings | {"members": [own.config for own in members]}
    return Evidence(PORTFOLIO, config, None, returns, placed, None, summary)


def summarise(
    results: Record, strategies: list[Evidence], portfolio: Evidence | None = None
) -> dict[str, Any]:
    """What `summary.json` holds."""
    manifest, matches = results.manifest, results.matches
    days = matches["kickoff"].dt.date().cast(pl.String)
    return {
        **{key: manifest[key] for key in ("name", "kind", "simulated", "notes")},
        "matches": matches.height,
        "first_match": days.min(),
        "last_match": days.max(),
        "leagues": sorted(matches["league"].cast(pl.String).unique()),
        "seasons": sorted(matches["season"].unique()),
        "strategies_tried": count_tests(results),
        "strategies": {evidence.name: evidence.summary for evidence in strategies},
        **({} if portfolio is None else {PORTFOLIO: portfolio.summary}),
        **({"account": manifest["account"]} if "account" in manifest else {}),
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


def _matches_priced(results: Record, name: str) -> int:
    if "bettor" in results.config["strategies"][name]:
        return results.own("bets", name)["match"].n_unique()
    if results.config["strategies"][name]["model"] is None:
        return results.matches.height
    return results.own("prices", name).lazy().select(pl.n_unique("match")).collect().item()


def _headline_scores(scores: dict[str, dict[str, Any]]) -> dict[str, Any]:
    result = scores.get("result", {})
    market = result.get("market") or {}
    return {
        **{name: result.get(name) for name in SCORES},
        "market_matches": market.get("matches", 0),
        **{f"market_{name}": market.get(name) for name in SCORES},
        **{name: market.get(name) for name in ("log_loss_gap", "log_loss_gap_ci")},
    }


def _claimed(
    results: Record, verdict: Verdict, source: str | None, returns: Returns, tests: int
) -> dict[str, Any]:
    most = most_tries(results, returns, tests) if verdict.verdict == "edge" else None
    return {**asdict(verdict), "edge_source": source, "most_tries": most}


def _money(returns: Returns, placed: Returns, bankroll: float) -> dict[str, Any]:
    times, balance = balances(placed, bankroll)
    peak, trough = worst_fall(times, balance)
    return {
        **returns.summary(),
        "bets": len(placed),
        "staked": float(placed.risked.sum()),
        "profit": float(placed.profit.sum()),
        "bets_chosen": len(returns),
        **placed.roi().named("roi"),
        "closing_books": returns.closing_books(),
        "lines_moved": int(returns.bets.drop_nulls("clv")["line_moved"].sum()),
        "bankroll": bankroll,
        "final_bankroll": float(balance[-1]),
        "commission": float(placed.column("commission").sum()),
        "max_drawdown": float(drawdowns(balance).max()),
        "max_drawdown_amount": float((np.maximum.accumulate(balance) - balance).max()),
        "max_drawdown_from": peak,
        "max_drawdown_to": trough,
    }
