"""Any table of real bets, a bettor's own or a tipster's, judged as a backtest's bets are."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args
from zoneinfo import available_timezones

import numpy as np
import polars as pl
from pydantic import Field

from fairline.betting.account import Betting
from fairline.clock.decisions import last_looks
from fairline.data.cleaning.soundness import require_sound
from fairline.data.matches import Matches
from fairline.data.problems import FILE, LINE, Log, place
from fairline.data.reading.aliases import read_aliases
from fairline.data.reading.cells import OddsFormat
from fairline.data.reading.dates import DateOrder
from fairline.data.reading.tables import FRAME
from fairline.engine.config import MAX_STRATEGIES, ConfigSource, DataOnly, read_config
from fairline.engine.recording import match_rows
from fairline.errors import FairlineError, suggest
from fairline.evidence.record import Record
from fairline.forward.judging import (
    GIVEN,
    NO_FORECASTS,
    Judge,
    as_placed,
    counted,
    decided_at,
    offering,
    usual_commission,
)
from fairline.forward.matching import Finder, start_is_known
from fairline.forward.reading import Style, read_cells, with_risk
from fairline.forward.scrutiny import Scrutiny, why, without_late
from fairline.markets.kinds import SCORE
from fairline.results.provenance import provenance
from fairline.results.run import Run

UNPROVEN = "A log cannot show that it is complete: a verdict holds only if no bet was left off it."


class LogConfig(DataOnly):
    """What a log takes from any kind of config."""

    betting: Betting = Field(default_factory=Betting)


def bets(
    log: Any,
    config: ConfigSource,
    *,
    timezone: str | None = None,
    date_order: DateOrder | None = None,
    odds_format: OddsFormat = "auto",
) -> Run:
    """Judge a file or a frame of real bets, at their own prices and stakes.

    Its columns are `date`, `home`, `away`, `market`, `selection`, `odds` and `stake`, and perhaps
    `line`, `side`, `book`, `strategy` and `placed_at`. `timezone` is that of times that name none.
    """
    settings, problems = read_config(config, LogConfig), Log()
    stated_zone = getattr(settings.data, "timezone", "UTC")
    style = _style(
        timezone or (stated_zone if stated_zone != "UTC" else None), date_order, odds_format
    )
    log = Path(log).expanduser() if isinstance(log, str | os.PathLike) else log
    if isinstance(log, Path) and not log.exists() and "*" not in str(log):
        raise FairlineError(f"{log} does not exist. Give a file of bets.")
    if (cells := read_cells(log, problems)).is_empty():
        raise FairlineError(f"{next(iter(problems.files))}: there are no bets under the header.")
    matches = settings.data.load()
    doubts = require_sound(matches)
    try:
        rows = Finder(matches, read_aliases(settings.data.aliases, Log())).bets(cells, style)
    except FairlineError as error:
        raise FairlineError(_with_own_options(str(error))) from None
    rows = _with_strategies(without_late(with_risk(rows), matches))
    placed, unjudged = (rows.filter(pl.col("reason").is_null() == kept) for kept in (True, False))
    if placed.is_empty():
        file, line, typed, hint = rows.select(FILE, LINE, "typed", "hint").row(0)
        raise FairlineError(
            f"No bet can be judged. {why(rows)} The first is {place(file, line)}: {typed}. "
            + (hint or "")
        )
    matches = offering(matches, placed)
    scrutiny = Scrutiny.of(_settled(placed, matches, settings.betting), unjudged, matches)
    scrutiny.report(problems)
    report_guesses(placed, problems)
    names = rows["strategy"].unique().sort().to_list()
    statistics = dict(placed.group_by("strategy").agg(pl.col("statistic").mode().min()).rows())
    name = _file_name(rows[FILE][0])
    results = Record(
        {"name": name}
        | settings.as_dict()
        | {
            "strategies": {
                n: as_placed(n, settings.betting, statistics.get(n, SCORE)) for n in names
            }
        },
        {"name": name, "kind": "bet_log", **provenance([], matches.files | problems.files)}
        | {"seed": 0, "sport": matches.sport.name, "draws": matches.sport.draws}
        | {"simulated": matches.simulated, "credit": matches.credit, "doubts": doubts}
        | {
            "notes": [*doubts, *scrutiny.notes(), *_cautions(scrutiny.bets, placed, matches, style)]
        },
        match_rows(
            matches,
            np.isin(np.arange(len(matches)), placed["match"].to_numpy()),
            placed["statistic"].unique().sort().to_list(),
        ),
        NO_FORECASTS,
        scrutiny.settled,
        counted(unjudged, "bet"),
        pl.concat([problems.frame(), matches.problems]),
    )
    results.manifest["account"] = scrutiny.findings(results)
    return Run(results)


def report_guesses(placed: pl.DataFrame, log: Log) -> None:
    free_lay = (pl.col("side") == "lay") & pl.col("commission_rate").is_null()
    for where, reason in (
        (pl.col("turned"), "the data has a bet's teams the other way round"),
        (pl.col("days_off") != 0, "the data has a bet's match on a neighbouring day"),
        (
            free_lay,
            "a lay pays the config's commission at its book: by default, only an exchange's",
        ),
    ):
        log.add(placed.filter(where), "notice", reason, pl.col("typed"))


def _style(timezone: str | None, date_order: DateOrder | None, odds_format: OddsFormat) -> Style:
    if timezone is not None and timezone not in (zones := available_timezones()):
        raise FairlineError(f"timezone: there is no '{timezone}'. {suggest(timezone, zones)}")
    for name, given, kind in (
        ("date order", date_order, DateOrder),
        ("odds format", odds_format, OddsFormat),
    ):
        if given is not None and given not in get_args(kind):
            raise FairlineError(f"there is no {name} '{given}'. {suggest(given, get_args(kind))}")
    return Style(timezone, date_order, odds_format)


def _with_own_options(message: str) -> str:
    """The readers name a config's keys, which for a log are options of the command."""
    return re.sub(
        r"(?:In a `table` source, set|Set) `(date|odds)_(order|format): ",
        r"Give `--\1-\2 ",
        message,
    )


def _file_name(file: str) -> str:
    return "bets" if file == FRAME else Path(file).stem


def _with_strategies(rows: pl.DataFrame) -> pl.DataFrame:
    """Named after the file where there is no name. One name in two letter cases is one strategy."""
    files = {file: _file_name(file) for file in rows[FILE].unique()}
    name = pl.coalesce("strategy", pl.col(FILE).replace(files))
    name = name.min().over(name.str.to_lowercase())
    rows = rows.with_columns(strategy=name, account=name)
    if (count := rows["strategy"].n_unique()) > MAX_STRATEGIES:
        raise FairlineError(
            f"{rows[FILE][0]}: {count:,} strategies is more than the limit of {MAX_STRATEGIES:,}. "
            "Check that `strategy` is the right column."
        )
    return rows


def _settled(placed: pl.DataFrame, matches: Matches, account: Betting) -> pl.DataFrame:
    placed = placed.with_columns(
        *(pl.lit(None, kind).alias(name) for name, kind in GIVEN.items() if name != "share"),
        share=1.0,
        decided_at=decided_at(placed, matches),
        commission_rate=pl.coalesce("commission_rate", usual_commission(placed, matches, account)),
        is_planned=False,
        saved=0,
    )
    parts = []
    for (statistic,), own in placed.group_by("statistic"):
        scored = matches.scored_on(str(statistic))
        looks = last_looks(scored, scored.decide.as_it_stands())
        parts.append(Judge(scored, looks, account.reference).bets(own))
    settled = pl.concat(parts).sort("strategy", "decided_at", "match", FILE, LINE)
    return settled.with_columns(bankroll=account.bankroll + _cash_moved(settled))


def _cash_moved(bets: pl.DataFrame) -> pl.Series:
    """As each bet was placed: what its strategy's earlier ones had paid in, less their stakes."""
    numbered, risked = bets.with_row_index("bet"), pl.col("risked")
    paid = numbered.select("strategy", at="settled_at", cash=risked + pl.col("profit"), turn=0)
    asked = numbered.select("strategy", "bet", at="decided_at", cash=0.0, turn=1)
    staked = numbered.select("strategy", at="decided_at", cash=-risked, turn=2)
    moves = pl.concat([paid, asked, staked], how="diagonal").sort("at", "turn", maintain_order=True)
    moves = moves.with_columns(pl.col("cash").cum_sum().over("strategy"))
    return moves.drop_nulls("bet").sort("bet")["cash"]


def _cautions(
    settled: pl.DataFrame, placed: pl.DataFrame, matches: Matches, style: Style
) -> Iterator[str]:
    table = matches.table.select("kickoff", timed=start_is_known())[placed["match"]]
    by_day = pl.col("placed_at") + pl.duration(days=1) <= table["kickoff"]
    by_time = pl.col("placed_timed") & (pl.col("placed_at") < table["kickoff"])
    if unsure := placed.select((~(by_day | by_time).fill_null(False)).sum()).item():
        yield f"{unsure:,} bets have no time to show that they were placed before kick-off."
    if style.timezone is None and placed["placed_timed"].any():
        yield "Times that name no zone are read as UTC. If they are local, give --timezone."
    if (settled["bankroll"] < settled["risked"]).any():
        yield "The stakes outran betting.bankroll, against which drawdown is measured. Set it."
    yield UNPROVEN
