#include "generate/statements/recipes.h"

#include <algorithm>

namespace spvshrink::generate {
namespace {

constexpr uint32_t kAllWidths = 8 + 16 + 32 + 64;
constexpr uint32_t kNoDoubles = 16 + 32;

struct RecipeRow {
  std::string_view names;
  std::string_view types;  // Empty for the usual ones.
  Growth growth = Growth::Same;
  uint32_t widths = kAllWidths;
};

// Only what differs from the usual: a componentwise instruction has one type throughout, or gives booleans if the
// grammar calls it relational. It is for integers if the evaluator knows it. Else it is smooth, and not for doubles.
// clang-format off
constexpr auto kRecipeRows = [] {
  using enum Growth;
  return std::to_array<RecipeRow>({
      {"OpUDiv OpUMod", "u = u u"},
      {"OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic", "i = i x"},
      {"OpBitFieldInsert", "n = n n x1 x1", Same, 32},
      {"OpBitFieldSExtract OpBitFieldUExtract", "n = n x1 x1", Same, 32},
      {"OpBitReverse", "n = n", Same, 32},
      {"OpBitCount", "x = i", Same, 32},
      {"FindILsb FindSMsb FindUMsb", "", Same, 32},
      {"OpIAddCarry OpISubBorrow OpUMulExtended", "u+u = u u"},
      {"OpSMulExtended", "n+n = n n"},
      {"OpSDot", "i1 = nr nr"},
      {"OpUDot", "u1 = ur ur"},
      {"OpSUDot", "i1 = nr ur"},
      {"OpSDotAccSat", "n1 = nr nr n1"},
      {"OpUDotAccSat", "u1 = ur ur u1"},
      {"OpSUDotAccSat", "n1 = nr ur n1"},
      {"OpAny OpAll", "b1 = br"},
      {"OpUConvert", "u = y"},
      {"OpSConvert", "i = y"},
      {"OpConvertFToU", "z = f"},
      {"OpConvertFToS", "x = f"},
      {"OpConvertSToF OpConvertUToF", "f = x"},
      {"OpFConvert", "f = g"},
      {"OpQuantizeToF16", "", Quotient, 32},
      {"OpFNegate FAbs FMin FMax NMin NMax FClamp NClamp", ""},
      {"OpFAdd OpFSub", "", Sum},
      {"OpFMul Fma FMix", "", Product},
      {"OpFDiv", "", Quotient},
      {"OpFRem OpFMod Round", "", Jumps},
      {"RoundEven Trunc Floor Ceil Fract FSign Step", "", Steps},
      {"Sqrt InverseSqrt SmoothStep", "", Smooth},
      {"Ldexp", "f = f w", Quotient},
      {"Modf", "f = f *f", Jumps},
      {"Frexp", "f = f *w", Jumps},
      {"ModfStruct", "f+f = f", Jumps},
      {"FrexpStruct", "f+w = f", Jumps},
      {"OpVectorTimesScalar", "fr = fr f1", Product},
      {"OpMatrixTimesScalar", "frc = frc f1", Product},
      {"OpVectorTimesMatrix", "fc = fr frc", Product},
      {"OpMatrixTimesVector", "fr = frc fc", Product},
      {"OpMatrixTimesMatrix", "frc = frk fkc", Product},
      {"OpOuterProduct", "frc = fr fc", Product},
      {"OpTranspose", "fcr = frc"},
      {"OpDot", "f1 = fr fr", Product},
      {"Cross", "f3 = f3 f3", Product},
      {"Length", "f1 = f", Smooth},
      {"Distance", "f1 = f f", Smooth},
      {"Normalize", "f = f", Smooth},
      {"Reflect", "f = f f", Smooth},
      {"Refract", "f = f f f1", Smooth, 32},
      {"FaceForward", "f = f f f", Jumps},
      {"Determinant", "f1 = frr", Unknown},
      {"MatrixInverse", "frr = frr", Unknown},
      {"PackSnorm4x8 PackUnorm4x8", "w1 = f4", Jumps, 32},
      {"PackSnorm2x16 PackUnorm2x16", "w1 = f2", Jumps, 32},
      {"PackHalf2x16", "w1 = f2", ToBits, 32},
      {"UnpackSnorm4x8 UnpackUnorm4x8", "f4 = w1", Smooth, 32},
      {"UnpackSnorm2x16 UnpackUnorm2x16", "f2 = w1", Smooth, 32},
      {"UnpackHalf2x16", "f2 = w1", FromBits, 32},
      {"PackDouble2x32", "f1 = w2", FromBits, 64},
      {"UnpackDouble2x32", "w2 = f1", ToBits, 64},
  });
}();
// clang-format on

std::vector<std::string_view> pieces_of(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; start < text.size(); start += pieces.back().size() + 1)
    pieces.push_back(text.substr(start, text.find(separator, start) - start));
  return pieces;
}

Recipe usual_recipe(const Form& form) {
  const std::string_view operand = form.mentions("OpLogical") ? "b" : is_for_integers(form.operation) ? "i" : "f";
  const bool is_relational = form.category == Category::Relational;
  return {.form = &form,
          .results = {is_relational ? "b" : operand},
          .operands = std::vector(form.operands.size(), operand),
          .is_for_floats = operand == "f",
          .widths = operand == "f" && !is_relational ? kNoDoubles : kAllWidths,
          .growth = is_relational ? Growth::Same : Growth::Smooth};
}

Recipe listed_recipe(const Form& form, const RecipeRow& row) {
  Recipe recipe = usual_recipe(form);
  recipe.widths = row.widths;
  recipe.growth = row.growth;
  if (row.types.empty()) return recipe;
  const std::vector<std::string_view> words = pieces_of(row.types, ' ');
  recipe.results = pieces_of(words.front(), '+');
  recipe.operands.assign(words.begin() + 2, words.end());
  recipe.is_for_floats = row.types.find('f') != std::string_view::npos;
  return recipe;
}

}  // namespace

const std::vector<Recipe>& all_recipes() {
  static const std::vector<Recipe> recipes = [] {
    std::vector<std::pair<std::string_view, const RecipeRow*>> listed;
    for (const RecipeRow& row : kRecipeRows)
      for (const std::string_view name : pieces_of(row.names, ' ')) listed.emplace_back(name, &row);
    std::vector<Recipe> all;
    for (const Form& form : all_forms()) {
      const auto row = std::ranges::find_if(listed, [&](const auto& each) { return each.first == form.name; });
      // A select takes composites too, and is written with them.
      const bool is_usual = form.has(spirv::Trait::Componentwise) && form.opcode() != spv::Op::OpSelect;
      if (row != listed.end()) {
        all.push_back(listed_recipe(form, *row->second));
      } else if (is_usual) {
        all.push_back(usual_recipe(form));
      }
    }
    return all;
  }();
  return recipes;
}

}  // namespace spvshrink::generate
