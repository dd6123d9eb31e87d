"""`spirv-shrink triage`: the report, resuming, and shards."""
import json
import os
import re
import shlex
import shutil
import subprocess
from html.parser import HTMLParser

from harness import HAS_IMUL, OP_IMUL, PROGRAM, ROOT, SHADER, CliTest, needs, opcodes

# Logs each call. OpIMul and OpUDiv fail, each in its own way, and OpUMod takes forever while "stall" exists.
TOOL = f"""echo >> "$LOG"
has() {{ od -An -v -tx4 "$2" | grep -q $1; }}
if {HAS_IMUL}; then echo "error: product at $$" >&2; exit 1; fi
if has 00050086 "$1"; then echo "t: a.c:7: f: Assertion \\`divisor' failed." >&2; kill -ABRT $$; fi
if has 00050089 "$1" && [ -e "$STALL" ]; then touch "$STALL.reached"; exec sleep 100; fi"""
PRODUCT, QUOTIENT = "exit 1: error: product at N", "SIGABRT: a.c:7: f: Assertion `divisor' failed."


class PageTags(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.text = ""
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: list) -> None:
        self.tags.add(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


class TriageTest(CliTest):
    def setUp(self) -> None:
        super().setUp()
        self.env |= {"LOG": str(self.write("log", "")), "STALL": str(self.dir / "stall")}
        self.script("tool", TOOL)
        self.write("found/a-large", SHADER.replace("OpStore", "%20 = OpIAdd %4 %6 %6\nOpStore"))
        self.write("found/b-small", SHADER)
        self.write("found/deep/c", SHADER.replace("OpIMul", "OpUDiv"))
        self.write("found/d-fine", SHADER.replace("OpIMul", "OpIAdd"))

    def report(self, folder: str = "report") -> dict:
        return json.loads((self.dir / folder / "report.json").read_text())

    def triage(self, *flags: str, folder: str = "report") -> dict:
        self.run_program("triage", "found", "-o", folder, *flags, "--", "./tool")
        return self.report(folder)

    def calls(self) -> int:
        """Since the last time."""
        count = len((self.dir / "log").read_text())
        self.write("log", "")
        return count

    def test_buckets_are_shrunk_and_their_scripts_reproduce_them(self) -> None:
        report = self.triage()
        self.assertEqual((report["version"], report["passed"], report["skipped"]), (1, 1, []))
        self.assertEqual([(bucket["signature"], bucket["inputs"]) for bucket in report["buckets"]],
                         [(PRODUCT, ["found/a-large", "found/b-small"]), (QUOTIENT, ["found/deep/c"])])
        product = report["buckets"][0]
        self.assertEqual(product["source"], "found/b-small")
        self.assertLess(product["instructions_after"], product["instructions_before"])
        moved = shutil.move(self.dir / "report", self.dir / "moved report")
        self.assertIn(OP_IMUL, opcodes(moved / product["reduced"]))
        self.assertIn("OpIMul", (moved / product["markdown"]).read_text())
        for bucket, status, message in zip(report["buckets"], (1, 134), ("product", "divisor")):
            run = subprocess.run([moved / bucket["script"]], env=self.env, capture_output=True, text=True, check=False)
            self.assertEqual(run.returncode, status)
            self.assertIn(message, run.stderr)

    def test_a_command_that_ignores_its_input_is_noticed(self) -> None:
        self.assertEqual([bucket["empty_shader_fails"] for bucket in self.triage("--step-limit=0")["buckets"]], [False, False])
        self.script("tool", "echo 'error: no licence' >&2; exit 1")
        self.assertIn("empty shader", self.run_program("triage", "found", "-o", "report", "--", "./tool").stderr)
        self.run_program("triage", "--merge", "report", "-o", "merged")
        [bucket] = self.report("merged")["buckets"]
        self.assertTrue(bucket["empty_shader_fails"])
        for name in ("index.html", bucket["markdown"]):
            self.assertIn("empty shader", (self.dir / "merged" / name).read_text())

    def test_a_failure_that_does_not_come_back_is_kept_unshrunk(self) -> None:
        self.script("tool", 'echo >> "$LOG"; [ "$(wc -l < "$LOG")" != 1 ] || { echo "error: once" >&2; exit 1; }')
        [bucket] = self.triage("-j1")["buckets"]
        self.assertEqual((bucket["reproduced"], bucket["instructions_after"]), (False, bucket["instructions_before"]))
        self.assertIn("exited with status 0", (self.dir / "report" / bucket["output"]).read_text())

    def test_broken_hanging_and_huge_files_are_skipped(self) -> None:
        self.write("found/empty", "")
        self.write("found/cut.spv", self.binary().read_bytes()[:50])
        self.write("found/huge", SHADER + ";" * 5000)
        self.write("found/slow", SHADER.replace("OpIMul", "OpUMod"))
        self.write("stall", "")
        os.mkfifo(self.dir / "found/pipe")
        os.symlink("nowhere", self.dir / "found/link")
        report = self.triage("--max-size", "4K", "--timeout", "3", "--step-limit=0")
        reasons = {entry["path"].removeprefix("found/"): entry["reason"] for entry in report["skipped"]}
        self.assertEqual(set(reasons), {"empty", "cut.spv", "huge", "slow", "pipe", "link"})
        self.assertIn("timed out", reasons["slow"])
        self.assertIn("larger than", reasons["huge"])
        self.assertEqual(len(report["buckets"]), 2)

    def test_a_rerun_does_only_what_is_new(self) -> None:
        first = self.triage()
        self.calls()
        self.assertEqual(self.triage(), first)
        self.assertEqual(self.calls(), 0)
        self.write("found/new", SHADER)
        self.write("found/deep/c", SHADER.replace("OpIMul", "OpIAdd") + "\n")
        report = self.triage()
        self.assertEqual(self.calls(), 2)
        self.assertEqual([len(bucket["inputs"]) for bucket in report["buckets"]], [3])
        self.assertEqual(len(os.listdir(self.dir / "report/buckets")), 1)

        self.script("tool", "exit 0")
        self.assertEqual(self.triage()["passed"], 5)
        self.assert_refused("triage", "found", "-o", "report", "--", "false", saying="report of another command")

    def test_resumes_after_kill_9_with_a_torn_journal(self) -> None:
        self.write("found/z-last", SHADER.replace("OpIMul", "OpUMod"))
        stall = self.write("stall", "")
        process = self.start_program("triage", "found", "-o", "report", "-j1", "--step-limit=0", "--", "./tool",
                                     env={**self.env, "TMPDIR": str(self.dir)})
        self.wait_until((self.dir / "stall.reached").exists)
        self.assert_refused("triage", "found", "-o", "report", "--", "./tool", saying="another triage")
        process.kill()
        process.wait()
        stall.unlink()
        with open(self.dir / "report/journal.jsonl", "a", encoding="utf-8") as journal:
            journal.write('{"input":"found/z-la')
        self.calls()
        resumed = self.triage("--step-limit=0")
        resumed_calls = self.calls()
        self.assertEqual(resumed["passed"], self.triage("--step-limit=0", folder="fresh")["passed"])
        self.assertEqual(self.calls() - resumed_calls, 4)

    def test_hostile_text_stays_text(self) -> None:
        shutil.rmtree(self.dir / "found")
        markup = "<script>alert(1)<b>```"
        self.write(f"found/{markup}$(touch owned)\n\udcff%41", SHADER.replace('OpName %1 "main"', "").replace("main", markup))
        self.script("it's", f"printf '%s\\n' 'error: {markup} $(touch owned)' '````' >&2; grep -q alert \"$1\" && exit 1")
        arguments = ("triage", "found", "-o", "report", "--step-limit=3", "--", "./it's", "@@", "$(touch owned); `touch owned`")
        self.run_program(*arguments)
        self.assertNotIn("new input", self.run_program(*arguments).stderr)
        bucket = self.report()["buckets"][0]
        page = PageTags((self.dir / "report/index.html").read_text())
        self.assertNotIn("script", page.tags)
        self.assertGreaterEqual(page.text.count(markup), 4)
        self.assertIn("\n`````\nerror: ", (self.dir / "report" / bucket["markdown"]).read_text())
        script = (self.dir / "report" / bucket["script"]).read_text().replace("rm -rf", "ls")
        run = subprocess.run(["sh", "-c", script, "sh", self.dir / "report" / bucket["reduced"]], cwd=self.dir,
                             env={**self.env, "TMPDIR": str(self.dir)}, capture_output=True, check=False)
        self.assertEqual(run.returncode, 1)
        self.assertEqual(list(self.dir.rglob("owned")), [])

    @needs("parallel")
    def test_shards_under_gnu_parallel_merge_to_one_run(self) -> None:
        whole = self.triage()
        subprocess.run(["parallel", "--will-cite", shlex.quote(PROGRAM), "triage found -o part{} --shard {}/3 -- ./tool",
                        ":::", "1", "2", "3"], cwd=self.dir, env=self.env, capture_output=True, check=True)
        self.assertLess(max(self.report(f"part{shard}")["total"] for shard in "123"), whole["total"])
        self.assert_refused("triage", "--merge", "part1", "part3", "-o", "merged", saying="shard 2/3 is missing")
        self.run_program("triage", "--merge", "part3", "part1", "part2", "-o", "merged")
        merged = self.report("merged")
        for bucket in whole["buckets"] + merged["buckets"]:
            del bucket["seconds"]
            bucket["title"] = re.sub(r"product at \d+", "product at N", bucket["title"])  # The tool prints its process's number.
        self.assertEqual(merged, whole)
        for bucket in whole["buckets"]:
            self.assertEqual(*[(self.dir / top / bucket["reduced"]).read_bytes() for top in ("merged", "report")])

    def test_a_stored_version_1_report_always_opens(self) -> None:
        stored = ROOT / "test/triage/report_v1"
        self.run_program("triage", "--merge", stored, "-o", "report")
        old, new = json.loads((stored / "report.json").read_text()), self.report()
        self.assertEqual(len(old["buckets"]), 2)
        for before, after in zip(old.pop("buckets"), new.pop("buckets"), strict=True):
            self.assertEqual(before, {name: after[name] for name in before})
        self.assertEqual(old, {name: new[name] for name in old})

    def test_refusals(self) -> None:
        self.assert_refused("triage", "absent", "-o", "report", "--", "./tool", saying="absent: No such file")
        self.assert_refused("triage", "found", "-o", "found", "--", "./tool", saying="folder of its own")
        self.write("site/index.html", "mine")
        self.assert_refused("triage", "found", "-o", "site", "--", "./tool", saying="choose another folder")
        self.write("newer/journal.jsonl", '{"format":"spirv-shrink triage journal","version":2}\n')
        self.assert_refused("triage", "found", "-o", "newer", "--", "./tool", saying="version 2")
        self.run_program("triage", "found", "-o", "report", "--shard", "0/2", "--", "./tool", status=1)
