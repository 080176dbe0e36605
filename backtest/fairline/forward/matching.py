"""Which match each bet is on, and which side. A doubtful one is left out with a suggestion."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property

import polars as pl

from fairline.data.matches import SIDES, Matches
from fairline.data.reading.cells import folded, tidy_names
from fairline.errors import FairlineError
from fairline.forward.reading import Style, as_bets, left_out
from fairline.markets.kinds import MARKETS, turned_name

NO_RESULT = "no result in the data yet"
UNKNOWN_TEAM = "a team is not in the data"
MOST_SUGGESTIONS = 50
PLACED_AHEAD_DAYS = 7
AMERICAN_EVENING = pl.duration(hours=8)
"""A match that starts this soon after midnight UTC may be dated the day before."""


def start_is_known() -> pl.Expr:
    """In `Matches.table`. A match with no time of day is given a whole day to finish."""
    return pl.col("known_at") - pl.col("kickoff") < pl.duration(hours=24)


@dataclass(frozen=True, eq=False)
class Finder:
    matches: Matches
    aliases: Mapping[str, str]
    days: int = 1
    """How far a bet's date may be from its match's."""
    dates_are_kickoffs: bool = False
    """Whether the rows are a prediction's, whose midnight may be a real kick-off."""

    def bets(self, cells: pl.DataFrame, style: Style) -> pl.DataFrame:
        """`as_bets`, with each bet's `match`, and its selection as the data has the sides."""
        try:
            return self._bets(cells, style)
        except FairlineError as error:
            if "could be day first or month first" not in str(error):
                raise
            # The fixtures show which way round dates such as 3/4/24 are.
            tried = [
                self._bets(cells, replace(style, date_order=order))
                for order in ("day_first", "month_first")
            ]
            worse, better = sorted(
                tried, key=lambda rows: (rows["match"].count(), (rows["reason"] == NO_RESULT).sum())
            )
            agrees = worse["match"].fill_null(better["match"]).equals(better["match"])
            if not agrees and better["match"].count() <= 2 * worse["match"].count():
                raise
            return better

    def _bets(self, cells: pl.DataFrame, style: Style) -> pl.DataFrame:
        rows = as_bets(cells, self.matches.statistics, style)
        return self._settleable(self._with_teams(self.with_matches(rows, style.timezone)))

    def with_matches(self, rows: pl.DataFrame, zone: str | None) -> pl.DataFrame:
        """Adds `match`, whether its sides are `turned`, and its `days_off` the row's date."""
        rows = rows.with_columns(self._keys(rows[side]).alias(f"{side}_key") for side in SIDES)
        rows = rows.with_row_index("_bet")
        found = self._nearest(rows, zone or "UTC", pl.duration(hours=0))
        if zone is None and self.matches.sport.series:
            in_america = self._nearest(rows.filter(~pl.col("timed")), "UTC", AMERICAN_EVENING)
            other = found.join(in_america, "_bet").filter(pl.col("match") != pl.col("match_right"))
            is_unsure = pl.col("_bet").is_in(other["_bet"].implode())
            found = found.with_columns(rivals=pl.col("rivals") + is_unsure)
        rows = rows.join(found, "_bet", "left", maintain_order="left")
        rows = rows.with_columns(
            left_out(
                pl.col("rivals") > 1,
                "several matches could be the one",
                pl.lit("Give the time of the match, or --timezone."),
            )
        ).with_columns(match=pl.when(pl.col("rivals") == 1).then("match"))
        return self._explained(rows).drop("_bet", "rivals")

    def _keys(self, names: pl.Series) -> pl.Series:
        """Names as they are compared. A team that the data knows needs no alias."""
        distinct = names.drop_nulls().unique()
        known, usual = self._teams, dict(zip(*map(_folded, self._alias_pairs), strict=True))
        bare = _folded(distinct.str.replace_all(r"(?i)^a?fc\s+|\s+a?\.?f\.?c\.?$", ""))
        keys = [
            next(
                (one for one in (own, usual.get(own), short, usual.get(short)) if one in known), own
            )
            for own, short in zip(_folded(distinct), bare, strict=True)
        ]
        return names.replace(distinct, pl.Series(keys, dtype=pl.String))

    @cached_property
    def _alias_pairs(self) -> list[pl.Series]:
        return [
            pl.Series([*part], dtype=pl.String) for part in (self.aliases, self.aliases.values())
        ]

    @cached_property
    def _teams(self) -> dict[str, str]:
        names = pl.concat(self.matches.table[side] for side in SIDES).unique().sort()
        return dict(zip(_folded(names), names, strict=True))

    @cached_property
    def _meetings(self) -> pl.DataFrame:
        """Each match, both ways round."""
        table = self.matches.table
        straight = table.select(
            *(self._keys(table[side]).alias(f"{side}_key") for side in SIDES),
            *("match", "kickoff"),
            its_league="league",
            is_timed=start_is_known(),
            turned=False,
        )
        turned = straight.with_columns(home_key="away_key", away_key="home_key", turned=True)
        return pl.concat([straight, turned])

    def _nearest(self, rows: pl.DataFrame, zone: str, earlier: pl.Expr) -> pl.DataFrame:
        """For each row that has one: its nearest match, and how many `rivals` are as near."""
        local = (pl.col("kickoff") - earlier).dt.convert_time_zone(zone)
        # With no time of day, a kick-off is midnight in UTC or at the ground.
        noon = pl.col("kickoff") + pl.duration(hours=12)
        meetings = self._meetings.with_columns(
            its_day=pl.when("is_timed").then(local.dt.date()).otherwise(noon.dt.date())
        )
        by_placing = pl.col("day").is_null()
        reach = max(self.days, 1)
        sought = (
            rows.select(
                "_bet", "home_key", "away_key", "league", "start", "timed", "day", "placed_day"
            )
            .with_columns(
                days_off=pl.int_ranges(
                    -reach, pl.when(by_placing).then(PLACED_AHEAD_DAYS).otherwise(reach) + 1
                )
            )
            .explode("days_off")
            .with_columns(its_day=pl.coalesce("day", "placed_day") + pl.duration(days="days_off"))
        )
        by_time = pl.col("timed") & pl.col("is_timed")
        hours = (pl.col("kickoff") - pl.col("start")).dt.total_minutes().abs() / 60
        is_exact = (hours == 0) & self.dates_are_kickoffs
        gap = pl.when(by_placing).then(0).when(is_exact).then(-1).when(by_time).then(hours)
        near = sought.join(meetings, ["home_key", "away_key", "its_day"]).with_columns(
            gap=gap.otherwise(pl.col("days_off").abs() * 24)
        )
        near = near.filter(pl.col("gap") <= self.days * 24 + 12)
        elsewhere = pl.col("league").ne_missing(pl.col("its_league"))
        rank = pl.col("gap") + 1e-3 * pl.col("turned") + 1e-4 * elsewhere
        return (
            near.filter(rank == rank.min().over("_bet"))
            .group_by("_bet")
            .agg(
                pl.col("match", "turned").first(),
                pl.when(~by_placing & ~by_time).then("days_off").first(),
                rivals=pl.len(),
            )
        )

    def _explained(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With the reason, and what may have been meant, for each row that has no result."""
        table, lost = self.matches.table, pl.col("match").is_null()
        day = pl.coalesce("day", "placed_day")
        unplayed = table.filter(status="unplayed")["match"].implode()
        is_ahead = (lost & (day >= self._last_result()).fill_null(True)) | pl.col("match").is_in(
            unplayed
        )
        rows = rows.with_columns(left_out(is_ahead, NO_RESULT))
        for side in SIDES:
            is_unknown = lost & ~pl.col(f"{side}_key").is_in(list(self._teams))
            names = (
                rows.filter(is_unknown)[side]
                .value_counts(name="n")
                .sort("n", side, descending=True)
            )
            hints = {name: self._suggestion(name) for name in names[side].head(MOST_SUGGESTIONS)}
            hint = pl.col(side).replace_strict(hints, default=None, return_dtype=pl.String)
            rows = rows.with_columns(left_out(is_unknown, UNKNOWN_TEAM, hint))
        met = self._meetings.select("home_key", "away_key", met=pl.col("kickoff").dt.date())
        nearest = (
            rows.filter(lost, pl.col("reason").is_null())
            .select("_bet", "home_key", "away_key", met=day)
            .sort("met")
            .join_asof(
                met.sort("met"),
                on="met",
                by=["home_key", "away_key"],
                strategy="nearest",
                coalesce=False,
                check_sortedness=False,
            )
            .select("_bet", met="met_right")
        )
        hint = pl.format("Their nearest meeting in the data is on {}.", "met").fill_null(
            "They never meet in the data. Check data.leagues and data.seasons."
        )
        rows = rows.join(nearest, "_bet", "left", maintain_order="left")
        return rows.with_columns(left_out(lost, "no such match on that date", hint)).drop("met")

    def _last_result(self) -> pl.Expr:
        """For each row: the day of the last result in its teams' league, as files lag unequally."""
        over = self.matches.table.filter(pl.col("status") != "unplayed")
        ends = over.group_by("league").agg(end=pl.col("kickoff").dt.date().max())
        latest = self._meetings.sort("kickoff", "match").unique("home_key", keep="last")
        by_team = dict(
            latest.join(ends, left_on="its_league", right_on="league")
            .select("home_key", "end")
            .rows()
        )
        own = (
            pl.col(f"{side}_key").replace_strict(by_team, default=None, return_dtype=pl.Date)
            for side in SIDES
        )
        return pl.max_horizontal(own).fill_null(pl.lit(ends["end"].max(), pl.Date))

    def _suggestion(self, name: str) -> str:
        own = _folded(pl.Series([name]))[0]
        close = get_close_matches(own, self._teams, 2, 0.6)
        close += [one for one in self._teams if len(one) > 2 and (one in own or own in one)][:2]
        if not close:
            return f"No name in the data is like '{name}'."
        names = " or ".join(f"'{self._teams[one]}'" for one in dict.fromkeys(close))
        return f"If '{name}' is {names}, add it to data.aliases."

    def _with_teams(self, rows: pl.DataFrame) -> pl.DataFrame:
        short = pl.col("shorthand")
        is_name = (short == pl.col("home_key")) | (short == pl.col("away_key"))
        rows = rows.with_columns(
            team=pl.when(is_name).then(short).otherwise(self._keys(rows["team"])),
            selection=pl.when(is_name).then(pl.lit("home")).otherwise("selection"),
        ).drop("shorthand")
        is_home, is_away = (pl.col("team") == pl.col(f"{side}_key") for side in SIDES)
        rows = rows.with_columns(left_out(~is_home & ~is_away, "the selection is neither team"))
        return self.with_sides(rows, is_away.fill_null(False)).drop("team", "home_key", "away_key")

    @staticmethod
    def with_sides(rows: pl.DataFrame, is_for_visitors: pl.Expr | bool = False) -> pl.DataFrame:
        """With markets and selections named as the data has the sides."""
        flips = pl.col("turned").fill_null(False) != is_for_visitors
        named = rows.select("market", "selection").drop_nulls().unique().rows()
        turned = {f"{market} {name}": MARKETS[market].turned(name) for market, name in named}
        other = pl.format("{} {}", "market", "selection").replace(turned)
        markets = {name: turned_name(name) for name in MARKETS}
        return rows.with_columns(
            selection=pl.when(flips).then(other).otherwise("selection"),
            market=pl.when(flips).then(pl.col("market").replace(markets)).otherwise("market"),
        )

    def _settleable(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With the reason for each bet that the data's scores cannot settle."""
        statistics, line = self.matches.statistics, pl.col("line")
        lined = [name for name, market in MARKETS.items() if market.has_line]
        rows = rows.with_columns(line=pl.when(pl.col("market").is_in(lined)).then(line + 0.0))
        rows = rows.with_columns(
            left_out(~pl.col("statistic").is_in(statistics), "the data lacks the statistic")
        )
        kinds = rows.filter(pl.col("reason").is_null()).select("statistic", "market").unique()
        for statistic, name in kinds.rows():
            sport, market = self.matches.scored_on(statistic).sport, MARKETS[name]
            own = (pl.col("statistic") == statistic) & (pl.col("market") == name)
            if sport.scoring == "wins" and market.fact != "result":
                rows = rows.with_columns(left_out(own, "the data says only who won"))
            elif market.has_line:
                is_possible = market.allows(line, float("inf")).fill_null(False)
                rows = rows.with_columns(left_out(own & ~is_possible, "no possible line"))
            elif name == "result" and not sport.draws:
                is_draw = own & (pl.col("selection") == "draw")
                rows = rows.with_columns(left_out(is_draw, "the data's result has no draw"))
        return rows


def _folded(names: pl.Series) -> list[str]:
    return pl.select(folded(pl.lit(tidy_names(names)))).to_series().fill_null("").to_list()
