from pathlib import Path

import numpy as np
import pytest
import yaml

import fairline


def summary(name, real_data):
    config = yaml.safe_load((Path(__file__).parents[2] / "config" / f"{name}.yaml").read_text())
    config["data"]["path"] = real_data / "soccer" / "football-data"
    return fairline.run(config, jobs=1).summary["strategies"].values()


def test_wunderlich_and_memmert(real_data):
    bits = [one["log_loss"] / np.log(2) for one in summary("wunderlich-memmert", real_data)]
    assert bits == pytest.approx([1.3795, 1.3913, 1.4008, 1.4032], abs=0.003)
    assert bits == sorted(bits)


def test_ley(real_data):
    (only,) = summary("ley", real_data)
    assert only["matches"] == 10 * (380 - 50)
    assert only["rps"] == pytest.approx(0.1954, abs=0.0005)
