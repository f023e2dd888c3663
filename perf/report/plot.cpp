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
constexpr double right = width - 44;
constexpr double top = 44;
constexpr double line_height = 20;
constexpr double letter_width = 7.2;

// Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::array colours{"#0072b2", "#666666", "#e69f00", "#cc79a7",
                             "#009e73", "#d55e00", "#56b4e9", "#000000"};

/// From 0 to 1.
double along(const Axis& axis, double value) {
  const double low = axis.ticks.front().value;
  const double high = axis.ticks.back().value;
  value = std::clamp(value, low, high);
  return axis.is_linear ? (value - low) / (high - low)
                        : std::log(value / low) / std::log(high / low);
}
double bottom_of(const Plot& plot) { return top + plot.height; }
double x_of(const Plot& plot, double value) {
  return left + (along(plot.x, value) * (right - left));
}
double y_of(const Plot& plot, double value) {
  return bottom_of(plot) - (along(plot.y, value) * plot.height);
}

std::string text_at(double x, double y, std::string_view text, std::string_view attributes) {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, escaped(text));
}

double thickness_of(const Series& series) {
  if (series.style == Series::Style::line) {
    return series.colour == 0 ? 3 : 2;
  }
  return series.style == Series::Style::thin_line ? 1.4 : 2.2;
}

std::string stroke_of(const Series& series) {
  return fmt::format("fill='none' stroke='{}' stroke-width='{}' stroke-linejoin='round' {}{}",
                     colours.at(series.colour % colours.size()), thickness_of(series),
                     series.is_dashed ? "stroke-dasharray='6 4'" : "stroke-linecap='round'",
                     series.style == Series::Style::dots ? " opacity='.75'" : "");
}

std::string frame_of(const Plot& plot) {
  const double bottom = bottom_of(plot);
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
  const bool is_line =
      series.style == Series::Style::line || series.style == Series::Style::thin_line;
  bool goes_on = false;
  for (const Series::Point& point : series.points) {
    if (std::isnan(point.y)) {
      goes_on = false;
      continue;
    }
    const double x = x_of(plot, point.x);
    const double y = y_of(plot, point.y);
    // A stroke of no length is drawn as a dot, so a lone point of a line shows too.
    points += goes_on ? fmt::format("L{:.1f} {:.1f}", x, y) : fmt::format("M{:.1f} {:.1f}h0", x, y);
    points += series.style == Series::Style::bars ? fmt::format("V{}", bottom_of(plot)) : "";
    goes_on = is_line;
    if (!point.note.empty()) {
      marks += fmt::format(
          "<circle cx='{:.1f}' cy='{:.1f}' r='3.5' fill='{}'><title>{}</title>"
          "</circle>\n",
          x, y, colours.at(series.colour % colours.size()),
          escaped((series.name.empty() ? "" : series.name + ": ") + point.note));
    }
  }
  return fmt::format("<path class='series' d='{}' {}/>\n{}", points, stroke_of(series), marks);
}

/// With the height that the picture then needs.
std::pair<std::string, double> legend_of(const Plot& plot) {
  std::string svg;
  double x = left;
  double y = bottom_of(plot) + (plot.x.title.empty() ? 42 : 68);
  for (const Series& series : plot.series) {
    if (series.name.empty()) {
      continue;
    }
    const double taken = 54 + (letter_width * static_cast<double>(series.name.size()));
    if (x > left && x + taken > width) {
      x = left;
      y += line_height;
    }
    svg += fmt::format("<path d='M{:.1f} {}{}' {}/>", x, y - 4,
                       series.style == Series::Style::dots ? "m6 0h0m7 0h0m7 0h0" : "h26",
                       stroke_of(series)) +
           text_at(x + 32, y, series.name, "");
    x += taken;
  }
  return {svg, svg.empty() ? y - 14 : y + 14};
}

}  // namespace

std::pair<double, double> range_of(const std::vector<Series>& all) {
  std::vector<double> values;
  for (const Series& series : all) {
    std::ranges::transform(series.points, std::back_inserter(values), &Series::Point::y);
  }
  std::erase_if(values, [](double value) { return std::isnan(value); });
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
