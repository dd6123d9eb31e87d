#include "workflow/head_start.h"

namespace spvshrink::workflow {

Status try_head_start(Task& task, Subject& subject, void (*edit)(ir::Editor&)) {
  const reduce::Options& options = task.options;
  if (options.target_function != ir::Id::None) return {};
  const ir::Context input(task.input.module);
  ir::Editor editor(input);
  edit(editor);
  if (!editor.changed()) return {};
  ir::Context edited(editor.finish());
  const ir::Words words = ir::serialize(edited.module());
  if ((options.admit && !options.admit(edited)) || (options.validation && !ir::validate(words, *options.validation)))
    return {};
  const Result<bool> interesting = subject.test_before_search({words, 0, options.stop});
  if (!interesting) return interesting.error();
  if (!*interesting || options.stop.stop_requested()) return {};
  task.input.module = std::move(edited).release();
  return options.on_improvement ? options.on_improvement(words) : Status();
}

}  // namespace spvshrink::workflow
