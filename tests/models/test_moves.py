"""What `blend` learns about the move from a price to its close, and from which matches."""

import numpy as np
import polars as pl
import pytest

import fairline
from builders import OWN_PROBABILITIES, START, simulated, table, wide
from fairline.clock.timeline import Timeline
from fairline.models.base import Decay
from fairline.models.regression import Term, ridge_regress, sigmoid, standardised
from feeds import feed, quote

MODEL = OWN_PROBABILITIES | {"draw": None}
BLEND = {"use": "blend", "models": MODEL, "book": "pinnacle"}
COUNT = 3000
ROW = np.arange(COUNT)
LATE = ROW >= COUNT - 500
NOTHING = np.zeros(COUNT)


def noise(seed, deviation=0.2):
    return np.random.default_rng(seed).normal(0, deviation, COUNT)


def priced(close, lean=NOTHING, other=NOTHING, early=NOTHING, rows=ROW, **columns):
    """Ten matches a day, from the log odds of the closes, the model, another book and the price."""
    random = np.random.default_rng(0)
    teams = np.concatenate([random.permutation(20) for _ in range(COUNT // 10)]).reshape(-1, 2)
    won = random.random(COUNT) < 0.5
    close = close(*teams.T) if callable(close) else close
    columns |= {"day": ROW // 10 * 2, "home_score": 1 * won, "away_score": 1 - won}
    columns |= {"home": [f"T{n}" for n in teams[:, 0]], "away": [f"T{n}" for n in teams[:, 1]]}
    columns |= {"ph": sigmoid(lean), "pa": sigmoid(-lean)}
    odds = []
    for name, log_odds in (("early", early), ("close", close), ("other", other)):
        columns |= {f"{name}_h": 0.98 / sigmoid(log_odds), f"{name}_a": 0.98 / sigmoid(-log_odds)}
        book = "bet365" if name == "other" else "pinnacle"
        odds.append({"market": "result", "book": book, "closing": name == "close"})
        odds[-1] |= {"home": f"{name}_h", "away": f"{name}_a"}
    frame = pl.DataFrame(columns).fill_nan(None)[rows]
    data = table(frame.to_dicts(), odds, sport="american_football")
    data["columns"] |= {"pool": "pool"} if "pool" in columns else {}
    return fairline.load(data)


def home_log_odds(matches, model=BLEND):
    home = wide(fairline.forecast(matches, model, START))[:, 0]
    return np.log(home / (1 - home))


def share_foreseen(matches, among=LATE):
    close = matches.quoted("result").filter("closing").sort("match")
    move = (close["away"] / close["home"]).log().to_numpy()
    return 1 - np.mean((home_log_odds(matches) - move)[among] ** 2) / np.mean(move[among] ** 2)


def test_it_follows_another_book_that_leads_the_price():
    other = noise(1, 0.1)
    assert share_foreseen(priced(other, other=other)) > 0.9


def test_it_remembers_the_teams_that_the_market_comes_round_to():
    liked = np.linspace(-0.1, 0.1, 20)
    assert share_foreseen(priced(lambda home, away: liked[home] - liked[away])) > 0.9


def test_it_learns_where_a_model_counts():
    lean, league = noise(1), np.where(ROW % 2, "Slow", "Sharp")
    # One weight for both leagues would foresee half.
    matches = priced(lean * (league == "Slow"), lean, league=league, pool=league)
    assert share_foreseen(matches) > 0.7


def test_it_finds_nothing_in_moves_that_are_noise():
    assert -0.05 < share_foreseen(priced(noise(1), noise(2), noise(3, 0.05))) < 0.02


def test_a_few_mistaken_closes_do_not_spoil_the_fit():
    lean = noise(1)
    close = np.where((ROW % 300 == 7) & ~LATE, -3 * np.sign(lean), lean / 2)
    matches = priced(close, lean)
    assert share_foreseen(matches) > 0.95


def test_a_new_country_learns_from_the_others():
    lean, country = noise(1), np.where(ROW < COUNT - 10, "Old", "New")
    assert share_foreseen(priced(lean / 2, lean, league=country, pool=country), ROW[-10:]) > 0.9


def test_without_the_price_no_price_of_the_match_is_read():
    last, model = ROW >= COUNT - 10, BLEND | {"price": False}
    plain, moved = (
        home_log_odds(priced(noise(1), noise(2), other=shift, early=shift), model)
        for shift in (NOTHING, 0.3 * last)
    )
    np.testing.assert_array_equal(plain, moved)


def test_the_order_of_the_rows_changes_nothing():
    shuffled = np.random.default_rng(0).permutation(COUNT)
    one, other = (priced(noise(1), noise(2), noise(3), rows=rows) for rows in (ROW, shuffled))
    np.testing.assert_array_equal(home_log_odds(one), home_log_odds(other))


@pytest.mark.parametrize(
    "decay", [{"half_life_days": 1}, {"window_days": 3}, {"window_days": None}]
)
def test_any_memory_gives_a_sound_forecast(decay):
    close = np.where(ROW < 1000, noise(1), np.nan)
    assert (np.abs(home_log_odds(priced(close, noise(2)), BLEND | decay)[500:]) < 0.5).all()


def test_pooled_countries_pass_the_audit_and_ignore_the_test_period():
    data = simulated(countries=3)
    audit = fairline.audit({"data": data, "strategies": {"s": {"model": "blend"}}}, samples=3)
    assert audit.leaks == []
    matches = fairline.load(data)
    late, early = (fairline.forecast(matches, "blend", start) for start in ("2020-11-11", 2019))
    assert late.equals(early.tail(late.height))


def test_a_window_learns_from_closes_and_passes_the_audit():
    random, quotes = np.random.default_rng(0), []
    for match in range(320):
        lead = random.normal(0, 0.1)
        for book, hours, log_odds in (
            ("pinnacle", 40, 0.0),
            ("soft", 30, lead),
            ("soft", 20, lead),
            ("pinnacle", 0.5, lead + random.normal(0, 0.25)),
        ):
            odds = 0.98 / sigmoid(np.array([log_odds, -log_odds]))
            quotes.append(quote(book, hours, *odds, match=match))
    scores = [(24, 20) if won else (20, 24) for won in random.random(320) < 0.5]
    strategy = {"model": "blend", "decide": {"from_hours": 36, "to_hours": 12}}
    config = {
        "data": feed(quotes, scores, hours_apart=72),
        "betting": {"markets": ["result"], "book": "pinnacle"},
        "strategies": {"s": strategy | {"staking": {"use": "flat", "min_edge": 0.0}}},
    }
    summary = fairline.run(config, jobs=1).summary["strategies"]["s"]
    assert summary["bets"] > 20
    assert summary["clv"] > 0
    assert fairline.audit(config, samples=2, jobs=1).leaks == []


def test_the_pooled_ridge_is_least_squares_on_the_results_known():
    matches = fairline.load(simulated(countries=2))
    timeline, random = Timeline.of(matches).pooled(), np.random.default_rng(0)
    plain, varying, context = random.normal(size=(3, len(timeline)))
    weight, decay = random.random(len(timeline)), Decay(half_life_days=200, window_days=500)
    terms = [Term(plain, 2.0), Term(varying, 5.0, 30.0)]
    found = ridge_regress(timeline, decay, terms, timeline.margins(), weight, [context])

    rows = matches.table
    last = rows["decided_at"].arg_max()
    now = rows["decided_at"][last]
    age = (now.date() - rows["kickoff"].dt.date()).dt.total_days().to_numpy()
    recency = 0.5 ** (age / 200) * (age <= 500) * (rows["known_at"] <= now).to_numpy()
    inputs, weight = np.array([plain, varying, varying * context]), weight * recency
    sizes = (inputs[[0, 1, 1]] ** 2 + 1e-4) @ weight / recency.sum()
    sums = inputs * weight @ inputs.T + np.diag([2, 5, 30] * sizes)
    margin = (rows["home_score"] - rows["away_score"]).to_numpy()
    assert found[last] == pytest.approx(
        inputs[:, last] @ np.linalg.solve(sums, inputs * weight @ margin)
    )


def test_standard_scores_are_bounded_and_zero_for_what_says_nothing():
    timeline = Timeline.of(priced(NOTHING))
    varied = np.append(5 + noise(1)[:-1], 100)
    columns = [varied, np.full(COUNT, 0.1), np.full(COUNT, np.nan)]
    scores, *others = standardised(timeline, Decay(), columns, timeline.margins().map(np.isfinite))
    np.testing.assert_allclose(scores[LATE][:-1], (5 * noise(1)).clip(-3, 3)[LATE][:-1], atol=0.1)
    assert scores[-1] == 3
    np.testing.assert_allclose(others, 0, atol=1e-9)
