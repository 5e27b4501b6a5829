#include "video/sampling.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace geovis {
namespace {

using Source = Plane<const std::uint8_t>;

// The source pixels along one axis that make a target pixel, and their weights out of 256.
struct Taps {
  std::array<std::ptrdiff_t, 3> offsets;
  std::array<int, 3> weights;
};

struct Axis {
  int length;
  std::ptrdiff_t stride;

  // `span` is how many pixels the target pixel at `place` covers.
  Taps taps(float place, float span, int count) const {
    const auto at = [&](float x) {
      return static_cast<int>(std::clamp(x, 0.f, length - 1.f)) * stride;
    };
    if (count == 1) return {{at(place)}, {256}};
    if (count == 3) return {{at(place - span / 3), at(place), at(place + span / 3)}, {85, 86, 85}};
    if (span >= 2) return {{at(place - span / 4), at(place + span / 4)}, {128, 128}};
    const float first = std::floor(place - 0.5f);
    const int second = static_cast<int>(256 * (place - 0.5f - first) + 0.5f);
    return {{at(first), at(first + 1)}, {256 - second, second}};
  }
};

template <int kCount>
float mix(const std::uint8_t* plane, const Taps& outer, const Taps& inner) {
  if constexpr (kCount == 1) return plane[outer.offsets[0] + inner.offsets[0]];
  int sum = 0;
  for (int v = 0; v < kCount; ++v) {
    int line = 0;
    for (int u = 0; u < kCount; ++u) {
      line += inner.weights[u] * plane[outer.offsets[v] + inner.offsets[u]];
    }
    sum += outer.weights[v] * line;
  }
  return sum * (1.f / 65536);
}

// Reads the rows of the target from one source plane.
class RowReader {
 public:
  RowReader(const Source& plane, const Source& first, const Affine& affine, int width)
      : data_(plane.data),
        axes_{{{plane.width, plane.column}, {plane.height, plane.row}}},
        affine_(affine),
        width_(width) {
    for (float& value : affine_[0]) value *= static_cast<float>(plane.width) / first.width;
    for (float& value : affine_[1]) value *= static_cast<float>(plane.height) / first.height;
    span_ = std::hypot(affine_[0][0], affine_[1][0]);
    // Codecs keep little detail in chroma, so one tap of it is enough.
    count_ = plane.width < first.width ? 1 : span_ < 2.75f ? 2 : 3;
    along_ = std::abs(affine_[1][0]) > std::abs(affine_[0][0]);
    // Unless the crop is slanted, all its rows share their taps along the row.
    if (std::abs(affine_[!along_][0]) + std::abs(affine_[along_][1]) < 1e-5f) {
      for (int i = 0; i < width; ++i) shared_.push_back(taps(along_, i, 0));
    }
  }

  void read(int row, float* values) const {
    count_ == 1 ? read<1>(row, values) : count_ == 2 ? read<2>(row, values) : read<3>(row, values);
  }

 private:
  Taps taps(int axis, int column, int row) const {
    const auto [per_column, per_row, start] = affine_[axis];
    const float place = per_column * (column + 0.5f) + per_row * (row + 0.5f) + start;
    return axes_[axis].taps(place, span_, count_);
  }

  template <int kCount>
  void read(int row, float* values) const {
    if (shared_.empty()) {
      for (int i = 0; i < width_; ++i)
        values[i] = mix<kCount>(data_, taps(1, i, row), taps(0, i, row));
    } else {
      const Taps across = taps(!along_, 0, row);
      for (int i = 0; i < width_; ++i) values[i] = mix<kCount>(data_, across, shared_[i]);
    }
  }

  const std::uint8_t* data_;
  std::array<Axis, 2> axes_;
  Affine affine_;
  int width_, count_, along_;
  float span_;
  std::vector<Taps> shared_;
};

}  // namespace

void sample_picture(const SourcePlanes& source, const Affine& affine, const ColourMatrix& colours,
                    std::uint8_t fill, const TargetPlanes& target) {
  const int count = target[0].width;
  const float width = source[0].width, height = source[0].height;
  std::vector<RowReader> readers;
  for (const Source& plane : source) readers.emplace_back(plane, source[0], affine, count);
  std::vector<float> values(3 * count);
  std::vector<std::uint8_t> masks(count), levels(count);
  const float *a = values.data(), *b = a + count, *c = b + count;
  std::uint8_t* __restrict inside = masks.data(), * __restrict level = levels.data();
  const auto [xs, ys] = affine;
  for (int row = 0; row < target[0].height; ++row) {
    const float left = xs[1] * (row + 0.5f) + xs[2], top = ys[1] * (row + 0.5f) + ys[2];
    for (int i = 0; i < count; ++i) {
      const float x = left + (i + 0.5f) * xs[0], y = top + (i + 0.5f) * ys[0];
      inside[i] = -((x >= 0) & (x < width) & (y >= 0) & (y < height));
    }
    for (int p = 0; p < 3; ++p) readers[p].read(row, values.data() + p * count);
    for (int p = 0; p < 3; ++p) {
      const auto [from_a, from_b, from_c, offset] = colours[p];
      for (int i = 0; i < count; ++i) {
        const float mixed = from_a * a[i] + from_b * b[i] + from_c * c[i] + (offset + 0.5f);
        const auto whole = static_cast<std::int16_t>(static_cast<int>(mixed));
        const std::uint8_t clipped = std::min<std::int16_t>(std::max<std::int16_t>(whole, 0), 255);
        level[i] = (clipped & inside[i]) | (fill & ~inside[i]);
      }
      const Plane<std::uint8_t> out = target[p];
      if (out.column == 1) {
        std::copy_n(level, count, &out.at(0, row));
      } else {
        for (int i = 0; i < count; ++i) out.at(i, row) = level[i];
      }
    }
  }
}

}  // namespace geovis
