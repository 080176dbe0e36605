"""With no pool column, leagues are fitted apart until a team is known to have played in both."""

from datetime import timedelta
from itertools import permutations

import numpy as np
import polars as pl
import pytest

import fairline
from builders import START, table
from fairline.clock import links

MODELS = ["dixon_coles", "state_space", "bradley_terry", "elo"]
TEAMS = {"North": "ABCD", "South": "EFGH", "West": "IJKL"}
LINK = 60


def rounds(first, last):
    random = np.random.default_rng(first)
    return [
        {"day": day, "league": league, "home": home, "away": away}
        | dict(zip(("home_score", "away_score"), random.poisson(1 + at, 2).tolist(), strict=True))
        for day in range(first, last, 2)
        for at, (league, teams) in enumerate(TEAMS.items())
        for home, away in [list(permutations(teams, 2))[5 * day // 2 % 12]]
    ]


def with_a_link(league):
    tie = {"day": LINK, "league": league, "home": "A", "away": "E"}
    return [*rounds(0, LINK), tie, *rounds(LINK + 4, 2 * LINK)]


def loaded(rows, pools=None):
    data = table([row | ({"pool": pools[row["league"]]} if pools else {}) for row in rows])
    data["columns"] |= {"pool": "pool"} if pools else {}
    return fairline.load(data)


def chances(model, rows, pools=None, first=0, last=2 * LINK):
    period = START + timedelta(first), START + timedelta(last)
    forecasts = fairline.forecast(loaded(rows, pools), model, period[0], test_to=period[1])
    assert forecasts.height
    return forecasts["probability"].to_numpy()


@pytest.mark.parametrize("model", MODELS)
def test_a_later_link_changes_nothing_before_it(model):
    apart = chances(model, rounds(0, LINK), {league: league for league in TEAMS})
    assert chances(model, with_a_link("Cup"), last=LINK - 1) == pytest.approx(apart, abs=1e-7)


@pytest.mark.parametrize("league", ["Cup", "North"])
@pytest.mark.parametrize("model", ["dixon_coles", "bradley_terry"])
def test_a_cup_tie_or_a_promotion_pools_its_two_leagues_from_that_match_on(model, league):
    rows, pools = with_a_link(league), {"North": "a", "South": "a", "Cup": "a", "West": "b"}
    pooled = chances(model, rows, pools, first=LINK)
    assert chances(model, rows, first=LINK) == pytest.approx(pooled, abs=1e-6)


def test_a_fixture_without_a_result_links_nothing_for_others():
    rows = with_a_link("Cup")
    tie = next(row for row in rows if row["league"] == "Cup")
    tie |= {"home_score": None, "away_score": None}
    without = [row for row in rows if row is not tie]
    assert chances("dixon_coles", rows) == pytest.approx(chances("dixon_coles", without), abs=1e-7)


def test_a_pool_column_is_obeyed_and_so_many_links_make_one_pool(monkeypatch):
    rows, one = with_a_link("Cup"), dict.fromkeys([*TEAMS, "Cup"], "all")
    together = chances("dixon_coles", rows, one, first=LINK + 1)
    assert chances("dixon_coles", rows, first=LINK + 1) != pytest.approx(together, abs=1e-3)
    monkeypatch.setattr(links, "MOST_LINKED", 2)
    assert chances("dixon_coles", rows, first=LINK + 1) == pytest.approx(together, abs=1e-6)


def test_a_link_does_not_count_a_team_s_matches_twice():
    rows = with_a_link("Cup")
    facts = (
        fairline.features(loaded(rows, pools)).select(pl.col("^(home|away)_.*$"))
        for pools in (None, dict.fromkeys([*TEAMS, "Cup"], "one"))
    )
    assert next(facts).equals(next(facts))


def test_linked_leagues_pass_the_audit():
    prices = {"H": 2.5, "D": 3.3, "A": 2.9}
    odds = [{"book": "bookie", "market": "result", "home": "H", "draw": "D", "away": "A"}]
    data = table([row | prices for row in with_a_link("Cup")], odds)
    strategies = {name: {"model": name} for name in MODELS}
    config = {"data": data, "walk": {"test_from": START}, "strategies": strategies}
    assert fairline.audit(config, samples=2, jobs=1).leaks == []
