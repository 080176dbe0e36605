"""Facts about each side as of the decision, which any `where` or model can name."""

from functools import partial

import numpy as np
import polars as pl

from fairline.clock.timeline import Timeline
from fairline.data.matches import SIDES
from fairline.kernels import standings

FACTS = {
    "played": "League matches played this season",
    "points": "League points this season: 3 and 1 or, in a sport with no draws, 1 for a win",
    "position": "In the table, by points, goal difference and goals scored; null before playing",
    "streak": "This season: 3 after three wins, -2 after two losses, 0 after a draw",
    "venue_form": (
        "Points a match this season, at home for the home side and away for the away side"
    ),
    "rest_days": "Days from its last match to this one",
    "promoted": "Whether it came up for this season; null where the leagues loaded do not show",
    "relegated": "Whether it came down for this season",
    "last_scored": "Its score in its last match",
    "last_conceded": "Its opponent's score in that match",
    "last_margin": "The first less the second",
    "last_at_home": "Whether that match was at home",
    "last_weekday": "The day of that match, from 1 for Monday to 7 for Sunday",
    "meeting_margin": "Its margin when these two last met",
}
FACT_COLUMNS = frozenset(f"{side}_{name}" for name in FACTS for side in SIDES)


def team_facts(timeline: Timeline) -> pl.DataFrame:
    """A `home_` and an `away_` column for each of `FACTS`, with a row for each decision."""
    fixtures = timeline.fixtures
    if "tier" not in fixtures.columns:
        fixtures = fixtures.with_columns(tier=1)
    sides = pl.concat(
        fixtures.select("pool", "league", "season", "tier", team=side, other=other)
        for side, other in (SIDES, SIDES[::-1])
    ).with_columns(pl.col("pool", "league").rank("dense"))
    teams = pl.Enum(sides["team"].unique().sort())
    sides = sides.with_columns(pl.col("team", "other").cast(teams).to_physical())
    entries = _with_moves(sides.unique(["pool", "league", "season", "team"], keep="first"))
    sides = sides.join(entries, ["pool", "league", "season", "team"], "left", maintain_order="left")
    pair = pl.struct(
        "pool", pl.min_horizontal("team", "other"), b=pl.max_horizontal("team", "other")
    )
    home, away = sides[: len(timeline)], sides[len(timeline) :]
    numbers = home.select("entry", away["entry"].alias("b"), "first", "end", pair.rank("dense"))
    kernel = partial(
        standings.run,
        np.array([3.0, 1.0] if timeline.sport.draws else [1.0, 0.5]),
        np.zeros((entries.height, standings.ENTRY_COLUMNS)),
        np.full(len(timeline) + 1, np.nan),
    )
    before = list(numbers.cast(pl.Float64).to_numpy().T)
    scores = timeline.scores()
    out = timeline.by_pool().walk(kernel, standings.OUTPUTS, before=before, after=[scores])
    day = fixtures["kickoff"].dt.date().to_physical().to_numpy()
    parts = []
    for at, (side, moves) in enumerate(zip(SIDES, (home, away), strict=True)):
        own = out[at * standings.PER_SIDE :]
        columns = {
            name: own[getattr(standings, name.upper())]
            for name in FACTS
            if hasattr(standings, name.upper())
        }
        columns["last_margin"] = columns["last_scored"] - columns["last_conceded"]
        # 1 January 1970 was a Thursday.
        columns["last_weekday"] = (day - columns["rest_days"] + 3) % 7 + 1
        columns["meeting_margin"] = out[-1] * (1 - 2 * at) + 0.0
        frame = pl.DataFrame(columns, nan_to_null=True).hstack(
            moves.select("promoted", "relegated")
        )
        frame = frame.with_columns(pl.col("last_at_home") > 0)
        parts.append(frame.select(pl.col(*FACTS).name.prefix(f"{side}_")))
    return parts[0].hstack(parts[1])


def _with_moves(entries: pl.DataFrame) -> pl.DataFrame:
    """Each team's season in a league, numbered, with whether it has just come up or down.

    That follows from where it played the season before or, if that is not in the data, from which
    of the divisions next to its own are.
    """
    table = "pool", "league", "season"
    entries = entries.drop("other").sort(*table, "team").with_row_index("entry")
    last = entries.with_columns(pl.col("season") + 1)
    own = last.group_by("pool", "season", "team").agg(was_in="league", last_tier=pl.min("tier"))
    ran = last.group_by("pool", "season").agg(
        leagues=pl.col("league").unique(), tiers=pl.col("tier").unique()
    )
    entries = entries.join(own, ["pool", "season", "team"], "left").join(
        ran, ["pool", "season"], "left"
    )
    tier, last_tier, tiers = pl.col("tier"), pl.col("last_tier"), pl.col("tiers").list
    is_new = last_tier.is_null() & pl.col("leagues").list.contains(pl.col("league"))
    stayed = pl.col("was_in").list.contains(pl.col("league"))
    promoted = (
        pl.when(stayed).then(False)
        .when(last_tier != tier).then(last_tier > tier)
        .when(is_new, (tier == 1) | tiers.contains(tier - 1)).then(True)
        .when(is_new, tiers.contains(tier + 1)).then(False)
    )  # fmt: skip
    return entries.select(
        *table,
        "team",
        "entry",
        first=pl.min("entry").over(table),
        end=pl.max("entry").over(table) + 1,
        promoted=promoted,
        relegated=pl.when(stayed).then(False).otherwise(~promoted),
    )
