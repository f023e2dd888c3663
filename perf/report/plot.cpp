#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include <tapeline/perf/page.hpp>
#include <tapeline/perf/plot.hpp>

namespace tapeline::perf {
namespace {

constexpr double width = 820;
constexpr double left = 76;
constexpr double right = width - 36;
constexpr double top = 44;
constexpr double bottom = 340;
constexpr double legend_top = bottom + 68;
constexpr double line_height = 20;
constexpr double letter_width = 7.2;

// Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::array colours{"#0072b2", "#666666", "#e69f00", "#cc79a7",
                             "#009e73", "#d55e00", "#56b4e9", "#000000"};

/// The nearest of 1, 2 and 5 times a power of ten, at or above `value`.
double round_up(double value) {
  const double power = std::pow(10, std::floor(std::log10(value) + 1e-9));
  for (const double step : {1, 2, 5}) {
    if (step * power >= value * (1 - 1e-9)) {
      return step * power;
    }
  }
  return 10 * power;
}

/// From 0 to 1.
double along(const Axis& axis, double value) {
  const double low = axis.ticks.front().value;
  const double high = axis.ticks.back().value;
  value = std::clamp(value, low, high);
  return std::log(value / low) / std::log(high / low);
}
double x_of(const Plot& plot, double value) {
  return left + (along(plot.x, value) * (right - left));
}
double y_of(const Plot& plot, double value) {
  return bottom - (along(plot.y, value) * (bottom - top));
}

std::string text_at(double x, double y, std::string_view text, std::string_view attributes) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, escaped(text));
}

std::string stroke_of(const Series& series) {
  return fmt::format("fill='none' stroke='{}' stroke-width='{}' stroke-linejoin='round'{}",
                     colours.at(series.colour % colours.size()), series.colour == 0 ? 3 : 2,
                     series.is_dashed ? " stroke-dasharray='6 4'" : "");
}

std::string frame_of(const Plot& plot) {
  std::string svg = text_at(left, 24, plot.title, "font-size='15' font-weight='600'");
  for (const Axis::Tick& tick : plot.x.ticks) {
    const double x = x_of(plot, tick.value);
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#e3e3e3'/>", x, top, bottom) +
           text_at(x, bottom + 18, tick.label, "text-anchor='middle'");
  }
  for (const Axis::Tick& tick : plot.y.ticks) {
    const double y = y_of(plot, tick.value);
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#e3e3e3'/>", left, y, right) +
           text_at(left - 8, y + 4, tick.label, "text-anchor='end'");
  }
  return svg + text_at((left + right) / 2, bottom + 40, plot.x.title, "text-anchor='middle'") +
         text_at(-(top + bottom) / 2, 18, plot.y.title,
                 "text-anchor='middle' transform='rotate(-90)'");
}

std::string line_of(const Plot& plot, const Series& series) {
  std::string points;
  std::string marks;
  for (const Series::Point& point : series.points) {
    const double x = x_of(plot, point.x);
    const double y = y_of(plot, point.y);
    points += fmt::format("{:.1f},{:.1f} ", x, y);
    if (!point.note.empty()) {
      marks += fmt::format(
          "<circle cx='{:.1f}' cy='{:.1f}' r='3.5' fill='{}'><title>{}</title>"
          "</circle>\n",
          x, y, colours.at(series.colour % colours.size()),
          escaped(series.name + ": " + point.note));
    }
  }
  return fmt::format("<polyline points='{}' {}/>\n{}", points, stroke_of(series), marks);
}

/// With the height that the picture then needs.
std::pair<std::string, double> legend_of(const Plot& plot) {
  std::string svg;
  double x = left;
  double y = legend_top;
  for (const Series& series : plot.series) {
    const double taken = 54 + (letter_width * static_cast<double>(series.name.size()));
    if (x > left && x + taken > width) {
      x = left;
      y += line_height;
    }
    svg += fmt::format("<path d='M{:.1f} {}h26' {}/>", x, y - 4, stroke_of(series)) +
           text_at(x + 32, y, series.name, "");
    x += taken;
  }
  return {svg, y + 14};
}

}  // namespace

Axis Axis::spanning(std::string title, double low, double high, const Label& label) {
  const bool has_room_between = high / low < 500;
  const auto after = [&](double value) {
    return has_room_between ? round_up(value * 1.5) : value * 10;
  };
  double value = std::pow(10, std::floor(std::log10(low) + 1e-9));
  while (after(value) <= low * (1 + 1e-9)) {
    value = after(value);
  }
  Axis axis{std::move(title), {{value, label(value)}}};
  while (axis.ticks.size() < 2 || value < high * (1 - 1e-9)) {
    value = after(value);
    axis.ticks.push_back({value, label(value)});
  }
  return axis;
}

std::pair<double, double> range_of(const std::vector<Series>& all) {
  std::vector<double> values;
  for (const Series& series : all) {
    std::ranges::transform(series.points, std::back_inserter(values), &Series::Point::y);
  }
  const auto [low, high] = std::ranges::minmax(values.empty() ? std::vector{1.0} : values);
  return {low, high};
}

std::string as_svg(const Plot& plot) {
  std::string lines;
  // The first is drawn last, on top.
  for (const Series& series : plot.series) {
    lines.insert(0, line_of(plot, series));
  }
  const auto [legend, height] = legend_of(plot);
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {0} {1}' width='{0}' height='{1}' "
      "role='img' font-family='system-ui,sans-serif' font-size='13' fill='#222'>\n"
      "<title>{2}</title>\n<rect width='{0}' height='{1}' fill='#fff'/>\n{3}{4}{5}</svg>\n",
      width, height, escaped(plot.title), frame_of(plot), lines, legend);
}

}  // namespace tapeline::perf
