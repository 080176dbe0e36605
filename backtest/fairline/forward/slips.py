"""Saved predictions: the bets that each planned, and those that its slip says were placed."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from fairline.data.matches import Matches
from fairline.data.problems import FILE, LINE, Log
from fairline.data.reading.aliases import read_aliases
from fairline.data.sources.base import Source
from fairline.errors import FairlineError
from fairline.evidence.record import PORTFOLIO
from fairline.forward.judging import SELECTION
from fairline.forward.matching import Finder
from fairline.forward.reading import Style, left_out, read_cells, with_risk
from fairline.forward.scrutiny import ROUNDING
from fairline.report.formats import write_csv
from fairline.results.migrations import require_readable, upgraded_config, upgraded_prediction
from fairline.settings.yaml_file import read_yaml
from fairline.support.folders import Location, read_manifest

SLIP, SLIP_AS_WORKBOOK = "bets.csv", "bets.xlsx"
UNPLANNED = "unplanned"
SUPERSEDED = "another slip has this match"
MOVED_AT_MOST_DAYS = 2
SAME_BET = ["saved", "strategy", *SELECTION, "opposes"]


@dataclass(frozen=True, eq=False)
class Saved:
    """One prediction's folder."""

    folder: Path
    manifest: dict[str, Any]

    @cached_property
    def config(self) -> dict[str, Any]:
        """The user may have moved the data, but the strategies are what they were."""
        config = read_yaml(self.folder / "config.yaml") | self.manifest.get("config", {})
        return upgraded_config(config)

    def table(self, name: str) -> pl.DataFrame:
        return upgraded_prediction(name, self._as_written(name))

    def _as_written(self, name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self.folder / f"{name}.parquet", glob=False)
        except (OSError, pl.exceptions.PolarsError):
            raise FairlineError(
                f"{self.folder / name}.parquet is missing or damaged. Restore it."
            ) from None

    @cached_property
    def edited_slip(self) -> Path | None:
        """The user's record of what was placed, if there is one."""
        slip, workbook = self.folder / SLIP, self.folder / SLIP_AS_WORKBOOK
        with TemporaryDirectory() as scratch:
            write_csv(self._as_written("bets"), original := Path(scratch, SLIP))
            is_edited = slip.is_file() and slip.read_bytes() != original.read_bytes()
        if is_edited and workbook.is_file():
            raise FairlineError(
                f"{slip} is edited, and there is a {workbook.name} too. Remove the one that is not "
                "your record."
            )
        return slip if is_edited else workbook if workbook.is_file() else None


def find(locations: Location | Iterable[Location], *, may_be_empty: bool = False) -> list[Saved]:
    """The predictions that are, or are in, these folders, oldest first."""
    found: dict[Path, Saved] = {}
    for location in [locations] if isinstance(locations, str | os.PathLike) else locations:
        folder = Path(location).expanduser().resolve()
        manifests = {
            one: read_manifest(one) or {} for one in [folder, *sorted(folder.glob("[!.]*"))]
        }
        own = {
            at: one for at, one in manifests.items() if one.get("fairline_output") == "prediction"
        }
        if not own and not (may_be_empty and folder.is_dir()):
            raise FairlineError(
                f"{location} holds no prediction. Give a folder that `fairline predict` wrote."
            )
        for at, manifest in own.items():
            require_readable(at, manifest)
            found[at] = Saved(at, manifest)
    return sorted(found.values(), key=lambda saved: saved.manifest["created_at"])


@dataclass(frozen=True, eq=False)
class Slips:
    """Rows have `saved`, their prediction's number, and a `match` or the `reason` for none."""

    saved: list[Saved]
    finder: Finder
    log: Log

    @classmethod
    def of(cls, saved: list[Saved], matches: Matches, source: Source, log: Log) -> "Slips":
        # In a series, the next day's match is another one.
        days = 0 if matches.sport.series else MOVED_AT_MOST_DAYS
        return cls(saved, Finder(matches, read_aliases(source.aliases, Log()), days, True), log)

    def stacked(self, tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
        """A table from each prediction, as one."""
        numbered = (table.with_columns(saved=pl.lit(at)) for at, table in enumerate(tables))
        return pl.concat(numbered, how="diagonal_relaxed")

    def with_matches(self, rows: pl.DataFrame) -> pl.DataFrame:
        """For rows that a prediction wrote."""
        kickoff, nothing = pl.col("kickoff"), pl.lit(None, pl.String)
        rows = rows.with_columns(
            start=kickoff,
            day=kickoff.dt.date(),
            timed=kickoff.dt.time() != time(0),
            placed_day=pl.lit(None, pl.Date),
            reason=nothing,
            hint=nothing,
        )
        return self.finder.with_matches(rows, "UTC")

    def of_prediction(self, values: Iterable[Any]) -> pl.Expr:
        """For each row: its prediction's value."""
        return pl.lit(pl.Series([*values])).gather(pl.col("saved"))

    @property
    def is_late(self) -> pl.Expr:
        made_at = (datetime.fromisoformat(one.manifest["created_at"]) for one in self.saved)
        started = pl.lit(self.finder.matches.table["kickoff"]).gather(pl.col("match"))
        return self.of_prediction(made_at) >= started

    @cached_property
    def planned(self) -> pl.DataFrame:
        """What the predictions would have had bet."""
        return self._without_superseded(self._proposed)

    @cached_property
    def placed(self) -> pl.DataFrame:
        """An edited slip's rows, and the plan of any other."""
        return self._without_superseded(self._placed_or_not)

    @cached_property
    def _proposed(self) -> pl.DataFrame:
        rows = self.stacked(
            one.table("bets")
            .with_row_index(LINE, 2)
            .with_columns(pl.lit(str(one.folder / SLIP)).alias(FILE))
            for one in self.saved
        )
        typed = pl.concat_str(
            *(pl.col("kickoff").dt.date(), "home", pl.lit("v"), "away", "market", "selection"),
            *("line", pl.lit("at"), pl.col("odds").round(3)),
            separator=" ",
            ignore_nulls=True,
        )
        return self.finder.with_sides(self.with_matches(rows)).with_columns(
            typed=typed,
            is_planned=True,
            result=pl.lit(None, pl.String),
            claimed_profit=pl.lit(None, pl.Float64),
            placed_at=pl.lit(None, rows.schema["kickoff"]),
            placed_timed=False,
            account=self._account,
        )

    @property
    def _account(self) -> pl.Expr:
        is_shared = self.of_prediction(bool(one.config.get(PORTFOLIO)) for one in self.saved)
        return pl.when(is_shared).then(pl.lit(PORTFOLIO)).otherwise("strategy")

    @cached_property
    def _placed_or_not(self) -> pl.DataFrame:
        parts = [self._proposed.filter(~self.is_edited)]
        for number, one in enumerate(self.saved):
            if one.edited_slip:
                parts.append(self._read(number, one.edited_slip))
            elif not (one.folder / SLIP).is_file():
                told = "Its bets are taken to have been placed as predicted."
                self.log.notice("a prediction has no slip", f"{one.folder.name}: {told}")
        return pl.concat(parts, how="diagonal_relaxed")

    @property
    def is_edited(self) -> pl.Expr:
        return self.of_prediction(one.edited_slip is not None for one in self.saved)

    def _without_superseded(self, rows: pl.DataFrame) -> pl.DataFrame:
        """To predict a match again is not to bet it again. An unedited slip gives way to an earlier
        bet on the match, and to a later slip for it that was edited."""
        knew_of_others = self.of_prediction("open" in one.manifest for one in self.saved)
        fixture = pl.coalesce(pl.col("match").cast(pl.String), pl.concat_str("home", "away", "day"))
        on, saved = ["account", "fixture"], pl.col("saved")
        placed, proposed = (
            one.select("account", "saved", fixture=fixture)
            for one in (self._placed_or_not, self._proposed)
        )
        recorded = pl.concat([placed, proposed]).filter(self.is_edited, ~knew_of_others)
        others = (
            rows.select("account", fixture=fixture)
            .join(placed.group_by(on).agg(first=saved.min()), on, "left", maintain_order="left")
            .join(recorded.group_by(on).agg(last=saved.max()), on, "left", maintain_order="left")
        )
        gives_way = ((saved > others["first"]) & ~knew_of_others) | (saved < others["last"])
        reason = pl.when(gives_way & ~self.is_edited).then(pl.lit(SUPERSEDED)).otherwise("reason")
        return rows.with_columns(reason=reason)

    def _read(self, number: int, slip: Path) -> pl.DataFrame:
        """An edited slip, each row with what the prediction knew of that bet."""
        plan, names = (
            self._proposed.filter(saved=number),
            [*self.saved[number].config["strategies"]],
        )
        if (cells := read_cells(slip, self.log)).is_empty():
            return plan.clear()
        rows = self.finder.bets(cells, Style("UTC")).with_columns(
            pl.col("strategy").fill_null(names[0] if len(names) == 1 else UNPLANNED),
            saved=pl.lit(number),
            kickoff="start",
        )
        known = ["decided_at", "probability", "edge", "bankroll", "share"]
        terms = ["book", "odds", "stake", "risked", "commission_rate"]
        as_planned = plan.drop_nulls("match").select(
            *SAME_BET, *known, pl.col(terms).name.prefix("its_")
        )
        rows = rows.join(as_planned, SAME_BET, "left", nulls_equal=True, maintain_order="left")
        was_placed = pl.col("has_stake") & pl.col("stake").ne_missing(0)
        is_unfinished = ~pl.col("has_stake") & pl.col("its_odds").is_null()
        rows = with_risk(rows.filter(was_placed | (is_unfinished & pl.col("reason").is_null())))
        same_stake, same_risk = (
            (pl.col(given) - pl.col(its)).abs() < 0.005
            for given, its in (("stake", "its_stake"), ("stated_risk", "its_risked"))
        )
        rows = rows.with_columns(
            left_out(same_stake & ~same_risk, "`risked` was edited, but `stake` was not")
        )
        is_lay, ratio = pl.col("side") == "lay", pl.col("odds") / pl.col("its_odds")
        # A rate that was left alone belongs to the planned book, and not to another.
        is_stale = (pl.col("book") != pl.col("its_book")) & (
            pl.col("commission_rate") == pl.col("its_commission_rate")
        )
        return rows.with_columns(
            account=self._account,
            commission_rate=pl.when(~is_stale.fill_null(False)).then("commission_rate"),
            edge=_edge_at_own_price(),
            is_planned=(pl.when(is_lay).then(1 / ratio).otherwise(ratio) <= 1 + ROUNDING).fill_null(
                False
            ),
            share=_shares(),
        ).drop("^its_.*$")


def _shares() -> pl.Expr:
    """The bets that together oppose one selection count as one, at the stakes that they got."""
    pick = "strategy", "match", "opposes", "reason"
    is_leg = (pl.col("share") < 1) & (pl.col("selection").n_unique() == pl.len()).over(pick)
    return pl.when(is_leg).then(pl.col("risked") / pl.sum("risked").over(pick)).otherwise(1.0)


def _edge_at_own_price() -> pl.Expr:
    """The planned edge, moved by what the price that was got pays on a win."""

    def on_a_win(odds: pl.Expr) -> pl.Expr:
        gain = pl.when(side="lay").then(1 / (odds - 1)).otherwise(odds - 1)
        return pl.col("probability") * gain * (1 - pl.col("its_commission_rate"))

    # `probability` leaves pushes aside, so the planned edge shows how much of a stake is settled.
    planned, got = (on_a_win(pl.col(n)) - (1 - pl.col("probability")) for n in ("its_odds", "odds"))
    return got * pl.when(planned.abs() > 1e-9).then(pl.col("edge") / planned).otherwise(1.0)
