"""Which leagues belong together, in data that names no pools.

Two leagues are linked from the moment that one team has a known result in each. A link is never
applied to an earlier decision, since who goes up, or who reaches a cup, is news.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from fairline.kernels.lookup import last_up_to
from fairline.support.arrays import ALWAYS, NEVER, Ints, run_starts

MOST_LINKED = 20
"""Each link means walking the linked leagues' history again. Once more than this many are linked,
as tournaments soon are, all the leagues are taken together."""

Leagues = frozenset[int]


def leagues_to_learn_from(
    league: Ints, sides: Ints, decided_at: Ints, known_at: Ints
) -> dict[Leagues, Ints]:
    """The decisions that learn from each set of leagues: their own, their teams', and those linked.

    `sides` is [side, decision], and `known_at` is NEVER where a decision adds no result.
    """
    team, played_in, since = _debuts(sides.ravel(), np.tile(league, 2), np.tile(known_at, 2))
    is_first = run_starts(team)
    first_league, first_known = played_in[is_first], since[is_first]
    links = np.column_stack([since, first_league[team], played_in])[~is_first & (since < NEVER)]
    changes = sorted(_changes(int(league.max()) + 1, links), key=lambda change: change[:2])
    changed, times, groups = zip(*changes, strict=True)
    involved = [league, *np.where(first_known[sides] <= decided_at, first_league[sides], league)]
    found = [last_up_to(np.array(changed), np.array(times), own, decided_at) for own in involved]
    decisions = pl.DataFrame(found, ["own", "home", "away"], orient="col").with_row_index()
    rows = defaultdict(list)
    for alike in decisions.group_by("own", "home", "away", maintain_order=True).all()["index"]:
        leagues = Leagues().union(*(groups[own[alike[0]]] for own in found))
        rows[leagues].append(alike.to_numpy().astype(np.int64))
    return {leagues: np.sort(np.concatenate(parts)) for leagues, parts in rows.items()}


def _debuts(team: Ints, league: Ints, known_at: Ints) -> tuple[Ints, Ints, Ints]:
    """Each team's first result in each of its leagues, by team and then by time."""
    results = pl.DataFrame({"team": team, "league": league, "known_at": known_at})
    debuts = results.group_by("team", "league").min().sort("team", "known_at", "league")
    return debuts["team"].to_numpy(), debuts["league"].to_numpy(), debuts["known_at"].to_numpy()


def _changes(count: int, links: Ints) -> Iterator[tuple[int, int, Leagues]]:
    """A league, a time, and its group from then on. A link is a time and two leagues."""
    groups = [Leagues({league}) for league in range(count)]
    yield from ((league, ALWAYS, group) for league, group in enumerate(groups))
    for time, one, other in sorted(links.tolist()):
        if other not in groups[one]:
            joined = groups[one] | groups[other]
            joined = joined if len(joined) <= MOST_LINKED else Leagues(range(count))
            for league in joined:
                groups[league] = joined
                yield league, time, joined
