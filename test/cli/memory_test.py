"""Device addresses, descriptor heaps and --feature."""
import unittest

from harness import FAULTS, LAVAPIPE, NEW_LAVAPIPE, CliTest, DeviceTest

ROBUST = "#version 450\nlayout(binding = 0) buffer B { uint u[]; };\nvoid main() { u[0] = u[u[1] % 2u + 5000u]; }\n"
ROBUST_SCRIPT = f"""#!amber
DEVICE_FEATURE robustBufferAccess2
SHADER compute s GLSL
{ROBUST}END
BUFFER b DATA_TYPE uint32 SIZE 4 FILL 7
PIPELINE compute p
  ATTACH s
  BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN p 1 1 1
EXPECT b IDX 0 EQ 0 7
"""
# Makes each OpUDiv an OpIMul.
SPOILER = """import struct, sys
data = open(sys.argv[1], "rb").read()
open(sys.argv[2], "wb").write(data.replace(struct.pack("<I", 0x50086), struct.pack("<I", 0x50084)))
"""


class MemoryTest(CliTest):
    def on_reference(self, *arguments, status: int = 0):
        return self.run_program("run", "--device", "reference", *arguments, status=status)

    def test_wrong_code_behind_an_address_is_found_but_is_no_amber_script(self):
        self.script("spoil.py", SPOILER, "#!/usr/bin/env python3\n")
        common = ("mismatch", FAULTS / "data/address-wrong-code.comp", "--device", "reference", "--step-limit=0")
        self.assertIn("Wrong: the command", self.run_program(*common, "-o", "o.spv", "--", "./spoil.py", "@@", "@out").stderr)
        refused = self.run_program(*common, "-o", "o.amber", "--", "./spoil.py", "@@", "@out", status=3)
        self.assertIn("device address", refused.stderr)

    def test_the_memory_behind_an_address_can_be_given(self):
        self.write("n.bin", (80).to_bytes(16, "little"))
        self.assertIn("0xfffffff6", self.on_reference(FAULTS / "data/address-wrong-code.comp", "--buffer", "@0=n.bin", "--dump").stdout)
        self.assert_refused("run", FAULTS / "data/mutable-heap.comp", "--buffer", "@0=n.bin", saying="nothing is bound at @0")
        self.assert_refused("run", FAULTS / "data/address-wrong-code.comp", "--device=reference", "--buffer", "@8=n.bin",
                            saying="nothing is bound at @8")

    def test_a_feature_holds_only_where_it_is_said(self):
        self.on_reference(FAULTS / "data/remainder-of-negative.spvasm", "--size", "1", status=2)
        self.assertIn("0xfffffffe", self.on_reference(FAULTS / "data/remainder-of-negative.spvasm", "--size", "1", "--dump",
                                                      "--feature", "maintenance8").stdout)
        self.assertEqual(self.on_reference(self.write("a.amber", ROBUST_SCRIPT)).stderr, "")
        self.assertIn("out of bounds", self.on_reference(self.write("b.amber", ROBUST_SCRIPT.replace("DEVICE_FEATURE", "#"))).stderr)
        self.assert_refused("run", "a.amber", "--feature", "robust", saying="expected one of")


@unittest.skipUnless(LAVAPIPE, "needs lavapipe")
class MemoryOnDevicesTest(DeviceTest):
    def test_a_device_gives_the_digest_of_the_reference(self):
        for name in ("unused-bda.spvasm", "mutable-heap.comp"):
            self.assertEqual(*(self.run_program("run", FAULTS / "data" / name, "--device", device).stdout for device in ("0", "reference")))

    @unittest.skipUnless(NEW_LAVAPIPE, "needs a newer lavapipe")
    def test_a_heap_compiles_with_mutable_descriptors(self):
        self.env |= {"VK_ICD_FILENAMES": NEW_LAVAPIPE, "VK_DRIVER_FILES": NEW_LAVAPIPE}
        self.assertIn("compiled", self.run_program("run", FAULTS / "data/mutable-heap.comp", "--compile-only").stdout)
