"""`fairline check`: what the data holds, what is wrong with it, and whether the config can run."""

from pathlib import Path

import numpy as np

import fairline
from fairline.data.cleaning.soundness import require_sound
from fairline.engine.backtest import Backtest
from fairline.engine.config import DataOnly, Experiment, read_config
from fairline.engine.period import unsealed_matches
from fairline.engine.workers import Workers
from fairline.errors import FairlineError
from fairline.experiment import recorded
from fairline.report import check_page, terminal
from fairline.report.parts import Notice
from fairline.settings.yaml_file import read_yaml

TRIAL_MATCHES = 20


def check(config: Path) -> None:
    """Print coverage and problems; then try every strategy on the last few test matches."""
    keys = read_yaml(config).keys()
    if "model" in keys and "strategies" not in keys:
        _check_study_or_ratings(config)
        return
    experiment = read_config(config, Experiment) if keys - {"data", "name"} else None
    source = (experiment or read_config(config, DataOnly)).data

    matches = source.load()
    terminal.show(check_page.for_terminal(matches))
    terminal.show([Notice(doubt, "bad", "Doubt:") for doubt in require_sound(matches)])
    verdict = "The data reads. Add `strategies` to run a backtest."
    if experiment is not None:
        tested = unsealed_matches(matches, experiment.walk)
        last = tested & (np.cumsum(tested[::-1])[::-1] <= TRIAL_MATCHES)
        recorded(
            experiment.without_grids(), Backtest.of(experiment, matches, last), last, Workers()
        )
        verdict = f"Every strategy runs. The test period has {tested.sum():,} matches."
    terminal.show([Notice(verdict, "good", "OK.")])


def _check_study_or_ratings(config: Path) -> None:
    """Both take moments, so the check is to run them without saving."""
    from fairline.rankings.ratings import RatingsConfig
    from fairline.studies.study import Study

    mistakes = []
    for command, settings in (("fit", Study), ("ratings", RatingsConfig)):
        try:
            read = read_config(config, settings)
        except FairlineError as error:
            mistakes.append(f"For `fairline {command}`: {error}")
        else:
            getattr(fairline, command)(read)
            terminal.show([Notice(f"It runs with `fairline {command}`.", "good", "OK.")])
            return
    raise FairlineError("\n".join(["this is neither a study nor a ratings config.", *mistakes]))
