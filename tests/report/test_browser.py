import csv

import pytest

from fairline.results.comparison import compare


def test_names_stay_text_and_every_figure_loads(visit, awkward):
    page = visit(awkward.folder / "report.html")
    for name in awkward.summary["strategies"]:
        assert name in page.inner_text("#verdict")
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(awkward.folder.glob("figures/*")))
    assert all(widths)


def test_a_table_sorts_by_number_both_ways(visit, awkward):
    table = visit(awkward.folder / "report.html").locator("#verdict table")
    profits = sorted(own["profit"] for own in awkward.summary["strategies"].values())
    for expected in (profits, profits[::-1]):
        table.get_by_role("button", name="Profit").click()
        shown = table.locator("td:nth-child(8)").all_inner_texts()
        assert [float(text.replace(",", "")) for text in shown] == pytest.approx(expected, abs=0.01)


def test_bets_can_be_searched_sorted_and_exported(visit, awkward):
    page = visit(awkward.folder / "report.html")
    bets = page.locator("#bets")
    expected = awkward.bets.filter(strategy="_Ca$h v Money$", selection="away")
    bets.get_by_role("searchbox").fill("MONEY$ away")
    bets.get_by_role("button", name="Odds").click()
    assert bets.locator("output").inner_text() == f"Showing 25 of {expected.height} bets"
    bets.get_by_role("button", name="Show more").click()
    assert bets.locator("tbody tr").count() == min(225, expected.height)
    with page.expect_download() as download:
        bets.get_by_role("button", name="Export CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [float(row["odds"]) for row in rows] == pytest.approx(sorted(expected["odds"]))
    assert {"'=1+1", 'a,"b"', "</script><img src=x>"} <= {row["home"] for row in rows}


def test_it_fits_a_phone_and_the_links_go_to_their_sections(visit, awkward):
    page = visit(awkward.folder / "report.html")
    page.set_viewport_size({"width": 360, "height": 700})
    page.eval_on_selector_all("details", "all => all.forEach(one => { one.open = true; })")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("link", name="Money", exact=True).click()
    assert 0 < page.locator("#money").bounding_box()["y"] < 100


def test_the_index_leads_to_the_comparison_and_to_each_run(visit, awkward, tmp_path):
    index = compare(awkward.folder.parent).save(tmp_path / "out") / "index.html"
    for link, title in (("side by side", "Comparison"), ("synthetic", "synthetic")):
        page = visit(index)
        page.get_by_role("link", name=link).first.click()
        page.wait_for_url("**/report.html")
        assert page.inner_text("h1") == title
