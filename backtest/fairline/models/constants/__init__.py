"""The state-space model's constants. Each sport's file here is what `fairline tune` writes.

Goals are filtered on a log scale. For points, deviations are shares of one game's, so the same
numbers serve any scale of scoring.
"""

from datetime import date
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from fairline.errors import FairlineError, suggest
from fairline.kernels.dynamics import Dynamics
from fairline.markets.sports import Scoring, Sport
from fairline.settings.options import Options, locate, mistake_at
from fairline.settings.yaml_file import read_yaml

Regime = Literal["on_scores", "on_chances", "on_prices"]
"""The best evidence that a league's last match had."""
KindOfChances = Literal["shots", "xg", "both"]
REGIMES, KINDS_OF_CHANCES = get_args(Regime), get_args(KindOfChances)
LIKE = {"goals": "football", "points": "american_football", "wins": "tennis"}
"""Whose constants serve a sport, or a statistic, that has none of its own."""
POSITIVE = ("form_days", "market_sd", "market_tail")


class Weights(Options):
    """What a goal, or a goal's worth of each kind of chance, counts for."""

    score: float = Field(1.0, ge=0)
    shots_on_target: float = Field(0.0, ge=0)
    shots: float = Field(0.0, ge=0)
    xg: float = Field(0.0, ge=0)
    slope: float = Field(1.0, gt=0)
    """How much of a difference in goal rates shows in the chances."""


class Axis(Options):
    """One filter's `Dynamics`. The later regimes list only what differs from the first."""

    on_scores: dict[str, float]
    on_chances: dict[str, float] = Field(default_factory=dict)
    on_prices: dict[str, float] = Field(default_factory=dict)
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
    scoring: Scoring
    fitted_until: date | None = None
    """The day of the last match that a user's own were fitted on. Tests must start after it."""
    mismatch: float = 0.0
    """Total goals grow with the gap between the log rates as cosh(gap / 2) to this power."""
    rho: float = Field(0.0, ge=-1, le=1)
    margin_core: float = Field(1.0, gt=0)
    """Margins in points have long tails: the normal that fits their middle is this much
    narrower."""
    gap: Axis
    level: Axis | None = None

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
    Constants, BeforeValidator(_from_file), WithJsonSchema({"type": ["string", "object"]})
]


def usual_constants(sport: Sport) -> Constants:
    own = _shipped(sport.name)
    return own if own and own.scoring == sport.scoring else _shipped(LIKE[sport.scoring])  # type: ignore[return-value]


@cache
def _shipped(sport: str) -> Constants | None:
    file = Path(__file__).with_name(f"{sport}.yaml")
    return Constants.model_validate(read_yaml(file)) if file.exists() else None
