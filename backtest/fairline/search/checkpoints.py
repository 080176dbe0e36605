"""Finished trials of a grid that is still running, kept so that an interrupted one resumes."""

import hashlib
from functools import cached_property
from pathlib import Path

from fairline.betting.plug_in import PlugInStaking
from fairline.engine.backtest import Backtest
from fairline.engine.config import Experiment, Forecaster
from fairline.results.provenance import library_versions
from fairline.search.trials import Scores, Trials
from fairline.settings.options import IN_MEMORY
from fairline.settings.plug_ins import PACKAGE, plug_ins_in
from fairline.support.cache import forget, hashes_of, keep, kept, key_of
from fairline.support.memo import remembered


class Checkpoints:
    """A task is kept under a hash of all that its result depends on, so none can be stale."""

    def __init__(self, experiment: Experiment, backtest: Backtest) -> None:
        self.experiment = experiment
        self.backtest = backtest
        self.keys: dict[tuple[Forecaster, bool], str | None] = {}
        """By forecast, and by whether it is being tried again on the common matches."""

    @cached_property
    def _shared(self) -> list[object]:
        matches = self.backtest.matches
        digest = hashlib.sha256(self.backtest.tested.tobytes())
        for frame in (matches.table, *matches.quote_tables.values()):
            digest.update(repr(frame.schema).encode() + frame.hash_rows().to_numpy().tobytes())
        code = hashes_of(Path(PACKAGE).rglob("*.py"))
        facts = (
            repr(matches.sport),
            sorted(matches.pre_match),
            matches.timing,
            [*matches.quote_tables],
        )
        return [digest.hexdigest(), code, facts, library_versions(), self.experiment.seed]

    @remembered
    def _settings(self, strategy: str) -> str:
        """With the seed they give every point, and are far shorter than a list of those."""
        return self.experiment.strategies[strategy].as_json()

    def _key(self, trials: Trials) -> str | None:
        task = trials.forecaster, any(grid.matches is not None for grid in trials.grids.values())
        if task not in self.keys:
            self.keys[task] = self._named_after(trials)
        return self.keys[task]

    def _named_after(self, trials: Trials) -> str | None:
        """None for trials with a plug-in that exists only in memory, whose state has no hash."""
        model, statistic, decide = trials.forecaster
        stakings = (point.staking for own in trials.points.values() for point in own.values())
        own_rules = (one.without_filters() for one in stakings if isinstance(one, PlugInStaking))
        blocks = [model, decide, *dict.fromkeys(own_rules), *self.backtest.features.values()]
        texts = [*(block.as_json() for block in blocks), *map(self._settings, trials.points)]
        plug_ins = plug_ins_in(blocks)
        files = {plug_in.file() for plug_in in plug_ins}
        if None in files or any(IN_MEMORY in text for text in texts):
            return None
        beside = [near for file in files if file for near in file.parent.glob("*.py")]
        code = [hashes_of(beside), [plug_in.fingerprint() for plug_in in plug_ins]]
        grids = [
            [
                sorted(d.as_json() for d in grid.decides),
                grid.ranked_market,
                grid.ranked_at.as_json(),
                grid.matches is None or hashlib.sha256(grid.matches.tobytes()).hexdigest(),
            ]
            for grid in trials.grids.values()
        ]
        numbers = {name: list(own) for name, own in trials.points.items()}
        described = [numbers, [*self.backtest.features], statistic, texts, grids]
        return key_of(self._shared, described, code)

    def load(self, trials: Trials) -> list[Scores]:
        """Nothing, unless they were saved and can be read."""
        return ((key := self._key(trials)) and kept(key)) or []

    def save(self, trials: Trials, scores: list[Scores]) -> None:
        if key := self._key(trials):
            keep(key, scores)

    def clear(self) -> None:
        for key in filter(None, self.keys.values()):
            forget(key)
