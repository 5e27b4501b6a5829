// Turns one entity's scores into segments: fixed-lag Viterbi, then the target.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "models/spec.h"
#include "stream/arena.h"
#include "stream/id.h"
#include "stream/kernels.h"

namespace geovis {

struct Identity {
  Id id;
  std::shared_ptr<const Id> first_id;  // if the person was first seen under another
};

struct Segment {
  bool is_person;
  Identity who;
  double start;
  std::optional<double> end;
  int label;
  std::optional<Id> target;
  float confidence;
};

struct News {
  std::vector<Segment> started, ended;
};

struct Guess {
  int label = -1, next_label = -1;
  float confidence = 0;
  const Id* target = nullptr;  // valid until the stream's next frame
};

// What the labellers of one kind of entity share.
struct Decoder {
  Decoder(const DecodingSpec& spec, bool is_person, int candidates, const Kernels& kernels);
  Decoder(const Decoder&) = delete;

  const Kernels& kernels;
  const bool is_person;
  const int window, lag, classes, blank, candidates;
  const float least_confidence;
  const std::vector<char> has_target;
  Transitions transitions;

  // If so, no search builds on the last one's totals.
  bool rescores_all() const { return window > lag; }
  size_t totals_size() const { return static_cast<size_t>(lag + 1) * transitions.width; }

 private:
  std::vector<float> from_, into_;
  std::vector<Transitions::Stay> stays_;
};

// A network's output for one row, with a vector's room after it.
struct RowScores {
  const float* labels;          // (window + 1, classes): this moment, earlier ones, the next label
  const float* targets;         // (candidates, window), against 0 for "none"
  const Id* const* candidates;  // null in an empty slot
  float* spare_totals;          // scratch
};

// Whose segments they are, and where they go.
struct Report {
  const Identity& who;
  News& news;
};

class Labeller {
 public:
  Labeller(const Decoder& decoder, SlotCutter& slot);

  void observe(int64_t step, double time, const RowScores& scores, Report report);
  // Makes final every moment that has waited its lag by `step`.
  void advance(int64_t step, Report report);
  // Later moments start a new segment, but know the last label.
  void finish(double end, Report report);
  Guess guess(bool with_next_label) const;
  // The time of the oldest moment that is not yet final.
  double open_since() const { return pending_ ? moments_[pending_ - 1].time : kInfinity; }
  // True if a moment that is not yet final may have a candidate of that step.
  bool waits_on(int64_t step) const { return pending_ && moments_[pending_ - 1].step <= step; }

 private:
  struct Moment {
    int64_t step;
    double time;
  };

  // Pending moments are counted back from the newest, as a row's scores are. This is the newest
  // one whose row scored that one.
  int judge_of(int back) const { return std::max(back - decoder_.window + 1, 0); }
  bool due(int64_t step) const;
  float probability(const float* scores, int back) const;
  float target_score(int back, const Id* target) const;
  const Id* best_target(int oldest, int newest) const;

  void commit_oldest(const float* scores, Report report);
  void end_segment(double end, Report report);
  Segment segment(const Identity& who, std::optional<double> end, float confidence) const;

  const Decoder& decoder_;
  Moment* const moments_;
  int* const path_;  // the best labels, as of the newest row
  // These two are for each judge.
  const Id** const targets_;
  float* const target_scores_;
  float* const scores_;
  float* const next_scores_;
  float* const totals_;
  int pending_ = 0, committed_label_ = -1;

  // The open segment, if it has moments.
  int segment_moments_ = 0, label_ = 0;
  double confidence_sum_ = 0, start_ = 0;
  std::optional<Id> target_;
};

}  // namespace geovis
