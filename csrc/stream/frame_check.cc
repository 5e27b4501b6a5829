#include "stream/frame_check.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "errors.h"
#include "stream/rules.h"

namespace geovis {
namespace {

void check_time(double time, double previous) {
  if (!(std::abs(time) < rules::kLatestTime)) {
    fail<InputError>("time must be a finite number of seconds under 1e11, but got ", time,
                     std::isfinite(time) ? ". Is it in milliseconds?" : ".");
  }
  if (time <= previous) {
    fail<InputError>("time must rise, but ", time, " came after ", previous, ".");
  }
}

void check_ids(const Sightings& seen, const char* kind) {
  if (seen.count > rules::kMostInFrame) {
    fail<InputError>("a frame may hold ", rules::kMostInFrame, " ", kind, " ids, but got ",
                     seen.count, ".");
  }
  // Keys that differ in their last bits spare the search for a repeated one.
  uint64_t last_bits = 0, repeated = 0;
  for (const Id* id = seen.ids; id != seen.ids + seen.count; ++id) {
    if (!id->integer && (id->text.empty() || id->text.size() > rules::kLongestId)) {
      fail<InputError>("an id must be 1 to ", rules::kLongestId, " bytes long, but one ", kind,
                       "'s has ", id->text.size(), ".");
    }
    const uint64_t bit = uint64_t{id->tracked()} << (id->key & 63);
    repeated |= last_bits & bit;
    last_bits |= bit;
  }
  if (!repeated) return;
  std::array<const Id*, rules::kMostInFrame> ids;
  auto end = ids.begin();
  for (const Id* id = seen.ids; id != seen.ids + seen.count; ++id) {
    if (id->tracked() && repeated >> (id->key & 63) & 1) *end++ = id;
  }
  std::sort(ids.begin(), end, [](auto a, auto b) { return a->key < b->key; });
  const auto twin = std::adjacent_find(ids.begin(), end, [](auto a, auto b) { return *a == *b; });
  if (twin != end) fail<InputError>(kind, " id ", **twin, " appears twice in one frame.");
}

// `values` is (seen.count, width).
void check_range(const Kernels& kernels, const Sightings& seen, const float* values, size_t width,
                 int channels, const char* kind, const char* what) {
  if (!values || !kernels.out_of_range(values, seen.count * width, channels)) return;
  for (int i = 0; i < seen.count; ++i, values += width) {
    if (seen.empty_slot(i) || !kernels.out_of_range(values, width, channels)) continue;
    if (kernels.out_of_range(values, width, 1)) {
      fail<InputError>(kind, " ", seen.ids[i], " has an infinite value, or one past 1e7, in its ",
                       what, ". Use NaN for what is missing.");
    }
    float most = 0;
    for (size_t c = 2; c < width; c += 3) most = std::max(most, values[c]);
    fail<InputError>(kind, " ", seen.ids[i], " has a confidence of ", std::round(most * 10.) / 10,
                     ", but confidences run from 0 to 1. Divide them by their full scale (100 for"
                     " percentages, about 10 for RTMW). If the third value is z, leave it out.");
  }
}

void check_sightings(const Kernels& kernels, const Sightings& seen, int channels, const char* kind,
                     const char* what, int needed_width) {
  if (seen.count == 0) return;
  check_ids(seen, kind);
  if (seen.appearance_width > rules::kWidestAppearance) {
    fail<InputError>("appearance may be ", rules::kWidestAppearance, " wide, but got ",
                     seen.appearance_width, ".");
  }
  if (needed_width && seen.appearance_width != needed_width) {
    fail<InputError>("the model needs ", kind, " appearance of width ", needed_width, ", but got ",
                     seen.appearance_width, ".");
  }
  check_range(kernels, seen, seen.values, seen.width, channels, kind, what);
  check_range(kernels, seen, seen.appearance, seen.appearance_width, 1, kind, "appearance");
}

// Fractions of the picture would pass for something tiny in its corner.
bool in_corner(Point point) { return std::abs(point.x) <= 2 && std::abs(point.y) <= 2; }

bool looks_like_fractions(const float* row, int keypoints, int channels) {
  int fractions = 0;
  for (int k = 0; k < keypoints; ++k) {
    const Point point{row[k * channels], row[k * channels + 1]};
    if (!(point.squared() > 0) || (channels == 3 && !(row[3 * k + 2] >= rules::kLeastConfidence)))
      continue;
    if (!in_corner(point)) return false;
    fractions += point.x != std::floor(point.x);
  }
  return fractions >= 3;
}

}  // namespace

void FrameCheck::operator()(const Frame& frame, double previous_time) const {
  const Sightings &people = frame.people, &objects = frame.objects;
  check_time(frame.time, previous_time);
  const int channels = people.width / keypoints;
  check_sightings(*kernels, people, channels, "person", "keypoints", person_appearance);
  check_sightings(*kernels, objects, 1, "object", "box", object_appearance);

  const auto refuse_fractions = [&](const char* kind, const Id& id) {
    if (in_corner(size)) return;
    fail<InputError>(kind, " ", id, " has coordinates between 0 and 1, but the picture is ", size.x,
                     "x", size.y, " pixels. Multiply them by its width and height.");
  };
  for (int i = 0; i < people.count; ++i) {
    if (!people.empty_slot(i) && looks_like_fractions(people.row(i), keypoints, channels)) {
      refuse_fractions("person", people.ids[i]);
    }
  }
  for (int i = 0; i < objects.count; ++i) {
    if (objects.empty_slot(i)) continue;
    const float* box = objects.row(i);
    const Id& id = objects.ids[i];
    if (box[2] < box[0] || box[3] < box[1]) {
      fail<InputError>("object ", id, " needs a box x1, y1, x2, y2, but its second corner (",
                       box[2], ", ", box[3], ") lies before its first (", box[0], ", ", box[1],
                       "). Is it x, y, width, height?");
    }
    if (box[0] > 0 && box[1] > 0 && box[2] <= 1 && box[3] <= 1) refuse_fractions("object", id);
    if (std::find(zones.begin(), zones.end(), id) != zones.end()) {
      fail<InputError>("object id ", id, " is also the name of a zone. Rename one of them.");
    }
  }
}

}  // namespace geovis
