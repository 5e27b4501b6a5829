// What a model's card tells the engine.
#pragma once

#include <string>
#include <vector>

namespace geovis {

struct FeatureSpec {
  double rate = 10;
  int joints = 0;
  int near_people = 0, near_objects = 0;  // neighbour slots of each kind
  float reach = 0;                        // nothing further is a neighbour
  bool absolute = false;                  // relative to the picture, not to the body
  bool zones_only = false;  // objects are ignored; zones have no rows, and keep their slots
  int person_appearance = 0, object_appearance = 0;
  std::vector<std::string> names;  // of objects and zones, appended one-hot to their appearance

  int neighbours() const { return near_people + near_objects; }
  int object_inputs() const { return object_appearance + static_cast<int>(names.size()); }
};

// The labels of one kind of entity.
struct LabelSpec {
  int classes = 0;
  std::vector<std::vector<float>> transitions;  // log scores, by one label and then the next
  std::vector<bool> has_target;
  int blank = -1;  // the class that means "none of the labels", if there is one

  // A network scores one class even for a kind that it does not label.
  int scored_classes() const { return classes ? classes : 1; }
};

struct DecodingSpec {
  int window = 1;  // a row scores its own moment and the window - 1 before it
  int lag = 0;     // steps until a moment's label is final
  float least_confidence = 0;
  bool offline = false;
  LabelSpec people, objects;
};

}  // namespace geovis
