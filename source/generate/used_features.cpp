#include "generate/core/features.h"
#include "generate/core/grammar.h"
#include "generate/generator.h"
#include "ir/context.h"
#include "ir/queries.h"

namespace spvshrink::generate {
namespace {

// The features that show in a module's instructions.
class FeatureReader {
 public:
  explicit FeatureReader(const ir::Context& module) : module_(module) {
    for (const ir::Instruction& instruction : module.module().instructions) {
      const bool is_glsl = ir::extended_set(module, instruction) == ir::ExtendedSet::Glsl;
      const spirv::Operation operation = is_glsl ? spirv::kGlsl + ir::ExtInst(instruction).number()
                                         : instruction.is(ir::Op::OpSpecConstantOp) ? instruction.word(0)
                                                                                    : spirv::code(instruction.opcode);
      note(feature_of(operation));
      if (spirv::traits_of(operation).has(spirv::Trait::Componentwise)) read_signs(form_of(operation), instruction);
      read_operands(instruction);
      if (ir::is_return(instruction.opcode)) ++returns_;
      if (returns_ > 1) note(Feature::EarlyReturns);
      const ir::Instruction& type = module.definition(instruction.type);
      if (type.is(ir::Op::OpTypeStruct)) note(Feature::Structs);
      const bool is_scalar = type.is(ir::Op::OpTypeBool) || type.is(ir::Op::OpTypeInt) || type.is(ir::Op::OpTypeFloat);
      if (is_scalar && instruction.is(ir::Op::OpConstantNull)) note(Feature::ScalarNulls);
      if (type.is(ir::Op::OpTypeArray)) note(Feature::Arrays);
      if (spirv::comparison_of(instruction.opcode)) read_comparison(instruction);
      follows_selection_ = instruction.is(ir::Op::OpSelectionMerge);
    }
    if (has_large_bound_ && found_[static_cast<size_t>(Feature::Loops)]) note(Feature::LongLoops);
  }

  const FeatureSet& found() const { return found_; }

 private:
  void note(Feature feature) {
    if (feature != Feature::Always) found_.set(static_cast<size_t>(feature));
  }

  // One that two features have tells nothing.
  void read_capability(spv::Capability capability) {
    if (const FeatureSet owners = features_with(capability); owners.count() == 1) found_ |= owners;
  }

  void read_decoration(spv::Decoration decoration) {
    using enum spv::Decoration;
    if (decoration == NoSignedWrap || decoration == NoUnsignedWrap) note(Feature::NoWrap);
    if (decoration == RelaxedPrecision) note(Feature::RelaxedPrecision);
  }

  void read_stride(const ir::Decoration& decoration) {
    constexpr uint32_t kUniformStride = 16;
    const ir::Instruction& array = module_.definition(decoration.target());
    if (decoration.kind() != spv::Decoration::ArrayStride || !array.is(ir::Op::OpTypeArray)) return;
    const ir::Instruction& element = module_.definition(array.id(0));
    const bool is_number = element.is(ir::Op::OpTypeInt) || element.is(ir::Op::OpTypeFloat);
    if (is_number && decoration.value() != ir::NumberType(element).width() / 8 && decoration.value() != kUniformStride)
      note(Feature::Layouts);
  }

  void read_storage(spv::StorageClass storage) {
    using enum spv::StorageClass;
    if (storage == Function || storage == Private) note(Feature::Variables);
    if (storage == Workgroup) note(Feature::SharedMemory);
    if (storage == PushConstant) note(Feature::Layouts);
  }

  void read_signs(const Form& form, const ir::Instruction& instruction) {
    std::optional<bool> expected = form.is_signed();
    // An amount of bits may have any type.
    const Feature feature = feature_of(form.operation);
    size_t left = feature == Feature::Shifts || feature == Feature::BitFields ? 2 : instruction.size() + 1;
    instruction.for_each_id([&](ir::Id id) {
      if (left == 0) return;
      --left;
      const ir::Id type = id == instruction.type ? id : module_.type_of(id);
      const ir::Instruction& scalar = module_.definition(ir::component_type(module_, type));
      if (!scalar.is(ir::Op::OpTypeInt)) return;
      const bool is_signed = ir::NumberType(scalar).is_signed();
      if (expected.value_or(is_signed) != is_signed) note(Feature::MixedSigns);
      expected = is_signed;
    });
  }

  // Only running a loop tells its length. This goes by a phi that is compared with a large number.
  void read_comparison(const ir::Instruction& comparison) {
    for (const size_t side : {0, 1}) {
      const bool is_counter = module_.definition(comparison.id(side)).is(ir::Op::OpPhi);
      const uint64_t bound = ir::constant_value(module_, comparison.id(1 - side)).value_or(0);
      has_large_bound_ = has_large_bound_ || (is_counter && bound > kMostShortRounds && bound < (1U << 24));
    }
  }

  // Whether it is a phi, or is computed from one in a step.
  bool is_counted(ir::Id id) const {
    const auto is_phi = [&](ir::Id each) { return module_.definition(each).is(ir::Op::OpPhi); };
    const ir::Instruction& source = module_.definition(id);
    return is_phi(id) || (source.is(ir::Op::OpIAdd) && (is_phi(source.id(0)) || is_phi(source.id(1))));
  }

  void read_operands(const ir::Instruction& instruction) {
    using enum spv::Op;
    if (instruction.is(OpCapability)) read_capability(instruction.as<spv::Capability>(0));
    if (instruction.is(OpVariable)) read_storage(instruction.as<spv::StorageClass>(0));
    if (ir::is_access_chain(instruction.opcode) && is_counted(instruction.id(instruction.size() - 1)))
      note(Feature::Subscripts);
    if (instruction.is(OpTypeImage) && ir::ImageType(instruction).multisampled()) note(Feature::Multisampling);
    if (instruction.is(OpDecorate)) read_decoration(instruction.as<spv::Decoration>(1));
    if (instruction.is(OpDecorate)) read_stride(ir::Decoration(instruction));
    if (instruction.is(OpFunction)) returns_ = 0;
    if (instruction.is(OpBranchConditional) && follows_selection_) note(Feature::Selections);
    if (instruction.is(OpSpecConstantOp)) note(Feature::SpecConstants);
    if (instruction.is(OpTypeStruct) && instruction.size() == 0) note(Feature::EmptyStructs);
    if (instruction.is(OpMemberDecorate) && instruction.as<spv::Decoration>(2) == spv::Decoration::MatrixStride)
      note(Feature::Layouts);
    if (!instruction.is(OpEntryPoint)) return;
    if (instruction.as<spv::ExecutionModel>(0) == spv::ExecutionModel::Fragment) note(Feature::Fragment);
    if (instruction.as<spv::ExecutionModel>(0) == spv::ExecutionModel::Vertex) note(Feature::Vertex);
  }

  const ir::Context& module_;
  FeatureSet found_;
  uint32_t returns_ = 0;
  bool follows_selection_ = false;
  bool has_large_bound_ = false;
};

}  // namespace

std::vector<std::string> features_in(std::span<const uint32_t> words) {
  Result<ir::Module> module = ir::parse(words);
  return module ? names_of(FeatureReader(ir::Context(*std::move(module))).found()) : std::vector<std::string>();
}

}  // namespace spvshrink::generate
