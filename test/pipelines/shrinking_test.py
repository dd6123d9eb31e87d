"""An archive, or several stages, in; one small pipeline out."""
import json
import shutil
import unittest
from pathlib import Path

from archives import (COMPUTE, FOSSILIZE, GRAPHICS, LAYOUT, MODULE, RAYS, SET, Archive, binding, only, opcodes_in, read,
                      test_script)
from harness import LAVAPIPE, NEW_LAVAPIPE, DeviceTest, long_search, needs
from kinds import COUNTS, NEWER, USUAL, fixed_function, textured

HERE = Path(__file__).parent
OP_BIT_REVERSE, OP_BIT_COUNT, OP_VARIABLE, OP_SPEC_CONSTANT = 204, 205, 59, 50


@needs("glslangValidator")
@unittest.skipUnless(LAVAPIPE, "needs lavapipe")
class PipelineTest(DeviceTest):
    def shrink(self, archive, condition, *flags, out="out.foz"):
        self.write("in.foz", archive.bytes())
        self.script("test.py", "", test_script(condition))
        self.summary = self.run_program("in.foz", "-o", out, *flags, "--", "./test.py").stderr
        return read(self.dir / out) if out.endswith(".foz") else (self.dir / out).read_text()

    def assert_builds(self, name="out.foz"):
        self.assertEqual(self.run_program("run", name, "--compile-only").stderr, "")
        if not FOSSILIZE or not name.endswith(".foz"):
            return
        replayed = self.shell([f"{FOSSILIZE}/fossilize-replay", "--num-threads", "1", name])
        self.assertEqual(replayed.returncode, 0, replayed.stdout)
        self.assertNotRegex(replayed.stdout, "Failed|not supported")
        written = read(self.dir / name)
        if not written[RAYS]:  # The real tool leaves those out.
            self.shell(f"rm -f again.foz; {FOSSILIZE}/fossilize-rehash --input-db {name} --output-db again.foz")
            again = read(self.dir / "again.foz")
            for kind in MODULE, SET, LAYOUT, GRAPHICS, COMPUTE:
                self.assertEqual(written[kind].keys(), again[kind].keys())


class ArchiveTest(PipelineTest):
    def crowd(self):
        archive = Archive()
        layout = archive.layout([binding(0, 7), binding(1, 6)], [binding(0, 2)], push=8)
        for number in range(40):
            source = {11: COUNTS, 29: COUNTS.replace("bitCount", "bitfieldReverse")}.get(number, "void main() {}")
            archive.compute(source, layout)
        return archive

    def test_the_one_pipeline_is_found_and_nothing_else_stays(self):
        found = self.shrink(self.crowd(), f"has({OP_BIT_COUNT})")
        self.assertEqual((len(found[COMPUTE]), len(found[MODULE]), len(found[SET])), (1, 1, 0))
        self.assertEqual(only(found[LAYOUT]).get("pushConstantRanges", []), [])
        self.assertLessEqual(len(opcodes_in(only(found[MODULE]))), 13)
        self.assertIn("Of 40 pipelines", self.summary)
        self.assert_builds()

    def test_two_pipelines_that_are_needed_together(self):
        found = self.shrink(self.crowd(), f"has({OP_BIT_COUNT}) and has({OP_BIT_REVERSE})")
        self.assertEqual((len(found[COMPUTE]), len(found[MODULE])), (2, 2))
        self.assert_builds()

    def test_the_state_that_the_bug_needs_stays_and_is_named(self):
        condition = "any(each['rasterizationState']['cullMode'] == 2 and 'colorBlendState' in each for each in graphics)"
        pipeline = only(self.shrink(fixed_function(), condition, "--stats-json", "stats.json")[GRAPHICS])
        self.assertEqual(pipeline["vertexInputState"]["attributes"], [])
        self.assertEqual(pipeline["multisampleState"]["rasterizationSamples"], 1)
        needs_said = json.loads((self.dir / "stats.json").read_text())["needs"]
        self.assertRegex(" ".join(needs_said), "cullMode")
        self.assertIn("cullMode", self.summary)
        self.assert_builds()

    def test_finders_chooses_among_the_edits_too(self):
        for choice in "-simplify-state,-remove-stage", "simplify-state":
            self.shrink(fixed_function(), "graphics", f"--finders={choice}", "--step-limit=12", "--stats-json", "stats.json")
            used = {row["name"] for row in json.loads((self.dir / "stats.json").read_text())["finders"] if row["calls"]}
            self.assertEqual(used & {"simplify-state", "remove-stage"} if "," in choice else used,
                             set() if "," in choice else {"simplify-state"})
            self.assertTrue(used)

    def test_what_is_not_understood_comes_back_untouched(self):
        unknown = {"sType": 1000999123, "levels": [1, {"deep": "é"}]}
        archive = textured(Archive(), pNext=[unknown], newMember=7)
        pipeline = only(self.shrink(archive, "graphics and 'pNext' in graphics[0]")[GRAPHICS])
        self.assertEqual(pipeline["pNext"], [unknown])
        self.assertEqual(pipeline["newMember"], 7)

    def test_specialization_is_baked_in(self):
        archive = Archive()
        archive.compute("layout(constant_id = 3) const int k = 1;" + COUNTS.replace("x[1]", "k"),
                        archive.layout([binding(0, 7)]), spec={3: 0x1234567})
        holds_value = "any(bytes.fromhex('67452301') in code for code in found[MODULE].values())"
        found = self.shrink(archive, f"has({OP_BIT_COUNT}) and ({holds_value} or 'Z0UjAQ' in str(found[COMPUTE]))")
        self.assertFalse(only(found[COMPUTE])["stage"].get("specializationInfo", {}).get("mapEntries"))
        self.assertNotIn(OP_SPEC_CONSTANT, opcodes_in(only(found[MODULE])))

    def test_a_command_gets_whole_archives(self):
        self.write("in.foz", self.crowd().bytes())
        tool = test_script(f"not has({OP_BIT_COUNT}) or print('error: no popcount', file=sys.stderr)")
        self.script("tool.py", "", tool)
        self.run_program("crash", "in.foz", "-o", "out.foz", "--", "./tool.py", "@@")
        self.assertIn(OP_BIT_COUNT, opcodes_in(only(read(self.dir / "out.foz")[MODULE])))

    def test_in_place_the_other_pipelines_are_kept(self):
        self.assertEqual(len(self.shrink(self.crowd(), f"has({OP_BIT_COUNT})", out="in.foz")[COMPUTE]), 1)
        self.assertEqual((self.dir / "in.foz.whole.foz").read_bytes(), self.crowd().bytes())

    def test_a_test_that_names_a_hash_gets_only_the_pipeline(self):
        (name,) = self.shrink(fixed_function(), "True", "--step-limit=0")[GRAPHICS]
        result = self.run_program("out.foz", "-o", "again.foz", "--stats-json", "stats.json", "--", "grep", "-qa", name, status=3)
        self.assertRegex(result.stderr, "(?s)name a hash.*stats.json is not written")
        self.assertEqual(list(read(self.dir / "again.foz")[GRAPHICS]), [name])

    def test_a_limit_still_gives_statistics(self):
        self.shrink(fixed_function(), "True", "--step-limit=0", "--stats-json", "stats.json")
        self.assertEqual(json.loads((self.dir / "stats.json").read_text())["ending"], "step-limit")


class EachKindTest(PipelineTest):
    kinds = USUAL

    @long_search
    def test_each_kind_shrinks_to_what_still_builds(self):
        for kind in self.kinds:
            with self.subTest(kind.__name__):
                found = self.shrink(kind(), f"has({OP_BIT_COUNT})")
                self.assertLessEqual(sum(len(opcodes_in(code)) for code in found[MODULE].values()), 45)
                self.assert_builds()


@unittest.skipUnless(NEW_LAVAPIPE, "needs SPVSHRINK_NEW_LAVAPIPE")
class EachNewerKindTest(EachKindTest):
    driver = NEW_LAVAPIPE
    kinds = NEWER


class FormatsTest(PipelineTest):
    def test_an_archive_becomes_a_script_and_that_an_archive(self):
        condition = f"has({OP_BIT_COUNT}) and all(each['rasterizationState']['polygonMode'] == 1 for each in graphics)"
        script = self.shrink(textured(Archive(), rasterizationState={"polygonMode": 1}), condition, out="out.amber")
        self.assertIn("OpBitCount", script)
        self.assertIn("POLYGON_MODE line", script)
        self.assert_builds("out.amber")
        self.run_program("out.amber", "-o", "back.foz", "--", "sh", "-c", 'grep -q OpBitCount "$0" && grep -q MODE.line "$0"')
        self.assertEqual(only(read(self.dir / "back.foz")[GRAPHICS])["rasterizationState"]["polygonMode"], 1)
        self.assert_builds("back.foz")

    def test_what_a_script_cannot_express_is_kept_as_an_archive(self):
        self.write("in.foz", textured(Archive(), rasterizationState={"cullMode": 1}).bytes())
        self.script("test.py", "", test_script("graphics and graphics[0]['rasterizationState']['cullMode'] == 1"))
        result = self.run_program("in.foz", "-o", "out.amber", "--", "./test.py", status=3)
        self.assertIn("cullMode", result.stderr)
        (kept,) = self.dir.glob("out*.foz")
        self.assertEqual(only(read(kept)[GRAPHICS])["rasterizationState"]["cullMode"], 1)

    def test_two_stages_end_with_the_one_varying_that_links_them(self):
        for name in "linked.vert", "linked.frag":
            shutil.copy(HERE / name, self.dir)
        self.script("test.py", "", test_script(f"feeds(found, {OP_BIT_REVERSE}, {OP_BIT_COUNT})"))
        self.run_program("linked.frag", "--with", "linked.vert", "-o", "out.foz", "--", "./test.py")
        stages = [opcodes_in(code) for code in read(self.dir / "out.foz")[MODULE].values()]
        self.assertEqual([stage.count(OP_VARIABLE) for stage in stages], [1, 1])
        self.assertLessEqual(sum(map(len, stages)), 45)
        self.assert_builds()
