// Exceptions that become the package's errors of the same names.
#pragma once

#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>

namespace geovis {

struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct ModelError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct BackendError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Error, class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  std::ostringstream message;
  message << std::setprecision(14);  // Unix time, to the millisecond
  (message << ... << parts);
  throw Error(message.str());
}

}  // namespace geovis
