#include "oracle/repeat.h"

namespace spvshrink::oracle {

reduce::Test repeated(reduce::Test test, Repetition repetition) {
  return [once = std::move(test), repetition](const reduce::Trial& trial) -> Result<bool> {
    unsigned missing = repetition.need;
    for (unsigned left = repetition.repeat; missing > 0 && missing <= left && !trial.cancel.stop_requested(); --left) {
      const Result<bool> interesting = once(trial);
      if (!interesting) return interesting.error();
      if (*interesting) --missing;
    }
    return missing == 0;
  };
}

}  // namespace spvshrink::oracle
