// The networks that the engine has, by the family that a model's card names.
#pragma once

#include <string>

#include "errors.h"
#include "models/geovis.h"
#include "models/scene_gcn.h"

namespace geovis {

// Returns use(model), for that family's forward pass on `Device`.
template <class Device, class Use>
auto with_model(const std::string& family, Weights& weights, const FeatureSpec& features,
                const DecodingSpec& decoding, Use use) {
  if (family == "geovis") return use(GeoVis<Device>(weights, features, decoding));
  if (family == "scene") return use(SceneGcn<Device>(weights, features, decoding));
  fail<ModelError>("the native engine has no network of the family \"", family, "\".");
}

}  // namespace geovis
