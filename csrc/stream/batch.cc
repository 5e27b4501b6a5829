#include "stream/batch.h"

#include <algorithm>

namespace geovis {
namespace {

template <class Visit>
void each_buffer(Rows& rows, Visit visit) {
  visit(rows.keypoints), visit(rows.pairs), visit(rows.appearance);
  visit(rows.links), visit(rows.candidates), visit(rows.sources);
}

void shift_links(const Buffer<int32_t>& links, const FeatureSpec& spec, int people_by,
                 int objects_by, int32_t* out) {
  const int slots = spec.neighbours(), near_people = spec.near_people;
  for (const int32_t* row = links.begin(); row != links.end(); row += slots) {
    for (int s = 0; s < slots; ++s)
      *out++ = row[s] + (row[s] < 0 ? 0 : s < near_people ? people_by : objects_by);
  }
}

}  // namespace

Inputs Batch::lay_out(const FeatureSpec& spec) {
  // Zones without rows have nothing to link to, so there a link only marks a filled slot.
  const int32_t* links = people.links.begin();
  if (objects.size()) {
    links = links_.reset(people.links.size() + objects.links.size());
    shift_links(people.links, spec, 0, people.size(), links_.begin());
    shift_links(objects.links, spec, 0, people.size(), links_.begin() + people.links.size());
  }

  // At first, `places` holds each row's column.
  int32_t *const places = places_.reset(size()), *const lengths = lengths_.reset(size());
  Track** const columns = columns_.reset(0, size());
  int width = 0, steps = 0, row = 0;
  for (const Rows* rows : {&people, &objects}) {
    for (const Rows::Source& source : rows->sources) {
      int& column = source.track->column;
      if (column < 0) columns[width] = source.track, lengths[width] = 0, column = width++;
      steps = std::max(steps, ++lengths[places[row++] = column]);
    }
  }
  columns_.add(width);
  for (int column = 0; column < width; ++column) columns[column]->column = -1, lengths[column] = 0;
  int32_t* const tracks = tracks_.reset(static_cast<size_t>(steps) * width);
  std::fill(tracks_.begin(), tracks_.end(), -1);
  for (row = 0; row < size(); ++row) {
    places[row] += lengths[places[row]]++ * width;
    tracks[places[row]] = row;
  }

  const auto view = [](Rows& rows) {
    return Inputs::Kind{rows.size(), rows.keypoints.begin(), rows.pairs.begin(),
                        rows.appearance.begin()};
  };
  return {view(people),           view(objects), links,
          {steps, width, tracks}, places,        people.keypoints.memory()};
}

void Batch::clear() {
  for (Rows* rows : {&people, &objects}) each_buffer(*rows, [](auto& values) { values.clear(); });
  labels_objects = false;
}

void Batch::drop_before(int64_t step, const FeatureSpec& spec) {
  const auto drop_early = [step](Rows& rows) {
    const size_t total = rows.size();
    const int early = static_cast<int>(std::count_if(
        rows.sources.begin(), rows.sources.end(), [step](auto& row) { return row.step < step; }));
    if (early)
      each_buffer(rows, [&](auto& values) { values.drop_first(values.size() / total * early); });
    return early;
  };
  const int early_people = drop_early(people), early_objects = drop_early(objects);
  for (Rows* rows : {&people, &objects})
    shift_links(rows->links, spec, -early_people, -early_objects, rows->links.begin());
}

}  // namespace geovis
