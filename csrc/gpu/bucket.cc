#include "gpu/bucket.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "models/graph_tensors.h"

namespace geovis::gpu {
namespace {

constexpr int kAlignment = 64;  // floats: TensorRT wants 256 bytes

// To three significant bits.
int round_up(int count) {
  int unit = 1;
  while (count > 8 * unit) unit *= 2;
  return static_cast<int>(divide_up(std::max(count, 1), unit) * unit);
}

// In the order of the layout.
std::array<float*, kSources - 1> values_of(const Inputs& in) {
  return {in.people.keypoints, in.objects.keypoints, in.people.pairs,
          in.objects.pairs,    in.people.appearance, in.objects.appearance};
}

}  // namespace

Bucket Bucket::around(const Inputs& in, const FeatureSpec& features) {
  return {round_up(in.people.rows), features.zones_only ? 0 : round_up(in.objects.rows),
          round_up(in.tracks.steps), round_up(in.tracks.count)};
}

PaddedStep::PaddedStep(Bucket bucket, const FeatureSpec& features, const Outputs& widths,
                       float* memory)
    : memory(memory), end(0) {
  const auto place = [&](auto*& pointer, int64_t count) {
    using Pointer = std::remove_reference_t<decltype(pointer)>;
    pointer = memory ? reinterpret_cast<Pointer>(memory + end) : nullptr;
    end += divide_up(count * sizeof *pointer / sizeof(float), kAlignment) * kAlignment;
  };
  inputs.people.rows = bucket.people;
  inputs.objects.rows = bucket.objects;
  inputs.tracks = {bucket.steps, bucket.tracks, nullptr};
  each_input(inputs, features, [&](const char*, auto*& values, const Shape& shape) {
    place(values, std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()));
  });
  place(routes, bucket.tracks);
  place(sources, kSources);
  inputs_end = end;

  const auto matrix = [&](Matrix like, int rows) {
    place(like.data, int64_t{rows} * like.columns);
    return like.reshaped(rows, like.columns);
  };
  outputs.person_scores = matrix(widths.person_scores, bucket.people);
  outputs.object_scores = matrix(widths.object_scores, bucket.objects);
  outputs.target_scores = matrix(widths.target_scores, bucket.people * features.near_objects);
  outputs.gates = matrix(widths.gates, bucket.people + bucket.objects);
  scores_end = end;
  outputs.state = matrix(widths.state, bucket.tracks);
}

void PaddedStep::fill(const Inputs& real, const FeatureSpec& features) {
  const int slots = features.neighbours();
  const int64_t counts[] = {real.people.rows, real.objects.rows};
  const int widths[] = {features.joints * kKeypointFeatures,
                        2 * kKeypointFeatures,
                        slots * kPairFeatures,
                        slots * kPairFeatures,
                        features.person_appearance,
                        features.object_inputs()};
  for (int tensor = 0; tensor < kSources - 1; ++tensor) {
    Source& source =
        sources[tensor] = {values_of(real)[tensor], counts[tensor % 2] * widths[tensor]};
    if (real.memory == pinned_resource()) continue;
    std::copy_n(source.values, source.count, values_of(inputs)[tensor]);
    source.values = values_of(inputs)[tensor];
  }
  const float* indices = reinterpret_cast<const float*>(inputs.links);
  sources[kSources - 1] = {indices, memory + inputs_end - indices};

  const int people = real.people.rows, shift = inputs.people.rows - people;
  const auto moved = [=](int32_t row) { return row < people ? row : row + shift; };
  int32_t* const links = const_cast<int32_t*>(inputs.links);
  int32_t* const tracks = const_cast<int32_t*>(inputs.tracks.data);
  int32_t* const places = const_cast<int32_t*>(inputs.places);
  const int64_t padded_rows = inputs.people.rows + inputs.objects.rows;
  std::fill_n(links, padded_rows * slots, -1);
  std::fill_n(tracks, int64_t{inputs.tracks.steps} * inputs.tracks.count, -1);
  std::fill_n(places, padded_rows, 0);
  for (int r = 0; r < people + real.objects.rows; ++r) {
    const int32_t* from = real.links + int64_t{r} * slots;
    std::transform(from, from + slots, links + int64_t{moved(r)} * slots, moved);
    const int step = real.places[r] / real.tracks.count, track = real.places[r] % real.tracks.count;
    places[moved(r)] = step * inputs.tracks.count + track;
    tracks[places[moved(r)]] = moved(r);
  }
}

Upload PaddedStep::upload_to(const PaddedStep& device) const {
  Upload upload{sources, device.memory, {}, routes, device.outputs.state};
  int64_t* start = upload.starts;
  for (const float* values : values_of(inputs)) *start++ = values - memory;
  *start++ = reinterpret_cast<const float*>(inputs.links) - memory;
  *start = inputs_end;
  return upload;
}

Download PaddedStep::download_from(const PaddedStep& device, Matrix state) const {
  return {device.memory + inputs_end, memory + inputs_end, scores_end - inputs_end, device.routes,
          state};
}

void PaddedStep::read(const Outputs& real) const {
  const auto copy = [](const float* from, Matrix to) {
    std::copy_n(from, int64_t{to.rows} * to.columns, to.data);
  };
  copy(outputs.person_scores.data, real.person_scores);
  copy(outputs.object_scores.data, real.object_scores);
  copy(outputs.target_scores.data, real.target_scores);
  const int people = real.person_scores.rows;
  copy(outputs.gates.data, real.gates.slice_rows(0, people));
  copy(outputs.gates.row(inputs.people.rows),
       real.gates.slice_rows(people, real.gates.rows - people));
}

}  // namespace geovis::gpu
