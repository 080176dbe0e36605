"""What a model hands on."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from fairline.pricing.distributions import Distribution
from fairline.support.arrays import Floats

Notes = Counter[tuple[str, str]]
"""Counts, by kind and reason, of what the report must mention."""


@dataclass(frozen=True, eq=False)
class Forecast:
    """A distribution for each decision, and why it is what it is."""

    distribution: Distribution
    details: Mapping[str, Floats]
    """Named numbers for each decision. One that describes a team comes as a `home_`, `away_` pair:
    a model that rates teams has `home_rating` and `away_rating`."""
    notes: Notes = field(default_factory=Counter)
    features: Mapping[str, Floats] = field(default_factory=dict)
    """What a regression was given at each decision."""
    coefficients: Mapping[str, Floats] = field(default_factory=dict)
    """And what it made of each of its terms then."""

    @classmethod
    def of(cls, distribution: Distribution, **details: Floats) -> Self:
        """With the distribution's own details as well as these."""
        for values in details.values():
            values.flags.writeable = False
        return cls(distribution, distribution.details | details)


def by_side(**pairs: Floats) -> dict[str, Floats]:
    """Details from arrays of [side, decision]."""
    return {
        f"{side}_{name}": values
        for name, pair in pairs.items()
        for side, values in zip(("home", "away"), pair, strict=True)
    }
