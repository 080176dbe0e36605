"""Staking rules: which offers to take, and how much to risk on each."""

from collections.abc import Hashable, Iterator
from typing import Annotated, ClassVar, Literal, NamedTuple, Self, cast

import numpy as np
from pydantic import Field, field_validator, model_validator

from fairline.betting.candidates import Candidates
from fairline.betting.conditions import Condition, Filter, Subjects, named_in
from fairline.errors import FairlineError, suggest
from fairline.markets.kinds import MARKETS, any_selection_named
from fairline.settings.options import OneOrMore, Options, Registry
from fairline.support.arrays import Bools, Floats

STAKING = Registry(
    "staking rule",
    {
        "flat": "fairline.betting.staking:Flat",
        "fixed_fraction": "fairline.betting.staking:FixedFraction",
        "to_win": "fairline.betting.staking:ToWin",
        "kelly": "fairline.betting.kelly:Kelly",
        "drawdown": "fairline.betting.kelly:Drawdown",
    },
    plug_in="fairline.betting.plug_in:PlugInStaking",
)

ROUNDING = 1e-9
"""An edge smaller than this is zero."""


class Sizes(NamedTuple):
    """The money to risk on each bet: `fixed` plus `fraction` of free cash."""

    fixed: Floats | float = 0.0
    fraction: Floats | float = 0.0


class Staking(Options):
    """The filters that every rule has."""

    min_edge: float = Field(0.0, lt=1)
    """Bet only above this expected return on the money risked, after commission (0.03 is 3%)."""
    max_edge: float | None = None
    """Leave alone an edge above this, as too good to be true."""
    min_odds: float | None = Field(None, ge=1)
    """The shortest decimal odds to take."""
    max_odds: float | None = Field(None, gt=1)
    """The longest decimal odds to take."""
    selections: OneOrMore[str] | None = Field(None, min_length=1)
    """Bet only on these, such as home, under, 1-0 or home_by_1-6."""
    leagues: OneOrMore[str] | None = Field(None, min_length=1)
    """Bet only in these leagues."""
    where: OneOrMore[Condition] = Field(default_factory=list)
    """Bet only where this SQL holds, over what is known at the decision; or all of a list."""

    needs_forecast: ClassVar[bool] = False

    @field_validator("selections")
    @classmethod
    def _are_known(cls, names: list[str] | None) -> list[str] | None:
        for name in names or []:
            if any_selection_named(name) is None:
                known = {one for market in MARKETS.values() for one in market.selections[:3]}
                raise ValueError(f"unknown selection '{name}'. {suggest(name, known)}")
        return names and [str(any_selection_named(name)) for name in names]

    @model_validator(mode="after")
    def _leave_something(self) -> Self:
        if (self.min_odds or 1) > (self.max_odds or np.inf):
            raise ValueError("min_odds is above max_odds, so nothing could be bet.")
        if self.max_edge is not None and self.min_edge >= self.max_edge:
            raise ValueError("min_edge is not below max_edge, so nothing could be bet.")
        return self

    @property
    def reads_columns(self) -> set[str]:
        return named_in(self.where)

    def edge_filters(self) -> Iterator[Filter]:
        yield _edge_above, self.min_edge + (-ROUNDING if self.min_edge else ROUNDING)
        if self.max_edge is not None:
            yield _edge_up_to, self.max_edge

    def other_filters(self) -> Iterator[Filter]:
        for sql in self.where:
            yield Subjects.holds, sql
        if self.min_odds is not None:
            yield _odds_from, self.min_odds
        if self.max_odds is not None:
            yield _odds_up_to, self.max_odds
        if self.selections is not None:
            yield _on_selections, *self.selections
        if self.leagues is not None:
            yield _in_leagues, *self.leagues

    @property
    def sizing(self) -> Hashable:
        """Equal for rules that give any one bet the same stake, whatever else they take. None for
        a rule whose stakes depend on its other bets."""
        return None

    def size(self, bets: Candidates) -> Sizes:
        raise NotImplementedError


def _edge_above(subjects: Subjects, least: float) -> Bools:
    return cast(Floats, subjects.edge) > least


def _edge_up_to(subjects: Subjects, most: float) -> Bools:
    return cast(Floats, subjects.edge) <= most


def _odds_from(subjects: Subjects, least: float) -> Bools:
    return subjects.offers.odds >= least


def _odds_up_to(subjects: Subjects, most: float) -> Bools:
    return subjects.offers.odds <= most


def _on_selections(subjects: Subjects, *names: str) -> Bools:
    return subjects.card.is_one_of(names)[subjects.offers.market, subjects.offers.selection]


def _in_leagues(subjects: Subjects, *names: str) -> Bools:
    league = subjects.card.fixtures["league"]
    if unknown := sorted(set(names) - set(known := league.unique())):
        hint = suggest(unknown[0], known)
        raise FairlineError(f"staking.leagues: the data has no '{unknown[0]}'. {hint}")
    return league.is_in(names).to_numpy()[subjects.offers.match]


AnyStaking = Annotated[Staking, STAKING.field()]


class Flat(Staking):
    """The same stake on every bet."""

    use: Literal["flat"] = "flat"
    stake: float = Field(1.0, gt=0)
    """For a lay, the backer's stake."""

    @property
    def sizing(self) -> Hashable:
        return self.use, self.stake

    def size(self, bets: Candidates) -> Sizes:
        return Sizes(fixed=self.stake * bets.offers.risk_per_stake)


class FixedFraction(Staking):
    """The same share of free cash on every bet."""

    use: Literal["fixed_fraction"] = "fixed_fraction"
    fraction: float = Field(0.01, gt=0, le=1)
    """The share to risk."""

    @property
    def sizing(self) -> Hashable:
        return self.use, self.fraction

    def size(self, bets: Candidates) -> Sizes:
        return Sizes(fraction=self.fraction)


class ToWin(Staking):
    """Whatever wins the same amount, after commission."""

    use: Literal["to_win"] = "to_win"
    amount: float = Field(1.0, gt=0)
    """The profit if the bet wins."""

    @property
    def sizing(self) -> Hashable:
        return self.use, self.amount

    def size(self, bets: Candidates) -> Sizes:
        return Sizes(fixed=self.amount / (bets.offers.gain * (1 - bets.offers.commission_rate)))
