// The tracks of one kind in one stream, by id.
#pragma once

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "stream/track.h"

namespace geovis {

class TrackTable {
 public:
  // In order of arrival.
  const std::vector<SharedTrack>& all() const { return tracks_; }

  // Trackers mostly keep their order, so a look at the place `likely` spares the hash.
  Track* find(const Id& id, size_t likely) const {
    if (likely < tracks_.size() && tracks_[likely]->id->text == id.text)
      return tracks_[likely].get();
    const auto found = by_id_.find(id.text);
    return found == by_id_.end() ? nullptr : found->second;
  }

  void add(SharedTrack track) {
    by_id_[track->id->text] = track.get();
    tracks_.push_back(std::move(track));
  }

  // Moves to `departed` each track for which `leaves` is true.
  template <class Predicate>
  void remove(Predicate leaves, std::vector<SharedTrack>& departed) {
    const auto kept = std::remove_if(tracks_.begin(), tracks_.end(), [&](const SharedTrack& track) {
      if (!leaves(*track)) return false;
      by_id_.erase(track->id->text);
      departed.push_back(track);
      return true;
    });
    tracks_.erase(kept, tracks_.end());
  }

 private:
  std::vector<SharedTrack> tracks_;
  std::unordered_map<std::string, Track*> by_id_;
};

}  // namespace geovis
