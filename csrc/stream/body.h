// Turns a pose estimator's keypoints into a model's joints, and measures the body.
#pragma once

#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "stream/point.h"

namespace geovis {

// `channels` is 2, or 3 with a confidence.
Point read_keypoint(const float* keypoint, int channels);

struct Body {
  using Mix = std::vector<std::pair<int, float>>;  // a weighted sum of keypoints

  // The ways to find each point, best first: the model's joints, then ends of measuring bones.
  using Ways = std::vector<std::vector<Mix>>;
  using Bones = std::vector<std::tuple<int, int, float>>;

  Body(int keypoints, const Ways& ways, Bones bones, std::vector<int> anchors,
       std::array<int, 3> probes);

  int keypoints, points;
  Bones bones;                  // two points, and the usual length in torsos
  std::vector<int> anchors;     // joints whose mean is the body's origin
  std::array<int, 3> probes{};  // two hands and the head

  void locate(const float* row, int width, Point* located) const;
  // NaN if no measuring bone is visible.
  float torso_length(const Point* located) const;

 private:
  // The ways as one list, since they are walked for every person in every frame.
  struct Term {
    int keypoint;
    float weight;
    bool ends_mix;
  };
  std::vector<Term> terms_;
  std::vector<int> ends_;  // of each point's terms
};

}  // namespace geovis
