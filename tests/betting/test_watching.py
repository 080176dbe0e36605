"""Strategies that watch prices move."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fairline
from builders import simulated
from fairline.clock import decisions
from feeds import feed, hours_before, quote, random_quotes, watch, watching

WINDOW = {"from_hours": 72, "to_hours": 1}
EVENS = quote("sharp", 100, 2.0, 2.0)
DRIFTING = [
    EVENS,
    quote("soft", 60, 1.95, 1.8),
    quote("soft", 40, 2.10, 1.7),
    quote("soft", 40 - 1 / 60, 1.95, 1.8),
    quote("soft", 10, 2.20, 1.6),
]


def taken(run):
    """Each bet's odds, and the hours before kick-off at which it was seen."""
    bets = run.bets
    return list(zip(bets["odds"], hours_before(bets["decided_at"], bets["kickoff"]), strict=True))


def test_the_first_price_that_qualifies_is_taken_once():
    run = watch(feed(DRIFTING), WINDOW)
    assert taken(run) == [(2.10, 40)]
    assert run.bets.select("edge", "lasted_minutes", "profit").row(0) == pytest.approx(
        (0.05, 1, 1.1)
    )


def test_a_price_that_goes_during_the_delay_is_missed_and_the_watch_goes_on():
    run = watch(feed(DRIFTING), WINDOW | {"delay_minutes": 2})
    assert taken(run) == [(2.20, 10)]
    assert hours_before(run.bets["struck_at"], run.bets["kickoff"]) == pytest.approx([10 - 2 / 60])
    assert run.results.skipped.filter(pl.col("reason").str.contains("missed"))["count"].item() == 1


def test_a_delayed_bet_is_valued_again_when_it_is_struck():
    sharp_follows = quote("sharp", 10 - 1 / 60, 2.3, 1.77)
    assert taken(watch(feed([*DRIFTING, sharp_follows]), WINDOW | {"delay_minutes": 2})) == []


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ({"from_hours": 30}, [(2.20, 10)]),
        ({"from_hours": 5, "to_hours": 2}, [(2.20, 5)]),
        ({"from_hours": 72, "to_hours": 41}, []),
        ({"from_hours": 72, "to_hours": 40}, [(2.10, 40)]),
        ({"from_hours": 39, "to_hours": 10.01, "delay_minutes": 30}, []),
        ({"hours_before": 40}, [(2.10, 40)]),
        ({"hours_before": 39}, []),
        ({"hours_before": 40, "delay_minutes": 5}, []),
    ],
)
def test_only_prices_on_offer_inside_the_window_count(window, expected):
    assert taken(watch(feed(DRIFTING), window)) == expected


@pytest.mark.parametrize(("max_age", "expected"), [(4, []), (6, [(2.20, 5)])])
def test_a_stale_price_is_not_taken(max_age, expected):
    fresh = [quote("sharp", hours, 2.0, 2.0) for hours in (6, 3)]
    window = {"from_hours": 5, "max_age_hours": max_age}
    assert taken(watch(feed([*DRIFTING, *fresh]), window)) == expected


def test_no_bet_is_struck_after_kickoff():
    late = [EVENS, quote("soft", 1 / 60, 2.5, 1.5)]
    assert len(taken(watch(feed(late), {"from_hours": 5}))) == 1
    assert taken(watch(feed(late), {"from_hours": 5, "delay_minutes": 2})) == []


def minute_by_minute(quotes, delay, opens=180, closes=20):
    """What a bettor who looked at every change would bet: (match, selection, odds, minute seen)."""

    def price(match, book, minute):
        said = [q for q in quotes if q[:2] == (match, book) and round(q[2] * 60) >= minute]
        latest = min(said, key=lambda q: q[2], default=None)
        return latest[3:5] if latest and latest[3] else None

    def qualifies(match, book, side, minute):
        sharp, soft = price(match, "sharp", minute), price(match, book, minute)
        return sharp and soft and fairline.remove_margin(sharp)[side] * soft[side] - 1 >= 0.07

    bets = set()
    for match in {q[0] for q in quotes}:
        changes = {round(q[2] * 60) for q in quotes if q[0] == match} | {opens}
        for side, selection in enumerate(("home", "away")):
            for minute in sorted((m for m in changes if closes <= m <= opens), reverse=True):
                books = [b for b in ("soft", "softer") if qualifies(match, b, side, minute)]
                best = max(books, key=lambda b: price(match, b, minute)[side], default=None)
                if best and minute > delay and qualifies(match, best, side, minute - delay):
                    bets.add((match, selection, price(match, best, minute - delay)[side], minute))
                    break
    return bets


@pytest.mark.parametrize(("seed", "delay"), [(0, 0), (1, 3), (2, 30)])
def test_a_watch_agrees_with_looking_at_each_change_in_turn(seed, delay, monkeypatch):
    monkeypatch.setattr(decisions, "QUOTES_AT_ONCE", 400)
    quotes = random_quotes(seed)
    window = {"from_hours": 3, "to_hours": 1 / 3, "delay_minutes": delay}
    run = watch(feed(quotes), window, ["soft", "softer"], min_edge=0.07)
    minutes = (pl.col("kickoff") - pl.col("decided_at")).dt.total_minutes()
    found = run.bets.select("match", "selection", "odds", minutes).rows()
    assert len(found) > 10 and sorted(found) == sorted(minute_by_minute(quotes, delay))
    by_delay = run.summary["strategies"]["only"]["timing"]["by_delay"]
    assert {row["group"]: row["bets"] for row in by_delay}[5] == len(minute_by_minute(quotes, 5))


def test_later_prices_and_row_order_change_no_earlier_bet():
    quotes, window = random_quotes(3), {"from_hours": 3, "delay_minutes": 2}
    cut_off = [q for q in reversed(quotes) if q[2] >= 2]
    whole, early = (
        watch(feed(some), window, ["soft", "softer"], min_edge=0.1)
        .bets.filter(pl.col("struck_at") <= pl.col("kickoff") - pl.duration(hours=2))
        .select("match", "selection", "book", "odds", "probability", "decided_at")
        for some in (quotes, cut_off)
    )
    assert whole.height > 5
    assert_frame_equal(whole, early)


def test_a_model_sees_a_result_that_comes_in_during_the_window():
    class Streak:
        def predict(self, history, fixtures):
            return fairline.Results(*((0.6, 0, 0.4) if history.height else (0.5, 0, 0.5)))

    quotes = [quote("soft", hours, 1.9, 1.9 + hours / 1e3, match=1) for hours in (60, 30, 10)]
    data = feed([quote("soft", 60, 1.9, 1.9), *quotes], hours_apart=48)
    config = watching(data, WINDOW)
    config["strategies"]["only"]["model"] = Streak()
    assert taken(fairline.run(config)) == [(1.9, 30)]


def test_a_consensus_leaves_out_the_book_being_bet():
    quotes = [quote("a", 9, 2.0, 2.0), quote("b", 9, 1.25, 5.0), quote("c", 9, 4.0, 4 / 3)]
    bets = watch(feed(quotes), WINDOW, ["b", "c"], ["a", "b", "c"]).bets
    assert dict(bets.select("book", "probability").rows()) == pytest.approx(
        {"c": (0.5 + 0.8) / 2, "b": (0.5 + 0.75) / 2}
    )


def test_a_book_alone_in_a_consensus_is_not_bet_against_itself():
    quotes = [quote("a", 9, 2.1, 2.1), quote("b", 0.5, 2.0, 2.0)]
    assert watch(feed(quotes), WINDOW, "a", ["a", "b"], min_edge=-1).bets.is_empty()


@pytest.mark.parametrize("model", ["a", ["a", "b"]])
def test_a_line_that_the_sharp_books_do_not_quote_is_valued_from_theirs(model):
    quotes = [quote(book, 9, 2.0, 2.0, "total", 44.5) for book in "ab"]
    run = watch(feed([*quotes, quote("soft", 5, 2.0, 1.8, "total", 41.5)]), WINDOW, model=model,
                markets="total")  # fmt: skip
    points, sd = np.arange(200), fairline.load(feed(quotes)).sport.total_sd
    mass = np.exp(-0.5 * ((points - 44.5) / sd) ** 2)
    assert run.bets.select("selection", "line", "outcome").rows() == [("over", 41.5, "win")]
    assert run.bets["probability"].item() == pytest.approx(mass[42:].sum() / mass.sum(), abs=1e-3)


@pytest.mark.parametrize("decide", [WINDOW, {"delay_minutes": 1}])
def test_data_with_no_times_cannot_be_watched(decide):
    config = {"data": simulated(), "strategies": {"s": {"model": "elo", "decide": decide}}}
    with pytest.raises(fairline.FairlineError, match="does not say when any price was taken"):
        fairline.run(config)


def test_a_grid_varies_the_moment_and_picks_it_from_earlier_seasons():
    quotes = []
    for match in range(160):
        quotes += [quote("sharp", hours, 2.0, 2.0, match=match) for hours in (100, 0.1)]
        quotes += [
            quote("soft", 30, 2.1, 1.7, match=match),
            quote("soft", 3, 2.3, 1.6, match=match),
        ]
    run = watch(feed(quotes), {}, grid={"decide.hours_before": [24, 2]})
    seasons = run.bets.group_by("season", maintain_order=True).agg(pl.col("odds").unique())
    assert seasons["odds"].to_list() == [[2.1]] + [[2.3]] * (seasons.height - 1)
    assert seasons.height > 2


def test_a_watcher_passes_the_audit_and_reports_its_timing(tmp_path):
    config = watching(feed(random_quotes(4, matches=30)), {"from_hours": 3, "delay_minutes": 2})
    config["strategies"]["elo"] = config["strategies"]["only"] | {"model": "elo"}
    assert fairline.audit(config, samples=3).leaks == []
    run = fairline.run(config)
    again = fairline.Run.open(run.save(tmp_path / "run"))
    timing = again.summary["strategies"]["only"]["timing"]
    assert timing == run.summary["strategies"]["only"]["timing"]
    bets = run.bets.filter(strategy="only").height
    assert sum(row["bets"] for row in timing["by_hours_before"]) == bets
    assert "Timing" in (tmp_path / "run/report.html").read_text()


def test_a_prediction_is_decided_when_it_is_made_and_settles_against_the_later_close(tmp_path):
    sharp = [quote("sharp", hours, 2.0, 2.0, match=1) for hours in (50, 1)]
    data = feed([EVENS, *sharp, quote("soft", 49, 2.2, 1.6, match=1)])
    shift = datetime.now(UTC) + timedelta(hours=48) - data["path"]["kickoff"].max()
    rows = data["path"].with_columns(pl.col("kickoff", "seen") + shift)
    past = pl.col("kickoff") < datetime.now(UTC)
    rows.filter(~past, pl.col("seen") < datetime.now(UTC)).write_csv(tmp_path / "coming.csv")
    config = watching(data | {"path": rows.filter(past)}, {"from_hours": 72, "max_age_hours": 6})
    folder = fairline.predict(config, tmp_path / "coming.csv").save(tmp_path / "saved")
    bets = fairline.settle(folder, config={"data": data | {"path": rows}}).bets
    assert bets["clv"].to_list() == pytest.approx([0.1])


def test_an_early_decision_does_not_know_the_starting_quarterback(shipped):
    config = shipped("nfl") | {"walk": {"test_from": 2024}, "betting": {}}
    config["strategies"] = {
        f"{hours} {player}": {
            "model": {"use": "state_space", "key_player": player},
            "decide": {"hours_before": hours},
        }
        for hours in (1, 48)
        for player in ("qb_id", None)
    }
    loss = {
        name: own["log_loss"] for name, own in fairline.run(config).summary["strategies"].items()
    }
    assert loss["48 qb_id"] == loss["48 None"] and loss["1 qb_id"] != loss["1 None"]
