// Turns one entity's scores into segments: fixed-lag Viterbi, then the target.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "stream/frame.h"
#include "stream/prefetch.h"
#include "stream/spec.h"

namespace geovis {

using SharedId = std::shared_ptr<const Id>;

struct Segment {
  bool is_person = false;
  SharedId id;
  double start = 0;
  std::optional<double> end;
  int label = 0;
  SharedId target;
  float confidence = 0;
};

struct News {
  std::vector<Segment> started, ended;
};

struct Guess {
  int label = -1, next_label = -1;
  float confidence = 0;
  const Id* target = nullptr;
};

// A network's output for one row.
struct RowScores {
  const float* labels;         // (window + 1, classes): this moment, earlier ones, the next label
  const float* targets;        // (candidates, window), against 0 for "none"
  const SharedId* candidates;  // null in an empty slot
};

class Labeller {
 public:
  Labeller(const DecodingSpec& spec, bool is_person, SharedId id, int candidates);

  void observe(int64_t step, double time, const RowScores& scores, News& news);
  // Makes final every moment that has waited its lag by `step`.
  void advance(int64_t step, News& news);
  void finish(double end, News& news);
  Guess guess() const;
  GEOVIS_INLINE void prefetch() const {
    prefetch_all(moments_, scores_, path_, target_scores_, targets_);
  }

 private:
  struct Moment {
    int64_t step = 0;
    double time = 0;
  };

  // Pending moments are counted back from the newest, as a row's scores are.
  const float* scores_of(int back) const { return &scores_[back * width_]; }
  // The newest moment whose row scored this one.
  int judge_of(int back) const { return std::max(back - spec_.window + 1, 0); }
  float probability(int back) const;
  float target_score(int back, const Id* target) const;
  const SharedId* best_target(int oldest, int newest) const;

  void commit_oldest(News& news);
  void end_segment(double end, News& news);

  const DecodingSpec& spec_;
  const LabelSpec& labels_;
  const int candidates_, width_;

  std::vector<Moment> moments_;
  std::vector<float> scores_;
  std::vector<int> path_;  // the best labels, as of the newest row
  // These two are for each judge.
  std::vector<float> target_scores_;
  std::vector<SharedId> targets_;
  std::vector<float> totals_;
  int pending_ = 0, committed_label_ = -1, next_label_ = -1;

  Segment segment_;
  int segment_moments_ = 0;  // 0 while no segment is open
  double confidence_sum_ = 0;
};

}  // namespace geovis
