// A person outlives their id: a new one that continues a vanished one takes over its track.
#pragma once

#include "stream/body.h"
#include "stream/roster.h"

namespace geovis {

// Of the joints that both poses show.
struct MeanMove {
  Point shift;
  int shared;
};
MeanMove mean_move(Pose before, Pose after, int joints);

// Call when the frame at `time` is recorded, and `next_step` has not run. Each newcomer in it takes
// over a track, or waits as the double of someone present, or is a new person.
// `appearance` is the width of that of a person.
void place_newcomers(Roster& people, const Body& body, double time, int64_t next_step, double rate,
                     int appearance);

}  // namespace geovis
