"""The state-space model's constants. Each sport's file here is what `fairline tune` writes.

Goals are filtered on a log scale. For points, deviations are shares of one game's, so the same
numbers serve any scale of scoring.
"""

from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from fairline.errors import FairlineError, suggest
from fairline.kernels.dynamics import Dynamics
from fairline.markets.sports import SPORTS, Scoring, Sport
from fairline.settings.options import Options, locate, mistake_at
from fairline.settings.yaml_file import read_yaml

Regime = Literal["on_scores", "on_chances", "on_prices"]
"""The best evidence that a league's last match had."""
KindOfChances = Literal["shots", "xg", "both"]
REGIMES, KINDS_OF_CHANCES = get_args(Regime), get_args(KindOfChances)
SHIPPED = Path(__file__).parent
LIKE = {"goals": "football", "points": "american_football", "wins": "tennis"}
"""Whose constants serve a sport, or a statistic, that has none of its own."""
POSITIVE = ("form_days", "market_sd", "market_tail")


class Weights(Options):
    """What a goal, or a goal's worth of each kind of chance, counts for."""

    score: float = Field(1.0, ge=0)
    """A goal."""
    shots_on_target: float = Field(0.0, ge=0)
    """A goal's worth of these."""
    shots: float = Field(0.0, ge=0)
    """A goal's worth of these."""
    xg: float = Field(0.0, ge=0)
    """An expected goal."""
    slope: float = Field(1.0, gt=0)
    """How much of a difference in goal rates shows in the chances."""


class Axis(Options):
    """One filter's constants, by the best evidence that a league's last match had."""

    on_scores: dict[str, float]
    """With a score alone. The names are those of `fairline.kernels.dynamics.Dynamics`."""
    on_chances: dict[str, float] = Field(default_factory=dict)
    """What differs from that with shots or xG."""
    on_prices: dict[str, float] = Field(default_factory=dict)
    """What differs from that with a closing price."""
    weights: dict[KindOfChances, Weights] = Field(default_factory=dict)
    """By the chances that a match has."""

    @model_validator(mode="after")
    def _are_dynamics(self) -> Self:
        for regime in REGIMES:
            for name, value in getattr(self, regime).items():
                if name not in Dynamics._fields:
                    hint = suggest(name, Dynamics._fields)
                    raise mistake_at((regime, name), f"unknown key. {hint}")
                if name in POSITIVE and value <= 0:
                    raise mistake_at((regime, name), "it must be above zero.")
        for name in set(Dynamics._fields) - {*Dynamics._field_defaults, *self.on_scores}:
            raise mistake_at(("on_scores", name), "this key is required.")
        return self

    def dynamics(self, regime: Regime) -> Dynamics:
        return Dynamics(**self.on_scores | getattr(self, regime))


class Constants(Options):
    """What `fairline tune` writes."""

    scoring: Scoring
    """The kind of sport that they suit."""
    fitted_until: date | None = None
    """The day of the last match that they were fitted on. Tests of a user's own must start after
    it."""
    mismatch: float = 0.0
    """Total goals grow with the gap between the log rates as cosh(gap / 2) to this power."""
    rho: float = Field(0.0, ge=-1, le=1)
    """Dixon and Coles's adjustment."""
    margin_core: float = Field(1.0, gt=0)
    """Margins in points have long tails: the normal that fits their middle is this much
    narrower."""
    gap: Axis
    """For the gap between the sides."""
    level: Axis | None = None
    """For their scoring level."""

    @model_validator(mode="after")
    def _has_a_level(self) -> Self:
        if self.level is None and self.scoring != "wins":
            raise mistake_at("level", "this key is required.")
        return self


def _from_file(given: Any) -> Any:
    """The numbers stand in the settings, so that a saved config holds them."""
    try:
        return read_yaml(locate(given)) if isinstance(given, str | Path) else given
    except FairlineError as error:
        raise ValueError(str(error)) from None


ConstantsFile = Annotated[
    Constants, BeforeValidator(_from_file, json_schema_input_type=str | Constants)
]


def usual_constants(sport: Sport) -> Constants:
    has_own = sport.name in SPORTS and SPORTS[sport.name].scoring == sport.scoring
    own = SHIPPED / f"{sport.name}.yaml"
    return _shipped(own if has_own and own.exists() else SHIPPED / f"{LIKE[sport.scoring]}.yaml")


@cache
def _shipped(file: Path) -> Constants:
    return Constants.model_validate(read_yaml(file))
