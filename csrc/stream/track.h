// Everything that a stream remembers of one person, object or zone.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "models/network.h"
#include "stream/labeller.h"
#include "stream/motion.h"

namespace geovis {

struct Sample {
  double time = -std::numeric_limits<double>::infinity();
  std::vector<Point> points;
};

struct Track {
  SharedId id;
  double first_seen = 0;
  Sample previous, latest;        // the last two sightings
  std::vector<float> appearance;  // as last seen, with an object's name one-hot at its end

  Motion motion;
  std::optional<int64_t> last_step;
  std::vector<const Track*> zone_slots;

  std::vector<float> state;  // the network's, unless it keeps it
  KeptState kept_state;
  int column = -1;  // in the batch that is being laid out

  std::optional<Labeller> labeller;  // none for zones, and for kinds that the model does not label
  News* news = nullptr;
  int undecoded_rows = 0;
  double end = 0;  // set on departure
};

using SharedTrack = std::shared_ptr<Track>;

}  // namespace geovis
