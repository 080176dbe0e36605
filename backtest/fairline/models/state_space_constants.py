"""The state-space model's constants, fitted on seasons up to 2018 (2008 for the NFL).

Goals are filtered on a log scale. For points, deviations are shares of one game's, so the same
numbers serve any scale of scoring. docs/models.md says how they were fitted.
"""

from typing import NamedTuple

from fairline.kernels.dynamics import Dynamics

RHO = -0.08
MISMATCH = 0.88
"""Total goals grow with the gap between the log rates as cosh(gap / 2) to this power."""
MARGIN_CORE = 0.93
"""Margins in points have long tails, so the normal that fits their middle is this much narrower."""


class Weights(NamedTuple):
    """What a goal, or a goal's worth of each kind of chance, counts for."""

    score: float
    shots_on_target: float = 0.0
    shots: float = 0.0
    xg: float = 0.0
    slope: float = 1.0
    """How much of a difference in goal rates shows in the chances."""


class Axis(NamedTuple):
    """One filter: its dynamics, by the best evidence that a league's last match had."""

    on_scores: Dynamics
    on_chances: Dynamics
    on_prices: Dynamics
    weights: tuple[Weights, ...] = ()
    """For a match with no chances, with shots, with xG, and with both."""


# fmt: off
_GAP = Dynamics(
    class_drift=0.011, class_carry=1.0, class_jump=0.09, form_sd=0.21, form_days=500.0,
    form_carry=0.86, founder_sd=0.53, newcomer_sd=0.23, pool_sd=0.06, pool_drift=0.015,
    pool_mean=0.28, moved_carry=0.72, moved_jump=0.13, tier_gap=0.72, newcomer_mean=-0.23,
    lower_newcomer_mean=-0.083, entry_sd=0.053, league_sd=0.02, league_drift=0.015,
    tiredness_sd=0.05, promoted_form=-0.14, relegated_form=0.097, stretch=1.11,
)
_LEVEL = Dynamics(
    class_drift=0.034, class_carry=0.96, class_jump=0.015, form_sd=0.066, form_days=330.0,
    form_carry=0.8, founder_sd=0.035, newcomer_sd=0.041, pool_sd=0.3, pool_drift=0.009,
    pool_mean=1.0, moved_carry=0.4, moved_jump=0.05, entry_sd=0.02, league_sd=0.05,
    league_drift=0.008, tiredness_sd=0.02,
)
GOALS = (
    Axis(
        on_scores=_GAP,
        on_chances=_GAP._replace(
            class_jump=0.11, form_days=360.0, form_carry=0.74, newcomer_sd=0.24, pool_drift=0.0075,
            moved_carry=0.89, moved_jump=0.15, newcomer_mean=-0.3, lower_newcomer_mean=-0.13,
            promoted_form=-0.091, relegated_form=0.19, stretch=1.05,
        ),
        on_prices=_GAP._replace(
            class_drift=0.035, class_jump=0.063, form_sd=0.057, form_days=100.0, form_carry=0.0,
            founder_sd=0.35, newcomer_sd=0.11, pool_drift=0.0093, moved_carry=1.0, moved_jump=0.089,
            tier_gap=0.6, newcomer_mean=-0.25, lower_newcomer_mean=-0.12, entry_sd=0.024,
            league_drift=0.0061, market_sd=0.045, market_tail=16.0, score_gain=0.027,
            chances_gain=0.041, early=0.63, form_share=0.59, promoted_form=-0.025,
            relegated_form=-0.011, stretch=1.01,
        ),
        weights=(
            Weights(score=1.0),
            Weights(score=1.03, shots_on_target=0.67, shots=1.3, slope=0.55),
            Weights(score=0.44, xg=1.41, slope=0.76),
            Weights(score=0.51, shots_on_target=0.49, shots=0.42, xg=1.15, slope=0.69),
        ),
    ),
    Axis(
        on_scores=_LEVEL,
        on_chances=_LEVEL,
        on_prices=_LEVEL._replace(
            class_drift=0.027, class_carry=0.7, class_jump=0.018, form_sd=0.025, form_days=29.0,
            founder_sd=0.07, newcomer_sd=0.04, pool_drift=0.034, moved_carry=1.0,
            league_drift=0.0016, market_sd=0.023, score_gain=0.0034, chances_gain=0.0064,
            early=0.27, form_share=0.21,
        ),
        weights=(
            Weights(score=1.0),
            Weights(score=0.92, shots_on_target=0.41, shots=0.45, slope=0.45),
            Weights(score=1.02, xg=0.59, slope=0.95),
            Weights(score=0.82, shots_on_target=0.09, shots=1.19, xg=1.2, slope=0.55),
        ),
    ),
)

_MARGIN = Dynamics(
    class_drift=0.054, class_carry=0.69, class_jump=0.24, form_sd=0.22, form_days=190.0,
    form_carry=0.99, founder_sd=0.35, newcomer_sd=0.3, pool_sd=0.5, pool_drift=0.0069, entry_sd=0.2,
    tiredness_sd=0.1, player_sd=0.055, player_drift=0.066, debut_mean=-3.07, debut_sd=0.21,
    debut_carry=0.95, stretch=0.92,
)
_TOTAL = Dynamics(
    class_drift=0.043, class_carry=0.74, class_jump=0.17, form_sd=0.21, form_days=23.0,
    form_carry=0.8, founder_sd=0.2, newcomer_sd=0.3, pool_sd=100.0, pool_drift=0.019, entry_sd=0.2,
    tiredness_sd=0.1, player_sd=0.12, player_drift=0.033, debut_mean=-1.11, debut_sd=0.038,
    debut_carry=0.8,
)
POINTS = (
    Axis(
        on_scores=_MARGIN,
        on_chances=_MARGIN,
        on_prices=_MARGIN._replace(
            class_drift=0.14, class_carry=0.71, class_jump=0.055, form_sd=0.15, form_days=350.0,
            form_carry=1.0, pool_drift=0.0078, player_sd=0.07, player_drift=0.044, debut_mean=-2.83,
            debut_sd=0.038, debut_carry=0.93, market_sd=0.09, market_tail=2.25, score_gain=0.054,
            early=0.62, form_share=0.66, stretch=0.97,
        ),
    ),
    Axis(
        on_scores=_TOTAL,
        on_chances=_TOTAL,
        on_prices=_TOTAL._replace(
            class_drift=0.22, class_carry=0.8, class_jump=0.16, form_sd=0.15, form_days=40.0,
            pool_drift=0.061, player_sd=0.08, player_drift=0.017, debut_mean=-1.55, debut_sd=0.036,
            market_sd=0.18, market_tail=5.08, score_gain=0.047, early=1.21, form_share=0.57,
        ),
    ),
)

_BASKET_MARGIN = Dynamics(
    class_drift=0.31, class_carry=0.7, class_jump=0.23, form_sd=0.13, form_days=19.0,
    form_carry=0.8, founder_sd=0.35, newcomer_sd=0.3, pool_sd=0.5, pool_drift=0.015, entry_sd=0.2,
    tiredness_sd=0.1,
)
_BASKET_TOTAL = Dynamics(
    class_drift=0.27, class_carry=0.71, class_jump=0.25, form_sd=0.24, form_days=30.0,
    form_carry=0.8, founder_sd=0.2, newcomer_sd=0.3, pool_sd=100.0, pool_drift=0.38, entry_sd=0.2,
    tiredness_sd=0.1,
)
BASKETBALL = (
    Axis(
        on_scores=_BASKET_MARGIN,
        on_chances=_BASKET_MARGIN,
        on_prices=_BASKET_MARGIN._replace(
            class_drift=0.15, class_carry=0.71, class_jump=0.14, form_sd=0.088, form_days=16.0,
            pool_drift=0.097, market_sd=0.078, market_tail=4.9, score_gain=0.027, early=0.63,
            form_share=0.23,
        ),
    ),
    Axis(
        on_scores=_BASKET_TOTAL,
        on_chances=_BASKET_TOTAL,
        on_prices=_BASKET_TOTAL._replace(
            class_drift=0.15, class_carry=0.7, class_jump=0.095, form_sd=0.078, form_days=24.0,
            form_carry=0.78, pool_drift=0.27, market_sd=0.06, market_tail=11.0, score_gain=0.046,
            early=1.82, form_share=0.62,
        ),
    ),
)

_WINNER = Dynamics(
    class_drift=0.3, class_carry=1.0, class_jump=0.1, form_sd=0.2, form_days=60.0, form_carry=0.8,
    founder_sd=0.6, newcomer_sd=0.5, pool_sd=0.2, pool_drift=0.02,
)
WINS = Axis(
    on_scores=_WINNER,
    on_chances=_WINNER,
    on_prices=_WINNER._replace(market_sd=0.2, market_tail=5.0, score_gain=0.08, form_share=0.6),
    weights=(Weights(score=1.0),) * 4,
)
