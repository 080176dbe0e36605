"""Bradley-Terry: one strength a team, fitted to results."""

from typing import Literal

from pydantic import Field

from fairline.clock.timeline import Timeline
from fairline.models.base import Decay, Model
from fairline.models.regression import TeamPrior, home_advantage, regress_result
from fairline.predictors.base import Features, feature_columns
from fairline.pricing.forecast import Forecast

USUAL_PRIORS = {
    "goals": TeamPrior(precision=2.0, tier_gap=0.9),
    "points": TeamPrior(precision=2.0, tier_gap=0.5),
    "wins": TeamPrior(precision=4.0, tier_gap=1.5),
}


class BradleyTerry(Decay, Model):
    """The log odds are the gap in strength plus home advantage; a draw is a band around zero."""

    use: Literal["bradley_terry"] = "bradley_terry"
    half_life_days: float | None = Field(300.0, gt=0)
    """A match's weight halves in this many days; null for equal weights."""
    window_days: float | None = Field(1095.0, gt=0)
    """Older matches are left out; null for no limit."""
    ridge: float | None = Field(None, ge=0)
    """The precision of a zero-mean prior on strengths. By default, newcomers start lower."""
    covariates: Features = Field(default_factory=list)
    """Pre-match features to add to the gap."""
    covariate_ridge: float = Field(1.0, ge=0)
    """The precision of the prior on each standardised covariate."""

    def forecast(self, timeline: Timeline) -> Forecast:
        prior = USUAL_PRIORS[timeline.sport.scoring]
        return regress_result(
            timeline,
            self,
            home_advantage(timeline) | feature_columns(self.covariates, timeline),
            ridge=self.covariate_ridge,
            teams=prior if self.ridge is None else TeamPrior(self.ridge, 0.0),
        )
