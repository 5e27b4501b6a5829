#include "stream/labeller.h"

#include <algorithm>

#include "ops/simd.h"

namespace geovis {
namespace {

constexpr int kTargetVotes = 8;      // moments that vote on a target
constexpr float kTargetLoyalty = 8;  // summed score by which a new target must beat the old
constexpr float kOutOfReach = -20;   // the score of a target that is no longer a neighbour

int best_other(const float* scores, int count, int except) {
  int best = except;
  float peak = kImpossible;
  for (int c = 0; c < count; ++c) {
    const float score = c == except ? kImpossible : scores[c];
    best = score > peak ? c : best;
    peak = larger(score, peak);
  }
  return best;
}

// Moves rows [first, end) of `width` values one place back.
template <class T>
void age(std::vector<T>& rows, int first, int end, int width) {
  if (first >= end) return;
  const auto at = [&](int row) { return rows.begin() + row * width; };
  std::move_backward(at(first), at(end), at(end + 1));
}

}  // namespace

Labeller::Labeller(const DecodingSpec& spec, bool is_person, SharedId id, int candidates)
    : spec_(spec),
      labels_(is_person ? spec.people : spec.objects),
      candidates_(candidates),
      width_(padded_classes(labels_.classes)),
      moments_(spec.lag + 1),
      scores_(moments_.size() * width_, kImpossible),
      path_(moments_.size()),
      target_scores_((judge_of(spec.lag) + 1) * candidates * spec.window),
      targets_((judge_of(spec.lag) + 1) * candidates),
      totals_(scores_.size()) {
  segment_.is_person = is_person;
  segment_.id = std::move(id);
}

void Labeller::observe(int64_t step, double time, const RowScores& scores, News& news) {
  // What fell due while the entity was away stands as it was judged then.
  advance(step - 1, news);
  const int window = spec_.window, classes = labels_.classes;
  const bool rescores_all = window > spec_.lag;
  age(moments_, 0, pending_, 1);
  if (!rescores_all) {
    age(scores_, window - 1, pending_, width_);
    age(totals_, window - 1, pending_, width_);
    age(path_, window - 1, pending_, 1);
    age(target_scores_, 0, judge_of(pending_), candidates_ * window);
    age(targets_, 0, judge_of(pending_), candidates_);
  }
  moments_[0] = {step, time};
  const int changed = std::min(window, ++pending_);
  float* const kept = scores_.data();
  if (classes == width_) {
    copy(scores.labels, kept, changed * classes);
  } else {
    for (int back = 0; back < changed; ++back)
      copy(scores.labels + back * classes, kept + back * width_, classes);
  }
  copy(scores.targets, target_scores_.data(), candidates_ * window);
  std::copy_n(scores.candidates, candidates_, targets_.begin());

  const Viterbi& viterbi = labels_.viterbi;
  if (rescores_all && committed_label_ >= 0 && viterbi.stays(kept, pending_, committed_label_)) {
    std::fill(path_.begin(), path_.end(), committed_label_);
  } else {
    viterbi.decode(kept, pending_, changed, committed_label_, totals_.data(), path_.data());
  }
  next_label_ = best_other(scores.labels + window * classes, classes, path_[0]);
  advance(step, news);
}

void Labeller::advance(int64_t step, News& news) {
  // The newest moment waits for a successor: the track may end where it begins.
  while (pending_ > 1 && moments_[pending_ - 1].step + spec_.lag <= step) commit_oldest(news);
}

void Labeller::finish(double end, News& news) {
  while (pending_ > 0 && moments_[pending_ - 1].time < end) commit_oldest(news);
  end_segment(end, news);
}

Guess Labeller::guess() const {
  if (pending_ == 0) return {};
  const SharedId* target = best_target(0, 0);
  return {path_[0], next_label_, probability(0), target ? target->get() : nullptr};
}

float Labeller::probability(int back) const {
  const float* scores = scores_of(back);
  const float own = scores[path_[back]];
  Vector odds{};
  for (int c = 0; c < width_; c += kLanes) odds += exp(load(scores + c) - own);
  return smaller(1 / sum(odds), 1.f);
}

float Labeller::target_score(int back, const Id* target) const {
  if (!target) return 0;
  const int judge = judge_of(back);
  for (int c = judge * candidates_; c < (judge + 1) * candidates_; ++c) {
    if (targets_[c].get() == target) return target_scores_[c * spec_.window + back - judge];
  }
  return kOutOfReach;
}

// The candidate of moment `oldest` that the moments from it to `newest` favour, or null for "none".
const SharedId* Labeller::best_target(int oldest, int newest) const {
  if (candidates_ == 0 || !labels_.has_target[path_[oldest]]) return nullptr;
  const int judge = judge_of(oldest);
  const SharedId* best = nullptr;
  float best_votes = 0;
  for (int c = judge * candidates_; c < (judge + 1) * candidates_; ++c) {
    if (!targets_[c]) continue;
    float votes = 0;
    for (int back = oldest; back >= newest; --back) {
      votes += judge == 0 ? target_scores_[c * spec_.window + back]
                          : target_score(back, targets_[c].get());
    }
    if (votes > best_votes) best = &targets_[c], best_votes = votes;
  }
  return best;
}

void Labeller::commit_oldest(News& news) {
  const int oldest = --pending_, label = path_[oldest];
  const Moment& moment = moments_[oldest];
  const float confidence = probability(oldest);
  committed_label_ = label;
  bool continues = segment_moments_ > 0 && label == segment_.label;
  // The newest moment of the label's run that has a say. Most moments need no other's.
  int newest = oldest;
  if (candidates_ || !continues) {
    while (newest > std::max(oldest + 1 - kTargetVotes, 0) && path_[newest - 1] == label) --newest;
  }
  const SharedId* favourite = best_target(oldest, newest);
  const Id* target = favourite ? favourite->get() : nullptr;

  if (continues && target != segment_.target.get()) {
    const auto lead = [&](int back) {
      return target_score(back, target) - target_score(back, segment_.target.get());
    };
    float total_lead = 0;
    for (int back = oldest; back >= newest; --back) total_lead += lead(back);
    continues = lead(oldest) <= 0 || total_lead <= kTargetLoyalty;
  }

  if (!continues) {
    end_segment(moment.time, news);
    // Doubt only delays the start of a segment, so that it never cuts one in pieces.
    bool sure = confidence >= spec_.least_confidence;
    for (int back = oldest - 1; back >= newest && !sure; --back)
      sure = probability(back) >= spec_.least_confidence;
    if (sure) {
      segment_.start = moment.time;
      segment_.label = label;
      segment_.target = favourite ? *favourite : nullptr;
      segment_.confidence = confidence;
      news.started.push_back(segment_);
      continues = true;
    }
  }
  if (continues) {
    ++segment_moments_;
    confidence_sum_ += confidence;
  }
}

void Labeller::end_segment(double end, News& news) {
  if (segment_moments_ == 0) return;
  Segment& ended = news.ended.emplace_back(segment_);
  ended.end = end;
  ended.confidence = confidence_sum_ / segment_moments_;
  segment_moments_ = 0;
  confidence_sum_ = 0;
}

}  // namespace geovis
