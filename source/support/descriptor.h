#pragma once

#include <unistd.h>

#include <string>
#include <system_error>
#include <utility>

#include "support/result.h"

namespace spvshrink {

// Owns a file descriptor, or none if it is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() { close(); }

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  // False if the system reports an error, such as a write that failed late.
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

// "`subject`: " and the text for an errno value.
inline Error os_error(const std::string& subject, int code) {
  return Error{subject + ": " + std::generic_category().message(code)};
}

}  // namespace spvshrink
