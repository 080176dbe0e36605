"""How much of each kind of strategy's closing-line value turns into money, for docs/metrics.md."""

from pathlib import Path

import fairline
from fairline.evidence.inference import weekly_mean

DATA = Path(__file__).parents[1] / "datasets/football-data"
LEAGUES = ["E0", "E1", "E2", "E3", "SC0", "D1", "D2", "I1", "I2", "SP1", "SP2", "F1", "F2"]
MODELS = {
    "market": "market",
    "blend": "blend",
    "state_space": "state_space",
    "state_space on scores and shots": {"use": "state_space", "observe": ["score", "shots"]},
    "elo on odds": {"use": "elo", "observe": "odds"},
    "elo": "elo",
    "dixon_coles": "dixon_coles",
}


def main():
    data = {"use": "football_data", "path": DATA, "leagues": LEAGUES}
    strategies = {
        f"{name} at {book}": {"model": model, "betting": {"book": book, "bankroll": 1e7}}
        for name, model in MODELS.items()
        for book in ("best", "pinnacle")
    }
    config = {"data": data | {"seasons": {"from": 2012, "to": 2024}}, "walk": {"test_from": 2015}}
    for strategy in fairline.run(config | {"strategies": strategies}).evidence:
        if len(returns := strategy.returns):
            gap = weekly_mean(returns.week, returns.level - returns.closing)
            print(f"{strategy.name:45}{100 * gap.value:+.1f} ({100 * gap.error:.1f})")


if __name__ == "__main__":
    main()
