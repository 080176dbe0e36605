"""Kelly staking, solved jointly over each match and across simultaneous matches."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from fairline import kernels
from fairline.betting.staking import Candidates, Sizes, Staking
from fairline.markets.kinds import MARKETS, Fact, payoff
from fairline.support.arrays import Floats, Ints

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


def full_kelly(bets: Candidates) -> FullKelly:
    """The stakes that maximise the expected log of wealth, decision by decision."""
    facts = [bets.distribution.part(market.fact) for market in MARKETS.values()]
    parts = sorted(set(facts))
    part = np.array([parts.index(fact) for fact in facts])[bets.offers.market]
    offers, key = bets.offers, bets.offers.netting_key
    order = np.lexsort((offers.line, offers.selection, key, part, offers.match, bets.decided_at))
    bets, part, key = bets[order], part[order], key[order]
    first = np.flatnonzero(np.diff(bets.offers.match * len(parts) + part, prepend=-1))
    layout = np.zeros((len(first), 5), np.int64)
    layout[:, kernels.kelly.FIRST_BET] = first
    layout[:, kernels.kelly.BETS] = np.diff(first, append=len(order))
    probability, returns, group = _scenarios(bets, layout, [parts[at] for at in part[first]])
    new_decision = np.diff(bets.decided_at, prepend=bets.decided_at[0] - 1) != 0
    decision = np.cumsum(new_decision) - 1
    stakes, profit = np.zeros(len(order)), np.zeros(len(probability))
    kernels.kelly.solve(
        kernels.kelly.Groups(layout, probability, returns, key, bets.offers.commission_rate),
        np.append(np.flatnonzero(new_decision[first]), len(first)),
        *np.polynomial.laguerre.laggauss(NODES),
        stakes,
        profit,
    )
    stakes[stakes < DUST] = 0.0
    back = np.argsort(order)
    return FullKelly(stakes[back], decision[back], probability, profit, group, decision[first])


def _scenarios(bets: Candidates, layout: Ints, parts: list[Fact]) -> tuple[Floats, Floats, Ints]:
    offers, kernel = bets.offers, kernels.kelly
    code = (np.round(offers.line * 4) * 64 + offers.market * 8 + offers.selection * 2) + offers.lay
    _, examples, kind = np.unique(code, return_index=True, return_inverse=True)
    probabilities, returns, owners = [], [], []
    scenarios = values = 0
    for part in sorted(set(parts)):
        groups = np.flatnonzero(np.array(parts) == part)
        matches = offers.match[layout[groups, kernel.FIRST_BET]]
        shares = np.empty((0, 0))
        for rows, home, away, mass in bets.distribution.outcomes(part, matches):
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
    offers, draws = bets.offers, bets.matches.sport.draws
    market = list(MARKETS)[offers.market[bet]]
    won, lost = payoff(market, offers.selection[bet], offers.line[bet], home, away, draws=draws)
    return lost - won if offers.lay[bet] else won - lost


class ScaledKelly(Staking):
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
        on_match = np.bincount(bets.offers.match, fractions)[bets.offers.match]
        return Sizes(fraction=fractions * self.max_match / np.maximum(on_match, self.max_match))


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
        from scipy.special import roots_genlaguerre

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
