"""A forward test beside its backtest: is it within what that predicted?"""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from fairline.errors import FairlineError
from fairline.evidence.inference import Estimate
from fairline.evidence.portfolio import counted_once
from fairline.evidence.record import PORTFOLIO, Record, as_picks
from fairline.evidence.returns import Returns
from fairline.forward.slips import Saved
from fairline.results.migrations import upgraded_config
from fairline.results.run import Run
from fairline.support.folders import read_manifest

MEASURES = {"clv": Returns.clv, "flat_roi": Returns.flat_roi}


def own_backtest(saved: list[Saved]) -> Path | None:
    """Of the backtests beside the predictions, the latest that has most of their strategies."""
    found = []
    for parent in {one.folder.parent for one in saved}:
        for folder in parent.glob("[!.]*"):
            manifest = read_manifest(folder) or {}
            if manifest.get("kind") == "backtest" and "config" in manifest:
                shared = _unchanged(upgraded_config(manifest["config"]), saved[-1].config)
                found += [(len(shared), manifest["created_at"], folder)] if shared else []
    return max(found)[-1] if found else None


def against_backtest(
    results: Record, backtest: Run, config: dict[str, Any]
) -> list[dict[str, Any]]:
    """For each strategy and measure. `config` is the prediction's."""
    earlier = backtest.results
    names = [*results.config["strategies"], PORTFOLIO]
    if not earlier.config["strategies"].keys() & names:
        raise FairlineError(
            f"--backtest: {backtest.name} has none of the predictions' strategies. Give their run."
        )
    unchanged = _unchanged(earlier.config, config)
    # A backtest that was run later holds these very matches, and would agree with itself.
    is_before = pl.col("kickoff") < results.matches["kickoff"].min()
    return [
        {"strategy": name, "backtest": backtest.name, "same_settings": name in unchanged} | row
        for name in dict.fromkeys(names)
        for row in _compared(
            Returns(_picks(earlier, name).filter(is_before)), Returns(_picks(results, name))
        )
    ]


def _picks(results: Record, name: str) -> pl.DataFrame:
    if name == PORTFOLIO and results.portfolio_bets is not None:
        return counted_once(results).bets
    return as_picks(results.own("chosen", name))


def _compared(earlier: Returns, later: Returns) -> Iterator[dict[str, Any]]:
    for measure, estimate in MEASURES.items() if len(earlier) and len(later) else ():
        then, now = estimate(earlier), estimate(later)
        if now.value is None or (bounds := _predicted(then, now.count)) is None:
            continue
        reading = (
            "below" if now.value < bounds[0] else "above" if now.value > bounds[1] else "within"
        )
        yield {
            "measure": measure,
            "bets": now.count,
            "backtested": then.value,
            "predicted": bounds,
            "actual": now.value,
            "reading": reading,
        }


def _predicted(backtested: Estimate, bets: int) -> list[float] | None:
    """Where 95% of means of so many new bets would fall, allowing for the backtest's own error."""
    if backtested.error is None:
        return None
    return replace(
        backtested, error=backtested.error * math.sqrt(1 + backtested.count / bets)
    ).interval


def _unchanged(one: dict[str, Any], other: dict[str, Any]) -> set[str]:
    """The strategies, and any portfolio, that two configs share but for the bankroll."""

    def settings(config: dict[str, Any]) -> dict[str, Any]:
        shared = (
            config["data"].get("use"),
            config["data"].get("leagues"),
            config.get("features") or {},
        )
        found = {
            name: (shared, own | {"betting": own["betting"] | {"bankroll": None}})
            for name, own in config["strategies"].items()
        }
        if portfolio := config.get(PORTFOLIO):
            members = [found[name] for name in portfolio["strategies"]]
            return found | {PORTFOLIO: (members, portfolio | {"bankroll": None})}
        return found

    first, second = settings(one), settings(other)
    return {name for name in first if first[name] == second.get(name)}
