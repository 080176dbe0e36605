"""A ranking's table, for the ratings page, the terminal and a Bradley-Terry study."""

import polars as pl

from fairline.evidence.standings import Standings, describe_groups
from fairline.report.formats import COUNT, SHARE, Number
from fairline.report.parts import Column, Listing, Notice, Part, Section, Table, Text

MOST_ROWS = 100
_RECORD = [
    Column("matches", "Matches", COUNT),
    Column("opponents", "Opponents", COUNT),
    Column("win_rate", "Win rate", SHARE),
    Column("win_rate_rank", "Win-rate rank", COUNT),
]


def columns(standings: Standings) -> list[Column]:
    table = standings.table
    own = [name for name in table.columns[2:] if name not in {column.key for column in _RECORD}]
    number = Number(0 if table.select(pl.col("rating").abs().max()).item() > 100 else 3)
    titles = {name: name.replace("_", " ").capitalize().replace("gwp", "GWP") for name in own}
    titles["error"] = "Give or take (standard error)"
    ratings = [Column(name, titles[name], number) for name in own]
    return [Column("team", "Team"), Column("rank", "Rank", COUNT), *ratings, *_RECORD]


def tables(standings: Standings, note: str) -> list[Part]:
    """The ranking alone fits a phone, so the other columns are folded away beneath it."""
    every, teams = columns(standings), standings.table
    if teams.height > MOST_ROWS:
        return [Listing("teams", every, teams, most=teams.height), Text(note, small=True)]
    brief = [column for column in every if column.key in ("team", "rank", "rating")]
    whole = Table(every, teams.to_dicts(), note=note)
    return [Table(brief, whole.rows), Section("Each team in full", [whole], folded=True)]


def unlinked(standings: Standings) -> list[Notice]:
    groups = standings.groups
    return (
        [Notice(describe_groups(groups), title="Some teams cannot be compared.")]
        if len(groups) > 1
        else []
    )
