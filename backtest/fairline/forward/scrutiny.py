"""What could make real bets look better than they were, and whether an edge survives it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from fairline.data.matches import Matches
from fairline.data.problems import FILE, LINE, Log
from fairline.data.quotes import HOUR, MarketKey, selections_in
from fairline.evidence.claims import count_tests, vetted, with_edge
from fairline.evidence.record import Record, as_picks
from fairline.evidence.returns import Returns
from fairline.forward.judging import ORIGIN, SELECTION
from fairline.forward.matching import NO_RESULT, UNKNOWN_TEAM, start_is_known
from fairline.forward.reading import left_out
from fairline.markets.kinds import quoted_line
from fairline.support.arrays import NEVER

MOST_SUSPECT = 0.05
"""The share of a strategy's bets that may be left out, or at prices that no book offered."""
ROUNDING = 0.01
"""How far a price may beat the data's best, as by a change of format."""
MOST_HINTS = 8

LATE = "placed after kick-off"
UNOFFERED = "a price that no book in the data offered"
UNCHECKED = "a price that the data has nothing to check against"
REPEATED = "the same bet as an earlier row"
MISREPORTED = "the claimed result disagrees with the score"
CLAIMS = {
    "win": ("win", "won", "w", "winner", "true", "yes", "y", "half win", "half won", "hw"),
    "loss": (
        "loss",
        "lost",
        "lose",
        "l",
        "loser",
        "false",
        "no",
        "n",
        "half loss",
        "half lost",
        "hl",
    ),
    "push": ("push", "p", "void", "voided", "v", "refund", "refunded", "cancelled", "canceled"),
}


def without_late(bets: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """With a reason for each bet that was certainly placed once its match had started."""
    table = matches.table
    latest_start = table.select(pl.when(start_is_known()).then("kickoff").otherwise("known_at"))
    started = pl.lit(latest_start.to_series().gather(bets["match"]))
    hint = pl.format(
        "Placed {}, and it had started by {} UTC.",
        *(time.dt.to_string("%F %R") for time in (pl.col("placed_at"), started)),
    )
    return bets.with_columns(left_out(pl.col("placed_at") >= started, LATE, hint))


@dataclass(frozen=True, eq=False)
class Scrutiny:
    bets: pl.DataFrame
    """The settled bets, with a column for each fault."""
    unjudged: pl.DataFrame
    """The rows that have a `reason`."""
    harmless: frozenset[str]
    """The reasons, beside having no result yet, that cannot hide a loser."""

    @classmethod
    def of(
        cls,
        settled: pl.DataFrame,
        unjudged: pl.DataFrame,
        matches: Matches,
        harmless: frozenset[str] = frozenset(),
    ) -> "Scrutiny":
        bets = _with_best_prices(settled, matches)
        odds, best, is_lay = pl.col("odds"), pl.col("best"), pl.col("side") == "lay"
        beats_best = pl.when(is_lay).then(best / odds).otherwise(odds / best) - 1
        # The best of many books' prices is about the fair one, which so stands in for it.
        beats_fair = pl.min_horizontal("clv", "price_edge")
        excess = pl.when("is_planned").then(0.0).otherwise(pl.coalesce(beats_best, beats_fair))
        same = pl.struct("strategy", *SELECTION, "book", "odds", "risked", "placed_at", "saved")
        bets = bets.with_columns(
            unoffered=(excess > ROUNDING).fill_null(False),
            unchecked=excess.is_null() & (pl.col("outcome") != "void"),
            repeated=~same.is_first_distinct(),
            misreported=_misreported(bets, matches),
        )
        return cls(bets, unjudged, harmless)

    @property
    def settled(self) -> pl.DataFrame:
        """As `Record.bets`."""
        faults = ("best", "unoffered", "unchecked", "repeated", "misreported")
        return self.bets.drop(*ORIGIN, *faults, strict=False)

    def report(self, log: Log) -> None:
        """Every row that was left out or is suspect, with its file and line."""
        told = pl.concat_str(pl.col("typed") + ".", "hint", separator=" ", ignore_nulls=True)
        for (reason,), rows in self.unjudged.group_by("reason"):
            log.add(rows, "row", f"bet not judged: {reason}", told)
        best = pl.format("The best is {}.", pl.col("best").round(3)).fill_null(
            "It beats the fair price."
        )
        claimed = pl.coalesce("result", pl.col("claimed_profit").cast(pl.String))
        truth = pl.format("{}: claimed {}, settled as {}.", "typed", claimed, "outcome")
        log.add(
            self.bets.filter("unoffered"), "price", UNOFFERED, pl.format("{}. {}", "typed", best)
        )
        log.add(self.bets.filter("unchecked"), "price", UNCHECKED, pl.col("typed"))
        log.add(self.bets.filter("repeated"), "notice", REPEATED, pl.col("typed"))
        log.add(self.bets.filter("misreported"), "value", MISREPORTED, truth)

    def notes(self) -> Iterator[str]:
        if self.unjudged.height:
            total = self.unjudged.height + self.bets.height
            yield f"{self.unjudged.height:,} of {total:,} bets are not judged. {why(self.unjudged)}"
        for fault, told in (
            ("unoffered", "at a price that no book in the data offered, which is kept"),
            ("unchecked", "at a price that the data cannot check"),
            ("repeated", "that repeat an earlier row, and are counted again in the money"),
            ("misreported", "whose claimed result disagrees with the score, which is used"),
        ):
            if count := self.bets[fault].sum():
                yield f"Bets {told}: {count:,}."

    def findings(self, results: Record, planned: pl.DataFrame | None = None) -> dict[str, Any]:
        """For `manifest["account"]`. `planned` is what edited slips first had."""
        return {"withheld": self._withheld(), "doubts": self._doubts(results, planned)}

    def _withheld(self) -> dict[str, str]:
        """The strategies, and any portfolio, that get no verdict, and why."""
        judged = _counts(self.bets)
        return {
            name: f"There is no verdict: {count:,} of {total:,} bets could not be judged, and the "
            "rest may be a flattering sample."
            for name, count in self._missing().items()
            if count > MOST_SUSPECT * (total := count + judged.get(name, 0))
        }

    def _doubts(self, results: Record, planned: pl.DataFrame | None) -> dict[str, str]:
        """Those whose `edge` rests on suspect bets, and why."""
        tests, missing = count_tests(results), self._missing()

        def has_edge(name: str, bets: pl.DataFrame) -> bool:
            return vetted(results, name, Returns(as_picks(bets)), tests).verdict == "edge"

        def doubts(name: str) -> Iterator[str]:
            own = _held_by(self.bets, name)
            for fault, told in (("unoffered", UNOFFERED), ("misreported", MISREPORTED)):
                if own[fault].sum() > MOST_SUSPECT * own.height:
                    yield f"In {own[fault].sum():,} of {own.height:,} bets: {told}."
            for bets, told in _sterner_readings(own, missing.get(name, 0)):
                if not has_edge(name, bets):
                    yield told
            if planned is not None and not has_edge(name, _held_by(planned, name)):
                yield "The bets as predicted have no edge, and a slip can be edited in hindsight."

        first = {name: next(doubts(name), None) for name in sorted(with_edge(results))}
        return {name: told for name, told in first.items() if told}

    def _missing(self) -> dict[str, int]:
        return _counts(self.unjudged.filter(~pl.col("reason").is_in([NO_RESULT, *self.harmless])))


def _held_by(bets: pl.DataFrame, name: str) -> pl.DataFrame:
    return bets.filter((pl.col("strategy") == name) | (pl.col("account") == name))


def _counts(bets: pl.DataFrame) -> dict[str, int]:
    """By strategy, and for any portfolio."""
    holders = "account", "strategy"
    return {
        name: count for own in holders for name, count in bets[own].value_counts().sort(own).rows()
    }


def why(unjudged: pl.DataFrame) -> str:
    """How many rows were left out for each reason, and the commonest names to mend."""
    reasons = unjudged["reason"].value_counts().sort("count", "reason", descending=[True, False])
    hints = unjudged.filter(reason=UNKNOWN_TEAM)["hint"].drop_nulls().value_counts()
    hints = hints.sort("count", "hint", descending=[True, False]).head(MOST_HINTS)
    counted = "; ".join(f"{reason}: {count:,}" for reason, count in reasons.rows())
    return " ".join([f"{counted[:1].upper()}{counted[1:]}.", *hints["hint"]])


def _sterner_readings(bets: pl.DataFrame, missing: int) -> Iterator[tuple[pl.DataFrame, str]]:
    """One strategy's bets with each fault in turn put right too, and what to say if that tells."""
    sound = bets.filter(~pl.col("unoffered") & ~pl.col("unchecked"))
    if count := bets.height - sound.height:
        yield sound, f"It rests on {count:,} bets at prices that the data does not show."
    once = sound.sort("decided_at", FILE, LINE).unique(SELECTION, keep="first", maintain_order=True)
    if count := sound.height - once.height:
        yield once, f"It rests on {count:,} bets that repeat another on the same selection."
    if missing and once.height:
        losers = once[[at * once.height // missing for at in range(missing)]].with_columns(
            pl.lit(None, pl.Float64).alias("clv"), flat_profit=-1.0, won=0.0, lost=1.0, share=1.0
        )
        told = f"It goes if the {missing:,} bets that could not be judged were lost."
        yield pl.concat([once, losers], how="vertical_relaxed"), told


def _with_best_prices(bets: pl.DataFrame, matches: Matches) -> pl.DataFrame:
    """With `best`: the best price at any book, of those not long gone when the bet was placed."""
    is_lay = pl.col("side") == "lay"
    sought = bets.with_row_index("_bet").select(
        *("_bet", "match", "statistic", "market", "selection"),
        line=quoted_line() + 0.0,
        lay=is_lay,
        until=(pl.col("placed_at").to_physical() - HOUR).fill_null(0),
    )
    found = [pl.DataFrame(schema={"_bet": pl.UInt32, "best": pl.Float64})]
    on = ["match", "line", "lay"]
    for (market, statistic, selection), own in sought.group_by("market", "statistic", "selection"):
        quotes = matches.quote_tables.get(MarketKey(market, statistic))
        if quotes is None or selection not in selections_in(quotes):
            continue
        odds = pl.col(selection)
        worth = (
            quotes.filter(pl.col("match").is_in(own["match"].implode()), odds.is_not_null())
            .group_by(*on, pl.col("until").to_physical().fill_null(NEVER))
            .agg(best=pl.when("lay").then(-odds).otherwise(odds).max())
            .sort("until")
        )
        if matches.timing == "timestamped":
            worth = worth.with_columns(pl.col("best").cum_max(reverse=True).over(on))
            own = own.sort("until").join_asof(
                worth, on="until", by=on, strategy="forward", check_sortedness=False
            )
        else:
            own = own.join(worth.group_by(on).agg(pl.max("best")), on)
        found.append(own.select("_bet", pl.col("best").abs()))
    best = sought.select("_bet").join(pl.concat(found), "_bet", "left", maintain_order="left")
    return bets.with_columns(best["best"])


def _misreported(bets: pl.DataFrame, matches: Matches) -> pl.Expr:
    """By a word for the result, the score, or the profit, if it has the wrong sign or is
    overstated."""
    signs = {
        word: {"win": 1, "loss": -1}.get(own, 0) for own, words in CLAIMS.items() for word in words
    }
    words = pl.col("result").str.to_lowercase().str.replace_all(r"[\s_-]+", " ")
    by_profit = pl.when(pl.col("claimed_profit") != 0).then(pl.col("claimed_profit").sign())
    claimed = pl.coalesce(words.replace_strict(signs, default=None), by_profit)
    score = matches.table.select("home_score", "away_score")[bets["match"]]
    stated = pl.col("result").str.extract_groups(r"^(\d+)\s*[-:]\s*(\d+)$").struct
    home, away = (stated[at].cast(pl.Float64) for at in (0, 1))
    # Either way round, since a log may name the visitors first.
    other_score = (home + away != score["home_score"] + score["away_score"]) | (
        (home - away).abs() != (score["home_score"] - score["away_score"]).abs()
    )
    other_result = claimed != (pl.col("won") - pl.col("lost")).sign()
    # Some slack is left for commission and rounding.
    slack = 0.1 * pl.col("profit").abs() + 0.01 * pl.col("risked")
    other_result |= pl.col("claimed_profit") > pl.col("profit") + slack
    return (other_result | (other_score & (pl.col("statistic") == "score"))).fill_null(False)
