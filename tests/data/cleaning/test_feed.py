"""Prices from one file, set against the results in another."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from fairline.data.reading import files, layout
from feeds import TIMED, feed, quote, random_quotes

MATCH = ["kickoff", "home", "away"]


def apart(quotes, change=lambda prices: prices, **options):
    data = feed(quotes, hours_apart=24)
    results = data["path"].select(*MATCH, "home_score", "away_score").unique()
    prices = change(data["path"].drop("home_score", "away_score"))
    return data | {"path": results, "odds": [], "quotes": {"path": prices, "odds": TIMED} | options}


def test_a_feed_gives_what_one_table_of_both_gives():
    quotes = random_quotes(0, matches=4)
    together, joined = fairline.load(feed(quotes, hours_apart=24)), fairline.load(apart(quotes))
    assert_frame_equal(together.quotes, joined.quotes)
    assert_frame_equal(together.table, joined.table)


def test_a_start_that_the_feed_puts_earlier_ends_the_prices_there():
    quotes = [quote("a", 9, 2.0, 1.9), quote("a", 1, 9.0, 1.05)]
    sooner = pl.col("kickoff") - pl.duration(hours=3)
    matches = fairline.load(apart(quotes, lambda prices: prices.with_columns(sooner)))
    assert sorted(matches.quotes["odds"]) == [1.9, 2.0]


def test_prices_with_the_sides_swapped_are_turned_and_another_match_is_listed():
    quotes = [quote("a", 9, 2.0, 1.9), quote("a", 9, 3.0, 1.4, match=1)]
    second = pl.col("first") == 3
    swapped = {"home": pl.when(second).then("away").otherwise("home")}
    swapped["away"] = pl.when(second).then("home").otherwise("away")
    matches = fairline.load(apart(quotes, lambda prices: prices.with_columns(**swapped)))
    turned = matches.quotes.filter(match=1).select("selection", "odds")
    assert dict(turned.rows()) == {"home": 1.4, "away": 3.0}
    stranger = pl.when(second).then(pl.lit("Z")).otherwise("away").alias("away")
    matches = fairline.load(apart(quotes, lambda prices: prices.with_columns(stranger)))
    assert set(matches.quotes["match"]) == {0}
    assert "prices for a match that is not in the data" in matches.problems["reason"]


def test_names_that_never_agree_ask_for_aliases():
    def renamed(prices):
        return prices.with_columns(home=pl.lit("Aardvarks"))

    quotes = [quote("a", 9, 2.0, 1.9)]
    with pytest.raises(fairline.FairlineError, match=r"aliases.*Aardvarks"):
        fairline.load(apart(quotes, renamed))
    assert fairline.load(apart(quotes, renamed, aliases={"Aardvarks": "A"})).quotes.height == 2


def test_a_file_read_in_pieces_gives_what_it_gives_whole(tmp_path, monkeypatch):
    data = feed(random_quotes(1, matches=6))
    noted = data["path"].with_columns(note=pl.lit('two\nlines, "quoted"'))
    noted.write_csv(tmp_path / "feed.csv")
    data["path"] = str(tmp_path / "feed.csv")
    whole = fairline.load(data)
    monkeypatch.setattr(files, "PIECE_BYTES", 3001)
    monkeypatch.setattr(layout, "ROWS_AT_ONCE", 50)
    pieces = fairline.load(data)
    assert whole.quotes.height > 1000
    for name in ("table", "quotes", "problems"):
        assert_frame_equal(getattr(whole, name), getattr(pieces, name))


@pytest.mark.parametrize(("moved", "kept"), [(-5, [1.9, 2.0]), (5, [1.05, 1.9, 2.0, 9.0])])
def test_the_last_price_says_when_a_moved_match_starts(moved, kept):
    data = feed([quote("a", 9, 2.0, 1.9), quote("a", 1, 9.0, 1.05)])
    revised = pl.col("kickoff") + pl.duration(hours=moved * (pl.col("first") == 9))
    data |= {"path": data["path"].with_columns(revised, event=1), "columns": {"id": "event"}}
    assert sorted(fairline.load(data).quotes["odds"]) == kept


def test_a_feed_with_no_rows_is_named(tmp_path):
    data = apart([quote("a", 9, 2.0, 1.9)])
    data["quotes"]["path"].clear().write_csv(tmp_path / "feed.csv")
    data["quotes"]["path"] = str(tmp_path / "feed.csv")
    with pytest.raises(fairline.FairlineError, match=r"feed\.csv: there are no rows"):
        fairline.load(data)
