#include "reflect/entry_points.h"

#include "ir/queries.h"

namespace spvshrink::reflect {

Result<ir::Index> select_entry_point(const ir::Context& context, const std::string& name) {
  const std::vector<ir::Index>& all = context.entry_points();
  if (all.empty()) return Error{"the module has no entry point"};
  if (name.empty() && all.size() == 1) return all.front();
  std::string names;
  for (const ir::Index index : all) {
    const std::string candidate = ir::EntryPoint(context[index]).name();
    if (candidate == name) return index;
    names += (names.empty() ? "" : ", ") + candidate;
  }
  if (name.empty()) return Error{"the module has several entry points (" + names + "); choose one with --entry"};
  return Error{"the module has no entry point '" + name + "', only " + names};
}

const char* stage_extension(spv::ExecutionModel stage) {
  using enum spv::ExecutionModel;
  constexpr std::pair<spv::ExecutionModel, const char*> kStageExtensions[] = {{Vertex, "vert"},
                                                                              {TessellationControl, "tesc"},
                                                                              {TessellationEvaluation, "tese"},
                                                                              {Geometry, "geom"},
                                                                              {Fragment, "frag"},
                                                                              {TaskNV, "task"},
                                                                              {TaskEXT, "task"},
                                                                              {MeshNV, "mesh"},
                                                                              {MeshEXT, "mesh"},
                                                                              {RayGenerationKHR, "rgen"},
                                                                              {IntersectionKHR, "rint"},
                                                                              {AnyHitKHR, "rahit"},
                                                                              {ClosestHitKHR, "rchit"},
                                                                              {MissKHR, "rmiss"},
                                                                              {CallableKHR, "rcall"}};
  for (const auto& [model, extension] : kStageExtensions)
    if (model == stage) return extension;
  return "comp";
}

StaticUse static_use(const ir::Context& context, ir::Index entry_point) {
  StaticUse use;
  std::vector<bool> seen(context.size());
  const auto note = [&](ir::Id id) {
    const ir::Index index = context.index_of(id);
    if (!index.valid() || seen[index]) return;
    seen[index] = true;
    if (context[index].is(ir::Op::OpFunction) && context.function_named(id).valid())
      use.functions.push_back(context.function_named(id));
  };
  note(ir::EntryPoint(context[entry_point]).function());
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
  for (size_t next = 0; next < use.functions.size(); ++next) {
    for (const ir::Index index : context.function(use.functions[next]).all)
      if (!ir::is_debug_info(context, context[index])) context[index].for_each_id(note);
  }
  for (const ir::Index index : context.section(ir::Section::Declarations))
    if (seen[index] && ir::is_variable(context[index].opcode)) use.variables.push_back(context[index].result);
  return use;
}

}  // namespace spvshrink::reflect
