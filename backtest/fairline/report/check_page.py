"""The data's coverage and problems."""

import polars as pl

from fairline.data.coverage import coverage
from fairline.data.matches import Matches
from fairline.data.problems import counted, place
from fairline.report.formats import COUNT
from fairline.report.parts import Column, Part, Section, Table, Text

MOST_PROBLEMS = 5000


def for_terminal(matches: Matches) -> list[Part]:
    table, problems = matches.table, matches.problems
    kind = f"simulated {matches.sport.name}" if matches.simulated else matches.sport.name
    span = f"{table['kickoff'][0]:%Y-%m-%d} to {table['kickoff'][-1]:%Y-%m-%d}"
    parts: list[Part] = [Text(f"{len(matches):,} {kind} matches, {span}."), *_coverage(matches)]
    if problems.is_empty():
        return [*parts, Text("No problems found.")]
    # Lines, not a table: a path folded into a narrow column can be neither read nor searched for.
    listed = [_problem(*row) for row in problems.head(MOST_PROBLEMS).rows()]
    if len(listed) < problems.height:
        listed.append(Text(f"The first {MOST_PROBLEMS:,}; a run's problems.parquet has them all."))
    counts = counted(problems)
    count_columns = [
        Column("kind", "Affects"),
        Column("reason", "Problem"),
        Column("count", "Times", COUNT),
    ]
    return [
        *parts,
        Section("Problems", listed),
        Table(count_columns, counts, "Problems by reason"),
    ]


def _problem(file: str, line: int | None, kind: str, reason: str, detail: str) -> Text:
    where = file if line is None else place(file, line)
    return Text(": ".join(filter(None, [where, kind, reason, detail])))


def _coverage(matches: Matches) -> list[Table]:
    covered = coverage(matches)
    seasons = (
        covered.unique(["league", "season"])
        .group_by("season")
        .agg(pl.sum("matches", "played"), leagues=pl.col("league").sort().str.join(" "))
    )
    season = Column("season", "Season")
    columns = [season, Column("matches", "Matches", COUNT), Column("played", "Played", COUNT)]
    tables = [
        Table(
            [*columns, Column("leagues", "Leagues")], seasons.sort("season").to_dicts(), "Matches"
        )
    ]
    by_book = (
        covered.drop_nulls("book")
        .group_by("season", "book", "market")
        .agg(pl.sum("priced", "closing"))
    )
    if by_book.height:
        wide = by_book.with_columns(cell=pl.format("{} / {}", "priced", "closing")).pivot(
            "market", index=["season", "book"], values="cell", sort_columns=True
        )
        names = [Column(name, name.replace("_", " ").capitalize()) for name in wide.columns]
        note = "Matches with a price to bet at / with a closing price to judge the bet by."
        tables.append(Table(names, wide.sort("season", "book").to_dicts(), "Prices", note))
    return tables
