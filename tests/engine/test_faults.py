"""Plug-ins that misbehave, and runs that are damaged."""

import sys

import numpy as np
import pytest

import fairline
from builders import simulated, table


class Seeding:
    def __init__(self, seed):
        np.random.seed(seed)

    def predict(self, history, fixtures):
        home = np.random.uniform(0.3, 0.6, fixtures.height)
        return fairline.Results(home, 0.25, 0.75 - home)


def test_a_plug_in_s_global_seed_gives_the_same_numbers_on_any_number_of_cores():
    strategies = {str(seed): {"model": {"use": Seeding, "seed": seed}} for seed in range(4)}
    config = {"data": fairline.load(simulated()), "strategies": strategies}
    alone, together = (fairline.run(config, jobs=jobs).forecasts for jobs in (1, 4))
    assert alone.equals(together)
    assert alone.group_by("strategy").first()["probability"].n_unique() == 4


def test_a_plug_in_that_exits_is_an_error():
    class Leaving:
        def predict(self, history, fixtures):
            sys.exit()

    with pytest.raises(fairline.FairlineError, match="SystemExit"):
        fairline.forecast(fairline.load(simulated()), Leaving())


def test_one_flipped_bit_in_a_saved_run_is_found(tmp_path):
    run = fairline.run({"data": simulated(), "strategies": {"s": {"model": "elo"}}})
    file = run.save(tmp_path / "run") / "bets.parquet"
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    with pytest.raises(fairline.FairlineError, match=r"bets\.parquet is damaged"):
        fairline.Run.open(file.parent)


SHARING = """
import random, numpy as np, fairline
OWN = np.random.default_rng(1)
random.seed(5)

class Dice:
    calls = []
    def __init__(self, salt=0):
        self.salt = salt
    def roll(self):
        self.calls.append(1)
        return (OWN.random() + random.random() + np.random.rand() + len(self.calls) / 7) % 1
    def predict(self, history, fixtures):
        return fairline.Goals(1 + self.roll(), 1)
    def compute(self, history, fixtures):
        return self.roll()
    def stakes(self, bets, bankroll):
        return 1 + self.roll()
"""


def test_nothing_in_a_plug_in_s_file_passes_from_one_walk_to_another(tmp_path):
    (tmp_path / "dice.py").write_text(SHARING)
    dice = {"use": f"{tmp_path / 'dice.py'}:Dice"}
    staking = dice | {"where": "luck > 0.5"}
    config = {
        "data": simulated(2020, teams=6),
        "features": {"luck": dice},
        "strategies": {n: {"model": dice | {"salt": n}, "staking": staking} for n in "ab"},
    }
    alone, together = (fairline.run(config, jobs=jobs).bets for jobs in (1, 2))
    assert alone.height > 10 and alone.equals(together)
    first, second = alone.partition_by("strategy", include_key=False)
    assert first.equals(second)


@pytest.mark.parametrize("role", ["feature", "staking", "constructor", "file"])
def test_any_of_a_user_s_code_that_exits_is_an_error(tmp_path, role):
    leave = {"feature": "compute", "staking": "stakes", "constructor": "__init__"}.get(role)
    code = f"class Own:\n    def {leave}(*_):\n        exit(0)" if leave else "exit(0)"
    (tmp_path / "own.py").write_text(code.replace("exit", "__import__('sys').exit"))
    own = f"{tmp_path / 'own.py'}:Own"
    config = {"data": simulated(), "strategies": {"s": {"model": "elo", "staking": own}}}
    if role == "feature":
        strategies = {"s": {"rule": {"back": "home", "where": "own > 0"}}}
        config |= {"features": {"own": own}, "strategies": strategies}
    with pytest.raises(fairline.FairlineError, match=r"own\.py, line \d: SystemExit"):
        fairline.run(config)


def test_a_plug_in_sees_every_column_of_a_wide_table():
    class Looking:
        def predict(self, history, fixtures):
            assert wide.keys() <= {*history.columns}
            return fairline.Goals(1, 1)

    wide = {f"c{number}": 1.0 for number in range(1100)}
    matches = fairline.load(table([wide] * 3, pre_match=[*wide]))
    assert fairline.forecast(matches, Looking()).height


def test_a_user_s_estimator_has_its_own_randomness():
    class Guessing:
        def fit(self, features, target, **_):
            return self

        def predict(self, features):
            return np.random.normal(0, 0.1, len(features))

    model = {"use": "sklearn", "regressor": Guessing, "target": "close", "features": ["elo"]}
    first, second = (fairline.forecast(fairline.load(simulated()), model) for _ in range(2))
    assert first.height and first.equals(second)


def test_a_portfolio_s_staking_has_its_own_randomness():
    class Dice:
        def stakes(self, bets, bankroll):
            return 1 + np.random.rand(bets.height)

    strategies = {"s": {"model": "elo", "staking": Dice}}
    config = {"data": simulated(teams=6), "strategies": strategies}
    run = fairline.run(config | {"portfolio": {"strategies": ["s"]}})
    assert run.bets["stake"].n_unique() > 10
    assert run.portfolio_bets["stake"].to_list() == pytest.approx(run.bets["stake"].to_list())
