import numpy as np
import polars as pl
import pytest

import fairline


@pytest.fixture
def study():
    def run(table, use="logistic", target="won", features=("a", "b"), data=(), **model):
        model = {"use": use, "target": target, "features": list(features), **model}
        return fairline.fit({"data": {"use": "table", "path": table, **dict(data)}, "model": model})

    return run


@pytest.fixture(scope="session")
def table():
    random, rows = np.random.default_rng(1), 600
    a, b = random.normal(size=rows), random.normal(2010, 4, rows)
    kind = random.choice(["clay", "grass", "hard"], rows)
    score = 0.8 * a - 0.1 * (b - 2010) + 0.5 * (kind == "grass")
    noisy = score + random.logistic(size=rows)
    return pl.DataFrame(
        {
            "a": a,
            "b": b,
            "kind": kind,
            "flag": random.random(rows) < 0.4,
            "won": noisy > 0,
            "amount": 1e6 * noisy,
            "count": random.poisson(np.exp(3 + score / 2)),
            "grade": np.digitize(noisy, [-1, 0.3, 1.5]),
            "times": random.integers(1, 4, rows),
        }
    )
