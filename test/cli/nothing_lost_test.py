"""Signals and badly behaved tests lose no work and leave nothing behind."""
import shutil
import signal

from harness import HAS_IMUL, OP_IMUL, PATIENCE, CliTest, is_running, needs, opcodes


class NothingLostTest(CliTest):
    def setUp(self):
        super().setUp()
        self.input, self.out = self.binary(), self.dir / "out.spv"

    def pids(self):
        path = self.dir / "pids"
        return [int(pid) for pid in path.read_text().split()] if path.exists() else []

    def start_and_wait_for_a_stuck_test(self, stuck: str, processes: int, *flags: str):
        """The test gets stuck once OUT has improved."""
        self.script("t.sh", f"if [ -e out.spv ] && ! cmp -s in.spv out.spv; then {stuck}; fi; {HAS_IMUL}")
        program = self.start_program("in.spv", "-o", "out.spv", "--timeout=1000", *flags, "./t.sh")
        self.wait_until(lambda: len(self.pids()) >= processes)
        return program

    def assert_out_is_an_improvement(self):
        self.assertIn(OP_IMUL, opcodes(self.out))
        self.assertLess(self.out.stat().st_size, self.input.stat().st_size)

    @needs("setsid", "timeout")
    def test_signals_keep_the_best_and_end_all_children(self):
        stuck = "(setsid sleep 1000 & echo $! >> pids); timeout 1000 sleep 1000 & echo $! $$ >> pids; wait"
        for number, flags in ((signal.SIGINT, []), (signal.SIGTERM, ["-j2"]), (signal.SIGHUP, [])):
            if signal.getsignal(number) == signal.SIG_IGN and number == signal.SIGHUP:
                continue  # Under nohup.
            with self.subTest(number.name):
                (self.dir / "pids").unlink(missing_ok=True)
                program = self.start_and_wait_for_a_stuck_test(stuck, 3, *flags)
                program.send_signal(number)
                self.assertEqual(program.wait(PATIENCE), 128 + number)
                self.assertEqual([pid for pid in self.pids() if is_running(pid)], [])
                self.assert_out_is_an_improvement()

    def test_kill_9_ends_the_test_and_out_resumes(self):
        program = self.start_and_wait_for_a_stuck_test("echo $$ >> pids; exec sleep 1000", 1)
        program.kill()
        self.wait_until(lambda: not is_running(self.pids()[0]))
        self.assert_out_is_an_improvement()
        for leftover in self.tmpdir.iterdir():
            shutil.rmtree(leftover)
        self.script("t.sh", HAS_IMUL)
        self.run_program("out.spv", "-o", "out.spv", "./t.sh")
        self.assert_out_is_an_improvement()

    def test_signal_during_the_first_run_leaves_out_alone(self):
        self.write("out.spv", "precious")
        self.script("t.sh", "echo $$ >> pids; sleep 1000")
        program = self.start_program("in.spv", "-o", "out.spv", "./t.sh")
        self.wait_until(self.pids)
        program.terminate()
        self.assertEqual(program.wait(PATIENCE), 128 + signal.SIGTERM)
        self.assertEqual(self.out.read_text(), "precious")

    def test_hang_ends_at_the_default_timeout(self):
        self.script("t.sh", f"{HAS_IMUL} && exit; mkdir hung && yes; exit 1")
        result = self.run_program("in.spv", "-o", "out.spv", "./t.sh")
        self.assertRegex(result.stderr, r"1 test call timed out")
        self.assert_out_is_an_improvement()

    def test_time_limit_cuts_a_running_test_short(self):
        self.script("t.sh", 'cmp -s "$1" in.spv || sleep 1000')
        result = self.run_program("in.spv", "-o", "out.spv", "--timeout=1000", "--max-time=1", "./t.sh")
        self.assertIn("Reached the time limit", result.stderr)

    @needs("setsid")
    def test_forking_flooding_and_reading_stdin(self):
        self.script("t.sh", "cat; sleep 1000 & echo $! >> pids; setsid sleep 1000 & echo $! >> pids\n"
                            f"head -c 3000000 /dev/zero; {HAS_IMUL}")
        self.run_program("in.spv", "-o", "out.spv", "./t.sh", input="never read")
        self.assertEqual([pid for pid in self.pids() if is_running(pid)], [])
        self.assert_out_is_an_improvement()

    def test_memory_limit_reaches_the_test(self):
        self.script("t.sh", "ulimit -v > limit")
        self.run_program("in.spv", "-o", "out.spv", "--memory-limit=1.5G", "--step-limit=0", "./t.sh")
        self.assertEqual((self.dir / "limit").read_text(), "1572864\n")
