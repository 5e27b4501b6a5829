#include "stream/frame_check.h"

#include <algorithm>
#include <array>

#include "errors.h"
#include "stream/body.h"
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
  std::array<const Id*, rules::kMostInFrame> ids;
  auto end = ids.begin();
  for (const Id* id = seen.ids; id != seen.ids + seen.count; ++id) {
    if (id->text.empty() || id->text.size() > rules::kLongestId) {
      fail<InputError>("an id must be 1 to ", rules::kLongestId, " bytes long, but one ", kind,
                       "'s has ", id->text.size(), ".");
    }
    if (id->tracked()) *end++ = id;
  }
  std::sort(ids.begin(), end, [](auto a, auto b) { return a->text < b->text; });
  const auto twin =
      std::adjacent_find(ids.begin(), end, [](auto a, auto b) { return a->text == b->text; });
  if (twin != end) fail<InputError>(kind, " id ", **twin, " appears twice in one frame.");
}

// NaN passes, since it means "missing".
void check_range(const float* values, int count, const char* kind, const Id& id, const char* what) {
  int excessive = 0;
  for (int i = 0; i < count; ++i) excessive |= std::abs(values[i]) > rules::kLargestValue;
  if (excessive) {
    fail<InputError>(kind, " ", id, " has an infinite value, or one past 1e7, in its ", what,
                     ". Use NaN for what is missing.");
  }
}

void check_sightings(const Sightings& seen, const char* kind, const char* what, int needed_width) {
  check_ids(seen, kind);
  if (seen.appearance_width > rules::kWidestAppearance) {
    fail<InputError>("appearance may be ", rules::kWidestAppearance, " wide, but got ",
                     seen.appearance_width, ".");
  }
  if (seen.count && needed_width && seen.appearance_width != needed_width) {
    fail<InputError>("the model needs ", kind, " appearance of width ", needed_width, ", but got ",
                     seen.appearance_width, ".");
  }
  for (int i = 0; i < seen.count; ++i) {
    check_range(seen.row(i), seen.width, kind, seen.ids[i], what);
    if (seen.appearance) {
      check_range(seen.appearance_row(i), seen.appearance_width, kind, seen.ids[i], "appearance");
    }
  }
}

// Fractions of the picture would pass for something tiny in its corner.
bool in_corner(Point point) { return std::abs(point.x) <= 2 && std::abs(point.y) <= 2; }

bool looks_like_fractions(const float* row, int keypoints, int channels) {
  int fractions = 0;
  for (int k = 0; k < keypoints; ++k) {
    const Point point = read_keypoint(row + k * channels, channels);
    if (!point.visible()) continue;
    if (!in_corner(point)) return false;
    fractions += point.x != std::floor(point.x);
  }
  return fractions >= 3;
}

}  // namespace

void FrameCheck::operator()(const Frame& frame, double previous_time) const {
  const Sightings &people = frame.people, &objects = frame.objects;
  check_time(frame.time, previous_time);
  check_sightings(people, "person", "keypoints", person_appearance);
  check_sightings(objects, "object", "box", object_appearance);

  const auto refuse_fractions = [&](const char* kind, const Id& id) {
    if (in_corner(size)) return;
    fail<InputError>(kind, " ", id, " has coordinates between 0 and 1, but the picture is ", size.x,
                     "x", size.y, " pixels. Multiply them by its width and height.");
  };
  for (int i = 0; i < people.count; ++i) {
    if (looks_like_fractions(people.row(i), keypoints, people.width / keypoints)) {
      refuse_fractions("person", people.ids[i]);
    }
  }
  for (int i = 0; i < objects.count; ++i) {
    const float* box = objects.row(i);
    const Id& id = objects.ids[i];
    if (box[2] < box[0] || box[3] < box[1]) {
      fail<InputError>("object ", id, " needs a box x1, y1, x2, y2, but its second corner (",
                       box[2], ", ", box[3], ") lies before its first (", box[0], ", ", box[1],
                       "). Is it x, y, width, height?");
    }
    if (box[0] > 0 && box[1] > 0 && box[2] <= 1 && box[3] <= 1) refuse_fractions("object", id);
    if (std::find(zone_names.begin(), zone_names.end(), id.text) != zone_names.end()) {
      fail<InputError>("object id ", id, " is also the name of a zone. Rename one of them.");
    }
  }
}

}  // namespace geovis
