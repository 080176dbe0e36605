"""Which rows are one match."""

from dataclasses import dataclass

import polars as pl

from fairline.data.problems import FILE, LINE, ROW, Log, teams
from fairline.data.quotes import QuoteTables, selections_in
from fairline.data.reading.pairing import OWNER, SAME_START, paired, with_starts_of
from fairline.data.reading.sides import turn_quotes
from fairline.data.reading.tables import IS_FIXTURE
from fairline.markets.sports import Sport

PLAYED = pl.col("home_score").is_not_null()
BRIEF = (
    *(ROW, FILE, LINE, IS_FIXTURE, "pool", "home", "away", "home_score", "away_score"),
    *("kickoff", "_started", "_day", "_timed", "_id", "_void"),
)
COPY = (ROW, OWNER, "_turned", "kickoff", "_started", "_timed")
RESULT = ("pool", "_one", "_other", "_one_scored", "_other_scored")
FURTHEST_ZONES = pl.duration(hours=14)


@dataclass(frozen=True)
class Duplicates:
    sport: Sport
    zone: str
    log: Log
    within_a_file: bool
    """Whether one file's rows a day apart can be one match."""

    def merged(self, rows: pl.DataFrame, quotes: QuoteTables) -> pl.DataFrame:
        """One row for each match. Its copies' prices are moved to it, in `quotes` itself."""
        brief = _near_a_meeting(rows.select(BRIEF))
        for step in (self._without_results, self._with_equal_scores, self._on_one_day):
            if brief.is_empty():
                break
            gone = step(brief, quotes)
            if gone.height:
                rows, brief = (
                    one.join(gone, ROW, "anti", maintain_order="left") for one in (rows, brief)
                )
                copies = gone.drop_nulls(OWNER)
                rows = with_starts_of(rows, copies)
                _move_quotes(quotes, copies)
        return rows

    def _without_results(self, rows: pl.DataFrame, _: QuoteTables) -> pl.DataFrame:
        """Rows of prices alone, for a match that has its result in another row."""
        waiting = rows.filter(~PLAYED, ~pl.col("_void"), ~pl.col(IS_FIXTURE))
        played = rows.filter(PLAYED)
        same_minute = pl.col("_timed") & (pl.col("_gap") == pl.duration(seconds=0))
        other_way = pl.col("_turned") & (pl.col("_day") == pl.col("_day_theirs"))
        can_be = (pl.col(FILE) != pl.col(f"{FILE}_theirs")) | same_minute | other_way
        copies = paired(
            waiting,
            played,
            self.log,
            zone=self.zone,
            within=SAME_START,
            series=self.sport.series,
            where=can_be,
        )
        self.log.add(copies, "notice", "match in two rows, one without its result", teams())
        return copies.select(COPY)

    def _on_one_day(self, rows: pl.DataFrame, quotes: QuoteTables) -> pl.DataFrame:
        """A pair's rows on one day in one file are separate matches if their kick-off, score or id
        differs. The nth of them is the same match as the nth in another file."""
        pairing, log = ["pool", "_day", "home", "away"], self.log
        again = rows.filter(pl.struct(pairing).is_duplicated())
        again = again.join(_price_counts(quotes, again[ROW]), on=ROW, how="left")
        order, origin = ["kickoff", "_id", "home_score", "away_score"], [*pairing, FILE, IS_FIXTURE]
        most_prices = [False] * 4 + [True, True, False]
        again = again.sort(*order, "_prices", "_sum", LINE, descending=most_prices, nulls_last=True)
        is_repeat = ~pl.struct(*origin, *order).is_first_distinct()
        repeats = again.filter(is_repeat).with_columns(pl.lit(None, pl.UInt32).alias(OWNER))
        log.add(repeats, "notice", "repeated row", teams())
        again = again.filter(~is_repeat).with_columns(_nth=pl.int_range(pl.len()).over(origin))

        best_first = [PLAYED, pl.col(IS_FIXTURE), pl.col("_prices").fill_null(0), pl.col("_timed")]
        again = again.sort(*best_first, FILE, descending=True, maintain_order=True)
        match = [*pairing, "_nth"]
        first = (
            pl.struct(ROW, FILE, LINE, IS_FIXTURE, "home_score", "away_score").first().over(match)
        )
        again = again.with_columns(_kept=first, _spare=~pl.struct(match).is_first_distinct())
        again = again.with_columns(_is_doubleheader=pl.max("_nth").over(pairing) > 0)
        second = again.filter(pl.col("_nth") > 0, ~pl.col("_spare"))
        log.add(second, "notice", "two matches of one pair in a day", teams())
        kept = pl.col("_kept").struct
        detail = pl.format("{}: using {}, line {}", teams(), kept[FILE], kept[LINE])
        differs = pl.any_horizontal(kept[name] != pl.col(name) for name in order[2:])
        spare = again.filter("_spare")
        alike = log.drop(spare, pl.col(IS_FIXTURE), "notice", "fixture already played", detail)
        alike = log.drop(alike, differs, "match", "two files differ on the score", detail)
        log.add(alike.filter(PLAYED | ~kept[IS_FIXTURE]), "notice", "match in two files", detail)
        # Without a score, nothing says which of two games a row's prices are for.
        givers = alike.filter(~kept[IS_FIXTURE], PLAYED | ~pl.col("_is_doubleheader"))
        gives_prices = pl.col(ROW).is_in(givers[ROW].implode())
        spare = spare.with_columns(pl.when(gives_prices).then(kept[ROW]).alias(OWNER))
        return pl.concat(one.with_columns(_turned=False).select(COPY) for one in (repeats, spare))

    def _with_equal_scores(self, rows: pl.DataFrame, quotes: QuoteTables) -> pl.DataFrame:
        """One result given twice: with the sides swapped, a day apart, or under two ids."""
        rows = _by_score(rows.filter(PLAYED).sort("kickoff", "home"))
        days = pl.col("_day").cast(pl.Int32)
        third_meeting = pl.any_horizontal(
            (days.shift(ahead) - days.shift(ahead + 2)).over("pool", "_one", "_other") <= 7
            for ahead in (0, -1)
        )
        rows = rows.with_columns(_in_series=third_meeting.fill_null(False))
        rows = rows.filter(pl.struct(RESULT).is_duplicated())
        rows = rows.join(_price_counts(quotes, rows[ROW]), on=ROW, how="left")
        rows = rows.sort(*RESULT, "kickoff", "home", "_id", FILE)

        def changes(name: str) -> pl.Expr:
            return pl.col(name).ne_missing(pl.col(name).shift())

        both_timed, gap = pl.col("_timed") & pl.col("_timed").shift(), pl.col("kickoff").diff()
        # A score in points hardly ever comes up twice by chance.
        cannot_recur = not self.sport.series or self.sport.scoring == "points"
        is_dated = pl.col("_started") == pl.col("kickoff")
        has_prices = pl.col("_prices").is_not_null() & pl.col("_prices").shift().is_not_null()
        same_prices = has_prices & (pl.col("_sum") == pl.col("_sum").shift())
        # Within one file, a row with no price to bet twice is too little to go by.
        is_suspect = (same_prices if self.sport.series else has_prices) & cannot_recur
        by_id = pl.when(both_timed).then(~changes("kickoff")).otherwise(is_dated & is_suspect)
        by_sides = changes("home") & (~both_timed | (gap <= SAME_START) | cannot_recur)
        by_sides &= changes(FILE) | has_prices | both_timed
        in_two_files = changes(FILE) & (~both_timed | (gap <= FURTHEST_ZONES) | cannot_recur)
        in_one_file = is_suspect & ~pl.col("_in_series") & self.within_a_file
        if self.sport.scoring != "points":
            in_one_file &= ~changes("home") & (self.sport.scoring == "goals")
        shares_day = pl.struct(*RESULT, "_day").is_duplicated()
        in_both_on_one_day = shares_day | shares_day.shift()
        reason = (
            pl.when(pl.any_horizontal(map(changes, RESULT)))
            .then(None)
            .when(days.diff() == 0, by_sides)
            .then(pl.lit("one match, with its sides swapped"))
            .when(days.diff() == 0, by_id, changes("_id"), ~changes(FILE))
            .then(pl.lit("one match under two ids"))
            .when(days.diff() == 1, in_two_files | in_one_file, ~in_both_on_one_day)
            .then(pl.lit("one match, dated a day apart"))
        )
        rows = rows.with_columns(_reason=reason)
        original = pl.when(pl.col("_reason").is_null()).then(pl.col(ROW, "home")).forward_fill()
        rows = rows.with_columns(original.name.suffix("_first")).drop_nulls("_reason")
        for (name,), own in rows.group_by("_reason"):
            self.log.add(own, "notice", str(name), teams())
        turned = pl.col("home") != pl.col("home_first")
        return rows.rename({f"{ROW}_first": OWNER}).with_columns(_turned=turned).select(COPY)


def _by_score(rows: pl.DataFrame) -> pl.DataFrame:
    """With the columns of `RESULT`, which do not depend on who is at home."""
    in_order = pl.col("home") < pl.col("away")
    return rows.with_columns(
        _one=pl.min_horizontal("home", "away"),
        _other=pl.max_horizontal("home", "away"),
        _one_scored=pl.when(in_order).then("home_score").otherwise("away_score"),
        _other_scored=pl.when(in_order).then("away_score").otherwise("home_score"),
    )


def _near_a_meeting(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows whose two teams have another row within a week. Most leagues have none."""
    home, away = pl.col("home").hash(), pl.col("away").hash()
    numbered = rows.select("_day", _pair=home ^ away).with_row_index().sort("_pair", "_day")
    follows = (pl.col("_pair") == pl.col("_pair").shift()) & (
        pl.col("_day").diff().dt.total_days() <= 7
    )
    return rows[numbered.filter(follows | follows.shift(-1))["index"].sort()]


def _price_counts(quotes: QuoteTables, rows: pl.Series) -> pl.DataFrame:
    """How many quotes each row has, and a sum of odds that breaks ties whatever the row order."""
    parts = [pl.DataFrame(schema={ROW: pl.UInt32, "odds": pl.Float64})]
    for table in quotes.values() if len(rows) else ():
        odds = pl.sum_horizontal(pl.col("line").abs(), pl.col(selections_in(table)).fill_nan(0.0))
        parts.append(table.filter(pl.col(ROW).is_in(rows.implode())).select(ROW, odds=odds))
    return pl.concat(parts).group_by(ROW).agg(_prices=pl.len(), _sum=pl.col("odds").sort().sum())


def _move_quotes(quotes: QuoteTables, copies: pl.DataFrame) -> None:
    """A match takes its copies' timed prices, and others only from books that it lacks."""
    turn_quotes(quotes, copies.filter("_turned")[ROW])
    moves = copies.select(ROW, OWNER).with_row_index("_rank", 1)
    for key, table in quotes.items():
        involved = table[ROW].is_in(pl.concat([moves[ROW], moves[OWNER]]).implode())
        own = table.filter(involved).join(moves, ROW, "left", maintain_order="left")
        own = own.with_columns(pl.coalesce(OWNER, ROW).alias(ROW), pl.col("_rank").fill_null(0))
        kept = pl.col("_rank") == pl.min("_rank").over(ROW, "book", "lay", "closing")
        if "quoted_at" in table.columns:
            kept |= pl.col("quoted_at").is_not_null()
        quotes[key] = pl.concat([table.filter(~involved), own.filter(kept).select(table.columns)])
