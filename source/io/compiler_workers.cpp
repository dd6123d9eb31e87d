#include "io/compiler_workers.h"

#include <fmt/format.h>

#include "io/shader_source.h"
#include "support/files.h"
#include "support/foreign_text.h"

namespace spvshrink::io {
namespace {

// A request is a message for each of these.
enum RequestPart : uint8_t { Text, IsHlsl, Path, StageName, Entry, TargetEnv, KeepsLines, Folders, Defines, PartCount };
using CompileRequest = std::array<std::string, PartCount>;

// An answer starts with one of these, and then has the words or the message.
constexpr char kAnswerIsModule = 'M';
constexpr char kAnswerIsError = 'E';

constexpr std::string_view kEndOfItem("\0", 1);

std::string packed(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text.append(item).append(kEndOfItem);
  return text;
}

std::vector<std::string> unpacked(std::string_view text) {
  std::vector<std::string> items;
  for (; !text.empty(); text = after(text, kEndOfItem)) items.emplace_back(before(text, kEndOfItem));
  return items;
}

Result<ir::Words> compile_request(const CompileRequest& request) {
  return compile_source(request[Text], request[IsHlsl].empty() ? Language::Glsl : Language::Hlsl, request[Path],
                        {.stage = request[StageName],
                         .entry = request[Entry],
                         .include_folders = unpacked(request[Folders]),
                         .defines = unpacked(request[Defines]),
                         .target_env = request[TargetEnv],
                         .keep_lines = !request[KeepsLines].empty()});
}

}  // namespace

SourceCompiler compiler_in_workers(Command command, std::function<bool()> interrupted) {
  return [pool = std::make_shared<WorkerPool>(std::move(command)), interrupted = std::move(interrupted)](
             const std::string& text, Language language, const std::string& path,
             const SourceOptions& options) -> Result<ir::Words> {
    Result<std::unique_ptr<Worker>> worker = pool->take();
    if (!worker) return Error{"glslang cannot be started: " + worker.error().message};
    const CompileRequest request = {text,
                                    language == Language::Hlsl ? "1" : "",
                                    path,
                                    options.stage,
                                    options.entry,
                                    options.target_env,
                                    options.keep_lines ? "1" : "",
                                    packed(options.include_folders),
                                    packed(options.defines)};
    const Channel channel((*worker)->socket(), [&] { return !interrupted(); });
    const bool is_sent = std::ranges::all_of(request, [&](const std::string& part) { return channel.send(part); });
    const std::string answer = is_sent ? channel.receive().value_or("") : "";
    if (answer.empty() && interrupted()) return Error{"glslang was stopped before it had finished"};
    if (answer.empty())
      return Error{
          fmt::format("does not compile: the built-in {} {}", compiler_version(), describe_ending((*worker)->stop()))};
    pool->give_back(*std::move(worker));
    if (answer.front() == kAnswerIsError) return Error{answer.substr(1)};
    return words_of(answer.substr(1));
  };
}

void serve_compiler(int socket) {
  const Channel channel(socket);
  for (;;) {
    CompileRequest request;
    for (std::string& part : request) {
      std::optional<std::string> message = channel.receive();
      if (!message) return;
      part = *std::move(message);
    }
    const Result<ir::Words> words = compile_request(request);
    const std::string answer =
        words ? kAnswerIsModule + std::string(bytes_of(*words)) : kAnswerIsError + words.error().message;
    if (!channel.send(answer)) return;
  }
}

}  // namespace spvshrink::io
