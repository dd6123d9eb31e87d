#pragma once

namespace spvshrink::cli {

constexpr int kExitDone = 0;
constexpr int kExitError = 1;
constexpr int kExitFound = 2;        // A --check found something, or the reference undefined behaviour.
constexpr int kExitUnsupported = 3;  // The device does not support the module.
constexpr int kExitDeviceLost = 4;   // Or timed out.
constexpr int kExitSignalBase = 128;

}  // namespace spvshrink::cli
