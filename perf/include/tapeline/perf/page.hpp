#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <tapeline/perf/plot.hpp>

namespace tapeline::perf {

/// As text in HTML or XML. Control characters and bytes that are not UTF-8 are replaced.
[[nodiscard]] std::string escaped(std::string_view text);

/// One HTML file with no script, which loads nothing. All that it is given stays text.
class Page {
 public:
  using Rows = std::vector<std::vector<std::string>>;

  explicit Page(std::string title);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  /// Its lines and their indents are kept.
  void preformatted(std::string_view text);
  /// The first row is the header. Columns of figures, after the first, are set to the right.
  void figures(const Rows& rows) { table(rows, "figures"); }
  void facts(const Rows& rows) { table(rows, "facts"); }
  void plot(const Plot& plot);
  /// What is added until end_section() can be folded away under its title.
  void begin_section(std::string_view title, bool is_open);
  void end_section();

  [[nodiscard]] std::string html() const;

 private:
  void table(const Rows& rows, std::string_view kind);

  std::string title_;
  std::string body_;
};

}  // namespace tapeline::perf
