"""What the name of a column of prices or lines says."""

import re
from typing import NamedTuple

# fmt: off
MEANINGS = {
    word: meaning
    for meaning, words in {
        "home": "home h 1 r red hw team1 host casa winner",
        "draw": "draw d x tie",
        "away": "away a 2 b blue aw team2 visitor road fora loser",
        "over": "over o >", "under": "under u <", "yes": "yes", "no": "no",
        "handicap": "spread spreads sp handicap ah asian ats runline puckline",
        "total": "total totals ou overunder",
        "both_teams_to_score": "btts bts",
        "result": "ml moneyline money 1x2 h2h win",
        "line": "line lines", "juice": "juice vig vigorish",
        "open": "open opening opener early", "close": "close closing closer c final last",
        "": "odd odds price prices ft full time team decimal american score goals points coeff",
        "other": (
            "ht half 1h 2h fh sh q1 q2 q3 q4 first second quarter period inning f5 set map eh "
            "european dnb dc double chance corner corners card cards min live inplay lay prob "
            "implied fair ev edge model pred neg minus plus"
        ),
    }.items()
    for word in words.split()
}
# fmt: on


class Header(NamedTuple):
    """What a column's name says."""

    name: str
    selection: str | None
    market: str | None
    moment: str | None
    book: str
    number: float | None
    says_line: bool
    is_other: bool
    """Whether it names a part of the match, or a kind of figure, that no map here can place."""

    @classmethod
    def of(cls, name: str) -> "Header":
        text = re.sub(r"(?i)over.?under|\bo/u\b", " ou ", name)
        text = re.sub(r"(?i)money.?line", " ml ", text)
        text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z])", " ", text)
        line = re.search(
            r"(?<![a-zA-Z\d])(\d+)[._](2?5|75|0)(?!\d)|(?i:over|under)_?(\d)(5)(?!\d)", text
        )
        number = float(".".join(filter(None, line.groups()))) if line else None
        if line:
            text = text[: line.start(line.lastindex - 1)] + text[line.end() :]  # type: ignore[operator]
        words = re.findall(r"[<>]|[^\W_]+", text.lower())
        meanings = [MEANINGS.get(word) for word in words]
        book = [word for word, meaning in zip(words, meanings, strict=True) if meaning is None]
        # Run together, as in B365H: a book, then perhaps C for the close, then the side.
        if len(words) == 1 and book and (run := re.fullmatch(r"(\w*?)(c?)([hdax12ou])", words[0])):
            book, meanings = [run[1]], [MEANINGS.get(part) for part in run.groups()[1:]]

        def first(*among: str) -> str | None:
            return next((meaning for meaning in meanings if meaning in among), None)

        selection = first("over", "under", "yes", "no") or first("home", "draw", "away")
        market = first("handicap", "total", "both_teams_to_score", "result")
        if "juice" in meanings and selection in ("home", "away"):
            market = market or "handicap"
        is_other = "other" in meanings or ("max" in book and len(words) > 3)
        moment, stem = first("open", "close"), "_".join(filter(None, book))
        return cls(name, selection, market, moment, stem, number, "line" in meanings, is_other)
