// The best sequence of labels for a few moments, given the label before them.
#pragma once

#include "ops/device.h"

namespace geovis {

constexpr float kImpossible = -1e30f;

// Log scores of going from one label to the next. Rows are padded to `width`, in whole vectors.
struct Transitions {
  struct Stay {
    float exit_cost, step_cost;  // of the best way out and of staying, against the best transition
  };

  int classes, width;
  const float* from;  // (1 + classes, width); the first row is for no label before
  const float* into;  // (classes, width)
  const Stay* stays;
};

// Moments stand newest first. `scores` is (moments, classes), with a vector's room after it. They
// need no softmax, since a constant for each moment changes no path. `before` is a label, or -1.
//
// `totals` (moments, width) are scores with the best that can follow them. Past the first `changed`
// moments, they and `labels` must be as the last call left them: the search stops where it agrees.
template <Isa>
void best_path(const Transitions& transitions, const float* scores, int moments, int changed,
               int before, float* totals, int* labels);

// True if staying at `label` is sure to be best, which is quicker to see than to search for.
template <Isa>
bool stays(const Transitions& transitions, const float* scores, int moments, int label);

// The softmax of one moment's scores, at `label`.
template <Isa>
float probability(const float* scores, int classes, int label);

}  // namespace geovis
