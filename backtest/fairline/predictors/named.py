"""Named features and team facts, as columns that are known at each match's decision."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any

import polars as pl
from pydantic import AfterValidator

from fairline.clock.decisions import Decisions
from fairline.clock.timeline import Shared, Timeline
from fairline.data.matches import Known, Matches
from fairline.errors import FairlineError
from fairline.predictors.base import FEATURES, Feature
from fairline.predictors.facts import FACT_COLUMNS, FACTS, team_facts
from fairline.settings.options import blocks_in, mistake_at


def _have_usable_names(features: dict[str, Feature]) -> dict[str, Feature]:
    for name in features:
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            raise mistake_at(name, "a name must be letters, digits and `_`, for SQL to use it.")
        if name in FACTS:
            raise mistake_at(name, "this is the name of a team fact. Choose another.")
    return features


NamedFeatures = Annotated[
    dict[str, Annotated[Feature, FEATURES.field()]], AfterValidator(_have_usable_names)
]


def columns_named_in(settings: Any) -> set[str]:
    """The columns that any block within these settings reads by name."""
    return {name for block in blocks_in(settings) for name in getattr(block, "reads_columns", ())}


def names_a_fact(columns: Iterable[str]) -> bool:
    plain = (re.sub(r"^(home|away|team|opponent)_", "", name) for name in columns)
    return any(name in FACTS for name in plain)


def with_features(
    matches: Matches,
    decisions: Decisions,
    features: Mapping[str, Feature],
    shared: Shared,
    *,
    facts: bool,
) -> Matches:
    """The same matches, knowing these features as of `decisions`, of which each match has one."""
    known, timeline = Known(), Timeline.at(matches, decisions, shared)
    if facts:
        # The data's own pre-match column of the same name is what its user means.
        frame = team_facts(timeline).drop(FACT_COLUMNS & matches.pre_match)
        known = Known(frame)
    for name, feature in features.items():
        if columns_named_in(feature) or feature.reads_any_column:
            timeline = Timeline.at(replace(matches, known=known), decisions, shared)
        try:
            values, for_models = feature.named(name, timeline)
        except FairlineError as error:
            raise FairlineError(f"features.{name}: {error}") from error.__cause__
        if taken := values.keys() & {*matches.table.columns, *known.columns.columns}:
            side = "" if min(taken) == name else f", and so '{min(taken)}',"
            raise FairlineError(f"features.{name}: this name{side} is a column's. Choose another.")
        columns = pl.DataFrame(known.columns.to_dict() | values, nan_to_null=True)
        known = Known(columns, {**known.for_models, name: for_models})
    return replace(matches, known=known) if known.columns.width else matches
