#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <new>

#include "device/worker.h"
#include "exec/failure_note.h"
#include "frame/stock_process.h"
#include "io/compiler_workers.h"
#include "manual/manual.h"
#include "output/glsl_process.h"
#include "plugin/catalog.h"
#include "subcommands.h"

namespace spvshrink::cli {
namespace {

struct Subcommand {
  std::string_view name;
  Result<int> (*run)(Flags&, Session&);
  std::string_view summary;  // Empty hides it.
};

Result<int> manual_command(Flags& flags, Session& session);

Result<int> validator_command(Flags& /*flags*/, Session& /*session*/) {
  ir::serve_validator(STDOUT_FILENO);
  return kExitDone;
}

Result<int> compiler_command(Flags& /*flags*/, Session& /*session*/) {
  // glslang prints some of its complaints, which must not get into the answers.
  const int socket = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  io::serve_compiler(socket);
  return kExitDone;
}

// The first is the default.
constexpr Subcommand kSubcommands[] = {
    {"reduce", reduce_command, "Keep what a test script accepts (the default)"},
    {"crash", crash_command, "Keep a command failing in the same way, with no script"},
    {"mismatch", mismatch_command, "Keep a command or a driver changing a shader's results"},
    {"triage", triage_command, "Bucket the failures of many shaders, and shrink each bucket"},
    {"fuzz", fuzz_command, "Generate shaders, and triage those that a command or a driver gets wrong"},
    {"run", run_command, "Compile or execute a shader on a Vulkan device"},
    {"opt", opt_command, "Run meaning-preserving passes, ours and spirv-opt's"},
    {"deps", deps_command, "Show what depends on what"},
    {"list", list_command, "List the finders and passes"},
    {kDeviceWorkerCommand, device_worker_command, ""},
    {kStockPassesCommand, stock_passes_command, ""},
    {kGlslCommand, glsl_command, ""},
    {kValidatorCommand, validator_command, ""},
    {kCompilerCommand, compiler_command, ""},
    {"internal-manual", manual_command, ""},
};

std::string subcommand_overview() {
  std::string text = "Subcommands (each has its own --help):\n";
  for (const Subcommand& subcommand : kSubcommands)
    if (!subcommand.summary.empty()) text += fmt::format("  {:<10}{}\n", subcommand.name, subcommand.summary);
  return text;
}

Result<int> run_subcommand(const Subcommand& subcommand, Flags& flags, Session& session) {
  flags.add_custom(
      "--plugin", "FILE",
      [&session](const std::string& path) {
        session.files().reads(path);
        return session.catalog().load(path);
      },
      "Load finders and passes from a shared library; may be repeated");
  return subcommand.run(flags, session);
}

// Writes the man page and the completion scripts into a folder. The build runs it.
Result<int> manual_command(Flags& flags, Session& session) {
  std::string folder;
  flags.add_operand("FOLDER", folder);
  if (const std::optional<int> status = flags.parse()) return *status;

  Manual manual(session.catalog());
  for (const Subcommand& subcommand : kSubcommands) {
    if (subcommand.summary.empty()) continue;
    Flags declared("", {});
    declared.only_declare();
    if (Result<int> ended = run_subcommand(subcommand, declared, session); !ended) return ended;
    manual.add(subcommand.name, subcommand.summary, declared);
  }
  if (const Status written = write_manual(manual, folder); !written) return written.error();
  return kExitDone;
}

Result<int> dispatch(std::vector<std::string> arguments, Session& session) {
  if (arguments.empty()) {
    print_note("Usage: spirv-shrink IN -o OUT [options] -- TEST [ARG...]\n\n" + subcommand_overview());
    return kExitError;
  }
  for (const Subcommand& subcommand : kSubcommands) {
    if (arguments[0] != subcommand.name) continue;
    Flags flags("spirv-shrink " + arguments[0], {arguments.begin() + 1, arguments.end()});
    return run_subcommand(subcommand, flags, session);
  }
  Flags flags("spirv-shrink", std::move(arguments));
  flags.add_footer(subcommand_overview());
  return run_subcommand(kSubcommands[0], flags, session);
}

// Catches exceptions so that temporary files and children are cleaned up.
Result<int> dispatch_guarded(int argc, char** argv, Session& session) {
  Error error;
  try {
    return dispatch({argv + std::min(argc, 1), argv + argc}, session);
  } catch (const std::bad_alloc&) {
    error = {"out of memory"};
  } catch (const std::exception& exception) {
    error = {std::string("internal error: ") + exception.what()};
  }
  // Whoever runs us to test a driver must not take this for the driver's failure.
  leave_failure_note(Failure{Failure::Kind::Invalid, error.message});
  return error;
}

}  // namespace
}  // namespace spvshrink::cli

int main(int argc, char** argv) {
  using namespace spvshrink::cli;
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then an ordinary write error.
  Session session;
  const spvshrink::Result<int> status = dispatch_guarded(argc, argv, session);
  if (!status) print_error(status.error());
  if (session.stop_signal() != 0) return kExitSignalBase + session.stop_signal();
  return status ? *status : kExitError;
}
