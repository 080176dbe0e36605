"""A clean table, damaged in ways that every row shares."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr

import fairline
from fairline.data.cleaning.soundness import require_sound

MONEYLINE = {"book": "b", "market": "result", "home": "H", "away": "A"}
SPREAD = {"book": "b", "market": "handicap", "line": "spread", "home": "usual", "away": "usual"}
TOTAL = {"book": "b", "market": "total", "line": "total", "over": "usual", "under": "usual"}
HOME_LOST = pl.col("home_score") < pl.col("away_score")


def clean(count=2000):
    random = np.random.default_rng(0)
    edge, teams = random.normal(2, 6, count), np.argsort(random.random((count, 20)))
    margin, total = random.normal(edge, 13.3), random.normal(70, 10, count)
    return pl.DataFrame(
        {
            "kickoff": [str(date(2015, 7, 1) + timedelta(day)) for day in range(count)],
            "home": teams[:, 0].astype(str),
            "away": teams[:, 1].astype(str),
            "home_score": ((total + margin) / 2).round(),
            "away_score": ((total - margin) / 2).round(),
            "spread": -(2 * edge).round() / 2,
            "H": (0.96 / ndtr(edge / 13.3)).clip(1.01),
            "A": (0.96 / ndtr(-edge / 13.3)).clip(1.01),
        }
    ).with_columns(usual=1.91, total=70.0)


def swapped(first, second, where=True):
    pairs = ((first, second), (second, first))
    return [pl.when(where).then(other).otherwise(name).alias(name) for name, other in pairs]


def config(frame, odds):
    data = {"use": "table", "path": frame, "odds": odds, "sport": "american_football"}
    return {"data": data, "strategies": {"s": {"model": "elo"}}}


@pytest.mark.parametrize(
    ("damage", "odds", "words"),
    [
        ([-pl.col("spread")], [SPREAD], "sign of `line` reversed"),
        ([-pl.col("spread")], [SPREAD, MONEYLINE], "handicap contradicts the result"),
        ([-pl.col("spread").abs()], [SPREAD], "favourite's spread"),
        (swapped("home_score", "away_score", HOME_LOST), [MONEYLINE], "winner is listed first"),
        (swapped("H", "A"), [MONEYLINE], "swapped"),
        ([pl.col("total") / 2], [TOTAL], "count the same thing"),
        ([pl.when(pl.int_range(2000) % 3 == 0).then("home")], [SPREAD], "67% of its rows"),
    ],
)
def test_damaged_data_stops_a_run_and_an_audit(damage, odds, words):
    require_sound(fairline.load(config(clean(), odds)["data"]))
    for job in (fairline.run, fairline.audit):
        with pytest.raises(fairline.FairlineError, match=f"The data cannot be trusted.*{words}"):
            job(config(clean().with_columns(damage), odds))


@pytest.mark.parametrize("folder", ["football-data", "football-data-extra"])
def test_every_football_data_file_is_sound(real_data, folder):
    matches = fairline.load({"use": "football_data", "path": real_data / "soccer" / folder})
    assert require_sound(matches) == [] and len(matches) > 10_000


def test_one_damaged_season_earns_no_edge_and_is_named():
    damaged = clean(4000).with_columns(swapped("H", "A", pl.col("kickoff") > "2025-09"))
    settings = config(damaged, [MONEYLINE]) | {"walk": {"test_from": date(2025, 9, 1)}}
    settings["strategies"]["s"] = {"model": "market", "staking": {"use": "flat", "min_edge": -1}}
    settings["strategies"]["s"]["staking"]["min_odds"] = 2
    own = fairline.run(settings).summary["strategies"]["s"]
    assert own["flat_roi_ci"][0] > 0 and own["verdict"] == "inconclusive"
    assert "the underdog blindly in the result market at b in all 202" in own["reason"]


def rounds(lag, weight=0.05):
    """Weekly games whose close knows last week's results, and whose opener does unless `lag`."""
    random, rows, form = np.random.default_rng(0), [], np.zeros(20)
    for week in range(60):
        news = np.zeros(20)
        for home, away in random.permutation(20).reshape(-1, 2):
            opener, surprise = random.normal(0, 5), round(random.normal(0, 13))
            close = opener + weight * lag * (form[home] - form[away]) + random.normal()
            news[[home, away]] = surprise, -surprise
            lines = {"spread": -round(opener), "close": -round(close), "usual": 1.91}
            rows.append(
                {
                    "kickoff": date(2020, 9, 6) + timedelta(7 * week),
                    "home": str(home),
                    "away": str(away),
                }
                | {"home_score": 100 + round(close) + surprise, "away_score": 100, **lines}
            )
        form = news
    return config(pl.DataFrame(rows), [SPREAD, SPREAD | {"line": "close", "closing": True}])["data"]


@pytest.mark.parametrize(("lag", "days"), [(False, 3), (True, 7)])
def test_openers_from_before_the_last_round_are_bet_before_it(lag, days):
    last = fairline.load(rounds(lag)).table.row(-1, named=True)
    assert last["kickoff"] - last["decided_at"] == timedelta(days)


@pytest.mark.parametrize(
    ("lag", "hours", "doubts"), [(True, 24, 1), (True, 192, 0), (False, 24, 0)]
)
def test_a_decide_that_the_prices_contradict_is_doubted(lag, hours, doubts):
    matches = fairline.load(rounds(lag) | {"decide": {"hours_before": hours}})
    assert len(require_sound(matches)) == doubts


class FollowsLastResults:
    """Backs the side that beat its opening line by more last week, if it has seen last week."""

    def predict(self, history, fixtures):
        last = history.filter(pl.col("kickoff") >= fixtures["kickoff"].min() - timedelta(7))
        covered = last["home_score"] - last["away_score"] + last["market_handicap_line"]
        form = dict(zip([*last["home"], *last["away"]], [*covered, *-covered], strict=True))
        gap = [
            form.get(home, 0) - form.get(away, 0) for home, away in fixtures["home", "away"].rows()
        ]
        return fairline.Points(
            0.4 * np.array(gap) - fixtures["market_handicap_line"].to_numpy(), 13
        )


@pytest.mark.parametrize(
    ("decide", "verdict"), [(None, "inconclusive"), ({"hours_before": 1}, "edge")]
)
def test_an_edge_must_survive_a_round_less_of_results_unless_the_time_is_known(
    decide, verdict, monkeypatch
):
    # These returns are also too good to be true, which is another veto.
    monkeypatch.setattr("fairline.evidence.claims.PLAUSIBLE_GAIN", 1.0)
    data = rounds(True, weight=0.4) | {"odds": [SPREAD], "decide": decide}
    strategy = {"model": FollowsLastResults(), "betting": {"markets": "handicap"}}
    run = fairline.run({"data": data, "walk": {"test_from": 2020}, "strategies": {"s": strategy}})
    own = run.summary["strategies"]["s"]
    assert own["flat_roi_ci"][0] > 0 and own["verdict"] == verdict


def test_copies_a_day_later_and_a_close_that_knows_less_are_doubted():
    copies = clean().with_columns(
        pl.col("kickoff").str.to_date().dt.offset_by("1d").cast(pl.String)
    )
    twice = pl.concat([clean(), copies])
    assert len(fairline.load(config(twice, [SPREAD])["data"])) < 1.1 * clean().height
    *_, doubt = require_sound(fairline.load(config(twice, [])["data"]))
    assert "repeat the teams and score" in doubt
    vague = MONEYLINE | {"home": "usual", "away": "usual"}
    for early, close, doubts in ((vague, MONEYLINE, 0), (MONEYLINE, vague, 1)):
        frame = clean().filter(pl.col("H").is_between(1.5, 2.7))
        matches = fairline.load(config(frame, [early, close | {"closing": True}])["data"])
        assert ["swapped" in doubt for doubt in require_sound(matches)] == [True] * doubts


def test_zero_for_no_price_is_no_fault():
    odds = [MONEYLINE, {"book": "other", "market": "result", "home": "none", "away": "none"}]
    assert require_sound(fairline.load(config(clean().with_columns(none=0), odds)["data"])) == []


def test_an_edge_from_a_few_swapped_early_prices_is_not_claimed():
    frame = clean().with_columns(
        CH="H", CA="A", pd=0.0, ph=pl.col("A") / (pl.col("H") + pl.col("A"))
    )
    frame = frame.with_columns(*swapped("H", "A", pl.int_range(2000) % 8 == 0), pa=1 - pl.col("ph"))
    settings = config(frame, [MONEYLINE, MONEYLINE | {"home": "CH", "away": "CA", "closing": True}])
    settings["data"] |= {"pre_match": ["ph", "pd", "pa"], "screen": False}
    settings["strategies"]["s"]["model"] = {
        "use": "column",
        "home": "ph",
        "draw": "pd",
        "away": "pa",
    }
    own = fairline.run(settings | {"walk": {"test_from": 2000}}).summary["strategies"]["s"]
    assert own["verdict"] == "inconclusive" and "moved over 10 points" in own["reason"]
