"""What the two sides, and their league, have lately done beyond what was expected of them."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from fairline.clock.timeline import PostMatch, Timeline
from fairline.kernels import surprises as surprises_kernel
from fairline.support.arrays import Floats


class Surprises(NamedTuple):
    teams: dict[str, Floats]
    """By value, as [span, decision], from the shortest memory to the longest."""
    league: dict[str, Floats]
    """Likewise, the league's plain mean."""
    played: Floats
    """The sides' mean number of matches this season."""
    recently_played: Floats
    season_gone: Floats
    """`played`, as a share of the league's longest season so far."""


def surprises(
    timeline: Timeline,
    expected: Floats,
    gaps: Mapping[str, PostMatch[Floats]],
    levels: Mapping[str, PostMatch[Floats]],
) -> Surprises:
    """`gaps` count for the home side and against the away side, and `levels` for both."""
    kernel, values = surprises_kernel, {**gaps, **levels}
    away_signs = np.array([-1.0 if name in gaps else 1.0 for name in values])
    outputs = timeline.walk(
        partial(kernel.run, away_signs, timeline.column("league").n_unique()),
        kernel.OUTPUTS + kernel.PER_VALUE * len(values),
        before=[expected],
        after=list(values.values()),
    )
    by_value = dict(zip(values, np.split(outputs[kernel.OUTPUTS :], len(values)), strict=True))
    return Surprises(
        {name: own[: kernel.SPANS] for name, own in by_value.items()},
        {name: own[kernel.SPANS :] for name, own in by_value.items()},
        outputs[kernel.PLAYED],
        outputs[kernel.RECENTLY_PLAYED],
        np.minimum(outputs[kernel.PLAYED] / np.maximum(outputs[kernel.LONGEST_SEASON], 1), 1),
    )
