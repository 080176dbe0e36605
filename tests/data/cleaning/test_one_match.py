"""One match is one match, two are two, and each price goes with its own."""

import polars as pl
import pytest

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
