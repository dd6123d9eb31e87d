#include "exec/reference/instructions/handlers.h"

namespace spvshrink::exec::reference {

Handler handler_for(const Step& step) {
  for (const auto find : {memory_handler, composite_handler, integer_handler, float_handler, geometry_handler,
                          packing_handler, synchronization_handler, image_handler, fragment_handler, subgroup_handler})
    if (const Handler handler = find(step)) return handler;
  return nullptr;
}

}  // namespace spvshrink::exec::reference
