// The scene GCN+GRU's forward pass. python/geovis_edge/nn/scene.py is its definition.
#pragma once

#include "errors.h"
#include "models/layers.h"
#include "models/network.h"
#include "models/spec.h"
#include "ops/zone_graph.h"

namespace geovis {

template <class Device>
class SceneGcn {
 public:
  SceneGcn(Weights& w, const FeatureSpec& features, const DecodingSpec& decoding);

  int state_width() const { return person_head_.inputs; }

  void forward(Device device, const Inputs& in, const Outputs& out, Scratch& scratch) const {
    const Links links{in.links, 0, slots_};
    const int people = in.people.rows, joint_width = joint_count_ * joints_.outputs;
    const int node_width = joint_width + corners_.outputs;

    // Each block's memory stands beside the nodes, so that joining them copies nothing.
    const Matrix all = scratch.matrix(people, node_width + state_width());
    const Matrix nodes = all.slice_columns(0, node_width);
    const Matrix keypoints{in.people.keypoints, people * joint_count_, kKeypointFeatures,
                           kKeypointFeatures};
    const Matrix pairs{in.people.pairs, people * slots_, kPairFeatures, kPairFeatures};
    const Matrix joints = dense(device, joints_, keypoints, scratch, Activation::kNone);
    const Matrix zones = scratch.matrix(pairs.rows, corners_.outputs);
    const Matrix own = scratch.matrix(pairs.rows, corners_.outputs);
    linear_on_slots(device, corners_, in.links, pairs, zones, Activation::kRelu);
    pool_zones(device, joints.reshaped(people, joint_width), zones, links, nodes);

    int remembered = 0;
    for (const Block& block : blocks_) {
      const Matrix context = all.slice_columns(node_width, remembered);
      linear_on_slots(device, block.own_zone, in.links, zones, own, Activation::kNone);
      const Matrix recalled = dense(device, block.recall, context, scratch, Activation::kNone);
      zone_graph_conv(device, block.graph, own, recalled, links, nodes, zones, scratch);

      const int width = block.gru.outputs();
      const Matrix pooled =
          dense(device, block.pool, all.slice_columns(0, node_width + remembered), scratch);
      block.gru(device, pooled, in.tracks, nullptr, out.state.slice_columns(remembered, width),
                all.slice_columns(node_width + remembered, width), scratch);
      remembered += width;
    }

    const Matrix summary = all.slice_columns(node_width, remembered);
    linear(device, person_head_, summary, out.person_scores, Activation::kNone);
    linear(device, interaction_head_, summary, out.gates, Activation::kNone);
    linear(device, target_head_, zones, out.target_scores, Activation::kNone);
  }

 private:
  struct Block {
    ZoneGraph graph{};
    Linear own_zone{}, recall{}, pool{};  // the first block has nothing to recall
    Recurrence gru;
  };

  const int joint_count_, slots_;
  Linear joints_{}, corners_{}, person_head_{}, interaction_head_{}, target_head_{};
  std::vector<Block> blocks_;
};

template <class Device>
SceneGcn<Device>::SceneGcn(Weights& w, const FeatureSpec& features, const DecodingSpec& decoding)
    : joint_count_(features.joints), slots_(features.near_objects) {
  if (features.near_people || !features.zones_only)
    fail<ModelError>("a scene network reads only zones, but its card lists other neighbours.");
  joints_ = w.linear("joints", kKeypointFeatures);
  const int channels = joints_.outputs, zone_width = kCorners * channels;
  const int nodes = joint_count_ + kCorners;
  corners_ = w.linear("corners", kPairFeatures, zone_width);

  int remembered = 0;
  const auto next_name = [this] { return "blocks." + std::to_string(blocks_.size()); };
  do {
    const std::string name = next_name();
    Block& block = blocks_.emplace_back();
    block.graph = w.zone_graph(name + ".graph", nodes, channels);
    block.own_zone = w.linear(name + ".graph.own_zone", zone_width, zone_width);
    if (remembered) block.recall = w.linear(name + ".graph.recall", remembered, zone_width);
    block.pool = w.linear(name + ".pool", nodes * channels + remembered);
    block.gru = {w, name + ".gru", block.pool.outputs, decoding.offline};
    remembered += block.gru.outputs();
  } while (w.has(next_name() + ".pool.weight"));

  person_head_ =
      w.linear("person_head", remembered, (decoding.window + 1) * decoding.people.scored_classes());
  interaction_head_ = w.linear("interaction_head", remembered, 1);
  target_head_ = w.linear("target_head", zone_width, decoding.window);
}

}  // namespace geovis
