"""The settings of `fairline ratings`, and its result."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import polars as pl
from pydantic import Field, field_validator

from fairline.engine.config import AnySource, ConfigSource, Experiment, read_config
from fairline.errors import FairlineError, suggest
from fairline.evidence.standings import USUAL_TOP, Ranking, Standings
from fairline.models.base import AnyModel, Model
from fairline.predictors.named import columns_named_in, names_a_fact
from fairline.rankings.snapshot import Snapshot
from fairline.report.formats import settings
from fairline.report.parts import Page, Part
from fairline.report.ratings.overview import RatingsOverview, for_terminal
from fairline.results.base import Result
from fairline.results.provenance import provenance
from fairline.settings.options import OneOrMore, Options
from fairline.settings.plug_ins import PlugIn
from fairline.settings.yaml_file import read_yaml


class View(Options):
    """Which ratings are shown."""

    as_of: datetime | None = None
    """Use the results known as this day starts, or at this time (UTC). By default, all."""
    leagues: OneOrMore[str] | None = None
    """Rank only these leagues' teams. The others are history."""
    top: int = Field(USUAL_TOP, ge=2, le=100)
    """How many of the best teams get head-to-head chances and a history."""
    history_days: int = Field(730, ge=7, le=100_000)
    """How far back the ratings over time go."""
    conditions: dict[str, str | bool] = Field(default_factory=dict)
    """Pre-match columns for the head-to-head, as `surface: Clay`. By default, the commonest."""

    @field_validator("as_of", mode="before", json_schema_input_type=date | datetime | None)
    @classmethod
    def _in_utc(cls, given: Any) -> datetime | None:
        if given is None:
            return None
        try:
            moment = datetime.fromisoformat(str(given))
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            raise ValueError(f"'{given}' is not a date. Write it as 2024-01-31.") from None


class RatingsConfig(View):
    """One model's team ratings as of a date."""

    name: str = "ratings"
    """Its title. By default, the file's name."""
    data: AnySource
    """Where the matches come from."""
    model: AnyModel
    """A model that rates teams, such as elo, bradley_terry, dixon_coles or efficiency."""


def ratings(
    config: ConfigSource | RatingsConfig | Experiment,
    as_of: date | str | None = None,
    *,
    strategy: str | None = None,
) -> Ratings:
    """Rank teams by a config's model or, for an experiment, by each strategy that rates them."""
    view: View
    read: Experiment | RatingsConfig
    if isinstance(config, Experiment) or "strategies" in _keys(config):
        experiment = read_config(cast(ConfigSource, config), Experiment)
        read, view = experiment, View(leagues=experiment.walk.leagues)
        models = {name: own.model for name, own in experiment.strategies.items() if own.model}
        # A regression on named features or team facts rates no team.
        for name, model in list(models.items()):
            if names_a_fact(named := columns_named_in(model)) or named & experiment.features.keys():
                del models[name]
    else:
        read = view = read_config(config, RatingsConfig)
        models = {getattr(read.model, "label", None) or vars(read.model)["use"]: read.model}
    if strategy is not None:
        if strategy not in models:
            raise FairlineError(f"there is no strategy '{strategy}'. {suggest(strategy, models)}")
        models = {strategy: models[strategy]}
    if as_of is not None:
        view = view.model_copy(update={"as_of": read_config({"as_of": as_of}, View).as_of})
    return Ratings(view if isinstance(view, RatingsConfig) else read, view, models)


def _keys(config: ConfigSource | RatingsConfig | Experiment) -> Any:
    if isinstance(config, Options):
        return ()
    return config if isinstance(config, Mapping) else read_yaml(Path(config).expanduser())


class Ratings(Result):
    def __init__(
        self, config: RatingsConfig | Experiment, view: View, models: dict[str, Model]
    ) -> None:
        self.matches = matches = config.data.load()
        super().__init__(
            "ratings", config.name, config.as_dict(), provenance(config, matches.files)
        )
        known_at = matches.table.filter(status="played")["known_at"].sort()
        if known_at.is_empty():
            raise FairlineError("data: no match has been played, so there is nothing to rate.")
        self.as_of = view.as_of or known_at[-1].astimezone(UTC)
        if self.as_of < known_at[0]:
            raise FairlineError(
                f"as_of: no result is known by {self.as_of:%Y-%m-%d}. Choose a date after "
                f"{known_at[0]:%Y-%m-%d}."
            )
        snapshot = Snapshot(matches, self.as_of, view.conditions)
        self.last_result: datetime = snapshot.known["kickoff"].sort()[-1]
        strategies = config.strategies if isinstance(config, Experiment) else {}
        self.rankings: list[Ranking] = []
        for name, model in models.items():
            try:
                statistic = strategies[name].statistic if strategies else matches.statistic
                self.rankings += _rank(name, model, snapshot.scored_on(statistic), view)
            except FairlineError as error:
                key = f"strategies.{name}" if isinstance(config, Experiment) else "model"
                raise FairlineError(f"{key}: {error}") from error.__cause__
        self.unrated = [name for name in models if all(r.name != name for r in self.rankings)]
        self.with_grids = [name for name in models if name in strategies and strategies[name].grid]
        if not self.rankings:
            raise FairlineError(
                f"no team is rated by {', '.join(models)}. Use a model with ratings, such as "
                "elo, bradley_terry, dixon_coles, state_space or efficiency."
            )

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each model, pool and team, best first."""
        return self._stacked([ranking.standings.table for ranking in self.rankings])

    @cached_property
    def head_to_head(self) -> pl.DataFrame:
        """The `probability` of a home win for each pair of the top teams."""
        frames = []
        for _, _, standings, *_ in self.rankings:
            home = pl.DataFrame({"home": standings.top})
            pairs = home.join(
                home.rename({"home": "away"}), how="cross", maintain_order="left_right"
            )
            chances = pl.Series("probability", standings.chances.ravel(), nan_to_null=True)
            frames.append(pairs.with_columns(chances).filter(pl.col("home") != pl.col("away")))
        return self._stacked(frames)

    @cached_property
    def history(self) -> pl.DataFrame:
        """The top teams' ratings on earlier dates, each from what was known then."""
        return self._stacked([ranking.standings.history for ranking in self.rankings])

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `summary.json` holds."""
        return {
            "name": self.name,
            "as_of": self.as_of.isoformat(),
            "simulated": self.matches.simulated,
            "rankings": [
                {
                    "model": ranking.name,
                    "pool": ranking.pool,
                    "records_since": ranking.since.isoformat(),
                    "groups": ranking.standings.groups,
                    "teams": ranking.standings.table.to_dicts(),
                }
                for ranking in self.rankings
            ],
            "unrated": self.unrated,
        }

    def _stacked(self, frames: list[pl.DataFrame]) -> pl.DataFrame:
        labelled = [
            frame.select(pl.lit(one.name).alias("model"), pl.lit(one.pool).alias("pool"), pl.all())
            for one, frame in zip(self.rankings, frames, strict=True)
        ]
        return pl.concat(labelled, how="diagonal")

    def _tables(self) -> dict[str, pl.DataFrame]:
        tables = {"ratings": self.table, "head_to_head": self.head_to_head, "history": self.history}
        return {f"{name}.csv": table for name, table in tables.items()}

    def _parts(self) -> list[Part]:
        return for_terminal(self._overview())

    def _page(self) -> Page:
        from fairline.report.ratings.page import page

        return page(self._overview())

    def _overview(self) -> RatingsOverview:
        return RatingsOverview(
            name=self.name,
            as_of=self.as_of,
            last_result=self.last_result,
            rankings=self.rankings,
            unrated=self.unrated,
            with_grids=self.with_grids,
            draws=self.matches.sport.draws,
            problems=self.matches.problems,
            simulated=self.matches.simulated,
            credit=self.matches.credit,
        )


def _in_leagues(recent: pl.DataFrame, leagues: list[str] | None) -> pl.DataFrame:
    known = set(recent["league"].unique())
    for league in sorted(set(leagues or ()) - known):
        raise FairlineError(f"leagues: '{league}' has no recent match. {suggest(league, known)}")
    return recent.filter(pl.col("league").is_in(leagues or list(known)))


def _rank(name: str, model: Model, snapshot: Snapshot, view: View) -> list[Ranking]:
    """A ranking for each pool, or none if the model has no ratings."""
    recent = _in_leagues(snapshot.recent, view.leagues)
    sides = [recent.select("pool", team=side) for side in ("home", "away")]
    teams = pl.concat(sides).unique().sort("pool", "team")
    rated = None if isinstance(model, PlugIn) else snapshot.ratings(model, teams)
    if rated is None:
        return []
    if rated.is_empty():
        raise FairlineError(
            f"it has no fit as of {snapshot.as_of:%Y-%m-%d}. Choose a date within the data, or a "
            "longer `window_days`."
        )
    pools = {
        pool: Standings.of(
            own.drop("pool"), recent.filter(pool=pool), snapshot.known.filter(pool=pool), view.top
        )
        for (pool,), own in rated.group_by("pool", maintain_order=True)
    }
    named = {"neutral", *view.conditions, *settings(model.as_dict()).values()}
    conditions = {key: value for key, value in snapshot.conditions.items() if key in named}
    return [
        Ranking(name, pool, own, recent.filter(pool=pool)["kickoff"].sort()[0].date(), conditions)
        for pool, own in snapshot.with_matrix_and_history(model, pools, view.history_days).items()
    ]
