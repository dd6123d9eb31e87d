#include "report/html/page.h"

#include <fmt/core.h>

#include <algorithm>

#include "io/input.h"
#include "ir/text.h"
#include "report/html/escape.h"
#include "report/html/flow_graph.h"
#include "report/html/size_plot.h"
#include "report/html/style.h"
#include "report/markdown.h"
#include "support/files.h"

namespace spvshrink::report::html {
namespace {

constexpr size_t kMostListedInputs = 50;
constexpr size_t kMostListedSkips = 500;
constexpr size_t kMostOutputLines = 40;

constexpr std::string_view kPageHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>spirv-shrink triage</title>
)";

constexpr std::string_view kArrowHead =
    R"(<svg width="0" height="0" style="position: absolute"><marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" )"
    R"(markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z"/></marker></svg>)";

std::string anchor_of(const Bucket& bucket) {
  return std::string(oracle::last_part(bucket_folder(bucket.signature), '/'));
}

void write_overview(std::ostream& page, const Findings& findings, const std::vector<Bucket>& buckets) {
  page << fmt::format(
      "<h1>Triage</h1>\n<p><code>{}</code></p>\n"
      "<p>Inputs: <b>{}</b> &middot; passed: <b>{}</b> &middot; failed: <b>{}</b> &middot; skipped: <b>{}</b> "
      "&middot; buckets: <b>{}</b></p>\n",
      escaped(findings.setup.command), findings.inputs.size(), count_inputs(findings, Outcome::Kind::Passed),
      count_inputs(findings, Outcome::Kind::Failed), count_inputs(findings, Outcome::Kind::Skipped), buckets.size());
  if (const Shard shard = findings.setup.shard; shard.count > 1)
    page << fmt::format("<p class=\"caveat\">This is shard {} of {}.</p>\n", shard.index, shard.count);
  if (!findings.complete) page << "<p class=\"caveat\">The run was stopped. The same command finishes it.</p>\n";
  if (buckets.empty()) return;

  page << "<table>\n<tr><th class=\"count\">Inputs</th><th>Signature</th><th class=\"count\">Instructions before</th>"
          "<th class=\"count\">After</th></tr>\n";
  for (const Bucket& bucket : buckets) {
    const Shrunk* shrunk = bucket.shrunk;
    std::string marks = bucket.weak ? " weak" : "";
    if (shrunk != nullptr) marks.append(shrunk->valid ? "" : " invalid").append(shrunk->reproduced ? "" : " flaky");
    page << fmt::format(
        "<tr><td class=\"count\">{}</td><td><a href=\"#{}\"><code>{}</code></a><span class=\"caveat\">{}</span></td>"
        "<td class=\"count\">{}</td><td class=\"count\">{}</td></tr>\n",
        bucket.inputs.size(), anchor_of(bucket), escaped(bucket.signature), marks,
        shrunk != nullptr ? std::to_string(shrunk->instructions_before) : "",
        shrunk != nullptr ? std::to_string(shrunk->instructions_after) : "");
  }
  page << "</table>\n";
}

void write_shader(std::ostream& page, const Bucket& bucket, const ReportFolder& report) {
  Result<ir::Module> module = io::read_module(report.bucket_file(bucket.signature, kReducedFile));
  const Result<std::string> assembly =
      module ? ir::disassemble(ir::serialize(*module), {.friendly_names = true, .header = false}) : module.error();
  if (!assembly) {
    page << "<p class=\"caveat\">" << escaped(assembly.error().message) << "</p>\n";
    return;
  }
  const Listing listing = highlight(*assembly);
  const ir::Context context(*std::move(module));
  page << "<div class=\"columns\">\n<div><h3>Reduced shader</h3><pre>" << listing.markup << "</pre></div>\n"
       << "<div><h3>Instructions over time</h3>" << size_plot(*bucket.shrunk) << "\n<h3>Control flow</h3>"
       << flow_graphs(context, listing) << "</div>\n</div>\n";
}

void write_reduction(std::ostream& page, const Bucket& bucket, const ReportFolder& report) {
  const Shrunk& shrunk = *bucket.shrunk;
  page << fmt::format("<p>{} &rarr; {} instructions, from <code>{}</code></p>\n<p>", shrunk.instructions_before,
                      shrunk.instructions_after, escaped(shrunk.source));
  const char* separator = "";
  for (const char* name : kBucketFiles)
    page << std::exchange(separator, " &middot; ")
         << fmt::format("<a href=\"{0}/{1}\">{1}</a>", bucket_folder(bucket.signature), name);
  const Result<std::string> output = read_file(report.bucket_file(bucket.signature, kOutputFile));
  page << "</p>\n<h3>Output</h3><pre class=\"wrap\">"
       << escaped(excerpt(output ? *output : output.error().message, kMostOutputLines)) << "</pre>\n";
  write_shader(page, bucket, report);
  page << "<details><summary>Versions</summary><pre>" << escaped(shrunk.versions) << "</pre></details>\n";
}

void write_bucket_section(std::ostream& page, const Bucket& bucket, const ReportFolder& report) {
  page << fmt::format("<section id=\"{}\">\n<h2><code>{}</code></h2>\n", anchor_of(bucket), escaped(bucket.signature));
  for (const std::string& caveat : caveats_of(bucket)) page << "<p class=\"caveat\">" << caveat << "</p>\n";
  for (const std::string& other : bucket.same_trigger)
    page << fmt::format(
        "<p>It ended at the same trigger as <a href=\"#{}\"><code>{}</code></a>, which may be the same bug.</p>\n",
        anchor_of({other}), escaped(other));
  if (bucket.shrunk != nullptr) write_reduction(page, bucket, report);
  page << "<details><summary>Inputs (" << bucket.inputs.size() << ")</summary><pre>";
  for (size_t at = 0; at < std::min(bucket.inputs.size(), kMostListedInputs); ++at)
    page << escaped(bucket.inputs[at]->path) << '\n';
  if (bucket.inputs.size() > kMostListedInputs) page << "[" << kJsonFile << " lists them all]";
  page << "</pre></details>\n</section>\n";
}

void write_skipped(std::ostream& page, const Findings& findings) {
  const size_t count = count_inputs(findings, Outcome::Kind::Skipped);
  if (count == 0) return;
  page << "<section id=\"skipped\">\n<h2>Skipped</h2>\n<table>\n<tr><th>Input</th><th>Reason</th></tr>\n";
  size_t listed = 0;
  for (const InputFile& input : findings.inputs)
    if (input.outcome != nullptr && input.outcome->kind == Outcome::Kind::Skipped && listed++ < kMostListedSkips)
      page << fmt::format("<tr><td><code>{}</code></td><td>{}</td></tr>\n", escaped(input.path),
                          escaped(input.outcome->text));
  page << "</table>\n";
  if (count > kMostListedSkips) page << "<p>" << kJsonFile << " lists them all.</p>\n";
  page << "</section>\n";
}

}  // namespace

void write_page(std::ostream& page, const Findings& findings, const std::vector<Bucket>& buckets,
                const ReportFolder& report) {
  page << kPageHead << "<style>" << kStyle << "</style>\n" << kArrowHead << '\n';
  write_overview(page, findings, buckets);
  for (const Bucket& bucket : buckets) write_bucket_section(page, bucket, report);
  write_skipped(page, findings);
  page << "</html>\n";
}

}  // namespace spvshrink::report::html
