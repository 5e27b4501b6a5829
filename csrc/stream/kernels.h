// A stream's vector code, as compiled for one instruction set.
#pragma once

#include "stream/features.h"
#include "stream/keypoints.h"
#include "stream/viterbi.h"

namespace geovis {

struct Kernels {
  // The CPU's widest, unless GEOVIS_ISA names a lesser set.
  static const Kernels& chosen();

  int lanes;
  decltype(&geovis::out_of_range<Isa::kBaseline>) out_of_range;
  decltype(&geovis::mark_missing<Isa::kBaseline>) mark_missing;
  decltype(&geovis::compare_poses<Isa::kBaseline>) compare_poses;
  decltype(&geovis::step_people<Isa::kBaseline>) step_people;
  decltype(&geovis::step_objects<Isa::kBaseline>) step_objects;
  decltype(&geovis::find_neighbours<Isa::kBaseline>) find_neighbours;
  decltype(&geovis::write_joint_features<Isa::kBaseline>) write_joint_features;
  decltype(&geovis::write_corner_features<Isa::kBaseline>) write_corner_features;
  decltype(&geovis::write_pair_features<Isa::kBaseline>) write_pair_features;
  decltype(&geovis::stays<Isa::kBaseline>) stays;
  decltype(&geovis::best_path<Isa::kBaseline>) best_path;
  decltype(&geovis::probability<Isa::kBaseline>) probability;
};

}  // namespace geovis
