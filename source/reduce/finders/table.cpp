#include "reduce/opportunity.h"

namespace spvshrink::reduce {

#define FINDER(function, ...) Opportunities function(const ir::Context& context);
#include "reduce/finders/table.def"
#undef FINDER

std::vector<Finder> builtin_finders() {
  return {
#define FINDER(function, its_name, its_summary, ...) \
  {.name = (its_name), .summary = (its_summary), .find = (function), __VA_ARGS__},
#include "reduce/finders/table.def"
#undef FINDER
  };
}

}  // namespace spvshrink::reduce
