// The rules and limits of a stream. docs/streams.md states them for users.
#pragma once

namespace geovis::rules {

constexpr double kTimeTolerance = 1e-3;  // seconds, as are the next three
constexpr double kLongestInterpolation = 0.5;
constexpr double kPersonMemory = 3;
constexpr double kObjectMemory = 30;
constexpr float kLeastConfidence = 0.3f;
constexpr float kLongestJump = 1.5f;  // torso lengths in one step
constexpr float kRunningSpeed = 4;    // torso lengths a second, allowed on top after an absence

constexpr double kLatestTime = 1e11;  // later than any clock in seconds, earlier than one in ms
constexpr float kLargestValue = 1e7f;
constexpr int kMostInFrame = 1000;  // of people, and of objects
constexpr int kMostRemembered = 2 * kMostInFrame;
constexpr int kWidestAppearance = 16384;
constexpr int kLongestId = 256;

}  // namespace geovis::rules
