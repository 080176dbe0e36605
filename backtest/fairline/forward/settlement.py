"""Saved predictions, settled against the results that have come in since."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.betting.card import MARKET_CODES, card_of
from fairline.betting.ledger import Ledger, Plan
from fairline.betting.offers import Offers
from fairline.betting.settlement import judgement, settlement_of
from fairline.betting.settlement import settle as settle_selections
from fairline.clock.decisions import Decisions, last_looks
from fairline.clock.fair_prices import BookChoice
from fairline.data.cleaning.options import Seasons
from fairline.data.matches import MATCH_COLUMNS, Matches
from fairline.data.quotes import MarketKey, microseconds
from fairline.engine.config import ConfigSource, DataOnly, read_config
from fairline.engine.recording import match_rows
from fairline.errors import FairlineError
from fairline.evidence.record import SKIPPED, Record
from fairline.markets.kinds import MARKETS, quoted_line
from fairline.pricing.lines import Lines
from fairline.results.migrations import require_readable, upgraded_config, with_statistic
from fairline.results.provenance import provenance
from fairline.results.run import Run
from fairline.settings.decide import Decide
from fairline.settings.yaml_file import read_yaml
from fairline.support.folders import Location, read_manifest

FIXTURE = ["league", "home", "away", "kickoff"]
MOVED_AT_MOST = "2d"
AMPLE_BANKROLL = 1e15


def settle(
    predictions: Location | Iterable[Location],
    *,
    config: ConfigSource | None = None,
    include_late: bool = False,
) -> Run:
    """A forward test of prediction folders, or of all those in a folder, at their saved stakes.

    Results come from the last prediction's `data` block, or from `config`'s. A match that a
    strategy predicted twice counts the first time; one predicted after kick-off does not count.
    """
    saved = _find([predictions] if isinstance(predictions, str | os.PathLike) else predictions)
    configs = [upgraded_config(read_yaml(folder / "config.yaml")) for folder in saved]
    source = read_config(config or configs[-1], DataOnly).data
    open_ended = Seasons.model_validate({"from": source.seasons.first})
    matches = source.model_copy(update={"seasons": open_ended}).load()
    forecasts, bets = (_read(saved, name) for name in ("forecasts", "bets"))
    fixtures = _with_reasons(forecasts, matches, include_late)
    counted = fixtures.filter(pl.col("reason").is_null())
    if counted.is_empty():
        reasons = "; ".join(fixtures["reason"].unique().sort())
        raise FairlineError(
            f"No prediction can be settled ({reasons}). Fetch the new results; or, to count "
            "predictions made after kick-off, give --include-late."
        )
    on = ["strategy", "made_at", "saved", *FIXTURE]
    forecasts, bets = (
        frame.join(counted.select(*on, "match"), on=on) for frame in (forecasts, bets)
    )
    matches = _offering(matches, forecasts, bets)
    strategies = {name: own for one in configs for name, own in one["strategies"].items()}
    accounts = {name: read_config(own["betting"], Betting) for name, own in strategies.items()}
    for name, account in accounts.items():
        strategies[name] |= {"betting": account.model_dump(mode="json"), "grid": {}}
    late = "Predictions made after kick-off are included, so this is not a true forward test."
    manifest = list(saved.values())[-1] | {
        "kind": "forward_test",
        **provenance([], matches.files),
        "notes": [late] if counted["late"].any() else [],
    }
    skipped = fixtures.drop_nulls("reason").group_by("strategy", "reason").len("count")
    judged, settled = [], []
    for name, own in strategies.items():
        scored = matches.scored_on(own["statistic"])
        decide = scored.decide.overridden_by(
            read_config(_given(own["decide"]), Decide)
        ).as_it_stands()
        saved_forecasts = forecasts.filter(strategy=name)
        judge = _Judge(
            scored, _as_decided(scored, decide, saved_forecasts), accounts[name].reference
        )
        judged.append(judge.forecasts(saved_forecasts))
        settled.append(
            judge.bets(bets.filter(strategy=name)).insert_column(0, pl.lit(name).alias("strategy"))
        )
    is_counted = np.isin(np.arange(len(matches)), counted["match"].to_numpy())
    return Run(
        Record(
            configs[-1] | {"strategies": strategies},
            manifest,
            match_rows(matches, is_counted, [own["statistic"] for own in strategies.values()]),
            pl.concat(judged),
            pl.concat(settled),
            skipped.with_columns(kind=pl.lit("match"))
            .select(*SKIPPED)
            .cast(SKIPPED)
            .sort(*SKIPPED),
            matches.problems,
        )
    )


def _find(locations: Iterable[Location]) -> dict[Path, dict[str, Any]]:
    """Each prediction's folder and manifest, oldest first."""
    found: dict[Path, dict[str, Any]] = {}
    for location in locations:
        folder = Path(location).expanduser().resolve()
        manifests = {
            one: read_manifest(one) or {} for one in [folder, *sorted(folder.glob("[!.]*"))]
        }
        own = {
            at: one for at, one in manifests.items() if one.get("fairline_output") == "prediction"
        }
        if not own:
            raise FairlineError(
                f"{location} holds no prediction. Give a folder that `fairline predict` wrote."
            )
        for at, manifest in own.items():
            require_readable(at, manifest)
        found |= own
    return dict(sorted(found.items(), key=lambda item: item[1]["created_at"]))


def _read(saved: dict[Path, dict[str, Any]], name: str) -> pl.DataFrame:
    frames = []
    for number, (folder, manifest) in enumerate(saved.items()):
        try:
            frame = pl.read_parquet(folder / f"{name}.parquet", glob=False)
        except (OSError, pl.exceptions.PolarsError):
            raise FairlineError(
                f"{folder / name}.parquet is missing or damaged. Restore it."
            ) from None
        made_at = datetime.fromisoformat(manifest["created_at"])
        frames.append(
            with_statistic(frame).with_columns(made_at=pl.lit(made_at), saved=pl.lit(number))
        )
    return pl.concat(frames, how="diagonal")


def _with_reasons(forecasts: pl.DataFrame, matches: Matches, include_late: bool) -> pl.DataFrame:
    """Each predicted fixture with its match and, if it does not count, the reason."""
    over = matches.table.filter(pl.col("status") != "unplayed")
    fixtures = (
        forecasts.select("strategy", "made_at", "saved", *FIXTURE)
        .unique()
        .sort("kickoff")
        .join_asof(
            over.select(*FIXTURE, "match", started="kickoff"),
            on="kickoff",
            by=FIXTURE[:-1],
            strategy="nearest",
            tolerance=MOVED_AT_MOST,
            check_sortedness=False,
        )
        .sort("saved", "kickoff")
        .with_columns(late=pl.col("made_at") >= pl.col("started"))
    )
    reason = (
        pl.when(pl.col("match").is_null())
        .then(pl.lit("no result in the data yet"))
        .when(pl.col("late") & (not include_late))
        .then(pl.lit("predicted after kick-off"))
        .when(~pl.struct("strategy", "match").is_first_distinct())
        .then(pl.lit("already predicted earlier"))
    )
    return fixtures.with_columns(reason=reason)


def _as_decided(matches: Matches, decide: Decide, forecasts: pl.DataFrame) -> Decisions:
    """A prediction on timestamped prices may have been made before the strategy's own moment."""
    looks = last_looks(matches, decide)
    if matches.timing != "timestamped":
        return looks
    at = looks.at.copy()
    np.minimum.at(at, forecasts["match"].to_numpy(), microseconds(forecasts["decided_at"]))
    return replace(looks, at=at)


def _given(block: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in block.items() if value is not None}


def _offering(matches: Matches, forecasts: pl.DataFrame, bets: pl.DataFrame) -> Matches:
    """With every book and selection that the predictions name, whether or not the results do."""
    books = tuple(sorted({*matches.books, *bets["book"]}))
    tables = dict(matches.quote_tables)
    named = pl.concat(one.select("market", "statistic", "selection") for one in (forecasts, bets))
    for market, statistic, selection in named.unique().sort(pl.all()).rows():
        table = tables.get(key := MarketKey(market, statistic), matches.quoted(""))
        if MARKETS[market].book_total is None and selection not in table.columns:
            tables[key] = table.with_columns(pl.lit(None, pl.Float64).alias(selection))
    book = pl.col("book").cast(pl.String).cast(pl.Enum(books))
    return replace(
        matches, books=books, quote_tables={k: t.with_columns(book) for k, t in tables.items()}
    )


@dataclass(frozen=True)
class _Judge:
    """Settles one strategy's saved rows, each of which has its `match`."""

    matches: Matches
    decisions: Decisions
    reference: BookChoice

    def forecasts(self, saved: pl.DataFrame) -> pl.DataFrame:
        saved = saved.sort("match", maintain_order=True)
        coded, close = (
            self._coded(saved),
            self.reference.fair(self.matches, self.decisions, "close"),
        )
        shares, closing = np.zeros((2, saved.height, 2))
        for code in np.unique(coded["market"]):
            rows, market = (
                np.flatnonzero(coded["market"] == code),
                card_of(self.matches).markets[code],
            )
            match, selection, line = (coded[name][rows] for name in ("match", "selection", "line"))
            shares[rows] = settle_selections(self.matches, market, match, selection, line)
            closing[rows] = close.distribution.chances(Lines(market, match, line))[
                np.arange(len(rows)), selection
            ]
        return saved.drop(*MATCH_COLUMNS, "made_at", "saved", "min_odds").hstack(
            judgement(shares, closing)
        )

    def bets(self, saved: pl.DataFrame) -> pl.DataFrame:
        """The saved stakes, through the ledger. They were affordable when they were made."""
        coded, count = self._coded(saved), saved.height
        decided_at = self.decisions.at[coded["match"]]
        odds, commission_rate, win, risked = (
            saved[name].to_numpy(writable=True)
            for name in ("odds", "commission_rate", "probability", "risked")
        )
        offers = Offers(
            **coded,
            decision=coded["match"],
            decided_at=decided_at,
            struck_at=decided_at,
            lay=(saved["side"] == "lay").to_numpy(),
            book=saved["book"].cast(pl.Enum(self.matches.books)).to_physical().to_numpy(),
            odds=odds,
            commission_rate=commission_rate,
            min_stake=np.zeros(count),
            max_stake=np.full(count, np.inf),
        )
        order = np.argsort(decided_at, kind="stable")
        settlement = settlement_of(self.matches, self.decisions, offers, self.reference)
        chances = np.column_stack([win, 1 - win])
        plan = Plan(
            offers[order],
            chances[order],
            settlement[order],
            risked[order],
            np.zeros(count),
            np.ones(count),
            np.full(count, -1),
        )
        frame = Ledger(self.matches, plan, AMPLE_BANKROLL).frame(self.reference, self.decisions)
        key = ["match", "market", "line", "selection", "side"]
        as_saved = saved.select(*key, "edge", "bankroll")
        return frame.drop("edge", "bankroll").join(
            as_saved, on=key, nulls_equal=True, maintain_order="left"
        )

    def _coded(self, saved: pl.DataFrame) -> dict[str, Any]:
        """`match`, `market`, `selection` and `line` as an offer has them."""
        market = saved["market"].replace_strict(MARKET_CODES, return_dtype=pl.Int64).to_numpy()
        markets = card_of(self.matches).markets
        named = zip(market, saved["selection"], strict=True)
        return {
            "match": saved["match"].cast(pl.Int64).to_numpy(),
            "market": market,
            "selection": np.array(
                [markets[code].selections.index(name) for code, name in named], np.int64
            ),
            "line": saved.select(quoted_line()).to_series().to_numpy(),
        }
