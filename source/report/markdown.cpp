#include "report/markdown.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/report_folder.h"
#include "report/text/markup.h"
#include "support/foreign_text.h"

namespace spvshrink::report {
namespace {

constexpr size_t kAssemblyLines = 600;
constexpr size_t kOutputLines = 60;

// A file that is too long to paste must be attached.
std::string file_listing(std::string_view text, std::string_view language = "") {
  const std::string shown = excerpt(text, kAssemblyLines);
  const bool is_cut = shown.size() != printable(text).size();
  return (is_cut ? "This is an excerpt. To reproduce, use the whole file that comes with this report.\n\n" : "") +
         code_block(shown, language);
}

// A long one would push what failed out of sight.
std::string leading_section(std::string_view heading, const std::string& body) {
  constexpr int kMostOpenLines = 120;
  const bool is_long = std::ranges::count(body, '\n') > kMostOpenLines;
  return fmt::format("\n## {}\n{}", heading, is_long ? folded("It is long", body) : "\n" + body);
}

// An assembler reads none of the header, and a reader needs only the version.
std::string without_idle_header(std::string_view assembly) {
  std::string text;
  for (; assembly.starts_with(';'); assembly = after(assembly, "\n"))
    if (assembly.starts_with("; Version: ")) text.append(before(assembly, "\n")).append("\n");
  return text.append(assembly);
}

// The commands, and what has to be saved for them.
class ReproductionSteps {
 public:
  ReproductionSteps(const Shrunk& shrunk, std::string_view command, std::string_view assembly)
      : shrunk_(shrunk), version_(before(after(assembly, "; Version: "), "\n").substr(0, 3)) {
    for (; contains(command, "@@"); command = after(command, "@@"))
      invocation_.append(before(command, "@@"))
          .append(shrunk.is_archive ? kArchiveFile
                  : was_script()    ? kAmberFile
                                    : kReducedFile);
    invocation_ = shrunk.invocation.empty() ? invocation_.append(command) : shrunk.invocation;
  }

  bool was_script() const { return shrunk_.script == Shrunk::Script::WasInput; }

  std::string first_way() const {
    if (shrunk_.is_archive)
      return save_and_run(
                 "the [Fossilize](https://github.com/ValveSoftware/Fossilize) archive that comes with this report",
                 kArchiveFile, invocation_) +
             (contains(invocation_, " --compile-only")
                  ? "\n`fossilize-replay " + std::string(kArchiveFile) + "` builds the same pipeline.\n"
                  : "");
    if (was_script()) return save_and_run("the script below", kAmberFile, invocation_);
    if (shrunk_.script_program.empty()) return with_shader("the shader below");
    return save_and_run("the [Amber](https://github.com/google/amber) script, which is folded below,", kAmberFile,
                        shrunk_.script_program + " " + kAmberFile) +
           "\nIf there are several devices, Amber's `-D N` chooses one.\n";
  }

  // Nothing unless the first way is Amber's.
  std::string second_way() const {
    if (was_script() || shrunk_.script_program.empty()) return "";
    if (!shrunk_.is_wrong_result) return folded("To reproduce without Amber", with_shader("the shader above"));
    return shrunk_.invocation.empty()
               ? ""
               : folded("To get the shader that the script runs", with_shader("the shader above"));
  }

 private:
  static std::string save_and_run(std::string_view what, const char* name, const std::string& steps) {
    return fmt::format("Save {} as {}, and run:\n\n{}", what, name, code_block(printable(steps + "\n")));
  }

  std::string with_shader(std::string_view what) const {
    if (shrunk_.needs_binary) return save_and_run("the binary that comes with this report", kReducedFile, invocation_);
    return save_and_run(what, kAssemblyFile,
                        fmt::format("spirv-as --preserve-numeric-ids --target-env spv{} {} -o {}\n{}", version_,
                                    kAssemblyFile, kReducedFile, invocation_)) +
           fmt::format("\nIf your spirv-as is too old for it, take the {} that comes with this report.\n",
                       kReducedFile);
  }

  const Shrunk& shrunk_;
  std::string version_;
  std::string invocation_;
};

std::string what_went_wrong(const Shrunk& shrunk, const BucketContents& contents) {
  std::string text = leading_section(output_heading(shrunk), code_block(excerpt(contents.output, kOutputLines)));
  if (contents.has_pictures)
    text += fmt::format("\n| Expected | Got | Where they differ |\n|---|---|---|\n| ![]({}) | ![]({}) | ![]({}) |\n",
                        kPictureFiles[0], kPictureFiles[1], kPictureFiles[2]);
  if (!contents.changes.empty())
    text += leading_section("What the command changed", code_block(excerpt(contents.changes, kOutputLines), "diff"));
  if (contents.written.empty()) return text;
  const std::string written = code_block(excerpt(without_idle_header(contents.written), kAssemblyLines));
  if (!shrunk.is_wrong_result && contents.changes.empty())
    return text + leading_section("The file that was rejected", written);
  if (shrunk.is_wrong_result && !contents.written.starts_with("; SPIR-V"))
    return text + leading_section("What the command wrote", written);
  // The script of a wrong result holds the module already.
  return shrunk.is_wrong_result && !contents.script.empty() ? text : text + folded("The command's output", written);
}

// The universal rules are spirv-val's default, and have no name there.
std::string validator_command(std::string_view environment) {
  const bool is_universal = environment.starts_with("universal");
  return code_span(is_universal ? fmt::format("spirv-val{}", after(environment, "universal"))
                                : fmt::format("spirv-val --target-env {}", environment));
}

std::string provenance_of(const Bucket& bucket) {
  const Shrunk& shrunk = *bucket.shrunk;
  std::string text =
      fmt::format("The shader has {} instructions; spirv-shrink made it from {}, which has {}.\n",
                  shrunk.instructions_after, code_span(last_part(shrunk.source, '/')), shrunk.instructions_before);
  if (!shrunk.environment.empty() && !shrunk.obeys_environment)
    text += fmt::format("It was held to the rules of {}.\n", code_span(shrunk.environment));
  if (bucket.count() > 1) text += fmt::format("{} inputs fail this way.\n", bucket.count());
  for (const std::string& other : bucket.same_trigger)
    text += fmt::format("It ended at the same trigger as {}, which may be the same bug.\n", code_span(other));
  if (shrunk.script == Shrunk::Script::None && !shrunk.script_note.empty())
    text += fmt::format("There is no Amber script: {}\n", code_span(shrunk.script_note));
  return shrunk.source_lines.empty() ? text : text + "\n" + code_block(shrunk.source_lines);
}

}  // namespace

std::string bug_report_markdown(const Bucket& bucket, std::string_view command, const BucketContents& contents) {
  const Shrunk& shrunk = *bucket.shrunk;
  const ReproductionSteps steps(shrunk, command, contents.assembly);
  std::string text = "# " + code_span(shrunk.title.empty() ? bucket.signature : shrunk.title) + "\n";
  for (const std::string& caveat : caveats_of(bucket)) text += "\n" + caveat + "\n";
  text += "\n## To reproduce\n\n" + steps.first_way();
  if (!shrunk.named_files.empty())
    text += "\nThe command names these files, which are not part of this report:\n\n" +
            code_block(excerpt(shrunk.named_files, kOutputLines));
  if (!shrunk.needs.empty())
    text += leading_section("What it needs", "It no longer shows once any of these is taken away or made plain:\n\n" +
                                                 code_block(excerpt(shrunk.needs, kOutputLines)));
  text += shrunk.is_archive    ? leading_section("The stages", code_block(excerpt(contents.stages, kAssemblyLines)))
          : steps.was_script() ? leading_section(kAmberFile, file_listing(contents.script))
                               : leading_section(kAssemblyFile, file_listing(without_idle_header(contents.assembly)));
  if (shrunk.obeys_environment) text += "\nIt is valid: it passes " + validator_command(shrunk.environment) + ".\n";
  if (!contents.glsl.empty())
    text += leading_section(kGlslFile, "The same in GLSL, which shows it too once glslang has compiled it:\n\n" +
                                           file_listing(contents.glsl, "glsl"));
  text += what_went_wrong(shrunk, contents);
  if (!contents.listing.empty())
    text += leading_section("What the driver made of it", code_block(excerpt(contents.listing, kAssemblyLines)));
  if (shrunk.is_archive)
    text += folded("The state, in Fossilize's notation", code_block(excerpt(contents.state, kAssemblyLines)));
  if (shrunk.script == Shrunk::Script::Written) text += folded(kAmberFile, file_listing(contents.script));
  return text + steps.second_way() + folded("Where the shader came from", provenance_of(bucket)) +
         folded("Versions", code_block(excerpt(shrunk.versions, kOutputLines)));
}

}  // namespace spvshrink::report
