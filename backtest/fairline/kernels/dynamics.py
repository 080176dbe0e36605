"""The constants of one Kalman filter. Deviations are in its own units, and drifts are per year."""

from typing import NamedTuple


class Dynamics(NamedTuple):
    class_drift: float
    class_carry: float
    """The share of its distance from the league's mean that a team takes into a new season."""
    class_jump: float
    form_sd: float
    form_days: float
    """Form fades by a factor of e in this time."""
    form_carry: float
    founder_sd: float
    """Of the teams in a league's first season."""
    newcomer_sd: float
    pool_sd: float
    pool_drift: float
    pool_mean: float = 0.0
    moved_carry: float = 0.8
    """`class_carry` and `class_jump` for a promoted or relegated team."""
    moved_jump: float = 0.15
    tier_gap: float = 0.0
    newcomer_mean: float = 0.0
    lower_newcomer_mean: float = 0.0
    entry_sd: float = 0.1
    """How far a league's newcomers may differ, as a group, from those two means."""
    league_sd: float = 0.0
    league_drift: float = 0.0
    tiredness_sd: float = 0.0
    ground_sd: float = 0.0
    """How far a home side's ground departs from the league's home advantage, or its scoring."""
    player_sd: float = 0.0
    player_drift: float = 0.0
    debut_mean: float = 0.0
    """A new player's form, which keeps `debut_carry` of itself from one start to the next."""
    debut_sd: float = 0.0
    debut_carry: float = 0.0
    market_sd: float = 1.0
    market_tail: float = 3.0
    """A price this many deviations from the forecast has half the weight."""
    score_gain: float = 0.0
    """How far a surprise, measured against the price, moves each team."""
    chances_gain: float = 0.0
    early: float = 0.0
    """Those gains are multiplied by 1 + early / matches played this season."""
    form_share: float = 0.0
    """The part of that move that goes to form, and so fades."""
    promoted_form: float = 0.0
    relegated_form: float = 0.0
    stretch: float = 1.0
    """Multiplies the forecast."""
