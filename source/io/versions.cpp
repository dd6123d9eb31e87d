#include "io/versions.h"

#include <fmt/core.h>

#include "ir/module.h"
#include "ir/spirv_tools_handles.h"

namespace spvshrink::io {
namespace {

std::string upgrade_advice() {
  return fmt::format(
      "newer than the linked SPIRV-Tools {}; to build against a newer one, configure with "
      "-DCMAKE_PREFIX_PATH=ITS_PREFIX or check it out in external/",
      spvSoftwareVersionString());
}

}  // namespace

std::optional<uint32_t> version_of_environment(const std::string& target_env) {
  spv_target_env environment{};
  if (!spvParseTargetEnv(target_env.c_str(), &environment)) return std::nullopt;
  // The library tells only through the header that its assembler writes.
  const std::string_view text = "OpNop";
  spv_binary binary = nullptr;
  if (spvTextToBinary(ir::make_tools_context(environment).get(), text.data(), text.size(), &binary, nullptr) !=
      SPV_SUCCESS)
    return std::nullopt;
  const uint32_t version = binary->code[1];
  spvBinaryDestroy(binary);
  return version;
}

std::string environment_of(ir::WordSpan words) {
  return fmt::format("spv{}.{}", words[1] >> 16 & 0xFF, words[1] >> 8 & 0xFF);
}

Status check_version(uint32_t version) {
  const uint32_t major = version >> 16 & 0xFF;
  const uint32_t minor = version >> 8 & 0xFF;
  if (major == 0 || version != ir::spirv_version(major, minor))
    return Error{fmt::format("damaged header: {:#010x} is not a SPIR-V version", version)};
  if (version <= ir::spirv_version(1, 6)) return {};
  return Error{fmt::format("SPIR-V {}.{} is {}", major, minor, upgrade_advice())};
}

Error with_upgrade_advice(Error error) {
  const auto says = [&](std::string_view text) { return error.message.find(text) != std::string::npos; };
  const bool malformed = says("word count") || says("Invalid instruction") || says("literal") || says("Invalid ID");
  if (says("Invalid ") && !malformed) error.message += " (it is damaged, or " + upgrade_advice() + ")";
  return error;
}

}  // namespace spvshrink::io
