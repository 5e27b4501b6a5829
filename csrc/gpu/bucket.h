// A step's tensors, padded to one of a few sizes so that a CUDA graph serves many steps.
#pragma once

#include <array>

#include "gpu/transfer.h"
#include "models/network.h"
#include "models/spec.h"

namespace geovis::gpu {

struct Bucket {
  int people, objects, steps, tracks;

  // At most a quarter larger. A kind that can have rows gets one, as some runtimes need that.
  static Bucket around(const Inputs& inputs, const FeatureSpec& features);

  std::array<int, 4> key() const { return {people, objects, steps, tracks}; }
};

// A bucket's tensors in one block of memory: first what goes up, then what comes down.
struct PaddedStep {
  // With a null `memory` it only measures.
  PaddedStep(Bucket bucket, const FeatureSpec& features, const Outputs& widths, float* memory);

  float* const memory;
  Inputs inputs{};
  StateRoute* routes;
  Source* sources;
  Outputs outputs{};
  int64_t inputs_end, scores_end, end;  // offsets in floats

  // Says where the inputs lie, and renumbers rows. A padding row has no track and no neighbour.
  void fill(const Inputs& real, const FeatureSpec& features);
  Upload upload_to(const PaddedStep& device) const;
  Download download_from(const PaddedStep& device, Matrix state) const;
  // Copies the real rows' scores out.
  void read(const Outputs& real) const;
};

}  // namespace geovis::gpu
