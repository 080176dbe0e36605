"""Regressions of three or more classes: ordinal and multinomial."""

from __future__ import annotations

from typing import Literal

import numpy as np
import polars as pl
from pydantic import Field
from scipy.special import expit, softmax

from fairline.data.problems import refuse_first
from fairline.errors import FairlineError
from fairline.evidence.study_fit import TINY, Fit, level_term
from fairline.studies.regression import Outcome, Parameters, Regression
from fairline.studies.terms import THRESHOLD, Design, levels_of
from fairline.support.arrays import Floats

MOST_CLASSES = 30


class Classifier(Regression):
    link = "logit"

    classes: list[str] | None = Field(None, min_length=3)
    """The target's values, lowest (or the reference) first. By default, in sorted order."""

    def outcomes(self, table: pl.DataFrame) -> tuple[Floats, list[str]]:
        cells = table[self.target]
        if cells.dtype.is_float() and (cells == cells.round()).all():
            cells = cells.cast(pl.Int64, strict=False)
        seen = levels_of(cells)
        if not 3 <= len(seen) <= MOST_CLASSES:
            instead = "logistic" if len(seen) < 3 else "linear"
            raise FairlineError(
                f"model.target: '{self.target}' has {len(seen):,} different values, and this model "
                f"needs from 3 to {MOST_CLASSES}. Use `{instead}`."
            )
        classes, cells = self.classes or seen, cells.cast(pl.String)
        refuse_first(
            table.filter(~cells.is_in(classes)), self.target, "is not in `classes`. Add it."
        )
        if len(classes) > len(seen):
            raise FairlineError(
                f"model.classes: list each of {', '.join(seen)} once, and no other."
            )
        return 1.0 * cells.cast(pl.Enum(classes)).to_physical().to_numpy(), classes

    def null(self, outcome: Outcome) -> Floats:
        counts = np.bincount(outcome.y.astype(np.int64), outcome.weight)
        return (counts / counts.sum())[:, None]

    def saturated(self, outcome: Outcome) -> float:
        return 0.0

    def log_likelihood(self, outcome: Outcome, fitted: Floats) -> float:
        chance = np.take_along_axis(fitted, outcome.y.astype(np.int64)[None], axis=0)[0]
        return float(np.log(chance + TINY) @ outcome.weight)


class Ordinal(Classifier):
    """Proportional odds: the chance of a class or lower is logistic in its threshold less x·b."""

    family = "ORDINAL"
    use: Literal["ordinal"] = "ordinal"

    def outcomes(self, table: pl.DataFrame) -> tuple[Floats, list[str]]:
        if not self.intercept:
            raise FairlineError("model.intercept: an ordinal fit always has thresholds. Remove it.")
        y, classes = super().outcomes(table)
        if self.classes is None and table[self.target].dtype == pl.String:
            raise FairlineError(
                f"model.classes: '{self.target}' is text, so give its order, lowest first, such as "
                f"[{', '.join(classes)}]."
            )
        return y, classes

    def parameters(self, design: Design, outcome: Outcome) -> Parameters:
        """The solver has an intercept, the slopes, and cuts of -c[0], c[0], c[1], ..."""
        classes, slopes = outcome.classes, len(design.x) - 1
        cuts = len(classes) - 1
        arranged, to_units = np.zeros((cuts + slopes, cuts + slopes)), np.eye(cuts + slopes)
        arranged[:cuts, 0] = arranged[0, 1 + slopes] = -1
        arranged[1:cuts, 1 + slopes :] = np.eye(cuts - 1)
        arranged[cuts:, 1 : 1 + slopes] = np.eye(slopes)
        to_units[:cuts, cuts:] = -design.to_units[0, 1:]
        to_units[cuts:, cuts:] = design.to_units[1:, 1:]
        below = self.null(outcome).cumsum()[:-1]
        start = np.linalg.solve(arranged, np.pad(np.log(below / (1 - below)), (0, slopes)))
        names = [f"{THRESHOLD}{classes[cut]} | {classes[cut + 1]}" for cut in range(cuts)]
        penalised = np.pad(design.penalised, (0, cuts - 1))
        return Parameters(names + design.names[1:], start, penalised, arranged, to_units)

    def response(self, values: Floats, x: Floats) -> Floats:
        cuts = len(values) - len(x) + 1
        below = expit(values[:cuts, None] - values[cuts:] @ x[1:])
        return np.diff(below, axis=0, prepend=0.0, append=1.0)


class Multinomial(Classifier):
    """Multinomial logistic regression: each class's log odds against the first."""

    family = "MULTINOMIAL"
    use: Literal["multinomial"] = "multinomial"

    def references(self, fit: Fit) -> list[str]:
        return [level_term(self.target, fit.classes[0]), *super().references(fit)]

    def parameters(self, design: Design, outcome: Outcome) -> Parameters:
        others = outcome.classes[1:]
        names = [f"{term} ({other})" for other in others for term in design.names]
        penalised = np.tile(design.penalised, len(others))
        to_units = np.kron(np.eye(len(others)), design.to_units)
        return Parameters(names, np.zeros(len(names)), penalised, np.eye(len(names)), to_units)

    def response(self, values: Floats, x: Floats) -> Floats:
        return softmax(np.pad(values.reshape(-1, len(x)) @ x, ((1, 0), (0, 0))), axis=0)
