import csv
import re
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest

import fairline
import synthetic
from fairline.evidence.returns import Returns
from fairline.report.formats import PROFIT, RETURN, Number
from fairline.report.page import write_page
from fairline.report.parts import Column, Listing, Page, Section
from fairline.results.comparison import compare
from fairline.results.run import Run

TEAMS = ["West Ham", "West Brom", "Fulham", "Southampton", "Wolves", "West Ham U21"]
OPEN_FOLDS = "document.querySelectorAll('details').forEach(one => { one.open = true; })"


@pytest.fixture(scope="module")
def league(tmp_path_factory):
    run = Run(synthetic.results({"sharp": 0.02, "blunt": 0.3}, teams=TEAMS))
    run.save(tmp_path_factory.mktemp("league") / "run")
    return run


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Kelly stakes that fall under the minimum, a rule that opposes, and their portfolio."""
    strategies = {
        "kelly": {"model": "poisson", "staking": {"use": "kelly", "fraction": 0.05}},
        "fade": {"rule": {"oppose": "home", "where": "market_home > 0.5"}},
    }
    config = {
        "data": {"use": "simulated", "seasons": {"from": 2020, "to": 2022}},
        "betting": {"markets": ["result", "total"], "commission": 0.02, "min_stake": 0.4},
        "strategies": strategies,
        "portfolio": {"strategies": list(strategies)},
    }
    run = fairline.run(config, jobs=1)
    run.save(tmp_path_factory.mktemp("mixed") / "run")
    return run


def explore(visit, run):
    page = visit(run.folder / "report.html")
    page.get_by_role("link", name="Bets", exact=True).click()
    page.wait_for_selector(".explorer tbody tr")
    return page


def figure(page, key):
    return page.locator(f"[data-figure={key}] > *").all_inner_texts()


def exported(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    return list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))


def assert_measures_are(page, summary):
    for shown, key in (("roi", "flat_roi"), ("clv", "clv")):
        numbers = re.findall(r"[-+]?[\d.]+(?=%)", " ".join(figure(page, shown)))
        expected = 100 * np.array([summary[key], *summary[f"{key}_ci"]])
        assert list(map(float, numbers)) == pytest.approx(expected, abs=0.006)


def test_names_stay_text_and_every_figure_loads(visit, awkward):
    page = visit(awkward.folder / "report.html")
    for name in awkward.summary["strategies"]:
        assert name in page.inner_text("#overview")
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(awkward.folder.glob("figures/*")))
    assert all(widths)


def test_a_table_sorts_by_number_both_ways(visit, awkward):
    table = visit(awkward.folder / "report.html").locator("#overview table").first
    profits = sorted(own["profit"] for own in awkward.summary["strategies"].values())
    for expected in (profits, profits[::-1]):
        table.get_by_role("button", name="Profit").click()
        shown = table.locator("td:last-child").all_inner_texts()
        assert [float(text.replace(",", "")) for text in shown] == pytest.approx(expected, abs=0.01)


def test_one_strategy_shows_at_a_time_and_leads_to_its_bets(visit, league):
    page = visit(league.folder / "report.html")
    page.get_by_role("link", name="blunt").click()
    assert page.locator("section:visible h2").all_text_contents() == ["blunt"]
    page.get_by_role("link", name="export these bets").click()
    page.wait_for_selector(".explorer tbody tr")
    assert {row["strategy"] for row in exported(page)} == {"blunt"}
    page.go_back()
    assert page.locator("section:visible h2").all_text_contents() == ["blunt"]


def test_the_worst_drawdown_has_its_dates_and_amount(visit, league):
    own, page = league.summary["strategies"]["blunt"], visit(league.folder / "report.html")
    page.get_by_label("Go to a strategy").select_option(label="blunt")
    shown = page.locator("section:visible .keys div", has_text="Worst drawdown").inner_text()
    span = f"{own['max_drawdown_from']} to {own['max_drawdown_to']}"
    assert f"{own['max_drawdown_amount']:.2f} lost, {span}" in shown


def test_every_view_gives_the_summarys_level_stake_roi(visit, mixed):
    page = explore(visit, mixed)
    accounts = mixed.summary["strategies"] | {"portfolio": mixed.summary["portfolio"]}
    assert accounts["kelly"]["bets"] < accounts["kelly"]["bets_chosen"]
    for name, own in accounts.items():
        page.get_by_label("Go to a strategy").select_option(label=name)
        view = page.locator("section:visible")
        assert RETURN(own["flat_roi"]) in view.locator(".keys").inner_text()
        assert "As backtested" not in view.text_content()
        assert "2% commission" not in view.text_content()
        view.get_by_role("link", name="export these bets").click()
        assert figure(page, "count")[0] == f"{own['bets_chosen']:,}"
        assert figure(page, "profit") == [PROFIT(own["profit"]), f"on {own['staked']:,.0f} risked"]
        assert_measures_are(page, own)


def test_the_figures_and_the_export_follow_the_filters(visit, league):
    page = explore(visit, league)
    page.select_option("[name=account]", label="blunt")
    page.select_option("[name=selection]", label="away")
    typed = {"From date": "2015-09-05", "To date": "2016-08-06", "Max odds": "6", "Min edge": "5"}
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    bets = league.results.own("bets", "blunt")
    wanted = bets.select(
        (pl.col("selection") == "away")
        & pl.col("kickoff").dt.date().is_between(date(2015, 9, 5), date(2016, 8, 6))
        & (pl.col("odds") <= 6)
        & (pl.col("edge") >= 0.05)
    ).to_series()
    assert_measures_are(page, Returns(bets).summary(wanted.to_numpy()))
    page.get_by_role("button", name="Odds").click()
    odds = [float(row["odds"]) for row in exported(page)]
    assert odds == pytest.approx(sorted(bets.filter(wanted)["odds"]), abs=1e-4)
    page.get_by_label("Min odds").fill("99")
    assert (figure(page, "count")[0], exported(page)) == ("0", [])


def test_a_team_means_that_team_even_after_back(visit, league, tmp_path):
    page = explore(visit, league)
    page.get_by_role("combobox", name="Team", exact=True).fill("West Ham")
    expected = league.bets.filter(pl.any_horizontal(pl.col("home", "away") == "West Ham")).height
    assert len(exported(page)) == expected
    (tmp_path / "other.html").write_text("<link rel=icon href=data:,>")
    visit(tmp_path / "other.html").go_back()
    page.wait_for_selector(".explorer tbody tr")
    if not page.get_by_role("combobox", name="Team", exact=True).input_value():
        expected = league.bets.height
    assert (len(exported(page)), figure(page, "count")[0]) == (expected, f"{expected:,}")


def test_exported_names_are_no_formulas(visit, awkward):
    rows = exported(explore(visit, awkward))
    assert len(rows) == awkward.bets.height
    assert {"'=1+1", 'a,"b"', "</script><img src=x>"} <= {row["home"] for row in rows}


def test_a_bet_opens_to_its_reasons(visit, mixed):
    page = explore(visit, mixed)
    page.select_option("[name=account]", label="kelly")
    bet = exported(page)[3]
    page.locator(".explorer tbody tr").nth(3).click()
    details = mixed.details.filter(strategy="kelly", home=bet["home"], away=bet["away"])
    rate = details.filter(name="home_rate", season=int(bet["season"]))["value"].item()
    shown = page.locator(".reasons li", has_text=f"{bet['home']}: rate").locator("strong")
    assert float(shown.inner_text()) == pytest.approx(rate, rel=1e-3)


def test_a_listing_is_searched_by_the_words_that_it_shows(visit, tmp_path):
    frame = pl.DataFrame({"home": TEAMS, "away": TEAMS[2:] + TEAMS[:2], "odds": 2.0077})
    columns = [Column("home", "Home"), Column("away", "Away"), Column("odds", "Odds", Number(2))]
    write_page(Page("", "", [Section("All", [Listing("rows", columns, frame)])]), tmp_path)
    page = visit(tmp_path / "report.html")
    for typed, count in {"West Ham": 2, "lv": 0, "077": 0, "2.01": 6, "sou bro": 1}.items():
        page.get_by_role("searchbox").fill(typed)
        assert len(exported(page)) == page.locator("tbody tr").count() == count


def test_100_000_bets_fit_in_5_mb(visit, tmp_path):
    results = synthetic.results({f"strategy {n}": n / 20 for n in range(10)}, weeks=500, a_week=20)
    names = pl.DataFrame({"kind": "feature", "name": list("abcdef")})
    details = results.bets.select("strategy", "match").unique().join(names, how="cross")
    details = details.with_columns(value=np.random.default_rng(0).normal(size=details.height))
    run = Run(replace(results, details=details.lazy()))
    assert run.bets.height > 100_000
    assert (run.save(tmp_path / "run") / "report.html").stat().st_size < 5_000_000
    page = explore(visit, run)
    assert figure(page, "count")[0] == f"{run.bets.height:,}"
    page.locator(".explorer tbody tr").first.click()
    assert re.search(r"room only for later bets|\nf ", page.inner_text(".reasons"))


def test_no_table_is_cut_off_on_a_phone(visit, mixed):
    page = explore(visit, mixed)
    page.set_viewport_size({"width": 390, "height": 700})
    page.evaluate(OPEN_FOLDS)
    for anchor in page.eval_on_selector_all("section", "all => all.map(one => one.id)"):
        page.evaluate("goTo", anchor)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        hidden = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
        assert page.eval_on_selector_all(".scroll", hidden) == 0


def test_in_print_headers_repeat_and_numbers_stay_whole(visit, league):
    page = visit(league.folder / "report.html")
    page.emulate_media(media="print")
    style = "(one, name) => getComputedStyle(one)[name]"
    assert page.locator("thead").first.evaluate(style, "breakInside") == "avoid"
    assert page.locator("th button").first.evaluate(style, "display") == "contents"
    assert page.locator("td.number small").first.evaluate(style, "whiteSpace") == "nowrap"


def test_the_index_leads_to_the_comparison_and_to_each_run(visit, awkward, tmp_path):
    index = compare(awkward.folder.parent).save(tmp_path / "out") / "index.html"
    for link, title in (("side by side", "Comparison"), ("synthetic", "synthetic")):
        page = visit(index)
        page.get_by_role("link", name=link).first.click()
        page.wait_for_url("**/report.html")
        assert page.inner_text("h1") == title


@pytest.mark.parametrize(
    ("stance", "sides"), [("on", ("home", "away")), ("against", ("away", "home"))]
)
def test_a_team_s_bets_can_be_narrowed_to_those_on_it_or_against_it(visit, league, stance, sides):
    page = explore(visit, league)
    page.fill("[name=team]", "Fulham")
    page.select_option("[name=stance]", stance)
    at_home, away = (league.bets.filter(**{venue: "Fulham"}) for venue in ("home", "away"))
    count = (at_home["selection"] == sides[0]).sum() + (away["selection"] == sides[1]).sum()
    assert len(exported(page)) == count > 0
