import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.optimize import curve_fit, minimize
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats.outliers_influence import variance_inflation_factor

from fairline import FairlineError
from fairline.evidence.study_fit import with_band

FEATURES = ["a", "b", "kind", "flag"]
FAMILIES = {"logistic": "won", "poisson": "count", "ordinal": "grade", "multinomial": "grade"}


def design(table):
    kind = pl.col("kind")
    columns = table.select("a", "b", grass=kind == "grass", hard=kind == "hard", flag="flag")
    return sm.add_constant(columns.cast(pl.Float64).to_numpy())


def assert_same(fitted, key, expected, rel=1e-6):
    values = np.array(fitted.coefficients[key].to_list())
    assert values == pytest.approx(np.asarray(expected), rel=rel, abs=1e-10)


def assert_inference(fitted, oracle):
    assert_same(fitted, "estimate", oracle.params)
    assert_same(fitted, "std_error", oracle.bse)
    assert_same(fitted, "p_value", oracle.pvalues, rel=1e-4)
    assert_same(fitted, "interval", oracle.conf_int())
    assert fitted.summary["log_likelihood"] == pytest.approx(oracle.llf)


@pytest.mark.parametrize(("use", "family"), [("logistic", "Binomial"), ("poisson", "Poisson")])
def test_weighted_glms_match_statsmodels(study, table, use, family):
    fitted, x = study(table, use, FAMILIES[use], FEATURES, weights="times"), design(table)
    y, times = 1.0 * table[FAMILIES[use]].to_numpy(), table["times"].to_numpy()
    oracle = sm.GLM(y, x, getattr(sm.families, family)(), freq_weights=times).fit(tol=1e-13)
    assert_inference(fitted, oracle)
    keys = ("null_log_likelihood", "deviance", "null_deviance", "aic")
    expected = [oracle.llnull, oracle.deviance, oracle.null_deviance, oracle.aic]
    assert [fitted.summary[key] for key in keys] == pytest.approx(expected)
    band = oracle.get_prediction(x[:20]).conf_int().T
    assert np.vstack(with_band(fitted.fit, x[:20].T)[1:]) == pytest.approx(band, rel=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
def test_weighted_least_squares_matches_statsmodels(study, table, intercept):
    fitted = study(table, "linear", "amount", FEATURES, weights="times", intercept=intercept)
    x = design(table)[:, 1 - intercept :]
    oracle = sm.WLS(table["amount"].to_numpy(), x, table["times"].to_numpy()).fit()
    assert_inference(fitted, oracle)
    keys = ("r2", "adjusted_r2", "f_statistic", "f_p_value")
    expected = [oracle.rsquared, oracle.rsquared_adj, oracle.fvalue, oracle.f_pvalue]
    assert [fitted.summary[key] for key in keys] == pytest.approx(expected)


def test_vif_auc_and_the_null_test(study, table):
    summary, x = study(table, features=FEATURES).summary, design(table)
    oracle = sm.Logit(table["won"].to_numpy(), x).fit(disp=0)
    terms = ["a", "b", "kind[grass]", "kind[hard]", "flag"]
    inflation = {term: variance_inflation_factor(x, at) for at, term in enumerate(terms, 1)}
    assert summary["vif"] == pytest.approx(inflation)
    assert summary["mcfadden_r2"] == pytest.approx(oracle.prsquared)
    assert summary["lr_p_value"] == pytest.approx(oracle.llr_pvalue, rel=1e-4, abs=0)
    assert summary["confusion"] == oracle.pred_table().tolist()
    tied = study(table, features=["kind"])
    assert tied.summary["auc"] == pytest.approx(roc_auc_score(table["won"], tied.fit.fitted[0]))


def test_multinomial_matches_statsmodels(study, table):
    fitted = study(table, "multinomial", "grade", FEATURES)
    oracle = sm.MNLogit(table["grade"].to_numpy(), design(table)).fit(disp=0)
    assert_same(fitted, "estimate", oracle.params.T.ravel())
    assert_same(fitted, "std_error", oracle.bse.T.ravel())
    assert fitted.summary["lr_statistic"] == pytest.approx(oracle.llr)
    assert fitted.summary["model_df"] == oracle.df_model


def test_ordinal_matches_statsmodels(study, table):
    table = table.with_columns(b=pl.col("b") - 2008)
    fitted = study(table, "ordinal", "grade", FEATURES)
    model = OrderedModel(table["grade"].to_numpy(), design(table)[:, 1:], distr="logit")
    oracle = model.fit(method="newton", disp=0)
    thresholds = model.transform_threshold_params(oracle.params)[1:-1]
    assert_same(fitted, "estimate", [*thresholds, *oracle.params[:5]], rel=1e-4)
    errors = fitted.coefficients["std_error"].to_numpy()
    assert [*errors[3:], errors[0]] == pytest.approx(oracle.bse[:6], rel=1e-4)
    assert fitted.summary["lr_statistic"] == pytest.approx(oracle.llr)


@pytest.mark.parametrize("use", FAMILIES)
def test_a_weight_of_two_is_the_row_twice(study, table, use):
    repeated = table[np.repeat(np.arange(table.height), table["times"])]
    twice, weighted = (
        study(repeated, use, FAMILIES[use]),
        study(table, use, FAMILIES[use], weights="times"),
    )
    for key in ("estimate", "std_error"):
        assert_same(weighted, key, twice.coefficients[key])
    assert weighted.summary["cox_snell_r2"] == pytest.approx(twice.summary["cox_snell_r2"])


def test_units_and_a_repeated_column_change_no_probability(study, table):
    odd = table.with_columns(a=pl.col("a") * 1e6 + 1e12, both=pl.col("a") + pl.col("b"), same=0.1)
    fitted = study(odd, features=["a", "b", "both", "same"])
    assert fitted.fit.fitted == pytest.approx(study(table).fit.fitted)
    assert fitted.summary["collinear"] == {"both": ["a", "b"], "same": []}


def test_the_ridge_is_a_normal_prior_on_standardised_terms(study, table):
    x, y = table["a"].to_numpy(), table["won"].to_numpy()

    def loss(theta):
        z = theta[0] + theta[1] * x
        return np.logaddexp(0, z).sum() - z @ y + 50 / 2 * (theta[1] * x.std()) ** 2

    expected = minimize(loss, [0, 0], method="Nelder-Mead", tol=1e-10).x
    assert_same(study(table, features=["a"], ridge=50), "estimate", expected, rel=1e-5)


def test_complete_separation_has_no_estimate_without_a_ridge(study):
    table = pl.DataFrame({"x": [-2, -1, 1, 2], "won": [0, 0, 1, 1]})
    with pytest.raises(FairlineError, match=r"no estimate exists.*separation: 'x' can"):
        study(table, features=["x"])
    assert 0 < study(table, features=["x"], ridge=1).coefficients["estimate"][1] < 1


@pytest.mark.parametrize("use", FAMILIES)
def test_one_category_that_separates_is_named(study, table, use):
    target = FAMILIES[use]
    lowest = pl.when(pl.col("kind") == "hard").then(0).otherwise(pl.col(target).cast(pl.Int64))
    with pytest.raises(FairlineError, match=r"separation: 'kind\[hard\]") as caught:
        study(table.with_columns(lowest.alias(target)), use, target, FEATURES)
    assert "'a" not in str(caught.value)


def test_a_strong_effect_is_not_taken_for_separation(study):
    x = np.linspace(-30, 30, 601)
    y = (x > 0) ^ np.isin(np.arange(601), [299, 302])
    oracle = sm.Logit(y, sm.add_constant(x)).fit(disp=0)
    fitted = study(pl.DataFrame({"x": x, "won": y}), features=["x"])
    assert_same(fitted, "estimate", oracle.params)


@pytest.fixture(scope="module")
def games():
    random = np.random.default_rng(2)
    home = random.integers(0, 6, 300)
    away = (home + random.integers(1, 6, 300)) % 6
    won = random.random(300) < expit(0.3 + 0.4 * (home - away))
    teams = np.array(list("ABCDEF"))
    return pl.DataFrame({"home": teams[home], "away": teams[away], "won": won})


def test_bradley_terry_is_a_logistic_fit_of_team_contrasts(study, games):
    x = [1.0 * (games["home"] == t).to_numpy() - (games["away"] == t).to_numpy() for t in "ABDEF"]
    fitted = study(games, "bradley_terry", features=[], reference="C")
    oracle = sm.Logit(games["won"].to_numpy(), sm.add_constant(np.transpose(x))).fit(disp=0)
    assert_inference(fitted, oracle)
    standings = fitted.study.model.standings(fitted.fit)
    chance = standings.chances[standings.top.index("F"), standings.top.index("C")]
    assert chance == pytest.approx(oracle.predict([[1, 0, 0, 0, 0, 1]])[0])


def test_unlinked_teams_are_named_and_a_ridge_needs_no_reference(study, games):
    apart = games.filter((pl.col("home") < "D") == (pl.col("away") < "D"))
    with pytest.raises(FairlineError, match="A, B, C; D, E, F"):
        study(apart, "bradley_terry", features=[])
    strengths = study(apart, "bradley_terry", features=[], ridge=1).coefficients["estimate"][1:]
    assert len(strengths) == 6
    assert strengths.sum() == pytest.approx(0, abs=1e-9)


def wave(a, height, rate):
    return height * np.exp(rate * a)


def test_a_curve_matches_scipy(study, table):
    start = {"height": 10, "rate": 0}
    fitted = study(table, "curve", "count", ["a"], function=wave, start=start, weights="times")
    a, count, times = (table[name].to_numpy() for name in ("a", "count", "times"))
    values, covariance = curve_fit(wave, a, count, [10, 0], times**-0.5)
    assert_same(fitted, "estimate", values, rel=1e-5)
    assert_same(fitted, "std_error", np.sqrt(np.diag(covariance)), rel=1e-4)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a, p, q: (p + q) * a, "cannot settle 'p', 'q'"),
        (lambda a, p, q: 0 * a, "did not converge"),
        (lambda a, p, q: np.log(p * a) + q, "not finite"),
        (lambda a, p: p * a, "unexpected keyword argument 'q'"),
        (lambda a, p, q: a[:5], "failed"),
    ],
)
def test_a_faulty_curve_is_explained(study, table, function, message):
    with pytest.raises(FairlineError, match=message):
        study(table, "curve", "count", ["a"], function=function, start={"p": 1, "q": 1})
