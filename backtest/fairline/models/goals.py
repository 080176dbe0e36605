"""Goal models: an attack and a defence for each team."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from pydantic import Field

from fairline import kernels
from fairline.errors import FairlineError
from fairline.models.base import Decay, Model
from fairline.pricing.distributions import Distribution, Goals

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline
    from fairline.support.arrays import Floats

USUAL_RIDGE, USUAL_STYLE_PRECISION, USUAL_TIER_GAP = 4.0, 40.0, 0.25
ONE_STRENGTH = 1e7


class GoalModel(Decay, Model):
    variant: ClassVar[str]
    """Its name in `kernels.goal_likelihood`."""

    half_life_days: float | None = Field(380.0, gt=0)
    """A match's weight halves in this many days; null for equal weights."""
    window_days: float | None = Field(1095.0, gt=0)
    """Older matches are left out; null for no limit."""
    ridge: float | None = Field(None, ge=0)
    """The precision of a zero-mean prior on attacks and defences. The default prior instead expects
    less of promoted teams, and that a good attack comes with a good defence."""
    strengths: int = Field(2, ge=1, le=2)
    """With 1, a team's attack and defence are the same number."""

    def targets(self, timeline: Timeline) -> tuple[Floats, Floats]:
        """What the rates are fitted to."""
        home, away = timeline.both_sides("score")
        if (home % 1 > 0).any() or (away % 1 > 0).any():
            raise FairlineError("this model needs whole goals. Use `poisson` or `dixon_coles`.")
        return home, away

    def distribution(self, home_rate: Floats, away_rate: Floats, shape: Floats) -> Goals:
        return Goals(home_rate, away_rate)

    def forecast(self, timeline: Timeline) -> Distribution:
        if timeline.sport.scoring != "goals":
            raise FairlineError(
                f"a goal model needs goals, and these scores are {timeline.sport.scoring}. Use "
                "`elo`, `bradley_terry` or `state_space`, or correct data.sport."
            )
        usual = self.ridge is None
        settings = kernels.goals.Settings(
            getattr(kernels.goal_likelihood, self.variant),
            *self.rate_and_window,
            USUAL_RIDGE if self.ridge is None else self.ridge,
            ONE_STRENGTH if self.strengths == 1 else USUAL_STYLE_PRECISION * usual,
            USUAL_TIER_GAP * usual,
            timeline.with_ratings,
        )
        home_rate, away_rate, shape, _, attack, _, defence, _, error, _ = timeline.walk(
            partial(kernels.goals.run, settings),
            kernels.goals.OUTPUTS,
            after=[*self.targets(timeline), *timeline.both_sides("score")],
        ).T
        goals = self.distribution(home_rate, away_rate, shape)
        return goals.rated(rating=attack + defence, error=error, attack=attack, defence=defence)


class Poisson(GoalModel):
    """Independent Poisson goals (Maher)."""

    variant = "POISSON"
    use: Literal["poisson"] = "poisson"
    xg_weight: float = Field(0.0, ge=0, le=1)
    """Fit the rates to this much xG and the rest goals, in matches that have xG."""

    def targets(self, timeline: Timeline) -> tuple[Floats, Floats]:
        goals = np.array(timeline.both_sides("score"))
        if self.xg_weight:
            extra = np.array(timeline.both_sides("xg")) - goals
            missing = np.isnan(extra).any(axis=0)
            goals = goals + self.xg_weight * np.where(missing, 0.0, extra)
            reason = "matches without xG, fitted on their goals"
            timeline.notes["notice", reason] += int((missing & ~np.isnan(goals[0])).sum())
        return goals[0], goals[1]


class DixonColes(Poisson):
    """Poisson goals with Dixon and Coles's adjustment to the four lowest scores."""

    variant = "DIXON_COLES"
    use: Literal["dixon_coles"] = "dixon_coles"  # type: ignore[assignment]

    def distribution(self, home_rate: Floats, away_rate: Floats, shape: Floats) -> Goals:
        return Goals(home_rate, away_rate, rho=shape)


class BivariatePoisson(GoalModel):
    """Poisson goals plus a count that both sides share (Karlis and Ntzoufras)."""

    variant = "BIVARIATE"
    use: Literal["bivariate_poisson"] = "bivariate_poisson"

    def distribution(self, home_rate: Floats, away_rate: Floats, shape: Floats) -> Goals:
        return Goals(home_rate, away_rate, shared=np.exp(shape))


class NegativeBinomial(GoalModel):
    """Independent goals with a fitted overdispersion."""

    variant = "NEGATIVE_BINOMIAL"
    use: Literal["negative_binomial"] = "negative_binomial"

    def distribution(self, home_rate: Floats, away_rate: Floats, shape: Floats) -> Goals:
        return Goals(home_rate, away_rate, dispersion=np.exp(shape))
