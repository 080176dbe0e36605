"""The verdict on a strategy or portfolio: the evidence, what can veto it, and whose edge it is."""

import math
from bisect import bisect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from fairline.evidence.credit import credit
from fairline.evidence.inference import weekly_mean
from fairline.evidence.portfolio import counted_once
from fairline.evidence.record import PORTFOLIO, Record, as_picks
from fairline.evidence.returns import Returns
from fairline.evidence.verdict import CONFLICT, FEWEST_BETS, LEAST_COVERAGE, Verdict, judge

MOST_TRIES = 10**7
MOST_CHOICES = 10**300
"""Any more would not fit in a float."""
WIDEST_MOVE = 0.1
"""In probability, from the bet to the close. A wider one is often a mistaken price."""
DOUBTFUL = "No edge is claimed on doubtful data."
STAKED_ELSEWHERE = (
    "Its bets show an edge at level stakes, but not at the stakes that it placed. See what each "
    "strategy adds, and which of them has the money."
)
WILD_MOVES = (
    "It rests on {:,} bets whose price moved over 10 points by the close. Check those rows for "
    "swapped or shifted odds."
)
PLAUSIBLE_GAIN = 0.15
"""Beyond what the prices expected, in deviations of one bet. At evens that is a return of 15%."""
TOO_GOOD = (
    "Its bets return far more than the prices expected, beyond any known edge. Was all that picked "
    "them really known before the bet?"
)
NEEDS_LATE_RESULTS = (
    "The prices have no time, and the edge goes if they were taken before the teams' last matches. "
    "If you know that they were not, set `data.decide`."
)


def count_tests(results: Record) -> int:
    """How many strategies were tried, each point of a grid being one, and a portfolio another."""
    tried = [] if results.trials is None else results.trials["strategy"].to_list()
    plain = set(results.config["strategies"]) - set(tried)
    return len(tried) + len(plain) + (results.portfolio_bets is not None)


def has_model(results: Record, name: str) -> bool:
    """Whether anything but the price picks its bets: a model, or a rule."""
    config = results.config["strategies"][name]
    grid = config.get("grid", {})
    # A `where` can pick by anything, a model's forecast included.
    is_filtered = "where" in str(grid) or bool((config.get("staking") or {}).get("where"))
    return (config["model"] or {}).get("use") != "market" or "model" in grid or is_filtered


def is_too_good(returns: Returns) -> bool:
    expected = np.where(np.isnan(returns.closing), returns.column("price_edge"), returns.closing)
    odds, is_lay = returns.column("odds"), (returns.bets["side"] == "lay").to_numpy()
    deviation = (odds - 1) ** np.where(is_lay, -0.5, 0.5)
    gain = (returns.level - np.nan_to_num(expected)) / deviation
    return (
        len(returns) >= FEWEST_BETS
        and weekly_mean(returns.week, gain - PLAUSIBLE_GAIN).above_zero()
    )


def with_edge(results: Record) -> set[str]:
    """The strategies, and any portfolio, whose verdict is `edge`."""
    tests = count_tests(results)
    verdicts = {
        name: claim(results, name, Returns(as_picks(results.own("chosen", name))), tests)[0]
        for name in results.config["strategies"]
    }
    if results.portfolio_bets is not None:
        returns = counted_once(results)
        verdicts[PORTFOLIO] = portfolio_claim(results, returns, verdicts, tests)[0]
    return {name for name, own in verdicts.items() if own.verdict == "edge"}


def claim(results: Record, name: str, returns: Returns, tests: int) -> tuple[Verdict, str | None]:
    """The verdict on a strategy's `returns`, and the source of any edge."""
    verdict = vetted(results, name, returns, tests)
    if verdict.verdict != "edge":
        return verdict, None
    model = results.config["strategies"][name]["model"]
    picker = "model" if model and model.get("use") != "market" else "rule"
    picker = "model" if "model" in results.config["strategies"][name].get("grid", {}) else picker
    picker = "bettor" if "bettor" in results.config["strategies"][name] else picker
    source, told = credit(
        returns,
        results.own("price_bets", name),
        tests,
        picker if has_model(results, name) else None,
    )
    # A bettor's opinion is a model, though we cannot see it.
    return replace(verdict, reason=verdict.reason + told), "model" if source == "bettor" else source


def portfolio_claim(
    results: Record, returns: Returns, verdicts: Mapping[str, Verdict], tests: int
) -> tuple[Verdict, str | None]:
    """The same for the portfolio, given each strategy's verdict alone.

    Pooling must not wash out a fault: what casts doubt on a member casts it on the whole.
    """
    members = {name: verdicts[name] for name in results.config[PORTFOLIO]["strategies"]}
    # The luckiest few of many strategies pool to a far clearer "edge" than any of them has.
    choices = min(math.comb(len(verdicts), len(members)), MOST_CHOICES)
    verdict = vetted(results, PORTFOLIO, returns, max(tests, choices))
    if choices > tests and f"{choices:,} strategies" in verdict.reason:
        why = f" Each way to choose {len(members)} of the {len(verdicts)} strategies is a try."
        verdict = replace(verdict, reason=verdict.reason + why)
    if verdict.verdict != "edge":
        return verdict, None
    for name, own in members.items():
        if own.reason.startswith((DOUBTFUL, CONFLICT)):
            return Verdict("inconclusive", f"It inherits the doubt on {name}. {own.reason}"), None
    if not _stakes_follow_the_edge(results, returns):
        return Verdict("inconclusive", STAKED_ELSEWHERE), None
    betting = set(returns.bets["strategy"].unique())
    pickers = [name for name in members if name in betting and has_model(results, name)]
    is_picked = pl.col("strategy").cast(pl.String).is_in(pickers)
    picked = Returns(returns.bets.filter(is_picked))
    by_rules = all(results.config["strategies"][name].get("rule") for name in pickers)
    source, told = credit(
        picked if pickers else returns,
        None if results.price_bets is None else results.price_bets.filter(is_picked),
        tests,
        ("rule" if by_rules else "model") if pickers else None,
    )
    if losers := [name for name, own in members.items() if own.verdict == "no_edge"]:
        told += f" It carries what has no edge alone: {', '.join(losers)}."
    return replace(verdict, reason=verdict.reason + told), source


def _stakes_follow_the_edge(results: Record, returns: Returns) -> bool:
    """Level stakes count a member by its number of bets, however little money it is given."""
    placed = Returns(results.portfolio_chosen.filter(pl.col("risked") > 0))
    if len({*returns.bets["strategy"].unique(), *placed.bets["strategy"].unique()}) == 1:
        return True
    roi, clv = placed.roi(), weekly_mean(placed.week, placed.closing, placed.risked)
    covered = placed.risked[~np.isnan(placed.closing)].sum() >= LEAST_COVERAGE * placed.risked.sum()
    return roi.above_zero() or bool(covered and clv.above_zero() and not roi.below(0))


def vetted(results: Record, name: str, returns: Returns, tests: int) -> Verdict:
    """The verdict on the evidence, unless it is an `edge` on data that cannot bear one."""
    account = results.manifest.get("account", {})
    if withheld := account.get("withheld", {}).get(name):
        return Verdict("inconclusive", withheld)
    verdict = _judge(results, returns)(tests)
    if verdict.verdict != "edge":
        return verdict
    doubts = [*results.manifest.get("doubts", [])]
    doubts += filter(None, [account.get("doubts", {}).get(name)])
    doubts += [NEEDS_LATE_RESULTS] * (name in results.manifest.get("needs_late_results", []))
    doubts += [TOO_GOOD] * (not results.manifest["simulated"] and is_too_good(returns))
    if (steady := _steady(returns)) is not returns:
        is_firm = _judge(results, steady)(tests).verdict == "edge"
        doubts = doubts if is_firm else [WILD_MOVES.format(len(returns) - len(steady)), *doubts]
    return Verdict("inconclusive", f"{DOUBTFUL} {doubts[0]}") if doubts else verdict


def most_tries(results: Record, returns: Returns, tests: int) -> int:
    """For a strategy with an edge: among how many tried its verdict would still be `edge`."""
    judges = [_judge(results, own) for own in (returns, _steady(returns))]
    tries = range(tests, MOST_TRIES)
    lost_at = bisect(tries, False, key=lambda n: any(one(n).verdict != "edge" for one in judges))
    return tests + lost_at - 1


def _steady(returns: Returns) -> Returns:
    moved = (pl.col("clv") - pl.col("price_edge")).abs() / pl.col("odds") > WIDEST_MOVE
    steady = returns.bets.filter(~moved.fill_null(False))
    return returns if len(steady) == len(returns) else Returns(steady)


def _judge(results: Record, returns: Returns) -> Callable[[int], Verdict]:
    """The verdict on the evidence alone, for any number of strategies tried."""
    books = returns.closing_books()
    names = returns.bets["strategy"].cast(pl.String)
    by_model = names.is_in([name for name in names.unique() if has_model(results, name)]).to_numpy()
    against_price = (by_model & (returns.column("price_edge") < 0)).sum() / max(len(returns), 1)
    return partial(
        judge,
        returns.flat_roi(),
        returns.clv(),
        second_clv=returns.second_clv(),
        closing_book=max(books, key=books.__getitem__, default=None),
        against_price=against_price,
    )
