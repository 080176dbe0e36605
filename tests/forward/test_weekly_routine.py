"""Fetch, predict, bet and settle, against a site whose files stop at each Friday."""

import json
import os
from datetime import UTC, date, datetime, time, timedelta
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from fairline.cli import commands
from seasons import FRIDAY, football_config, season_rows, write_rows

STRATEGIES = {
    "elo": {"model": "elo", "staking": {"use": "flat", "stake": 10, "min_edge": 0.02}},
    "against": {"rule": {"oppose": "favourite", "where": "odds > 1.8"}},
}
BET = ["strategy", "kickoff", "home", "market", "selection", "odds", "stake", "outcome", "profit"]
WEEKENDS = 12


def made_on(day, folder):
    manifest = json.loads((folder / "manifest.json").read_text())
    made = datetime.combine(day, time(0), UTC) - timedelta(seconds=1)
    (folder / "manifest.json").write_text(json.dumps(manifest | {"created_at": made.isoformat()}))
    return folder


def publish(rows, friday, site):
    """Results up to Thursday, and the prices of the matches from Friday to Monday."""
    write_rows(rows.filter(pl.col("day") < friday), site / "mmz4281")
    coming = rows.filter(pl.col("day").is_between(friday, friday + timedelta(3)))
    coming.drop("season", "day", "FTHG", "FTAG", "^PS?C.*$").write_csv(site / "fixtures.csv")


@pytest.fixture(params=["simulated", "real"])
def rows(request):
    if request.param == "simulated":
        return season_rows().filter(pl.col("season").is_between(2020, 2021))
    folder = request.getfixturevalue("real_data") / "soccer/football-data"
    columns = ["Div", "Date", "Time", "HomeTeam", "AwayTeam", "FTHG", "FTAG", "^PSC?[HDA]$"]
    return pl.concat(
        pl.read_csv(folder / name / "E0.csv", infer_schema=False)
        .select(columns)
        .with_columns(season=2000 + int(name[:2]), day=pl.col("Date").str.to_date("%d/%m/%Y"))
        for name in ("2021", "2122")
    )


@pytest.fixture
def url(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_twelve_weekends_settle_to_the_backtests_account(rows, url, tmp_path):
    config = football_config(tmp_path / "data", STRATEGIES, betting={"commission": 0.02})
    config["data"] |= {"url": url, "seasons": {"from": 2020, "to": 2021}}
    (tmp_path / "weekly.yaml").write_text(json.dumps(config))

    def fetch_on(friday):
        publish(rows, friday, tmp_path / "site")
        commands.fetch(tmp_path / "weekly.yaml")
        for file in (tmp_path / "data").rglob("*.csv"):
            os.utime(file, (datetime.combine(friday, time(12)).timestamp(),) * 2)

    day = pl.col("day")
    weekends = rows.filter(day.dt.weekday() == 6, day > date(2021, 9, 1))["day"].unique().sort()
    fridays = [saturday - timedelta(1) for saturday in weekends[:WEEKENDS]]
    for friday in fridays:
        fetch_on(friday)
        made_on(friday, fairline.predict(config, jobs=1).save(tmp_path / "weeks" / str(friday)))
    fetch_on(fridays[-1] + timedelta(7))
    account, backtest = fairline.settle(tmp_path / "weeks"), fairline.run(config, jobs=1)
    expected = backtest.bets.filter(pl.col("decided_at").dt.date().is_in(fridays))
    assert len(fridays) == WEEKENDS and expected["strategy"].value_counts()["count"].min() > 30
    compared = [*BET, "flat_profit", "clv", "share", "opposes"]
    assert_frame_equal(account.bets.select(compared), expected.select(compared), abs_tol=1e-9)
    for name, own in account.summary["strategies"].items():
        assert own["profit"] == pytest.approx(expected.filter(strategy=name)["profit"].sum())


@pytest.fixture
def week(tmp_path):
    """A config on Friday, and a way to bring in the weekend's results."""
    publish(season_rows(), FRIDAY.date(), tmp_path)
    (tmp_path / "fixtures.csv").rename(tmp_path / "mmz4281/fixtures.csv")
    config = football_config(tmp_path / "mmz4281", {"homes": {"rule": {"back": "home"}}})
    return config, partial(write_rows, season_rows(), tmp_path / "mmz4281")


def predicted(config, folder, **more):
    return made_on(FRIDAY.date(), fairline.predict(config, **more).save(folder))


def home_wins():
    rows = season_rows().filter(
        pl.col("day").is_between(FRIDAY.date(), FRIDAY.date() + timedelta(3))
    )
    return dict(rows.select("HomeTeam", pl.col("FTHG") > pl.col("FTAG")).rows())


def test_an_edited_slip_is_the_account_and_the_gap_adds_up(week, tmp_path):
    config, play = week
    slip = predicted(config, tmp_path / "results/week") / "bets.csv"
    won, plan = home_wins(), pl.read_csv(slip).to_dicts()
    missed, shorter, doubled, *rest = sorted(plan, key=lambda bet: not won[bet["home"]])
    extra = {key: shorter[key] for key in ("strategy", "kickoff", "home", "away")}
    extra |= {"market": "1X2", "selection": f"Lay {shorter['home']}", "odds": 9.0, "stake": 1.0}
    edited = [shorter | {"odds": shorter["odds"] - 0.1}, doubled | {"stake": 2.0}, *rest, extra]
    as_a_spreadsheet = pl.col("kickoff").str.to_datetime().dt.to_string("%-m/%-d/%y %-H:%M")
    rows = pl.DataFrame([missed | {"stake": 0.0}, *edited]).with_columns(as_a_spreadsheet)
    rows.write_csv(slip, separator=";", decimal_comma=True)
    with pytest.raises(fairline.FairlineError, match="your record of bets"):
        fairline.predict(config).save(slip.parent)
    play()
    fairline.run(config).save(tmp_path / "results/backtest")

    def made(bet):
        return bet["stake"] * (bet["odds"] * won[bet["home"]] - 1)

    run = fairline.settle(tmp_path / "results")
    account = run.summary["account"]
    assert {row["cause"]: row["profit"] for row in account["gap"]["causes"]} == pytest.approx(
        {
            "missed": -made(missed),
            "worse price": -0.1,
            "other stake": made(doubled),
            "unplanned": -8,
        }
    )
    actual = sum(map(made, edited[:-1])) - 8
    assert run.summary["strategies"]["homes"]["profit"] == pytest.approx(actual)
    assert account["gap"]["totals"][0]["planned"] == pytest.approx(sum(map(made, plan)))
    assert [row["measure"] for row in account["backtest"]] == ["clv", "flat_roi"]
    page = (run.save(tmp_path / "forward") / "report.html").read_text()
    assert "worse price" in page and "Against the backtest" in page


def test_prices_far_worse_than_the_backtests_are_below_its_range(week, tmp_path):
    config, play = week
    slip = predicted(config, tmp_path / "week") / "bets.csv"
    pl.read_csv(slip).with_columns(odds=1.05).write_csv(slip)
    play()
    run = fairline.settle(slip.parent, backtest=fairline.run(config))
    assert run.summary["account"]["backtest"][0]["reading"] == "below"


def test_a_renamed_strategy_loses_no_bet(week, tmp_path):
    config, play = week
    first = predicted(config, tmp_path / "first")
    (first / "config.yaml").write_text((first / "config.yaml").read_text().replace("homes", "new"))
    second = predicted(
        config | {"strategies": {"other": {"rule": {"back": "away"}}}}, tmp_path / "2"
    )
    pl.read_csv(second / "bets.csv").with_columns(strategy=pl.lit("mine")).write_csv(
        second / "bets.csv"
    )
    play()
    counts = dict(fairline.settle([first, second]).bets["strategy"].value_counts().rows())
    assert counts == {"homes": 7, "mine": 7}


def test_of_two_slips_for_a_match_the_edited_one_is_the_record(week, tmp_path):
    config, play = week
    folders = [predicted(config, tmp_path / name) for name in ("first", "second")]
    play()
    assert fairline.settle(folders).bets["stake"].to_list() == [1] * 7
    slip = folders[1] / "bets.csv"
    pl.read_csv(slip).with_columns(stake=3).head(6).write_csv(slip)
    run = fairline.settle(folders)
    assert run.bets["stake"].to_list() == [3] * 6
    assert "another slip has this match: 7" in run.summary["notes"][0].lower()


def test_a_portfolio_has_one_slip_and_does_not_repeat_an_open_bet(week, tmp_path):
    config, play = week
    config["strategies"] |= {"again": {"rule": {"back": "home"}}, "x": {"rule": {"back": "draw"}}}
    config |= {"portfolio": {"bankroll": 500}, "betting": {"commission": 0.05}}
    first = predicted(config, tmp_path / "results/first")
    slip = pl.read_csv(first / "bets.csv")
    assert slip["stake"].sum() == pytest.approx(14)
    slip.filter(pl.col("home") != slip["home"][0]).write_csv(first / "bets.csv")
    second = predicted(config, tmp_path / "results/second", open_bets=tmp_path / "results")
    more = pl.read_csv(second / "bets.csv")
    assert set(more["home"]) == {slip["home"][0]} and set(more["bankroll"]) == {500 - 12}
    play()
    run, backtest = fairline.settle(tmp_path / "results"), fairline.run(config)
    expected = backtest.portfolio_bets.filter(decided_at=FRIDAY)
    assert_frame_equal(*(bets.select(BET).sort(BET) for bets in (run.portfolio_bets, expected)))
    assert run.summary["portfolio"]["profit"] == pytest.approx(expected["profit"].sum())
    run.save(tmp_path / "forward")


def test_with_no_fixtures_the_datas_own_next_week_is_priced():
    today = datetime.now(UTC)
    games = pl.DataFrame(
        {"kickoff": [today + timedelta(days) for days in (-30, -20, -9, 2, 3, 10)]}
    )
    games = games.with_columns(home=pl.lit("A"), away=pl.Series(list("BCDEFG")))
    games = games.with_columns(
        home_score=pl.Series([None, 2, 1, None, None, None]),
        away_score=pl.Series([None, 0, 1, None, None, None]),
    )
    data = {"use": "table", "path": games, "sport": "football"}
    prediction = fairline.predict({"data": data, "strategies": {"elo": {"model": "elo"}}})
    assert prediction.summary["matches"] == 2
    assert "1 unplayed matches are not priced" in prediction.summary["notes"][-1]


def test_keeping_only_the_bets_that_beat_the_close_gives_no_edge(tmp_path):
    rows, is_later = season_rows(), pl.col("season") > pl.min("season")
    config = football_config(tmp_path / "data", {"homes": {"rule": {"back": "home"}}})
    write_rows(rows.filter(~is_later), tmp_path / "data")
    later = rows.filter(is_later)
    later.drop("season", "day", "FTHG", "FTAG").write_csv(tmp_path / "fixtures.csv")
    folder = fairline.predict(config, tmp_path / "fixtures.csv").save(tmp_path / "all")
    slip = pl.read_csv(made_on(later["day"].min(), folder) / "bets.csv")
    shortened = later.filter(pl.col("PSH") > 1.04 * pl.col("PSCH"))
    shortened = shortened.select("season", home="HomeTeam", away="AwayTeam")
    slip.join(shortened, shortened.columns, "semi").write_csv(folder / "bets.csv")
    write_rows(rows, tmp_path / "data")
    assert "in hindsight" in fairline.settle(folder).summary["strategies"]["homes"]["reason"]
