"""What a bettor's words for a market and a selection mean. What is not understood is refused."""

import re
import unicodedata
from collections.abc import Collection
from typing import NamedTuple

from fairline.data.reading.files import key
from fairline.data.reading.long_table import MARKET_OF, SELECTION_NAMES
from fairline.markets.kinds import MARKETS, REGULATION_SCORE

# fmt: off
MORE_MARKETS = {
    "result": (
        "win", "towin", "matchbetting", "3way", "threeway", "wdw", "windrawwin", "hda", "ftr",
        "ft", "fulltime", "moneyline3way", "3waymoneyline", "draw", "homewin", "awaywin",
    ),
    "total": ("goals", "points", "runs", "goalline", "asiantotal", "gametotal", "underover", "uo"),
    "handicap": ("asian", "pointspread", "ats", "hcp", "hcap", "hdp", "line"),
    "both_teams_to_score": ("bothteamsscore", "bothtoscore", "bts"),
    "double_chance": ("dc",),
    "correct_score": ("cs", "exactscore"),
    "home_total": ("teamtotal", "teamtotals"),
}
# fmt: on
MARKET_NAMED = {re.sub(r"\W", "", word): name for word, name in MARKET_OF.items()} | {
    word: name for name, words in MORE_MARKETS.items() for word in words
}
THREE_WAY = ("1x2", "3way", "threeway", "wdw", "hda")
WORDS = SELECTION_NAMES | {
    "y": "yes",
    "gg": "yes",
    "true": "yes",
    "n": "no",
    "ng": "no",
    "false": "no",
    "hometeam": "home",
    "awayteam": "away",
    "visitor": "away",
    "x1": "homeordraw",
    "2x": "draworaway",
}

_NUMBER = r"(?:\d+(?:[.,]\d+)?[\u00bc-\u00be]?|\.\d+|[\u00bc-\u00be])"
_SECOND_HALF = rf"(?:\s*[,/]\s*[-+]?{_NUMBER})?"
_OVER_UNDER = rf"(?:^|\s)(over|under|o|u)\s*\(?({_NUMBER}{_SECOND_HALF})\)?(?=\s|$)"
# A bare whole number may be part of a name, as in Schalke 04.
_HANDICAP = rf"(?:^|[\s(]|(?<=[a-z])(?=[-+]))((?:[-+]{_NUMBER}|\d+\.\d+|0|pk){_SECOND_HALF})\)?$"
_UNITS = r"\b(?:goals?|points?|pts|runs?|full[ -]?time|ft|match|game)\b"
_SUFFIXES = {
    r"ml|money ?line": "result",
    r"dnb|draw no bet": "draw_no_bet",
    r"ah|asian handicap": "handicap",
    r"btts|both teams to score": "both_teams_to_score",
}


class Meaning(NamedTuple):
    market: str | None = None
    selection: str | None = None
    team: str | None = None
    """If the words name a team, the market and selection are as if that team were at home."""
    line: str | None = None
    statistic: str | None = None
    lay: bool = False
    shorthand: str | None = None
    """Such as A or X, which means something else if a team has that name."""


def meaning(
    market: str | None, selection: str, has_line: bool, statistics: Collection[str]
) -> Meaning:
    """Such as ("AH", "Leeds -0.5") or (None, "Over 2.5"). An unknown part is None."""
    heading, words = _plain(market or ""), _plain(selection)
    lay = any(re.search(r"^lay\b|\blay$", part) for part in (heading, words))
    heading, words = (re.sub(r"^(lay|back)\b|\blay$", "", one).strip() for one in (heading, words))
    # As in "BAL +130", which is an American price and no handicap.
    words = re.sub(r"\s*\(?[-+]\d{3,}\)?$", "", words)
    statistic = None
    for name in sorted(statistics, key=len, reverse=True):
        if name != "score" and re.search(spelt := rf"\b{re.escape(_plain(name))}\b", heading):
            statistic, heading = name, re.sub(spelt, "", heading).strip()
            words = re.sub(spelt, "", words).strip()
    kind, line = _market(heading) if heading else (None, None)
    if heading and kind is None:
        return Meaning()
    if REGULATION_SCORE in statistics and any(word in key(heading) for word in THREE_WAY):
        statistic = statistic or REGULATION_SCORE
    for suffix, implied in _SUFFIXES.items():
        if re.search(mark := rf"\(?\b(?:{suffix})\b\)?", words):
            if kind not in (None, implied):
                return Meaning(kind)
            kind, words = implied, re.sub(mark, "", words).strip(" :") or "yes"
    found = _selection(kind, words, has_line)
    if line and found.line and found.line.lstrip("+") != line.lstrip("+"):
        return Meaning(found.market)
    if found.market == "home_total" and "home" not in heading and found.team is None:
        return Meaning(found.market)
    return found._replace(line=found.line or line, statistic=statistic, lay=lay)


def _plain(words: str) -> str:
    words = re.sub("[\u2212\u2013]", "-", unicodedata.normalize("NFC", words).casefold())
    return " ".join(words.replace("_", " ").split())


def _market(heading: str) -> tuple[str | None, str | None]:
    """Its kind, and any line in its name, as in Over/Under 2.5 Goals."""
    found = re.search(r"[-+]?\d+[.,]\d+|[-+]\d+(?!\w)|(?<=\s)\d+(?=\s|$)", heading)
    unnumbered = heading.replace(found[0], " ") if found else heading
    for words, line in ((heading, None), (unnumbered, found[0] if found else None)):
        for spelt in (words, re.sub(_UNITS, "", words)):
            if kind := MARKET_NAMED.get(re.sub(r"\W", "", spelt)):
                return (kind, line) if MARKETS[kind].has_line or not line else (None, None)
    return None, None


def _selection(kind: str | None, words: str, has_line: bool) -> Meaning:
    if kind in (None, "total", "home_total", "away_total"):
        found = re.search(_OVER_UNDER, words) or re.search(r"(?:^|\s)(over|under|^o|^u)()$", words)
        if found:
            team = re.sub(rf"{_UNITS}|\btotal\b", "", words.replace(found[0], " ")).strip()
            side = WORDS.get(found[1], found[1])
            if team in ("home", "away"):
                return Meaning(f"{team}_total", side, None, found[2] or None)
            kind = "home_total" if team else kind or "total"
            return Meaning(kind, side, team or None, found[2] or None)
    line = None
    if kind in (None, "handicap") and (found := re.search(_HANDICAP, words)):
        kind, line, words = "handicap", found[1], words[: found.start()].strip()
    words = re.sub(r"\s+(?:to win|wins?)$", "", words)
    word = WORDS.get(key(words).removesuffix(".0"), words)
    if kind is None and "/" in words:
        # It may be a double chance, or the half-time and the full-time result.
        return Meaning()
    if kind in (None, "double_chance") and (either := _double_chance(word)):
        return either
    kind = kind or ("handicap" if has_line else "result")
    if named := MARKETS[kind].selection_named(word):
        is_short = word != words and "home" in MARKETS[kind].selections
        return Meaning(kind, named, None, line, shorthand=words if is_short else None)
    if kind == "winning_margin" and (found := re.fullmatch(r"(.+?) (?:to win )?(by .+)", words)):
        return Meaning(kind, MARKETS[kind].selection_named(f"home {found[2]}"), found[1])
    if "home" in MARKETS[kind].selections and word != "draw":
        return Meaning(kind, "home", words, line)
    return Meaning(kind)


def _double_chance(words: str) -> Meaning | None:
    kind = "double_chance"
    if named := MARKETS[kind].selection_named(words):
        return Meaning(kind, named)
    parts = {WORDS.get(key(part), part) for part in re.split(r"\s+or\s+|\s*/\s*", words)}
    if len(parts) != 2:
        return None
    if parts <= {"home", "draw", "away"}:
        return Meaning(kind, "_or_".join(one for one in ("home", "draw", "away") if one in parts))
    return Meaning(kind, "home_or_draw", (parts - {"draw"}).pop()) if "draw" in parts else None
