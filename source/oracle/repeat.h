#pragma once

#include "reduce/search/reducer.h"

namespace spvshrink::oracle {

// For flaky failures: a candidate is interesting if `need` of at most `repeat` runs are.
struct Repetition {
  unsigned repeat = 1;
  unsigned need = 1;
};

// Stops running `test` as soon as the answer is certain.
reduce::Test repeated(reduce::Test test, Repetition repetition);

}  // namespace spvshrink::oracle
