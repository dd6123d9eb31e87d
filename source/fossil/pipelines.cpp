#include "fossil/pipelines.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fossil/entries.h"
#include "fossil/hashes.h"
#include "pipeline/edits/state_edits.h"

namespace spvshrink::fossil {
namespace {

using pipeline::Description;

Json no_application() { return {{"applicationInfo", Json::object()}, {"physicalDeviceFeatures", Json::object()}}; }

class PipelineReader {
 public:
  explicit PipelineReader(const Archive& archive) : archive_(archive) {}

  Result<Pipelines> read(std::span<const Key> keys) && {
    Result<Object> application =
        archive_.application() ? read_object(archive_, *archive_.application()) : Object{no_application()};
    if (!application) return application.error();
    read_.description.application = std::move(application->json);
    for (const Key key : keys)
      if (const Status added = add(key); !added) return added.error();
    read_.description.pipelines.assign(keys.begin(), keys.end());
    return std::move(read_);
  }

 private:
  Status add(Key key) {
    constexpr size_t kLongestLineOfBases = 64;
    if (read_.description.objects.contains(key)) return {};
    if (open_.size() > kLongestLineOfBases || open_.contains(key))
      return Error{"the " + key_text(key) + " is damaged: its bases or libraries do not end"};
    open_.insert(key);
    Result<Object> object = read_object(archive_, key);
    if (!object) return object.error();
    Status status;
    for_each_handle(key.kind, object->json, [&](Key named, const Json&) {
      if (status && named.kind != Kind::Module) status = add(named);
    });
    if (is_pipeline(key.kind))
      pipeline::for_each_stage(object->json, [&](Json& stage) {
        if (status) status = add_stage(stage);
      });
    if (status) status = count(pipeline::list(object->json, "stages").size() * kRoomForStage + kRoomForObject);
    read_.description.objects[key] = std::move(object->json);
    open_.erase(key);
    return status;
  }

  Status add_stage(Json& stage) {
    const Key module{Kind::Module, pipeline::name_in(pipeline::part(stage, "module"))};
    if (module.name == 0) return Error{"a stage names no shader module"};
    const auto [known, is_new] = numbers_.emplace(stage, read_.stages.size());
    stage["module"] = pipeline::handle_text(pipeline::module_name(known->second));
    if (!is_new) return {};
    Result<Object> object = read_object(archive_, module);
    if (!object) return object.error();
    read_.description.objects[{Kind::Module, pipeline::module_name(known->second)}] = std::move(object->json);
    read_.stages.push_back(
        {std::move(object->code), fmt::format("{} ({})", pipeline::handle_text(module.name),
                                              pipeline::stage_text(pipeline::number(stage, "stage")))});
    return count(read_.stages.back().words.size() * sizeof(uint32_t));
  }

  Status count(size_t bytes) {
    bytes_ += bytes;
    if (bytes_ <= kMostLoadedBytes) return {};
    return Error{
        fmt::format("the pipeline and what it uses have more than the limit of {} MiB", kMostLoadedBytes >> 20)};
  }

  static constexpr size_t kRoomForObject = 16 << 10;
  static constexpr size_t kRoomForStage = 1 << 10;

  const Archive& archive_;
  Pipelines read_;
  std::set<Key> open_;
  std::map<Json, size_t> numbers_;  // Of the stages, by all that the archive says of them.
  size_t bytes_ = 0;
};

// Names each object by its contents, and writes it after those that it names.
class ArchiveWriter {
 public:
  ArchiveWriter(const Description& description, const ir::Case& whole) : description_(description), whole_(whole) {}

  std::string write() && {
    const Json application = description_.application.is_null() ? no_application() : description_.application;
    add_entry({Kind::Application, hash_of(Kind::Application, application, hashed_)}, application);
    for (const Key pipeline : description_.pipelines)
      for (const Key key : description_.used_by(pipeline))
        if (!names_.contains(key)) names_[key] = add(key);
    return std::move(bytes_);
  }

 private:
  uint64_t add(Key key) {
    Json object = description_[key];
    if (key.kind == Kind::Module) {
      const ir::Words& code = whole_.stages.at(key.name - 1).words;
      return add_entry({key.kind, hash_of_module(object, code)}, object, code);
    }
    rename_handles(key.kind, object, [&](Key named) { return names_.at(named); });
    const Key name{key.kind, hash_of(key.kind, object, hashed_)};
    // Two of one hash differ only in state that a driver ignores. The first stands for both, as when a game records
    // them.
    add_entry(name, object);
    hashed_.objects.emplace(name, std::move(object));
    return name.name;
  }

  uint64_t add_entry(Key key, const Json& object, ir::WordSpan code = {}) {
    if (written_.insert(key).second) bytes_ += entry_bytes(key, payload_of(key, object, code));
    return key.name;
  }

  const Description& description_;
  const ir::Case& whole_;
  Description hashed_;
  std::map<Key, uint64_t> names_;
  std::set<Key> written_;
  std::string bytes_{archive_header()};
};

class ArchiveState : public pipeline::PipelineState {
 public:
  explicit ArchiveState(Description description) : description_(std::move(description)) {
    extension = ".foz";
    is_for_vulkan = true;
    empty_file = archive_header();
  }

  Result<std::string> file_with(const ir::Case& stages) const override {
    return ArchiveWriter(description_, stages).write();
  }

  const Description& description() const override { return description_; }

  std::shared_ptr<const PipelineState> without(const pipeline::StagePart& part) const override {
    Description rest = description_;
    remove_part(rest, part);
    return std::make_shared<ArchiveState>(std::move(rest));
  }

  std::vector<ir::CaseEdit> state_edits(const ir::Case& /*whole*/) const override {
    std::vector<ir::CaseEdit> edits;
    for (pipeline::StateEdit& edit : pipeline::state_edits(description_))
      edits.push_back({ir::kSimplifyState.name, std::move(edit.key), std::move(edit.needed),
                       [change = std::move(edit.apply)](ir::Case& whole) { return apply(change, whole); }});
    return edits;
  }

 private:
  static bool apply(const std::function<void(Description&)>& change, ir::Case& whole) {
    const Description& before = pipeline::pipelines_of(whole)->description();
    Description after = before;
    change(after);
    if (after == before || after.pipelines.empty()) return false;
    std::set<Key> used;
    for (const Key pipeline : after.pipelines)
      std::ranges::copy(after.used_by(pipeline), std::inserter(used, used.end()));
    for (size_t stage = 0; stage < whole.stages.size(); ++stage)
      if (!used.contains({Kind::Module, pipeline::module_name(stage)})) whole.stages[stage].remove();
    after.drop_unused_objects();
    whole.state = std::make_shared<ArchiveState>(std::move(after));
    return true;
  }

  Description description_;
};

}  // namespace

Result<Pipelines> read_pipelines(const Archive& archive, std::span<const Key> keys) {
  return PipelineReader(archive).read(keys);
}

ir::Case case_of(Pipelines pipelines) {
  ir::Case whole;
  whole.stages = std::move(pipelines.stages);
  whole.state = std::make_shared<ArchiveState>(std::move(pipelines.description));
  return whole;
}

bool holds_archive(const ir::Case& whole) { return dynamic_cast<const ArchiveState*>(whole.state.get()) != nullptr; }

}  // namespace spvshrink::fossil
