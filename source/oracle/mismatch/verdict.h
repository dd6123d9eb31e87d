#pragma once

#include "exec/outcome.h"

namespace spvshrink::oracle {

// Who gave a result that the reference rules out.
struct Blame {
  enum class Second : uint8_t { Right, Device, Command, CommandOrDevice };

  bool first = false;  // The first side's device.
  Second second = Second::Right;
  bool or_glslang = false;  // What is laid to the command may be the fault of our compiler of its output.

  bool any() const { return first || second != Second::Right; }
  bool includes_command() const { return second == Second::Command || second == Second::CommandOrDevice; }
  bool operator==(const Blame&) const = default;
};

// Why the reference blames nobody for a difference.
enum class Doubt : uint8_t { None, BeyondReference, Undefined, SubgroupSizes, Undecided };

struct MismatchVerdict {
  enum class Kind : uint8_t {
    // Nothing was compared.
    NoOutput,
    OtherInterface,
    FirstFailed,
    SecondFailed,
    LeftOpen,
    Unsteady,
    // There is no mismatch.
    Unchanged,
    Same,
    Close,
    BothAllowed,
    OtherFault,
    // There is one.
    OtherValue,
    UndefinedOutput,
    EndlessOutput,
  };

  bool differs() const { return kind >= Kind::OtherValue; }
  bool agrees() const { return kind >= Kind::Unchanged && !differs(); }

  Kind kind = Kind::FirstFailed;
  std::string detail;                    // The first difference, or what ended a run.
  std::optional<Failure::Kind> failure;  // Of the run that ended the comparison, if one did.
  bool timed_out = false;
  Blame blame;
  ir::Op undefined_at = ir::Op::OpNop;  // In the output.
  Doubt doubt = Doubt::None;
  std::string remark;                // What the reference says of its doubt, or of why it allows both results.
  bool ran_clean = false;            // On the reference.
  bool has_undefined_value = false;  // The shader leaves one in an output, which is not compared.
  std::string command_output;
  std::string unheeded;  // Undefined behaviour of the shader, in spite of which the devices agreed.
};

}  // namespace spvshrink::oracle
