"""Rules: bets that are picked by conditions, with no model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from fairline.betting.candidates import Candidates, Picks
from fairline.betting.conditions import Condition, Filter, Subjects, named_in
from fairline.betting.staking import Staking
from fairline.data.matches import SIDES
from fairline.errors import FairlineError, suggest
from fairline.kernels.lookup import indices
from fairline.markets.kinds import MARKETS
from fairline.settings.options import OneOrMore, Options, mistake_at
from fairline.support.arrays import Bools, Floats, Ints, group_numbers
from fairline.support.memo import remembered

BY_SIDE = ("team", "favourite", "underdog")
OTHER_SPELLINGS = {"favorite": "favourite", "fav": "favourite", "dog": "underdog"}
USUAL_MARKET = {"over": "total", "under": "total", "yes": "both_teams_to_score"}
USUAL_MARKET["no"] = USUAL_MARKET["yes"]


class Rule(Options):
    """A betting system: one kind of selection, backed or opposed wherever some conditions hold."""

    back: str | None = None
    """A selection such as draw or over; `favourite`; `underdog`; or `team`, for each side in
    turn."""
    oppose: str | None = None
    """Or the same, to lay where the book has lay prices, and else to back every other outcome."""
    market: str | None = None
    """By default the result, or the total for over and under."""
    where: OneOrMore[Condition] = Field(default_factory=list)
    """SQL over what is known at the decision; or a list, all of which must hold."""
    values: dict[str, float] = Field(default_factory=dict)
    """Numbers that `where` names, so that a grid can vary them: `rule.values.NAME`."""

    @model_validator(mode="after")
    def _picks_something(self) -> Self:
        if (self.back is None) == (self.oppose is None):
            raise ValueError("give one of `back` and `oppose`, such as {back: draw}.")
        key = "back" if self.back else "oppose"
        if self.bet_market not in MARKETS:
            raise mistake_at("market", f"unknown market. {suggest(self.bet_market, MARKETS)}")
        market = MARKETS[self.bet_market]
        choices = [*market.selections[:3], *(BY_SIDE if "home" in market.selections else ())]
        if self.target not in choices and not market.selection_named(self.target):
            raise mistake_at(
                key, f"{market.name} has no '{self.target}'. {suggest(self.target, choices)}"
            )
        if self.oppose and market.book_total != 1:
            raise mistake_at(key, f"a selection of {market.name} cannot be opposed. Back another.")
        for name in self.values.keys() - named_in(self.where):
            raise mistake_at(("values", name), "`where` does not name it.")
        return self

    @property
    def target(self) -> str:
        word = str(self.back or self.oppose).lower()
        return OTHER_SPELLINGS.get(word, word)

    @property
    def bet_market(self) -> str:
        return self.market or USUAL_MARKET.get(self.target, "result")

    @property
    def reads_columns(self) -> set[str]:
        return named_in(self.where) - self.values.keys()

    def filters(self) -> Iterator[Filter]:
        for sql in self.where:
            named = named_in([sql])
            yield Subjects.holds, sql, tuple(own for own in self.values.items() if own[0] in named)

    def blind(self) -> Self:
        """The same selection, bet every time."""
        return self.model_copy(update={"where": [], "values": {}})


class Picker(NamedTuple):
    """What chooses a strategy's bets: its staking filters and, if it has no model, its rule."""

    staking: Staking
    rule: Rule | None = None

    @property
    def kind(self) -> tuple[str, bool] | None:
        """A rule's target, and whether it opposes. Pickers of a kind choose from the same picks."""
        return None if self.rule is None else (self.rule.target, self.rule.oppose is not None)

    @property
    def reads_columns(self) -> set[str]:
        named = self.staking.reads_columns
        return named if self.rule is None else named | self.rule.reads_columns

    def filters(self) -> Iterator[Filter]:
        yield from self.staking.edge_filters() if self.rule is None else self.rule.filters()
        yield from self.staking.other_filters()

    def choose(self, candidates: Candidates) -> Picks:
        possible, subject, [passed] = sift([self], candidates)
        return possible.among(passed.take(subject))


class Sifted(NamedTuple):
    """What pickers of one `kind` make of some candidates."""

    possible: Picks
    subject: Ints
    """For each of those bets, the offer that the filters are asked about."""
    passed: Bools
    """[picker, subject]."""


def sift(pickers: Sequence[Picker], candidates: Candidates) -> Sifted:
    filters = [picker.filters() for picker in pickers]
    if (kind := pickers[0].kind) is None:
        every = np.arange(len(candidates))
        return Sifted(Picks(every), every, candidates.subjects.passing(filters))
    target, opposes = kind
    rows, subjects = _subjects(candidates, target, opposes)
    subject, possible = (
        _opposing(candidates, target) if opposes else (np.arange(len(rows)), Picks(rows))
    )
    return Sifted(possible, subject, subjects.passing(filters))


@remembered
def _subjects(candidates: Candidates, target: str, opposes: bool) -> tuple[Ints, Subjects]:
    """The offers on a rule's selection: its lay where it is opposed and has one, else its back."""
    card, offers = candidates.card, candidates.offers
    if len(offers) and target not in BY_SIDE:
        market = card.markets[offers.market[0]]
        target = market.selection_named(target) or target
        if target not in market.selections:
            raise FairlineError(f"rule: this data's {market.name} market has no '{target}'.")
    wanted = card.is_one_of(SIDES if target in BY_SIDE else [target])[
        offers.market, offers.selection
    ]
    if offers.lay.any():
        selection = group_numbers(offers.decision, offers.line, offers.selection)
        is_laid = np.bincount(selection, offers.lay)[selection] > 0
        wanted &= offers.lay == (is_laid & opposes)
    rows = np.flatnonzero(wanted)
    if target in ("favourite", "underdog"):
        lead = _lead(Subjects(card, candidates.known, offers[rows], None, None))
        rows = rows[lead > 0 if target == "favourite" else lead < 0]
    return rows, Subjects(card, candidates.known, offers[rows], None, None)


def _lead(sides: Subjects) -> Floats:
    """Above zero for the favourite: by the fair prices or, without them, by who gives a start."""
    by_price = sides.column("market_team") - sides.column("market_opponent")
    return by_price.fill_null(-sides.column("line")).round(9).to_numpy()


@remembered
def _opposing(candidates: Candidates, target: str) -> tuple[Ints, Picks]:
    """The bets that would oppose every subject, and the subject that each is for.

    A lay stands as it is. In place of a back come the other outcomes, staked to equal returns.
    """
    offers, picked = candidates.offers, _subjects(candidates, target, True)[0]
    others, is_lay = _other_outcomes(candidates)[picked], offers.lay[picked]
    priced = np.flatnonzero(is_lay | (others >= 0).all(axis=1))
    picked, others, is_lay = picked[priced], others[priced], is_lay[priced]
    chance = np.where(is_lay[:, None], 0.0, 1 / offers.odds[others])
    others[is_lay, 0], chance[is_lay, 0] = picked[is_lay], 1.0
    share = chance / chance.sum(axis=1, keepdims=True)
    is_leg = (share > 0).ravel()
    subject, opposed = (own.repeat(others.shape[1]) for own in (priced, offers.selection[picked]))
    return subject[is_leg], Picks(others.ravel(), share.ravel(), opposed).among(is_leg)


def _other_outcomes(candidates: Candidates) -> Ints:
    """[offer, k]: the rows of the back offers on the rest of its market and line, or -1."""
    offers = candidates.offers
    if not len(offers):
        return np.zeros((0, 1), np.int64)
    count = len(candidates.card.markets[offers.market[0]].selections)
    quote, backs = group_numbers(offers.decision, offers.line), np.flatnonzero(~offers.lay)
    row_of = np.full((quote.max() + 1, count), -1)
    row_of[quote[backs], offers.selection[backs]] = backs
    rest = (indices(offers.selection)[:, None] + np.arange(1, count)) % count
    return row_of[quote[:, None], rest]
