"""Time every feature, beside its fastest peer where it has one, and print docs/speed.md's tables.

Run `python benchmarks/speed.py [--data datasets] [--only NAME ...]` with the `bench` extra.
"""

import argparse
import os
import sys
from pathlib import Path

from timing import ONE_THREAD, duration, print_table


def main():
    # Libraries read these at import. A forced BLAS kernel would handicap the peers.
    os.environ.update(ONE_THREAD, FAIRLINE_CACHE_MB="0")
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    import features
    import first_release
    import scaling
    import searches
    from races import RACES

    every_race = [*RACES, *features.WHOLE_JOBS]
    tables = [own for part in (first_release, features, scaling, searches) for own in part.TABLES]
    names = [job.__name__ for job in (*every_race, *tables)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parents[1] / "datasets")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    if not (data / "football-data").is_dir():
        sys.exit(f"{data} has no football-data folder. See datasets/README.md.")

    races = [job for job in every_race if job.__name__ in arguments.only]
    rows = (
        [
            *(race.job, race.size, duration(race.ours), race.peer, duration(race.theirs)),
            f"**{race.theirs / race.ours:,.{int(race.theirs < 20 * race.ours)}f}x**",
            "" if race.difference is None else f"{race.difference:.0e}",
        ]
        for job in races
        for race in job(data)
    )
    if races:
        headings = ["Job", "Size", "fairline", "Fastest peer", "Its time", "Ratio", "Difference"]
        print_table("Against peers", headings, rows)
    for table in tables:
        if table.__name__ in arguments.only:
            found = table(data)
            print_table(table.__doc__.rstrip("."), next(found), found)


if __name__ == "__main__":
    main()
