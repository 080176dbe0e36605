"""An experiment's settings, and how any config is read."""

import os
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import date
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, TypeVar

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

from fairline.betting.account import Betting
from fairline.betting.portfolio import Portfolio
from fairline.betting.rules import Picker, Rule
from fairline.betting.staking import STAKING, AnyStaking, Flat, Staking
from fairline.data.matches import Matches
from fairline.data.sources.base import SOURCES, Loaded, Source
from fairline.errors import FairlineError, suggest
from fairline.evidence.record import PORTFOLIO
from fairline.markets.kinds import SCORE
from fairline.models.base import MODELS, AnyModel, Model, NoModel
from fairline.predictors.named import NamedFeatures
from fairline.settings.decide import Decide
from fairline.settings.grid import Choice, Range, combinations, with_value
from fairline.settings.options import OneOrMore, Options, explain, mistake_at, relative_to
from fairline.settings.plug_ins import literal
from fairline.settings.yaml_file import YamlFile
from fairline.support.collector import making_lasting_objects

Settings = TypeVar("Settings", bound=Options)
ConfigSource = str | os.PathLike[str] | Mapping[str, Any]
AnySource = Annotated[
    Source,
    SOURCES.field(),
    BeforeValidator(lambda given: Loaded(matches=given) if isinstance(given, Matches) else given),
]

MAX_STRATEGIES = 2000
MOST_WEIGHT = 1_000_000
BLOCKS: dict[str, Callable[[Any], Any]] = {
    "model": MODELS.validate,
    "rule": Rule.model_validate,
    "staking": STAKING.validate,
    "betting": Betting.model_validate,
    "decide": Decide.model_validate,
}
"""What a grid can vary, in the order of a `Point`'s fields."""


NO_MODEL = NoModel()


class NeedsForecastError(Exception):
    """A rule's staking asks for an edge."""


class Walk(Options):
    """Which matches are forecast and bet. All earlier ones are history."""

    test_from: int | date | None = None
    """The first season (its starting year) or date. By default, the second season."""
    test_to: int | date | None = None
    """The last season or date."""
    leagues: OneOrMore[str] | None = Field(None, min_length=1)
    """Score and bet only these leagues."""
    burn_in_matches: int = Field(0, ge=0)
    """Leave out this many matches at the start of each league's season."""
    holdout: int = Field(0, ge=0)
    """Seal this many last seasons. Only `fairline run --holdout` scores them."""

    @field_validator("test_from", "test_to", mode="before")
    @classmethod
    def _season_or_date(cls, given: Any) -> Any:
        if not isinstance(given, str):
            return given
        try:
            return int(given) if len(given) <= 4 else date.fromisoformat(given)
        except ValueError:
            raise ValueError(
                f"'{given}' is not a season's starting year (2015) or a date (2015-08-01)."
            ) from None


class Forecaster(NamedTuple):
    """All that a forecast depends on. Strategies that are equal in this share one."""

    model: Model
    statistic: str
    decide: Decide


class Point(NamedTuple):
    """One whole set of a strategy's settings."""

    model: Model
    rule: Rule | None
    staking: Staking
    betting: Betting
    decide: Decide
    statistic: str

    @property
    def forecaster(self) -> Forecaster:
        return Forecaster(self.model, self.statistic, self.decide)

    @property
    def picker(self) -> Picker:
        return Picker(self.staking, self.rule)


class Strategy(Options):
    model: AnyModel | None = None
    """What forecasts."""
    rule: Rule | None = None
    """Or what picks bets with no forecast, such as `{back: draw, where: "odds > 3.4"}`."""
    staking: AnyStaking = Field(default_factory=Flat)
    """What is bet. By default, one unit on every positive edge."""
    betting: Betting = Field(default_factory=Betting)
    """Overrides keys of the experiment's `betting` block."""
    statistic: str = SCORE
    """What the model learns and the markets settle on: any `home_`, `away_` pair of columns."""
    decide: Decide = Field(default_factory=Decide)
    """When it bets: one moment, or a window of prices. By default, as the data says."""
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    """Values to try, such as `model.k: [10, 20]` or `staking.min_edge: {from: 0, to: 0.1, step:
    0.01}`."""
    sample: int | None = Field(None, ge=1)
    """Try only this many of the grid's points, drawn with the experiment's seed."""
    choose: Choice = Field(default_factory=Choice)
    """How each season's point is chosen."""

    @model_validator(mode="after")
    def _has_a_model_or_a_rule(self) -> Self:
        if self.model is None and self.rule is None:
            raise mistake_at("model", "this key is required, or else `rule`. Add one.")
        if self.model is not None and self.rule is not None:
            remedy = "To filter a model's bets, use `staking.where`."
            raise mistake_at("rule", f"give a `model` or a `rule`, not both. {remedy}")
        for key in self.grid:
            if getattr(self, block := key.split(".")[0]) is None:
                raise mistake_at(("grid", key), f"this strategy has no {block} to vary.")
        return self

    @field_validator("grid", mode="plain", json_schema_input_type=dict[str, Range | list[Any]])
    @classmethod
    def _has_axes(cls, grid: Any) -> dict[str, list[Any]]:
        if not isinstance(grid, Mapping):
            raise ValueError("expected a block such as {model.k: [10, 20]}.")
        axes = {}
        for key, values in grid.items():
            if str(key).split(".")[0] not in BLOCKS:
                raise mistake_at(str(key), "start with model, rule, staking, betting or decide.")
            try:
                axes[key] = Range(**values).values() if isinstance(values, Mapping) else values
            except ValidationError as error:
                keys, message = explain(error)[0]
                raise mistake_at((key, *keys), message) from None
            if not isinstance(axes[key], list | tuple | range) or not axes[key]:
                raise mistake_at(key, "expected a list of values, or {from, to, step}.")
        return {key: list(values) for key, values in axes.items()}

    @making_lasting_objects()
    def points(self, seed: int) -> list[Point]:
        """Each point of the grid. Points with equal settings for a block share that object."""
        positions = combinations(self.grid, self.sample, seed)
        blocks = {block: self._at_each_point(block, positions) for block in BLOCKS}
        for staking in blocks["staking"] if self.rule else ():
            if staking.needs_forecast or staking.min_edge or staking.max_edge is not None:
                raise NeedsForecastError
        for account in set(blocks["betting"]):
            for name in ("bankroll", "reference"):
                if getattr(account, name) != getattr(self.betting, name):
                    raise ValueError(
                        f"betting.{name} cannot vary, since every point is measured against it. "
                        "Use separate strategies."
                    )
        blocks["model"] = [model or NO_MODEL for model in blocks["model"]]
        return list(map(Point, *blocks.values(), repeat(self.statistic)))

    def varied(self, seed: int) -> dict[str, list[Any]]:
        """For each key of the grid, every point's value."""
        axes = {key: literal(values) for key, values in self.grid.items()}
        positions = combinations(self.grid, self.sample, seed)
        return {key: [axes[key][at] for at in own] for key, own in positions.items()}

    def _at_each_point(self, block: str, positions: dict[str, list[int]]) -> list[Any]:
        keys = [key for key in positions if key.split(".")[0] == block]
        if not keys:
            return [getattr(self, block)] * max(map(len, positions.values()), default=1)
        keys.sort(key=lambda key: key.count("."))
        axes = [(key.split(".")[1:], self.grid[key]) for key in keys]
        unvaried = getattr(self, block).as_given()

        @cache
        def built(*places: int) -> Any:
            given = unvaried
            for (path, values), at in zip(axes, places, strict=True):
                value = values[at]
                if block == "betting" and not path and isinstance(value, dict):
                    value = given | value
                given = with_value(given, path, value)
            return BLOCKS[block](given)

        try:
            return list(map(built, *(positions[key] for key in keys)))
        except ValidationError as error:
            inner, message = explain(error)[0]
            raise ValueError(f"{'.'.join((block, *inner))}: {message}") from None


class Experiment(Options):
    name: str = "experiment"
    """Its title. By default, the file's name."""
    note: str = ""
    """What you were trying, for `fairline runs` to show."""
    data: AnySource
    """Where the matches and prices come from."""
    features: NamedFeatures = Field(default_factory=dict)
    """Features by name, for any model, `where` or plug-in to use."""
    walk: Walk = Field(default_factory=Walk)
    """Which matches are tested."""
    betting: Betting = Field(default_factory=Betting)
    """The account that every strategy starts from."""
    strategies: dict[str, Strategy] = Field(min_length=1, max_length=MAX_STRATEGIES)
    """The strategies, by name."""
    portfolio: Portfolio | None = None
    """Some of them again, together on one bankroll."""
    seed: int = Field(0, ge=0)
    """For sampled grids, the audit and the report's simulations."""
    _points: dict[str, list[Point]] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _fill_in_strategies(self) -> Self:
        for name, strategy in self.strategies.items():
            betting = self.betting.overridden_by(strategy.betting)
            self.strategies[name] = strategy.model_copy(update={"betting": betting})
            try:
                self._points[name] = self.strategies[name].points(self.seed)
            except NeedsForecastError:
                raise mistake_at(
                    ("strategies", name, "staking"),
                    "a rule has no forecast, and so no edge for Kelly, `min_edge` or `max_edge` to "
                    "go by. Use flat, fixed_fraction or to_win.",
                ) from None
            except ValueError as error:
                raise mistake_at(("strategies", name, "grid"), str(error)) from None
        return self

    @model_validator(mode="after")
    def _portfolio_is_of_its_strategies(self) -> Self:
        if self.portfolio is None:
            return self
        if PORTFOLIO in self.strategies:
            raise mistake_at(("strategies", PORTFOLIO), "the portfolio has this name. Use another.")
        for name, count in Counter(self.members).items():
            if name not in self.strategies:
                fault = f"there is no strategy '{name}'. {suggest(name, self.strategies)}"
                raise mistake_at((PORTFOLIO, "strategies"), fault)
            if count > 1:
                fault = f"'{name}' is listed twice. To stake more on it, use `weights`."
                raise mistake_at((PORTFOLIO, "strategies"), fault)
        for name, weight in self.portfolio.weights.items():
            if name not in self.members:
                fault = f"it is not in the portfolio. {suggest(name, self.members)}"
                raise mistake_at((PORTFOLIO, "weights", name), fault)
            if not 0 < weight <= MOST_WEIGHT:
                fault = f"a weight must be above 0 and at most {MOST_WEIGHT:,}."
                raise mistake_at((PORTFOLIO, "weights", name), fault)
        return self

    @property
    def members(self) -> list[str]:
        """The strategies in the portfolio."""
        return [] if self.portfolio is None else self.portfolio.strategies or [*self.strategies]

    @property
    def grids(self) -> list[str]:
        """The strategies that have one."""
        return [name for name, strategy in self.strategies.items() if strategy.grid]

    def points_of(self, strategy: str) -> list[Point]:
        return self._points[strategy]

    def without_grids(self) -> Self:
        """Each strategy at its first point alone."""
        plain = {name: own.model_copy(update={"grid": {}}) for name, own in self.strategies.items()}
        copy = self.model_copy(update={"strategies": plain})
        copy._points = {name: points[:1] for name, points in self._points.items()}
        return copy


class DataOnly(Options):
    """The `data` block of any kind of config."""

    model_config = ConfigDict(extra="ignore")

    data: AnySource


def read_config(source: ConfigSource | Settings, kind: type[Settings]) -> Settings:
    """Validate a YAML file or a dict. A file's paths are relative to it; a dict's, to here."""
    if isinstance(source, kind):
        return source
    if isinstance(source, Mapping):
        file, content, folder = None, dict(source), Path()
    else:
        path = Path(str(source)).expanduser()
        file = YamlFile(path)
        content, folder = {"name": path.stem} | file.content, path.parent
    try:
        with relative_to(folder):
            return kind.model_validate(content)
    except ValidationError as error:
        lines = []
        for keys, message in explain(error):
            line = file.line_of(keys) if file else None
            where = "" if file is None else f"{source}, line {line}: " if line else f"{source}: "
            lines.append(f"{where}{'.'.join(keys)}{': ' * bool(keys)}{message}")
        raise FairlineError("\n".join(lines)) from None
