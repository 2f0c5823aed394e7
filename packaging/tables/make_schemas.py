"""Write resources/schemas/onnxruntime.tsv: the operators that ONNX Runtime defines and onnx does not.

usage: ./dev exec python packaging/tables/make_schemas.py
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import onnx.defs
from onnxruntime.capi._pybind_state import get_all_operator_schema
from table_format import RESOURCES, format_types, write_table

COLUMNS = ("domain", "op", "since", "inputs", "outputs", "types")
# The other domains hold layout variants, which only the runtime's own optimizers put in a graph.
DOMAINS = ("", "com.microsoft")


def option_of(parameter: Any) -> str:
    variadic = "v" if parameter.isHomogeneous else "h"
    return {"Single": "s", "Optional": "o", "Variadic": variadic}[parameter.option.name]


def format_parameters(parameters: Iterable[Any]) -> str:
    return ";".join(f"{parameter.name}={parameter.typeStr}={option_of(parameter)}" for parameter in parameters)


def row_of(schema: Any) -> tuple[str, str, int, str, str, str]:
    inputs, outputs = format_parameters(schema.inputs), format_parameters(schema.outputs)
    types = format_types({each.type_param_str: sorted(each.allowed_type_strs) for each in schema.type_constraints})
    return schema.domain, schema.name, schema.since_version, inputs, outputs, types


def main() -> None:
    schemas = (schema for schema in get_all_operator_schema() if schema.domain in DOMAINS)
    rows = sorted(row_of(schema) for schema in schemas if not onnx.defs.has(schema.name, schema.domain))
    write_table(RESOURCES / "schemas" / "onnxruntime.tsv", COLUMNS, rows)


if __name__ == "__main__":
    main()
