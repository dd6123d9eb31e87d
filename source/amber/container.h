#pragma once

#include "amber/shaders.h"

namespace spvshrink::amber {

// A script as a holder of shaders that can be replaced. All other text stays as it is, so it may be of any kind.
class Container {
 public:
  struct Shader {
    size_t number = 0;  // Among the source's shaders.
    std::string name;
    ir::Words words;
    bool is_assembly = false;  // Otherwise another compiler may make other code of it than ours did.
    std::string replacement;   // The statement that stands for it, unless that is still the script's own.
  };

  // It holds those shaders that can be made into SPIR-V, PASSTHROUGH aside, and says why it left each of the others.
  Container(Source source, const CompileOptions& options);

  const Source& source() const { return source_; }
  const std::vector<Shader>& shaders() const { return shaders_; }
  const std::vector<std::string>& left_out() const { return left_out_; }

  std::string text() const { return spliced({}); }
  // The text as it would be with these shaders replaced. It may be called while another thread replaces one of them.
  Result<std::string> text_with(const std::map<size_t, ir::Words>& shaders) const;
  Status replace(size_t shader, ir::WordSpan words);

  // One header and then the instructions of all the shaders, for measuring them together. It is no valid module.
  ir::Words all_words() const;

 private:
  Result<std::string> statement_for(size_t shader, ir::WordSpan words) const;
  std::string spliced(const std::map<size_t, std::string>& statements) const;

  Source source_;
  std::vector<Shader> shaders_;
  std::vector<std::string> left_out_;
};

}  // namespace spvshrink::amber
