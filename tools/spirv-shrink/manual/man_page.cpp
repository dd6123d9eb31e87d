#include <algorithm>

#include "manual/manual.h"

namespace spvshrink::cli {
namespace {

constexpr const char* kManIntroduction = R"roff(.SH DESCRIPTION
Given a shader on which a tool crashes or gives wrong results, spirv\-shrink searches for the smallest module that still
shows the failure. Inputs are SPIR\-V binaries, assembly, hex words, GLSL, HLSL, Amber scripts or Fossilize archives,
told apart by content. Results go to files or standard output, progress and errors to standard error.
)roff";

constexpr const char* kManEnding = R"roff(.SH EXIT STATUS
.TP
.B 0
Done, which includes reaching a step or time limit.
.TP
.B 1
An error.
.TP
.B 2
A check found something: a finding of deps, a failed EXPECT, a statistic past its bound, or undefined behaviour.
.TP
.B 3
The module or script needs something that the device, Vulkan or spirv\-shrink lacks.
.TP
.B 4
The device was lost or timed out.
.TP
.BI 128+ N
Stopped by signal N, with the best result written.
.SH SEE ALSO
.BR spirv\-opt (1),
.BR spirv\-val (1),
and the manual in
.I share/doc/spirv\-shrink
under the installation prefix.
)roff";

std::string roff_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool starts_line = escaped.empty() || escaped.back() == '\n';
    if (starts_line && letter == '.') escaped += "\\&";
    switch (letter) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

std::string roff_flag(const ManualFlag& flag) {
  std::string heading;
  for (const std::string& name : flag.names)
    heading += (heading.empty() ? "\\fB" : ", \\fB") + roff_text(name) + "\\fR";
  if (!flag.value_name.empty()) heading += " \\fI" + roff_text(flag.value_name) + "\\fR";
  return ".TP\n" + heading + "\n" + roff_text(flag.help) + "\n";
}

std::string roff_command(const ManualCommand& command) {
  std::string text = ".SH \"spirv\\-shrink " + command.name + "\"\n" + roff_text(command.description) + "\n";
  std::vector<std::string> sections;
  for (const ManualFlag& flag : command.flags)
    if (std::count(sections.begin(), sections.end(), flag.section) == 0) sections.push_back(flag.section);
  for (const std::string& section : sections) {
    text += ".SS " + roff_text(section) + "\n";
    for (const ManualFlag& flag : command.flags)
      if (flag.section == section) text += roff_flag(flag);
  }
  if (!command.footer.empty()) text += ".PP\n.nf\n" + roff_text(command.footer) + "\n.fi\n";
  return text;
}

}  // namespace

std::string man_page(const Manual& manual) {
  std::string text = ".TH SPIRV\\-SHRINK 1 \"\" \"spirv\\-shrink " SPVSHRINK_VERSION "\"\n";
  text += ".SH NAME\nspirv\\-shrink \\- shrink a SPIR\\-V module to the instructions that matter\n.SH SYNOPSIS\n";
  for (const ManualCommand& command : manual.commands) {
    const std::string name = &command == &manual.commands.front() ? "[" + command.name + "]" : command.name;
    text += "\\fBspirv\\-shrink " + name + "\\fR " + roff_text(command.usage) + "\n.br\n";
  }
  text += kManIntroduction;
  for (const ManualCommand& command : manual.commands)
    text += ".TP\n.B " + command.name + "\n" + roff_text(command.summary) + "\n";
  for (const ManualCommand& command : manual.commands) text += roff_command(command);
  return text + kManEnding;
}

}  // namespace spvshrink::cli
