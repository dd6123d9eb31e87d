#pragma once

#include <memory>

#include "amber/container.h"
#include "oracle/packaging.h"
#include "workflow/workflow.h"

namespace spvshrink::workflow {

// What a user is told who wants to keep a failing EXPECT.
constexpr std::string_view kExpectIsNoTest =
    "an EXPECT that fails is no test for shrinking, since an empty shader fails it too; `spirv-shrink mismatch` keeps "
    "a "
    "wrong result";

// Whether Amber, or our `run`, printed that an EXPECT fails.
bool tells_of_failed_expect(std::string_view output);

// A script as an input, whose words are those of all its shaders together. It has no module.
Input script_input(amber::Container script);

// It gives a command the script as it is at that time, whatever the candidate.
oracle::Packaging whole_script(const amber::Container& script);

// Makes the subject for one module. With a packaging, its command must get candidates through that.
using SubjectMaker = std::function<std::unique_ptr<Subject>(Task&, const std::optional<oracle::Packaging>&)>;

// As `shrink`, but the input may be a script. Its shaders are then shrunk in turn until none shrinks, each with a
// subject of its own. The task's events tell of the script as a whole: their words are those of all the shaders, and by
// then the container holds them.
Result<Outcome> shrink_input(Task& task, const SubjectMaker& make_subject);

}  // namespace spvshrink::workflow
