"""How many matches have which prices."""

import polars as pl

from fairline.data.matches import Matches
from fairline.data.quotes import selections_in


def coverage(matches: Matches) -> pl.DataFrame:
    """By league, season, book and market: `matches`, `played`, and how many have each price.

    `priced` counts prices at the data's own decision, and `closing` later ones. A season with no
    prices has one row, with no book or market.
    """
    group = ["league", "season"]
    totals = matches.table.group_by(group).agg(
        matches=pl.len(), played=(pl.col("status") == "played").sum()
    )
    decided_at, quoted_at, closing = pl.col("decided_at"), pl.col("quoted_at"), pl.col("closing")
    stands = (quoted_at <= decided_at) & (decided_at < pl.col("until")).fill_null(True)
    on_offer = pl.when(quoted_at.is_null()).then(~closing).otherwise(stands)
    closes_later = closing & (quoted_at > decided_at).fill_null(True)
    kinds = {"book": pl.String, "market": pl.String, "priced": pl.UInt32, "closing": pl.UInt32}
    counts = [totals.select(group).clear().hstack(pl.DataFrame(schema=kinds))]
    for key, quotes in matches.quote_tables.items():
        priced = quotes.lazy().filter(
            pl.any_horizontal(False, pl.col(selections_in(quotes)).is_not_null())
        )
        by_match = (
            priced.join(matches.table.lazy().select("match", "decided_at"), on="match")
            .group_by("match", "book")
            .agg(priced=on_offer.any(), closing=closes_later.any())
            .join(matches.table.lazy().select("match", *group), on="match")
        )
        labels = pl.col("book").cast(pl.String), pl.lit(str(key)).alias("market")
        counts.append(by_match.group_by(*group, *labels).agg(pl.sum("priced", "closing")).collect())
    numbers = pl.col("matches", "played", "priced", "closing").fill_null(0).cast(pl.Int64)
    both = totals.join(pl.concat(counts), on=group, how="left")
    return both.select(*group, "book", "market", numbers).sort(*group, "book", "market")
