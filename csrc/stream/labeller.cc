#include "stream/labeller.h"

#include <algorithm>
#include <cmath>

namespace geovis {
namespace {

constexpr int kTargetVotes = 8;      // moments that vote on a target
constexpr float kTargetLoyalty = 8;  // summed score by which a new target must beat the old
constexpr float kOutOfReach = -20;   // the score of a target that is no longer a neighbour

// Safe on NaN, as a damaged network may give.
int argmax(const float* values, int count, int except = -1) {
  int best = except == 0 && count > 1 ? 1 : 0;
  for (int i = 0; i < count; ++i) best = values[i] > values[best] && i != except ? i : best;
  return best;
}

}  // namespace

Labeller::Labeller(const DecodingSpec& spec, bool is_person, SharedId id, int candidates)
    : spec_(spec),
      labels_(is_person ? spec.people : spec.objects),
      candidates_(candidates),
      moments_(spec.lag + 2),
      scores_(moments_.size() * labels_.classes),
      future_(scores_.size()),
      target_scores_(moments_.size() * candidates),
      targets_(target_scores_.size()) {
  segment_.is_person = is_person;
  segment_.id = std::move(id);
}

void Labeller::observe(int64_t step, double time, const RowScores& scores, News& news) {
  // What fell due while the entity was away stands as it was judged then.
  advance(step - 1, news);
  moments_[slot(pending_++)] = {step, time};
  const int classes = labels_.classes;
  for (int back = 0; back < std::min(spec_.window, pending_); ++back) {
    const int at = slot(pending_ - 1 - back);
    std::copy_n(scores.labels + back * classes, classes, &scores_[at * classes]);
    for (int c = 0; c < candidates_; ++c) {
      targets_[at * candidates_ + c] = scores.candidates[c];
      target_scores_[at * candidates_ + c] = scores.targets[c * spec_.window + back];
    }
  }
  find_best_path();
  const int newest = moments_[slot(pending_ - 1)].label;
  next_label_ = argmax(scores.labels + spec_.window * classes, classes, newest);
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
  const int newest = pending_ - 1, label = moments_[slot(newest)].label;
  const SharedId* target = best_target(newest, pending_);
  return {label, next_label_, probability(newest), target ? target->get() : nullptr};
}

// Scores need no softmax here, since a constant for each moment changes no path.
void Labeller::find_best_path() {
  const int classes = labels_.classes;
  const float* transitions = labels_.transitions.data();
  // future_(i, c): the best score of moments i and later, given label c at i.
  std::copy_n(scores_of(pending_ - 1), classes, &future_[(pending_ - 1) * classes]);
  for (int i = pending_ - 2; i >= 0; --i) {
    float* __restrict best = &future_[i * classes];
    const float* later = best + classes;
    for (int from = 0; from < classes; ++from) best[from] = transitions[from] + later[0];
    for (int to = 1; to < classes; ++to) {
      const float* into = transitions + to * classes;
      const float ahead = later[to];
      for (int from = 0; from < classes; ++from) {
        best[from] = std::max(best[from], into[from] + ahead);
      }
    }
    const float* own = scores_of(i);
    for (int c = 0; c < classes; ++c) best[c] += own[c];
  }
  int label = committed_label_;
  for (int i = 0; i < pending_; ++i) {
    float* future = &future_[i * classes];
    for (int to = 0; to < classes && label >= 0; ++to)
      future[to] += transitions[to * classes + label];
    label = moments_[slot(i)].label = argmax(future, classes);
  }
}

float Labeller::probability(int i) const {
  const float* scores = scores_of(i);
  const float own = scores[moments_[slot(i)].label];
  float sum = 0;
  for (int c = 0; c < labels_.classes; ++c) sum += std::exp(scores[c] - own);
  return 1 / sum;
}

float Labeller::target_score(int i, const Id* target) const {
  if (!target) return 0;
  const int first = slot(i) * candidates_;
  for (int c = first; c < first + candidates_; ++c) {
    if (targets_[c].get() == target) return target_scores_[c];
  }
  return kOutOfReach;
}

// The candidate of moment `begin` that moments [begin, end) favour, or null for "none".
const SharedId* Labeller::best_target(int begin, int end) const {
  if (candidates_ == 0 || !labels_.has_target[moments_[slot(begin)].label]) return nullptr;
  const SharedId* best = nullptr;
  float best_votes = 0;
  for (int c = 0; c < candidates_; ++c) {
    const SharedId& candidate = targets_[slot(begin) * candidates_ + c];
    float votes = 0;
    for (int i = begin; i < end; ++i) votes += target_score(i, candidate.get());
    if (votes > best_votes) best = &candidate, best_votes = votes;
  }
  return best;
}

void Labeller::commit_oldest(News& news) {
  const Moment& moment = moments_[first_];
  int run = 1;
  while (run < std::min(pending_, kTargetVotes) && moments_[slot(run)].label == moment.label) ++run;
  const SharedId* favourite = best_target(0, run);
  const Id* target = favourite ? favourite->get() : nullptr;

  bool continues = segment_moments_ > 0 && moment.label == segment_.label;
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
      segment_.label = moment.label;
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
  committed_label_ = moment.label;
  first_ = slot(1);
  --pending_;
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
