"""The man page and the completion scripts that the program writes."""
import re
import subprocess

from harness import ROOT, CliTest, needs


class ManualTest(CliTest):
    def setUp(self):
        super().setUp()
        self.run_program("internal-manual", ".")

    def shell(self, *command: str) -> str:
        result = subprocess.run(command, cwd=self.dir, capture_output=True, text=True, check=True)
        self.assertEqual(result.stderr, "")
        return result.stdout

    def completions(self, *words: str) -> list[str]:
        script = '. ./spirv-shrink.bash; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; _spirv_shrink; echo "${COMPREPLY[@]}"'
        return self.shell("bash", "-c", script, "spirv-shrink", *words).split()

    def test_each_has_every_flag_that_help_shows(self):
        names = re.findall(r"^  (\w+) ", self.run_program("--help").stdout.split("Subcommands")[1], re.MULTILINE)
        page = (self.dir / "spirv-shrink.1").read_text().replace("\\-", "-")
        zsh = (self.dir / "spirv-shrink.zsh").read_text()
        self.assertGreater(len(names), 5)
        for name in names:
            options = self.run_program(name, "--help").stdout.split("Passes:")[0]
            flags = set(re.findall(r"^  (?:-\w,)?(--[a-z-]+)", options, re.MULTILINE))
            self.assertIn("--plugin", flags)
            self.assertLessEqual(flags, set(self.completions(name, "--")))
            section = page.split(f'.SH "spirv-shrink {name}"')[1].split(".SH")[0]
            for flag in flags:
                self.assertIn(f"\\fB{flag}\\fR", section)
                self.assertIn(f"'*{flag}", zsh)

    def test_the_pages_and_help_have_the_same_flags(self):
        names = re.findall(r"^  (\w+) ", self.run_program("--help").stdout.split("Subcommands")[1], re.MULTILINE)
        helps = "".join(self.run_program(name, "--help").stdout for name in names)
        flags = set(re.findall(r"^  (?:-\w,)?(--[a-z-]+)", helps, re.MULTILINE))
        pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
        self.assertEqual(flags - set(re.findall(r"--[a-z-]+", pages)), set())
        self.assertEqual(set(re.findall(r"^\| `(--[a-z-]+)", pages, re.MULTILINE)) - flags, {"--legalize-hlsl"})  # spirv-opt's.

    def test_bash_completes_by_position(self):
        self.assertEqual(self.completions("dep"), ["deps"])
        self.assertEqual(self.completions("in.spv", "--step"), ["--step-limit"])
        self.assertEqual(self.completions("opt", "--sche"), ["--schedule="])
        self.assertEqual(self.completions("--finders", "cut-slice,true"), ["cut-slice,true-slice"])
        self.assertEqual(self.completions("in.spv", "--", "test", "--step"), [])

    @needs("groff")
    def test_the_page_formats_without_warnings(self):
        self.assertIn("EXIT STATUS", self.shell("groff", "-man", "-ww", "-Tascii", "-P-cbu", "spirv-shrink.1"))

    @needs("zsh")
    def test_zsh_accepts_its_script(self):
        self.shell("zsh", "-n", "spirv-shrink.zsh")
