"""Kelly staking, solved jointly over each match and across simultaneous matches."""

import math
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy.special import roots_genlaguerre

from fairline.betting.candidates import Candidates
from fairline.betting.staking import Sizes, Staking
from fairline.kernels import kelly as kernel
from fairline.markets.kinds import Fact
from fairline.support.arrays import Floats, Ints, group_numbers, run_starts, sort_order
from fairline.support.memo import remembered

NODES = 16
DUST = 1e-5


class FullKelly(NamedTuple):
    fractions: Floats
    """Of the bankroll, for each bet."""
    decision: Ints
    """The number of each bet's decision."""
    probability: Floats
    profit: Floats
    group: Ints
    """With the two above, for each scenario. Groups are independent."""
    group_decision: Ints
    moment: Ints
    """The number of each bet's match and decision, in that order."""
    later_moments: list[Ints]
    """Those that are their match's second, those that are its third, and so on."""


@remembered
def full_kelly(bets: Candidates) -> FullKelly:
    """The stakes that maximise the expected log of wealth, decision by decision."""
    markets, offers, distribution = bets.card.markets, bets.offers, bets.distribution()
    bet_on = {markets[code].fact for code, _ in offers.by_market()}
    joint_facts = [distribution.joint_fact(market.fact, bet_on) for market in markets]
    facts = sorted(set(joint_facts))
    # A group is a match's bets that depend on one fact. Different groups are independent.
    fact = np.array([facts.index(one) for one in joint_facts])[offers.market]
    one_market = offers.market, offers.book, offers.line
    order = sort_order(offers.struck_at, offers.match, fact, *one_market, offers.selection)
    bets, fact = bets[order], fact[order]
    offers = bets.offers
    first = np.flatnonzero(run_starts(offers.decision, fact))
    layout = np.zeros((len(first), 5), np.int64)
    layout[:, kernel.FIRST_BET] = first
    layout[:, kernel.BETS] = np.diff(first, append=len(order))
    probability, returns, group = _scenarios(bets, layout, [facts[at] for at in fact[first]])
    netting = np.cumsum(run_starts(offers.market, offers.book, offers.line), dtype=np.int64)
    new_decision = run_starts(offers.struck_at)
    decision = np.cumsum(new_decision) - 1
    stakes, profit = np.zeros(len(order)), np.zeros(len(probability))
    kernel.solve(
        kernel.Groups(layout, probability, returns, netting, offers.commission_rate),
        np.append(np.flatnonzero(new_decision[first]), len(first)),
        *np.polynomial.laguerre.laggauss(NODES),
        stakes,
        profit,
    )
    stakes[stakes < DUST] = 0.0
    back = np.argsort(order)
    moments = _moments(offers.match[back], decision[back])
    scenarios = probability, profit, group, decision[first]
    return FullKelly(stakes[back], decision[back], *scenarios, *moments)


def _moments(match: Ints, decision: Ints) -> tuple[Ints, list[Ints]]:
    moment = group_numbers(match, decision)
    own_match = np.empty(moment.max() + 1, np.int64)
    own_match[moment] = match
    turn = np.arange(len(own_match)) - np.searchsorted(own_match, own_match)
    return moment, [np.flatnonzero(turn == later) for later in range(1, turn.max() + 1)]


def _scenarios(bets: Candidates, layout: Ints, facts: list[Fact]) -> tuple[Floats, Floats, Ints]:
    """Each scenario's probability, each bet's returns in them, and each scenario's group."""
    offers = bets.offers
    kind = group_numbers(offers.market, offers.line, offers.selection, offers.lay)
    examples = np.unique(kind, return_index=True)[1]
    probabilities, returns, owners = [], [], []
    scenarios = values = 0
    for fact in sorted(set(facts)):
        groups = np.flatnonzero(np.array(facts) == fact)
        decisions = offers.decision[layout[groups, kernel.FIRST_BET]]
        shares = np.empty((0, 0))
        for rows, home, away, mass in bets.distribution().outcomes(fact, decisions):
            if shares.shape[1] != len(home):
                shares = np.array([_shares(bets, example, home, away) for example in examples])
            own = layout[groups[rows]]
            found = kernel.find_scenarios(mass, own, kind, shares, bets.chances, offers.gain)
            own[:, kernel.FIRST_SCENARIO] += scenarios
            own[:, kernel.FIRST_RETURN] += values
            layout[groups[rows]] = own
            probabilities.append(found[0])
            returns.append(found[1])
            owners.append(np.repeat(groups[rows], own[:, kernel.SCENARIOS]))
            scenarios, values = scenarios + len(found[0]), values + len(found[1])
    return np.concatenate(probabilities), np.concatenate(returns), np.concatenate(owners)


def _shares(bets: Candidates, bet: int, home: Floats, away: Floats) -> Floats:
    """At each score, the share of a bet that is won, or minus the share that is lost."""
    offers = bets.offers
    market = bets.card.markets[offers.market[bet]]
    won, lost = market.payoff(
        market.selections[offers.selection[bet]], offers.line[bet], home, away
    )
    return lost - won if offers.lay[bet] else won - lost


class ScaledKelly(Staking):
    needs_forecast = True

    max_match: float = Field(0.05, gt=0, le=1)
    """The most to risk on one match, as a share of free cash."""

    def scale(self, kelly: FullKelly) -> Floats | float:
        """The share of full Kelly to stake."""
        raise NotImplementedError

    def size(self, bets: Candidates) -> Sizes:
        if not len(bets.offers):
            return Sizes()
        kelly = full_kelly(bets)
        fractions = kelly.fractions * self.scale(kelly)
        return Sizes(fraction=fractions * self._within_cap(kelly, fractions))

    def _within_cap(self, kelly: FullKelly, fractions: Floats) -> Floats:
        """What each stake is multiplied by. Later bets on a match get what earlier ones left."""
        wanted = np.bincount(kelly.moment, fractions)
        so_far = np.zeros(len(wanted))
        for moments in kelly.later_moments:
            so_far[moments] = so_far[moments - 1] + wanted[moments - 1]
        left = np.maximum(self.max_match - so_far, 0.0)
        return np.divide(left, wanted, out=np.ones(len(wanted)), where=wanted > left)[kelly.moment]


class Kelly(ScaledKelly):
    """A fraction of the stakes that grow the bankroll fastest. Below 0, min_edge allows hedges."""

    use: Literal["kelly"] = "kelly"
    fraction: float = Field(0.25, gt=0, le=1)
    """The share of full Kelly."""

    def scale(self, kelly: FullKelly) -> float:
        return self.fraction


class Drawdown(ScaledKelly):
    """Kelly, cut until a given fall is unlikely if the model is right (Busseti, Ryu and Boyd)."""

    use: Literal["drawdown"] = "drawdown"
    fall: float = Field(0.3, ge=0.05, lt=1)
    """The share of the bankroll that you do not want to lose."""
    chance: float = Field(0.1, ge=0.001, lt=1)
    """The most that the probability of ever losing it may be."""

    def scale(self, kelly: FullKelly) -> Floats:
        """The bound holds while the mean of wealth ** -power is at most one: bisect for that."""
        power = math.log(self.chance) / math.log(1 - self.fall)
        nodes, weights = roots_genlaguerre(NODES, power - 1)
        decision = kelly.group_decision[kelly.group]
        starts = np.flatnonzero(np.diff(kelly.group, prepend=-1))
        safe = np.zeros(kelly.group_decision[-1] + 1)
        for halving in range(1, 16):
            tried = safe + 0.5**halving
            tilted = np.exp(np.outer(-tried[decision] * kelly.profit, nodes))
            by_group = np.add.reduceat(kelly.probability[:, None] * tilted, starts)
            transform = np.ones((len(safe), NODES))
            np.multiply.at(transform, decision[starts], by_group)
            safe = np.where(transform @ weights <= weights.sum(), tried, safe)
        return safe[kelly.decision]
