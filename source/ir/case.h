#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "ir/module.h"
#include "support/files.h"

namespace spvshrink::ir {

// A case is what is being shrunk: the shader stages of one input file, and as its state all else that the file holds.
struct Case;

// The edits of a case have finders too, by whose names users choose among them.
struct CaseFinder {
  std::string_view name;
  std::string_view summary;
};
constexpr CaseFinder kRemoveStage{"remove-stage", "Take a stage out of a pipeline"};
constexpr CaseFinder kRemoveVarying{"remove-varying", "Take out a value that one stage passes to the next"};
constexpr CaseFinder kSimplifyVarying{"simplify-varying", "Make such a value a scalar in both stages"};
constexpr CaseFinder kBakeSpecialization{"bake-specialization",
                                         "Write a pipeline's value for a constant into its shader"};
constexpr CaseFinder kSimplifyState{"simplify-state", "Remove a part of a pipeline's state, or make it plain"};
inline constexpr std::array kCaseFinders = {kRemoveStage, kRemoveVarying, kSimplifyVarying, kBakeSpecialization,
                                            kSimplifyState};

// One way to make a case simpler that is no edit of one stage alone.
struct CaseEdit {
  enum class Kind : uint8_t {
    Usual,
    SecondTry,  // Another way to the end of a usual one, so it is tried only after those.
    Detour,     // It adds instructions, and is kept only if the stages then end smaller.
  };

  std::string_view finder;
  std::string key;     // Unique, and the same when it is found again after other edits.
  std::string needed;  // What a test needs that fails after this edit, in words for the user. May be empty.
  // On the case that it was found on, or on what edits before it in the list made of that. False if it does not
  // apply, and the case is then of no further use.
  std::function<bool(Case&)> apply;
  Kind kind = Kind::Usual;
  bool changes_interface = false;
};

// All that a file holds besides its stages: the pipeline's state, its data, and whatever its reader did not understand.
// Each format keeps these in its own terms, and so can write the file again. A state never changes; a case with less of
// it has another one.
class CaseState {
 public:
  virtual ~CaseState() = default;

  // The file with these stages. Any number of threads may call it.
  virtual Result<std::string> file_with(const Case& stages) const = 0;
  // The same piece by piece, for a file that may be larger than memory.
  virtual Status write_with(const Case& stages, const Sink& sink) const;

  // The rest is for a state that has pipelines. `whole` is a case with this state.
  virtual std::vector<CaseEdit> edits(const Case& /*whole*/) const { return {}; }
  // Whether a candidate's stages fit each other and its state as well as those of `start`. Threads may share it.
  virtual std::function<bool(const Case&)> fit_check(const Case& /*start*/) const { return nullptr; }
  // The inputs and outputs of a stage that can go only together with something outside it.
  virtual std::vector<Id> linked_variables(const Case& /*whole*/, size_t /*stage*/) const { return {}; }
  // A rule of Vulkan that the pipelines break, if any is known.
  virtual std::string first_fault(const Case& /*whole*/) const { return ""; }

  std::string extension;       // With its dot.
  std::string caution;         // What to tell a user whose test accepts the file with empty stages.
  bool is_for_vulkan = false;  // Whatever environment the user names or leaves open.
  std::string empty_file;  // If the state alone may be what fails: a file with nothing in it, to try in their place.
  // The other files that it refers to: from a path that starts in its folder to an absolute one.
  std::map<std::string, std::string> companions;
};

// A lone module is a case of one stage and no state. It is a value: a candidate is a copy with any number of stages, or
// the state, replaced.
struct Case {
  struct Stage {
    bool operator==(const Stage&) const = default;

    // It keeps its number, and has no words.
    void remove() { *this = {.name = name, .is_fixed = true}; }
    bool is_removed() const { return words.empty(); }

    Words words;
    std::string name;        // For messages. A lone module has none.
    bool is_source = false;  // The file has text for it, of which a tool may make other code than `words`.
    bool is_fixed = false;   // It is not to be shrunk.
  };

  Case() = default;
  explicit Case(WordSpan module) : stages{{{module.begin(), module.end()}}} {}

  bool operator==(const Case&) const = default;

  bool is_module() const { return state == nullptr; }
  // Those of the first stage, which is all that a lone module has.
  const Words& words() const { return stages.front().words; }
  Case with_stage(size_t stage, WordSpan words) const;

  // Of all stages together.
  size_t instruction_count() const;
  size_t word_count() const;
  // By instructions, then by words, and then by how far the state was simplified.
  bool is_smaller_than(const Case& other) const;

  // As a command gets it.
  std::string extension() const { return state ? state->extension : ".spv"; }
  Result<std::string> file() const;
  Status write(const Sink& sink) const;

  std::vector<Stage> stages;
  std::shared_ptr<const CaseState> state;
  size_t edits_made = 0;  // Of those that a state gives.
};

// One with no stages, whose file is these bytes.
Case case_of_file(std::string bytes, std::string extension);

// The state of a file with any number of pipelines, before it is known which of them matter. Its case has no stages,
// and all that is in memory is an index.
class Collection : public CaseState {
 public:
  virtual size_t size() const = 0;
  // The numbers of those that can be read. It tells of each other one, and of any other damage.
  virtual std::vector<size_t> sound_pipelines(const std::function<void(std::string_view)>& on_damage,
                                              const std::stop_token& stop) const = 0;
  // With only the pipelines that have these numbers, and what they use.
  virtual Case with_only(std::span<const size_t> pipelines) const = 0;
  // As a case with stages.
  virtual Result<Case> load() const = 0;
  virtual std::string name_of(size_t pipeline) const = 0;
};

inline const Collection* collection_of(const Case& whole) { return dynamic_cast<const Collection*>(whole.state.get()); }

}  // namespace spvshrink::ir
