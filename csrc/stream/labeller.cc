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
    if (c != except && scores[c] > peak) best = c, peak = scores[c];
  }
  return best;
}

}  // namespace

Labeller::Labeller(const DecodingSpec& spec, bool is_person, SharedId id, int candidates)
    : spec_(spec),
      labels_(is_person ? spec.people : spec.objects),
      candidates_(candidates),
      capacity_(spec.lag + 2),
      width_(padded_classes(labels_.classes)),
      moments_(capacity_),
      scores_(capacity_ * width_, kImpossible),
      path_scores_(scores_.size()),
      target_scores_(moments_.size() * candidates),
      path_(capacity_),
      targets_(target_scores_.size()) {
  segment_.is_person = is_person;
  segment_.id = std::move(id);
}

void Labeller::observe(int64_t step, double time, const RowScores& scores, News& news) {
  // What fell due while the entity was away stands as it was judged then.
  advance(step - 1, news);
  const int newest = slot(pending_++);
  moments_[newest] = {step, time};
  std::copy_n(scores.candidates, candidates_, targets_.begin() + newest * candidates_);
  const int classes = labels_.classes;
  for (int back = 0; back < std::min(spec_.window, pending_); ++back) {
    const int at = slot(pending_ - 1 - back);
    copy(scores.labels + back * classes, &scores_[at * width_], classes);
    moments_[at].judge = newest;
    for (int c = 0; c < candidates_; ++c) {
      target_scores_[at * candidates_ + c] = scores.targets[c * spec_.window + back];
    }
  }
  find_best_path();
  next_label_ = best_other(scores.labels + spec_.window * classes, classes, label_at(pending_ - 1));
  advance(step, news);
}

void Labeller::advance(int64_t step, News& news) {
  // The newest moment waits for a successor: the track may end where it begins.
  while (pending_ > 1 && moments_[first_].step + spec_.lag <= step) commit_oldest(news);
}

void Labeller::finish(double end, News& news) {
  while (pending_ > 0 && moments_[first_].time < end) commit_oldest(news);
  end_segment(end, news);
}

Guess Labeller::guess() const {
  if (pending_ == 0) return {};
  const int newest = pending_ - 1, label = label_at(newest);
  const SharedId* target = best_target(newest, pending_);
  return {label, next_label_, probability(newest), target ? target->get() : nullptr};
}

void Labeller::find_best_path() {
  path_start_ = 0;
  // Most of the time nothing changes, which is quicker to see than to search for.
  if (committed_label_ >= 0 && labels_.viterbi.stays(committed_label_, pending_)) {
    Vector lead{};
    for (int i = 0; i < pending_; ++i) {
      const float* scores = scores_of(i);
      for (int c = 0; c < width_; c += kLanes)
        lead = larger(lead, load(scores + c) - scores[committed_label_]);
    }
    if (largest(lead) <= 0) return std::fill(path_.begin(), path_.end(), committed_label_);
  }
  for (int i = 0; i < pending_; ++i) copy(scores_of(i), &path_scores_[i * width_], width_);
  labels_.viterbi.decode(path_scores_.data(), pending_, committed_label_, path_.data());
}

float Labeller::probability(int i) const {
  const float* scores = scores_of(i);
  const float own = scores[label_at(i)];
  Vector odds{};
  for (int c = 0; c < width_; c += kLanes) odds += exp(load(scores + c) - own);
  return std::min(1 / sum(odds), 1.f);
}

float Labeller::target_score(int i, const Id* target) const {
  if (!target) return 0;
  const SharedId* candidates = candidates_of(i);
  for (int c = 0; c < candidates_; ++c) {
    if (candidates[c].get() == target) return target_scores_[slot(i) * candidates_ + c];
  }
  return kOutOfReach;
}

// The candidate of moment `begin` that moments [begin, end) favour, or null for "none".
const SharedId* Labeller::best_target(int begin, int end) const {
  if (candidates_ == 0 || !labels_.has_target[label_at(begin)]) return nullptr;
  const SharedId* best = nullptr;
  float best_votes = 0;
  for (int c = 0; c < candidates_; ++c) {
    const SharedId& candidate = candidates_of(begin)[c];
    float votes = 0;
    for (int i = begin; i < end; ++i) votes += target_score(i, candidate.get());
    if (votes > best_votes) best = &candidate, best_votes = votes;
  }
  return best;
}

void Labeller::commit_oldest(News& news) {
  const Moment& moment = moments_[first_];
  const int label = label_at(0);
  int run = 1;
  while (run < std::min(pending_, kTargetVotes) && label_at(run) == label) ++run;
  const SharedId* favourite = best_target(0, run);
  const Id* target = favourite ? favourite->get() : nullptr;

  bool continues = segment_moments_ > 0 && label == segment_.label;
  if (continues && target != segment_.target.get()) {
    const auto lead = [&](int i) {
      return target_score(i, target) - target_score(i, segment_.target.get());
    };
    float total_lead = 0;
    for (int i = 0; i < run; ++i) total_lead += lead(i);
    continues = lead(0) <= 0 || total_lead <= kTargetLoyalty;
  }

  const float confidence = probability(0);
  if (!continues) {
    end_segment(moment.time, news);
    // Doubt only delays the start of a segment, so that it never cuts one in pieces.
    bool sure = confidence >= spec_.least_confidence;
    for (int i = 1; i < run && !sure; ++i) sure = probability(i) >= spec_.least_confidence;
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
  committed_label_ = label;
  first_ = slot(1);
  --pending_;
  ++path_start_;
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
