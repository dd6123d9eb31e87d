#include "oracle/stage_name.h"

#include <optional>

#include "ir/views.h"

namespace spvshrink::oracle {
namespace {

using Model = spv::ExecutionModel;

constexpr std::pair<Model, const char*> kStageExtensions[] = {
    {Model::Vertex, "vert"},
    {Model::TessellationControl, "tesc"},
    {Model::TessellationEvaluation, "tese"},
    {Model::Geometry, "geom"},
    {Model::Fragment, "frag"},
    {Model::TaskNV, "task"},
    {Model::TaskEXT, "task"},
    {Model::MeshNV, "mesh"},
    {Model::MeshEXT, "mesh"},
    {Model::RayGenerationKHR, "rgen"},
    {Model::IntersectionKHR, "rint"},
    {Model::AnyHitKHR, "rahit"},
    {Model::ClosestHitKHR, "rchit"},
    {Model::MissKHR, "rmiss"},
    {Model::CallableKHR, "rcall"},
};

}  // namespace

std::string stage_name(ir::WordSpan words, const std::string& entry) {
  std::optional<Model> chosen;
  if (const Result<ir::Module> module = ir::parse(words))
    for (const ir::Instruction& instruction : module->instructions)
      if (instruction.is(ir::Op::OpEntryPoint) && (!chosen || ir::EntryPoint(instruction).name() == entry))
        chosen = ir::EntryPoint(instruction).model();
  for (const auto& [model, extension] : kStageExtensions)
    if (model == chosen) return extension;
  return "comp";
}

}  // namespace spvshrink::oracle
