#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tapeline/feeds/detail/sinks/byte_sink.hpp>
#include <tapeline/feeds/detail/sinks/table_output.hpp>

namespace tapeline::job {

enum class OutputFormat : std::uint8_t { csv, tsv, jsonl, tape, pcap, pcapng };

struct OutputSpec {
  std::string_view flag;  ///< A literal.
  std::string path;
  /// If neither its name nor an option says, it is CSV, or pcap for packets.
  std::optional<OutputFormat> format{};
  feeds::TableStyle style{};
  feeds::Compression compression = feeds::Compression::none;

  [[nodiscard]] bool is_capture() const noexcept {
    return format == OutputFormat::pcap || format == OutputFormat::pcapng;
  }
  [[nodiscard]] bool is_binary() const noexcept {
    return is_capture() || format == OutputFormat::tape;
  }
  [[nodiscard]] bool is_costly() const noexcept {
    return compression != feeds::Compression::none || format == OutputFormat::jsonl ||
           style.spreadsheet;
  }
};

/// The format goes by the extension, unless an option names it. Throws UsageError.
[[nodiscard]] OutputSpec parse_output(std::string_view flag, const std::string& argument);

}  // namespace tapeline::job
