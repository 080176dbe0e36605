"""Each job through fairline's public interface, beside its fastest peer."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

import fairline
import peers
from fairline.betting.board import Valuation
from fairline.betting.ledger import Ledger
from fairline.data.quotes import MarketKey
from fairline.engine.backtest import Backtest
from fairline.engine.config import Experiment, read_config
from fairline.evidence.returns import Returns
from fairline.evidence.risk import balances, drawdowns
from timing import Race, agreeing, timed, timed_afresh

DAY = 86_400e6
HALF_LIFE, WINDOW = 380, 1095


def football(data, leagues=None, first=2012, last=2024):
    chosen = {"leagues": leagues, "seasons": {"from": first, "to": last}} if leagues else {}
    return fairline.load({"use": "football_data", "path": data / "football-data", **chosen})


def played(matches):
    """The same matches without the few that have no result, which the peers cannot take."""
    table = matches.table.filter(status="played").with_columns(
        match=pl.int_range(pl.len(), dtype=pl.Int32)
    )
    return replace(matches, table=table, quote_tables={})


def steps_of(table, test_from, window):
    days, known, decided = (
        table[n].to_physical().to_numpy() / DAY for n in ("kickoff", "known_at", "decided_at")
    )
    tested = table["season"].to_numpy() >= test_from
    steps = list(peers.refits(np.floor(days), known, decided, tested, window))
    # As in fairline, decisions of one day with the same history are one refit.
    merged = {}
    for today, past, ahead in steps:
        merged.setdefault((today, len(past)), (today, past, []))[2].extend(ahead)
    return np.floor(days), tested, list(merged.values())


def walk(matches, model, test_from, **more):
    forecasts, seconds = timed_afresh(
        lambda m: fairline.forecast(m, model, test_from, **more), matches
    )
    return forecasts["probability"].to_numpy().reshape(
        -1, forecasts["selection"].n_unique()
    ), seconds


def goal_walks(data):
    cases = [
        ("dixon_coles", ["E0"], 2015, "Premier League"),
        ("poisson", ["E0"], 2015, "Premier League"),
        ("dixon_coles", ["SC0"], 2020, "Scottish Premiership"),
        ("dixon_coles", ["SP2"], 2020, "Segunda"),
        ("dixon_coles", ["D1"], 2020, "Bundesliga"),
        ("dixon_coles", ["I2"], 2020, "Serie B"),
        ("dixon_coles", ["SC1"], 2020, "Scottish Championship"),
        ("dixon_coles", ["F1"], 2020, "Ligue 1*"),
        ("dixon_coles", ["G1"], 2020, "Greek Super League*"),
        ("dixon_coles", ["E0", "E1", "E2", "E3"], 2024, "four English divisions*"),
    ]
    for name, leagues, test_from, label in cases:
        matches = played(football(data, leagues))
        table = matches.table
        days, tested, steps = steps_of(table, test_from, WINDOW)
        model = {"use": name, "ridge": 0.01, "half_life_days": HALF_LIFE, "window_days": WINDOW}
        ours, seconds = walk(matches, model, test_from)
        teams = (table[side].to_numpy().astype(str) for side in ("home", "away"))
        goals = (table[f"{side}_score"].to_numpy().astype(int) for side in ("home", "away"))
        peer = partial(peers.penaltyblog_goals, name, steps, days, *teams, *goals, HALF_LIFE)
        theirs, their_seconds = timed(peer)
        priced = ~np.isnan(theirs[tested, 0])
        # In some leagues the peer's solver stops this far short of the optimum.
        difference = agreeing(ours[priced], theirs[tested][priced], 0.003)
        size = f"{label}, {len(steps)} refits"
        yield Race(f"`{name}` walk", size, seconds, "penaltyblog", their_seconds, difference)


def logistic_walks(data):
    for leagues, label in ((["E0", "E1", "E2"], "4,400"), (["D1"], "900*")):
        matches = played(football(data, leagues))
        statistics = ("score", "shots", "shots_on_target", "corners", "fouls")
        lagged = {
            f"x_{side}_{name}": pl.col(f"{side}_{name}")
            .shift()
            .rolling_mean(6, min_samples=1)
            .over(side)
            for name in statistics
            for side in ("home", "away")
        }
        table = matches.table.with_columns(**lagged).with_columns(
            pl.col(*lagged).fill_null(strategy="mean")
        )
        matches = replace(matches, table=table, pre_match=frozenset(lagged))
        days, tested, steps = steps_of(table, 2015, WINDOW)
        model = {"use": "logistic", "target": "total", "features": list(lagged), "ridge": 0}
        model |= {"half_life_days": HALF_LIFE, "window_days": WINDOW}
        ours, seconds = walk(matches, model, 2015, markets=["total"])
        x, y = (
            table.select(*lagged).to_numpy(order="c"),
            1.0 * (table["home_score"] + table["away_score"] > 2.5).to_numpy(),
        )
        tried = {
            library: timed(partial(peers.logistic, library, steps, days, x, y, HALF_LIFE), 3)
            for library in ("glum", "scikit-learn", "statsmodels")
        }
        best = min(tried, key=lambda library: tried[library][1])
        difference = agreeing(ours[:, 0], tried[best][0][tested], 1e-5)
        size = f"{label} rows by 10, {len(steps)} refits"
        yield Race("`logistic` walk", size, seconds, best, tried[best][1], difference)


def bradley_terry_walks(data):
    nba = {
        "use": "table",
        "path": data / "nba",
        "map": fairline.support.workspace.examples_folder() / "datasets/maps/nba.yaml",
    }
    nfl = {"use": "nflverse", "path": data / "nfl/games.csv"}
    for source, test_from, window, label in (
        (nfl, 2015, 1230, "NFL, 900"),
        (nba, 2020, 1095, "NBA*, 3,700"),
    ):
        matches = fairline.load(source)
        decisive = matches.table.filter(pl.col("home_score") != pl.col("away_score")).with_columns(
            neutral=True
        )
        matches = played(replace(matches, table=decisive))
        table = matches.table
        _, tested, steps = steps_of(table, test_from, window)
        model = {"use": "bradley_terry", "ridge": 0, "half_life_days": None, "window_days": window}
        ours, seconds = walk(matches, model, test_from)
        teams = np.unique(table.select("home", "away").to_numpy(), return_inverse=True)[1].T
        won = (table["home_score"] > table["away_score"]).to_numpy()
        theirs, their_seconds = timed(partial(peers.choix_bradley_terry, steps, *teams, won))
        difference = agreeing(ours[:, 0], theirs[tested], 1e-5)
        size = f"{label} games, {len(steps):,} refits"
        yield Race("`bradley_terry` walk", size, seconds, "choix", their_seconds, difference)


def elo_walks(data):
    matches = played(football(data))
    # The peer has no clock or divisions, so each match is decided at kick-off, from one start.
    table = matches.table.with_columns(decided_at="kickoff")
    matches = replace(matches, table=table, pre_match=frozenset())
    model = {"use": "elo", "link": "none", "k": 20, "home_advantage": 65, "margin": "none"}
    model |= {"newcomers": "initial", "revert": 0}
    ours, seconds = walk(matches, model, 1900)
    result = 1 - (pl.col("home_score") - pl.col("away_score")).sign().cast(int)
    rows = table.select(
        *(pl.format("{} {}", side, "pool") for side in ("home", "away")), result
    ).rows()
    theirs, their_seconds = timed(partial(peers.penaltyblog_elo, rows), 2)
    difference = agreeing((ours[:, 0] + ours[:, 1] / 2)[::100], theirs[::100], 1e-9)
    against = "penaltyblog", their_seconds
    size = f"{len(rows):,} matches"
    yield Race("`elo`, no link", size, seconds, *against, difference)
    again = timed(partial(fairline.forecast, matches, model, 1900))[1]
    yield Race("The same, once the matches' schedule is built", size, again, *against, difference)


def margins(data):
    quotes = football(data).quoted("result").filter(book="bet365")
    odds = quotes.select("home", "draw", "away").drop_nulls().to_numpy(order="c")
    odds = odds[(1 / odds).sum(axis=1) > 1]
    for method in ("shin", "power"):
        removers = peers.margin_removers(method)
        for books in (odds[:100], odds):
            sample = books[:2000]
            best = min(removers, key=lambda name: timed(partial(removers[name], sample), 0.1)[1])
            fairline.remove_margin(sample, method)
            ours, seconds = timed(partial(fairline.remove_margin, books, method), 0.3)
            theirs, their_seconds = timed(partial(removers[best], books), 0.3)
            difference = agreeing(ours, theirs, 1e-8)
            yield Race(
                f"Margin, {method}",
                f"{len(books):,} books",
                seconds,
                best,
                their_seconds,
                difference,
            )


def ledgers(data):
    """Over or under 2.5 goals: Pinnacle's fair price against the best, with closing-line value."""
    for leagues in (
        ["E0"],
        ["E0", "E1", "E2", "E3", "D1", "D2", "I1", "I2", "SP1", "SP2", "F1", "F2"],
    ):
        matches = football(data, leagues, 2019)
        totals = matches.quoted("total").drop_nulls(["over", "under"])
        rows = matches.table.filter(status="played").select(
            "match",
            "kickoff",
            outcome=(pl.col("home_score") + pl.col("away_score") < 2.5).cast(int),
            pick=0,
        )
        for name, book, closing in (
            ("odds", "best", False),
            ("p", "pinnacle", False),
            ("close", "pinnacle", True),
        ):
            own = totals.filter(book=book, closing=closing)
            sides = {f"{name}_0": "over", f"{name}_1": "under"}
            rows = rows.join(own.select("match", **sides), on="match")
        fair = fairline.remove_margin(rows.select("p_0", "p_1").to_numpy())
        rows = rows.with_columns(p_0=fair[:, 0], p_1=fair[:, 1])
        # The peer takes one side of a match at most, so matches with value on both are left out.
        rows = rows.filter(
            pl.min_horizontal(pl.col(f"p_{n}") * pl.col(f"odds_{n}") for n in (0, 1)) < 1.01
        )
        used = totals.filter(pl.col("book").is_in(["best", "pinnacle"])).join(
            rows, on="match", how="semi", maintain_order="left"
        )
        strategy = {
            "model": {"use": "market", "book": "pinnacle"},
            "staking": {"use": "flat", "min_edge": 0.01},
        }
        config = {"walk": {"test_from": 2019}, "strategies": {"s": strategy}}
        config["betting"] = {"markets": "total", "book": "best", "bankroll": 1e7}
        summary, seconds = timed_afresh(
            lambda own, config=config: fairline.run(config | {"data": own}, jobs=1).summary,
            loaded := replace(matches, quote_tables={MarketKey("total"): used}),
        )
        profit, their_seconds = timed(
            partial(peers.backtestbuddy_profit, rows.sort("kickoff").to_pandas()), 2
        )
        difference = agreeing(summary["strategies"]["s"]["profit"], profit, 1e-6)
        size, against = f"{rows.height:,} matches", ("backtestbuddy", their_seconds, difference)
        yield Race("`fairline.run` and its summary, on given forecasts", size, seconds, *against)
        yield Race("Its ledger and bet metrics alone", size, ledger_alone(config, loaded), *against)


def ledger_alone(config, matches):
    """Choose, size, place, settle and measure the bets, once forecasts and offers are priced."""
    backtest = Backtest(matches, np.ones(len(matches), bool))
    [point] = backtest.with_defaults(
        read_config(config | {"data": matches}, Experiment).points_of("s")
    )
    betting, forecast = point.betting, backtest.forecast(point.forecaster).forecast
    valuation = Valuation(backtest.board(point.statistic, point.decide), forecast.distribution)
    valuation.candidates(betting)

    def keep_ledger():
        ledger = Ledger(matches, valuation.plan(betting, point.picker), betting.bankroll)
        returns = Returns(ledger.frame(betting.reference, valuation.board.decisions))
        return (
            returns.summary(),
            returns.roi().interval,
            drawdowns(balances(returns, betting.bankroll)[1]),
        )

    return timed(keep_ledger)[1]


def studies(_data):
    import statsmodels.api as sm

    random = np.random.default_rng(0)
    x = random.normal(size=(1_000_000, 20))
    y = 1.0 * (random.logistic(size=len(x)) < x @ random.normal(0, 0.2, 20))
    frame = pl.DataFrame(x).with_columns(y=y)
    model = {"use": "logistic", "target": "y", "features": frame.columns[:-1]}
    study = partial(fairline.fit, {"data": {"use": "table", "path": frame}, "model": model})
    study()
    summary, seconds = timed(lambda: study().summary)
    theirs, their_seconds = timed(lambda: sm.Logit(y, sm.add_constant(x)).fit(disp=False).params, 3)
    difference = agreeing([row["estimate"] for row in summary["coefficients"]], theirs, 1e-8)
    yield Race(
        "Logistic study",
        "1,000,000 simulated rows by 20",
        seconds,
        "statsmodels",
        their_seconds,
        difference,
    )


RACES = [goal_walks, logistic_walks, bradley_terry_walks, elo_walks, margins, ledgers, studies]
