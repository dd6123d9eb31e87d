"""A folder of source/ includes only itself and the folders in earlier rows."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROWS = [["support"], ["ir"], ["analysis"], ["transform"], ["opt"], ["reduce"], ["io", "oracle", "vulkan"],
        ["triage", "plugin"], ["api"]]
ROW_OF = {folder: number for number, row in enumerate(ROWS) for folder in row}
PUBLIC = "spirv-shrink"
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)[">]', re.MULTILINE)
# The search is handed its test as a callback.
PROCESS_HEADERS = {"support/process.h", "support/spawn.h"}


def wrong_includes(folder: str, text: str) -> list[str]:
    def allowed(quote: str, header: str) -> bool:
        other = header.split("/")[0]
        if ".." in header or (folder == "reduce" and header in PROCESS_HEADERS):
            return False
        if other not in ROW_OF or (quote == "<" and not (ROOT / "source" / header).exists()):
            return quote == "<" or other == PUBLIC
        return folder != PUBLIC and (other == folder or ROW_OF[other] < ROW_OF[folder] or
                                     (folder, other) in {("oracle", "io"), ("oracle", "vulkan")})

    return [header for quote, header in INCLUDE.findall(text) if not allowed(quote, header)]


class LayeringTest(unittest.TestCase):
    def test_every_folder_has_a_row(self):
        self.assertLessEqual({path.name for path in (ROOT / "source").iterdir() if path.is_dir()}, set(ROW_OF))

    def test_includes_point_the_right_way(self):
        checked = 0
        for top in (ROOT / "source", ROOT / "include"):
            for path in top.rglob("*"):
                if path.suffix in (".h", ".hpp", ".cpp"):
                    checked += 1
                    with self.subTest(file=str(path.relative_to(ROOT))):
                        self.assertEqual(wrong_includes(path.relative_to(top).parts[0], path.read_text()), [])
        self.assertGreater(checked, 50)

    def test_wrong_directions_are_found(self):
        for folder, header in [("ir", "analysis/cfg.h"), ("io", "vulkan/device.h"), ("triage", "frame/flags.h"),
                               ("ir", "ir/../opt/passes.h"), ("reduce", "support/process.h"), (PUBLIC, "ir/module.h")]:
            self.assertEqual(wrong_includes(folder, f'#include <vector>\n#include "{header}"\n'), [header])
        self.assertEqual(wrong_includes("ir", "#include <analysis/cfg.h>"), ["analysis/cfg.h"])
