#pragma once

// Marks what the shared library exports. All of it lies in spvshrink::v1, which is an inline namespace.
#define SPVSHRINK_API __attribute__((visibility("default")))
