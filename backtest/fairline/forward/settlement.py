"""Saved predictions, settled against the results that have come in since."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fairline.betting.account import Betting
from fairline.clock.decisions import last_looks
from fairline.data.cleaning.options import Seasons
from fairline.data.cleaning.soundness import require_sound
from fairline.data.matches import Matches
from fairline.data.problems import Log
from fairline.data.quotes import microseconds
from fairline.engine.config import ConfigSource, DataOnly, read_config
from fairline.engine.recording import match_rows
from fairline.errors import FairlineError
from fairline.evidence.record import PORTFOLIO, Record
from fairline.forward.expectation import against_backtest, own_backtest
from fairline.forward.gap import gap
from fairline.forward.judging import (
    NO_FORECASTS,
    Judge,
    as_placed,
    counted,
    decided_at,
    offering,
    usual_commission,
)
from fairline.forward.reading import left_out
from fairline.forward.scrutiny import Scrutiny, without_late
from fairline.forward.slips import SAME_BET, SUPERSEDED, Saved, Slips, find
from fairline.markets.sides import SIDE, sides_of
from fairline.results.provenance import provenance
from fairline.results.run import Run
from fairline.settings.decide import Decide
from fairline.support.folders import Location

FIXTURE = ["strategy", "league", "home", "away", "kickoff"]
PREDICTED_LATE = "predicted after kick-off"
INCLUDES_LATE = "Predictions made after kick-off are included, so this is not a true forward test."


def settle(
    predictions: Location | Iterable[Location],
    *,
    config: ConfigSource | None = None,
    include_late: bool = False,
    backtest: Location | Run | None = None,
) -> Run:
    """A forward test of prediction folders, or of all those in a folder, as their slips stand.

    Results come from the last prediction's `data` block, or from `config`'s. A match that a
    strategy predicted twice counts the first time; one predicted after kick-off does not count.
    The result is set beside `backtest`: by default, one with the same settings in the same folder.
    """
    saved, log = find(predictions), Log()
    source = read_config(config or saved[-1].config, DataOnly).data
    open_ended = Seasons.model_validate({"from": source.seasons.first})
    matches = source.model_copy(update={"seasons": open_ended}).load()
    doubts, slips = require_sound(matches), Slips.of(saved, matches, source, log)
    late = left_out(slips.is_late & (not include_late), PREDICTED_LATE)
    forecasts = slips.stacked(one.table("forecasts") for one in saved)
    fixtures = _fixtures(slips, forecasts).with_columns(late)
    is_repeat = ~pl.struct("strategy", "match").is_first_distinct()
    fixtures = fixtures.with_columns(left_out(is_repeat, "already predicted earlier"))
    planned = slips.planned.with_columns(late)
    rows = without_late(slips.placed.with_columns(late), matches)
    scored, planned, placed = (
        one.filter(pl.col("reason").is_null()) for one in (fixtures, planned, rows)
    )
    if scored.is_empty() and placed.is_empty():
        reasons = "; ".join(fixtures["reason"].unique().sort())
        raise FairlineError(
            f"No prediction can be settled ({reasons}). Fetch the new results; or, to count "
            "predictions made after kick-off, give --include-late."
        )
    on = ["saved", *FIXTURE]
    forecasts = slips.finder.with_sides(
        forecasts.join(scored.select(*on, "match", "turned"), on, maintain_order="left")
    ).drop("turned")
    books = pl.concat(
        one.select("book", "market", "statistic", "selection") for one in (planned, placed)
    )
    settings = _settings(saved, pl.concat([fixtures["strategy"], rows["strategy"]]), placed)
    judges = _Judges(offering(matches, books, forecasts), settings["strategies"], forecasts)
    settled, as_planned = judges.bets(placed), judges.bets(planned)
    unjudged = rows.drop_nulls("reason")
    scrutiny = Scrutiny.of(
        settled, unjudged, judges.matches, frozenset({SUPERSEDED, PREDICTED_LATE})
    )
    scrutiny.report(log)

    has_late = any(one.select(slips.is_late.any()).item() for one in (scored, placed))
    doubts = [INCLUDES_LATE] * has_late + doubts
    manifest: dict[str, Any] = {
        k: v for k, v in saved[-1].manifest.items() if k not in ("open", "config")
    } | {
        "kind": "forward_test",
        **provenance([], matches.files | log.files),
        "doubts": doubts,
        "notes": [*doubts, *scrutiny.notes()],
    }
    is_counted = np.isin(np.arange(len(matches)), pl.concat([scored["match"], placed["match"]]))
    statistics = [own["statistic"] for own in settings["strategies"].values()]
    from_slips = unjudged.filter(slips.is_edited)
    results = Record(
        settings,
        manifest,
        match_rows(matches, is_counted, [*statistics, *settled["statistic"].unique().sort()]),
        judges.forecasts(),
        scrutiny.settled,
        pl.concat([counted(fixtures.drop_nulls("reason"), "match"), counted(from_slips, "bet")]),
        pl.concat([log.frame(), matches.problems]),
        portfolio_bets=_portfolio_bets(scrutiny, planned) if settings.get(PORTFOLIO) else None,
    )
    is_edited = any(one.edited_slip for one in saved)
    manifest["account"] = scrutiny.findings(results, as_planned if is_edited else None)
    manifest["account"]["gap"] = gap(as_planned, settled) if is_edited else None
    if backtest := backtest or own_backtest(saved):
        earlier = backtest if isinstance(backtest, Run) else Run.open(backtest)
        manifest["account"]["backtest"] = against_backtest(results, earlier, saved[-1].config)
    return Run(results)


def _fixtures(slips: Slips, forecasts: pl.DataFrame) -> pl.DataFrame:
    """What each strategy looked at. A rule has no forecasts to show it."""

    def looked_at_by_rules(saved: Saved) -> pl.DataFrame:
        rules = [name for name, own in saved.config["strategies"].items() if own["rule"]]
        if not rules:
            return forecasts.select(FIXTURE).clear()
        return pl.DataFrame({"strategy": rules}).join(saved.table("matches"), how="cross")

    by_rules = slips.stacked(looked_at_by_rules(one).select(FIXTURE) for one in slips.saved)
    rows = pl.concat([forecasts.select(by_rules.columns), by_rules]).unique()
    return slips.with_matches(rows.sort("saved", "kickoff", *FIXTURE[:-1]))


def _settings(saved: list[Saved], names: pl.Series, placed: pl.DataFrame) -> dict[str, Any]:
    """As `Record.config`. A name that any prediction or slip has is a strategy."""
    latest = saved[-1].config
    strategies = {
        name: own
        | {"betting": read_config(own["betting"], Betting).model_dump(mode="json"), "grid": {}}
        for one in saved
        for name, own in one.config["strategies"].items()
    }
    # Later predictions are given the bankroll as it then stood, with the profits already in it.
    for one in reversed(saved):
        for name, own in one.config["strategies"].items():
            strategies[name]["betting"]["bankroll"] = own["betting"]["bankroll"]
    account = read_config(latest["betting"], Betting)
    strategies |= {n: as_placed(n, account) for n in names.unique().sort() if n not in strategies}
    portfolios = [one.config[PORTFOLIO] for one in saved if one.config.get(PORTFOLIO)]
    if not portfolios:
        return latest | {"strategies": strategies}
    weights = dict.fromkeys(placed.filter(account=PORTFOLIO)["strategy"].unique().sort(), 1.0)
    for own in portfolios:
        weights |= own["weights"]
    portfolio = portfolios[-1] | {"strategies": [*weights], "weights": weights}
    portfolio["bankroll"] = portfolios[0]["bankroll"]
    for name in weights:
        strategies[name]["betting"]["bankroll"] = portfolio["bankroll"]
    return latest | {"strategies": strategies, PORTFOLIO: portfolio}


def _portfolio_bets(scrutiny: Scrutiny, planned: pl.DataFrame) -> pl.DataFrame:
    """As `Record.portfolio_bets`. A repeat of a bet that was missed is a repeat no longer."""
    shared = ["wanted", "cut_by", "repeat", "opposite"]
    bets = (
        scrutiny.bets.filter(account=PORTFOLIO)
        .join(
            planned.select(*SAME_BET, *shared),
            SAME_BET,
            "left",
            nulls_equal=True,
            maintain_order="left",
        )
        .with_columns(
            pl.col("wanted").fill_null(pl.col("risked")), pl.col("opposite").fill_null(False)
        )
        .sort("decided_at", pl.col("repeat").fill_null(True), "match", maintain_order=True)
    )
    owner = pl.col("strategy").first().over(SIDE)
    repeat = (
        sides_of(bets).with_columns(bets["strategy"]).select(repeat=pl.col("strategy") != owner)
    )
    bets = bets.with_columns(repeat["repeat"]).sort("decided_at", "match", maintain_order=True)
    return bets.select(*scrutiny.settled.columns, *shared)


@dataclass(frozen=True, eq=False)
class _Judges:
    """Each strategy's rows, judged on its own clock and against its own reference."""

    matches: Matches
    strategies: dict[str, Any]
    saved_forecasts: pl.DataFrame

    def forecasts(self) -> pl.DataFrame:
        groups = self.saved_forecasts.group_by("strategy", "statistic", maintain_order=True)
        judged = [self._judge(*key).forecasts(own) for key, own in groups]
        return pl.concat(judged) if judged else NO_FORECASTS

    def bets(self, rows: pl.DataFrame) -> pl.DataFrame:
        rates = [
            usual_commission(rows, self.matches, self._account(name)) for name in self.strategies
        ]
        usual = pl.coalesce(
            pl.when(strategy=name).then(rate)
            for name, rate in zip(self.strategies, rates, strict=True)
        )
        rows = rows.with_columns(
            commission_rate=pl.coalesce("commission_rate", usual),
            decided_at=decided_at(rows, self.matches, pl.col("decided_at")),
        )
        place = {name: at for at, name in enumerate(self.strategies)}
        parts = []
        for (statistic,), own in rows.group_by("statistic"):
            # Commission is netted across a portfolio, so its members' bets are paid out together.
            for name in own["strategy"].unique():
                accounts = own.filter(strategy=name)["account"].implode()
                together = own.filter(pl.col("account").is_in(accounts))
                parts.append(self._judge(name, statistic).bets(together).filter(strategy=name))
        if not parts:
            name, own = next(iter(self.strategies.items()))
            parts = [self._judge(name, own["statistic"]).bets(rows)]
        return pl.concat(parts).sort(
            pl.col("strategy").replace_strict(place, return_dtype=pl.Int64),
            *("decided_at", "match", "market", "line", "selection", "side", "opposes", "statistic"),
            maintain_order=True,
        )

    def _account(self, name: str) -> Betting:
        return read_config(self.strategies[name]["betting"], Betting)

    def _judge(self, name: str, statistic: str) -> Judge:
        scored = self.matches.scored_on(statistic)
        given = {k: v for k, v in self.strategies[name]["decide"].items() if v is not None}
        decide = scored.decide.overridden_by(read_config(given, Decide)).as_it_stands()
        looks = last_looks(scored, decide)
        if scored.timing == "timestamped":
            # A prediction may have been made before the strategy's own moment.
            own, at = self.saved_forecasts.filter(strategy=name), looks.at.copy()
            np.minimum.at(at, own["match"].to_numpy(), microseconds(own["decided_at"]))
            looks = replace(looks, at=at)
        return Judge(scored, looks, self._account(name).reference)
