"""Kelly stakes for all the bets of one decision, together.

Bets on one match are correlated, and form a group with its own scenarios. Groups are independent,
and listing their joint outcomes would take exponential time. But 1 / w is the integral of
exp(-t w) over t, and the mean of that factors over groups, so Gauss-Laguerre quadrature gives the
slope of expected log wealth in linear time. Groups take Newton steps in turn.
"""

import math
from typing import NamedTuple

import numpy as np

from fairline.kernels.jit import kernel, leaf
from fairline.kernels.vectors import (
    add_scaled,
    dot,
    exponentiate,
    fill,
    invert,
    scale,
    set_scaled,
    zeros,
)
from fairline.support.arrays import Floats, Ints

FIRST_BET, BETS, FIRST_SCENARIO, SCENARIOS, FIRST_RETURN = range(5)
"""The columns that describe a group."""

SLOPE, TILT, REST = range(2, 5)
"""Rows of `work`. REST is the quadrature's weights times the other groups' transforms."""

MOST_EXPOSED = 0.99
MOST_SWEEPS = 200
TOLERANCE = 1e-6
LONGEST_STEP = 0.2
SHARPEST_KINK = 1e-7
STEEPEST_RISE = 0.05
"""In the price on staking, in one sweep. A leap would wipe out every stake, and start a cycle."""


class Groups(NamedTuple):
    layout: Ints
    probability: Floats
    returns: Floats
    """For each group, [bet, scenario]: the profit on one unit before commission."""
    netting: Ints
    """Commission is netted among a group's neighbouring bets that share this number."""
    commission_rate: Floats


@leaf
def _match_chances(probability: Floats, shares: Floats, chances: Floats) -> None:
    """Rake the scenarios until each bet has its own odds, which a fitted score grid only nears."""
    for _ in range(40):
        worst = 0.0
        for bet in range(len(shares)):
            win = lose = 0.0
            for at in range(len(probability)):
                win += probability[at] * max(shares[bet, at], 0.0)
                lose -= probability[at] * min(shares[bet, at], 0.0)
            if win * lose * chances[bet, 0] * chances[bet, 1] > 0:
                factor = math.sqrt(chances[bet, 0] * lose / (chances[bet, 1] * win))
                worst = max(worst, abs(factor - 1))
                for at in range(len(probability)):
                    probability[at] *= factor if shares[bet, at] > 0 else 1.0
                total = 0.0
                for at in range(len(probability)):
                    total += probability[at]
                scale(probability, 1 / total)
        if worst < 1e-8:
            return


@kernel
def find_scenarios(
    mass: Floats, layout: Ints, kind: Ints, shares: Floats, chances: Floats, gain: Floats
) -> tuple[Floats, Floats]:
    """Merge the scores that settle a group's bets alike, and fill in the rest of `layout`.

    `shares[kind[bet], cell]` is the share of that bet won, or minus the share lost.
    """
    groups, cells = mass.shape
    scenario, split = np.zeros((groups, cells), np.int32), np.zeros(5 * cells, np.int32)
    scenarios = values = 0
    for group in range(groups):
        first, count = layout[group, FIRST_BET], 1
        for bet in range(first, first + layout[group, BETS]):
            for at in range(5 * count):
                split[at] = -1
            count = 0
            for cell in range(cells):
                at = 5 * scenario[group, cell] + int(2 * shares[kind[bet], cell] + 2)
                if split[at] < 0:
                    split[at] = count
                    count += 1
                scenario[group, cell] = split[at]
        layout[group, FIRST_SCENARIO], layout[group, SCENARIOS] = scenarios, count
        layout[group, FIRST_RETURN] = values
        scenarios, values = scenarios + count, values + count * layout[group, BETS]
    probability, returns = zeros(scenarios), zeros(values)
    for group in range(groups):
        first, bets, count = layout[group, FIRST_BET], layout[group, BETS], layout[group, SCENARIOS]
        own = probability[layout[group, FIRST_SCENARIO] :][:count]
        table = returns[layout[group, FIRST_RETURN] :][: bets * count].reshape((bets, count))
        for cell in range(cells):
            own[scenario[group, cell]] += mass[group, cell]
            for bet in range(bets):
                table[bet, scenario[group, cell]] = shares[kind[first + bet], cell]
        _match_chances(own, table, chances[first:])
        for bet in range(bets):
            for at in range(count):
                table[bet, at] *= gain[first + bet] if table[bet, at] > 0 else 1.0
    return probability, returns


@leaf
def _scenario_profit(
    groups: Groups, group: int, at: int, stakes: Floats, kink: float, work: Floats
) -> float:
    """A scenario's profit after commission. Leaves each bet's marginal return in `work[0]`.

    Commission on net winnings puts a kink at zero. It is smoothed over `kink`, and `work[1]` gets
    the curvature of a quadratic that bounds it (as in iteratively reweighted least squares).
    """
    layout, netting, returns = groups.layout, groups.netting, groups.returns
    first, bets, count = layout[group, FIRST_BET], layout[group, BETS], layout[group, SCENARIOS]
    start, profit, cell = 0, 0.0, layout[group, FIRST_RETURN] + at
    while start < bets:
        end, net, rate = start, 0.0, groups.commission_rate[first + start]
        while end < bets and netting[first + end] == netting[first + start]:
            net += stakes[first + end] * returns[cell + end * count]
            end += 1
        size = math.sqrt(net * net + kink * kink)
        lean = net / size if end - start > 1 else math.copysign(1, returns[cell + start * count])
        for bet in range(start, end):
            work[0, bet] = returns[cell + bet * count] * (1 - rate * (1 + lean) / 2)
            work[1, bet] = rate / (2 * size) if end - start > 1 else 0.0
        profit += net - rate * max(net, 0.0)
        start = end
    return profit


@leaf
def _newton_step(
    stakes: Floats, bend: Floats, inverse: Floats, work: Floats
) -> tuple[float, float]:
    """Maximise a quadratic over stakes >= 0, dropping bets as they reach zero.

    Returns the largest move, and how fast the total staked would fall with a price on staking.
    """
    bets, free, step, slope, moved = len(stakes), work[0], work[1], work[SLOPE], 0.0
    for bet in range(bets):
        free[bet] = stakes[bet] > 0 or slope[bet] > 0
    for _ in range(bets):
        for bet in range(bets):
            for other in range(bets):
                # A little damping lets the step trade off bets that have the same outcomes.
                damping = 1 + 1e-6 * (bet == other)
                inverse[bet, other] = free[bet] * free[other] * bend[bet, other] * damping
        invert(inverse, step)
        length, blocked = 1.0, -1
        for bet in range(bets):
            step[bet] = dot(inverse[bet], slope)
            if stakes[bet] + length * step[bet] < 0:
                length, blocked = -stakes[bet] / step[bet], bet
        for bet in range(bets):
            if length * abs(step[bet]) > LONGEST_STEP:
                length, blocked = LONGEST_STEP / abs(step[bet]), -1
        for bet in range(bets):
            stakes[bet] = max(stakes[bet] + length * step[bet], 0.0)
            add_scaled(slope[:bets], -length * step[bet], bend[bet])
            moved = max(moved, length * abs(step[bet]))
        if blocked < 0:
            break
        stakes[blocked] = free[blocked] = 0.0
    response = 0.0
    for bet in range(bets):
        response += free[bet] * dot(inverse[bet], free)
    return moved, response


@leaf
def _tilt(groups: Groups, scenario: int, profit: float, nodes: Floats, out: Floats) -> None:
    """A scenario's probability times exp(-t profit), for each node t."""
    set_scaled(out, -profit, nodes)
    exponentiate(out)
    scale(out, groups.probability[scenario])


@leaf
def _set_slopes(
    groups: Groups,
    group: int,
    stakes: Floats,
    kink: float,
    nodes: Floats,
    work: Floats,
    bend: Floats,
) -> None:
    """Of expected log wealth in one group's stakes, with the other groups' held."""
    layout, tilt, rest = groups.layout, work[TILT, : len(nodes)], work[REST]
    first, bets, count = layout[group, FIRST_BET], layout[group, BETS], layout[group, SCENARIOS]
    returns = groups.returns[layout[group, FIRST_RETURN] :]
    for at in range(count):
        profit = _scenario_profit(groups, group, at, stakes, kink, work)
        _tilt(groups, layout[group, FIRST_SCENARIO] + at, profit, nodes, tilt)
        value = falling = 0.0
        for node in range(len(nodes)):
            value += tilt[node] * rest[node]
            falling += tilt[node] * rest[node] * nodes[node]
        for bet in range(bets):
            work[SLOPE, bet] += value * work[0, bet]
            for other in range(bets):
                bend[bet, other] += falling * work[0, bet] * work[0, other]
                if groups.netting[first + bet] == groups.netting[first + other]:
                    both = returns[bet * count + at] * returns[other * count + at]
                    bend[bet, other] += value * work[1, bet] * both


@kernel
def solve(
    groups: Groups, decisions: Ints, nodes: Floats, weights: Floats, stakes: Floats, profits: Floats
) -> None:
    """Full Kelly. Decision d has groups `decisions[d]:decisions[d + 1]`.

    With dozens of bets, losing them all is too unlikely for the quadrature to see, so the limit
    of the bankroll is held by a price on each unit staked (a Lagrange multiplier).
    """
    layout, transforms = groups.layout, np.zeros((len(groups.layout), len(nodes)))
    fill(transforms.reshape(-1), 1.0)
    for decision in range(len(decisions) - 1):
        first, last, widest, netted = decisions[decision], decisions[decision + 1], 0, False
        for group in range(first, last):
            widest = max(widest, layout[group, BETS])
            for bet in range(
                layout[group, FIRST_BET] + 1, layout[group, FIRST_BET] + layout[group, BETS]
            ):
                shared = groups.netting[bet] == groups.netting[bet - 1]
                netted |= shared and groups.commission_rate[bet] > 0
        work, squares = (
            np.zeros((REST + 1, max(widest, len(nodes)))),
            np.zeros((2, widest * widest)),
        )
        rest, tilt = work[REST, : len(nodes)], work[TILT, : len(nodes)]
        set_scaled(rest, 1.0, weights)
        kink, price, excess, pace = 0.02 if netted else SHARPEST_KINK, 0.0, 0.0, 1.0
        for _ in range(MOST_SWEEPS):
            moved = staked = response = 0.0
            for group in range(first, last):
                bets, transform = layout[group, BETS], transforms[group]
                own = stakes[layout[group, FIRST_BET] :][:bets]
                bend, inverse = (
                    squares[0, : bets * bets].reshape((bets, bets)),
                    squares[1, : bets * bets].reshape((bets, bets)),
                )
                for node in range(len(nodes)):
                    rest[node] /= transform[node]
                fill(work[SLOPE, :bets], -price)
                fill(squares[0, : bets * bets], 0.0)
                _set_slopes(groups, group, stakes, kink, nodes, work, bend)
                move, own_response = _newton_step(own, bend, inverse, work)
                moved, response = max(moved, move), response + own_response
                for bet in range(bets):
                    staked += own[bet]
                fill(transform, 0.0)
                for at in range(layout[group, SCENARIOS]):
                    scenario = layout[group, FIRST_SCENARIO] + at
                    profits[scenario] = _scenario_profit(groups, group, at, stakes, kink, work)
                    _tilt(groups, scenario, profits[scenario], nodes, tilt)
                    add_scaled(transform, 1.0, tilt)
                for node in range(len(nodes)):
                    rest[node] *= transform[node]
            pace = pace / 2 if excess * (staked - MOST_EXPOSED) < 0 else min(1.2 * pace, 1.0)
            excess = staked - MOST_EXPOSED
            settled = moved < TOLERANCE and kink == SHARPEST_KINK
            if settled and (abs(excess) if price > 0 else excess) < TOLERANCE * (last - first):
                break
            wanted = price + pace * excess / response if response > 0 else price / 2
            price = min(max(wanted, 0.0), price + STEEPEST_RISE)
            kink = max(kink / 2, SHARPEST_KINK)
