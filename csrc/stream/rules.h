// The rules and limits of a stream. docs/streams.md states them for users.
#pragma once

namespace geovis::rules {

constexpr double kTimeTolerance = 1e-3;  // seconds, as are the next six
constexpr double kLongestInterpolation = 0.5;
constexpr double kPersonMemory = 3;
constexpr double kObjectMemory = 30;
constexpr double kLongestSuccession = 10;  // until a new id takes over from someone who stood still
constexpr double kLongestDouble = 0.6;     // for which a tracker may show both ids
constexpr double kLongestRest = 3;         // after which an object that nobody is near has no rows
constexpr float kLeastConfidence = 0.3f;
constexpr float kMostConfidence = 2;  // heat maps pass 1, and COCO's "visible" is 2
constexpr float kLongestJump = 1.5f;  // torso lengths in one step
constexpr float kLongestFall = 3.5f;  // the same, downwards or as few joints show it
constexpr float kRunningSpeed = 4;    // torso lengths a second, allowed on top after an absence

constexpr double kLatestTime = 1e11;  // later than any clock in seconds, earlier than one in ms
constexpr float kLargestValue = 1e7f;
constexpr int kMostInFrame = 1000;  // of people, and of objects
constexpr int kMostRemembered = 2 * kMostInFrame;
constexpr int kWidestAppearance = 16384;
constexpr int kLongestId = 256;

}  // namespace geovis::rules
