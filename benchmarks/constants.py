"""Fit each sport's shipped `state_space` constants afresh, on its training seasons.

Run `python benchmarks/constants.py [SPORT ...]`. It rewrites the files in the package.
"""

import argparse
from pathlib import Path

import fairline
from accuracy import ROOT, SECOND, TOP, football, nfl, other_sports
from fairline.support.folders import write_yaml

SHIPPED = ROOT / "backtest/fairline/models/constants"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sports", nargs="*")
    parser.add_argument("--data", type=Path, default=ROOT / "datasets")
    arguments = parser.parse_args()
    datasets = arguments.data.absolute()
    configs = {"football": football(datasets), "american_football": nfl(datasets)}
    # Top divisions with nothing below them show how newcomers fare.
    configs["football"]["data"] |= {"leagues": [*TOP, *SECOND, "SC0", "G1"]}
    configs["football"]["data"]["seasons"]["to"] = 2019
    configs |= other_sports(datasets)
    for sport in arguments.sports or configs:
        config = configs[sport] | {"strategies": {"s": {"model": "state_space"}}}
        constants = fairline.tune(config, afresh=True)
        write_yaml(
            constants.model_dump(mode="json", exclude_defaults=True), SHIPPED / f"{sport}.yaml"
        )


if __name__ == "__main__":
    main()
