"""The leagues and the betting market behind the `simulated` source."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl

from fairline.data.problems import FILE, LINE, ROW
from fairline.data.quotes import ODDS, no_quotes
from fairline.data.reading.tables import IS_FIXTURE
from fairline.data.sources.base import SPORTS, Raw
from fairline.data.sources.simulated import MarketName, Simulated
from fairline.markets.kinds import MARKETS, payoff
from fairline.support.arrays import Floats

MEAN_LOG_RATE = 0.12
HOME_ADVANTAGE = 0.25
SPREAD = 0.2
"""Of teams' log attack and log defence."""
DIVISION_GAP = 0.2
SEASON_DAYS = 266
XG_SHAPE = 8.0
XG_PER_SHOT = 0.11
GOALS = np.arange(20.0)
HANDICAPS = np.arange(-4, 4.01, 0.25)
MARGINS = {"pinnacle": 1.0, "bet365": 2.2, "average": 2.4, "best": 0.4, "betfair_exchange": 0.3}
SHORTEST, LONGEST = 1.01, 1000.0
BATCH = 20_000


def simulate(options: Simulated) -> Raw:
    rows = pl.concat(_seasons(options)).with_row_index(ROW)
    rates = rows.select("true_home_rate", "true_away_rate").to_numpy()
    quotes = [no_quotes()]
    for start in range(0, len(rates), BATCH):
        quotes += _quotes(options, rates[start : start + BATCH], start)
    day = pl.col("kickoff").dt.date()
    prices_taken = pl.col("kickoff") - pl.duration(days=(day.dt.weekday() + 2) % 7 % 4)
    pool = pl.format("C{}", "_country")
    prefix = pl.format("{}-", pool) if options.countries > 1 else pl.lit("")
    rows = rows.with_columns(
        pl.lit("simulated").alias(FILE),
        pl.col(ROW).alias(LINE),
        pl.lit(False).alias(IS_FIXTURE),
        *(
            pl.format("{}Team {}", prefix, pl.col(side).cast(pl.String).str.zfill(2)).alias(side)
            for side in ("home", "away")
        ),
        league=pl.format("{}S{}", prefix, "tier"),
        pool=pool,
        decided_at=prices_taken.dt.truncate("1d"),
        _day=day,
        _timed=True,
    )
    credit = "Simulated data: no real match or price."
    return Raw(
        rows, pl.concat(quotes), SPORTS["football"], credit, frozenset({"tier"}), simulated=True
    )


def _round_robin(teams: int) -> tuple[np.ndarray, np.ndarray]:
    """Home and away places by round and match, by the circle method."""
    rounds, pairs = np.ogrid[: teams - 1, : teams // 2]
    one = (rounds + pairs) % (teams - 1)
    other = np.where(pairs == 0, teams - 1, (rounds - pairs) % (teams - 1))
    swap = np.where(pairs == 0, rounds, pairs) % 2 == 1
    home, away = np.where(swap, other, one), np.where(swap, one, other)
    return np.vstack([home, away]), np.vstack([away, home])


def _kickoffs(year: int, rounds: int, matches: int) -> np.ndarray:
    """Saturdays and Sundays from August, with midweek rounds if the weekends run out."""
    august = date(year, 8, 8)
    saturday = np.datetime64(august) + (5 - august.weekday()) % 7
    index = np.arange(rounds)[:, None]
    if rounds * 7 <= SEASON_DAYS:
        days = index * 7 + (np.arange(matches) % 3 == 2)
    elif rounds * 3.5 <= SEASON_DAYS:
        days = index * 7 // 2 + np.zeros(matches, int)
    else:
        days = index * SEASON_DAYS // rounds + np.zeros(matches, int)
    return (saturday + days).astype("datetime64[us]") + np.timedelta64(15, "h")


def _seasons(options: Simulated) -> Iterator[pl.DataFrame]:
    """Each season's matches. Arrays run over country, division and place in the division."""
    random = np.random.default_rng([options.seed, 0])
    shape = (options.countries, options.divisions, options.teams)
    level = -DIVISION_GAP * np.arange(options.divisions)[:, None]
    skill = random.normal(0, SPREAD, (2, *shape)) * 0.7 + random.normal(0, SPREAD, shape) * 0.7
    skill += level
    names = np.broadcast_to(np.arange(1, shape[1] * shape[2] + 1).reshape(shape[1:]), shape).copy()
    home, away = _round_robin(options.teams)
    rounds = np.arange(len(home))[:, None]
    moved = options.teams // 6
    for year in options.years:
        steps = random.normal(0, options.drift / np.sqrt(len(home)), (2, *shape, len(home)))
        attack, defence = path = skill[..., None] + steps.cumsum(axis=-1)
        home_edge = attack[..., home, rounds] - defence[..., away, rounds] + HOME_ADVANTAGE
        away_edge = attack[..., away, rounds] - defence[..., home, rounds]
        rates = np.exp(MEAN_LOG_RATE + np.stack([home_edge, away_edge])).clip(0.1, 5)
        statistics = _play(rates, random)
        country, division = np.indices(home_edge.shape)[:2] + 1
        kickoffs = np.broadcast_to(_kickoffs(year, *home.shape), home_edge.shape)
        columns = {
            "_country": country,
            "tier": division.astype(np.int32),
            "kickoff": kickoffs,
            "home": names[..., home],
            "away": names[..., away],
            "true_home_rate": rates[0],
            "true_away_rate": rates[1],
        }
        for name, pair in statistics.items():
            columns |= {f"home_{name}": pair[0], f"away_{name}": pair[1]}
        frame = pl.DataFrame({name: values.ravel() for name, values in columns.items()})
        yield frame.with_columns(pl.col("kickoff").dt.replace_time_zone("UTC"), season=year)

        order = _standings(statistics["score"], home, away)
        names = np.take_along_axis(names, order, axis=-1)
        skill = np.take_along_axis(path[..., -1], order[None], axis=-1)
        skill = level + 0.9 * (skill - level)
        if moved:
            for array in (names, skill):
                down = array[..., :-1, -moved:].copy()
                array[..., :-1, -moved:] = array[..., 1:, :moved]
                array[..., 1:, :moved] = down
            names[:, -1, -moved:] = names.max() + 1 + np.arange(moved)
            newcomers = random.normal(-DIVISION_GAP, SPREAD / 2, (2, shape[0], moved))
            skill[:, :, -1, -moved:] = level[-1] + newcomers


def _play(rates: Floats, random: np.random.Generator) -> dict[str, np.ndarray]:
    """Goals are exactly Poisson. xG and shots are noisy readings of the rate and the goals."""
    goals = random.poisson(rates)
    xg = random.gamma(XG_SHAPE + goals, rates / (XG_SHAPE + rates))
    on_target = goals + random.poisson(xg / XG_PER_SHOT * 0.25)
    shots = on_target + random.poisson(xg / XG_PER_SHOT * 0.65)
    return {"score": goals, "xg": xg.round(2), "shots": shots, "shots_on_target": on_target}


def _standings(goals: np.ndarray, home: np.ndarray, away: np.ndarray) -> np.ndarray:
    """Each division's places, from most points to fewest."""
    lead = goals[0] - goals[1]
    points = np.zeros((*lead.shape[:2], home.max() + 1))
    for places, margin in ((home, lead), (away, -lead)):
        won = 3 * (margin > 0) + (margin == 0) + margin / 1_000
        for played, gained in zip(places, np.moveaxis(won, 2, 0), strict=True):
            points[..., played] += gained
    return np.argsort(-points, axis=-1, kind="stable")


def _quotes(options: Simulated, rates: Floats, first_row: int) -> Iterator[pl.DataFrame]:
    def errors(*stream: int) -> Floats:
        return np.random.default_rng([options.seed, first_row, *stream]).normal(size=rates.shape)

    # The close has learnt part of the early error, so the two errors share the rest.
    closing_error = options.closing_noise * errors(1)
    shared = min(options.early_noise, options.closing_noise)
    early_error = shared * errors(1) + np.sqrt(options.early_noise**2 - shared**2) * errors(2)
    rows = np.arange(first_row, first_row + len(rates), dtype=np.uint32)
    for closing, error, noise in (
        (False, early_error, options.early_noise),
        (True, closing_error, options.closing_noise),
    ):
        own_noise = noise / 3 if options.book_noise is None else options.book_noise
        view = rates * np.exp(error)
        balance = np.abs(_fair(_score_grid(view), "handicap", HANDICAPS)[0] - 0.5)
        handicap = balance.argmin(axis=1)[:, None]
        prices: dict[tuple[str, MarketName, bool], Floats] = {}
        for number, (book, multiple) in enumerate(MARGINS.items()):
            if book not in options.books:
                continue
            own = own_noise * errors(3, number, closing) * (book != "pinnacle")
            grid = _score_grid(view * np.exp(own))
            for market in options.markets:
                lines = HANDICAPS if market == "handicap" else np.array(MARKETS[market].usual_lines)
                fair = _fair(grid, market, lines)
                if market == "handicap":
                    fair = np.take_along_axis(fair, handicap[None], axis=2)
                for lay in (False, True) if book == "betfair_exchange" else (False,):
                    margin = options.margin * multiple * (-1 if lay else 1)
                    prices[book, market, lay] = _priced(fair, margin, MARKETS[market].book_total)
        for (book, market, lay), odds in prices.items():
            if book == "average" and ("best", market, lay) in prices:
                odds = np.minimum(odds, prices["best", market, lay])
            odds = odds if options.exact_odds else odds.round(2).clip(SHORTEST, LONGEST)
            line = HANDICAPS[handicap] if market == "handicap" else MARKETS[market].usual_lines
            columns = {
                ROW: rows.repeat(odds.shape[2]),
                "line": np.broadcast_to(np.asarray(line, float), odds.shape[1:]).ravel(),
            }
            columns |= {name: values.ravel() for name, values in zip(ODDS, odds, strict=False)}
            labelled = pl.DataFrame(columns).with_columns(
                book=pl.lit(book, pl.Categorical),
                market=pl.lit(market, pl.Categorical),
                lay=lay,
                closing=closing,
            )
            yield pl.concat([no_quotes(), labelled], how="diagonal")


def _score_grid(rates: Floats) -> Floats:
    """The probability of each score, a row a match."""
    weights = np.cumprod(np.where(GOALS > 0, rates[..., None] / GOALS.clip(1), 1), axis=-1)
    home, away = (weights / weights.sum(axis=-1, keepdims=True)).transpose(1, 0, 2)
    return (home[:, :, None] * away[:, None, :]).reshape(len(rates), -1)


def _fair(grid: Floats, market: str, lines: Floats) -> Floats:
    """One over the fair odds, by selection, match and line."""
    home, away = (goals.reshape(-1, 1) for goals in np.meshgrid(GOALS, GOALS, indexing="ij"))
    selections = range(len(MARKETS[market].selections))
    payoffs = np.array([payoff(market, selection, lines, home, away) for selection in selections])
    # Scores that pay alike are summed first, which leaves about ten of the 400.
    _, examples, kind = np.unique(payoffs, axis=2, return_index=True, return_inverse=True)
    chances = grid @ np.eye(len(examples))[kind.ravel()]
    win, lose = (chances @ payoffs[:, :, examples]).transpose(1, 0, 2, 3)
    return win / (win + lose)


def _priced(fair: Floats, margin: float, total: float | None) -> Floats:
    """Odds whose implied probabilities are a power of the fair ones, with the given overround."""
    if total is None:
        return (1 / (fair * (1 + 4 * margin))).clip(SHORTEST, LONGEST)
    logs = np.log(fair)
    power = np.ones(fair.shape[1:])
    for _ in range(5):  # Newton's method, from close by
        implied = np.exp(power * logs)
        power -= (implied.sum(axis=0) - total * (1 + margin)) / (implied * logs).sum(axis=0)
    return np.exp(-power.clip(0.1) * logs)
