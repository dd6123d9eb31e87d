"""The commands of the README and the guides run, and print what those pages say."""
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from harness import LAVAPIPE, PROGRAM, ROOT, DeviceTest, long_search, needs

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
PROGRESS = re.compile(r"(?m)^([\d,]+ instructions, \d+ calls?, |[\d,]+ shaders, .* a second;).*\n")


def sessions_in(page):
    """Each command of a `console` block, with the lines that it is said to print."""
    for block in re.findall(r"(?ms)^```console\n(.*?)^```$", page.read_text()):
        for part in re.split(r"(?m)^\$ ", block)[1:]:
            command, *lines = part.splitlines()
            yield command, lines


def pattern_for(lines):
    """Counts and times vary with the libraries and the machine, and `...` stands for any lines."""
    return "".join(r"(?:.*\n)*" if line == "..." else re.sub(r"\b\d[\d,]*(\\\.\d+)?\b", r"[\\d,.]+", re.escape(line)) + r"\n"
                   for line in lines)


def has_debian_12_tools():
    return "v2023.1" in subprocess.getoutput("spirv-opt --version")


@needs("spirv-opt", "spirv-cross", "glslangValidator")
@unittest.skipUnless(LAVAPIPE, "needs lavapipe")
class GuidesTest(DeviceTest):
    @long_search
    def test_each_command_prints_what_its_page_says(self):
        if not has_debian_12_tools():
            self.skipTest("the pages show the bugs of Debian 12's tools")
        self.env |= {"PATH": f"{Path(PROGRAM).parent}:{self.env['PATH']}", "LC_ALL": "C"}
        for page in PAGES:
            shutil.rmtree(self.dir)
            for folder in "tools", "docs/pictures", "test/pipelines", "test/cli/faults":
                shutil.copytree(ROOT / folder, self.dir / folder)
            sessions = list(sessions_in(page))
            self.assertTrue(sessions, page)
            for command, lines in sessions:
                with self.subTest(page=page.name, command=command):
                    self.assertRegex(PROGRESS.sub("", self.shell(command).stdout), rf"\A{pattern_for(lines)}\Z")


class ManualTest(unittest.TestCase):
    def test_the_readme_and_the_guides_are_short(self):
        self.assertLess(sum(len(page.read_text().split()) for page in PAGES), 6000)

    def test_every_link_leads_somewhere(self):
        for page in ROOT / "README.md", *(ROOT / "docs").rglob("*.md"):
            prose = re.sub(r"(?ms)^ *```.*?^ *```$|`[^`\n]*`", "code", page.read_text())
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                        self.assertIn(anchor, [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings])
