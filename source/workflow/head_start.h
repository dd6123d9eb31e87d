#pragma once

#include "ir/editor.h"
#include "workflow/workflow.h"

namespace spvshrink::workflow {

// Lets the search start from the edited input, if that is admitted, valid and still interesting.
Status try_head_start(Task& task, Subject& subject, void (*edit)(ir::Editor&));

}  // namespace spvshrink::workflow
