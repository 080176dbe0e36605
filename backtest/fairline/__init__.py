"""Honest, fast walk-forward backtests for sports betting models.

Names are imported at first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairline.auditing.audit import audit as audit
    from fairline.data.matches import Matches as Matches
    from fairline.data.sources.base import load as load
    from fairline.errors import FairlineError as FairlineError
    from fairline.experiment import features as features
    from fairline.experiment import forecast as forecast
    from fairline.experiment import run as run
    from fairline.forward.bet_log import bets as bets
    from fairline.forward.predictions import predict as predict
    from fairline.forward.settlement import settle as settle
    from fairline.pricing.distributions import Goals as Goals
    from fairline.pricing.distributions import Points as Points
    from fairline.pricing.distributions import Results as Results
    from fairline.pricing.distributions import Scores as Scores
    from fairline.pricing.margins import remove_margin as remove_margin
    from fairline.rankings.ratings import ratings as ratings
    from fairline.results.comparison import compare as compare
    from fairline.results.logbook import runs as runs
    from fairline.results.run import Run as Run
    from fairline.studies.study import fit as fit
    from fairline.tuning.tune import tune as tune

_MODULES = {
    "FairlineError": "errors",
    "Goals": "pricing.distributions",
    "Matches": "data.matches",
    "Points": "pricing.distributions",
    "Results": "pricing.distributions",
    "Run": "results.run",
    "Scores": "pricing.distributions",
    "audit": "auditing.audit",
    "bets": "forward.bet_log",
    "compare": "results.comparison",
    "features": "experiment",
    "fit": "studies.study",
    "forecast": "experiment",
    "load": "data.sources.base",
    "predict": "forward.predictions",
    "ratings": "rankings.ratings",
    "remove_margin": "pricing.margins",
    "run": "experiment",
    "runs": "results.logbook",
    "settle": "forward.settlement",
    "tune": "tuning.tune",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'fairline' has no attribute '{name}'")
    globals()[name] = getattr(import_module(f"fairline.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
