"""What a feature is, and the list of them."""

from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from fairline.clock.timeline import Timeline
from fairline.errors import FairlineError
from fairline.settings.options import OneOrMore, Options, Registry
from fairline.support.arrays import Floats

FEATURES = Registry(
    "feature",
    {
        "form": "fairline.features.form:Form",
        "rest": "fairline.features.form:Rest",
        "elo": "fairline.features.elo:EloGap",
        "market": "fairline.features.market:MarketPrice",
        "column": "fairline.features.column:ColumnFeature",
    },
)


class Feature(Options):
    reads_prices: ClassVar[bool] = False
    """Whether it uses the prices at the decision; see `Model.reads_prices`."""

    @property
    def is_gap(self) -> bool:
        """Whether swapping the two sides only changes its sign."""
        raise NotImplementedError

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        """Its named values for each decision, as of that decision."""
        raise NotImplementedError


def _column_if_unknown(given: Any) -> Any:
    is_column = isinstance(given, str) and given not in FEATURES.classes
    return {"use": "column", "name": given} if is_column else given


Features = OneOrMore[Annotated[Feature, FEATURES.field(), BeforeValidator(_column_if_unknown)]]


def feature_columns(features: list[Feature], timeline: Timeline) -> dict[str, Floats]:
    """The columns of all the features, for every decision, with repeated names told apart."""
    columns: dict[str, Floats] = {}
    for number, feature in enumerate(features, 1):
        try:
            for name, values in feature.columns(timeline.whole()).items():
                columns[f"{name} (feature {number})" if name in columns else name] = values
        except FairlineError as error:
            raise FairlineError(f"feature {number}: {error}") from None
    return columns
