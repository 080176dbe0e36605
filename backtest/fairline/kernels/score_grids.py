"""Grids of score probabilities, and the goal rates that a market's prices imply."""

import math

import numpy as np

from fairline.kernels.jit import kernel, leaf
from fairline.kernels.vectors import dot, fill, invert, scale, zeros
from fairline.support.arrays import Floats, Ints

HOME_RATE, AWAY_RATE, RHO, SHARED, DISPERSION, GAP_SD, LEVEL_SD, OVERTIME = range(8)
HOME_BY_ONE, AWAY_BY_ONE = 8, 9

PRICE_ERROR = 0.005
USUAL_RHO, RHO_SD = -0.06, 0.05
LOG_RATE_SD = 0.5


@leaf
def _counts(rate: float, dispersion: float, out: Floats) -> None:
    """Poisson probabilities or, with variance `rate + dispersion * rate^2`, negative binomial."""
    out[0] = math.exp(-math.log1p(rate * dispersion) / dispersion if dispersion else -rate)
    ratio = rate / (1 + rate * dispersion)
    for goals in range(1, len(out)):
        out[goals] = out[goals - 1] * (ratio * (1 + (goals - 1) * dispersion) / goals)


@leaf
def _add_grid(
    home_rate: float,
    away_rate: float,
    rho: float,
    dispersion: float,
    overtime: float,
    work: Floats,
    grid: Floats,
) -> None:
    """Add the chances of each score before any overtime, whose goals the rates include."""
    size, home, away = work.shape[1], work[0], work[1]
    _counts(home_rate, dispersion, home)
    _counts(away_rate, dispersion, away)
    if overtime:
        extra = overtime * dot(home, away) / 2
        _counts(max(home_rate - extra, home_rate / 2), dispersion, home)
        _counts(max(away_rate - extra, away_rate / 2), dispersion, away)
    for x in range(size):
        for y in range(size):
            grid[x, y] += home[x] * away[y]
    # Dixon-Coles moves one amount between four cells; it is bounded so that none goes negative.
    moved = rho * home[1] * away[1]
    moved = min(moved, home[0] * away[0], home[1] * away[1])
    moved = max(moved, -home[0] * away[1], -home[1] * away[0])
    grid[0, 0] = max(grid[0, 0] - moved, 0.0)
    grid[1, 1] = max(grid[1, 1] - moved, 0.0)
    grid[0, 1] = max(grid[0, 1] + moved, 0.0)
    grid[1, 0] = max(grid[1, 0] + moved, 0.0)


@leaf
def _play_overtime(share: float, grid: Floats) -> None:
    """One more goal settles this share of level scores, and is as likely at either end."""
    for level in range(len(grid) - 1 if share else 0):
        each_way = share * grid[level, level] / 2
        grid[level + 1, level] += each_way
        grid[level, level + 1] += each_way
    for level in range(len(grid) if share else 0):
        grid[level, level] *= 1 - share


@leaf
def _weigh_close_wins(home_by_one: float, away_by_one: float, grid: Floats) -> None:
    """Multiply the odds that each side's win is by one goal, and leave its chance of winning."""
    for side in range(2 if home_by_one != 1 or away_by_one != 1 else 0):
        weight, before, after = away_by_one if side else home_by_one, 0.0, 0.0
        for winner in range(1, len(grid)):
            for loser in range(winner):
                x, y = (loser, winner) if side else (winner, loser)
                before += grid[x, y]
                grid[x, y] *= weight if winner - loser == 1 else 1.0
                after += grid[x, y]
        for winner in range(1, len(grid) if after else 0):
            for loser in range(winner):
                x, y = (loser, winner) if side else (winner, loser)
                grid[x, y] *= before / after


@leaf
def _add_shared_goals(rate: float, counts: Floats, grid: Floats) -> None:
    _counts(rate, 0.0, counts)
    for x in range(len(grid) - 1, -1, -1):
        for y in range(len(grid) - 1, -1, -1):
            total = 0.0
            for shared in range(min(x, y) + 1):
                total += counts[shared] * grid[x - shared, y - shared]
            grid[x, y] = total


@kernel
def fill_grids(goals: Floats, grids: Floats) -> None:
    """Each row's probabilities of [home goals, away goals], scaled to add to one."""
    work = np.zeros((2, grids.shape[1]))
    for row in range(len(goals)):
        grid, gap, level = grids[row], goals[row, GAP_SD], goals[row, LEVEL_SD]
        cells = grid.reshape(-1)
        fill(cells, 0.0)
        # Uncertain rates are mixed over four points with the right means and variances.
        for point in range(4 if gap or level else 1):
            home_rate, away_rate = goals[row, HOME_RATE], goals[row, AWAY_RATE]
            if gap or level:
                lean, lift = (point % 2 - 0.5) * gap, (2 * (point // 2) - 1) * level
                home_rate *= math.exp(lift + lean) / (math.cosh(gap / 2) * math.cosh(level))
                away_rate *= math.exp(lift - lean) / (math.cosh(gap / 2) * math.cosh(level))
            rho, dispersion = goals[row, RHO], goals[row, DISPERSION]
            _add_grid(home_rate, away_rate, rho, dispersion, goals[row, OVERTIME], work, grid)
        if goals[row, SHARED]:
            _add_shared_goals(goals[row, SHARED], work[0], grid)
        _play_overtime(goals[row, OVERTIME], grid)
        _weigh_close_wins(goals[row, HOME_BY_ONE], goals[row, AWAY_BY_ONE], grid)
        total = 0.0
        for cell in range(len(cells)):
            total += cells[cell]
        scale(cells, 1 / total)


@kernel
def fill_normal(mean: Floats, sd: Floats, lowest: int, weights: Floats, mass: Floats) -> None:
    """Each row's normal curve on the whole numbers from `lowest` up, scaled to add to one.

    The chance of k either side of zero is first multiplied by `weights[row, k]`, if it has one.
    """
    cells = mass.shape[1]
    for row in range(len(mass)):
        own, precision = mass[row], 1 / sd[row] ** 2
        peak = min(max(round(mean[row]) - lowest, 0), cells - 1)
        # From the peak outwards, each ratio of neighbours is a constant times the last.
        shrink, off_centre = math.exp(-precision), peak + lowest - mean[row]
        fill(own, 0.0)
        own[peak] = 1.0
        for step in (1, -1):
            at, height, ratio = peak + step, 1.0, math.exp(-precision * (0.5 + step * off_centre))
            while 0 <= at < cells and height > 1e-30:
                height, ratio = height * ratio, ratio * shrink
                own[at] = height
                at += step
        for number in range(
            max(lowest, 1 - weights.shape[1]), min(lowest + cells, weights.shape[1])
        ):
            own[number - lowest] *= weights[row, abs(number)]
        total = 0.0
        for at in range(cells):
            total += own[at]
        scale(own, 1 / total)


@kernel
def expect(
    mass: Floats, matches: Ints, first_line: Ints, lines: Ints, payoffs: Floats, out: Floats
) -> None:
    """For each line of each of `matches`, the mean of its payoffs under the match's mass."""
    for row in range(len(matches)):
        for at in range(first_line[matches[row]], first_line[matches[row] + 1]):
            for which in range(0, payoffs.shape[1], 2):
                won, lost, line = 0.0, 0.0, lines[at]
                for cell in range(mass.shape[1]):
                    won += mass[row, cell] * payoffs[line, which, cell]
                    lost += mass[row, cell] * payoffs[line, which + 1, cell]
                out[at, which], out[at, which + 1] = won, lost


@leaf
def _chances(grids: Floats, payoff: Floats) -> tuple[float, float, float, float]:
    """A bet's chance, given no push, on each of four grids. Eight sums take as long as one."""
    win_a = win_b = win_c = win_d = lose_a = lose_b = lose_c = lose_d = 0.0
    for cell in range(grids.shape[1]):
        a, b, c, d = grids[0, cell], grids[1, cell], grids[2, cell], grids[3, cell]
        won, lost = payoff[0, cell], payoff[1, cell]
        win_a, lose_a = win_a + a * won, lose_a + a * lost
        win_b, lose_b = win_b + b * won, lose_b + b * lost
        win_c, lose_c = win_c + c * won, lose_c + c * lost
        win_d, lose_d = win_d + d * won, lose_d + d * lost
    return (
        win_a / (win_a + lose_a),
        win_b / (win_b + lose_b),
        win_c / (win_c + lose_c),
        win_d / (win_d + lose_d),
    )


@kernel
def imply_rates(
    targets: Floats,
    lines: Ints,
    payoffs: Floats,
    usual_log_rate: float,
    dispersion: float,
    overtime: float,
    by_one: tuple[float, float],
    out: Floats,
) -> None:
    """Fit each row's rates and rho to its prices by Gauss-Newton, under a weak prior.

    A row has several prices: `targets` holds each one's fair probability (NaN if missing) and
    `lines` its index in `payoffs`, the winning and the losing share in each cell of a grid. The
    first two prices are the home and the away win.
    """
    size, prices = round(math.sqrt(payoffs.shape[2])), targets.shape[1]
    work, cells = np.zeros((2, size)), np.zeros((4, size * size))
    grids, theta, slope, normal = (
        cells.reshape((4, size, size)),
        zeros(3),
        zeros(3),
        np.zeros((3, 3)),
    )
    centre, spread = (usual_log_rate, usual_log_rate, USUAL_RHO), (LOG_RATE_SD, LOG_RATE_SD, RHO_SD)
    for row in range(len(targets)):
        lean = 0.25 * math.log(targets[row, 0] / targets[row, 1])
        lean = lean if abs(lean) < 2 else 0.0
        theta[0], theta[1], theta[2] = usual_log_rate + lean, usual_log_rate - lean, USUAL_RHO
        for _ in range(30):
            for nudged in range(4):
                home = math.exp(theta[0] + 1e-6 * (nudged == 0))
                away = math.exp(theta[1] + 1e-6 * (nudged == 1))
                fill(cells[nudged], 0.0)
                rho, grid = theta[2] + 1e-6 * (nudged == 2), grids[nudged]
                _add_grid(home, away, rho, dispersion, overtime, work, grid)
                _play_overtime(overtime, grid)
                _weigh_close_wins(by_one[0], by_one[1], grid)
            for i in range(3):
                fill(normal[i], 0.0)
                normal[i, i] = 1 / spread[i] ** 2
                slope[i] = (centre[i] - theta[i]) * normal[i, i]
            for price in range(prices):
                if not math.isnan(targets[row, price]):
                    fitted = _chances(cells, payoffs[lines[row, price]])
                    for i in range(3):
                        pull = 1e6 * (fitted[i] - fitted[3]) / PRICE_ERROR**2
                        slope[i] += pull * (targets[row, price] - fitted[3])
                        for j in range(3):
                            normal[i, j] += pull * 1e6 * (fitted[j] - fitted[3])
            invert(normal, work[0])
            longest = 0.0
            for i in range(3):
                longest = max(longest, abs(dot(normal[i], slope)))
            for i in range(3):
                theta[i] += dot(normal[i], slope) * min(1.0, 0.7 / longest)
            if longest < 2e-3:
                break
        out[row, HOME_RATE], out[row, AWAY_RATE] = math.exp(theta[0]), math.exp(theta[1])
        out[row, RHO] = theta[2]
