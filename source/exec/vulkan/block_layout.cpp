#include "exec/vulkan/block_layout.h"

#include <algorithm>

#include "ir/queries.h"

namespace spvshrink::vulkan {
namespace {

using ir::Op;

constexpr uint64_t kAbsurdSize = uint64_t{1} << 31;

uint64_t array_stride(const ir::Context& module, ir::Id array) {
  const auto* stride = ir::find_decoration(module, array, spv::Decoration::ArrayStride);
  return stride != nullptr ? stride->word(2) : 0;
}

// A place in a buffer, with the decorations of the member that it is in.
struct Placed {
  ir::Id type;
  uint64_t offset = 0;
  uint32_t matrix_stride = 0;
  bool row_major = false;
};

Placed place_member(const ir::Context& module, const ir::Instruction& structure, uint32_t member, uint64_t base) {
  const auto find = [&](spv::Decoration kind) {
    return ir::find_member_decoration(module, structure.result, member, kind);
  };
  const auto* offset = find(spv::Decoration::Offset);
  const auto* stride = find(spv::Decoration::MatrixStride);
  return {structure.id(member), base + (offset != nullptr ? offset->word(3) : 0),
          stride != nullptr ? stride->word(3) : 0, find(spv::Decoration::RowMajor) != nullptr};
}

// Lists the scalars of a buffer in the order of its type, up to its end.
class ScalarLister {
 public:
  ScalarLister(const Shader& shader, uint64_t size) : shader_(shader), module_(shader.module), taken_(size) {}

  void add(ir::Id block) {
    pending_ = {{{block}, 1, 0}};
    // Strides of zero in an invalid module must not keep us here.
    for (uint64_t budget = 16 * taken_.size() + 1024; !pending_.empty() && budget > 0; --budget) {
      Run& run = pending_.back();
      const Placed place = run.first;
      run.first.offset += run.stride;
      if (--run.count == 0 || run.first.offset >= taken_.size()) pending_.pop_back();
      visit(place);
    }
  }

  std::vector<Scalar> finish() {
    std::sort(scalars_.begin(), scalars_.end(), [](const Scalar& a, const Scalar& b) { return a.offset < b.offset; });
    return std::move(scalars_);
  }

 private:
  struct Run {
    Placed first;
    uint64_t count;
    uint64_t stride;
  };

  void visit(const Placed& place) {
    const ir::Instruction& type = module_.definition(place.type);
    Placed inner = place;
    inner.type = type.id(0);
    if (type.is(Op::OpTypeInt) || type.is(Op::OpTypeFloat)) {
      add_scalar(type, place.offset);
    } else if (type.is(Op::OpTypeVector)) {
      push(inner, type.word(1), module_.definition(inner.type).word(0) / 8);
    } else if (type.is(Op::OpTypeMatrix)) {
      const ir::Instruction& column = module_.definition(inner.type);
      const uint32_t lines = place.row_major ? column.word(1) : type.word(1);
      for (uint64_t line = 0; line < std::min(lines, 4U); ++line)
        push({column.id(0), place.offset + line * place.matrix_stride}, place.row_major ? type.word(1) : column.word(1),
             module_.definition(column.id(0)).word(0) / 8);
    } else if (type.is(Op::OpTypeArray) || type.is(Op::OpTypeRuntimeArray)) {
      push(inner, shader_.constants.element_count(place.type).value_or(kAbsurdSize), array_stride(module_, place.type));
    } else if (type.is(Op::OpTypeStruct)) {
      for (Placed member : members_of(type)) {
        member.offset += place.offset;
        push(member, 1, 0);
      }
    }
  }

  const std::vector<Placed>& members_of(const ir::Instruction& structure) {
    const auto [found, is_new] = members_.try_emplace(structure.result);
    for (uint32_t member = 0; is_new && member < structure.size(); ++member)
      found->second.push_back(place_member(module_, structure, member, 0));
    return found->second;
  }

  void push(const Placed& first, uint64_t count, uint64_t stride) {
    if (count > 0) pending_.push_back({first, count, stride});
  }

  void add_scalar(const ir::Instruction& type, uint64_t offset) {
    const uint32_t size = type.word(0) / 8;
    if (size == 0 || size > 8 || offset + size > taken_.size()) return;
    const auto bytes = taken_.begin() + static_cast<std::ptrdiff_t>(offset);
    if (std::find(bytes, bytes + size, 1) != bytes + size) return;
    std::fill_n(bytes, size, 1);
    const Scalar::Kind integer = type.word(1) != 0 ? Scalar::Kind::Signed : Scalar::Kind::Unsigned;
    scalars_.push_back({static_cast<uint32_t>(offset), static_cast<uint8_t>(size),
                        type.is(Op::OpTypeFloat) && size > 1 ? Scalar::Kind::Float : integer});
  }

  const Shader& shader_;
  const ir::Context& module_;
  Bytes taken_;
  std::vector<Run> pending_;
  std::unordered_map<ir::Id, std::vector<Placed>> members_;
  std::vector<Scalar> scalars_;
};

}  // namespace

TypeSizes::TypeSizes(const Shader& shader) : shader_(shader) {
  for (const ir::Index index : shader.module.section(ir::Section::Declarations)) {
    const ir::Instruction& type = shader.module[index];
    if (ir::is_type(type)) sizes_[type.result] = std::min(measure(type), kAbsurdSize);
  }
}

uint64_t TypeSizes::of(ir::Id type) const {
  const auto found = sizes_.find(type);
  return found != sizes_.end() ? found->second : 8;  // A pointer that is declared later.
}

uint64_t TypeSizes::measure(const ir::Instruction& type) const {
  if (type.is(Op::OpTypeInt) || type.is(Op::OpTypeFloat)) return type.word(0) / 8;
  if (type.is(Op::OpTypeBool)) return 4;
  if (type.is(Op::OpTypePointer)) return 8;
  if (type.is(Op::OpTypeVector) || type.is(Op::OpTypeMatrix)) return type.word(1) * of(type.id(0));
  if (type.is(Op::OpTypeArray)) {
    const uint64_t count = std::min(shader_.constants.element_count(type.result).value_or(1), kAbsurdSize);
    return count * std::max(array_stride(shader_.module, type.result), of(type.id(0)));
  }
  uint64_t size = 0;
  for (uint32_t member = 0; type.is(Op::OpTypeStruct) && member < type.size(); ++member) {
    const auto* offset = ir::find_member_decoration(shader_.module, type.result, member, spv::Decoration::Offset);
    size = std::max(size, (offset != nullptr ? offset->word(3) : size) + measure_member(type, member));
  }
  return size;
}

uint64_t TypeSizes::measure_member(const ir::Instruction& structure, uint32_t member) const {
  const ir::Context& module = shader_.module;
  const ir::Instruction& type = module.definition(structure.id(member));
  if (!type.is(Op::OpTypeMatrix)) return of(type.result);
  const Placed place = place_member(module, structure, member, 0);
  const uint64_t lines = place.row_major ? module.definition(type.id(0)).word(1) : type.word(1);
  return std::max(of(type.result), std::min(lines * place.matrix_stride, kAbsurdSize));
}

uint64_t default_buffer_size(const Shader& shader, const TypeSizes& sizes, ir::Id block) {
  const ir::Instruction& structure = shader.module.definition(block);
  const ir::Id last = structure.id(structure.size() - 1);
  uint64_t size = sizes.of(block);
  if (shader.module.definition(last).is(Op::OpTypeRuntimeArray))
    size += std::max(kRuntimeArrayBytes, array_stride(shader.module, last));
  return std::max<uint64_t>((size + 3) / 4 * 4, 4);
}

std::vector<Scalar> scalars_of(const Shader& shader, std::span<const ir::Id> blocks, uint64_t size) {
  ScalarLister lister(shader, size);
  for (const ir::Id block : blocks) lister.add(block);
  return lister.finish();
}

}  // namespace spvshrink::vulkan
