"""Key numbers: the margins, such as the NFL's 3 and 7, that games end on unusually often."""

from fairline.clock.timeline import Timeline
from fairline.kernels import key_numbers as key_numbers_kernel
from fairline.support.arrays import Floats


def key_numbers(timeline: Timeline) -> Floats:
    """For `Points`: the weight of each margin from a tie upwards, learnt from earlier games."""
    return timeline.walk(
        key_numbers_kernel.run, key_numbers_kernel.MARGINS, after=[timeline.margins()]
    ).T
