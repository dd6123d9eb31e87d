#include "workflow/subjects/case_files.h"

#include "amber/case/named_files.h"
#include "amber/case/script_case.h"
#include "fossil/collection.h"
#include "fossil/pipelines.h"
#include "io/output.h"
#include "io/text_encoding.h"
#include "ir/text.h"
#include "support/files.h"
#include "support/foreign_text.h"
#include "support/paths.h"
#include "support/replace_file.h"

namespace spvshrink::workflow {
namespace {

Result<Input> read_script_case(const std::string& path, const ReadOptions& options) {
  Result<amber::Source> source = amber::Source::read(path, std::min(options.max_bytes, amber::kMostScriptBytes));
  if (!source) return source.error();
  auto [whole, left_out] = amber::case_of(*std::move(source), options.scripts);
  Input input{.given = std::move(whole), .left_out = std::move(left_out)};
  input.names_other_files = !input.given.state->companions.empty();
  input.with_lines = [script = input.given, path](size_t stage) {
    return amber::stage_with_lines(script, stage, path);
  };
  return input;
}

Result<Input> read_archive_case(const std::string& path, const fossil::NamedPipelines& named,
                                const ReadOptions& options) {
  const Result<std::shared_ptr<const fossil::Archive>> archive = options.archives->open(named.archive);
  const Result<std::vector<fossil::Key>> keys = archive ? find_pipelines(**archive, named.hash) : archive.error();
  if (!keys) return keys.error();
  if (!named.hash) return Input{fossil::collection_of(*archive)};
  Result<fossil::Pipelines> pipelines = fossil::read_pipelines(**archive, *keys);
  if (!pipelines) return Error{path + ": " + pipelines.error().message};
  return Input{fossil::case_of(*std::move(pipelines))};
}

Result<Input> read_module_case(const std::string& path, const ReadOptions& options) {
  Result<std::string> bytes = path == "-" ? io::read_input(path) : read_file(path, options.max_bytes);
  const Result<ir::Module> module = bytes ? io::decode_module(*bytes, path, options.source) : bytes.error();
  if (!module) return module.error();
  Input input{ir::Case(ir::serialize(*module))};
  input.version_is_ours = io::leaves_version_open(*bytes, options.source);
  if (!io::may_be_source(*bytes)) return input;
  const Result<std::string> decoded = io::decode_text(*bytes);
  input.names_other_files = decoded && contains(*decoded, "include");
  input.with_lines = [text = *std::move(bytes), path, source = options.source](size_t /*stage*/) {
    return io::compile_with_lines(text, path, source);
  };
  return input;
}

}  // namespace

Result<Input> read_case(const std::string& path, const ReadOptions& options) {
  if (const auto named = fossil::pipelines_named_by(path)) return read_archive_case(path, *named, options);
  return amber::is_script(path) ? read_script_case(path, options) : read_module_case(path, options);
}

Result<std::string> contents_for(const std::string& path, const ir::Case& whole, ir::TextStyle style) {
  if (!whole.is_module() || !io::is_assembly_path(path)) return whole.file();
  Result<std::string> text = ir::disassemble(whole.words(), style);
  return text ? text : Error{path + ": cannot disassemble the result: " + text.error().message};
}

Status write_case(const std::string& path, const ir::Case& whole, ir::TextStyle style) {
  const auto pieces = [&](const Sink& sink) {
    if (!whole.is_module()) return whole.write(sink);
    const Result<std::string> file = contents_for(path, whole, style);
    return file ? sink(*file) : file.error();
  };
  if (io::is_replaceable(path))
    if (Status put = amber::put_named_files_beside(whole, path); !put) return put;
  return path == "-" ? pieces(write_standard_output) : write_file_atomically_from(path, pieces);
}

Status check_case_output(const std::string& path, const ir::Case& whole) {
  if (!whole.is_module() && (has_extension(path, ".spv") || io::is_assembly_path(path)))
    return Error{path + (whole.extension() == ".foz"
                             ? ": the result of an archive is a pipeline; name it .foz or .amber"
                             : ": the result of a script is a script; name it .amber")};
  if (whole.is_module() && has_extension(path, ".foz"))
    return Error{path + ": only `crash` and shrinking with a test script make an archive of a module"};
  if (io::is_replaceable(path))
    if (Status room = amber::check_room_for_named_files(whole, path); !room) return room;
  if (!amber::is_script(path)) return io::check_output(path);
  // An earlier result may hold GLSL too, and is no reason to refuse.
  if (!whole.is_module()) return check_writable(path);
  return Error{path + ": only `crash --vulkan` and `mismatch` make an Amber script of a module"};
}

}  // namespace spvshrink::workflow
