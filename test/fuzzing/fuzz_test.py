"""`fuzz`: what it finds, what it keeps, and how it stops and goes on."""
import json
import os
import signal
import unittest

from harness import LAVAPIPE, OP_IMUL, CliTest, DeviceTest, long_search, opcodes

COPY = ("--", "cp", "@@", "@out")
TOOL = ("--", "./tool", "@@", "@out")
SWAPS_PRODUCTS = r'''LC_ALL=C sed 's/\x84\x00\x05\x00/\x82\x00\x05\x00/g' "$1" >"$2"'''


def skipped(report: dict) -> int:
    """An old validator refuses some shaders."""
    return sum(each["count"] for each in report["skipped"])


class Fuzzing(CliTest):
    def report(self, folder: str = "report") -> dict:
        return json.loads((self.dir / folder / "report.json").read_text())

    def fuzz(self, *arguments: str, folder: str = "report", status: int = 0) -> dict:
        self.said = self.run_program("fuzz", "-o", folder, *arguments, status=status).stderr
        return self.report(folder)

    def files_in(self, folder: str) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in (self.dir / folder).iterdir()}


class WithoutDriver(Fuzzing):
    def setUp(self) -> None:
        super().setUp()
        self.env |= {"VK_ICD_FILENAMES": "/none", "VK_DRIVER_FILES": "/none"}

    def test_emit_writes_what_a_command_gets_and_replaces_nothing(self) -> None:
        self.run_program("fuzz", "--emit", "all", "--count=4", "--seed=7")
        for shard in "1/2", "2/2", "2/2":
            self.run_program("fuzz", "--emit", "parts", "--count=4", "--seed=7", "--shard", shard)
        emitted = self.files_in("all")
        self.assertEqual((len(set(emitted.values())), self.files_in("parts")), (4, emitted))
        self.env["SEEN"] = str(self.write("seen", ""))
        self.fuzz("--count=4", "--seed=7", "-j1", "--", "sh", "-c", 'cat "$0" >>"$SEEN"')
        self.assertTrue((self.dir / "seen").read_bytes().endswith(b"".join(emitted[name] for name in sorted(emitted))))
        self.write("all/7-000001.spv", "mine")
        self.assert_refused("fuzz", "--emit", "all", "--count=4", "--seed=7", saying="7-000001.spv: exists")
        self.assertEqual(self.files_in("all")["7-000001.spv"], b"mine")

    def test_passing_shaders_are_only_counted_and_a_rerun_goes_on(self) -> None:
        self.fuzz("--count=5", *COPY)
        report = self.fuzz("--count=12", *COPY)
        self.assertEqual((report["total"], report["buckets"], report["complete"]), (12, [], True))
        self.assertEqual([each["count"] for each in report["compared"]], [report["passed"]])
        self.assertGreater(report["passed"], 9)
        self.assertRegex(self.said, r"12 shaders, [\d.]+ a second; 0 buckets, none new for")
        self.assertEqual(list((self.dir / "report").rglob("*.spv")), [])
        self.assertEqual(self.fuzz("--count=12", *COPY), report)

    def test_a_broken_build_removes_nothing_and_its_complaint_is_shown(self) -> None:
        self.script("tool", '[ "$(wc -c <"$1")" -gt 200 ] && kill -ABRT $$\ncp "$1" "$2"')
        self.fuzz("--count=2", "--step-limit=0", *TOOL)
        kept, buckets = self.files_in("report/failed"), os.listdir(self.dir / "report/buckets")
        self.script("tool", "echo 'error: a library is missing' >&2; exit 9")
        self.fuzz("--count=2", "--step-limit=0", *TOOL, status=1)
        self.assertIn("a library is missing", self.said)
        self.assertEqual((self.files_in("report/failed"), os.listdir(self.dir / "report/buckets")), (kept, buckets))

    def test_another_shader_is_shrunk_if_the_first_does_not_fail_again(self) -> None:
        self.env["SEEN"] = str(self.dir / "seen")
        self.script("tool", """[ "$(wc -c <"$1")" -gt 200 ] || exit 0
                    [ -e "$SEEN" ] && cmp -s "$1" "$SEEN" && exit 0
                    [ -e "$SEEN" ] || cp "$1" "$SEEN"
                    echo 'error: no' >&2; exit 1""")
        [bucket] = self.fuzz("--count=3", "--step-limit=4", "-j1", "--", "./tool")["buckets"]
        self.assertTrue(bucket["reproduced"])

    def test_a_failure_is_kept_if_a_stop_comes_while_it_is_shrunk(self) -> None:
        self.env["SEEN"] = str(self.dir / "seen")
        self.script("tool", """[ "$(wc -c <"$1")" -gt 200 ] || exit 0
                    [ -e "$SEEN" ] || { touch "$SEEN"; echo 'error: no' >&2; exit 1; }
                    touch "$SEEN.again"; sleep 300""")
        process = self.start_program("fuzz", "-o", "report", "-j1", "--hang=300", "--", "./tool")
        self.wait_until((self.dir / "seen.again").exists)
        process.send_signal(signal.SIGINT)
        process.wait()
        self.assertEqual([(bucket["signature"], bucket["reduced"]) for bucket in self.report()["buckets"]],
                         [("exit 1: error: no", None)])
        self.assertEqual(len(self.files_in("report/failed")), 1)

    def test_a_merge_of_one_seed_counts_all_runs_in_any_order(self) -> None:
        for count in 2, 5:
            self.fuzz(f"--count={count}", "-j1", *COPY, folder=f"of{count}")
        for order in ("of2", "of5"), ("of5", "of2"):
            self.assertEqual(self.fuzz("--merge", *order, folder="-".join(order))["total"], 7)

    def test_a_bucket_keeps_a_few_shaders_which_a_new_build_gets_first(self) -> None:
        self.script("tool", '[ "$(wc -c <"$1")" -gt 200 ] && kill -ABRT $$\ncp "$1" "$2"')
        report = self.fuzz("--count=8", "--step-limit=0", "-j1", *TOOL)
        [bucket] = report["buckets"]
        self.assertEqual((bucket["count"] + skipped(report), len(bucket["inputs"])), (8, 5))
        self.assertEqual(bucket["inputs"], sorted(f"failed/{name}" for name in self.files_in("report/failed")))
        self.assertEqual(self.shell("report/" + bucket["script"]).returncode, 128 + signal.SIGABRT)
        found = self.files_in("report/failed"), (self.dir / "report" / bucket["reduced"]).read_bytes()
        self.write("report/failed/notes.txt", "mine")
        self.script("tool", 'cp "$1" "$2"')
        report = self.fuzz("--count=8", "--step-limit=0", *TOOL)
        self.assertEqual((report["total"], report["buckets"], list(self.files_in("report/failed"))), (8, [], ["notes.txt"]))
        self.assertEqual((self.files_in("report/earlier/failed"), (self.dir / "report/earlier" / bucket["reduced"]).read_bytes()),
                         found)
        self.assertIn("What no longer fails is kept in report/earlier", self.said)

    @long_search
    def test_a_refused_feature_is_one_bucket_and_is_drawn_less(self) -> None:
        divisions = " ".join(f"-e 000500{opcode:02x}" for opcode in (134, 135, 137, 138, 139))
        self.script("tool", f'od -An -v -tx4 "$1" | grep -q {divisions} || exit 0\necho "error: no division" >&2; exit 1')
        [bucket] = self.fuzz("--count=150", "-j1", "--", "./tool")["buckets"]
        self.assertEqual(bucket["signature"], "exit 1: error: no division")
        self.assertLess(bucket["instructions_after"], 25)
        self.assertRegex(self.said, "Drawn less.*division")
        self.run_program("fuzz", "--emit", "plain", "--count=150")
        usual = sum(bool({134, 135, 137, 138, 139} & set(opcodes(path))) for path in (self.dir / "plain").iterdir())
        self.assertLess(bucket["count"], usual / 2)

    @long_search
    def test_a_wrong_result_is_found_and_shrunk(self) -> None:
        self.script("tool", SWAPS_PRODUCTS)
        count = next(count for count in range(1, 200) if self.fuzz(f"--count={count}", *TOOL)["buckets"])
        [bucket] = self.report()["buckets"]
        self.assertRegex(bucket["signature"], "^(wrong|undefined) result: tool: OpIMul$")
        self.assertEqual(bucket["source"], f"failed/0-{count - 1:06}.spv")
        self.assertIn(OP_IMUL, opcodes(self.dir / "report" / bucket["reduced"]))
        self.assertEqual(self.shell("report/" + bucket["script"]).returncode, 2)

    @long_search
    def test_real_shaders_are_mutated_and_get_data_that_reaches_their_code(self) -> None:
        self.write("corpus/gated.comp", "#version 450\nlayout(binding = 0) buffer B { uint key, a[8]; };\n"
                   "void main() { if (key == 123456u) { a[0] = a[1] * a[2]; a[3] = a[4] * a[5]; a[6] += a[7] ^ 5u; } }")
        self.write("corpus/notes.txt", "no shader")
        self.script("tool", 'od -An -v -tx4 "$1" | grep -q 0001e240 || exec cp "$1" "$2"\n' + SWAPS_PRODUCTS)
        report = self.fuzz("corpus", "--count=24", "--step-limit=0", *TOOL)
        mutants = self.files_in("report/failed")
        self.assertGreater(len(set(mutants.values())), 1)
        self.assertEqual([name for name in mutants if not name.endswith("-of-gated-comp.spv")], [])
        self.assertIn("wrong result: tool: too large to tell", [bucket["signature"] for bucket in report["buckets"]])
        self.assertRegex(str(report["skipped"]), "a file cannot be mutated: not SPIR-V")

    def test_shards_share_the_shaders_and_merge(self) -> None:
        self.script("tool", '[ "$(wc -c <"$1")" -gt 200 ] && kill -ABRT $$\ncp "$1" "$2"')
        for shard in "1", "2":
            self.fuzz("--count=5", "--step-limit=0", f"--shard={shard}/2", *TOOL, folder=shard)
        report = self.fuzz("--merge", "1", "2", folder="merged")
        [bucket] = report["buckets"]
        self.assertEqual(bucket["count"] + skipped(report), 5)
        self.assertEqual(self.files_in("merged/failed"), self.files_in("1/failed") | self.files_in("2/failed"))
        self.assertLessEqual(set(self.files_in("2/failed")), {"0-000001.spv", "0-000003.spv"})

    def test_no_shader_is_lost_or_counted_twice_after_a_signal(self) -> None:
        self.script("tool", 'if [ "$(wc -c <"$SEEN")" -ge "$STALL_AT" ]; then : >"$SEEN.stalled"; exec sleep 300; fi\n'
                            'printf . >>"$SEEN"; cp "$1" "$2"')
        self.env["SEEN"] = str(self.write("seen", ""))
        for stall_at, ending in (4, signal.SIGINT), (7, signal.SIGTERM):
            self.env["STALL_AT"] = str(stall_at)
            process = self.start_program("fuzz", "-o", "report", "-j2", "--hang=300", *TOOL)
            self.wait_until((self.dir / "seen.stalled").exists)
            process.send_signal(ending)
            self.assertEqual(process.wait(), 128 + ending)
            self.assertFalse(self.report()["complete"])
            (self.dir / "seen.stalled").unlink()
        self.env["STALL_AT"] = "1000"
        report = self.fuzz("--count=12", "--hang=300", *TOOL)
        self.assertEqual((report["total"], report["complete"]), (12, True))

    def test_the_time_limit_ends_a_run_that_has_no_other(self) -> None:
        self.script("tool", '[ "$(wc -c <"$1")" -gt 200 ] && exec sleep 300\ncp "$1" "$2"')
        report = self.fuzz("--max-time=0.5", "--hang=300", *TOOL)
        self.assertEqual((report["total"], report["complete"]), (0, True))

    @long_search
    def test_a_command_that_can_never_be_tested_ends_the_run(self) -> None:
        report = self.fuzz("--", "sh", "-c", "echo 'error: no licence' >&2; exit 1", status=1)
        self.assertRegex(self.said, "every input was skipped.*no licence")
        self.assertEqual((report["buckets"], len(report["skipped"])), ([], 1))

    def test_flags_and_reports_that_do_not_fit(self) -> None:
        for arguments, saying in [(["-o", "r"], "--vulkan or --emit is missing"), (COPY, "-o REPORT is missing"),
                                  (["corpus", "-o", "r", *COPY], "corpus: No such file"), (["--emit", "d"], "needs --count"),
                                  (["--emit", "d", "--count=1", *COPY], "only writes shaders"),
                                  (["-o", "r", "--against", "reference"], "Vulkan")]:
            self.assertRegex(self.run_program("fuzz", *arguments, status=1).stderr, saying)
        self.assertEqual(os.listdir(self.dir), [])
        self.fuzz("--count=1", "--", "true")
        self.assert_refused("fuzz", "-o", "report", "--count=1", "--seed=1", "--", "true", saying="another --seed")
        self.write("corpus/a", "")
        self.assert_refused("triage", "corpus", "-o", "report", "--", "true", saying="is the report of `fuzz`")


@unittest.skipUnless(LAVAPIPE, "needs lavapipe")
class OnLavapipe(Fuzzing, DeviceTest):
    def test_a_device_gets_only_capabilities_that_it_has(self) -> None:
        for flags in ["--against=reference"], ["--vulkan"]:
            report = self.fuzz("--count=4", "--step-limit=0", *flags, folder=flags[0].strip("-"))
            self.assertEqual(report["total"], 4)
            self.assertGreater(report["passed"], 0)
            self.assertEqual([each for each in report["skipped"] if "the capability" in each["reason"]], [])
