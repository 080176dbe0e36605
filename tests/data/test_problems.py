import polars as pl
import pytest

from fairline.data.problems import counted


@pytest.mark.parametrize(
    ("files", "named"),
    [
        (["/data/1920/E1.csv"], "1920/E1.csv"),
        (["C:\\data\\2019-20\\E1.csv"], "2019-20/E1.csv"),
        (["/data/old/odds.csv", "/data/new/odds.csv"], "old/odds.csv"),
        (["/home/me/odds.csv"], "odds.csv"),
        (["odds.csv"], "odds.csv"),
    ],
)
def test_a_problem_names_its_folder_where_the_file_alone_is_unclear(files, named):
    problem = {"line": 200, "kind": "price", "reason": "outlier", "detail": "A v B"}
    [count] = counted(pl.DataFrame([problem | {"file": file} for file in files]))
    assert count["detail"] == f"A v B ({named}, line 200)"
