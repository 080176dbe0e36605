"""Folders saved in earlier formats, brought up to today's as they are read. No file is changed.

Format 2 added statistics, each strategy's own `decide`, the times of prices, the bets that were
chosen but not placed, what the price alone would have bet, rules, and each forecast's details.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fairline.errors import FairlineError
from fairline.evidence.record import Record
from fairline.markets.kinds import MARKETS, SCORE, quoted_line
from fairline.settings.decide import Decide
from fairline.support.folders import FORMAT_VERSION, require_intact


def require_readable(folder: Path, manifest: dict[str, Any]) -> None:
    if manifest.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise FairlineError(
            f"{folder} is in format {manifest.get('format_version')}, and this fairline reads "
            f"up to format {FORMAT_VERSION}. Upgrade fairline to open it."
        )
    require_intact(folder, manifest, ".parquet")


def upgraded_config(config: dict[str, Any]) -> dict[str, Any]:
    added = {"rule": None, "statistic": SCORE, "decide": Decide().as_dict()}
    return config | {
        "strategies": {name: added | own for name, own in config["strategies"].items()}
    }


def with_statistic(table: pl.DataFrame) -> pl.DataFrame:
    """Forecasts or bets, of a run or a prediction."""
    return table if "statistic" in table.columns else table.with_columns(statistic=pl.lit(SCORE))


def upgraded_prediction(name: str, table: pl.DataFrame) -> pl.DataFrame:
    """One of a prediction's tables."""
    if name == "bets" and "share" not in table.columns:
        table = table.with_columns(share=1.0, opposes=pl.lit(None, pl.String))
    return with_statistic(table)


def upgraded_run(run: Record) -> Record:
    if run.manifest["format_version"] > 1:
        return run
    bets = with_statistic(run.bets).with_columns(
        struck_at="decided_at",
        lasted_minutes=pl.lit(None, pl.Float64),
        share=1.0,
        opposes=pl.lit(None, pl.String),
        price_edge=pl.lit(None, pl.Float64),
        flat_profit=pl.col("profit") / pl.col("risked"),
    )
    prices = run.prices.lazy().collect()
    prices = with_statistic(prices).with_columns(_settled_shares(prices, run.matches))
    return replace(run, config=upgraded_config(run.config), prices=prices, bets=bets)


def _settled_shares(prices: pl.DataFrame, matches: pl.DataFrame) -> pl.Series:
    """All of a stake where a forecast has an outcome, but half where a quarter line split it."""
    scores = matches.select("match", "home_score", "away_score")
    rows = prices.join(scores, on="match", how="left", maintain_order="left")
    shares = rows["outcome"].is_not_null().cast(pl.Float32).to_numpy(writable=True)
    for name in ("total", "handicap"):
        own = np.flatnonzero((rows["market"] == name).to_numpy() & (shares > 0))
        line, home, away = rows[own].select(quoted_line(), "home_score", "away_score").to_numpy().T
        shares[own] = sum(MARKETS[name].payoff(MARKETS[name].selections[0], line, home, away))
    return pl.Series("settled", shares)
