#include "fuzz/targets.h"

#include "support/files.h"

namespace spvshrink::fuzz {

std::string binary_of(const ir::Module& module) { return std::string(bytes_of(ir::serialize(module))); }

Result<ir::Module> module_in_binary(std::string_view bytes) { return ir::parse(words_of(bytes)); }

}  // namespace spvshrink::fuzz
