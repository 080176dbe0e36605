"""What a feature is, and the list of them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator

from fairline.errors import FairlineError
from fairline.settings.options import OneOrMore, Options, Registry
from fairline.support.arrays import Floats

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline

FEATURES = Registry(
    "feature",
    {
        "form": "fairline.features.form:Form",
        "rest": "fairline.features.form:Rest",
        "elo": "fairline.features.elo:EloGap",
        "market": "fairline.features.market:MarketPrice",
        "column": "fairline.features.column:Column",
    },
)


class Feature(Options):
    @property
    def is_gap(self) -> bool:
        """Whether swapping the two sides only changes its sign."""
        raise NotImplementedError

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        """Its named values for each match, as of that match's decision."""
        raise NotImplementedError


def _column_if_unknown(given: Any) -> Any:
    is_column = isinstance(given, str) and given not in FEATURES.classes
    return {"use": "column", "name": given} if is_column else given


Features = OneOrMore[Annotated[Feature, FEATURES.field(), BeforeValidator(_column_if_unknown)]]


def feature_columns(features: list[Feature], timeline: Timeline) -> dict[str, Floats]:
    """The columns of all the features, for every match, with repeated names told apart."""
    columns: dict[str, Floats] = {}
    for number, feature in enumerate(features, 1):
        try:
            for name, values in feature.columns(timeline.whole()).items():
                columns[f"{name} (feature {number})" if name in columns else name] = values
        except FairlineError as error:
            raise FairlineError(f"feature {number}: {error}") from None
    return columns
