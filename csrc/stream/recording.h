// A stream whose labels are wanted only at the end, so that many steps share a network call.
#pragma once

#include "stream/engine.h"

namespace geovis {

// An offline model decodes this many steps at once, and sees a margin on either side.
constexpr int kWindowSteps = 400, kMarginSteps = 80;

class Recording {
 public:
  Recording(Engine& engine, const Stream::Context& context, const Camera& camera);

  // Throws InputError.
  void take(const Frame& frame);
  void finish();

  Stream stream;

 private:
  void run(int64_t end, int64_t kept_from);

  Engine& engine_;
  std::unique_ptr<Workspace> workspace_ = engine_.for_recordings().lend();
  Overflow overflow_;
  int64_t decoded_steps_ = 0;
};

}  // namespace geovis
