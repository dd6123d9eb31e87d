#include "oracle/signature/signature.h"

#include <gtest/gtest.h>

#include <csignal>
#include <random>

#include "ir/text.h"
#include "oracle/signature/output_pattern.h"
#include "oracle/signature/stable_message.h"
#include "support/foreign_text.h"
#include "support/process.h"

namespace spvshrink::oracle {
namespace {

std::string on_exit(std::string_view errors, int status = 1) {
  return signature_of({FailedRun::Kind::Exit, status, errors}).text;
}

std::string on_abort(std::string_view errors) { return signature_of({FailedRun::Kind::Signal, SIGABRT, errors}).text; }

Stack stack_of(const std::vector<std::string>& functions, bool overflowed = false) {
  Stack stack{{}, overflowed};
  for (const std::string& function : functions) stack.frames.push_back({function, "tool", "0x10"});
  return stack;
}

Signature on_segfault(Stack stack, std::string_view errors = "") {
  return signature_of({FailedRun::Kind::Signal, SIGSEGV, errors, "", std::move(stack)});
}

TEST(Signature, AssertionKeepsPlaceFunctionAndCondition) {
  EXPECT_EQ(on_abort("spirv-cross: ./spirv_msl.cpp:13733: uint32_t spirv_cross::CompilerMSL::get_metal_resource_index("
                     "spirv_cross::SPIRVariable&, uint32_t): Assertion `binding_stride != 0' failed.\n"),
            "SIGABRT: spirv_msl.cpp:13733: spirv_cross::CompilerMSL::get_metal_resource_index: "
            "Assertion `binding_stride != 0' failed.");
  EXPECT_EQ(on_abort("/usr/include/c++/12/bits/stl_vector.h:1123: std::vector<_Tp, _Alloc>::reference std::vector<_Tp, "
                     "_Alloc>::operator[](size_type) [with _Tp = int]: Assertion '__n < this->size()' failed.\n"),
            "SIGABRT: stl_vector.h:1123: std::vector::operator[]: Assertion '__n < this->size()' failed.");
  EXPECT_EQ(on_abort("Assertion failed: x, file a.cpp, line 3"), "SIGABRT: Assertion failed: x at a.cpp, line 3");
  EXPECT_NE(on_abort("t: a.c:1: f: Assertion `0' failed."), on_abort("t: a.c:2: f: Assertion `0' failed."));
}

TEST(Signature, ErrorLineLosesIdsAndNames) {
  EXPECT_EQ(on_exit("SPIRV-Cross threw an exception: cbuffer ID 5 (name: SSBO), member index 0 (name: _m0) is bad."),
            on_exit("SPIRV-Cross threw an exception: cbuffer ID 17 (name: ), member index 1 (name: test1) is bad."));
  EXPECT_EQ(on_exit("error: line 777: Header block '291[%291]' is contained in the loop construct headed by "
                    "'285[%loop]'\n  %291 = OpLabel\n"),
            "exit 1: error: line N: Header block N is contained in the loop construct headed by N");
  EXPECT_EQ(on_exit("error: ID 4[%x] in /tmp/a1/x.spv at 0x7ffe12, pid 77: operands 1, -2, 3.5 of _12 and ssa_4"),
            "exit 1: error: ID N in FILE at N, pid N: operands N of N and N");
}

TEST(Signature, ErrorLineKeepsWhatTellsFailuresApart) {
  for (const char* line : {"error: 64-bit integers are only supported in MSL 2.2 and above.",
                           "error: texelFetch of a 2D i32 vec4 isn't allowed", "error: unhandled 'OpImageFetch'",
                           "error: [VUID-Standalone-None-04636] bad scope", "error: Unsupported builtin in HLSL: 4424",
                           "error: unhandled opcode 61", "error: UnsupportedCapability(5301)"})
    EXPECT_EQ(on_exit(line), std::string("exit 1: ") + line);
  EXPECT_EQ(on_exit("error: bad opcode at word 45 for BuiltIn 7[%x]"),
            "exit 1: error: bad opcode at word N for BuiltIn N");
  EXPECT_NE(on_exit("error: x", 1), on_exit("error: x", 2));
}

TEST(Signature, LooksPastWarningsColoursAndTheToolsProduct) {
  EXPECT_EQ(on_exit("warning: cannot find a font\n\x1b[1;31merror:\x1b[0m no entry point\r\n1 error generated.\n"),
            "exit 1: error: no entry point");
  EXPECT_EQ(on_exit("\x1b[2K\x1b[1Gerror: \x1b]8;;https://a\x1b\\no entry\x1b]8;;\a point"),
            "exit 1: error: no entry point");
  EXPECT_EQ(on_exit("Compilation failed:\n  too many registers\n"), "exit 1: Compilation failed: too many registers");
  EXPECT_EQ(on_exit("reading\nout of luck\n\n"), "exit 1: out of luck");
  EXPECT_EQ(
      signature_of({FailedRun::Kind::Exit, 2, "", "a.frag\nERROR: 0:3: 'x' : undeclared identifier\n"}, {"x"}).text,
      "exit 2: ERROR: N:N: N : undeclared identifier");
  EXPECT_TRUE(signature_of({FailedRun::Kind::Exit, 1, "", "void main() {\n}\n"}).weak);
}

TEST(Signature, SanitizersGiveKindAndTopFrames) {
  EXPECT_EQ(on_exit("a.cpp:2:1: runtime error: load of misaligned address 0x1\n"
                    "==17063==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000018 at pc 0x55668\n"
                    "READ of size 4 at 0x602000000018 thread T0\n"
                    "    #0 0x7f1c14 in memcpy ../../src/libsanitizer/asan/asan_interceptors.cpp:98\n"
                    "    #1 0x5566897a39fb in ns::P<int>::get(int const*, int) const /src/a.cpp:6\n"
                    "    #2 0x5566897a3363 in walk /src/a.cpp:7\n"
                    "    #3 0x55f4a0ea881b  (/opt/a+0x581b) (BuildId: 12ab)\n"
                    "    #4 0x5566897a35c6 in main /src/a.cpp:9\n\n"),
            "exit 1: AddressSanitizer: heap-buffer-overflow in ns::P::get < walk");
  EXPECT_EQ(on_exit("==1==ERROR: LeakSanitizer: detected memory leaks\n\nDirect leak of 4 byte(s) from:\n"
                    "    #0 0x7f10 in operator new(unsigned long) (/lib/libasan.so.8+0xb94c8)\n"
                    "    #1 0x55f0 in main /src/a.cpp:9\n\n    #0 0x1 in other a.c:1\n"),
            "exit 1: LeakSanitizer: detected memory leaks in main");
  EXPECT_EQ(on_exit("/src/a.cpp:9:121: runtime error: signed integer overflow: 2 + 2147483646 cannot be represented"),
            "exit 1: a.cpp:9:121: runtime error: signed integer overflow");
}

TEST(Signature, LanguageRuntimes) {
  EXPECT_EQ(
      on_abort("terminate called after throwing an instance of 'std::out_of_range'\n"
               "  what():  vector::_M_range_check: __n (which is 5) >= this->size() (which is 2)\n"),
      "SIGABRT: uncaught std::out_of_range: vector::_M_range_check: __n (which is N) >= this->size() (which is N)");
  EXPECT_EQ(on_abort("free(): double free detected in tcache 2\n"),
            "SIGABRT: free(): double free detected in tcache N");
  const std::string panic = "exit 101: panic at r.rs:1:76: index out of bounds";
  EXPECT_EQ(on_exit("\nthread 'main' (17089) panicked at src/r.rs:1:76:\nindex out of bounds: the len is 1\n", 101),
            panic);
  EXPECT_EQ(on_exit("thread 'main' panicked at 'index out of bounds: the len is 9', src/r.rs:1:76\n", 101), panic);
  EXPECT_EQ(on_exit("Traceback (most recent call last):\n  File \"t.py\", line 1\n    raise error\nKeyError: 12\n"),
            "exit 1: KeyError: N");
}

TEST(Signature, LlvmAndMesa) {
  EXPECT_EQ(on_abort("LLVM ERROR: Cannot select: 0x55d0: v4i32 = bitcast 0x55e8\n  0x55e8: i64 = undef\nPLEASE submit"),
            "SIGABRT: LLVM ERROR: Cannot select: bitcast");
  EXPECT_EQ(on_exit("SPIR-V parsing FAILED:\n    In file ../src/compiler/spirv/vtn_cfg.c:1024\n"
                    "    SPIR-V id 31 is the wrong kind of value\n    1432 bytes into the SPIR-V binary\n"),
            "exit 1: SPIR-V parsing FAILED at vtn_cfg.c:1024: SPIR-V id N is the wrong kind of value");
  EXPECT_EQ(on_abort("WARNING: radv is not a conformant Vulkan implementation\nACO ERROR:\n"
                     "    In file ../src/amd/compiler/aco_instruction_selection.cpp:9206\n"
                     "    Unimplemented intrinsic instr: vec1 32 ssa_5 = intrinsic load_view_index () ()\n"),
            "SIGABRT: ACO ERROR at aco_instruction_selection.cpp:9206: Unimplemented intrinsic instr: load_view_index");
}

TEST(Signature, SilentCrashUsesTheStackOrIsWeak) {
  const Stack stack = stack_of({"std::vector<int>::at(unsigned long)", "void (anonymous namespace)::f<int>(int)",
                                "a::g() const::{lambda(int)#1}::operator()(int) const", "", "main"});
  const Signature signature = on_segfault(stack, "error: something harmless\n");
  EXPECT_EQ(signature.text, "SIGSEGV in f < a::g");
  EXPECT_FALSE(signature.weak);
  EXPECT_TRUE(on_segfault({}).weak);
  EXPECT_TRUE(on_segfault({}).needs_stack);
  EXPECT_EQ(on_exit("./t.sh: line 2: 1234 Segmentation fault      tool \"$1\"\n", 139), "exit 139 (SIGSEGV)");
}

Signature on_signal(int signal, std::string_view errors, const std::string& function) {
  return signature_of({FailedRun::Kind::Signal, signal, errors, "", stack_of({"__cxa_throw", function, "main"})});
}

TEST(Signature, AGenericMessageIsJoinedWithTheFramesOrIsWeak) {
  for (const char* message :
       {"terminate called after throwing an instance of 'std::out_of_range'\n  what():  map::at\n",
        "/usr/include/c++/12/bits/stl_vector.h:1123: T std::vector<T>::operator[](int): Assertion '__n < 1' failed.\n",
        "/usr/include/c++/v1/vector:1393: assertion __n < size() failed: vector[] index out of bounds\n",
        "terminate called without an active exception\n", "free(): invalid pointer\n"}) {
    for (const int signal : {SIGABRT, SIGILL, SIGTRAP, SIGSEGV}) {
      EXPECT_TRUE(on_signal(signal, message, "fold").text.ends_with(" in fold < main")) << message;
      EXPECT_FALSE(on_signal(signal, message, "fold").weak) << message;
      const Signature bare = signature_of({FailedRun::Kind::Signal, signal, message});
      EXPECT_TRUE(bare.weak && bare.needs_stack) << message;
    }
  }
  EXPECT_EQ(on_signal(SIGABRT, "t: ADT/SmallVector.h:9: T& at(int): Assertion `i < n' failed.", "fold").text,
            "SIGABRT: SmallVector.h:9: at: Assertion `i < n' failed. in fold < main");
  EXPECT_EQ(on_signal(SIGABRT, "too many registers\n", "die").text, "SIGABRT: too many registers in die < main");
  EXPECT_EQ(on_signal(SIGABRT, "%1 = OpLoad %2\n", "die").text, "SIGABRT in die < main");
  EXPECT_TRUE(
      signature_of({FailedRun::Kind::Exit, 101, "thread 'a' panicked at /rustc/1/library/a.rs:1:2:\nnone"}).weak);
}

TEST(Signature, AnInternalErrorCountsOnEverySignal) {
  for (const int signal : {SIGILL, SIGTRAP, SIGSEGV, SIGBUS, SIGFPE})
    EXPECT_EQ(on_signal(signal, "a.cc:10 internal compiler error: ASSERT(type)\n", "trap").text,
              signal_name(signal) + ": a.cc:10 internal compiler error: ASSERT(type)");
}

TEST(Signature, WhatASanitizerLetPassHidesNothing) {
  const std::string overflow =
      "a.cpp:9:1: runtime error: signed integer overflow: 1 + 2\n"
      "SUMMARY: UndefinedBehaviorSanitizer: undefined-behavior a.cpp:9:1 in\n";
  const std::string race = "WARNING: ThreadSanitizer: data race (pid=1)\n    #0 f a.c:1 (t+0x1)\n\n";
  for (const std::string& notice : {overflow, race}) {
    EXPECT_EQ(on_signal(SIGSEGV, notice, "fold").text, "SIGSEGV in fold < main");
    EXPECT_TRUE(on_segfault({}, notice).weak);
    EXPECT_EQ(on_exit(notice + "error: no entry point\n"), "exit 1: error: no entry point");
  }
  EXPECT_EQ(on_exit(overflow + "out of luck\n"), "exit 1: out of luck");
  EXPECT_EQ(on_exit("b.cpp:1:1: runtime error: shift exponent\n" + overflow),
            "exit 1: a.cpp:9:1: runtime error: signed integer overflow");
  EXPECT_EQ(on_exit("error: no entry point\n==1==ERROR: LeakSanitizer: detected memory leaks\n"),
            "exit 1: error: no entry point");
}

TEST(Signature, AChainOfCausesCountsToItsEnd) {
  EXPECT_EQ(on_exit("Entry point is invalid: \n\tExpression [7] is invalid\n\tNo such type\n"),
            "exit 1: Entry point is invalid: Expression [N] is invalid: No such type");
  EXPECT_EQ(on_exit("Error: cannot compile\n\nCaused by:\n    0: bad function\n    1: no such type\n"),
            "exit 1: Error: cannot compile: bad function: no such type");
  EXPECT_EQ(
      on_exit("Exception in thread: A\n\tat f(F.java:1)\nCaused by: B\n\tat g(G.java:2)\n\t... 3 more\nCaused by: C"),
      "exit 1: Exception in thread: A: B: C");
  EXPECT_EQ(on_exit("error: Function is invalid\n  \u250c\u2500 a.wgsl:3:1\n3 \u2502 let a = b;\n  = note: see\n  = No "
                    "such type\n"),
            "exit 1: error: Function is invalid: No such type");
  const std::string traceback = "Traceback (most recent call last):\n  File \"t.py\", line 1, in ";
  EXPECT_EQ(on_exit(traceback + "fold\nKeyError: 1\n\nDuring handling:\n\n" + traceback + "main\nOSError: gave up\n"),
            "exit 1: KeyError: N in fold: OSError: gave up in main");
  std::string deep = "It is invalid:\n";
  for (char letter = 'a'; letter <= 'z'; ++letter) deep += "  " + std::string(40, letter) + " is invalid\n";
  EXPECT_TRUE(on_exit(deep + "  the real reason\n").ends_with(": the real reason"));
}

TEST(Signature, CausesCountInOtherLayouts) {
  EXPECT_EQ(on_exit("Error: no parse\n  \u251c\u2500\u25b6 bad function\n  \u2570\u2500\u25b6 no such type\n"),
            "exit 1: Error: no parse: bad function: no such type");
  EXPECT_EQ(on_exit("error: compilation failed\nreason: unknown builtin\n"),
            "exit 1: error: compilation failed: unknown builtin");
  EXPECT_EQ(on_exit("thread 'main' panicked at src/a.rs:3:5:\ninvalid: Function { name: Some(\"Main\"), source: "
                    "InvalidStore([7]), spans: [Span { start: 1 }] }\n"),
            "exit 1: panic at a.rs:3:5: invalid: Function: InvalidStore");
}

TEST(Signature, AGenericFailureThatTheToolCaughtIsWeak) {
  for (const char* message : {"SPIRV-Cross threw an exception: map::at", "SPIRV-Cross threw an exception: Bad cast",
                              "error: std::bad_alloc", "Internal compiler error: access violation."})
    EXPECT_TRUE(signature_of({FailedRun::Kind::Exit, 1, message}).weak) << message;
  EXPECT_FALSE(signature_of({FailedRun::Kind::Exit, 1, "SPIRV-Cross threw an exception: Cannot emit this"}).weak);
}

TEST(Signature, FurtherErrorsAndQuotedCodeAreNoCauses) {
  EXPECT_EQ(on_exit("Compilation failed:\n  error: first\n  error: second\n"), "exit 1: error: first");
  EXPECT_EQ(on_exit("error: bad value:\n  wrong type\n  %1 = OpLoad %2\n  and more\n"),
            "exit 1: error: bad value: wrong type");
}

TEST(Signature, ANoteNeverWinsOverAnError) {
  for (const std::string note :
       {"error_paths.cpp:3: note: an error may follow", "[INFO] error checks: on", "hint: fatal errors stop",
        "12:00 WARN ignoring error in cache", "note: LLVM ERROR: is what it prints", "remark: error: none",
        "a.slang(28): note 99999: an internal error threw an exception", "Note(12): error: none",
        "slangc note: error: none", "note[N1]: error: none", "<notice> error: none", "W: error: none",
        "NOTE - error: none", "a.hlsl(1): info X3571: error: none", "    an error may be close",
        "looking for the error "})
    EXPECT_EQ(on_exit(note + "\nerror: no entry point\n" + note), "exit 1: error: no entry point");
  EXPECT_EQ(signature_of({FailedRun::Kind::Exit, 1, "cannot open the cache\n", "ERROR: no entry point\n"}).text,
            "exit 1: ERROR: no entry point");
  EXPECT_EQ(on_exit("a.slang(28): note 99999: an internal error\n(0): error 99999: unexpected type\n"),
            "exit 1: (N): error 99999: unexpected type");
  for (const std::string error :
       {"error: bad DEBUG level", "debug:3: error: no entry point", "error: see the note: above"})
    EXPECT_EQ(on_exit("cannot open the cache\n" + error), "exit 1: " + stable_message(error));
  EXPECT_EQ(on_exit("bad debug info: no scope"), "exit 1: bad debug info: no scope");
  EXPECT_EQ(on_abort("t: a.c:1: void debug::f(): Assertion `0' failed."),
            "SIGABRT: a.c:1: debug::f: Assertion `0' failed.");
}

TEST(Signature, KeepsThePhase) {
  const std::string rejected = "error: line 45: bad variable\n  %32 = OpVariable %1 Function\n\n";
  EXPECT_EQ(on_exit(rejected + "error: line 0: Validation failed after pass scalar-replacement=100\n"),
            on_exit(rejected) + " (after pass scalar-replacement=100)");
  EXPECT_EQ(
      on_abort("LLVM ERROR: Broken\nStack dump:\n1.\tRunning pass 'Manager' on m\n2.\tRunning pass 'Early CSE' on f\n"),
      "SIGABRT: LLVM ERROR: Broken (in pass Early CSE)");
  EXPECT_EQ(on_abort("NIR validation failed after nir_opt_if in a.c:3\nerror: src->ssa\n"),
            "SIGABRT: NIR validation failed after nir_opt_if: src->ssa");
  EXPECT_EQ(on_exit("IR after pass a\n" + rejected), on_exit(rejected));
}

TEST(Signature, InvalidOutputKeepsTheOpcodeAndNotItsOperands) {
  EXPECT_EQ(signature_of_invalid_output("Bad type (OpTypeInt) of '4[%x]' %46 = OpImageFetch %v4 %40 Lod %0").text,
            "invalid output: Bad type (OpTypeInt) of N (OpImageFetch)");
  EXPECT_EQ(signature_of_invalid_output("The OpStore pointer is bad. OpStore %1 %2 Aligned 4").text,
            "invalid output: The OpStore pointer is bad. (OpStore)");
}

TEST(Signature, OverflowDoesNotDependOnWhereTheStackRanOut) {
  std::vector<std::string> functions = {"leaf"};
  for (int depth = 0; depth < 50; ++depth) functions.insert(functions.end(), {"visit", "emit"});
  EXPECT_EQ(on_segfault(stack_of(functions, true)).text, "SIGSEGV: stack overflow in emit, visit");
  functions.erase(functions.begin(), functions.begin() + 2);
  EXPECT_EQ(on_segfault(stack_of(functions, true)).text, "SIGSEGV: stack overflow in emit, visit");
}

TEST(Signature, OnlyQuotedWordsOfTheShaderAreMasked) {
  const ShaderNames names = names_in(ir::Case(*ir::assemble(R"spv(OpEntryPoint Fragment %1 "shade"
      OpName %2 "blend(vf4;"  OpName %3 "type.Globals"  OpMemberName %3 0 "input"  OpName %4 "gl_FragDepth")spv",
                                                            ir::spirv_version(1, 0))));
  const auto about = [&](const std::string& word) {
    return signature_of({FailedRun::Kind::Exit, 1, "error: '" + word + "' : no match"}, names).text;
  };
  for (const char* word : {"shade", "blend", "blend_1", "type_Globals", "type.Globals", "_input", "_12_input",
                           "in.input", "_12", "_3._m0", "7", "", "/tmp/a.spv"})
    EXPECT_EQ(about(word), "exit 1: error: N : no match") << word;
  for (const std::string word : {"atomicAdd", "uintPointer", "shader", "type", "=", "vec4", "gl_FragDepth"})
    EXPECT_EQ(about(word), "exit 1: error: '" + word + "' : no match");
  EXPECT_FALSE(same_failure(about("atomicAdd"), about("uintPointer"), names));
  EXPECT_FALSE(same_failure(about("atomicAdd"), about("blend"), names));
  // The tool's word may be a name of the input too, which then goes.
  EXPECT_TRUE(same_failure(about("input"), on_exit("error: 'input' : no match"), names));
  EXPECT_EQ(signature_of({FailedRun::Kind::Signal, SIGABRT, "t: a.c:1: f: Assertion `input' failed."}, names).text,
            "SIGABRT: a.c:1: f: Assertion `input' failed.");
}

TEST(Signature, UnquotedNamesOfTheShaderMayGo) {
  const std::string wanted = on_exit("error: input colour has no location");
  EXPECT_TRUE(same_failure(wanted, on_exit("error: input _12 has no location"), {"colour"}));
  EXPECT_TRUE(same_failure(wanted, on_exit("error: input  has no location"), {"colour"}));
  EXPECT_FALSE(same_failure(wanted, on_exit("error: input _12 has no location"), {"other"}));
  EXPECT_FALSE(same_failure(wanted, on_exit("error: input colour has no type"), {"colour"}));
  EXPECT_FALSE(same_failure(wanted, on_exit("error: input colour has no location", 2), {"colour"}));
}

TEST(OutputPattern, ClassesWorkBetweenBrackets) {
  for (const char* expression : {R"(code [\d]+$)", R"(code [[:upper:]\d]+$)", R"(code []\d]+$)", R"(code [^]a]\d$)",
                                 R"(^[\w\s]+\d$)", R"(^\D+\d+$)", R"(code [\\]?\d)", R"(\[?code \d)"}) {
    EXPECT_TRUE(OutputPattern::compile(expression)->found_in("code 42")) << expression;
    EXPECT_FALSE(OutputPattern::compile(expression)->found_in("code dd")) << expression;
  }
}

TEST(Signature, AnyOutputGivesOneShortPrintableLine) {
  const std::vector<std::string> pieces = {"\n",
                                           " ",
                                           ": ",
                                           "'",
                                           "`",
                                           "(",
                                           ")",
                                           "<",
                                           "%",
                                           "-",
                                           "/",
                                           ".",
                                           "\xff",
                                           "\xc3",
                                           "\xa9",
                                           "\x1b[",
                                           "#0 ",
                                           "0x1",
                                           "+0x",
                                           "name: ",
                                           " = ",
                                           "operator",
                                           ": Assertion `",
                                           "Assertion failed: ",
                                           "ERROR: ASanitizer: ",
                                           "thread  panicked at ",
                                           "', ",
                                           "LLVM ERROR: ",
                                           "ACO ERROR",
                                           "In file ",
                                           "NIR validation failed",
                                           "error:",
                                           "a.cpp",
                                           std::string(1, '\0')};
  std::mt19937 random(1);
  for (int round = 0; round < 3000; ++round) {
    std::string output;
    for (size_t count = random() % 16; count > 0; --count) output += pieces[random() % pieces.size()];
    const std::string text = on_exit(output);
    ASSERT_EQ(printable(text), text);
    ASSERT_FALSE(contains(text, "\n"));
  }
  EXPECT_LE(on_exit("error: " + std::string(1 << 20, '(')).size(), 400U);
}

}  // namespace
}  // namespace spvshrink::oracle
