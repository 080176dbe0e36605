"""A ranking's figures, for the ratings page and for a Bradley-Terry study."""

import numpy as np
from matplotlib.collections import LineCollection

from fairline.evidence.standings import Standings
from fairline.report.charts import chart, intervals
from fairline.report.formats import shorten
from fairline.report.heatmap import heatmap
from fairline.report.palette import FAINT, GREY, PALETTE
from fairline.report.parts import Figure, Part, Section

MOST_LINES = 6
MOST_NAMED = 5
MOST_WRITTEN = 32
NORMAL_95 = 1.959964


def figures(standings: Standings, venue: str) -> list[Part]:
    """`venue` says where and in what conditions the head-to-head matches are played."""
    over_time = [_history(standings)] if standings.history.height else []
    return [
        Section("Strength", [_ratings(standings), *over_time]),
        Section("Match-ups", [_head_to_head(standings, venue)]),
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


def _head_to_head(standings: Standings, venue: str) -> Figure:
    teams, chances = standings.top[:MOST_WRITTEN], standings.chances[:MOST_WRITTEN, :MOST_WRITTEN]
    texts = [["" if np.isnan(p) else f"{100 * p:.0f}" for p in row] for row in chances]
    how_to_read = (
        f"The chance, in percent, that the row's team beats the column's, {venue}. Blue is above "
        "a half and orange below. A blank has no forecast."
    )
    axes = ("Opponent", teams), ("Team", teams)
    return heatmap("Head to head", how_to_read, *axes, chances, texts, two_sided=True)


def _ranks(standings: Standings) -> Figure:
    table = standings.table.head(len(standings.top))
    rank, by_wins = (table[name].to_numpy() for name in ("rank", "win_rate_rank"))
    how_to_read = (
        f"The two ranks agree for {(rank == by_wins).sum()} of these {len(rank)} teams. Below the "
        "line, the model rates a team higher than its record, as it would after a hard schedule."
    )
    title = "Rank against win-rate rank"
    with chart(title, how_to_read, "Rank by rating", "Rank by win rate") as drawing:
        drawing.line([1, len(rank)], [1, len(rank)], GREY, linewidth=0.9)
        drawing.axes.scatter(rank, by_wins, s=20, color=PALETTE[0], zorder=3)
        furthest = np.argsort(-np.abs(rank - by_wins), kind="stable")[:MOST_NAMED]
        # One name for each height, so that none is written over another.
        for at in furthest[np.unique(by_wins[furthest], return_index=True)[1]]:
            side = "left" if rank[at] > 0.85 * len(rank) else "right"
            name, place = f"  {shorten(table['team'][int(at)], 16)}  ", (rank[at], by_wins[at])
            drawing.axes.annotate(name, place, size=7.5, ha=side, va="center")
        drawing.axes.locator_params(integer=True)
        drawing.axes.margins(0.06)
        drawing.axes.invert_xaxis()
        drawing.axes.invert_yaxis()
    return drawing.figure


def _history(standings: Standings) -> Figure:
    how_to_read = (
        "Each point uses only the results known on its date; none is revised with hindsight. The "
        "grey lines are the other top teams."
    )
    with chart("Ratings over time", how_to_read, "Date", "Rating") as drawing:
        for place, team in enumerate(standings.top[:MOST_WRITTEN]):
            own = standings.history.filter(team=team)
            line = own["date"].dt.replace_time_zone(None).to_numpy(), own["rating"].to_numpy()
            if place < MOST_LINES and own.height:
                drawing.line(*line, PALETTE[place], shorten(team, 16), zorder=3)
            elif own.height:
                drawing.line(*line, FAINT, linewidth=0.6)
    return drawing.figure


def _schedule(standings: Standings) -> Figure:
    teams = standings.top[:MOST_WRITTEN]
    group = {team: number for number, own in enumerate(standings.groups) for team in own}
    angle = np.empty(len(teams))
    angle[np.argsort([group[team] for team in teams], kind="stable")] = np.arange(len(teams))
    angle = np.pi / 2 - 2 * np.pi * (angle + 0.5) / len(teams)
    places = np.column_stack([np.cos(angle), np.sin(angle)])
    pairs = np.argwhere(np.triu(standings.meetings[: len(teams), : len(teams)]))
    linked = (
        "A chain of matches links all the ranked teams."
        if len(standings.groups) == 1
        else "Colours are groups that no chain of matches links."
    )
    how_to_read = f"A line joins two teams that met in the period of the records. {linked}"
    with chart("The schedule", how_to_read, "", "", height=3.6, left=0.2) as drawing:
        axes = drawing.axes
        axes.add_collection(LineCollection(list(places[pairs]), colors=FAINT, linewidths=0.5))
        colours = [PALETTE[group[team] % len(PALETTE)] for team in teams]
        axes.scatter(places[:, 0], places[:, 1], c=colours, s=24, zorder=3)
        for team, (x, y) in zip(teams, places, strict=True):
            turn = {"rotation": np.degrees(np.arctan(y / x)), "rotation_mode": "anchor"}
            side = "left" if x > 0 else "right"
            axes.text(1.06 * x, 1.06 * y, shorten(team, 14), turn, size=7, ha=side, va="center")
        reach = 1.1 + 0.055 * min(max(map(len, teams)), 14)
        axes.set(xlim=(-1.39 * reach, 1.39 * reach), ylim=(-reach, reach))
        axes.set_axis_off()
    return drawing.figure
