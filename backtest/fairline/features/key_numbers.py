"""Key numbers: the margins, such as the NFL's 3 and 7, that games end on unusually often."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from fairline import kernels
from fairline.support.arrays import Floats

if TYPE_CHECKING:
    from fairline.clock.timeline import Timeline


def key_numbers(timeline: Timeline) -> Floats:
    """For `Points`: the weight of each margin from a tie upwards, learnt from earlier games."""
    margin = np.subtract(*timeline.both_sides("score"))
    return timeline.walk(kernels.key_numbers.run, kernels.key_numbers.MARGINS, after=[margin])
