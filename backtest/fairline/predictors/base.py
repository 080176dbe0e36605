"""What a feature is, and the list of them."""

from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BeforeValidator

from fairline.clock.timeline import Timeline
from fairline.errors import FairlineError
from fairline.settings.options import OneOrMore, Options, Registry
from fairline.settings.plug_ins import PlugIn
from fairline.support.arrays import Floats

FEATURES = Registry(
    "feature",
    {
        "form": "fairline.predictors.form:Form",
        "rest": "fairline.predictors.form:Rest",
        "elo": "fairline.predictors.elo:EloGap",
        "market": "fairline.predictors.market:MarketPrice",
        "column": "fairline.predictors.column:ColumnFeature",
        "model": "fairline.models.as_feature:ModelFeature",
    },
    plug_in="fairline.predictors.plug_in:PlugInFeature",
)


class Named(NamedTuple):
    """A feature's columns under a name that the user gave it."""

    values: dict[str, Floats]
    for_models: list[str]
    """Those that a model takes when it lists that name."""


class Feature(Options):
    reads_prices: ClassVar[bool] = False
    """Whether it uses the prices at the decision; see `Model.reads_prices`."""
    reads_any_column: ClassVar[bool] = False
    """Whether it may use the named features before it, without saying which."""

    @property
    def is_gap(self) -> bool:
        """Whether swapping the two sides only changes its sign."""
        raise NotImplementedError

    def columns(self, timeline: Timeline) -> dict[str, Floats]:
        """Its named values for each decision, as of that decision."""
        raise NotImplementedError

    def named(self, name: str, timeline: Timeline) -> Named:
        """Its columns for `where` and plug-ins: NAME and, if it has sides, home_NAME and
        away_NAME."""
        [values] = self.columns(timeline).values()
        return Named({name: values}, [name])


def _column_if_unknown(given: Any) -> Any:
    is_column = isinstance(given, str) and given not in FEATURES.classes and ".py:" not in given
    return {"use": "column", "name": given} if is_column else given


Features = OneOrMore[Annotated[Feature, FEATURES.field(), BeforeValidator(_column_if_unknown)]]


def feature_columns(features: list[Feature], timeline: Timeline) -> dict[str, Floats]:
    """The columns of all the features, for every decision, with repeated names told apart."""
    columns: dict[str, Floats] = {}
    for number, feature in enumerate(features, 1):
        try:
            # A bare `elo` means the user's own feature of that name, if there is one.
            is_bare = feature.model_fields_set == {"use"} and not isinstance(feature, PlugIn)
            own = timeline.feature(feature.as_given()["use"]) if is_bare else None
            for name, values in (own or feature.columns(timeline.whole())).items():
                columns[f"{name} (feature {number})" if name in columns else name] = values
        except FairlineError as error:
            raise FairlineError(f"feature {number}: {error}") from None
    return columns
