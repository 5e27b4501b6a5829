// GeoVis-GNN's forward pass. python/geovis_edge/nn/geovis.py is its definition.
#pragma once

#include <algorithm>

#include "errors.h"
#include "models/layers.h"
#include "models/network.h"
#include "models/spec.h"
#include "ops/channel_fusion.h"
#include "ops/entity_attention.h"
#include "ops/join_pairs.h"
#include "ops/keypoint_attention.h"
#include "ops/neighbour_max.h"

namespace geovis {

template <class Device>
class GeoVis {
 public:
  GeoVis(Weights& w, const FeatureSpec& features, const DecodingSpec& decoding);

  int state_width() const { return frame_gru_.outputs() + segment_gru_.outputs(); }

  void forward(Device device, const Inputs& in, const Outputs& out, Scratch& scratch) const {
    const Links links{in.links, features_.near_people, features_.neighbours()};
    const int people = in.people.rows, objects = in.objects.rows;
    const auto of_people = [&](Matrix rows) { return rows.slice_rows(0, people); };
    const auto of_objects = [&](Matrix rows) { return rows.slice_rows(people, objects); };

    // Each block writes beside the last, so that joining two of them copies nothing.
    const int frame_width = frame_gru_.outputs(), context_width = context_.outputs();
    const int message_width = context_.people.inputs - frame_width;
    const int summary_width = frame_width + context_width + segment_gru_.outputs();
    const Matrix all = scratch.matrix(people + objects, message_width + summary_width);
    const Matrix graph = all.slice_columns(0, message_width + frame_width);
    const Matrix summary = all.slice_columns(message_width, summary_width);
    const Matrix frames = summary.slice_columns(0, frame_width);
    const Matrix context = summary.slice_columns(frame_width, context_width);
    const Matrix segments =
        summary.slice_columns(frame_width + context_width, segment_gru_.outputs());

    const Matrix pairs = embed_pairs(device, in, scratch);
    const Matrix entities = fuse(device, geometry(device, in, links, scratch),
                                 appearance(device, in, pairs, links, scratch), links, scratch);
    frame_gru_(device, entities, in.tracks, nullptr, out.state, frames, scratch);

    entity_attention(device, entity_graph_, frames, pairs, links, graph, scratch);
    context_(device, of_people(graph), of_objects(graph), context);

    // Segments serve only labels, and objects' may not be wanted. The gate is shut on most steps,
    // which spares the segment GRU's weights.
    const int labelled_objects = out.object_scores.rows;
    const Matrix labelled = context.slice_rows(0, people + labelled_objects);
    linear(device, gate_, labelled, out.gates, Activation::kNone);
    segment_gru_(device, labelled, in.tracks, out.gates.data,
                 out.state.slice_columns(frame_width, segments.columns), segments, scratch);

    linear(device, person_head_, of_people(summary), out.person_scores, Activation::kNone);
    linear(device, object_head_, summary.slice_rows(people, labelled_objects), out.object_scores,
           Activation::kNone);
    const Matrix ends = scratch.matrix(people + objects, pairs.columns);
    const Matrix joined = scratch.matrix(out.target_scores.rows, pairs.columns);
    target_ends_(device, of_people(context), of_objects(context), ends, Activation::kNone);
    join_pairs(device, ends, pairs, links, joined);
    linear(device, target_score_, joined, out.target_scores, Activation::kNone);
  }

 private:
  static Matrix view(float* values, int rows, int columns) {
    return {values, rows, columns, columns};
  }

  Matrix embed_pairs(Device device, const Inputs& in, Scratch& scratch) const {
    const int slots = features_.neighbours();
    const Matrix people = view(in.people.pairs, in.people.rows * slots, kPairFeatures);
    const Matrix objects = view(in.objects.pairs, in.objects.rows * slots, kPairFeatures);
    const Matrix embedded = scratch.matrix(people.rows + objects.rows, pairs_.outputs());
    linear_on_slots(device, pairs_.people, in.links, people, embedded, Activation::kRelu);
    linear_on_slots(device, pairs_.objects, in.links + people.rows, objects,
                    embedded.slice_rows(people.rows, objects.rows), Activation::kRelu);
    return embedded;
  }

  Matrix geometry(Device device, const Inputs& in, Links links, Scratch& scratch) const {
    const int people = in.people.rows, objects = in.objects.rows, joints = features_.joints;
    const Matrix attended = scratch.matrix(people * joints + objects * 2, 2 * kKeypointFeatures);
    keypoint_attention(
        device, keypoint_attention_, view(in.people.keypoints, people, joints * kKeypointFeatures),
        view(in.objects.keypoints, objects, 2 * kKeypointFeatures), links, attended, scratch);
    const Matrix keypoints =
        dense(device, convolution_, dense(device, theta_, attended, scratch), scratch);
    const Matrix embedded = scratch.matrix(people + objects, geometry_.outputs());
    geometry_(device, view(keypoints.data, people, joints * keypoints.columns),
              view(keypoints.row(people * joints), objects, 2 * keypoints.columns), embedded);
    return embedded;
  }

  // The second row of channel fusion: pooled pairs, with appearance beside them if there is any.
  Matrix appearance(Device device, const Inputs& in, Matrix pairs, Links links,
                    Scratch& scratch) const {
    const int people = in.people.rows, objects = in.objects.rows;
    const Matrix both = scratch.matrix(
        people + objects, std::max(second_row_.people.inputs, second_row_.objects.inputs));
    neighbour_max(device, pairs, links, both);
    const auto embed = [&](const Linear& layer, const Inputs::Kind& kind, int first_row) {
      const Matrix rows = both.slice_rows(first_row, kind.rows);
      if (layer.inputs) {
        linear(device, layer, view(kind.appearance, kind.rows, layer.inputs),
               rows.slice_columns(2 * pairs.columns, layer.outputs), Activation::kRelu);
      }
      return rows;
    };
    const Matrix embedded = scratch.matrix(people + objects, second_row_.outputs());
    second_row_(device, embed(person_appearance_, in.people, 0),
                embed(object_appearance_, in.objects, people), embedded);
    return embedded;
  }

  Matrix fuse(Device device, Matrix geometry, Matrix appearance, Links links,
              Scratch& scratch) const {
    const Matrix scaled = scratch.matrix(geometry.rows, 2 * geometry.columns);
    channel_fusion(device, channel_fusion_, geometry, appearance, links, scaled, scratch);
    return dense(device, join_, scaled, scratch);
  }

  const FeatureSpec features_;
  KeypointAttention keypoint_attention_{};
  ChannelFusion channel_fusion_{};
  EntityAttention entity_graph_{};
  Linear theta_{}, convolution_{}, person_appearance_{}, object_appearance_{}, join_{}, gate_{};
  Linear person_head_{}, object_head_{}, target_score_{};
  ByKind pairs_, geometry_, second_row_, context_, target_ends_;
  Recurrence frame_gru_, segment_gru_;
};

template <class Device>
GeoVis<Device>::GeoVis(Weights& w, const FeatureSpec& features, const DecodingSpec& decoding)
    : features_(features) {
  constexpr int kAny = Weights::kAny;
  if (features.zones_only) fail<ModelError>("GeoVis-GNN needs a row for each neighbour.");

  keypoint_attention_ = {w.copy("geometry.attention.receiver", {kKeypointFeatures}),
                         w.copy("geometry.attention.sender", {kKeypointFeatures}),
                         features.absolute};
  theta_ = w.linear("geometry.theta", 2 * kKeypointFeatures);
  convolution_ = w.linear("geometry.convolution", theta_.outputs);
  geometry_ = {w, "geometry.embed", features.joints * convolution_.outputs,
               2 * convolution_.outputs};
  pairs_ = {w, "pairs", kPairFeatures, kPairFeatures};
  const int row_width = geometry_.outputs(), pair_width = pairs_.outputs();

  if (features.person_appearance)
    person_appearance_ = w.linear("appearance.people", features.person_appearance);
  if (features.object_inputs())
    object_appearance_ = w.linear("appearance.objects", features.object_inputs());
  second_row_ = {w, "appearance.embed", 2 * pair_width + person_appearance_.outputs,
                 2 * pair_width + object_appearance_.outputs, row_width};

  const int squeezed = w.tensor("fusion.squeeze.weight", {kAny, 4}).shape[0];
  channel_fusion_ = {
      w.copy("fusion.squeeze.weight", {squeezed, 4}), w.copy("fusion.squeeze.bias", {squeezed}),
      w.copy("fusion.excite.weight", {2, squeezed}), w.copy("fusion.excite.bias", {2}), squeezed};
  join_ = w.linear("join", 2 * row_width);

  frame_gru_ = {w, "frame_gru", join_.outputs, decoding.offline};
  const int frame_width = frame_gru_.outputs(), graph_width = 3 * frame_width + 2 * pair_width;
  entity_graph_ = {w.copy("entity_graph.pool", {frame_width}),
                   w.copy("entity_graph.pool_bias", {1}),
                   w.copy("entity_graph.pair_score", {pair_width})};
  context_ = {w, "context", graph_width, graph_width};
  gate_ = w.linear("gate.score", context_.outputs(), 1);
  segment_gru_ = {w, "segment_gru", context_.outputs(), decoding.offline};

  const int summary = frame_width + context_.outputs() + segment_gru_.outputs();
  const int scored = decoding.window + 1;
  person_head_ = w.linear("person_head", summary, scored * decoding.people.scored_classes());
  object_head_ = w.linear("object_head", summary, scored * decoding.objects.scored_classes());
  target_ends_ = {w, "target_head.ends", context_.outputs(), context_.outputs(), pair_width};
  target_score_ = w.linear("target_head.score", pair_width, decoding.window);
}

}  // namespace geovis
