"""Validates output against the project's JSON Schemas."""
import functools
import json

import jsonschema

from support.tool import ROOT


def extended(base, schema):
    """One object with the keys of both, since a closed base would refuse those that `schema` adds."""
    assert not base["properties"].keys() & schema["properties"].keys()
    own = {key: value for key, value in schema.items() if key != "$ref"}
    return base | own | {"properties": base["properties"] | own["properties"],
                         "required": base["required"] + own["required"]}


def closed(schema, definitions):
    """The published schemas allow the keys and words of later releases. Here one that is not described fails."""
    if isinstance(schema, list):
        return [closed(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    while "$ref" in schema and "properties" in schema:
        schema = extended(definitions[schema["$ref"].removeprefix("#/$defs/")], schema)
    result = {key: value if key in ("if", "then", "else") else closed(value, definitions)
              for key, value in schema.items()}
    if "required" in schema and "properties" in schema:
        result.setdefault("additionalProperties", False)
    if "examples" in schema:
        result["enum"] = schema["examples"]
    return result


def published(name):
    return json.loads((ROOT / f"schemas/{name}.schema.json").read_text())


@functools.cache
def validator(name):
    schema = published(name)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(closed(schema, schema.get("$defs")))


def validate(name, document):
    validator(name).validate(document)
    return document
