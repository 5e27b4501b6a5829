// The best sequence of labels for a few moments, given the label before them.
#pragma once

#include <vector>

namespace geovis {

// Rows of scores are padded to whole quads, which every CPU has vectors for.
constexpr int padded_classes(int classes) { return (classes + 3) / 4 * 4; }
constexpr float kImpossible = -1e30f;

class Viterbi {
 public:
  Viterbi() = default;
  // Log scores, by one step's label and then the next one's.
  explicit Viterbi(const std::vector<std::vector<float>>& transitions);

  // Moments stand newest first, as rows of padded classes, padded with kImpossible. `scores` need
  // no softmax, since a constant for each moment changes no path. `before` is a label, or -1.
  //
  // `totals` are scores with the best that can follow them. Past the first `changed` moments, they
  // and `labels` must be as the last call left them: the search stops where it comes to agree.
  void decode(const float* scores, int moments, int changed, int before, float* totals,
              int* labels) const;

  // True if staying at `label` is sure to be best, which is quicker to see than to search for.
  bool stays(const float* scores, int moments, int label) const;

 private:
  struct Stay {
    float exit_cost, step_cost;  // of the best way out and of staying, against the best transition
  };

  int classes_ = 0;
  std::vector<Stay> stays_;
  std::vector<float> from_, into_;  // (classes + 1, padded) and (padded, padded)
};

}  // namespace geovis
