"""`crash --vulkan` and `triage --vulkan` keep the device, and find what fresh processes would."""
import json
import os
import unittest
from pathlib import Path

from harness import FAULTS, LAVAPIPE, OP_IMUL, SHADER, DeviceTest, needs, opcodes

REFUSAL = "exit 1: error: cannot fold a product"


@unittest.skipUnless(LAVAPIPE, "needs lavapipe")
@needs("cc")
class MoodyDriver(DeviceTest):
    def setUp(self) -> None:
        super().setUp()
        built = self.shell(["cc", "-shared", "-fPIC", FAULTS / "moody_driver.c", "-o", "moody.so"])
        self.assertEqual(built.returncode, 0, built.stdout)
        manifest = json.loads(Path(LAVAPIPE).read_text())
        self.env |= {"REAL_DRIVER": manifest["ICD"]["library_path"], "DEVICE_LOG": str(self.write("devices", ""))}
        manifest["ICD"]["library_path"] = str(self.dir / "moody.so")
        self.env["VK_ICD_FILENAMES"] = self.env["VK_DRIVER_FILES"] = str(self.write("moody.json", json.dumps(manifest)))

    def devices_opened(self) -> int:
        return (self.dir / "devices").stat().st_size

    def crash(self, mood: str, shader: str | Path = "in.spvasm") -> str:
        """Shrinks it, and checks that what is left is the product."""
        self.env["MOOD"] = mood
        self.write("in.spvasm", SHADER)
        said = self.run_program("crash", shader, "-o", "out.spv", "--vulkan", "-j1", "--stats-json", "stats.json").stderr
        self.assertIn(OP_IMUL, opcodes(self.dir / "out.spv"))
        self.assertLess(len(opcodes(self.dir / "out.spv")), 15)
        self.assertNotIn("warning", said)
        self.assertNotIn("other failure", said)
        return said

    def triage(self, mood: str) -> str:
        """Checks that the one input with a product is the one that fails, and gives the signature."""
        self.env["MOOD"] = mood
        for name in "abdefghijklm":
            self.write(f"found/{name}", SHADER.replace("OpIMul", "OpIAdd"))
        self.write("found/c", SHADER)
        self.run_program("triage", "found", "-o", mood, "--vulkan", "-j1", "--step-limit=0")
        report = json.loads((self.dir / mood / "report.json").read_text())
        [bucket] = report["buckets"]
        self.assertEqual((report["passed"], bucket["inputs"], bucket["reproduced"]), (12, ["found/c"], True))
        return bucket["signature"]

    def test_a_driver_that_lives_is_kept(self) -> None:
        self.assertIn(REFUSAL, self.crash("refuses"))
        stats = json.loads((self.dir / "stats.json").read_text())
        self.assertLess(self.devices_opened(), stats["calls"] + stats["check_calls"])
        self.assertLessEqual(self.devices_opened(), 9)

    def test_a_crash_has_the_same_frames(self) -> None:
        self.assertIn("SEGV", self.crash("crashes"))
        self.assertIn("SEGV", self.triage("crashes"))

    def test_failures_that_need_a_fresh_process_shrink(self) -> None:
        for mood in "refuses-at-first", "crashes-at-the-end":
            self.crash(mood)

    def test_no_candidate_is_kept_for_what_an_earlier_one_did(self) -> None:
        self.crash("stays-broken")
        self.assertIn("starts again", self.crash("wears-out", self.generated(1, 1)))

    def test_a_triage_opens_few_devices(self) -> None:
        self.assertEqual(self.triage("refuses"), REFUSAL)
        self.assertLess(self.devices_opened(), 13)

    def test_a_triage_blames_the_right_input(self) -> None:
        self.assertEqual(self.triage("stays-broken"), REFUSAL)
        self.assertIn("SEGV", self.triage("crashes-at-the-end"))

    def test_a_rerun_notices_a_new_build_of_the_driver(self) -> None:
        self.env["MOOD"] = "calm"
        arguments = ["triage", self.write("in.spvasm", SHADER), "-o", "report", "--against=reference"]
        self.run_program(*arguments, status=1)
        self.assertNotIn("has changed", self.run_program(*arguments, status=1).stderr)
        os.utime(self.dir / "moody.so", (0, 0))
        self.assertIn("has changed", self.run_program(*arguments, status=1).stderr)

    def test_a_fuzzer_repeats_what_passed_in_a_process_that_misled(self) -> None:
        self.env["MOOD"] = "crashes-at-the-end"
        for build in 1, 2:
            os.utime(self.dir / "moody.so", (build, build))
            self.run_program("fuzz", "-o", "report", "--vulkan", "--count=4", "-j1", "--step-limit=0")
            report = json.loads((self.dir / "report/report.json").read_text())
            self.assertEqual(report["total"], 4)
            self.assertIn("SEGV", "".join(bucket["signature"] for bucket in report["buckets"]))
        self.assertFalse((self.dir / "report/earlier").exists())
