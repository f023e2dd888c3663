#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace tapeline::perf {

struct Axis {
  struct Tick {
    double value = 0;
    std::string label;
  };
  using Label = std::function<std::string(double)>;

  /// Logarithmic, with round ends that take in `low` and `high`, which must be above 0.
  [[nodiscard]] static Axis spanning(std::string title, double low, double high,
                                     const Label& label);
  /// A logarithmic axis has no 0, so this draws it a decade below the lowest tick.
  [[nodiscard]] Axis with_zero() &&;
  /// Linear, with round ends that take in `low` and `high`. Its ticks are whole numbers.
  [[nodiscard]] static Axis linear(std::string title, double low, double high, const Label& label);
  /// Linear, in nanoseconds from `start`, which is UTC. Its labels are times of day, or dates.
  [[nodiscard]] static Axis of_times(std::int64_t start, std::int64_t length);

  std::string title;
  /// Ascending. The first and the last are its ends, and may have no label.
  std::vector<Tick> ticks{};
  bool is_linear = false;
};

struct Series {
  /// A thin line suits hundreds of points. A bar rises from the bottom of the plot.
  enum class Style : std::uint8_t { line, thin_line, dots, bars };
  struct Point {
    double x = 0;
    double y = 0;        ///< NaN breaks the line.
    std::string note{};  ///< If it has one, it is marked, and shows that under the pointer.
  };

  std::string name;
  std::size_t colour = 0;
  bool is_dashed = false;
  std::vector<Point> points{};  ///< Any beyond an axis are drawn at its end.
  Style style = Style::line;
};

struct Plot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;  ///< Those with names are in the legend.
  double height = 296;         ///< Between the axes, in pixels.
};

/// The least and the greatest y that is a number. Both are 1 if there is none.
[[nodiscard]] std::pair<double, double> range_of(const std::vector<Series>& all);

/// It stands alone as a file, or in a page, and refers to nothing outside itself.
[[nodiscard]] std::string as_svg(const Plot& plot);

}  // namespace tapeline::perf
