#pragma once

#include <ostream>

#include "report/report_folder.h"

namespace spvshrink::report::html {

// One page that loads nothing and runs no script.
void write_page(std::ostream& page, const Findings& findings, const std::vector<Bucket>& buckets,
                const ReportFolder& report);

}  // namespace spvshrink::report::html
