#include "stream/batch.h"

#include <algorithm>

namespace geovis {
namespace {

void drop_first(Rows& rows, int count) {
  if (count == 0) return;
  const size_t total = rows.size();
  const auto drop = [&](auto& values) {
    values.erase(values.begin(), values.begin() + values.size() / total * count);
  };
  drop(rows.keypoints);
  drop(rows.pairs);
  drop(rows.appearance);
  drop(rows.links);
  drop(rows.candidates);
  drop(rows.sources);
}

void shift_links(const std::vector<int32_t>& links, const FeatureSpec& spec, int people_by,
                 int objects_by, int32_t* out) {
  for (size_t first = 0; first < links.size(); first += spec.neighbours()) {
    for (int slot = 0; slot < spec.neighbours(); ++slot) {
      const int32_t link = links[first + slot];
      *out++ = link < 0 ? -1 : link + (slot < spec.near_people ? people_by : objects_by);
    }
  }
}

}  // namespace

Inputs Batch::lay_out(const FeatureSpec& spec) {
  links_.resize(people.links.size() + objects.links.size());
  // Zones without rows have nothing to link to, so there a link only marks a filled slot.
  const int first_object = spec.zones_only ? 0 : people.size();
  shift_links(people.links, spec, 0, first_object, links_.data());
  shift_links(objects.links, spec, 0, first_object, links_.data() + people.links.size());

  columns_.clear();
  lengths_.clear();
  int steps = 0;
  for (const Rows* rows : {&people, &objects}) {
    for (const Rows::Source& source : rows->sources) {
      Track& track = *source.track;
      if (track.column < 0) {
        track.column = static_cast<int>(columns_.size());
        columns_.push_back(&track);
        lengths_.push_back(0);
      }
      steps = std::max(steps, ++lengths_[track.column]);
    }
  }
  const int width = static_cast<int>(columns_.size());
  tracks_.assign(static_cast<size_t>(steps) * width, -1);
  places_.clear();
  std::fill(lengths_.begin(), lengths_.end(), 0);
  for (const Rows* rows : {&people, &objects}) {
    for (const Rows::Source& source : rows->sources) {
      const int column = source.track->column, place = lengths_[column]++ * width + column;
      tracks_[place] = static_cast<int32_t>(places_.size());
      places_.push_back(place);
    }
  }
  for (Track* track : columns_) track->column = -1;

  const auto view = [](Rows& rows) {
    return Inputs::Kind{rows.size(), rows.keypoints.data(), rows.pairs.data(),
                        rows.appearance.data()};
  };
  return {view(people),   view(objects),
          links_.data(),  {steps, width, tracks_.data()},
          places_.data(), people.keypoints.get_allocator().resource()};
}

void Batch::clear() {
  drop_first(people, people.size());
  drop_first(objects, objects.size());
}

void Batch::drop_before(int64_t step, const FeatureSpec& spec) {
  const auto count_early = [step](const Rows& rows) {
    return static_cast<int>(std::count_if(rows.sources.begin(), rows.sources.end(),
                                          [step](const auto& row) { return row.step < step; }));
  };
  const int early_people = count_early(people), early_objects = count_early(objects);
  drop_first(people, early_people);
  drop_first(objects, early_objects);
  for (Rows* rows : {&people, &objects}) {
    shift_links(rows->links, spec, -early_people, -early_objects, rows->links.data());
  }
}

}  // namespace geovis
