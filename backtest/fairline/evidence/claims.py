"""The verdict on one strategy of a run: the evidence, what can veto it, and whose edge it is."""

from dataclasses import replace

import polars as pl

from fairline.evidence.credit import credit
from fairline.evidence.record import Record
from fairline.evidence.returns import Returns
from fairline.evidence.verdict import Verdict, judge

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
    config = results.config["strategies"][name]
    return config["model"].get("use") != "market" or "model" in config.get("grid", {})


def with_edge(results: Record) -> set[str]:
    """The strategies whose verdict is `edge`."""
    tests = count_tests(results)
    return {
        name
        for name in results.config["strategies"]
        if claim(results, name, Returns(results.own("chosen", name)), tests)[0].verdict == "edge"
    }


def claim(results: Record, name: str, returns: Returns, tests: int) -> tuple[Verdict, str | None]:
    """The verdict on a strategy's `returns`, and the source of any edge."""
    by_model = has_model(results, name)
    verdict = _judged(returns, tests, by_model=by_model)
    if verdict.verdict != "edge":
        return verdict, None
    doubts = [*results.manifest.get("doubts", [])]
    doubts += [NEEDS_LATE_RESULTS] * (name in results.manifest.get("needs_late_results", []))
    moved = (pl.col("clv") - pl.col("price_edge")).abs() / pl.col("odds") > WIDEST_MOVE
    if len(steady := returns.bets.filter(~moved.fill_null(False))) < len(returns):
        is_firm = _judged(Returns(steady), tests, by_model=by_model).verdict == "edge"
        doubts = doubts if is_firm else [WILD_MOVES.format(len(returns) - len(steady)), *doubts]
    if doubts:
        return Verdict("inconclusive", f"No edge is claimed on doubtful data. {doubts[0]}"), None
    source, told = credit(returns, results.own("price_bets", name), tests, has_model=by_model)
    return replace(verdict, reason=verdict.reason + told), source


def _judged(returns: Returns, tests: int, *, by_model: bool) -> Verdict:
    books = returns.closing_books()
    against_price = (returns.column("price_edge") < 0).sum() / max(len(returns), 1)
    return judge(
        returns.flat_roi(),
        returns.clv(),
        tests,
        returns.second_clv(),
        max(books, key=books.__getitem__, default=None),
        against_price * by_model,
    )
