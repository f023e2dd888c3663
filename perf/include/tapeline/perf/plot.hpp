#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace tapeline::perf {

/// Logarithmic.
struct Axis {
  struct Tick {
    double value = 0;
    std::string label;
  };
  using Label = std::function<std::string(double)>;

  /// With round ends that take in `low` and `high`, which must be above 0.
  [[nodiscard]] static Axis spanning(std::string title, double low, double high,
                                     const Label& label);

  std::string title;
  std::vector<Tick> ticks{};  ///< Ascending. The first and the last are its ends.
};

struct Series {
  struct Point {
    double x = 0;
    double y = 0;
    std::string note{};  ///< If it has one, it is marked, and shows that under the pointer.
  };

  std::string name;
  std::size_t colour = 0;
  bool is_dashed = false;
  std::vector<Point> points{};  ///< Any beyond an axis are drawn at its end.
};

struct Plot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
};

/// The least and the greatest y. Both are 1 if there is none.
[[nodiscard]] std::pair<double, double> range_of(const std::vector<Series>& all);

/// It stands alone as a file, or in a page, and refers to nothing outside itself.
[[nodiscard]] std::string as_svg(const Plot& plot);

}  // namespace tapeline::perf
