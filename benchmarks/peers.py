"""The same walks as fairline's, with other libraries. Each refits on the same windows."""

import sys
import warnings
from pathlib import Path

import numpy as np


def refits(days, known, decided, tested, window_days):
    """Each decision's day, history rows and fixture rows, from arrays of times in days."""
    for time in np.unique(decided[tested]):
        today = np.floor(time)
        history = np.flatnonzero((known <= time) & (days >= today - window_days))
        yield today, history, np.flatnonzero(tested & (decided == time))


def penaltyblog_goals(name, steps, days, home, away, home_goals, away_goals, half_life):
    """Result probabilities; NaN for a team with no history, which it cannot price."""
    from penaltyblog.models import DixonColesGoalModel, PoissonGoalsModel

    kind = DixonColesGoalModel if name == "dixon_coles" else PoissonGoalsModel
    out = np.full((len(days), 3), np.nan)
    for today, past, ahead in steps:
        weights = 0.5 ** ((today - days[past]) / half_life)
        model = kind(home_goals[past], away_goals[past], home[past], away[past], weights)
        try:
            model.fit()
        except ValueError:
            continue
        for row in ahead:
            try:
                out[row] = model.predict(home[row], away[row]).home_draw_away
            except ValueError:
                continue
    return out


def logistic(library, steps, days, x, y, half_life):
    """An unpenalised, weighted fit at each step, started from the one before."""
    warnings.simplefilter("ignore")
    if library == "glum":
        from glum import GeneralizedLinearRegressor

        model = GeneralizedLinearRegressor(family="binomial", alpha=0, warm_start=True)
    elif library == "scikit-learn":
        from sklearn.linear_model import LogisticRegression

        model = LogisticRegression(C=np.inf, solver="newton-cholesky", warm_start=True, tol=1e-7)
    else:
        import statsmodels.api as sm
    out, theta = np.full(len(days), np.nan), None
    with_constant = np.column_stack([np.ones(len(x)), x])
    for today, past, ahead in steps:
        weights = 0.5 ** ((today - days[past]) / half_life)
        if library == "statsmodels":
            glm = sm.GLM(y[past], with_constant[past], sm.families.Binomial(), var_weights=weights)
            theta = glm.fit(start_params=theta).params
        else:
            model.fit(x[past], y[past], sample_weight=weights)
            theta = np.append(model.intercept_, model.coef_)
        out[ahead] = 1 / (1 + np.exp(-with_constant[ahead] @ theta))
    return out


def choix_bradley_terry(steps, home, away, home_won):
    """Its fastest solver, warm, over the teams in the window."""
    import choix

    out, strength = np.full(len(home), np.nan), np.zeros(max(home.max(), away.max()) + 1)
    pairs = np.where(home_won[:, None], np.c_[home, away], np.c_[away, home])
    for _, past, ahead in steps:
        teams, games = np.unique(pairs[past], return_inverse=True)
        strength[teams] = choix.ilsr_pairwise(
            len(teams), games.tolist(), alpha=1e-9, initial_params=strength[teams], tol=1e-6
        )
        out[ahead] = 1 / (1 + np.exp(strength[away[ahead]] - strength[home[ahead]]))
    return out


def penaltyblog_elo(rows):
    """The home side's expected score, in one pass that predicts and then updates."""
    from penaltyblog.ratings import Elo

    elo, out = Elo(k=20, home_field_advantage=65), []
    for home, away, result in rows:
        elo.calculate_match_probabilities(home, away)
        out.append(elo.home_win_probability(home, away) if len(out) % 100 == 0 else np.nan)
        elo.update_ratings(home, away, result)
    return np.array(out)


def margin_removers(method):
    import shin
    from backtestbuddy.odds.margin import remove_margin
    from penaltyblog.implied import calculate_implied

    removers = {
        "backtestbuddy": lambda odds: remove_margin(odds, method),
        "penaltyblog": lambda odds: [
            calculate_implied(b, method).probabilities for b in odds.tolist()
        ],
    }
    by_shin = {
        "shin": lambda odds: [shin.calculate_implied_probabilities(b) for b in odds.tolist()]
    }
    return removers | (by_shin if method == "shin" else {})


def backtestbuddy_profit(frame):
    from backtestbuddy.backtest.sport_backtest import PredictionBacktest
    from backtestbuddy.strategies.sport_strategies import ValueBet

    backtest = PredictionBacktest(
        frame,
        odds_columns=["odds_0", "odds_1"],
        outcome_column="outcome",
        date_column="kickoff",
        prediction_column="pick",
        initial_bankroll=1e7,
        strategy=ValueBet(min_ev=0.01, amount=1),
        model_prob_columns=["p_0", "p_1"],
        closing_odds_columns=["close_0", "close_1"],
        settle_simultaneous=True,
    )
    backtest.run()
    backtest.calculate_metrics()
    return backtest.get_detailed_results()["bt_profit"].sum()


def forecast_script(folder, *leagues):
    """What a penaltyblog user would write: read the files, and forecast ten seasons."""
    import pandas as pd

    for league in leagues:
        files = {
            year: Path(folder, f"{year % 100}{year % 100 + 1}", f"{league}.csv")
            for year in range(2012, 2025)
        }
        columns = ["Date", "HomeTeam", "AwayTeam", "FTHG", "FTAG"]
        rows = pd.concat(
            pd.read_csv(file, usecols=columns, encoding="latin-1").dropna().assign(season=year)
            for year, file in files.items()
        )
        dates = pd.to_datetime(rows["Date"], dayfirst=True, format="mixed")
        days = dates.to_numpy("datetime64[D]").astype(float)
        decided = days - np.array([3, 0, 1, 2, 0, 1, 2])[dates.dt.day_of_week]
        steps = refits(days, days + 1, decided, rows["season"].to_numpy() >= 2015, 1095)
        teams = (rows[name].to_numpy(str) for name in columns[1:3])
        goals = (rows[name].to_numpy(int) for name in columns[3:])
        penaltyblog_goals("dixon_coles", steps, days, *teams, *goals, 380)


if __name__ == "__main__":
    forecast_script(*sys.argv[1:])
