"""Scores before overtime, on which three-way prices settle, and after it, for moneylines."""

import polars as pl

from fairline.data.matches import GUESSED, SIDES
from fairline.data.problems import ROW, Log, teams
from fairline.data.quotes import MarketKey, QuoteTables, by_market
from fairline.errors import FairlineError
from fairline.markets.kinds import REGULATION_SCORE
from fairline.markets.sports import Sport

LONGEST_BETWEEN_LEGS = pl.duration(days=35)
DRAWS_TO_MISS = 12
"""Prices that expect this many draws, where there is none, are not for these scores."""
REMEDY = (
    "Map the column that marks overtime as `overtime`, or the scores before it as "
    "`home_regulation_score` and `away_regulation_score`."
)

REGULATION = [f"{side}_{REGULATION_SCORE}" for side in SIDES]
HOME, AWAY, OVERTIME = pl.col("home_score"), pl.col("away_score"), pl.col("_overtime")
RESULT = MarketKey("result")
_BY_ONE = ((HOME - AWAY).abs() == 1).filter(OVERTIME)
IS_SUDDEN_DEATH = _BY_ONE.all() & (_BY_ONE.count() >= DRAWS_TO_MISS)
"""Extra time of one goal, as in hockey, shows in scores that end a goal apart."""


def with_regulation_time(
    rows: pl.DataFrame, quotes: QuoteTables, sport: Sport, log: Log
) -> pl.DataFrame:
    """Where draws are a result, the score is that of regulation time. Elsewhere that is the
    statistic `regulation_score`, and any three-way prices are moved to it, in `quotes` itself."""
    if sport.draws:
        return _without_extra_time(rows, sport, log) if rows["_overtime"].any() else rows
    three_way = _take_three_way(quotes)
    is_stated = set(REGULATION) <= set(rows.columns)
    level = rows.select((HOME == AWAY).any()).item()
    is_known = is_stated or level or rows["_overtime"].any()
    if (
        three_way.height
        and not is_known
        and (not sport.ties or (1 / three_way["draw"]).fill_nan(0).sum() > DRAWS_TO_MISS)
    ):
        why = "Three-way prices are for regulation time, and the data does not give its scores."
        if not quotes and rows["home_score"].count():
            raise FairlineError(f"data.odds: {why} {REMEDY}")
        log.notice("three-way prices not used", f"{why} {REMEDY}")
        return rows
    quotes.update(
        by_market([*quotes.items(), (RESULT._replace(statistic=REGULATION_SCORE), three_way)])
    )
    if not (
        is_stated
        or rows["_overtime"].any()
        or any(key.statistic == REGULATION_SCORE for key in quotes)
    ):
        return rows
    return rows.with_columns(_before_overtime(rows, pl.min_horizontal(HOME, AWAY), REGULATION))


def _before_overtime(rows: pl.DataFrame, level_at: pl.Expr, names: list[str]) -> list[pl.Expr]:
    """Each side's stated score in regulation time or, failing that, what its final one implies."""
    return [
        pl.when(final.is_not_null())
        .then(
            pl.coalesce(
                *{stated} & set(rows.columns), pl.when(OVERTIME).then(level_at).otherwise(final)
            )
        )
        .cast(pl.Float64)
        .alias(name)
        for final, stated, name in zip((HOME, AWAY), REGULATION, names, strict=True)
    ]


def _take_three_way(quotes: QuoteTables) -> pl.DataFrame:
    """Remove and return the result quotes of books that price the draw in their match."""
    if RESULT not in quotes or "draw" not in (table := quotes[RESULT]).columns:
        return pl.DataFrame()
    has_draw = (pl.col("draw").fill_nan(None) > 1).any().over(ROW, "book", "closing")
    quotes[RESULT] = table.filter(~has_draw).drop("draw")
    if quotes[RESULT].is_empty():
        del quotes[RESULT]
    return table.filter(has_draw)


def _without_extra_time(rows: pl.DataFrame, sport: Sport, log: Log) -> pl.DataFrame:
    """A match that went to extra time was level, unless it was a second leg."""
    unstated = (
        OVERTIME
        & HOME.is_not_null()
        & pl.any_horizontal(
            pl.col(name).is_null() if name in rows.columns else True for name in REGULATION
        )
    )
    pair = (
        "league",
        pl.min_horizontal(SIDES).alias("_one"),
        pl.max_horizontal(SIDES).alias("_other"),
    )
    first_leg_was_won = (
        (pl.col("home").shift() == pl.col("away"))
        & (HOME != AWAY).shift()
        & (pl.col("kickoff").diff() <= LONGEST_BETWEEN_LEGS)
    ).over(*pair, order_by="kickoff")
    unknown = (unstated & first_leg_was_won & ~IS_SUDDEN_DEATH).fill_null(False)
    fewer = pl.min_horizontal(HOME, AWAY)
    has_penalties = pl.col("_shootout") & ((HOME - AWAY).abs() > 0) & ~IS_SUDDEN_DEATH
    level_at = (
        pl.when(has_penalties)
        .then(fewer.clip(upper_bound=round(sport.usual_rate)))
        .otherwise(fewer)
    )
    guessed = unstated & ~unknown & (fewer > 0) & ~IS_SUDDEN_DEATH
    rows = rows.with_columns(
        guessed.alias(GUESSED), _void=pl.col("_void") | unknown, _unknown=unknown
    )
    detail = pl.format(
        "{}. {}",
        teams(),
        pl.lit(REMEDY.replace("the column that marks overtime as `overtime`, or ", "")),
    )
    log.add(rows.filter("_unknown"), "match", "extra time in a second leg: void", detail)
    log.add(
        rows.filter(GUESSED), "match", "extra time: settled as a draw, and totals are void", detail
    )
    rows = rows.with_columns(_before_overtime(rows, level_at, ["home_score", "away_score"]))
    return rows.with_columns(
        pl.when(~pl.col("_unknown")).then(pl.col("home_score", "away_score")).name.keep()
    )
