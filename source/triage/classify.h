#pragma once

#include <optional>

#include "triage/triage.h"

namespace spvshrink::triage {

// Reads an input in any format. The error is the reason for skipping it, without its path.
Result<ir::Module> load_shader(const std::string& path, const Settings& settings);

// Runs the tool on one input, noting its size. There is no outcome if `stop` came first.
Result<std::optional<Outcome>> classify(InputFile& input, oracle::Tool& tool, const Settings& settings,
                                        const std::stop_token& stop);

// The faults that were excused in an input are not the command's.
oracle::ToolSettings excusing_as(const std::optional<ir::ValidatorOptions>& input_rules, oracle::ToolSettings tool);

}  // namespace spvshrink::triage
