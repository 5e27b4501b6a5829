// The name of a person, an object or a zone.
#pragma once

#include <charconv>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

namespace geovis {

// Ids compare by their text, which is reduced to a key once: a step compares only integers.
struct Id {
  int64_t key = -1;     // the integer that the text spells, or else the text's hash
  bool integer = true;  // if so, `text` is not kept
  bool number = true;   // only says how to hand it back
  std::string text;

  void set(int64_t value) { key = value, integer = number = true; }
  void set(std::string_view given) {
    number = false;
    if (!integer && given == text) return;
    const char* const end = given.data() + given.size();
    const auto [stop, error] = std::from_chars(given.data(), end, key);
    integer =
        error == std::errc() && stop == end && (given == "0" || given[given[0] == '-'] != '0');
    // DeepStream's "untracked" is -1 without a sign.
    if (given == "18446744073709551615") return set(-1);
    if (integer) return;
    text = given;
    key = static_cast<int64_t>(std::hash<std::string_view>()(given));
  }

  bool tracked() const { return key != -1 || !integer; }
  std::string spelled() const { return integer ? std::to_string(key) : text; }
  bool operator==(const Id& other) const {
    return key == other.key && integer == other.integer && (integer || text == other.text);
  }
};

inline std::ostream& operator<<(std::ostream& out, const Id& id) {
  return id.number ? out << id.spelled() : out << '"' << id.spelled() << '"';
}

}  // namespace geovis
