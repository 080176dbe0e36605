"""The comparison, ratings and study pages in a browser."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest

import fairline
import synthetic
from fairline.results.run import Run

SCREENS = [{"width": 1280, "height": 720}, {"width": 390, "height": 800}]
BOXES = "all => all.map(one => one.getBoundingClientRect().toJSON())"


def overlapping(boxes):
    def meet(a, b, low, high):
        return min(a[high], b[high]) - max(a[low], b[low]) > 1

    pairs = combinations(boxes, 2)
    return [(a, b) for a, b in pairs if meet(a, b, "left", "right") and meet(a, b, "top", "bottom")]


@pytest.fixture(scope="module")
def rated(tmp_path_factory):
    data = {"use": "simulated", "teams": 30, "seasons": 2020, "markets": "result"}
    ratings = fairline.ratings({"data": data, "model": "elo"})
    return ratings, ratings.save(tmp_path_factory.mktemp("ratings") / "out")


def test_the_reader_picks_any_teams(visit, rated):
    ratings, folder = rated
    page = visit(folder / "report.html")
    home, away = ratings.table["team"].tail(2)
    chance = ratings.head_to_head.filter(home=home, away=away)["probability"].item()
    page.get_by_role("button", name="None").click()
    for team, menu in ((home, "Team"), (away, "Opponent")):
        page.get_by_role("checkbox", name=team, exact=True).check()
        page.get_by_role("combobox", name=menu).select_option(label=team)
    assert page.locator(".history .name").all_text_contents() == [home, away]
    cell = page.locator(".chances td").nth(1).inner_text()
    assert cell.split() == [f"{chance:.0%}", f"{1 / chance:.2f}"]
    assert f"{chance:.1%}, fair odds {1 / chance:.2f}" in page.inner_text(".price")


@pytest.mark.parametrize("screen", SCREENS)
def test_every_team_at_once_can_still_be_read(visit, rated, screen):
    page = visit(rated[1] / "report.html")
    page.set_viewport_size(screen)
    page.get_by_role("button", name="All", exact=True).click()
    assert page.locator(".history .name").count() == 30
    assert overlapping(page.eval_on_selector_all(".history text", BOXES)) == []
    size = "one => parseFloat(getComputedStyle(one).fontSize)"
    assert page.locator(".chances td").nth(1).evaluate(size) >= 12
    assert page.evaluate("document.documentElement.scrollWidth") == screen["width"]


def test_names_beside_dots_do_not_overlap(visit, rated, tmp_path):
    [figure] = rated[1].glob("figures/*rank-against*")
    (tmp_path / "figure.html").write_bytes(figure.read_bytes())
    assert overlapping(visit(tmp_path / "figure.html").eval_on_selector_all("text", BOXES)) == []


def test_a_study_speaks_plainly_and_gives_a_rate_a_sensible_rise(visit, tmp_path):
    random = np.random.default_rng(0)
    rate = random.uniform(0.2, 0.6, 400)
    weeks = ["Wildcard", *map(str, range(399))]
    won = random.logistic(size=400) < 5 * (rate - 0.4)
    pl.DataFrame({"rate": rate, "won": won, "week": weeks}).write_csv(tmp_path / "games.csv")
    data = {"use": "table", "path": str(tmp_path / "games.csv"), "where": "week <= 300"}
    model = {"use": "logistic", "target": "won", "features": ["rate"]}
    study = fairline.fit({"data": data, "model": model})
    page = visit(study.save(tmp_path / "out") / "report.html")
    text = page.inner_text("main")
    assert "filter left out 99 rows" in text and "games.csv, line 2" in text
    assert not any(jargon in text for jargon in ("`", "<=", tmp_path.name))
    ratio = math.exp(0.1 * study.summary["coefficients"][1]["estimate"])
    row = page.locator("#estimates tbody tr").nth(1).inner_text().split()
    assert row[:3] == ["rate", "0.1", f"{ratio:.2f}"]


def test_a_comparison_judges_each_pair_and_says_when_books_differ(visit, tmp_path):
    def run(name, error, book):
        results = synthetic.results({"elo": error})
        bets = results.bets.with_columns(book=pl.lit(book))
        return Run(replace(results, bets=bets, manifest=results.manifest | {"name": name}))

    runs = [run("a", 0.02, "sharp"), run("twin", 0.02, "sharp"), run("b", 0.5, "soft")]
    page = visit(fairline.compare(runs).save(tmp_path / "all") / "report.html")
    rows = page.locator("#pair-by-pair table").first.locator("tbody tr").all_inner_texts()
    assert "a/elo v b/elo differs (a/elo has the better" in " ".join(rows[0].split())
    assert " ".join(rows[2].split()) == "a/elo v twin/elo no clear difference"
    assert "a/elo, twin/elo at sharp; b/elo at soft" in page.inner_text("main")
    page = visit(fairline.compare(runs[:2]).save(tmp_path / "twins") / "report.html")
    assert "books differ" not in page.inner_text("main")
