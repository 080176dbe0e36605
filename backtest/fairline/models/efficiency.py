"""Brian Burke's efficiency model for American football."""

from functools import partial
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import Field

from fairline.clock.timeline import PostMatch, Timeline, all_known
from fairline.errors import FairlineError
from fairline.kernels import efficiency as efficiency_kernel
from fairline.kernels import regression as regression_kernel
from fairline.kernels import rolling_regression as rolling_regression_kernel
from fairline.models.base import Decay, Model
from fairline.models.regression import home_advantage, sigmoid
from fairline.predictors.elo import home_share
from fairline.pricing.distributions import Results
from fairline.pricing.forecast import Forecast, by_side
from fairline.settings.options import OneOrMore, Options
from fairline.support.arrays import Floats

Unit = Literal["team", "offence", "defence"]


class Rate(Options):
    """One efficiency rate: a season's sum of a statistic over its sum of chances."""

    stat: str
    """A statistic with `home_` and `away_` columns."""
    per: OneOrMore[str] = Field(min_length=1)
    """The statistics that add up to its chances."""
    unit: Unit = "offence"
    """The team's own rate, the rate that it allows, or (`team`) its own per both sides' chances."""
    dummy_games: float | None = Field(None, ge=0)
    """League-average games to add to this rate. By default, the model's."""

    def columns(self, timeline: Timeline) -> PostMatch[Floats]:
        """What the home side made and tried, then the away side."""
        home, away = (1, 0) if self.unit == "defence" else (0, 1)

        def arranged(made: Floats, *chances: Floats) -> Floats:
            tried = np.sum(chances, axis=0)
            if self.unit == "team":
                tried = tried + tried[::-1]
            return np.array([made[home], tried[home], made[away], tried[away]])

        return timeline.scores(self.stat).map(arranged, *map(timeline.scores, self.per))


def burkes_rates() -> list[Rate]:
    both = {"pass_yards": ["pass_att", "sacks"], "rush_yards": ["rush_att"]}
    both["interceptions"] = ["pass_att"]
    return [
        *(Rate(stat=stat, per=per) for stat, per in both.items()),
        *(Rate(stat=stat, per=per, unit="defence") for stat, per in both.items()),
        Rate(stat="fumbles", per=["plays"]),
        Rate(stat="penalty_yards", per=["plays"], unit="team"),
    ]


class Efficiency(Decay, Model):
    """Logistic regression on season-to-date efficiency rates, adjusted for the schedule (Burke)."""

    use: Literal["efficiency"] = "efficiency"
    rates: list[Rate] = Field(default_factory=burkes_rates, min_length=1, max_length=100)
    """By default: passing, running and interceptions on both sides, fumbles and penalties."""
    dummy_games: float = Field(6.0, ge=0)
    """League-average games added to each team's season."""
    dummies_fade: bool = True
    """Whether each real game replaces a dummy game. Otherwise they stay all season."""
    carry_over: float = Field(0.0, ge=0, le=1)
    """The weight of last season's games. At 0, all teams start a season level."""
    week_weights: dict[int, Annotated[float, Field(ge=0)]] = Field(default_factory=dict)
    """Weights other than 1 for some weeks' games (the `round` column), such as `{18: 0.5}`."""
    schedule_rounds: int = Field(5, ge=0, le=100)
    """Rounds of the strength-of-schedule adjustment; 0 for none."""
    ridge: float = Field(1.0, ge=0)
    """The precision of the prior on each standardised coefficient."""
    half_life_days: float | None = Field(None, gt=0)
    """In the regression, a match's weight halves in this many days; null for equal weights."""

    def forecast(self, timeline: Timeline) -> Forecast:
        if timeline.sport.draws:
            raise FairlineError(
                f"`efficiency` has no draws, and {timeline.sport.name} does. Use `logistic` with "
                "`form` features."
            )
        kernel, box_scores = efficiency_kernel, self._box_scores(timeline)
        result = timeline.margins().map(home_share)
        usable = all_known(*box_scores)
        reason = "matches without a full box score, left out of the rates and the fit"
        timeline.notes["notice", reason] += timeline.count_played(usable.map(np.logical_not))
        dummies = [self.dummy_games if r.dummy_games is None else r.dummy_games for r in self.rates]
        settings = kernel.Settings(
            np.array([get_args(Unit).index(rate.unit) for rate in self.rates]),
            np.array(dummies, dtype=np.float64),
            self.dummies_fade,
            self.carry_over,
            self.schedule_rounds,
        )
        gaps = timeline.whole().walk(
            partial(kernel.run_gaps, settings), len(self.rates), after=box_scores, usable=usable
        )
        regression = rolling_regression_kernel.Settings(
            regression_kernel.LOGISTIC, *self.rate_and_window, self.ridge, False, 0.0, 0.0, False
        )
        repeats = np.zeros(1 + len(self.rates))
        outputs = timeline.walk(
            partial(kernel.run, settings, regression, repeats),
            kernel.OUTPUTS,
            before=[*home_advantage(timeline).values(), *gaps],
            after=[result, *box_scores],
            usable=usable,
        )
        for number, count in enumerate(repeats[1:], 1):
            reason = f"refits without rate {number}, which is collinear with the rates before it"
            timeline.notes["notice", reason] += int(count)
        home = sigmoid(outputs[kernel.LOGIT])
        whole, offence, defence = outputs[kernel.FIRST_GWP :].reshape(3, 2, -1)
        ratings = by_side(rating=whole, offensive_gwp=offence, defensive_gwp=defence)
        return Forecast.of(Results(home, 0.0, 1 - home), **ratings)

    def _box_scores(self, timeline: Timeline) -> list[PostMatch[Floats]]:
        """Each match's weight, and the columns of every rate."""
        weight: PostMatch[Floats] = PostMatch(np.ones(len(timeline)))
        for week, given in self.week_weights.items():
            weight = timeline.later_values("round").map(np.equal, week).map(np.where, given, weight)
        try:
            return [weight, *(rate.columns(timeline) for rate in self.rates)]
        except FairlineError as error:
            raise FairlineError(
                f"rates: {error} Add box scores with `data.join`: {{use: espn, path: FILE}}."
            ) from None
