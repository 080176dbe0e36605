"""Honest, fast walk-forward backtests for sports betting models.

Names are imported at first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairline.auditing import audit as audit
    from fairline.comparison import compare as compare
    from fairline.data.matches import Matches as Matches
    from fairline.data.sources import load as load
    from fairline.distributions import Goals as Goals
    from fairline.distributions import Points as Points
    from fairline.distributions import Results as Results
    from fairline.distributions import Scores as Scores
    from fairline.errors import FairlineError as FairlineError
    from fairline.experiment import forecast as forecast
    from fairline.experiment import run as run
    from fairline.fair_prices import remove_margin as remove_margin
    from fairline.forward_test import settle as settle
    from fairline.predictions import predict as predict
    from fairline.rankings.ratings import ratings as ratings
    from fairline.runs import Run as Run
    from fairline.studies.study import fit as fit

_MODULES = {
    "FairlineError": "errors",
    "Goals": "distributions",
    "Matches": "data.matches",
    "Points": "distributions",
    "Results": "distributions",
    "Run": "runs",
    "Scores": "distributions",
    "audit": "auditing",
    "compare": "comparison",
    "fit": "studies.study",
    "forecast": "experiment",
    "load": "data.sources",
    "predict": "predictions",
    "ratings": "rankings.ratings",
    "remove_margin": "fair_prices",
    "run": "experiment",
    "settle": "forward_test",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'fairline' has no attribute '{name}'")
    globals()[name] = getattr(import_module(f"fairline.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
