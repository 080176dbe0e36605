"""Which bets are the same bet, and which are opposites.

A home win, the home side on any handicap and a lay of the away side win together, so a stake sized
for one of them is already a stake on the others.
"""

import polars as pl

from fairline.markets.kinds import MARKETS, REGULATION_SCORE, SCORE

QUESTION = ["match", "statistic", "question"]
SIDE = [*QUESTION, "is_for"]

_ANSWERS = {
    "home": ("winner", True),
    "home_or_draw": ("winner", True),
    "away": ("winner", False),
    "draw_or_away": ("winner", False),
    "draw": ("draw", True),
    "home_or_away": ("draw", False),
}
_SECOND_OF_TWO = {"under": "over", "no": "yes"}


def sides_of(bets: pl.DataFrame) -> pl.DataFrame:
    """The `SIDE` of each bet: a question about its match, and whether it is for or against.

    The bets that together oppose one selection are all against that selection.
    """
    opposes = pl.col("opposes").cast(pl.String) if "opposes" in bets else pl.lit(None, pl.String)
    market, named = pl.col("market").cast(pl.String), pl.col("selection").cast(pl.String)
    selection = pl.coalesce(opposes, named)
    is_against = opposes.is_not_null() | (pl.col("side") == "lay")
    by_margin = [name for name, kind in MARKETS.items() if kind.fact in ("result", "margin")]
    is_on_winner = market.is_in(by_margin) & selection.is_in(list(_ANSWERS))
    questions, answers = ({name: own[at] for name, own in _ANSWERS.items()} for at in (0, 1))
    return bets.select(
        pl.col("match").cast(pl.Int64),
        # Overtime seldom parts a bet on regulation time from one on the final score.
        pl.col("statistic").cast(pl.String).replace(REGULATION_SCORE, SCORE),
        question=pl.when(is_on_winner)
        .then(selection.replace(questions))
        .otherwise(market + " " + selection.replace(_SECOND_OF_TWO)),
        is_for=pl.when(is_on_winner)
        .then(selection.replace_strict(answers, default=True))
        .otherwise(~selection.is_in(list(_SECOND_OF_TWO)))
        != is_against,
    )
