#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <tapeline/perf/page.hpp>

#include "feeds/io/bytes/utf8.hpp"

namespace tapeline::perf {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
       max-width: 820px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em } h2 { font-size: 1.2em; margin-top: 2em }
div { overflow-x: auto; margin: 1em 0 } svg { max-width: 100%; height: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .3em .6em; border-bottom: 1px solid #e3e3e3 }
th { border-color: #888 } p, .facts td:last-child { overflow-wrap: anywhere }
.figures :is(th, td) + * { text-align: right; white-space: nowrap }
.figures th:first-child { width: 34% }
pre { font-size: 12px; white-space: pre-wrap; overflow-wrap: anywhere }
details { border-top: 1px solid #e3e3e3; padding: .4em 0 }
summary { cursor: pointer; overflow-wrap: anywhere } [open] > summary { font-weight: 600 }
)";

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : feeds::as_utf8(text)) {
    if (std::string_view("&<>'\"").find(letter) != std::string_view::npos) {
      safe += fmt::format("&#{};", int{letter});
    } else {
      safe += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
    }
  }
  return safe;
}

Page::Page(std::string title) : title_(std::move(title)) {}

void Page::heading(std::string_view text) { body_ += fmt::format("<h2>{}</h2>\n", escaped(text)); }
void Page::paragraph(std::string_view text) { body_ += fmt::format("<p>{}</p>\n", escaped(text)); }
void Page::plot(const Plot& plot) { body_ += fmt::format("<div>{}</div>\n", as_svg(plot)); }

void Page::preformatted(std::string_view text) {
  body_ += "<pre>";
  for (std::size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
    end = std::min(text.find('\n'), text.size());
    body_ += escaped(text.substr(0, end)) + '\n';
  }
  body_ += "</pre>\n";
}

void Page::begin_section(std::string_view title, bool is_open) {
  body_ +=
      fmt::format("<details{}><summary>{}</summary>\n", is_open ? " open" : "", escaped(title));
}
void Page::end_section() { body_ += "</details>\n"; }

void Page::table(const Rows& rows, std::string_view kind) {
  body_ += fmt::format("<div><table class='{}'>\n", kind);
  for (const auto& row : rows) {
    body_ += "<tr>";
    for (const std::string& cell : row) {
      body_ += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell));
    }
    body_ += "</tr>\n";
  }
  body_ += "</table></div>\n";
}

std::string Page::html() const {
  return fmt::format(
      "<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<meta http-equiv='Content-Security-Policy' "
      "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n{2}</html>\n",
      escaped(title_), style, body_);
}

}  // namespace tapeline::perf
