#pragma once

#include <string>
#include <string_view>

#include <tapeline/feeds/detail/sinks/byte_sink.hpp>
#include <tapeline/feeds/detail/sinks/table_output.hpp>

namespace tapeline::job {

struct OutputSpec {
  std::string_view flag;  ///< A literal.
  std::string path;
  feeds::TableStyle style{};
  feeds::Compression compression = feeds::Compression::none;

  [[nodiscard]] bool is_costly() const noexcept {
    return compression != feeds::Compression::none || style.format == feeds::TableFormat::jsonl ||
           style.spreadsheet;
  }
};

/// The format goes by the extension, unless an option names it. Throws UsageError.
[[nodiscard]] OutputSpec parse_output(std::string_view flag, const std::string& argument);

}  // namespace tapeline::job
