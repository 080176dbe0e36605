"""The settings, described from the classes that validate them: for editors, terminal and docs."""

import ast
import inspect
import json
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, models_json_schema
from pydantic_core.core_schema import ModelSchema

from fairline.betting.conditions import OF_THE_BET, OF_THE_PRICES
from fairline.betting.staking import STAKING
from fairline.data.sources.base import SOURCES
from fairline.engine.config import Experiment
from fairline.errors import FairlineError, suggest
from fairline.models.base import MODELS
from fairline.predictors.base import FEATURES
from fairline.predictors.facts import FACTS
from fairline.rankings.ratings import RatingsConfig
from fairline.report.parts import Column, Part, Table, Text
from fairline.settings.options import Options
from fairline.studies.base import STUDY_MODELS
from fairline.studies.sample import STUDY_DATA
from fairline.studies.study import Study

Schema = dict[str, Any]

REGISTRIES = {
    "Models": MODELS,
    "Staking rules": STAKING,
    "Features": FEATURES,
    "Data sources": SOURCES,
    "Study models": STUDY_MODELS,
}
TYPE_NAMES = {"string": "text", "boolean": "true or false", "integer": "whole number"}
HEADINGS = ("Key", "Takes", "Default", "Meaning")


@cache
def _field_docstrings(block: type) -> dict[str, str]:
    """The docstring under each of a class's own fields."""
    [definition] = ast.parse(inspect.getsource(block)).body
    found = {}
    for statements in pairwise(ast.iter_child_nodes(definition)):
        match statements:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found


class _WithDocstrings(GenerateJsonSchema):
    """Pydantic could read them as each class is made, but that would slow every start."""

    def model_schema(self, schema: ModelSchema) -> Schema:
        described, block = super().model_schema(schema), schema["cls"]
        for base in reversed([base for base in block.__mro__ if issubclass(base, Options)]):
            for name, text in _field_docstrings(base).items():
                if field := block.model_fields.get(name):
                    described["properties"].get(field.alias or name, {})["description"] = text
        return described


@cache
def _definitions() -> tuple[Schema, dict[str, dict[str, Schema]]]:
    """The whole schema; and for each registry, the reference to each name's definition."""
    registries = [*REGISTRIES.values(), STUDY_DATA]
    named = {r.kind: {name: r.find(name) for name in r.classes} for r in registries}
    configs: list[type[Options]] = [Experiment, Study, RatingsConfig]
    classes = [*configs, *(kind for own in named.values() for kind in own.values())]
    found, schema = models_json_schema(
        [(kind, "validation") for kind in classes], schema_generator=_WithDocstrings
    )
    schema["anyOf"] = [found[kind, "validation"] for kind in configs]
    return schema, {
        kind: {name: found[one, "validation"] for name, one in own.items()}
        for kind, own in named.items()
    }


def _resolve(reference: Schema) -> Schema:
    return _definitions()[0]["$defs"][reference["$ref"].rpartition("/")[2]]


def schema_text() -> str:
    schema, named = _definitions()
    own_class = {"required": ["use"], "properties": {"use": {"type": "string", "pattern": ":"}}}

    def expand(node: Any) -> Any:
        if isinstance(node, list):
            return [expand(item) for item in node]
        if not isinstance(node, dict):
            return node
        if isinstance(kind := node.get("registry"), str):
            blocks = [one | {"required": ["use"]} for one in named.get(kind, {}).values()]
            choices = [*blocks, own_class | {"type": "object"}, {"type": "string"}]
            return {
                "description": node.get("description", ""),
                "anyOf": choices if blocks else [{}],
            }
        node = {key: expand(value) for key, value in node.items()}
        if node.get("$ref", "").endswith(("/PlugIn", "/Seasons")):
            return {"anyOf": [node, {"type": ["string", "integer"]}]}
        if node.get("type") == "array" and "items" in node:
            # Wherever a list goes, so does a single item.
            return {"description": node.get("description", ""), "anyOf": [node, node["items"]]}
        return node

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "fairline"}
    return json.dumps(dialect | expand(schema), indent=1)


def _one_line(schema: Schema) -> str:
    return " ".join(schema.get("description", "").split("\n\n")[0].split())


def _takes(schema: Schema) -> str:
    if "registry" in schema:
        return f"a {schema['registry']} block"
    if "$ref" in schema:
        return f"a {_resolve(schema)['title']} block"
    if "anyOf" in schema:
        return " or ".join(
            dict.fromkeys(_takes(one) for one in schema["anyOf"] if one.get("type") != "null")
        )
    if "enum" in schema or "const" in schema:
        return ", ".join(map(str, schema.get("enum") or [schema["const"]]))
    if schema.get("type") == "array":
        return f"list: {_takes(schema.get('items', {}))}"
    if schema.get("type") == "object":
        values = schema.get("additionalProperties")
        return f"names, each with {_takes(values)}" if isinstance(values, dict) else "a block"
    kind = str(schema.get("format") or schema.get("type", "any"))
    return TYPE_NAMES.get(kind, kind)


def _rows(block: Schema) -> Iterator[tuple[str, str, str, str]]:
    for key, field in block["properties"].items():
        default = field.get("default")
        shown = "" if default is None or isinstance(default, dict) else json.dumps(default)
        if key != "use":
            required = key in block.get("required", [])
            yield (
                key,
                _takes(field),
                "required" if required else shown.replace('"', ""),
                _one_line(field),
            )


def _vocabulary() -> Table:
    facts = {f"home_{name}": meaning for name, meaning in FACTS.items()}
    rows = [{"name": n, "what": what} for n, what in (facts | OF_THE_PRICES | OF_THE_BET).items()]
    note = (
        "Each home_ name has an away_, a team_ and an opponent_ form. So do named features and the "
        "data's pre-match columns, which can be named too, as can league, season, kickoff and "
        "neutral."
    )
    return Table(
        [Column("name", "Name"), Column("what", "Meaning")], rows, "What `where` can name", note
    )


def listing(name: str | None) -> list[Part]:
    """Everything that `use:` and `where` can name; or one thing's keys in full."""
    if name in ("where", "rule"):
        return [_vocabulary()]
    named, parts = _definitions()[1], list[Part]()
    for title, registry in REGISTRIES.items():
        blocks = {key: _resolve(reference) for key, reference in named[registry.kind].items()}
        if name is None:
            rows = [
                {
                    "use": key,
                    "what": _one_line(block),
                    "keys": ", ".join(r[0] for r in _rows(block)),
                }
                for key, block in blocks.items()
            ]
            columns = [
                Column("use", "Use"),
                Column("what", "What it is"),
                Column("keys", "Parameters"),
            ]
            parts.append(Table(columns, rows, title))
        elif name in blocks:
            rows = [dict(zip(HEADINGS, row, strict=True)) for row in _rows(blocks[name])]
            heading = f"{name} ({registry.kind}): {_one_line(blocks[name])}"
            parts.append(Table([Column(key, key) for key in HEADINGS], rows, heading))
    if not parts:
        known = {key for own in named.values() for key in own}
        raise FairlineError(f"nothing is called '{name}'. {suggest(str(name), known)}")
    return (
        parts
        if name
        else [*parts, _vocabulary(), Text("\nFor defaults and meanings: fairline list NAME")]
    )


def markdown() -> str:
    """The tables of docs/config.md. Keys that all of a kind share are listed once."""
    schema, named = _definitions()
    listed = [_resolve(one) for r in REGISTRIES.values() for one in named[r.kind].values()]
    configs = [_resolve(reference) for reference in schema["anyOf"]]
    lines: list[str] = []

    def add(title: str, about: str, rows: list[tuple[str, str, str, str]]) -> None:
        cells = [(f"`{key}`", *(cell.replace("|", "\\|") for cell in rest)) for key, *rest in rows]
        table = [f"| {' | '.join(row)} |" for row in [HEADINGS, ["---"] * 4, *cells]]
        lines.extend(filter(None, [f"### {title}", about, "\n".join(table) if rows else ""]))

    lines.append("## Configs")
    for block in configs:
        add(block["title"], _one_line(block), list(_rows(block)))
    for title, registry in REGISTRIES.items():
        blocks = {key: _resolve(reference) for key, reference in named[registry.kind].items()}
        rows = {key: list(_rows(block)) for key, block in blocks.items()}
        shared = [
            row for row in next(iter(rows.values())) if all(row in own for own in rows.values())
        ]
        lines.append(f"## {title}")
        if shared:
            add(f"All {title.lower()}", "", shared)
        for key, block in blocks.items():
            add(f"`{key}`", _one_line(block), [row for row in rows[key] if row not in shared])
    lines.append("## Blocks")
    for block in schema["$defs"].values():
        if "properties" in block and block not in listed + configs:
            add(block["title"], _one_line(block), list(_rows(block)))
    return "\n\n".join(lines) + "\n"
