// The tracks of one kind in one stream.
#pragma once

#include <algorithm>
#include <vector>

#include "stream/track.h"

namespace geovis {

struct Roster {
  // The key is the id's, so that a search reads no track.
  struct Entry {
    int64_t key;
    Track::Owned track;

    Track* operator->() const { return track.get(); }
  };

  std::vector<Entry> known;            // in order of arrival
  std::vector<Track::Owned> departed;  // until nothing refers to them

  // Trackers mostly keep their order, so the search starts at `next`, and leaves it past its find.
  Track* find(const Id& id, size_t& next) const {
    for (size_t left = known.size(), at = next; left > 0; --left, ++at) {
      if (at >= known.size()) at = 0;
      if (known[at].key != id.key || !(known[at]->who.id == id)) continue;
      next = at + 1;
      return known[at].track.get();
    }
    return nullptr;
  }

  Track& add(Track::Owned track) {
    const int64_t key = track->who.id.key;
    known.push_back({key, std::move(track)});
    return *known.back().track;
  }

  // Each track for which `leaves` is true.
  template <class Predicate>
  void depart(Predicate leaves) {
    const auto kept = std::remove_if(known.begin(), known.end(), [&](Entry& entry) {
      if (!leaves(*entry.track)) return false;
      departed.push_back(std::move(entry.track));
      return true;
    });
    known.erase(kept, known.end());
  }
};

}  // namespace geovis
