"""Finds what is wrong with a value, by a JSON Schema or by pydantic, in one shape."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from pydantic import ValidationError


@dataclass(frozen=True)
class Fault:
    kind: Literal["missing", "unknown", "invalid"]
    field: str
    detail: str = ""

    def describe(self) -> str:
        if self.kind == "invalid":
            return f"{self.field}: {self.detail}" if self.field else self.detail
        return f"{self.field} is {self.kind}"


def faults(schema: dict[str, Any], value: Any, *, closed: bool = True) -> list[Fault]:
    """`closed` refuses fields that the schema does not name, unless it says that it takes any."""
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        return [Fault("invalid", "", "a number is not finite")]
    found = []
    if isinstance(value, dict):
        found += [Fault("missing", key) for key in schema.get("required", ()) if key not in value]
        if closed and "properties" in schema and not schema.get("additionalProperties"):
            found += [Fault("unknown", key) for key in value if key not in schema["properties"]]
    # An empty registry keeps a $ref from being fetched.
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    return found or [
        Fault("invalid", ".".join(map(str, error.absolute_path)), error.message[:300])
        for error in validator.iter_errors(value)
    ]


def pydantic_faults(error: "ValidationError") -> list[Fault]:
    kinds: dict[str, Any] = {"missing": "missing", "extra_forbidden": "unknown"}
    return [
        Fault(kinds.get(item["type"], "invalid"), ".".join(map(str, item["loc"])), item["msg"])
        for item in error.errors()
    ]
