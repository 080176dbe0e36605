"""The verdict on one strategy of a run: the evidence, what can veto it, and whose edge it is."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl

from fairline.evidence.credit import credit
from fairline.evidence.record import Record, as_picks
from fairline.evidence.returns import Returns
from fairline.evidence.verdict import Verdict, judge

MOST_TRIES = 10**7
WIDEST_MOVE = 0.1
"""In probability, from the bet to the close. A wider one is often a mistaken price."""
WILD_MOVES = (
    "It rests on {:,} bets whose price moved over 10 points by the close. Check those rows for "
    "swapped or shifted odds."
)
NEEDS_LATE_RESULTS = (
    "The prices have no time, and the edge goes if they were taken before the teams' last matches. "
    "If you know that they were not, set `data.decide`."
)


def count_tests(results: Record) -> int:
    """How many strategies were tried, each point of a grid being one."""
    tried = [] if results.trials is None else results.trials["strategy"].to_list()
    return len(tried) + len(set(results.config["strategies"]) - set(tried))


def has_model(results: Record, name: str) -> bool:
    """Whether anything but the price picks its bets: a model, or a rule."""
    config = results.config["strategies"][name]
    return (config["model"] or {}).get("use") != "market" or "model" in config.get("grid", {})


def with_edge(results: Record) -> set[str]:
    """The strategies whose verdict is `edge`."""
    tests = count_tests(results)
    return {
        name
        for name in results.config["strategies"]
        if claim(results, name, Returns(as_picks(results.own("chosen", name))), tests)[0].verdict
        == "edge"
    }


def claim(results: Record, name: str, returns: Returns, tests: int) -> tuple[Verdict, str | None]:
    """The verdict on a strategy's `returns`, and the source of any edge."""
    by_model = has_model(results, name)
    verdict = _judge(returns, by_model=by_model)(tests)
    if verdict.verdict != "edge":
        return verdict, None
    doubts = [*results.manifest.get("doubts", [])]
    doubts += [NEEDS_LATE_RESULTS] * (name in results.manifest.get("needs_late_results", []))
    if (steady := _steady(returns)) is not returns:
        is_firm = _judge(steady, by_model=by_model)(tests).verdict == "edge"
        doubts = doubts if is_firm else [WILD_MOVES.format(len(returns) - len(steady)), *doubts]
    if doubts:
        return Verdict("inconclusive", f"No edge is claimed on doubtful data. {doubts[0]}"), None
    picker = "rule" if results.config["strategies"][name].get("rule") else "model"
    source, told = credit(
        returns, results.own("price_bets", name), tests, picker if by_model else None
    )
    return replace(verdict, reason=verdict.reason + told), source


def most_tries(results: Record, name: str, returns: Returns, tests: int) -> int:
    """For a strategy with an edge: among how many tried its verdict would still be `edge`."""
    judges = [_judge(own, by_model=has_model(results, name)) for own in (returns, _steady(returns))]
    tries = range(tests, MOST_TRIES)
    lost_at = bisect(tries, False, key=lambda n: any(one(n).verdict != "edge" for one in judges))
    return tests + lost_at - 1


def _steady(returns: Returns) -> Returns:
    moved = (pl.col("clv") - pl.col("price_edge")).abs() / pl.col("odds") > WIDEST_MOVE
    steady = returns.bets.filter(~moved.fill_null(False))
    return returns if len(steady) == len(returns) else Returns(steady)


def _judge(returns: Returns, *, by_model: bool) -> Callable[[int], Verdict]:
    """The verdict on the evidence alone, for any number of strategies tried."""
    books = returns.closing_books()
    against_price = (returns.column("price_edge") < 0).sum() / max(len(returns), 1)
    return partial(
        judge,
        returns.flat_roi(),
        returns.clv(),
        second_clv=returns.second_clv(),
        closing_book=max(books, key=books.__getitem__, default=None),
        against_price=against_price * by_model,
    )
