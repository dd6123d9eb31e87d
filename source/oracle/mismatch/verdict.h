#pragma once

#include "exec/outcome.h"

namespace spvshrink::oracle {

// Who gave a result that the reference rules out.
struct Blame {
  enum class Second : uint8_t { Right, Device, Command, CommandOrDevice };

  bool first = false;  // The first side's device.
  Second second = Second::Right;

  bool any() const { return first || second != Second::Right; }
  bool operator==(const Blame&) const = default;
};

struct MismatchVerdict {
  enum class Kind : uint8_t { NotCompared, Agree, Differ };

  bool differs() const { return kind == Kind::Differ; }

  Kind kind = Kind::NotCompared;
  std::string explanation;                      // The first difference, or why there is none.
  exec::Verdict failure = exec::Verdict::Done;  // Of the run that ended the comparison, if one did.
  bool timed_out = false;
  Blame blame;
  std::string doubt;                 // Why nobody is blamed for a difference.
  bool ran_clean = false;            // On the reference.
  bool is_undefined_output = false;  // That is the whole difference.
  std::string command_output;
};

}  // namespace spvshrink::oracle
