"""Record with a known truth, made without the engine, for tests of metrics and reports."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from fairline.evidence.record import Record

SELECTIONS = ["home", "draw", "away"]
START = datetime(2015, 8, 4, tzinfo=UTC)


def chances(strength):
    weights = np.column_stack([np.exp(strength), np.full(len(strength), 0.75), np.exp(-strength)])
    return weights / weights.sum(axis=1, keepdims=True)


def results(strategies=None, weeks=60, a_week=10, seed=0, closes=True, min_edge=0.02, teams=None):
    """`strategies` gives each one's error in a match's strength. The market's is 0.15."""
    strategies = strategies or {"sharp": 0.02}
    teams = teams or [f"Team {n}" for n in range(20)]
    rng = np.random.default_rng(seed)
    count = weeks * a_week
    strength = rng.normal(0.2, 0.5, count)
    truth, market = chances(strength), chances(strength + rng.normal(0, 0.15, count))
    observed = (rng.random(count)[:, None] > truth.cumsum(axis=1)).sum(axis=1)
    number = pl.col("match")
    start = pl.lit(START) + pl.duration(weeks=number // a_week)
    matches = pl.DataFrame(
        {
            "match": np.arange(count, dtype=np.int32),
            "home": np.resize(teams, count),
            "away": np.roll(np.resize(teams, count), 1),
            "home_score": (observed == 0) * 1.0,
            "away_score": (observed == 2) * 1.0,
        }
    ).with_columns(
        league=pl.lit("L1"),
        season=2015 + number // (a_week * 52),
        week=start.dt.date(),
        decided_at=start + pl.duration(days=3),
        kickoff=start + pl.duration(days=4),
        known_at=start + pl.duration(days=5),
    )
    quotes = pl.DataFrame(
        {
            "match": np.repeat(matches["match"], 3),
            "selection": pl.Series(SELECTIONS * count, dtype=pl.Enum(SELECTIONS)),
            "outcome": (observed[:, None] == np.arange(3)).ravel().astype(np.int8),
            "market_probability": market.ravel(),
            "closing_probability": truth.ravel(),
        }
    ).with_columns(
        statistic=pl.lit("score"),
        market=pl.lit("result", pl.Enum(["result"])),
        line=pl.lit(None, pl.Float64),
        settled=1.0,
        decided_at=matches["decided_at"].gather(np.arange(count).repeat(3)),
    )
    if not closes:
        quotes = quotes.with_columns(closing_probability=pl.lit(None, pl.Float64))
    prices = pl.concat(
        quotes.with_columns(
            strategy=pl.lit(name, pl.Enum(list(strategies))),
            probability=chances(
                strength + error * np.random.default_rng([seed, *name.encode()]).normal(size=count)
            ).ravel(),
        )
        for name, error in strategies.items()
    ).with_columns(fair_odds=1 / pl.col("probability"))
    block = {"model": {"use": "elo"}, "staking": {"use": "flat"}, "betting": {"bankroll": 10_000}}
    block |= {"statistic": "score", "decide": {}, "rule": None}
    manifest = {"name": "synthetic", "kind": "backtest", "created_at": "2020-01-01", "seed": 0}
    manifest |= {"versions": {}, "data": {"a.csv": str(seed)}, "plug_ins": {}, "draws": True}
    manifest |= {"sport": "football", "simulated": True, "credit": "Made up.", "notes": []}
    skip = {"strategy": next(iter(strategies)), "kind": "bet", "reason": "no price", "count": 3}
    problem = {"file": "a.csv", "line": 7, "kind": "price", "reason": "outlier", "detail": teams[0]}
    return Record(
        config={"data": {"use": "table"}, "strategies": dict.fromkeys(strategies, block)},
        manifest=manifest,
        matches=matches,
        prices=prices,
        bets=_bets(prices, matches, min_edge),
        skipped=pl.DataFrame([skip]),
        problems=pl.DataFrame([problem]),
    )


def _bets(prices, matches, min_edge):
    odds, won = 0.98 / pl.col("market_probability"), pl.col("outcome").cast(pl.Float64)
    close = pl.col("closing_probability")
    return (
        prices.with_columns(odds=odds, edge=pl.col("probability") * odds - 1)
        .filter(pl.col("edge") > min_edge)
        .join(matches.drop("decided_at"), on="match", maintain_order="left")
        .with_columns(
            settled_at="known_at",
            struck_at="decided_at",
            lasted_minutes=pl.lit(None, pl.Float64),
            side=pl.lit("back"),
            book=pl.lit("book"),
            share=1.0,
            opposes=pl.lit(None, pl.String),
            stake=10.0,
            risked=10.0,
            outcome=pl.when(won == 1).then(pl.lit("win")).otherwise(pl.lit("loss")),
            won=won,
            lost=1 - won,
            commission_rate=0.0,
            commission=0.0,
            profit=10 * (won * odds - 1),
            flat_profit=won * odds - 1,
            price_edge=-0.02,
            bankroll=10_000.0,
            clv=close * odds - 1,
            second_clv=close * odds - 1,
            closing_book=pl.when(close.is_not_null()).then(pl.lit("book")),
            line_moved=False,
        )
    )
