"""Round numbers from which a fit can start afresh, and how far it may step from any constant."""

import math

from fairline.markets.sports import Sport
from fairline.models.constants import Axis, Constants, Weights

SHARES = ("class_carry", "form_carry", "moved_carry", "debut_carry", "form_share")
SIGNED = (
    *("pool_mean", "tier_gap", "newcomer_mean", "lower_newcomer_mean"),
    *("promoted_form", "relegated_form", "debut_mean"),
)
"""These are in the filter's own number, such as points. Any other constant is positive."""
DEVIATIONS = {
    "class_drift": 0.3,
    "class_jump": 0.3,
    "moved_jump": 0.4,
    "form_sd": 0.3,
    "founder_sd": 1.0,
    "newcomer_sd": 0.6,
    "entry_sd": 0.2,
    "pool_drift": 0.05,
    "league_sd": 0.1,
    "league_drift": 0.03,
    "tiredness_sd": 0.2,
    "player_sd": 0.4,
    "player_drift": 0.2,
    "debut_sd": 0.2,
}
"""As multiples of how much teams differ."""
SPREADS = {"goals": (0.3, 0.1), "points": (0.35, 0.3), "wins": (0.8, 0.0)}
"""How much teams differ, in the gap and in the level."""
CHANCES = {
    "shots": Weights(shots_on_target=0.5, shots=0.5, slope=0.6),
    "xg": Weights(score=0.6, xg=1.0, slope=0.8),
    "both": Weights(score=0.6, shots_on_target=0.3, shots=0.3, xg=1.0, slope=0.7),
}


def round_numbers(sport: Sport) -> Constants:
    gap, level = SPREADS[sport.scoring]
    pool = {"goals": {"pool_mean": 1.0, "pool_sd": 0.3}, "points": {"pool_sd": 100.0}}
    home_advantage = (
        {"pool_mean": 0.25, "pool_sd": 0.1} if sport.name == "football" else {"pool_sd": gap}
    )
    return Constants(
        scoring=sport.scoring,
        mismatch=0.5 * (sport.scoring == "goals"),
        gap=_axis(sport, gap, home_advantage, 0.04),
        level=_axis(sport, level, pool[sport.scoring], 0.01) if level else None,
    )


def _axis(sport: Sport, spread: float, pool: dict[str, float], gain: float) -> Axis:
    on_scores = {name: round(spread * times, 4) for name, times in DEVIATIONS.items()} | pool
    if sport.series:
        # Grounds double the filter's size, and take the many games of such a season to learn.
        on_scores["ground_sd"] = round(0.2 * spread, 4)
    on_scores |= dict.fromkeys(SHARES[:-1], 0.8) | {"form_days": 100.0}
    on_prices = {"market_sd": spread / 5, "market_tail": 5.0, "score_gain": gain}
    on_prices |= {"early": 0.5, "form_share": 0.5}
    if sport.name != "football":
        return Axis(on_scores=on_scores, on_prices=on_prices)
    return Axis(on_scores=on_scores, on_prices=on_prices | {"chances_gain": gain}, weights=CHANCES)


def stepped(name: str, value: float, step: float, unit: float) -> float:
    """A constant, moved by `step` times what would be a large change in it."""
    if name in SHARES:
        return min(max(value + 0.25 * step, 0.0), 1.0)
    if name in SIGNED:
        return value + 0.25 * unit * step
    return value * math.exp(step * (0.2 if name == "stretch" else 1.0))
