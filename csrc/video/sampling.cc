#include "video/sampling.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace geovis {
namespace {

using Source = Plane<const std::uint8_t>;

// A row of the target, as a line through one source plane.
struct Line {
  float x, y, dx, dy;
};

void interpolate(const Source plane, const Line line, int count, float* values) {
  const float right = plane.width - 1, bottom = plane.height - 1;
  for (int i = 0; i < count; ++i) {
    const float x = std::min(std::max(line.x + i * line.dx - 0.5f, 0.f), right);
    const float y = std::min(std::max(line.y + i * line.dy - 0.5f, 0.f), bottom);
    const int x0 = static_cast<int>(x), y0 = static_cast<int>(y);
    const std::uint8_t* upper = &plane.at(x0, y0);
    const std::uint8_t* lower = upper + (y < bottom ? plane.row : 0);
    const std::ptrdiff_t next = x < right ? plane.column : 0;
    const float above = upper[0] + (x - x0) * (upper[next] - upper[0]);
    const float below = lower[0] + (x - x0) * (lower[next] - lower[0]);
    values[i] = above + (y - y0) * (below - above);
  }
}

// The mean of kTaps x kTaps pixels, spread over the square of `span` that a target pixel covers.
template <int kTaps>
void average(const Source plane, const Line line, float span, int count, float* values) {
  const int step = std::max(1, static_cast<int>(span / kTaps + 0.5f)), reach = step * (kTaps - 1);
  const float right = plane.width - 1 - reach, bottom = plane.height - 1 - reach;
  const float left = line.x - reach / 2.f, top = line.y - reach / 2.f;
  for (int i = 0; i < count; ++i) {
    const int x = static_cast<int>(std::min(std::max(left + i * line.dx, 0.f), right));
    const int y = static_cast<int>(std::min(std::max(top + i * line.dy, 0.f), bottom));
    int sum = 0;
    for (int v = 0; v < kTaps; ++v) {
      for (int u = 0; u < kTaps; ++u) sum += plane.at(x + u * step, y + v * step);
    }
    values[i] = sum * (1.f / (kTaps * kTaps));
  }
}

void sample_line(const Source& plane, const Line& line, bool detailed, int count, float* values) {
  const float span =
      std::min<float>(std::hypot(line.dx, line.dy), std::min(plane.width, plane.height) - 1);
  // The eye, and so each codec, keeps little detail in chroma: one tap of it is enough.
  if (!detailed) return average<1>(plane, line, span, count, values);
  if (span < 2) return interpolate(plane, line, count, values);
  if (span < 2.75f) return average<2>(plane, line, span, count, values);
  average<3>(plane, line, span, count, values);
}

}  // namespace

void sample_picture(const SourcePlanes& source, const Affine& affine, const ColourMatrix& colours,
                    std::uint8_t fill, const TargetPlanes& target) {
  const int count = target[0].width;
  const float width = source[0].width, height = source[0].height;
  std::vector<float> values(3 * count);
  std::vector<std::uint8_t> inside(count), levels(count);
  const float *a = values.data(), *b = a + count, *c = b + count;
  for (int row = 0; row < target[0].height; ++row) {
    const auto start = [&](const auto& axis) {
      return axis[0] * 0.5f + axis[1] * (row + 0.5f) + axis[2];
    };
    const Line line{start(affine[0]), start(affine[1]), affine[0][0], affine[1][0]};
    for (int i = 0; i < count; ++i) {
      const float x = line.x + i * line.dx, y = line.y + i * line.dy;
      inside[i] = (x >= 0) & (x < width) & (y >= 0) & (y < height);
    }
    for (int p = 0; p < 3; ++p) {
      const float across = source[p].width / width, down = source[p].height / height;
      sample_line(source[p], {line.x * across, line.y * down, line.dx * across, line.dy * down},
                  across == 1, count, values.data() + p * count);
    }
    for (int p = 0; p < 3; ++p) {
      const auto [from_a, from_b, from_c, offset] = colours[p];
      std::uint8_t* __restrict level = levels.data();
      const std::uint8_t* shown = inside.data();
      for (int i = 0; i < count; ++i) {
        const int mixed =
            static_cast<int>(from_a * a[i] + from_b * b[i] + from_c * c[i] + offset + 0.5f);
        const std::uint8_t clipped = std::min(std::max(mixed, 0), 255);
        level[i] = shown[i] ? clipped : fill;
      }
      const Plane<std::uint8_t> out = target[p];
      for (int i = 0; i < count; ++i) out.at(i, row) = level[i];
    }
  }
}

}  // namespace geovis
