#pragma once

#include <functional>

#include "ir/editor.h"

// Edits of branches. They leave blocks, phis and uses to `repair_control_flow`.
namespace spvshrink::transform {

// Makes the block an ordinary one that branches to `target`.
void branch_straight_to(ir::Editor& editor, ir::BlockId block, ir::BlockId target);

// Sends each of the block's branches to `redirect(target)`. A condition that no longer decides anything is dropped.
void redirect_branches(ir::Editor& editor, ir::BlockId block, const std::function<ir::BlockId(ir::BlockId)>& redirect);

// Drops each case value of an OpSwitch whose label `goes` accepts.
void erase_case_values(ir::Instruction& branch, const std::function<bool(ir::Id label)>& goes);

// Runs the bodies of these constructs once, one block after another, in place of the constructs. Constructs inside
// them that are not listed stay; a break or continue that has lost its target leaves the innermost of those.
void dissolve_constructs(ir::Editor& editor, std::span<const ir::BlockId> headers);

// Whether the block's predecessors inside the construct, its header aside, all branch there unconditionally and from no
// nested construct. Only then may the block stop being the construct's merge block or one of its cases.
bool is_entered_plainly(const ir::Context& context, ir::BlockId header, ir::BlockId block);

// Whether the selection's header may become an ordinary block.
bool can_drop_selection(const ir::Context& context, ir::BlockId header);

// The construct that a branch in this block belongs to: its own if it is a header.
ir::BlockId construct_of_branch(const ir::Context& context, ir::BlockId block);

}  // namespace spvshrink::transform
