"""JSON as rows: The Odds API's answers, or any list of records."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairline.errors import FairlineError

Row = dict[str, Any]


def json_rows(data: bytes, path: Path) -> list[Row]:
    """One document, or one on each line."""
    try:
        return [row for document in _documents(data) for row in _rows(document, path)]
    except (json.JSONDecodeError, RecursionError) as error:
        raise FairlineError(f"{path}: not valid JSON ({str(error)[:80]}).") from None
    except (AttributeError, KeyError, TypeError):
        raise FairlineError(f"{path}: this JSON is not a list of matches. Save a CSV.") from None


def _documents(data: bytes) -> Iterator[Any]:
    text, at, decoder = data.decode("utf-8-sig").strip(), 0, json.JSONDecoder()
    while at < len(text):
        document, at = decoder.raw_decode(text, at)
        yield document
        while text[at : at + 1].isspace():
            at += 1


def _rows(document: Any, path: Path, taken_at: Any = None) -> Iterator[Row]:
    if isinstance(document, list):
        # An answer was taken no sooner than the last of its books' updates.
        taken_at = taken_at or max(_updates(document), default=None)
        for record in document:
            yield from _rows(record, path, taken_at)
    elif document.get("op") in ("mcm", "ocm"):
        raise FairlineError(
            f"{path}: this is a Betfair stream, which fairline does not read. Turn it into a "
            "table with a row for each price, as betfairlightweight can."
        )
    elif "sites" in document:
        raise FairlineError(f"{path}: this is version 3 of The Odds API. Only version 4 is read.")
    elif "bookmakers" in document and "commence_time" in document:
        yield from _prices(document, taken_at or max(_updates([document]), default=None))
    elif isinstance(document.get("scores"), list) and "home_team" in document:
        scores = {side["name"]: side["score"] for side in document["scores"]}
        sides = {f"{side}_score": scores.get(document[f"{side}_team"]) for side in ("home", "away")}
        yield _flat(document) | sides
    elif (wrapped := _wrapped(document)) is not None:
        yield from _rows(wrapped, path, document.get("timestamp"))
    else:
        yield _flat(document)


def _wrapped(document: Row) -> Any:
    """The records, where an answer puts them under one key."""
    keys = ("data", "response", "games", "matches", "events", "results")
    return next((document[k] for k in keys if isinstance(document.get(k), list | dict)), None)


def _updates(events: list[Row]) -> Iterator[Any]:
    for book in (book for event in events for book in event.get("bookmakers") or ()):
        yield from filter(
            None, (one.get("last_update") for one in [book, *book.get("markets", ())])
        )


def _prices(event: Row, taken_at: Any) -> Iterator[Row]:
    match = _flat(event) | ({"timestamp": taken_at} if taken_at else {})
    for book in event["bookmakers"]:
        for market in book["markets"]:
            where = match | {"bookmaker": book["key"], "market": market["key"]}
            yield from (where | outcome for outcome in market["outcomes"])


def _flat(record: Row, prefix: str = "") -> Row:
    """Nested records become columns such as `teams_home_name`. Lists are left out."""
    row: Row = {}
    for name, value in record.items():
        if isinstance(value, dict):
            row |= _flat(value, f"{prefix}{name}_")
        elif not isinstance(value, list):
            row[prefix + name] = value
    return row
