#pragma once

#include "ir/module.h"

namespace spvshrink::report {

// Equal for two minimal shaders that are made of the same things: the same stage, operations, kinds of type, storage
// classes, decorations and capabilities, whatever their number, order, names and constants.
uint64_t trigger_of(const ir::Module& reduced);

}  // namespace spvshrink::report
