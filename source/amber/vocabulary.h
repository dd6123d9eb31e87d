#pragma once

#include <string_view>
#include <utility>

// Amber's words for the values of our enumerations, in their order.
namespace spvshrink::amber {

constexpr std::string_view kCompareOpNames[] = {
    "never", "less", "equal", "less_or_equal", "greater", "not_equal", "greater_or_equal", "always"};
constexpr std::string_view kAddressModeNames[] = {"repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border",
                                                  "mirror_clamp_to_edge"};
constexpr std::string_view kBorderNames[] = {"float_transparent_black", "int_transparent_black", "float_opaque_black",
                                             "int_opaque_black",        "float_opaque_white",    "int_opaque_white"};
// Of exec::DescriptorKind. A sampler is bound in another way.
constexpr std::string_view kDescriptorNames[] = {"sampler",
                                                 "combined_image_sampler",
                                                 "sampled_image",
                                                 "storage_image",
                                                 "uniform_texel_buffer",
                                                 "storage_texel_buffer",
                                                 "uniform",
                                                 "storage"};
// Of exec::CompareOp from Less on, in an EXPECT.
constexpr std::string_view kComparatorNames[] = {"LT", "EQ", "LE", "GT", "NE", "GE"};

// Amber's names for the subgroup operations after "SubgroupSupportedOperations.", and Vulkan's.
constexpr std::pair<std::string_view, std::string_view> kSubgroupOperationNames[] = {
    {"basic", "VK_SUBGROUP_FEATURE_BASIC_BIT"},
    {"vote", "VK_SUBGROUP_FEATURE_VOTE_BIT"},
    {"arithmetic", "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"},
    {"ballot", "VK_SUBGROUP_FEATURE_BALLOT_BIT"},
    {"shuffle", "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"},
    {"shuffleRelative", "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"},
    {"clustered", "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"},
    {"quad", "VK_SUBGROUP_FEATURE_QUAD_BIT"}};

}  // namespace spvshrink::amber
