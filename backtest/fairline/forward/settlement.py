"""Saved predictions, settled against the results that have come in since."""

import os
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.betting.labels import no_push_probability, unlabel
from fairline.betting.ledger import Ledger, Plan, aftermath_of, closing_chances
from fairline.betting.ledger import settle as settle_selections
from fairline.betting.offers import Offers
from fairline.data.matches import Matches
from fairline.data.sources.base import Seasons
from fairline.engine.config import ConfigSource, DataOnly, read_config
from fairline.errors import FairlineError
from fairline.evidence.record import MATCH_COLUMNS, Record
from fairline.experiment import SKIPPED, match_rows
from fairline.markets.kinds import MARKETS
from fairline.pricing.fair_prices import BookChoice, books_in
from fairline.results.provenance import provenance
from fairline.results.run import Run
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
    configs = [read_yaml(folder / "config.yaml") for folder in saved]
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
    books = pl.Enum(sorted({*books_in(matches), *bets["book"]}))
    matches = replace(
        matches, quotes=matches.quotes.cast({"book": pl.String}).cast({"book": books})
    )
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
    own = [(name, pl.col("strategy") == name, one.reference) for name, one in accounts.items()]
    return Run(
        Record(
            configs[-1] | {"strategies": strategies},
            manifest,
            match_rows(matches, np.isin(np.arange(len(matches)), counted["match"].to_numpy())),
            pl.concat(_judged(forecasts.filter(rows), matches, close) for _, rows, close in own),
            pl.concat(
                _settled(name, bets.filter(rows), matches, close) for name, rows, close in own
            ),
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
        frames.append(frame.with_columns(made_at=pl.lit(made_at), saved=pl.lit(number)))
    return pl.concat(frames)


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


def _judged(forecasts: pl.DataFrame, matches: Matches, reference: BookChoice) -> pl.DataFrame:
    forecasts = forecasts.sort("match", maintain_order=True)
    coded = unlabel(forecasts)
    outcome, closing = np.full((2, forecasts.height), np.nan)
    for code in coded["market"].unique():
        rows, market = np.flatnonzero(coded["market"] == code), list(MARKETS)[code]
        match, selection, line = (
            coded[name].to_numpy()[rows] for name in ("match", "selection", "line")
        )
        shares = settle_selections(matches, market, match, selection, line)
        chances = closing_chances(matches, reference, market, match, selection, line)
        outcome[rows] = no_push_probability(shares)
        closing[rows] = no_push_probability(chances)
    judged = pl.DataFrame({"outcome": outcome, "closing_probability": closing}, nan_to_null=True)
    return forecasts.drop(*MATCH_COLUMNS, "made_at", "saved", "min_odds").hstack(judged)


def _settled(
    name: str, bets: pl.DataFrame, matches: Matches, reference: BookChoice
) -> pl.DataFrame:
    """The saved stakes, through the ledger. They were affordable when they were made."""
    bets = bets.sort("match", maintain_order=True)
    offers = Offers.from_frame(
        unlabel(bets).with_columns(
            book=pl.col("book").cast(pl.Enum(books_in(matches))).to_physical(),
            lay=pl.col("side") == "lay",
            min_stake=0.0,
            max_stake=np.inf,
        )
    )
    win, risked = (bets[key].to_numpy(writable=True) for key in ("probability", "risked"))
    at_once = np.zeros(bets.height, np.int64)
    chances = np.column_stack([win, 1 - win])
    aftermath = aftermath_of(matches, offers, reference)
    ledger = Ledger(Plan(offers, aftermath, at_once, chances, risked, 0 * risked), AMPLE_BANKROLL)
    key = ["match", "market", "line", "selection", "side"]
    frame, as_saved = ledger.frame(matches, reference), bets.select(*key, "edge", "bankroll")
    frame = frame.drop("edge", "bankroll").join(
        as_saved, on=key, nulls_equal=True, maintain_order="left"
    )
    return frame.insert_column(0, pl.lit(name).alias("strategy"))
