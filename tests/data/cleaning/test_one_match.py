"""One match is one match, two are two, and each price goes with its own."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from fairline.data.cleaning.soundness import require_sound
from fairline.errors import FairlineError

HEAD = "id,kickoff,home,away,home_score,away_score,H,A,t"
UNTIMED = {"book": "b", "home": "H", "away": "A"}
TIMED = UNTIMED | {"time": "t"}


@pytest.fixture
def files(write, load):
    def files(*tables, odds=UNTIMED, sport="baseball", **options):
        paths = [write(f"{n}.csv", HEAD, *rows) for n, rows in enumerate(tables)]
        return load("table", path=paths, odds=odds, sport=sport, **options)

    return files


def home_prices(matches):
    """Each home price, with the home side's score in the match that it settles on."""
    quotes = matches.quotes.filter(selection="home").join(matches.table, "match")
    return sorted(quotes.select("odds", "home_score").rows())


GAME = "1,2023-03-04 20:00,X,Y,70,80,1.5,2.6,"


@pytest.mark.parametrize("apart", [True, False])
@pytest.mark.parametrize(
    "copy",
    [
        "1,2023-03-04 20:00,Y,X,80,70,2.6,1.5,",
        "2,2023-03-04 20:00,X,Y,70,80,1.5,2.6,",
        "2,2023-03-05 01:00,X,Y,70,80,1.5,2.6,",
        "2,2023-03-05,Y,X,80,70,2.6,1.5,",
        "2,2023-03-04 20:00,Y,X,,,2.6,1.5,",
    ],
)
def test_a_copy_is_bet_once(files, copy, apart):
    tables = ([GAME], [copy]) if apart else ([copy, GAME],)
    matches = files(*tables, sport="basketball", columns={"id": "id"})
    assert len(matches) == 1 and home_prices(matches) == [(1.5, 70)]


def test_a_row_of_prices_the_other_way_round_gives_them_to_its_match(files):
    result, prices = ["1,2023-03-04,X,Y,7,8,,,"], ["1,2023-03-04,Y,X,,,2.6,1.5,2023-03-02 10:00"]
    for odds in (UNTIMED, TIMED):
        assert home_prices(files(result, prices, odds=odds)) == [(1.5, 7)]


def test_a_series_may_repeat_a_score(files):
    rows = [f"{day},2023-06-0{day},X,Y,3,2,2.{day},1.8," for day in (5, 6)]
    assert len(files(rows)) == 2
    assert len(files(rows, sport="basketball")) == 2


@pytest.mark.parametrize("starts", [(" 12:10", " 13:40"), ("", "")])
def test_a_doubleheader_is_two_matches(files, starts):
    rows = [
        f",2022-05-12{start},X,Y,{runs},1,{price},1.8,2022-05-10 10:00"
        for start, runs, price in zip(starts, (6, 4), (2.1, 2.2), strict=True)
    ]
    assert home_prices(files(rows, odds=TIMED)) == [(2.1, 6), (2.2, 4)]


def test_prices_that_could_be_for_either_game_are_not_used(files):
    results = [",2022-05-12,X,Y,6,1,,,", ",2022-05-12,X,Y,4,1,,,"]
    matches = files(results, [",2022-05-12 17:00,X,Y,,,2.1,1.8,2022-05-11 10:00"], odds=TIMED)
    assert home_prices(matches) == []
    assert "several matches could have these prices" in matches.problems["reason"]


RESULTS = [f",2023-06-0{day},X,Y,{day},1,,," for day in (5, 6, 7)]
NIGHTS = [f",2023-06-0{d + 1}T02:10:00Z,X,Y,,,2.{d},1.6,2023-06-0{d}T18:00:00Z" for d in (5, 6, 7)]


@pytest.mark.parametrize("odds", [TIMED, UNTIMED])
@pytest.mark.parametrize("zone", ["UTC", "America/Los_Angeles"])
def test_a_start_in_utc_finds_its_own_nights_game(files, odds, zone):
    matches = files(RESULTS, NIGHTS, odds=odds, timezone=zone)
    assert home_prices(matches) == [(2.5, 5), (2.6, 6), (2.7, 7)]


def test_a_feed_in_utc_does_too(files, write):
    feed = {"path": write("feed.csv", HEAD, *NIGHTS), "odds": TIMED}
    assert home_prices(files(RESULTS, odds=[], quotes=feed)) == [(2.5, 5), (2.6, 6), (2.7, 7)]


def test_where_either_night_fits_the_zone_is_asked_for(files):
    with pytest.raises(FairlineError, match="Set `timezone`"):
        files(RESULTS, NIGHTS[:2], odds=TIMED)


@pytest.mark.parametrize("played_on", ["2023-04-09 19:00", "2023-05-14 19:00"])
def test_prices_die_with_a_postponement(files, played_on):
    rows = ["e,2023-04-08 19:00,X,Y,,,2.6,1.5,2023-04-08 10:00", f"e,{played_on},X,Y,5,2,,,"]
    matches = files(rows, odds=TIMED, columns={"id": "id"})
    assert matches.table["status"].to_list() == ["played"] and matches.quotes.is_empty()


def test_names_that_may_be_one_team_are_listed(table):
    pairs = ["Norland,Brill", "Norland PR,Corfe", "Wolverhampton,Brill", "Wolverhamton,Corfe"]
    pairs += ["Dundee,Dundee United", "Team 1,Brill", "Team 12,Corfe"]
    problems = table(*(f"2023-06-0{n},{pair},1,0" for n, pair in enumerate(pairs, 1))).problems
    listed = problems.filter(pl.col("reason").str.contains("one team"))["detail"]
    assert [detail.split(".")[0] for detail in listed] == [
        "'Norland' and 'Norland PR'",
        "'Wolverhampton' and 'Wolverhamton'",
    ]


def series(seed=0):
    """A season of three-game series, as (day, home, away, home's runs, away's runs)."""
    random = np.random.default_rng(seed)
    for first_day in range(0, 120, 3):
        for home, away in random.permutation(list("ABCDEFGH")).reshape(-1, 2):
            for day in range(first_day, first_day + 3):
                runs = random.poisson(4.5, 2)
                runs[day % 2] += runs[0] == runs[1]
                yield date(2023, 4, 1) + timedelta(day), home, away, *runs


@pytest.mark.parametrize("days_later", [2, 6])
@pytest.mark.parametrize("winner_alone", [False, True])
def test_copies_later_in_the_week_are_doubted_and_a_series_is_not(files, days_later, winner_alone):
    def doubts(games):
        scored = [
            (*game, *((int(h > a), int(a > h)) if winner_alone else (h, a)))
            for *game, h, a in games
        ]
        return require_sound(files([",{},{},{},{},{},,,".format(*row) for row in scored], odds=[]))

    assert doubts(series()) == []
    games = list(series())[::3]
    [doubt] = doubts(games + [(day + timedelta(days_later), *rest) for day, *rest in games])
    assert "repeat the teams and score" in doubt


@pytest.mark.parametrize("as_feed", [False, True])
def test_bare_dates_in_utc_are_told_from_gaps_in_the_files(files, write, as_feed):
    def loaded(share_at_night):
        random = np.random.default_rng(1)
        results = [
            ",{},{},{},{},{},,,".format(*game) for game in series() if random.random() > 0.05
        ]
        prices = [
            f",{day + timedelta(int(random.random() < share_at_night))},{home},{away},,,1.9,1.9,"
            for day, home, away, *_ in series()
            if random.random() > 0.1
        ]
        feed = {"path": write("feed.csv", HEAD, *prices), "odds": UNTIMED}
        return files(results, odds=[], quotes=feed) if as_feed else files(results, prices)

    assert len(home_prices(loaded(0)) if as_feed else loaded(0)) > 380
    with pytest.raises(FairlineError, match="in UTC and the other's local"):
        loaded(0.3)


def test_last_nights_price_does_not_settle_on_todays_game(files):
    results = [",2023-06-02,X,Y,1,5,,,", ",2023-06-01,P,Q,2,5,,,", ",2023-06-01,R,S,3,5,,,"]
    prices = [f",2023-06-02T02:10:00Z,{pair},,,1.5,2.7," for pair in ("X,Y", "P,Q", "R,S")]
    matches = files(results, prices)
    assert home_prices(matches) == [(1.5, 2), (1.5, 3)]
    assert "prices for a match that is not in the data" in matches.problems["reason"]


@pytest.mark.parametrize("sport", ["baseball", "basketball"])
def test_a_revised_start_is_one_match(files, sport):
    rows = ["1,2023-03-04 23:55,X,Y,7,8,1.5,2.6,", "2,2023-03-05 00:05,X,Y,7,8,1.5,2.6,"]
    assert len(files(rows, sport=sport, columns={"id": "id"})) == 1


def test_a_goalless_row_beside_the_real_score_is_a_placeholder(table):
    rows = ["2023-01-01,X,Y,0,0", "2023-01-01,X,Y,2,1"]
    assert table(*rows, sport="football").table["home_score"].to_list() == [2]
    twice_a_day = ["2023-01-02,X,Y,1,0", "2023-01-02,X,Y,2,2"]
    assert len(table(*rows, *twice_a_day, sport="football")) == 4


def test_a_match_that_has_yet_to_start_is_not_goalless(table):
    matches = table(
        "2023-01-01,X,Y,1,0", "2023-01-08,Y,X,0,0", "2099-01-01,X,Y,0,0", sport="football"
    )
    assert matches.table["status"].to_list() == ["played", "played", "unplayed"]


def test_a_fixture_is_listed_once(files, write):
    coming = [",2023-07-01,X,Y,,,1.5,2.7,", ",2023-07-01,Y,X,,,2.7,1.5,"]
    coming += [f",2023-07-01 {at},P,Q,,,1.6,2.5," for at in ("13:00", "19:00", "19:10")]
    matches = files(RESULTS, fixtures=write("coming.csv", HEAD, *coming))
    assert matches.table.filter("fixture")["home"].to_list() == ["X", "P", "P"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("priced", ["X,Y,3,2", "Y,X,2,3", "X,Y,,"])
@pytest.mark.parametrize("odds", [UNTIMED, TIMED])
@pytest.mark.parametrize(("status", "score"), [("AET", 2), ("Abandoned", None)])
def test_how_a_match_ended_outlives_its_row(write, load, order, priced, odds, status, score):
    tables = [
        ("kickoff,home,away,home_score,away_score,status", f"2023-01-01,X,Y,3,2,{status}"),
        (HEAD, f",2023-01-01,{priced},2,3.8,2022-12-30 10:00"),
    ]
    paths = [write(f"{n}.csv", *lines) for n, lines in enumerate(tables[::order])]
    matches = load("table", path=paths, odds=odds, sport="football")
    assert matches.table.select("home_score", "away_score", "status").rows() == [
        (score, score, "played" if score else "void")
    ]
