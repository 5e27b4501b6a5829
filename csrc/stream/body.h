// Turns a pose estimator's keypoints into a model's joints, and measures the body.
#pragma once

#include <array>
#include <tuple>
#include <utility>
#include <vector>

#include "stream/kernels.h"

namespace geovis {

struct Body {
  using Mix = std::vector<std::pair<int, float>>;  // a weighted sum of keypoints
  // The ways to find each point, best first: the model's joints, then ends of measuring bones.
  using Ways = std::vector<std::vector<Mix>>;
  using Bones = std::vector<std::tuple<int, int, float>>;  // two points; the usual length in torsos
  using Twins = std::vector<std::tuple<int, int, bool>>;   // left, right; whether on the trunk
  using Spines = std::vector<std::pair<int, int>>;         // top and bottom, best first

  Body(int keypoints, int joints, const Ways& ways, Bones bones, const std::vector<int>& anchors,
       std::array<int, 3> probes, Twins twins, Spines spines);

  int keypoints, points;
  JointRoles roles;
  Bones bones;
  Twins twins;
  Spines spines;

  // `marked` is one person's part of what `mark_missing` wrote. False if no joint is visible.
  bool locate(Pose marked, int channels, Pose located) const;
  // These two are NaN if the bones that they need are not visible.
  float torso_length(Pose located) const;
  Point upwards(Pose located) const;

 private:
  // Most points are just a keypoint, and are copied without a branch. The rest walk their ways.
  struct Copy {
    int point, keypoint;
  };
  struct Term {
    int keypoint;
    float weight;
    bool ends_mix;
  };
  struct Derived {
    int point, end_of_terms;
  };
  std::vector<Copy> copies_;
  std::vector<Term> terms_;
  std::vector<Derived> derived_;
};

}  // namespace geovis
