"""A ranking's figures, for the ratings page and for a Bradley-Terry study."""

import numpy as np
from matplotlib.collections import LineCollection

from fairline.evidence.standings import Standings
from fairline.report.charts import chart, intervals
from fairline.report.formats import shorten
from fairline.report.palette import FAINT, GREY, PALETTE
from fairline.report.parts import Figure, Part, Section
from fairline.report.ratings import team_picker
from fairline.support.arrays import Ints

MOST_NAMED = 5
NAME_HEIGHT = 0.08
"""As a share of the plot's height."""
MOST_WRITTEN = 32
NORMAL_95 = 1.959964


def figures(standings: Standings, venue: str) -> list[Part]:
    """`venue` says where and in what conditions the head-to-head matches are played."""
    return [
        Section("Match-ups", team_picker.parts(standings, venue)),
        Section("Strength", [_ratings(standings)]),
        Section("Record and schedule", [_ranks(standings), _schedule(standings)]),
    ]


def _ratings(standings: Standings) -> Figure:
    top = standings.table.head(min(len(standings.top), MOST_WRITTEN)).to_dicts()
    rows = [
        (row["team"], row["rating"], _interval(row["rating"], row.get("error")), PALETTE[0])
        for row in top
    ]
    how_to_read = (
        "Bars are 95% intervals against the average team. Where they overlap much, the order is "
        "not settled."
        if "error" in standings.table.columns
        else "This model gives no uncertainty, so do not read much into small gaps."
    )
    title = f"The top {len(rows)}" if len(rows) < standings.table.height else "Ratings"
    return intervals(title, how_to_read, "Rating", rows, reference=None)


def _interval(rating: float, error: float | None) -> tuple[float, float] | None:
    return (rating - NORMAL_95 * error, rating + NORMAL_95 * error) if error else None


def _ranks(standings: Standings) -> Figure:
    table = standings.table.head(len(standings.top))
    rank, by_wins = (table[name].to_numpy().astype(np.int64) for name in ("rank", "win_rate_rank"))
    how_to_read = (
        f"The two ranks agree for {(rank == by_wins).sum()} of these {len(rank)} teams. Below the "
        "line, the model rates a team higher than its record, as it would after a hard schedule. "
        "Names belong to the orange dots."
    )
    title = "Rank against win-rate rank"
    with chart(title, how_to_read, "Rank by rating", "Rank by win rate") as drawing:
        drawing.line([1, len(rank)], [1, len(rank)], GREY, linewidth=0.9)
        drawing.axes.scatter(rank, by_wins, s=20, color=PALETTE[0], zorder=3)
        for at in _named(rank, by_wins):
            # Names lean away from the line, where most dots are, unless the edge is near.
            near_edge = not 0.25 < rank[at] / len(rank) < 0.75
            rightward = rank[at] > len(rank) / 2 if near_edge else rank[at] < by_wins[at]
            place = rank[at], by_wins[at]
            drawing.axes.annotate(
                shorten(table["team"][at], 16),
                place,
                (5 if rightward else -5, 0),
                textcoords="offset points",
                size=9,
                ha="left" if rightward else "right",
                va="center",
                bbox={"color": "white", "alpha": 0.8, "pad": 0},
            )
            drawing.axes.scatter(*place, s=20, color=PALETTE[1], zorder=4)
        drawing.axes.locator_params(integer=True)
        drawing.axes.margins(0.06)
        drawing.axes.invert_xaxis()
        drawing.axes.invert_yaxis()
    return drawing.figure


def _named(rank: Ints, by_wins: Ints) -> list[int]:
    """The teams furthest from their record, less any whose name would run into another's."""
    line = NAME_HEIGHT * max(len(rank), by_wins.max())
    named: list[int] = []
    for at in np.argsort(-np.abs(rank - by_wins), kind="stable").tolist():
        if rank[at] != by_wins[at] and all(abs(by_wins[named] - by_wins[at]) > line):
            named.append(at)
    return named[:MOST_NAMED]


def _schedule(standings: Standings) -> Figure:
    teams = standings.top[:MOST_WRITTEN]
    group = {team: number for number, own in enumerate(standings.groups) for team in own}
    angle = np.empty(len(teams))
    angle[np.argsort([group[team] for team in teams], kind="stable")] = np.arange(len(teams))
    angle = np.pi / 2 - 2 * np.pi * (angle + 0.5) / len(teams)
    places = np.column_stack([np.cos(angle), np.sin(angle)])
    pairs = np.argwhere(np.triu(standings.meetings[: len(teams), : len(teams)]))
    linked = (
        "All the teams are linked through their opponents, so their ratings compare."
        if len(standings.groups) == 1
        else "Colours are groups with no opponents in common, whose ratings do not compare."
    )
    how_to_read = f"A line joins two teams that met in the period of the records. {linked}"
    with chart("Who played whom", how_to_read, "", "", height=3.6, left=0.2) as drawing:
        axes = drawing.axes
        axes.add_collection(LineCollection(list(places[pairs]), colors=FAINT, linewidths=0.5))
        colours = [PALETTE[group[team] % len(PALETTE)] for team in teams]
        axes.scatter(places[:, 0], places[:, 1], c=colours, s=24, zorder=3)
        for team, (x, y) in zip(teams, places, strict=True):
            turn = {"rotation": np.degrees(np.arctan(y / x)), "rotation_mode": "anchor"}
            side = "left" if x > 0 else "right"
            axes.text(1.06 * x, 1.06 * y, shorten(team, 14), turn, size=8, ha=side, va="center")
        reach = 1.1 + 0.07 * min(max(map(len, teams)), 14)
        axes.set(xlim=(-1.39 * reach, 1.39 * reach), ylim=(-reach, reach))
        axes.set_axis_off()
    return drawing.figure
