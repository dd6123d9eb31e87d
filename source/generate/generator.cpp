// The frame of a shader: its stage, its interface and the end of main. What is in it comes from statements.h.
#include "generate/generator.h"

#include "generate/core/interface.h"
#include "generate/core/operands.h"
#include "generate/statements/statements.h"

namespace spvshrink::generate {
namespace {

using spirv::Trait;

// Only this corner of the picture runs the body of a fragment shader, which keeps it cheap to interpret.
constexpr double kBusyColumns = 4;
constexpr double kBusyRows = 2;

void write_main_body(Writer& w) {
  const size_t first = w.frame.scope.size();
  const bool has_long_loop = w.has(Feature::LongLoops) && w.invocations == 1;
  if (has_long_loop) write_long_loop(w);
  if (write_statements(w, w.statements_left)) {
    for (const Root& root : w.roots)
      if (root.reach == Root::Reach::Whole) w.keep(root.variable);
    put_out_since(w, first);
    w.statement(Op::OpReturn);
  }
}

void write_compute_shader(Writer& w) {
  const bool cooperates = w.has(Feature::Subgroups) || w.has(Feature::SharedMemory);
  w.invocations = w.has(Feature::Subgroups)   ? w.random.one_of({8U, 8U, 16U})
                  : cooperates                ? 4
                  : w.has(Feature::LongLoops) ? 1
                                              : w.random.one_of({1U, 4U, 4U, 8U});
  w.out.mode(spv::ExecutionMode::LocalSize, {w.invocations, 1, 1});
  if (w.has(Feature::SpecialFloats)) {
    w.require(spv::Capability::SignedZeroInfNanPreserve);
    w.out.mode(spv::ExecutionMode::SignedZeroInfNanPreserve, {32});
  }
  if (cooperates) w.frame.flow.company = Company::All;
  w.frame.invocation = load_invocation(w);
  open_outputs(w);
  write_main_body(w);
}

Value new_input(Writer& w, const Type* type, uint32_t location) {
  const Value variable = w.variable(Storage::Input, type);
  w.out.decorate(variable.id, spv::Decoration::Location, location);
  if (w.has(Feature::Fragment) && !type->has_floats()) w.out.decorate(variable.id, spv::Decoration::Flat);
  return variable;
}

void keep_integer_input(Writer& w, uint32_t location) {
  const Type* scalar = w.types.integer(32, w.random.chance(0.5));
  const Type* type = w.types.vector(scalar, w.types.any_count());
  w.keep(w.emit(Op::OpLoad, type, {new_input(w, type, location)}));
}

void write_vertex_shader(Writer& w) {
  w.frame.invocation = load_invocation(w);
  open_outputs(w);
  const Type* vector = w.types.vector(w.types.real(), 4);
  Value attribute = w.emit(Op::OpLoad, vector, {new_input(w, vector, 0)});
  attribute.spread = kSeeded;
  const Value position = w.variable(Storage::Output, vector);
  w.out.decorate(position.id, spv::BuiltIn::Position);
  w.statement(Op::OpStore, {position, attribute});
  if (w.has(Feature::Floats) && w.has(Feature::Vectors)) w.keep(attribute);
  keep_integer_input(w, 1);
  write_main_body(w);
}

// What needs the neighbours comes first, while all fragments are together.
void write_with_neighbours(Writer& w) {
  const Type* type = w.types.vector(w.types.real(), w.types.any_count());
  const Value input = new_input(w, type, 0);
  Value varying = w.emit(Op::OpLoad, type, {input});
  if (w.has(Feature::Interpolation)) {
    varying = w.random.chance(0.5) ? w.emit(GLSLstd450InterpolateAtCentroid, type, {input})
                                   : w.emit(GLSLstd450InterpolateAtSample, type, {input, word(w, 0)});
  }
  varying.spread = {1, 0};
  if (w.has(Feature::Floats) || w.has(Feature::Interpolation)) w.keep(varying);
  if (!w.has(Feature::Derivatives)) return;
  if (w.has(Feature::Textures)) write_texture_access(w, true);
  const Form* form = w.any_form(Trait::Derivative);
  while (form->operands.size() != 1) form = w.any_form(Trait::Derivative);
  w.keep(w.emit(form->operation, type, {varying}));
}

void write_fragment_shader(Writer& w) {
  w.out.mode(spv::ExecutionMode::OriginUpperLeft);
  w.frame.invocation = load_invocation(w);
  open_outputs(w);
  write_with_neighbours(w);

  const Type* truth = w.types.boolean();
  const Type* real = w.types.real();
  const Value place = load_built_in(w, spv::BuiltIn::FragCoord, w.types.vector(real, 4));
  const auto is_below = [&](uint32_t axis, double limit) {
    return w.emit(Op::OpFOrdLessThan, truth, {part_of(w, place, axis), fixed_real(w, real, limit)});
  };
  const Value is_busy = w.emit(Op::OpLogicalAnd, truth, {is_below(0, kBusyColumns), is_below(1, kBusyRows)});
  const Id idle = w.out.fresh_id();
  const Id busy = w.out.fresh_id();
  w.statement(Op::OpSelectionMerge, {busy, ir::literal(spv::SelectionControlMask::MaskNone)});
  w.statement(Op::OpBranchConditional, {is_busy, busy, idle});
  w.out.begin_block(idle);
  w.statement(Op::OpReturn);
  w.out.begin_block(busy);

  put_out_since(w, 0);
  keep_integer_input(w, 1);
  if (w.has(Feature::Demotion)) w.keep(w.emit(Op::OpIsHelperInvocationEXT, truth, {}));
  write_main_body(w);
}

}  // namespace

Shader shader(uint64_t seed, uint64_t number, const Options& options) {
  Writer w(hash_combine(hash_combine(1, seed), number), options);
  choose_statements(w);
  w.statements_left = w.random.between(15, 70);
  w.frame = {.flow = {.may_return = true}, .is_main = true};
  w.out.begin_main();
  using enum spv::ExecutionModel;
  const spv::ExecutionModel model = w.is_compute() ? GLCompute : w.has(Feature::Vertex) ? Vertex : Fragment;
  if (model == GLCompute) write_compute_shader(w);
  if (model == Vertex) write_vertex_shader(w);
  if (model == Fragment) write_fragment_shader(w);
  w.out.end_function();
  close_outputs(w);
  return {ir::serialize(std::move(w.out).finish(model, w.features.version())), names_of(w.features.drawn())};
}

}  // namespace spvshrink::generate
