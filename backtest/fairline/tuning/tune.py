"""`fairline tune`: least squares on each filter's one-step-ahead misses, a regime at a time."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.optimize import least_squares, minimize_scalar

from fairline.clock.timeline import Timeline, in_hindsight
from fairline.data.cleaning.soundness import require_sound
from fairline.engine.backtest import Backtest
from fairline.engine.config import ConfigSource, Experiment, read_config
from fairline.engine.period import tested_matches
from fairline.engine.workers import Progress, quietly
from fairline.errors import FairlineError
from fairline.kernels.dynamics import Dynamics
from fairline.models.constants import REGIMES, Axis, Constants, Regime, usual_constants
from fairline.models.filters import Filters
from fairline.models.state_space import StateSpace, forecast_from
from fairline.predictors.observations import Observations
from fairline.settings.options import blocks_in
from fairline.support.arrays import Floats
from fairline.support.folders import Location, write_yaml
from fairline.support.threads import in_threads
from fairline.tuning.misses import Misses
from fairline.tuning.start import round_numbers, stepped

FEWEST_MATCHES = 300
MOST_STEPS = 10
NUDGE = 0.01
PRIOR_MATCHES = 3.0
"""A large change in one constant costs as much as this many usual misses."""
UNSEEN = {
    "on_scores": ("closing_odds", "shots_on_target", "shots", "xg"),
    "on_chances": ("closing_odds",),
    "on_prices": (),
}
"""What each regime's filter is fitted without."""

OF_PRICES = ("market_", "score_gain", "chances_gain", "early", "form_share")
"""These are kept for any prices that come later."""

Key = tuple[str, ...]
"""Where a constant is, among the settings."""


def tune(
    config: ConfigSource | Experiment,
    out: Location | None = None,
    *,
    afresh: bool = False,
    jobs: int | None = None,
    progress: Progress = quietly,
) -> Constants:
    """Fit the constants of `state_space` on the matches before a config's first test match.

    It starts from the sport's own or, `afresh`, from round numbers, and writes them to `out`.
    """
    experiment = read_config(config, Experiment)
    if out is not None and Path(out).expanduser().exists():
        raise FairlineError(f"{out} already exists. Give a new file's name, or remove it.")
    models = [one for one in blocks_in(experiment) if isinstance(one, StateSpace)]
    misses = _training(experiment)
    timeline, model = misses.timeline, models[0] if models else StateSpace()
    constants = round_numbers(timeline.sport)
    filters = model.model_copy(update={"constants": constants, "observe": None}).filters(timeline)
    if not afresh:
        constants = _over(constants, usual_constants(timeline.sport))
    observed = in_hindsight(filters.observed)
    has = {name for name, pair in observed.items() if np.isfinite(pair[:, misses.scored]).any()}
    regimes: list[Regime] = ["on_scores"]
    regimes += ["on_chances"] if has - {"score", "closing_odds"} else []
    regimes += ["on_prices"] if "closing_odds" in has else []
    used: set[Key] = set()
    for done, regime in enumerate(regimes):
        progress("Fitting", done, len(regimes))
        seen = filters.observed.map(_without, UNSEEN[regime])
        own = replace(filters, observed=seen, constants=constants, drift=1.0)
        fit = _Regime(own, misses, regime, regime == regimes[-1], jobs)
        constants, used = fit.fitted(), used | fit.used
    last_day = timeline.column("kickoff").filter(misses.scored).dt.date().max()
    constants = _shaped(replace(own, constants=constants), misses)
    constants = _only(used, constants).model_copy(update={"fitted_until": last_day})
    if out is not None:
        Path(out).expanduser().parent.mkdir(parents=True, exist_ok=True)
        write_yaml(constants.model_dump(mode="json", exclude_defaults=True), Path(out).expanduser())
    return constants


def _training(experiment: Experiment) -> Misses:
    """The later matches become unplayed, so that nothing of them can reach the fit."""
    matches = experiment.data.load()
    require_sound(matches)
    first_test = matches.table["kickoff"].filter(tested_matches(matches, experiment.walk)).min()
    is_training = (pl.col("status") == "played") & (pl.col("kickoff").dt.date() < first_test.date())  # type: ignore[union-attr]
    status = pl.when(is_training).then("status").otherwise(pl.lit("unplayed"))
    matches = replace(matches, table=matches.table.with_columns(status=status))
    training = matches.table.select(is_training).to_series().to_numpy()
    # A filter's first matches show only where it started.
    settled = pl.int_range(pl.len()).over("league") >= 3 * pl.col("home").n_unique().over("league")
    scored = training & matches.table.select(settled).to_series().to_numpy()
    if scored.sum() < FEWEST_MATCHES:
        raise FairlineError(
            f"walk.test_from: only {scored.sum():,} earlier matches can be fitted on, and that "
            f"takes {FEWEST_MATCHES}. Start the test later, or load more seasons."
        )
    knowing = Backtest(matches, training).knowing(matches.decide)
    return Misses(Timeline.of(knowing, training), scored)


def _without(observed: Observations, unseen: tuple[str, ...]) -> Observations:
    return observed | {name: np.full_like(observed[name], np.nan) for name in unseen}


def _over(rough: Constants, usual: Constants) -> Constants:
    """The usual constants, with rough ones where they have none: a zero could not be scaled."""

    def axis(start: Axis | None, own: Axis | None) -> Axis | None:
        return (
            own and start and own.model_copy(update={"on_scores": start.on_scores | own.on_scores})
        )

    axes = {"gap": axis(rough.gap, usual.gap), "level": axis(rough.level, usual.level)}
    return usual.model_copy(update=axes)


def _only(used: set[Key], constants: Constants) -> Constants:
    """Without the optional constants that had no effect, such as promotion's in a closed league."""
    settings = constants.model_dump(exclude_none=True)
    for axis in settings.keys() & {"gap", "level"}:
        for regime, name in product(REGIMES, Dynamics._field_defaults):
            if (axis, name) not in used and not name.startswith(OF_PRICES):
                settings[axis][regime].pop(name, None)
    return Constants.model_validate(settings)


class _Regime:
    """The fit of one regime's constants, for the gap and then for the level."""

    def __init__(
        self, filters: Filters, misses: Misses, regime: Regime, is_last: bool, jobs: int | None
    ) -> None:
        self.filters, self.misses, self.regime = filters, misses, regime
        self.is_last, self.jobs = is_last, jobs
        self.used: set[Key] = set()
        """The axis and name of each constant that had any effect."""

    def fitted(self) -> Constants:
        filters = self._fit(self.filters, "gap", lambda own: self.misses.of_gap(own.gap()))
        if filters.constants.level:
            gap = filters.gap()
            filters = self._fit(
                filters, "level", lambda own: self.misses.of_level(own, gap, own.level(gap.mean))
            )
        return filters.constants

    def _starts(self, constants: Constants, name: str) -> dict[Key, float]:
        axis: Axis = getattr(constants, name)
        dynamics = axis.dynamics(self.regime)._asdict()
        starts: dict[Key, float] = {(name, self.regime, key): one for key, one in dynamics.items()}
        if name == "level":
            # This prior stays wide, to find the scoring of a league that is unlike these.
            del starts[name, self.regime, "pool_sd"], starts[name, self.regime, "pool_mean"]
        if self.regime == "on_chances":
            starts |= {
                (name, "weights", kind, key): one
                for kind, weights in axis.weights.items()
                for key, one in weights
            }
        if name == "level" and self.is_last:
            starts["mismatch",] = constants.mismatch
        return starts

    def _fit(self, filters: Filters, axis: str, miss: Callable[[Filters], Floats]) -> Filters:
        starts = self._starts(filters.constants, axis)

        def moved(steps: dict[Key, float]) -> dict[Key, float]:
            unit = self.misses.unit
            return {key: stepped(key[-1], starts[key], by, unit) for key, by in steps.items()}

        def missed(steps: dict[Key, float]) -> Floats:
            return miss(replace(filters, constants=_with(filters.constants, moved(steps))))

        at_start = missed({})
        usual = max(float(at_start.std()), 1e-9)
        # A constant that this data does not use, or barely, keeps its value.
        tried = in_threads(lambda key: missed({key: -0.5}), starts, self.jobs)
        effects = {
            key: np.sum(((one - at_start) / usual) ** 2)
            for key, one in zip(starts, tried, strict=True)
        }
        keys = [key for key, effect in effects.items() if effect > 0.25]
        self.used |= {(axis, key[-1]) for key, effect in effects.items() if effect > 1e-12}

        def residuals(steps: Floats) -> Floats:
            misses = missed(dict(zip(keys, steps.tolist(), strict=True)))
            return np.append(misses / usual, PRIOR_MATCHES**0.5 * steps)

        def slopes(steps: Floats) -> Floats:
            # Downwards, as a share may stand at its ceiling.
            nudged = [steps, *(steps - NUDGE * np.eye(len(steps)))]
            here, *near = in_threads(residuals, nudged, self.jobs)
            return (here - np.array(near)).T / NUDGE

        if not keys:
            return filters
        best = least_squares(
            residuals, np.zeros(len(keys)), slopes, ftol=1e-4, max_nfev=MOST_STEPS, x_scale=2.0
        )
        found = moved(dict(zip(keys, best.x.tolist(), strict=True)))
        rounded = {key: float(f"{value:.3g}") for key, value in found.items()}
        return replace(filters, constants=_with(filters.constants, rounded))


def _with(constants: Constants, values: dict[Key, float]) -> Constants:
    settings: dict[str, Any] = constants.model_dump()
    for (*blocks, name), value in values.items():
        inner = settings
        for block in blocks:
            inner = inner[block]
        inner[name] = value
    return Constants.model_validate(settings)


def _shaped(filters: Filters, misses: Misses) -> Constants:
    """With the constant that turns the filters' numbers into the chances of each result."""
    sport = filters.timeline.sport
    if sport.scoring == "wins" or (sport.scoring == "goals" and not sport.draws):
        return filters.constants
    name, bounds = ("rho", (-0.3, 0.3)) if sport.scoring == "goals" else ("margin_core", (0.7, 1.3))
    level = filters.level((gap := filters.gap()).mean)

    def loss(value: float) -> float:
        own = replace(filters, constants=_with(filters.constants, {(name,): value}))
        return misses.log_loss(forecast_from(own, gap, level).distribution)

    best = minimize_scalar(loss, bounds=bounds, options={"xatol": 0.003})
    return _with(filters.constants, {(name,): round(float(best.x), 2)})
