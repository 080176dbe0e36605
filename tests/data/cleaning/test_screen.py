import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import quotes_used, table
from fairline.data.sources.base import SOURCES

SOUND = (1.65, 4.0, 5.5)


def screen(books, score=(1, 0), more=(), **options):
    """Load one match. `books` maps a name, such as "pinnacle closing", to its three prices."""
    row = {"kickoff": "2024-03-09", "home": "X", "away": "Y"}
    row |= {"home_score": score[0], "away_score": score[1], "one": 1.95, "other": 1.95}
    odds = list(more)
    for name, prices in books.items():
        columns = {side: f"{name} {side}" for side in ("home", "draw", "away")}
        row |= dict(zip(columns.values(), prices, strict=True))
        odds.append(
            {"book": name.split()[0], "closing": "closing" in name, "lay": "lay" in name, **columns}
        )
    block = {"use": "table", "path": pl.DataFrame([row]), "odds": odds, "sport": "football"}
    return SOURCES.build(block | options).load()


@pytest.mark.parametrize(
    ("books", "kept", "reason"),
    [
        ({"pinnacle": SOUND, "best": (41, 4.2, 6)}, ["pinnacle"], "under 100%"),
        ({"pinnacle": SOUND, "best": (41, None, None)}, ["pinnacle"], "far from"),
        (
            {"a": (3, None, None), "b": (3.1, None, None), "c": (1.01, None, None)},
            ["a", "b"],
            "far from",
        ),
        ({"a": (3, 3.1, 1.01)}, [], "over 100%"),
        ({"a": SOUND, "b": SOUND, "c": SOUND[::-1]}, ["a", "b"], "far from"),
        ({"a": SOUND, "b": (0, 4, 5.5)}, ["a"], "impossible odds"),
        ({"average": SOUND, "best": (1.55, 4.2, 6)}, [], "below the average"),
        ({"x": SOUND, "x lay": (1.6, 4.2, 6)}, [], "above the lay"),
    ],
)
def test_prices_that_never_existed(books, kept, reason):
    matches = screen(books)
    assert quotes_used(matches)["book"].to_list() == kept
    listed = matches.problems.filter(kind="price")
    assert listed.height == len(books) - len(kept)
    assert all(reason in text for text in listed["reason"])
    assert set(listed["line"]) == {1}


def test_a_small_arbitrage_is_kept():
    assert quotes_used(screen({"pinnacle": SOUND, "best": (1.75, 4.4, 6.2)})).height == 2


def test_the_screen_can_be_turned_off_but_not_for_impossible_odds():
    books = {"pinnacle": SOUND, "best": (41, 4.2, 6), "c": (1, 4, 5)}
    assert quotes_used(screen(books, screen=False))["book"].to_list() == ["best", "pinnacle"]


@pytest.mark.parametrize(("line", "kept"), [(-0.75, 1), (0.75, 0), (-0.8, 0), (-225, 0)])
def test_handicap_lines(line, kept):
    handicap = {"book": "a", "market": "handicap", "line": line, "home": "one", "away": "other"}
    quotes = quotes_used(screen({"a": SOUND, "b": SOUND}, more=[handicap]))
    assert quotes["market"].to_list().count("handicap") == kept
    assert quotes["market"].to_list().count("result") == 2


PRICES = st.sampled_from(
    [SOUND, SOUND[::-1], (1.7, 4.1, 5.6), (41, 4, 5), (1.01, 1.01, 1.01), (None,) * 3]
)


@settings(max_examples=25)
@given(st.tuples(*[PRICES] * 3), st.tuples(*[PRICES] * 3), st.integers(0, 5))
def test_neither_the_close_nor_the_result_moves_early_prices(early, close, goals):
    def seen(closing, score):
        names = ["a", "b", "best", "a closing", "b closing", "best closing"]
        matches = screen(dict(zip(names, (*early, *closing), strict=True)), score)
        return quotes_used(matches).filter(~pl.col("closing")).rows(), matches.table[
            "decided_at"
        ].item()

    assert seen(close, (goals, 2)) == seen([SOUND] * 3, (1, 0))


def test_a_price_in_the_column_of_total_lines_is_set_aside():
    rows = [{"line": line, "O": 1.9, "U": 1.9} for line in (8.5, 9, 104, 12.5, 7)]
    odds = [{"book": "bookie", "market": "total", "line": "line", "over": "O", "under": "U"}]
    matches = SOURCES.build(table(rows, odds, sport="baseball", screen=True)).load()
    assert quotes_used(matches)["line"].to_list() == [8.5, 9, 12.5, 7]
    assert "total far from the others" in matches.problems["reason"]
