"""Plug-ins that misbehave, and runs that are damaged."""

import sys

import numpy as np
import pytest

import fairline
from builders import simulated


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
