"""Joins the grammar of SPIRV-Headers with effects.txt into the rows that traits.cpp includes."""
import json
import re
import sys
from pathlib import Path
from typing import Any

EXTENDED_SETS = {"GLSL.std.450": "extinst.glsl.std.450", "OpenCL.std": "extinst.opencl.std.100"}
SECTIONS = {"Mode-Setting": "Setting", "Extension": "Setting", "Debug": "Debug", "Annotation": "Annotation"}


def read_effects(path: Path) -> dict[str, dict[str, list[str]]]:
    """The traits of each name, for each [part] of the file."""
    parts: dict[str, dict[str, list[str]]] = {}
    for row in re.sub(r"#.*|\n +", " ", path.read_text()).splitlines():
        if row.startswith("["):
            part = parts.setdefault(row.strip("[]"), {})
        traits, _, names = row.partition(":")
        for name in names.split():
            if name in part:
                sys.exit(f"{path}: {name} has two rows")
            part[name] = ["Known", *traits.split()]
    return parts


def grammar_traits(instruction: dict[str, Any], listed: bool) -> list[str]:
    """What follows from an opcode's class, name and operand kinds. A row of effects.txt overrules the class."""
    kinds = [operand["kind"] for operand in instruction.get("operands", [])]
    name = instruction["opname"]
    traits = ["Known", SECTIONS[instruction["class"]]] if instruction["class"] in SECTIONS and not listed else []
    if name.startswith("OpType"):
        traits += ["Known", "Type" if "IdResult" in kinds else "Structure"]
    if "Decoration" in kinds or kinds in (["IdRef", "LiteralString"], ["IdRef", "LiteralInteger", "LiteralString"]):
        if instruction["class"] in ("Annotation", "Debug"):
            traits += ["Describes", "DescribesMember"] if kinds[1] == "LiteralInteger" else ["Describes"]
    return traits


def main(headers: Path, effects: Path, output: Path) -> None:
    def grammar(name: str) -> Any:
        return json.loads((headers / f"{name}.grammar.json").read_text())

    core = grammar("spirv.core")
    entries = {kind["kind"]: kind.get("enumerants") for kind in core["operand_kinds"]} | {"Op": core["instructions"]}
    entries |= {part: grammar(file)["instructions"] for part, file in EXTENDED_SETS.items()}
    lines = []
    for part, listed in read_effects(effects).items():
        lines.append(f"constexpr Row k{re.sub(r'[.]std.*', '', part)}Rows[] = {{")
        for entry in entries[part]:
            name = entry.get("opname", entry.get("enumerant"))
            spellings = [each.removeprefix("Op") if part == "Op" else each for each in [name, *entry.get("aliases", [])]]
            traits = [trait for spelling in spellings for trait in listed.get(spelling, [])]
            traits += grammar_traits(entry, bool(traits)) if part == "Op" else []
            lines.append(f"    {{{entry.get('opcode', entry.get('value'))}, {{{', '.join(traits)}}}}},  // {name}")
        lines.append("};")
    output.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
