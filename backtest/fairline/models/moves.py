"""The move from a price to its close, foreseen from how earlier matches' prices moved."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from fairline.clock.fair_prices import BookChoice
from fairline.clock.timeline import PostMatch, Timeline, all_known
from fairline.markets.kinds import SCORE
from fairline.models.base import Decay
from fairline.models.questions import Question
from fairline.models.regression import Term, ridge_regress, sigmoid, standardised
from fairline.predictors.surprises import Surprises, surprises
from fairline.pricing.shared import Repeated
from fairline.support.arrays import Floats

REFIT_DAYS = 7
STATISTICS = (SCORE, "shots", "shots_on_target", "corners", "xg")

# Ridges, in matches. A few closes settle a model's weight, but small effects need thousands.
MAIN_RIDGE, MINOR_RIDGE, CONTEXT_RIDGE = 3.0, 500.0, 1000.0

# In log odds. Anything larger is likelier to be a mistaken price than news.
LARGEST_MOVE, LARGEST_DISAGREEMENT = 1.5, 0.25


class Opening(NamedTuple):
    """Where the answer to a question starts, in log odds."""

    question: Question
    start: Floats
    leans: Floats
    """How far each model is from there, as [model, decision]."""

    @property
    def lean(self) -> Floats:
        return self.leans.sum(axis=0) / max(len(self.leans), 1)


class Move(NamedTuple):
    log_odds: Floats
    closes: Floats
    """How many closing prices it was learnt from."""


@dataclass(frozen=True, eq=False)
class Moves:
    timeline: Timeline
    decay: Decay
    books: BookChoice
    openings: Sequence[Opening]
    """The winner's comes first."""
    reads_prices: bool
    """Whether the openings are the prices of `books`. If not, no price of the match is read."""

    def foreseen(self) -> list[Move]:
        """Each opening's move in turn, as the earlier ones help to foresee the later."""
        moves: list[Move] = []
        for opening in self.openings:
            moved = self._moved(opening)
            closes = self._pooled.matches_known(all_known(moved))
            move = self._fit(opening, moved, moves) if closes.any() else np.zeros(len(closes))
            moves.append(Move(move, closes))
        return moves

    def _moved(self, opening: Opening) -> PostMatch[Floats]:
        closes = self.timeline.later_prices(BookChoice(margin=self.books.margin), "close")
        at_close = closes.map(lambda fair: opening.question.log_odds(fair.distribution))
        return at_close.map(lambda close: _within(close - opening.start, LARGEST_MOVE))

    def _fit(self, opening: Opening, moved: PostMatch[Floats], earlier: list[Move]) -> Floats:
        """A first fit adds the evidence up, and a second learns where to trust it how far."""
        question, start, leans = opening
        other_books = self._other_books(opening)
        quoting = (~np.isnan(other_books)).sum(axis=0)
        consensus = np.nansum(other_books, axis=0) / np.maximum(quoting, 1)
        record = self._record(opening, moved, consensus)
        constant = self._at_home if question.takes_sides else np.ones(len(start))
        remembered = ("move", "lean", "books", *filter(self.timeline.has_statistic, STATISTICS))
        minor = [
            *other_books,
            *self._fitted_scores(opening),
            *(span for name in remembered for span in record.teams[name]),
            *(span * constant for name in ("move", "lean") for span in record.league[name]),
        ]
        terms = [
            *(Term(own, MAIN_RIDGE) for own in leans),
            *(Term(own, MINOR_RIDGE) for own in minor),
            *self._other_questions(opening, earlier),
            Term(start, MAIN_RIDGE, CONTEXT_RIDGE),
            *(Term(own, MINOR_RIDGE, CONTEXT_RIDGE) for own in (constant, opening.lean, consensus)),
        ]
        # With this weight, a squared error in log odds is about twice the divergence.
        weight = sigmoid(start) * sigmoid(-start)
        first = ridge_regress(self._pooled, self.decay, terms, moved, weight)
        contexts = [*self._circumstances, *_stage_and_habits(record), abs(opening.lean), abs(first)]
        contexts = standardised(self._pooled, self.decay, contexts, all_known(moved))
        terms.append(Term(first, MINOR_RIDGE, CONTEXT_RIDGE))
        second = ridge_regress(self._pooled, self.decay, terms, moved, weight, contexts)
        return _within(second, LARGEST_MOVE)

    def _other_books(self, opening: Opening) -> Floats:
        """[book, decision]: how far each is from the start. NaN for the book that gave it."""
        question, start, _ = opening
        gaps = np.full((len(self._prices), len(start)), np.nan)
        used = self.timeline.book_used(self.books, question.market.name)
        for book, price in enumerate(self._prices):
            np.subtract(question.quoted_log_odds(price), start, out=gaps[book], where=used != book)
        return _within(gaps, LARGEST_DISAGREEMENT)

    def _fitted_scores(self, opening: Opening) -> list[Floats]:
        """How far the scores that fit all of a match's markets are from this one's price."""
        price = self.timeline.prices(self.books)
        if not (self.reads_prices and price.lines):
            return []
        gap = opening.question.log_odds(price.scores) - opening.start
        is_alone = np.isnan([price.main_line(name)[0] for name in price.lines]).all(axis=0)
        return [np.where(is_alone, 0.0, _within(gap, LARGEST_DISAGREEMENT))]

    def _other_questions(self, opening: Opening, earlier: list[Move]) -> list[Term]:
        """Their leans, and the moves foreseen so far."""
        terms = []
        for at, other in enumerate(self.openings):
            is_alike = other.question.takes_sides == opening.question.takes_sides
            # What helps the home side makes a draw less likely only if that side is favourite.
            bearing = 1.0 if is_alike else np.tanh(self.openings[0].start)
            if other is not opening:
                terms.append(Term(bearing * other.lean, MINOR_RIDGE))
            if at < len(earlier):
                ridge = MAIN_RIDGE if is_alike else MINOR_RIDGE
                terms.append(Term(bearing * earlier[at].log_odds, ridge))
        return terms

    def _record(self, opening: Opening, moved: PostMatch[Floats], consensus: Floats) -> Surprises:
        """The sides' earlier moves, leans and statistics, each against the price that it had."""
        timeline, lean, takes_sides = self._whole, opening.lean, opening.question.takes_sides

        def of_both_sides(counts: Floats) -> Floats:
            # Roots even out the noise of small counts and large.
            home, away = np.sqrt(np.where((counts >= 0) & np.isfinite(counts), counts, np.nan))
            return home - away if takes_sides else home + away

        values = {"move": moved, "lean": PostMatch(lean), "books": PostMatch(consensus)}
        for name in filter(timeline.has_statistic, STATISTICS):
            values[name] = timeline.scores(name).map(of_both_sides)
        habits = {
            "size": moved.map(np.abs),
            "move by lean": moved.map(np.multiply, lean),
            "lean squared": moved.map(lambda move: np.where(np.isnan(move), np.nan, lean**2)),
        }
        gaps, levels = (values, habits) if takes_sides else ({}, values | habits)
        return surprises(timeline, opening.start, gaps, levels)

    @cached_property
    def _whole(self) -> Timeline:
        return self.timeline.whole().every(0)

    @cached_property
    def _pooled(self) -> Timeline:
        return self._whole.pooled().every(REFIT_DAYS)

    @cached_property
    def _at_home(self) -> Floats:
        return 1 - self.timeline.values("neutral")

    @cached_property
    def _prices(self) -> list[Repeated]:
        """Each book's own."""
        books = self.timeline.books if self.reads_prices else ()
        choices = (BookChoice(book=[book], margin=self.books.margin) for book in books)
        return list(map(self.timeline.moving_prices, choices))

    @cached_property
    def _circumstances(self) -> list[Floats]:
        """The kind of match, the time left for a move, and signs of the care taken by the book."""
        fixtures = self.timeline.fixtures
        minutes = (pl.col("kickoff") - pl.col("decided_at")).dt.total_minutes().clip(0)
        known = [
            *(abs(one.start) if one.question.takes_sides else one.start for one in self.openings),
            np.log1p(fixtures.select(minutes).to_series().to_numpy() / (24 * 60)),
        ]
        if "tier" in fixtures.columns:
            known.append(self.timeline.values("tier"))
        if self.reads_prices:
            known.append(self.timeline.overround(self.books))
        return known


def _stage_and_habits(record: Surprises) -> list[Floats]:
    """How far the season has gone, how much prices move here, and how far toward the models."""
    return [
        record.recently_played,
        np.exp(-record.played / 2),
        record.season_gone,
        record.season_gone**8,
        record.teams["size"][-1],
        record.league["size"][-1],
        *record.league["move by lean"] / (record.league["lean squared"] + 1e-3),
    ]


def _within(values: Floats, limit: float) -> Floats:
    return values.clip(-limit, limit)
