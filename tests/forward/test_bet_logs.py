from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from fairline.results.run import rebuild_report
from seasons import football_config, season_rows, write_rows

RESULTS = """Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,HC,AC,PSH,PSD,PSA,PSCH,PSCD,PSCA
E0,02/03/2024,15:00,Mainz 05,Köln,2,1,7,4,2.5,3.4,3.0,2.0,4.0,4.0
E0,03/03/2024,15:00,Leeds,Hull,0,0,1,2,2.5,3.4,3.0,2.5,3.4,3.0
E0,16/03/2024,15:00,Hull,Köln,0,3,5,5,2.5,3.4,3.0,2.5,3.4,3.0
"""
BET = {"date": "2024-03-02", "home": "Mainz 05", "away": "Köln", "market": "1X2"}
BET |= {"selection": "home", "odds": "2.5", "stake": "10"}
HEAD = "date,home,away,market,selection,odds,stake"


@pytest.fixture(scope="module")
def few(tmp_path_factory):
    path = tmp_path_factory.mktemp("few") / "results.csv"
    path.write_text(RESULTS, encoding="utf-8")
    return {"data": {"use": "football_data", "path": path, "aliases": {"Cologne": "Köln"}}}


def judged(config, *changes, **options):
    return fairline.bets(pl.DataFrame([BET | own for own in changes]), config, **options)


def reasons(run):
    return dict(run.results.problems.select("reason", "detail").rows())


def test_each_spelling_of_a_bet_pays_what_a_bookmaker_would(few):
    """Mainz won 2-1, with 7 corners to 4. Each bet is 10 at 2.5 unless it says otherwise."""
    paid = [
        ("Match Odds", "MAINZ 05", {}, 15),
        ("moneyline", "koln", {}, -10),
        (None, "Cologne to win", {}, -10),
        ("Full Time Result", "The Draw", {"side": "Lay"}, 10),
        ("h2h", "Lay Mainz 05", {}, -15),
        ("1x2", "1", {"odds": "6/4"}, 15),
        ("1x2", "1", {"odds": "+150", "stake": "£1,000"}, 1500),
        ("1x2", "1", {"odds": "-200", "stake": "2u"}, 1),
        ("1x2", "1", {"odds": "Evens"}, 10),
        ("Over/Under 2.5 Goals", "Over", {}, 15),
        ("totals", "U3.25", {}, 7.5),
        (None, "Over 3 goals", {}, 0),
        ("O/U", "under", {"line": "2.75"}, -5),
        ("Asian Handicap", "Mainz 05 -0.75", {}, 7.5),
        ("AH", "Köln (+0.5,+1)", {}, -5),
        ("spread", "away", {"line": "+1.5"}, 15),
        ("BTTS", "No", {}, -10),
        ("Double Chance", "Köln or Draw", {}, -10),
        ("double chance", "1X", {}, 15),
        (None, "Köln DNB", {}, -10),
        ("Correct Score", "2:1", {}, 15),
        ("Team Total", "Köln over 1.5", {}, -10),
        ("Winning Margin", "Mainz 05 by 1", {}, 15),
        ("Total Corners", "Over 10.5", {}, 15),
        ("result", "home", {"home": "Köln", "away": "Mainz 05"}, -10),
        ("correct score", "1-2", {"home": "Köln", "away": "Mainz 05"}, 15),
        ("handicap", "Köln +1.5", {"home": "Köln", "away": "Mainz 05"}, 15),
    ]
    rows = [
        {"market": market, "selection": selection, "strategy": f"{at:02}", **more}
        for at, (market, selection, more, _) in enumerate(paid)
    ]
    run = judged(few, *rows)
    assert dict(run.bets.select("strategy", "profit").rows()) == pytest.approx(
        {f"{at:02}": case[-1] for at, case in enumerate(paid)}
    )
    assert run.bets["clv"][0] == pytest.approx(2.5 * 0.5 - 1)


@pytest.mark.parametrize(
    "lines",
    [
        [
            "My bets;;;;;;",
            "Match Date;Home Team;Away Team;Bet Type;Pick;Price;Stake (€)",
            "2.3.2024;mainz 05;KÖLN;1X2;Mainz 05;2,50;10,00 €",
            ";;;;;;",
            "3.3.2024;Leeds FC;Hull;1X2;X;3,40;5,50 €",
            "Total;;;;;;15,50 €",
        ],
        [
            "Date\tMatch\tSelection\tOdds\tStake",
            "3/2/24\tKöln @ Mainz 05\tMainz 05 ML\t150\t$10",
            "3/3/24\tLeeds vs. Hull\tDraw\t240\t$5.50",
        ],
        [HEAD, "Sat 2 Mar 2024,Mainz 05,Köln,win,H,6/4,10", "45354,Leeds,Hull,win,D,12/5,5.5"],
    ],
)
def test_a_log_as_people_save_it_reads_as_a_clean_one(few, tmp_path, lines):
    (tmp_path / "bets.csv").write_text("\r\n".join(lines), encoding="cp1252")
    second = {"date": "2024-03-03", "home": "Leeds", "away": "Hull", "selection": "draw"}
    clean = judged(few, {}, second | {"odds": "3.4", "stake": "5.5"})
    assert_frame_equal(fairline.bets(tmp_path / "bets.csv", few).bets, clean.bets)


def test_every_row_that_is_not_judged_is_listed_with_its_cause(few):
    faults = {
        "a team is not in the data": {"home": "Mainz"},
        "no such match on that date": {"date": "2024-03-09"},
        "no result in the data yet": {"date": "2024-04-09"},
        "market not known": {"market": "1st half result"},
        "the selection is neither team": {"selection": "Leeds"},
        "no possible line": {"market": "total", "selection": "over"},
        "two different lines": {"market": "AH", "selection": "Köln +1", "line": "-1"},
        "no possible odds": {"odds": "0.9"},
        "no possible stake": {"stake": "ten"},
        "no readable date": {"date": "soon"},
        "neither back nor lay": {"side": "both"},
        "placed after kick-off": {"placed_at": "2024-03-02 15:20"},
    }
    run = judged(few, {"placed_at": "2024-03-02", "side": "back"}, *faults.values())
    listed = run.results.problems.filter(kind="row").sort("line")
    assert listed["reason"].to_list() == [f"bet not judged: {reason}" for reason in faults]
    assert "'Mainz 05'" in listed["detail"][0] and "2024-03-02" in listed["detail"][1]
    assert run.bets.height == 1 and run.results.skipped["count"].sum() == len(faults)
    with pytest.raises(fairline.FairlineError, match="If 'Mainz' is 'Mainz 05'"):
        judged(few, {"home": "Mainz"})


def test_a_local_time_is_late_in_its_own_zone(few):
    early, late = ({"placed_at": f"2024-03-02 {time}"} for time in ("09:50", "10:10"))
    assert judged(few, early, late).bets.height == 2
    assert judged(few, early, late, timezone="America/New_York").bets.height == 1


def test_false_prices_and_results_are_shown_and_the_score_is_used(few):
    run = judged(few, {"odds": "2.9", "result": "W"}, {"selection": "away", "result": "Won"})
    assert sorted(run.bets["profit"]) == pytest.approx([-10, 19])
    assert "The best is 2.5" in reasons(run)["a price that no book in the data offered"]
    assert "settled as loss" in reasons(run)["the claimed result disagrees with the score"]


def test_commission_is_netted_within_a_tipster_and_not_across_them(few):
    bets = [("a", "home"), ("a", "away"), ("b", "home"), ("c", "away")]
    rows = [{"strategy": name, "selection": side, "book": "Smarkets"} for name, side in bets]
    summary = judged(few, *rows).summary["strategies"]
    assert [own["profit"] for own in summary.values()] == pytest.approx([5 * 0.98, 15 * 0.98, -10])


def test_a_series_is_not_guessed_at():
    games = pl.DataFrame({"kickoff": ["2024-05-02 00:10", "2024-05-03 00:10", "2024-05-09 18:00"]})
    games = games.with_columns(home=pl.lit("A"), away=pl.lit("B"), away_score=2)
    games = games.with_columns(home_score=pl.Series([1, 5, 3]))
    config = {"data": {"use": "table", "path": games, "sport": "baseball"}}
    bet = {"date": "2024-05-02", "home": "A", "away": "B", "market": "ML"}
    with pytest.raises(fairline.FairlineError, match="Several matches could be the one"):
        judged(config, bet)
    assert judged(config, bet, timezone="America/New_York").bets["profit"].to_list() == [15]


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    folder = write_rows(season_rows(), tmp_path_factory.mktemp("league"))
    return {"data": fairline.load(football_config(folder, {})["data"])}


def home_bets():
    return season_rows().select(
        date="day",
        home="HomeTeam",
        away="AwayTeam",
        market=pl.lit("result"),
        selection=pl.lit("home"),
        odds="PSH",
        stake=1,
        has_won=pl.col("FTHG") > pl.col("FTAG"),
        moved=pl.col("PSH") / pl.col("PSCH"),
    )


def verdict(log, config):
    return fairline.bets(log, config).summary["strategies"]["bets"]


def test_a_bettor_who_beats_the_close_has_an_edge_in_an_ordinary_run(league, tmp_path):
    run = fairline.bets(home_bets().filter(pl.col("moved") > 1.04), league)
    assert run.summary["strategies"]["bets"]["verdict"] == "edge"
    folder = run.save(tmp_path / "run")
    assert fairline.Run.open(folder).summary == run.summary
    assert "cannot show that it is complete" in rebuild_report(folder).read_text()


WON = pl.col("has_won")
CHEATS = {
    "longer odds": lambda log: log.with_columns(pl.col("odds") * 1.12),
    "winners twice": lambda log: pl.concat([log, log.filter(WON)]),
    "winners again, for less": lambda log: pl.concat([log, log.filter(WON).with_columns(stake=2)]),
    "losers misspelt": lambda log: log.with_columns(
        home=pl.when(WON | (pl.int_range(pl.len()) % 2 == 0)).then("home").otherwise(pl.lit("?"))
    ),
    "winners added afterwards": lambda log: log.filter(
        WON | (pl.int_range(pl.len()) % 2 == 0)
    ).with_columns(
        placed_at=pl.col("date")
        + pl.when(pl.int_range(pl.len()) % 2 == 0).then(timedelta(-1)).otherwise(timedelta(2))
    ),
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_doctored_log_has_no_edge(league, cheat):
    own = verdict(CHEATS[cheat](home_bets()), league)
    assert own["flat_roi"] > 0.03 and own["verdict"] == "inconclusive"


def test_many_tipsters_are_many_tries(league):
    log = home_bets().with_columns(tipster=pl.int_range(pl.len()) % 7)
    assert fairline.bets(log, league).summary["strategies_tried"] == 7


def test_one_tipsters_false_prices_do_not_cost_another_an_edge(league):
    honest = home_bets().filter(pl.col("moved") > 1.04).with_columns(tipster=pl.lit("honest"))
    false = honest.with_columns(pl.col("odds") * 1.1, tipster=pl.lit("false"))
    found = fairline.bets(pl.concat([honest, false]), league).summary["strategies"]
    assert (found["honest"]["verdict"], found["false"]["verdict"]) == ("edge", "inconclusive")


def test_a_league_whose_results_lag_has_open_bets_and_not_unmatched_ones(tmp_path):
    (tmp_path / "r.csv").write_text(RESULTS + "E1,01/02/2024,15:00,Bury,York,1,0\n", "utf-8")
    config = {"data": {"use": "football_data", "path": tmp_path / "r.csv"}}
    run = judged(config, {"stake": "1 000,5"}, {"home": "York", "away": "Bury"})
    assert run.results.skipped["reason"].to_list() == ["no result in the data yet"]
    assert run.bets["stake"].to_list() == [1000.5]


def test_a_price_that_had_long_gone_was_not_on_offer():
    rows = pl.DataFrame({"seen": ["2024-03-01 09:00", "2024-03-01 12:00"], "H": [2.5, 2.2]})
    rows = rows.with_columns(
        **{name: pl.lit(BET[name]) for name in ("home", "away")},
        kickoff=pl.lit("2024-03-02 15:00"),
        home_score=2,
        away_score=1,
        D=3.3,
        A=3.1,
    )
    odds = {"book": "shop", "time": "seen", "home": "H", "draw": "D", "away": "A"}
    config = {"data": {"use": "table", "path": rows, "sport": "football", "odds": [odds]}}
    run = judged(config, *({"placed_at": f"2024-03-01 {time}"} for time in ("10:00", "18:00")))
    assert run.results.problems.filter(kind="price")["line"].to_list() == [2]


@pytest.mark.parametrize(
    ("change", "profit"),
    [
        ({"Bid type": "Lay"}, -15),
        ({"market": None, "selection": "Köln +150", "odds": "+150"}, -10),
        ({"Commission": "10%"}, 13.5),
        ({"book": "Betfair"}, 14.7),
        ({"period": "Full time"}, 15),
    ],
)
def test_whatever_changes_what_a_bet_pays_is_read(few, change, profit):
    assert judged(few, change).bets["profit"].item() == pytest.approx(profit)


def test_a_log_of_liabilities_is_a_log_of_lays(few):
    run = fairline.bets(pl.DataFrame([BET]).rename({"stake": "Liability"}), few)
    assert run.bets["side", "profit"].row(0) == ("lay", -10)
    with pytest.raises(fairline.FairlineError, match="back or lay"):
        judged(few, {"Liability": "15"})


@pytest.mark.parametrize("change", [{"period": "1st Half"}, {"market": None, "selection": "1/X"}])
def test_a_bet_that_may_be_on_part_of_a_match_is_not_settled_on_all_of_it(few, change):
    run = judged(few, {"period": None}, {"period": None} | change)
    assert run.bets.height == 1
    assert "bet not judged" in str(reasons(run))


def test_an_overstated_profit_and_an_unused_column_are_named(few):
    found = reasons(judged(few, {"profit": "150", "mood": "good"}))
    assert "claimed 150" in str(found)
    assert found["columns of the bets that are not used"] == "mood"


def test_ditto_marks_do_not_swallow_bets(few, tmp_path):
    row = ",".join(BET.values())
    (tmp_path / "log.csv").write_text(f'{HEAD},book\n{row},"\n{row},"\n', encoding="utf-8")
    with pytest.raises(fairline.FairlineError, match="line 2: a cell runs on"):
        fairline.bets(tmp_path / "log.csv", few)
