"""Which rows are one match."""

from dataclasses import dataclass

import polars as pl

from fairline.data.cleaning.overtime import REGULATION
from fairline.data.problems import FILE, LINE, ROW, Log, teams
from fairline.data.quotes import QuoteTables, selections_in
from fairline.data.reading.pairing import NO_MATCH, OWNER, SAME_START, paired, with_starts_of
from fairline.data.reading.sides import turn_quotes, turned_rows
from fairline.data.reading.tables import IS_FIXTURE
from fairline.markets.sports import Sport

PLAYED = pl.col("home_score").is_not_null()
BRIEF = (
    *(ROW, FILE, LINE, IS_FIXTURE, "pool", "home", "away", "home_score", "away_score"),
    *("kickoff", "_started", "_day", "_timed", "_id", "_void", "_overtime"),
)
COPY = (ROW, OWNER, "_turned", "_gives_prices", "kickoff", "_started", "_timed")
"""A row that goes. Its `OWNER` is null if nothing says which match it is."""
ENDINGS = ("_void", "_overtime", "_shootout")
PAIRING = ("pool", "_day", "home", "away")
MEETING = ("pool", "_day", "_one", "_other")
TELLS_APART = ("kickoff", "_id", "home_score", "away_score")
RESULT = ("pool", "_one", "_other", "_one_scored", "_other_scored")
FURTHEST_ZONES = pl.duration(hours=14)

# Of a row and the one above it.
BOTH_TIMED = pl.col("_timed") & pl.col("_timed").shift()
BOTH_PRICED = pl.col("_prices").is_not_null() & pl.col("_prices").shift().is_not_null()
SAME_PRICES = BOTH_PRICED & (pl.col("_sum") == pl.col("_sum").shift())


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
        for step in (
            self._placeholders,
            self._void_the_other_way_round,
            self._without_results,
            self._with_equal_scores,
            self._repeated,
            self._on_one_day,
            self._fixtures_listed_twice,
        ):
            if brief.is_empty():
                break
            gone = step(brief, quotes)
            if gone.height:
                rows = _with_endings_of(rows, gone.drop_nulls(OWNER))
                givers = gone.filter("_gives_prices")
                rows = with_starts_of(rows.join(gone, ROW, "anti", maintain_order="left"), givers)
                _move_quotes(quotes, givers)
                brief = brief.join(gone, ROW, "anti", maintain_order="left")
        return rows

    def _placeholders(self, rows: pl.DataFrame, _: QuoteTables) -> pl.DataFrame:
        """A 0-0 beside the same match's real score, in a sport where sides meet once in a day."""
        played = rows.filter(PLAYED, pl.lit(not self.sport.series))
        two_scores = (pl.len() == 2) & (pl.struct("home_score", "away_score").n_unique() == 2)
        # After extra time, 0-0 may be the score of the 90 minutes.
        twice = played.filter((two_scores & ~pl.col("_overtime").any()).over(PAIRING))
        goalless = pl.col("home_score") + pl.col("away_score") == 0
        real = twice.filter(~goalless).select(*PAIRING, ROW, "kickoff", "_timed")
        copies = twice.filter(goalless).join(real, PAIRING, suffix="_real")
        both_timed = pl.col("_timed") & pl.col("_timed_real")
        copies = copies.filter(~both_timed | (pl.col("kickoff") == pl.col("kickoff_real")))
        # Where sides do meet twice in a day, dropping the goalless games would flatter the overs.
        if 2 * copies.height <= real.height:
            copies = copies.clear()
        self.log.add(copies, "match", "0-0 stands beside the match's real score", teams())
        copies = copies.rename({f"{ROW}_real": OWNER})
        return copies.with_columns(_turned=False, _gives_prices=True).select(COPY)

    def _void_the_other_way_round(self, rows: pl.DataFrame, _: QuoteTables) -> pl.DataFrame:
        """A void match that another file lists as played, with its sides swapped."""
        rows = by_score(rows.filter(~pl.col(IS_FIXTURE)))
        rows = rows.filter((pl.len() == 2).over(MEETING))
        played = rows.filter(PLAYED).select(*MEETING, FILE, "home", pl.col(ROW).alias(OWNER))
        copies = rows.filter("_void").join(played, MEETING)
        copies = copies.filter(pl.col(name) != pl.col(f"{name}_right") for name in (FILE, "home"))
        self.log.add(copies, "notice", "one match, with its sides swapped", teams())
        return copies.with_columns(_turned=True, _gives_prices=True).select(COPY)

    def _without_results(self, rows: pl.DataFrame, _: QuoteTables) -> pl.DataFrame:
        """Rows of prices alone, for a match that has its result in another row."""
        waiting = rows.filter(~PLAYED, ~pl.col("_void"), ~pl.col(IS_FIXTURE))
        over = rows.filter(PLAYED | pl.col("_void"), ~pl.col(IS_FIXTURE))
        same_minute = pl.col("_timed") & (pl.col("_gap") == pl.duration(seconds=0))
        other_way = pl.col("_turned") & (pl.col("_day") == pl.col("_day_theirs"))
        can_be = (pl.col(FILE) != pl.col(f"{FILE}_theirs")) | same_minute | other_way
        copies = paired(
            waiting,
            over,
            self.log,
            zone=self.zone,
            within=SAME_START,
            series=self.sport.series,
            where=can_be,
        )
        self.log.add(copies, "notice", "match in two rows, one without its result", teams())
        return copies.with_columns(_gives_prices=True).select(COPY)

    def _repeated(self, rows: pl.DataFrame, quotes: QuoteTables) -> pl.DataFrame:
        """Rows of one file that nothing tells apart. The one with the most prices stays."""
        same = [*PAIRING, FILE, IS_FIXTURE, *TELLS_APART]
        again = _with_price_counts(rows.filter(pl.struct(same).is_duplicated()), quotes)
        again = again.sort("_prices", "_sum", LINE, descending=[True, True, False], nulls_last=True)
        repeats = again.with_columns(pl.first(ROW).over(same).alias(OWNER))
        repeats = repeats.filter(pl.col(ROW) != pl.col(OWNER))
        self.log.add(repeats, "notice", "repeated row", teams())
        return repeats.with_columns(_turned=False, _gives_prices=False).select(COPY)

    def _on_one_day(self, rows: pl.DataFrame, quotes: QuoteTables) -> pl.DataFrame:
        """A pair's rows on one day in one file are separate matches if their kick-off, score or id
        differs. The nth of them is the same match as the nth in another file."""
        log = self.log
        again = _with_price_counts(rows.filter(pl.struct(PAIRING).is_duplicated()), quotes)
        again = again.sort(TELLS_APART, nulls_last=True)
        again = again.with_columns(_nth=pl.int_range(pl.len()).over(*PAIRING, FILE, IS_FIXTURE))
        best_first = [PLAYED, pl.col(IS_FIXTURE), pl.col("_prices").fill_null(0), pl.col("_timed")]
        again = again.sort(*best_first, FILE, descending=True, maintain_order=True)
        match = [*PAIRING, "_nth"]
        first = (
            pl.struct(ROW, FILE, LINE, IS_FIXTURE, "home_score", "away_score").first().over(match)
        )
        again = again.with_columns(_kept=first, _spare=~pl.struct(match).is_first_distinct())
        again = again.with_columns(_is_doubleheader=pl.max("_nth").over(PAIRING) > 0)
        second = again.filter(pl.col("_nth") > 0, ~pl.col("_spare"))
        log.add(second, "notice", "two matches of one pair in a day", teams())
        kept = pl.col("_kept").struct
        detail = pl.format("{}: using {}, line {}", teams(), kept[FILE], kept[LINE])
        differs = pl.any_horizontal(kept[name] != pl.col(name) for name in TELLS_APART[2:])
        # These prices were not paired with that result, so in a series they may be another game's.
        is_unpaired = ~PLAYED & ~pl.col("_void") & kept["home_score"].is_not_null()
        is_unpaired &= self.sport.series
        spare = again.filter("_spare")
        alike = log.drop(spare, pl.col(IS_FIXTURE), "notice", "fixture already played", detail)
        alike = log.drop(alike, is_unpaired, "join", NO_MATCH, pl.format("{}, {}", teams(), "_day"))
        alike = log.drop(alike, differs, "match", "two files differ on the score", detail)
        log.add(alike.filter(PLAYED | ~kept[IS_FIXTURE]), "notice", "match in two files", detail)
        # Without a score, nothing says which of two games a row is for.
        is_same = ~pl.col("_is_doubleheader") | (PLAYED & ~differs)
        is_same &= ~pl.col(IS_FIXTURE) & ~kept[IS_FIXTURE] & ~is_unpaired
        return spare.with_columns(
            pl.when(is_same).then(kept[ROW]).alias(OWNER),
            _gives_prices=is_same & ~differs.fill_null(False),
            _turned=False,
        ).select(COPY)

    def _fixtures_listed_twice(self, rows: pl.DataFrame, quotes: QuoteTables) -> pl.DataFrame:
        """One coming match with its sides swapped, or with a revised start."""
        rows = _with_price_counts(by_score(rows.filter(IS_FIXTURE)), quotes)
        rows = rows.sort(*MEETING, "kickoff", "home", "_id")
        is_near = ~BOTH_TIMED | (pl.col("kickoff").diff() <= SAME_START)
        is_copy = _changes("home") | (BOTH_TIMED & SAME_PRICES) | self._has_no_doubleheaders
        reason = pl.when(~pl.any_horizontal(map(_changes, MEETING)), is_near, is_copy)
        return self._copies_of_the_row_above(rows, reason.then(pl.lit("one fixture in two rows")))

    @property
    def _has_no_doubleheaders(self) -> bool:
        return not self.sport.series or self.sport.scoring == "points"

    def _with_equal_scores(self, rows: pl.DataFrame, quotes: QuoteTables) -> pl.DataFrame:
        """One result given twice: with the sides swapped, a day apart, or under two ids."""
        rows = by_score(rows.filter(PLAYED).sort("kickoff", "home"))
        days = pl.col("_day").cast(pl.Int32)
        third_meeting = pl.any_horizontal(
            (days.shift(ahead) - days.shift(ahead + 2)).over("pool", "_one", "_other") <= 7
            for ahead in (0, -1)
        )
        rows = rows.with_columns(_in_series=third_meeting.fill_null(False))
        rows = _with_price_counts(rows.filter(pl.struct(RESULT).is_duplicated()), quotes)
        rows = rows.sort(*RESULT, "kickoff", "home", "_id", FILE)
        gap = pl.col("kickoff").diff()
        # A score in points hardly ever comes up twice by chance.
        cannot_recur = self._has_no_doubleheaders
        is_dated = pl.col("_started") == pl.col("kickoff")
        # Within one file, a row with no price to bet twice is too little to go by.
        is_suspect = (SAME_PRICES if self.sport.series else BOTH_PRICED) & cannot_recur
        by_id = pl.when(BOTH_TIMED).then(~_changes("kickoff")).otherwise(is_dated & is_suspect)
        by_sides = _changes("home") & (~BOTH_TIMED | (gap <= SAME_START) | cannot_recur)
        by_sides &= _changes(FILE) | BOTH_PRICED | BOTH_TIMED
        by_start = BOTH_TIMED & (gap <= SAME_START) & (SAME_PRICES | is_suspect)
        by_start &= (gap > pl.duration(seconds=0)) & ~_changes(FILE) & self.within_a_file
        in_two_files = _changes(FILE) & (~BOTH_TIMED | (gap <= FURTHEST_ZONES) | cannot_recur)
        in_one_file = is_suspect & ~pl.col("_in_series") & self.within_a_file
        if self.sport.scoring != "points":
            in_one_file &= ~_changes("home") & (self.sport.scoring == "goals")
        shares_day = pl.struct(*RESULT, "_day").is_duplicated()
        in_both_on_one_day = shares_day | shares_day.shift()
        reason = (
            pl.when(pl.any_horizontal(map(_changes, RESULT)))
            .then(None)
            .when(days.diff() == 0, by_sides)
            .then(pl.lit("one match, with its sides swapped"))
            .when(days.diff() == 0, by_id, _changes("_id"), ~_changes(FILE))
            .then(pl.lit("one match under two ids"))
            .when(by_start)
            .then(pl.lit("one match, with two starts"))
            .when(days.diff() == 1, in_two_files | in_one_file, ~in_both_on_one_day)
            .then(pl.lit("one match, dated a day apart"))
        )
        return self._copies_of_the_row_above(rows, reason)

    def _copies_of_the_row_above(self, rows: pl.DataFrame, reason: pl.Expr) -> pl.DataFrame:
        """The rows that have a `reason`, each owned by the last one that has none."""
        rows = rows.with_columns(_reason=reason)
        original = pl.when(pl.col("_reason").is_null()).then(pl.col(ROW, "home")).forward_fill()
        rows = rows.with_columns(original.name.suffix("_first")).drop_nulls("_reason")
        for (name,), own in rows.group_by("_reason"):
            self.log.add(own, "notice", str(name), teams())
        turned = pl.col("home") != pl.col("home_first")
        rows = rows.rename({f"{ROW}_first": OWNER})
        return rows.with_columns(_turned=turned, _gives_prices=True).select(COPY)


def _changes(name: str) -> pl.Expr:
    return pl.col(name).ne_missing(pl.col(name).shift())


def _with_endings_of(rows: pl.DataFrame, copies: pl.DataFrame) -> pl.DataFrame:
    """A match was void, or went to overtime, if any of its copies says so."""
    stated = REGULATION if set(REGULATION) <= set(rows.columns) else []
    theirs = rows.select(ROW, *ENDINGS, *stated).join(copies.select(ROW, OWNER, "_turned"), ROW)
    by_match = turned_rows(theirs, theirs["_turned"]).group_by(pl.col(OWNER).alias(ROW))
    told = by_match.agg(pl.col(ENDINGS).any(), *map(pl.min, stated))
    told = rows.select(ROW).join(told, ROW, "left", maintain_order="left")
    rows = rows.with_columns(
        *(pl.col(name) | told[name].fill_null(False) for name in ENDINGS),
        *(pl.col(name).fill_null(told[name]) for name in stated),
    )
    scores = pl.col("home_score", "away_score")
    return rows.with_columns(pl.when(~pl.col("_void")).then(scores).name.keep())


def by_score(rows: pl.DataFrame) -> pl.DataFrame:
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


def _with_price_counts(rows: pl.DataFrame, quotes: QuoteTables) -> pl.DataFrame:
    """How many quotes each row has, and a sum of odds that breaks ties whatever the row order."""
    parts = [pl.DataFrame(schema={ROW: pl.UInt32, "odds": pl.Float64})]
    for table in quotes.values() if len(rows) else ():
        odds = pl.sum_horizontal(pl.col("line").abs(), pl.col(selections_in(table)).fill_nan(0.0))
        parts.append(table.filter(pl.col(ROW).is_in(rows[ROW].implode())).select(ROW, odds=odds))
    counts = pl.concat(parts).group_by(ROW).agg(_prices=pl.len(), _sum=pl.col("odds").sort().sum())
    return rows.join(counts, on=ROW, how="left")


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
