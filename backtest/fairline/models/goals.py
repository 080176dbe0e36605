"""Goal models: an attack and a defence for each team."""

from functools import partial
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from fairline.clock.timeline import PostMatch, Timeline
from fairline.errors import FairlineError
from fairline.kernels import goal_likelihood as goal_likelihood_kernel
from fairline.kernels import goals as goals_kernel
from fairline.kernels.window import MOST_WHOLE
from fairline.markets.kinds import SCORE
from fairline.models.base import Decay, Model, fitted_goals
from fairline.pricing.forecast import Forecast, by_side
from fairline.support.arrays import Floats

USUAL_RIDGE, USUAL_STYLE_PRECISION, USUAL_TIER_GAP = 4.0, 40.0, 0.25
ONE_STRENGTH = 1e7


class GoalModel(Decay, Model):
    variant: ClassVar[str]
    """Its name in `kernels.goal_likelihood`."""
    most_whole: ClassVar[int] = 150
    """Up to this many parameters, the whole Hessian costs less than the steps that it saves."""

    half_life_days: float | None = Field(380.0, gt=0)
    """A match's weight halves in this many days; null for equal weights."""
    window_days: float | None = Field(1095.0, gt=0)
    """Older matches are left out; null for no limit."""
    ridge: float | None = Field(None, ge=0)
    """The precision of a zero-mean prior on attacks and defences. The default prior instead expects
    less of promoted teams, and that a good attack comes with a good defence."""
    strengths: int = Field(2, ge=1, le=2)
    """With 1, a team's attack and defence are the same number."""

    def targets(self, timeline: Timeline) -> PostMatch[Floats]:
        """What the rates are fitted to, as [side, decision]."""
        goals = timeline.scores()
        if timeline.count_played(goals.map(lambda goals: (goals % 1 > 0).any(axis=0))):
            raise FairlineError("this model needs whole goals. Use `poisson` or `dixon_coles`.")
        return goals

    def shape(self, fitted: Floats) -> dict[str, Floats]:
        """The fit's one other parameter, under its name in `Goals`."""
        return {}

    def forecast(self, timeline: Timeline) -> Forecast:
        if timeline.sport.scoring != "goals":
            raise FairlineError(
                f"a goal model needs goals or other small counts, and these scores are "
                f"{timeline.sport.scoring}. Use `elo`, `bradley_terry` or `state_space`"
                f"{', or correct data.sport' * (timeline.statistic == SCORE)}."
            )
        usual = self.ridge is None
        settings = goals_kernel.Settings(
            getattr(goal_likelihood_kernel, self.variant),
            *self.rate_and_window,
            USUAL_RIDGE if self.ridge is None else self.ridge,
            ONE_STRENGTH if self.strengths == 1 else USUAL_STYLE_PRECISION * usual,
            USUAL_TIER_GAP * usual,
            timeline.with_errors,
            MOST_WHOLE if timeline.with_errors else self.most_whole,
        )
        fit = timeline.walk(
            partial(goals_kernel.run, settings),
            goals_kernel.OUTPUTS,
            after=[self.targets(timeline), timeline.scores()],
        )
        home_rate, away_rate, shape, home_advantage = fit[: goals_kernel.HOME_ATTACK]
        attack, defence, error = fit[goals_kernel.HOME_ATTACK :].reshape(3, 2, -1)
        return Forecast.of(
            fitted_goals(timeline, home_rate, away_rate, **self.shape(shape)),
            **by_side(rating=attack + defence, error=error, attack=attack, defence=defence),
            advantage=home_advantage,
        )


class Poisson(GoalModel):
    """Independent Poisson goals (Maher)."""

    variant = "POISSON"
    most_whole = 30
    use: Literal["poisson"] = "poisson"
    xg_weight: float = Field(0.0, ge=0, le=1)
    """Fit the rates to this much xG and the rest goals, in matches that have xG."""

    def targets(self, timeline: Timeline) -> PostMatch[Floats]:
        goals = timeline.scores()
        if not self.xg_weight:
            return goals
        if timeline.statistic != SCORE:
            raise FairlineError(
                f"xg_weight: xG says nothing of {timeline.statistic}. Leave it out."
            )
        xg = timeline.scores("xg")
        missing = xg.map(lambda xg: np.isnan(xg).any(axis=0))
        reason = "matches without xG, fitted on their goals"
        timeline.notes["notice", reason] += timeline.count_played(missing)
        extra = missing.map(np.where, 0.0, xg.map(np.subtract, goals))
        return goals.map(lambda goals, extra: goals + self.xg_weight * extra, extra)


class DixonColes(Poisson):
    """Poisson goals with Dixon and Coles's adjustment to the four lowest scores."""

    variant = "DIXON_COLES"
    use: Literal["dixon_coles"] = "dixon_coles"  # type: ignore[assignment]

    def shape(self, fitted: Floats) -> dict[str, Floats]:
        return {"rho": fitted.clip(-1, 1)}


class BivariatePoisson(GoalModel):
    """Poisson goals plus a count that both sides share (Karlis and Ntzoufras)."""

    variant = "BIVARIATE"
    use: Literal["bivariate_poisson"] = "bivariate_poisson"

    def shape(self, fitted: Floats) -> dict[str, Floats]:
        return {"shared": np.exp(fitted)}


class NegativeBinomial(GoalModel):
    """Independent goals with a fitted overdispersion."""

    variant = "NEGATIVE_BINOMIAL"
    use: Literal["negative_binomial"] = "negative_binomial"

    def shape(self, fitted: Floats) -> dict[str, Floats]:
        return {"dispersion": np.exp(fitted)}
