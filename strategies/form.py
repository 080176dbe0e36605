"""An example model: goal rates from each team's last few matches.

In a config: `model: {use: ../strategies/form.py:Form, window: 6}`
"""

import numpy as np
import polars as pl

import fairline

LOOK_BACK = 2000


class Form:
    def __init__(self, window: int = 6, prior_matches: float = 10.0) -> None:
        self.window = window
        self.prior_matches = prior_matches

    def predict(self, history: pl.DataFrame, fixtures: pl.DataFrame) -> fairline.Goals:
        """`history` is the results known by now, oldest first; `fixtures` has no scores."""
        if history.is_empty():
            return fairline.Goals(np.nan, np.nan)
        recent = history[-LOOK_BACK:]
        home_mean, away_mean = (
            recent[f"{side}_score"].to_numpy().mean() for side in ("home", "away")
        )
        usual = max((home_mean + away_mean) / 2, 0.1)
        results: dict[str, list[tuple[float, float]]] = {}
        rows = recent.select("home", "away", "home_score", "away_score").iter_rows()
        for home, away, home_score, away_score in rows:
            results.setdefault(home, []).append((home_score, away_score))
            results.setdefault(away, []).append((away_score, home_score))

        def against_usual(team: str) -> np.ndarray:
            """Goals scored and conceded as multiples of the league's, shrunk towards one."""
            last = np.array(results.get(team, [])[-self.window :]).reshape(-1, 2)
            return (last.sum(axis=0) / usual + self.prior_matches) / (
                len(last) + self.prior_matches
            )

        home_attack, home_leak = np.array([against_usual(team) for team in fixtures["home"]]).T
        away_attack, away_leak = np.array([against_usual(team) for team in fixtures["away"]]).T
        return fairline.Goals(
            home_mean * home_attack * away_leak, away_mean * away_attack * home_leak
        )
