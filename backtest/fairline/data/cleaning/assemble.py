"""The rules that every source shares, in the order they apply.

1. Name the teams, and skip rows that are not a match.
2. Keep the config's leagues and seasons, and one row for each match.
3. Add other files' prices, part regulation time from overtime, set the clock, and sort.
4. Add joined and derived columns, and mark those known before the match.
5. Work out when each price was on offer, and screen them.
"""

from __future__ import annotations

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from fairline.data.cleaning import identity
from fairline.data.cleaning.duplicates import Duplicates
from fairline.data.cleaning.learning_scales import learnt_scales
from fairline.data.cleaning.options import Cleaning, Raw
from fairline.data.cleaning.overtime import with_regulation_time
from fairline.data.cleaning.price_age import with_age_checked
from fairline.data.cleaning.prices import cleaned_quotes, usual_margins
from fairline.data.cleaning.seasons import with_seasons
from fairline.data.matches import CORE, KNOWN_AFTER, KNOWN_BEFORE, SIDES, Matches, Timing
from fairline.data.problems import FILE, LINE, Log, teams
from fairline.data.quotes import QuoteTables, by_market
from fairline.data.reading.aliases import read_aliases, with_usual_names
from fairline.data.reading.cells import tidy_names
from fairline.data.reading.sql import inputs, with_derived
from fairline.data.reading.tables import FIXTURE, IS_FIXTURE
from fairline.errors import FairlineError, suggest
from fairline.markets.kinds import SCORE
from fairline.markets.sports import Sport

MOST_SCORE = 2_000
OVERDUE_DAYS = 7
LAST_SCORELESS_YEAR = 1950
"""American football had real 0-0 games until the 1940s."""
LONGEST_GOALLESS_RUN = 8
ON_THE_WINNER = ("result", "draw_no_bet", "double_chance")

SCORES = pl.col("home_score", "away_score")
PLAYED = pl.col("home_score").is_not_null()


def assemble(source: Cleaning, raw: Raw, log: Log, fixtures: Path | None) -> Matches:
    aliases = read_aliases(source.aliases, log)
    rows = _valid(with_usual_names(_with_defaults(raw), aliases), log)
    rows = identity.with_one_spelling(
        identity.with_one_spelling(rows, ["pool"], log), ["league"], log
    )
    rows = _selected(with_seasons(rows, raw.first_month), source, log)
    rows = _without_placeholders(rows, raw.sport, log)
    if fixtures:
        rows = _with_fixtures_unplayed(rows, fixtures, log)
    rows = identity.with_one_spelling(rows, SIDES, log, within=["pool"])
    if not raw.simulated:
        identity.report_lookalikes(rows, log)
        within_a_file = source.screen and not raw.is_curated
        rows = Duplicates(raw.sport, raw.zone, log, within_a_file).merged(rows, raw.quotes)
    for feed in source.quotes:
        rows, fed = feed.apply(rows, aliases, raw.sport, raw.zone, log)
        raw.quotes.update(by_market([*raw.quotes.items(), *fed.items()]))
        del fed
    if raw.has_winner_alone:
        _set_aside_markets_on_the_score(raw.quotes, log)
    rows = with_regulation_time(rows, raw.quotes, raw.sport, log)
    timing: Timing = "assumed" if raw.time_is_assumed else "stated"
    if any("quoted_at" in table.columns for table in raw.quotes.values()):
        timing = "timestamped"
    rows = _with_clock(rows, raw, source, log)
    rows, pre_match = _with_columns(rows, raw, source, aliases, log)
    extras = [name for name in rows.columns if name not in CORE and not name.startswith("_")]
    if fixtures:
        later = pl.col([name for name in extras if name not in pre_match])
        rows = rows.with_columns(pl.when(~pl.col(IS_FIXTURE)).then(later).name.keep())
    max_age = raw.decide.max_age_hours
    quotes, books = cleaned_quotes(raw.quotes, rows, raw.sport, source, max_age, log)
    credits = [raw.credit, *(table.credit for table in (*source.quotes, *source.join))]
    matches = Matches(
        table=rows.select(*CORE, *extras, **({FIXTURE: IS_FIXTURE} if fixtures else {})).rechunk(),
        quote_tables=quotes,
        books=books,
        sport=raw.sport,
        problems=log.frame(),
        pre_match=pre_match,
        void_at=raw.void_at,
        team_news=raw.team_news - set(source.pre_match),
        files=log.files,
        credit=" ".join(filter(None, credits)),
        simulated=raw.simulated,
        has_pools="pool" in raw.rows.columns,
        margins=usual_margins(quotes),
        screened=source.screen,
        timing=timing,
        decide=raw.decide,
    )
    for key in quotes:
        try:
            matches.require_statistic(key.statistic)
        except FairlineError as error:
            raise FairlineError(f"data.odds: {error}") from None
    # A publisher knows when its prices were taken; a table's owner may not.
    if timing == "assumed" or (timing == "stated" and raw.decide.last_hours is not None):
        matches = with_age_checked(matches, log)
    in_points = matches.sport.scoring == "points"
    return replace(matches, scales=learnt_scales(matches)) if in_points else matches


def _with_defaults(raw: Raw) -> pl.DataFrame:
    defaults = {
        "pool": pl.lit("all"),
        "neutral": pl.lit(False),
        "decided_at": pl.lit(None, pl.Datetime("us", "UTC")),
        "_started": pl.col("kickoff"),
        **dict.fromkeys(("_void", "_overtime", "_shootout"), pl.lit(False)),
        "_id": pl.lit(None, pl.String),
    }
    rows = raw.rows.with_columns(**{k: v for k, v in defaults.items() if k not in raw.rows.columns})
    return rows.with_columns(
        tidy_names(rows["league"]),
        tidy_names(rows["pool"]),
        pl.col("neutral", "_void").fill_null(False),
        pl.col("season").cast(pl.Int32),
        SCORES.cast(pl.Float64),
    )


def _valid(rows: pl.DataFrame, log: Log) -> pl.DataFrame:
    first_file = rows[FILE][0]
    for where, reason in (
        (pl.col("home").is_null() | pl.col("away").is_null(), "a team is missing"),
        (pl.col("kickoff").is_null(), "no readable date"),
        (pl.col("league").is_null() | pl.col("pool").is_null(), "the league is missing"),
        (pl.col("home") == pl.col("away"), "a team plays itself"),
    ):
        rows = log.drop(rows, where, "row", reason, teams())
        if rows.is_empty():
            raise FairlineError(
                f"{first_file}: no row is a match ({reason}). Check the columns of "
                "dates and teams; a `table` source takes `date_format`."
            )
    sound = pl.all_horizontal(SCORES.is_between(0, MOST_SCORE).fill_null(False))
    unsound = rows.filter(~sound & pl.any_horizontal(SCORES.is_not_null()))
    log.add(unsound, "value", "impossible or half-given score", teams())
    return rows.with_columns(pl.when(sound & ~pl.col("_void")).then(SCORES).name.keep())


def _without_placeholders(rows: pl.DataFrame, sport: Sport, log: Log) -> pl.DataFrame:
    """Files store a match that was not played as 0-0. Some sports have no such score, no
    league ends on a long run of them, and a match that has yet to start has no score."""
    nothing = (pl.col("home_score") == 0) & (pl.col("away_score") == 0)
    if sport.scoring == "points":
        is_placeholder = nothing & (pl.col("kickoff").dt.year() > LAST_SCORELESS_YEAR)
    elif sport.scoring == "goals" and sport.ties:
        trailing = nothing & (pl.col("kickoff") > pl.col("kickoff").filter(~nothing).max())
        is_placeholder = (trailing & (trailing.sum() >= LONGEST_GOALLESS_RUN)).over("league")
        last_result = pl.col("kickoff").filter(~nothing).max().over("league")
        is_last = (pl.col("kickoff") > last_result).fill_null(True)
        is_placeholder |= nothing & is_last & (pl.col("kickoff") > datetime.now(UTC))
    else:
        is_placeholder = nothing & (not sport.ties)
    found = rows.select(is_placeholder.fill_null(False)).to_series()
    log.add(rows.filter(found), "match", "0-0 stands for a match that was not played", teams())
    return rows.with_columns(pl.when(~found).then(SCORES).name.keep())


def _set_aside_markets_on_the_score(quotes: QuoteTables, log: Log) -> None:
    """A winner alone is stored as 1-0, on which a handicap or a total would settle wrongly."""
    unsettled = [
        key for key in quotes if key.statistic == SCORE and key.market not in ON_THE_WINNER
    ]
    why = (
        f"The {' and '.join(sorted(map(str, unsettled)))} prices settle on the score, and the data "
        "says only who won. Map the scores too."
    )
    if unsettled and len(unsettled) == len(quotes):
        raise FairlineError(f"data.odds: {why}")
    for key in unsettled:
        del quotes[key]
    if unsettled:
        log.notice("prices not used: no scores", why)


def _selected(rows: pl.DataFrame, source: Cleaning, log: Log) -> pl.DataFrame:
    if source.leagues:
        known = rows["league"].unique().to_list()
        for league in source.leagues:
            if league not in known:
                raise FairlineError(
                    f"data.leagues: the data has no league '{league}'. {suggest(league, known)}"
                )
    history = ~pl.col(IS_FIXTURE)
    leagues = source.leagues or rows.filter(history)["league"].unique().to_list()
    rows = rows.filter(pl.col("league").is_in(leagues))
    chosen = rows.filter(source.seasons.holds(pl.col("season")) | IS_FIXTURE)
    found = chosen.filter(history).group_by("league").agg(pl.col("season").unique()).sort("league")
    if found.is_empty():
        span = rows.select(pl.format("{} to {}", pl.min("season"), pl.max("season"))).item()
        raise FairlineError(f"data.seasons: no match is in these seasons. The data covers {span}.")
    seasons = dict.fromkeys(leagues, ()) | dict(found.rows())
    for league, present in seasons.items():
        ends = [*present, *filter(None, (source.seasons.first, source.seasons.last))]
        first, last = min(ends, default=1), max(ends, default=0)
        if missing := [str(year) for year in range(first, last + 1) if year not in present]:
            log.notice("seasons missing", f"{league}: {', '.join(missing)}")
    return chosen


def _with_fixtures_unplayed(rows: pl.DataFrame, fixtures: Path, log: Log) -> pl.DataFrame:
    """Forget the fixtures' scores. A file that also lists old results adds none of those."""
    latest = pl.col("kickoff").filter(PLAYED & ~pl.col(IS_FIXTURE)).max().over("league")
    old = pl.col(IS_FIXTURE) & PLAYED & (pl.col("kickoff") < latest).fill_null(False)
    if count := rows.select(old.sum()).item():
        log.notice("fixture already played", f"{count:,} rows are earlier results.", fixtures)
    return rows.filter(~old).with_columns(pl.when(~pl.col(IS_FIXTURE)).then(SCORES).name.keep())


def _with_clock(rows: pl.DataFrame, raw: Raw, source: Cleaning, log: Log) -> pl.DataFrame:
    kickoff = pl.col("kickoff")
    at_kickoff = pl.col("decided_at").is_null() | (source.prices == "closing")
    minutes = pl.when("_timed").then(round(raw.sport.hours * 60)).otherwise(24 * 60)
    status = pl.when("_void").then(pl.lit("void")).when(PLAYED).then(pl.lit("played"))
    rows = rows.with_columns(
        _at_kickoff=at_kickoff,
        decided_at=pl.when(at_kickoff)
        .then(kickoff)
        .otherwise(pl.min_horizontal("decided_at", kickoff)),
        known_at=pl.max_horizontal("_started", kickoff) + pl.duration(minutes=minutes),
        status=status.otherwise(pl.lit("unplayed")),
    )
    latest = kickoff.filter(PLAYED).max().over("league")
    overdue = (pl.col("status") == "unplayed") & (kickoff < latest - pl.duration(days=OVERDUE_DAYS))
    brief = rows[[FILE, LINE, "league", "kickoff", "home", "away", "status", "home_score"]]
    log.add(brief.filter(overdue), "match", "no result", teams())
    log.add(brief.filter(pl.col("status") == "void"), "match", "void: stakes returned", teams())
    rows = rows.sort("kickoff", "league", "home", "away", "_id", "home_score", "away_score")
    return rows.with_columns(match=pl.int_range(pl.len(), dtype=pl.Int32))


def _with_columns(
    rows: pl.DataFrame, raw: Raw, source: Cleaning, aliases: dict[str, str], log: Log
) -> tuple[pl.DataFrame, frozenset[str]]:
    before = set(raw.pre_match) & set(rows.columns)
    after = {*KNOWN_AFTER, *raw.post_match}
    for join in source.join:
        # A column filled from two places is known before the match only if both parts are.
        late = set(join.added) - join.known_before | (set(rows.columns) - before)
        before = (before | join.known_before) - late
        if taken := set(join.added) & {*CORE, FIXTURE}:
            raise FairlineError(f"data.join: the name '{min(taken)}' is taken. Choose another.")
        rows = join.apply(rows, aliases, log)
    for name in source.derive:
        if name in (*rows.columns, FIXTURE) or name.startswith("_"):
            raise FairlineError(f"data.derive.{name}: that name is taken. Choose another.")
    rows = with_derived(rows, source.derive, "data.derive")
    before |= set(source.pre_match) - set(CORE)
    for name in source.pre_match:
        if name not in rows.columns:
            known = [column for column in rows.columns if not column.startswith("_")]
            raise FairlineError(
                f"data.pre_match: there is no column '{name}'. {suggest(name, known)}"
            )
        used = inputs(source.derive[name]) if name in source.derive else [name]
        for column in used:
            if column in after or column not in (*before, *KNOWN_BEFORE):
                made = f", which is made from '{column}'," if column != name else ""
                raise FairlineError(
                    f"data.pre_match: '{name}'{made} is known only after the match. Remove it, "
                    "and use a feature over earlier matches."
                )
    # A statistic of both sides is a pair of floats, whatever its file held.
    numeric = {name for name, kind in rows.schema.items() if kind.is_numeric()}
    stems = [
        name[4:] for name in numeric if name.startswith("home_") and f"away{name[4:]}" in numeric
    ]
    pairs = [side + stem for stem in stems for side in SIDES]
    return rows.cast(dict.fromkeys(pairs, pl.Float64)), frozenset(before)
