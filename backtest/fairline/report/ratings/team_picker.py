"""The part of a ranking in which the reader picks teams, for their history and head-to-heads."""

import numpy as np

from fairline.evidence.standings import Standings
from fairline.report.charts import chart
from fairline.report.formats import plain, shorten
from fairline.report.heatmap import heatmap
from fairline.report.palette import PALETTE
from fairline.report.parts import Figure, Interactive, Part, Text

PICKED_AT_FIRST = 6
HISTORY_NOTE = "Each point uses only the results known on its date; none is revised with hindsight."


def parts(standings: Standings, venue: str) -> list[Part]:
    """`venue` says where and in what conditions the head-to-head matches are played."""
    note = f"The chance that the row's team beats the column's, {venue}. A blank has no forecast."
    dates, history = _histories(standings)
    data = {
        "teams": [plain(team) for team in standings.top],
        "chances": [
            [None if np.isnan(p) else p for p in row] for row in standings.chances.tolist()
        ],
        "dates": dates,
        "history": history,
        "venue": plain(venue),
        "palette": PALETTE,
        "picked_at_first": PICKED_AT_FIRST,
        "history_note": HISTORY_NOTE,
        "chances_note": plain(note),
    }
    stills = [_history(standings)] if dates else []
    found: list[Part] = [Interactive("teams.html", data, [*stills, _head_to_head(standings, note)])]
    if (count := len(standings.top)) < standings.table.height:
        found.append(Text(f"The top {count} of {standings.table.height:,} can be picked.", True))
    return found


def _histories(standings: Standings) -> tuple[list[str], list[list[float | None]]]:
    """The dates, and each top team's rating on each, or None where it had none."""
    if standings.history.is_empty():
        return [], []
    dates = standings.history["date"].unique().sort().to_list()
    rows = standings.history.select("team", "date", "rating").iter_rows()
    ratings = {(team, date): round(rating, 5) for team, date, rating in rows}
    histories = [[ratings.get((team, date)) for date in dates] for team in standings.top]
    return [f"{date:%Y-%m-%d}" for date in dates], histories


def _history(standings: Standings) -> Figure:
    with chart("Ratings over time", HISTORY_NOTE, "Date", "Rating") as drawing:
        for team, colour in zip(standings.top[:PICKED_AT_FIRST], PALETTE, strict=False):
            if (own := standings.history.filter(team=team)).height:
                dates = own["date"].dt.replace_time_zone(None).to_numpy()
                drawing.line(dates, own["rating"].to_numpy(), colour, shorten(team, 16))
    return drawing.figure


def _head_to_head(standings: Standings, note: str) -> Figure:
    teams = standings.top[:PICKED_AT_FIRST]
    chances = standings.chances[: len(teams), : len(teams)]
    texts = [["" if np.isnan(p) else f"{p:.0%}" for p in row] for row in chances]
    axes = ("Opponent", teams), ("Team", teams)
    return heatmap("Head to head", note, *axes, chances, texts, two_sided=True)
