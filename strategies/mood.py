"""An example feature: how far each side has lately outdone what the market expected of it.

In a config: `features: {mood: {use: ../strategies/mood.py:Mood, window: 6}}`
"""

import numpy as np
import polars as pl

LOOK_BACK = 2000


class Mood:
    def __init__(self, window: int = 6) -> None:
        self.window = window

    def compute(self, history: pl.DataFrame, fixtures: pl.DataFrame) -> dict[str, list[float]]:
        """The keys `home` and `away` become the columns `home_mood` and `away_mood`."""
        happened = (pl.col("home_score") - pl.col("away_score")).sign()
        expected = pl.col("market_home") - pl.col("market_away")
        rows = history[-LOOK_BACK:].select("home", "away", surprise=happened - expected)
        surprises: dict[str, list[float]] = {}
        for home, away, surprise in rows.drop_nulls().iter_rows():
            surprises.setdefault(home, []).append(surprise)
            surprises.setdefault(away, []).append(-surprise)

        def mood(team: str) -> float:
            return float(np.mean(surprises.get(team, [np.nan])[-self.window :]))

        return {side: [mood(team) for team in fixtures[side]] for side in ("home", "away")}
