#pragma once

#include "pipeline/misfits.h"

namespace spvshrink::pipeline {

// What the state says about one stage, and what goes when the stage's code no longer has its counterpart.
struct StagePart {
  enum class Kind : uint8_t {
    Stage,      // All of it. It leaves every pipeline, and the topology follows if that has no patches any more.
    Constant,   // The value for the SpecId `number`.
    Attribute,  // The vertex attribute at the location `number`.
    Colour,     // The colour attachment at that location.
  };

  Kind kind;
  size_t stage;
  uint32_t number = 0;
};

// The state of a case (`ir::Case`, the thing that is being shrunk) that holds pipelines. A format says what they are,
// and how its file does without a part. In return its stages are kept fitting, and it gets the edits that span them.
class PipelineState : public ir::CaseState {
 public:
  virtual const Description& description() const = 0;
  // Null if the file cannot do without it.
  virtual std::shared_ptr<const PipelineState> without(const StagePart& part) const = 0;
  // Those that need no change of any code. They may make misfits; the search then declines them.
  virtual std::vector<ir::CaseEdit> state_edits(const ir::Case& whole) const = 0;

  std::vector<ir::CaseEdit> edits(const ir::Case& whole) const final;
  std::function<bool(const ir::Case&)> fit_check(const ir::Case& start) const final;
  std::vector<ir::Id> linked_variables(const ir::Case& whole, size_t stage) const final;
  std::string first_fault(const ir::Case& whole) const final;
};

// Null unless the case holds pipelines.
inline const PipelineState* pipelines_of(const ir::Case& whole) {
  return dynamic_cast<const PipelineState*>(whole.state.get());
}

// Of such a case.
std::vector<Survey> survey(const ir::Case& whole);
// False if the file cannot do without it.
bool remove_part(ir::Case& whole, const StagePart& part);

}  // namespace spvshrink::pipeline
