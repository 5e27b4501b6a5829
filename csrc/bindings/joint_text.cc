#include "bindings/joint_text.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>

namespace geovis::bindings {
namespace {

namespace py = pybind11;

constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();
constexpr double kPowersOfTen[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                   1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
constexpr int kExactDigits = std::size(kPowersOfTen) - 1;

// The text is valid JSON, so this only has to refuse other shapes and stay within bounds.
class JointText {
 public:
  JointText(const char* text, size_t size) : at_(text), end_(text + size) {}

  bool read(float* out, int joints) {
    if (!take('[')) return false;
    for (int joint = 0; joint < joints; ++joint, out += 3) {
      if (joint && !take(',')) return false;
      if (take_null()) {
        out[0] = out[1] = kMissing;
        out[2] = 0;
        continue;
      }
      out[2] = 1;
      if (!(take('[') && value(out[0]) && take(',') && value(out[1]))) return false;
      if ((take(',') && !value(out[2])) || !take(']')) return false;
    }
    return take(']');
  }

 private:
  bool take(char wanted) {
    while (at_ < end_ && *at_ <= ' ') ++at_;
    return at_ < end_ && *at_ == wanted && ++at_;
  }

  bool take_null() {
    if (!take('n')) return false;
    at_ += std::min<ptrdiff_t>(3, end_ - at_);
    return true;
  }

  bool value(float& out) {
    out = kMissing;
    if (take_null()) return true;
    const bool quoted = take('"');
    return number(out) && (!quoted || take('"'));
  }

  bool at_digit() const { return at_ < end_ && *at_ >= '0' && *at_ <= '9'; }

  // By way of a double, whose last bit does not show in the float. std::from_chars for floats is
  // missing from the libc++ of macOS, and strtod follows the locale.
  bool number(float& out) {
    const bool negative = take('-');
    if (!at_digit()) return false;
    uint64_t digits = 0;
    int64_t exponent = 0;
    const auto append = [&] {
      const bool fits = digits < uint64_t(kPowersOfTen[kExactDigits]);
      if (fits) digits = 10 * digits + (*at_ - '0');
      return fits;
    };
    for (; at_digit(); ++at_) exponent += !append();
    if (take('.')) {
      for (; at_digit(); ++at_) exponent -= append();
    }
    if (take('e') || take('E')) {
      const int sign = !take('+') && take('-') ? -1 : 1;
      int power = 0;
      for (; at_digit(); ++at_) power = std::min(10 * power + (*at_ - '0'), 100'000'000);
      exponent += sign * power;
    }
    const double size = exponent <= 0 && exponent >= -kExactDigits
                            ? digits / kPowersOfTen[-exponent]
                            : digits * std::pow(10.0, std::min<int64_t>(exponent, 99));
    out = float(std::min<double>(size, std::numeric_limits<float>::max())) * (negative ? -1 : 1);
    return true;
  }

  const char* at_;
  const char* const end_;
};

}  // namespace

py::tuple parse_joints(const py::list& texts, int joints) {
  const py::ssize_t people = texts.size();
  py::array_t<float> values({people, py::ssize_t(joints), py::ssize_t(3)});
  float* out = values.mutable_data();
  for (py::ssize_t person = 0; person < people; ++person, out += 3 * joints) {
    Py_buffer view;
    if (PyObject_GetBuffer(texts[person].ptr(), &view, PyBUF_SIMPLE)) throw py::error_already_set();
    const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&view, PyBuffer_Release);
    if (!JointText(static_cast<const char*>(view.buf), view.len).read(out, joints)) {
      return py::make_tuple(values, person);
    }
  }
  return py::make_tuple(values, -1);
}

}  // namespace geovis::bindings
