#include "stream/labeller.h"

#include <cstring>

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
void age(T* rows, int first, int end, int width) {
  if (first >= end) return;
  std::memmove(rows + (first + 1) * width, rows + first * width, sizeof(T) * (end - first) * width);
}

bool same(const Id* a, const Id* b) { return a && b ? a->key == b->key : a == b; }

const LabelSpec& labels_of(const DecodingSpec& spec, bool is_person) {
  return is_person ? spec.people : spec.objects;
}

}  // namespace

Decoder::Decoder(const DecodingSpec& spec, bool is_person, int candidates, const Kernels& kernels)
    : kernels(kernels),
      is_person(is_person),
      window(spec.window),
      lag(spec.lag),
      classes(labels_of(spec, is_person).classes),
      blank(labels_of(spec, is_person).blank),
      candidates(candidates),
      least_confidence(spec.least_confidence),
      has_target(labels_of(spec, is_person).has_target.begin(),
                 labels_of(spec, is_person).has_target.end()) {
  const std::vector<std::vector<float>>& scores = labels_of(spec, is_person).transitions;
  const int width = whole_vectors(classes, kernels.lanes);
  from_.resize((classes + 1) * width);
  into_.resize(classes * width);
  float top = kImpossible;
  for (int from = 0; from < classes; ++from) {
    for (int to = 0; to < classes; ++to) {
      from_[(from + 1) * width + to] = into_[to * width + from] = scores[from].at(to);
      top = larger(top, scores[from][to]);
    }
  }
  for (int label = 0; label < classes; ++label) {
    float exit = kImpossible;
    for (int to = 0; to < classes; ++to)
      exit = to == label ? exit : larger(exit, scores[label][to]);
    stays_.push_back({top - exit, top - scores[label][label]});
  }
  transitions = {classes, width, from_.data(), into_.data(), stays_.data()};
}

Labeller::Labeller(const Decoder& decoder, SlotCutter& slot)
    : decoder_(decoder),
      moments_(slot.cut<Moment>(decoder.lag + 1)),
      path_(slot.cut<int>(decoder.lag + 1)),
      targets_(slot.cut<const Id*>((judge_of(decoder.lag) + 1) * decoder.candidates)),
      target_scores_(
          slot.cut<float>((judge_of(decoder.lag) + 1) * decoder.candidates * decoder.window)),
      scores_(slot.cut<float>((decoder.lag + 1) * decoder.classes)),
      // With room for a vector that begins at the last score.
      next_scores_(slot.cut<float>(std::max(decoder.classes, decoder.kernels.lanes))),
      totals_(decoder.rescores_all() ? nullptr : slot.cut<float>(decoder.totals_size())) {}

void Labeller::observe(int64_t step, double time, const RowScores& scores, Report report) {
  // What fell due while the entity was away stands as it was judged then.
  advance(step - 1, report);
  const Transitions& transitions = decoder_.transitions;
  const int window = decoder_.window, classes = decoder_.classes, candidates = decoder_.candidates;
  age(moments_, 0, pending_, 1);
  if (totals_) {
    age(scores_, window - 1, pending_, classes);
    age(totals_, window - 1, pending_, transitions.width);
    age(path_, window - 1, pending_, 1);
    age(target_scores_, 0, judge_of(pending_), candidates * window);
    age(targets_, 0, judge_of(pending_), candidates);
  }
  moments_[0] = {step, time};
  const int changed = std::min(window, ++pending_);
  std::copy_n(scores.labels, changed * classes, scores_);
  // Reading the copy at once would have to wait for it.
  const float* const all = totals_ ? scores_ : scores.labels;
  copy(scores.labels + window * classes, next_scores_, classes);
  std::copy_n(scores.targets, candidates * window, target_scores_);
  std::copy_n(scores.candidates, candidates, targets_);

  const Kernels& kernels = decoder_.kernels;
  if (!totals_ && committed_label_ >= 0 &&
      kernels.stays(transitions, all, pending_, committed_label_)) {
    std::fill_n(path_, pending_, committed_label_);
  } else {
    kernels.best_path(transitions, all, pending_, changed, committed_label_,
                      totals_ ? totals_ : scores.spare_totals, path_);
  }
  while (due(step)) commit_oldest(all, report);
}

void Labeller::advance(int64_t step, Report report) {
  while (due(step)) commit_oldest(scores_, report);
}

// The newest moment waits for a successor: the track may end where it begins.
bool Labeller::due(int64_t step) const {
  return pending_ > 1 && moments_[pending_ - 1].step + decoder_.lag <= step;
}

void Labeller::finish(double end, Report report) {
  while (pending_ > 0 && moments_[pending_ - 1].time < end) commit_oldest(scores_, report);
  pending_ = 0;
  end_segment(end, report);
}

Guess Labeller::guess(bool with_next_label) const {
  if (pending_ == 0) return {};
  int next = with_next_label ? best_other(next_scores_, decoder_.classes, path_[0]) : -1;
  next = next == decoder_.blank ? -1 : next;
  if (path_[0] == decoder_.blank) return {-1, next};
  return {path_[0], next, probability(scores_, 0), best_target(0, 0)};
}

float Labeller::probability(const float* scores, int back) const {
  const int classes = decoder_.classes;
  return decoder_.kernels.probability(scores + back * classes, classes, path_[back]);
}

float Labeller::target_score(int back, const Id* target) const {
  if (!target) return 0;
  const int judge = judge_of(back), candidates = decoder_.candidates;
  for (int c = judge * candidates; c < (judge + 1) * candidates; ++c) {
    if (same(targets_[c], target)) return target_scores_[c * decoder_.window + back - judge];
  }
  return kOutOfReach;
}

// The candidate of moment `oldest` that the moments from it to `newest` favour, or null for "none".
const Id* Labeller::best_target(int oldest, int newest) const {
  const int judge = judge_of(oldest), candidates = decoder_.candidates;
  if (candidates == 0 || !decoder_.has_target[path_[oldest]]) return nullptr;
  const Id* best = nullptr;
  float best_votes = 0;
  for (int c = judge * candidates; c < (judge + 1) * candidates; ++c) {
    if (!targets_[c]) continue;
    float votes = 0;
    for (int back = oldest; back >= newest; --back) {
      votes +=
          judge == 0 ? target_scores_[c * decoder_.window + back] : target_score(back, targets_[c]);
    }
    if (votes > best_votes) best = targets_[c], best_votes = votes;
  }
  return best;
}

void Labeller::commit_oldest(const float* scores, Report report) {
  const int oldest = --pending_, label = path_[oldest];
  const double time = moments_[oldest].time;
  const float confidence = probability(scores, oldest);
  committed_label_ = label;
  bool continues = segment_moments_ > 0 && label == label_;
  // The newest moment of the label's run that has a say. Most moments need no other's.
  int newest = oldest;
  if (!continues || (decoder_.candidates && decoder_.has_target[label])) {
    while (newest > std::max(oldest + 1 - kTargetVotes, 0) && path_[newest - 1] == label) --newest;
  }
  const Id *const target = best_target(oldest, newest), *const old = target_ ? &*target_ : nullptr;

  if (continues && !same(target, old)) {
    const auto lead = [&](int back) {
      return target_score(back, target) - target_score(back, old);
    };
    float total_lead = 0;
    for (int back = oldest; back >= newest; --back) total_lead += lead(back);
    continues = lead(oldest) <= 0 || total_lead <= kTargetLoyalty;
  }

  if (!continues) {
    end_segment(time, report);
    // Doubt only delays the start of a segment, so that it never cuts one in pieces.
    bool sure = confidence >= decoder_.least_confidence;
    for (int back = oldest - 1; back >= newest && !sure; --back)
      sure = probability(scores, back) >= decoder_.least_confidence;
    if (!sure || label == decoder_.blank) return;
    start_ = time;
    label_ = label;
    target_ = target ? std::optional(*target) : std::nullopt;
    report.news.started.push_back(segment(report.who, std::nullopt, confidence));
  }
  ++segment_moments_;
  confidence_sum_ += confidence;
}

void Labeller::end_segment(double end, Report report) {
  if (segment_moments_ == 0) return;
  report.news.ended.push_back(segment(report.who, end, confidence_sum_ / segment_moments_));
  segment_moments_ = 0;
  confidence_sum_ = 0;
}

Segment Labeller::segment(const Identity& who, std::optional<double> end, float confidence) const {
  return {decoder_.is_person, who, start_, end, label_, target_, confidence};
}

}  // namespace geovis
