"""Team ratings as a page."""

from fairline.report.parts import Page, Section, Text
from fairline.report.ratings import overview, standings_charts, standings_tables
from fairline.report.ratings.overview import RatingsOverview

MOST_DRAWN = 8


def page(ratings: RatingsOverview) -> Page:
    sections = []
    for number, ranking in enumerate(ratings.rankings):
        parts = [
            *standings_tables.unlinked(ranking.standings),
            *standings_tables.tables(ranking.standings, overview.note(ranking)),
        ]
        if number < MOST_DRAWN:
            parts += standings_charts.figures(ranking.standings, overview.venue(ranking, ratings))
        else:
            parts.append(Text(f"Only the first {MOST_DRAWN} rankings have figures.", small=True))
        sections.append(Section(overview.title(ranking, ratings), parts))
    return Page(
        ratings.name,
        overview.subtitle(ratings),
        sections,
        overview.notices(ratings),
        ratings.credit,
        watermark="simulated data" if ratings.simulated else "",
    )
