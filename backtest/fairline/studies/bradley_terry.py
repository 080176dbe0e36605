"""Bradley-Terry as a study: logistic regression on +1 for the home team and -1 for the away."""

from __future__ import annotations

from typing import Literal

import numpy as np
import polars as pl

from fairline.data.problems import refuse_first
from fairline.errors import FairlineError, suggest
from fairline.evidence.standings import Standings, describe_groups, linked_groups
from fairline.evidence.study_fit import Fit
from fairline.studies.families import Logistic
from fairline.studies.terms import Term, check_size, levels_of


class BradleyTerry(Logistic):
    """One strength a team, fitted to home wins (a tie is 0.5). The intercept is home advantage."""

    use: Literal["bradley_terry"] = "bradley_terry"  # type: ignore[assignment]
    home: str = "home"
    """The column of home teams."""
    away: str = "away"
    """The column of away teams."""
    reference: str | None = None
    """The team whose strength is 0. By default the first by name or, with a ridge, none."""

    @property
    def predictors(self) -> list[str]:
        return [self.home, self.away, *self.features]

    def own_terms(self, table: pl.DataFrame) -> list[Term]:
        meetings = self._meetings(table)
        itself = table.filter(meetings["home"] == meetings["away"])
        refuse_first(itself, self.home, "plays itself. Correct the row.")
        teams = self._teams(table)
        check_size(table.height, len(teams))
        if self.reference is not None and self.reference not in teams:
            hint = suggest(self.reference, teams)
            raise FairlineError(f"model.reference: there is no team '{self.reference}'. {hint}")
        if not self.ridge and len(groups := linked_groups(meetings)) > 1:
            raise FairlineError(
                f"model: no estimate exists. {describe_groups(groups)} Fit each group apart with "
                "`where`, or set a `ridge`."
            )
        reference = self.reference or (None if self.ridge else teams[0])
        home, away = (pl.col(side).cast(pl.String) for side in (self.home, self.away))
        return [
            Term(team, (home == team).cast(pl.Int8) - (away == team).cast(pl.Int8), is_team=True)
            for team in teams
            if team != reference
        ]

    def references(self, fit: Fit) -> list[str]:
        fixed = [team for team in self._teams(fit.table) if team not in fit.inputs]
        return [*fixed, *super().references(fit)]

    def standings(self, fit: Fit) -> Standings:
        """The teams by strength, with any features held at their means."""
        meetings = self._meetings(fit.table).with_columns(result=fit.y, weight=fit.weight)
        teams = self._teams(fit.table)
        # [input, team]; a reference team's column is all zero.
        team_inputs = np.array([[float(name == team) for team in teams] for name in fit.inputs])
        rest = np.array(list(fit.inputs.values())) * ~team_inputs.any(axis=1)
        strength = fit.estimates.values @ team_inputs
        against_average = team_inputs.T - team_inputs.mean(axis=1)
        errors = np.linalg.norm(against_average @ fit.estimates.root, axis=1)
        ratings = pl.DataFrame({"team": teams, "rating": strength, "error": errors})
        standings = Standings.of(ratings, meetings, meetings)
        top = team_inputs[:, [teams.index(team) for team in standings.top]]
        pairs = rest[:, None, None] + top[:, :, None] - top[:, None, :]
        chances = fit.response(fit.estimates.values, pairs.reshape(len(rest), -1))
        return standings.with_chances(chances)

    @property
    def venue(self) -> str:
        """Where, and in what conditions, the matches of `standings` are played."""
        where = "at home" if self.intercept else "on neutral ground"
        return f"{where}, with the features at their means" if self.features else where

    def _meetings(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.select(home=self.home, away=self.away).cast(pl.String)

    def _teams(self, table: pl.DataFrame) -> list[str]:
        return levels_of(pl.concat(self._meetings(table).get_columns()))
