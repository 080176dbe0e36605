"""Any model's out-of-sample forecast, as a feature."""

from typing import Literal

import numpy as np

from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import Timeline
from fairline.data.matches import SIDES
from fairline.models.base import AnyModel
from fairline.models.questions import main_line_question, winner_question
from fairline.models.regression import sigmoid
from fairline.predictors.base import Feature, Named
from fairline.pricing.lines import Lines
from fairline.support.arrays import Floats


class ModelFeature(Feature):
    """A model's log odds of home against away. Named NAME, it also gives NAME_home, NAME_draw,
    NAME_away and NAME_over, and its details, such as home_NAME_rating."""

    reads_any_column = True

    use: Literal["model"] = "model"
    model: AnyModel
    """The model: a name, or a block with its settings."""

    @property
    def is_gap(self) -> bool:
        return False

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        forecast = self.model.forecast_once(timeline).distribution
        name = getattr(self.model, "label", getattr(self.model, "use", "model"))
        return {f"{name} log odds": winner_question(timeline).log_odds(forecast)}

    def named(self, name: str, timeline: Timeline) -> Named:
        forecast, result = self.model.forecast_once(timeline), timeline.market("result")
        distribution, every = forecast.distribution, np.arange(len(timeline))
        values = {name: winner_question(timeline).log_odds(distribution)}
        if distribution.prices(result):
            wins = distribution.chances(Lines(result, every, np.zeros(len(every))))[:, :, 0].T
            values |= {
                f"{name}_{one}": own for one, own in zip(result.selections, wins, strict=True)
            }
        if timeline.sport.scoring != "wins" and distribution.prices(timeline.market("total")):
            over = main_line_question(timeline, timeline.prices(BookChoice()), "total")
            values[f"{name}_over"] = sigmoid(over.log_odds(distribution))
        for key, own in forecast.details.items():
            side, _, rest = key.partition("_")
            values[f"{side}_{name}_{rest}" if side in SIDES else f"{name}_{key}"] = own
        return Named(values, [name])
