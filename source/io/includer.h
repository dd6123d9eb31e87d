#pragma once

#include <glslang/Public/ShaderLang.h>

#include <deque>
#include <string>
#include <vector>

namespace spvshrink::io {

// Finds #include files: beside the including file for "name", then in the given folders. Any text encoding will do.
class Includer : public glslang::TShader::Includer {
 public:
  explicit Includer(std::vector<std::string> folders) : folders_(std::move(folders)) {}

  IncludeResult* includeLocal(const char* name, const char* including_file, size_t depth) override;
  IncludeResult* includeSystem(const char* name, const char* including_file, size_t depth) override;
  void releaseInclude(IncludeResult* /*result*/) override {}

 private:
  IncludeResult* open_in(const std::string& folder, std::string name, size_t depth);

  std::vector<std::string> folders_;
  std::deque<std::string> texts_;
  std::deque<IncludeResult> results_;
  bool too_deep_ = false;
};

}  // namespace spvshrink::io
