#pragma once

#include <chrono>
#include <deque>
#include <stop_token>

#include "exec/guarantees.h"
#include "exec/outcome.h"
#include "exec/reference/machine/derivative_groups.h"
#include "exec/reference/machine/overruns.h"
#include "exec/reference/machine/shared_memory.h"

namespace spvshrink::exec::reference {

class Watcher;

// A buffer or an image. The scalars of an image are the channels of its texels, as a shader reads them.
struct BoundMemory {
  BoundMemory(const Memory& start, uint32_t number, uint32_t narrowest, CellBudget& budget);

  // Where the scalar at this offset of an image lies in its contents.
  Field channel_at(uint32_t offset) const;

  const Memory& described;
  std::vector<Field> channels;  // Of an image.
  SharedMemory cells;
};

// Thrown at `Inputs::step_limit`.
struct OutOfSteps {};

// All that outlives a group of invocations.
class Resources {
 public:
  using Clock = std::chrono::steady_clock;

  // `narrowest` is the size of the smallest number that a shader may address.
  Resources(Outcome& start, const Inputs& given, uint32_t narrowest, Clock::time_point deadline,
            std::stop_token cancel);

  // Nothing for a sampler.
  BoundMemory* at(Slot slot);
  // The memories behind device addresses, by slot.
  std::span<BoundMemory* const> addressed() const { return addressed_; }
  SharedMemory& push() { return push_; }
  // The number for a memory that is not one of these.
  uint32_t spare_number(uint32_t object) const { return static_cast<uint32_t>(memories_.size()) + 1 + object; }

  // Throws a Refusal if the time is up or the run is cancelled.
  void check_time() const;
  // Makes every result undecided.
  void give_up(const std::string& why);
  // Whether `Inputs::undefined_values` allows one there. If so, it counts as left.
  bool excuses_undefined(Slot slot, const Field& field);
  // Between the stages of a draw.
  void forget_declarations();

  // `known_changes`, and the watched cells that this run has changed.
  CellSet watched_changes() const;

  // Takes the outcome that was started from, and completes it. Throws a Fault if an undefined value is left in it.
  Outcome finish();

  const Inputs& inputs;
  const Guarantees guarantees;
  Overruns overruns;
  Watcher* watcher = nullptr;
  CellBudget budget;
  Ordering ordering;
  Course course;
  bool has_integers_left_open_by_floats = false;  // Or booleans.
  Contention known_contention;                    // From an earlier run.
  Contention contention;
  CellSet known_changes;               // From earlier runs, since a load cannot know of the stores that follow it.
  DerivativeGroups derivative_groups;  // It goes from run to run.

 private:
  struct PlacedWindow {
    BoundMemory* memory;
    uint32_t offset;
  };

  // Makes the descriptors of one buffer share their cells.
  void join_windows(const std::vector<PlacedWindow>& windows, uint32_t cell_size);

  Outcome& start_;
  Clock::time_point deadline_;
  std::stop_token cancel_;
  std::map<Slot, BoundMemory> memories_;
  std::vector<BoundMemory*> addressed_;
  std::deque<SharedMemory> wholes_;
  SharedMemory push_;
  std::string indecision_;
};

}  // namespace spvshrink::exec::reference
