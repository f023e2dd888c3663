#pragma once

// The first records of a table, from which its layout and the style of its values are learnt.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "feeds/text/table/csv_record.hpp"

namespace tapeline::feeds {

struct SampledRecord {
  std::size_t begin = 0;
  std::size_t end = 0;             ///< Past its line end.
  std::uint64_t lines_before = 0;  ///< In the text that was sampled.
  std::vector<std::string> fields;
};

struct Sample {
  static constexpr std::size_t most_records = 128;
  static constexpr std::size_t most_bytes = std::size_t{64} << 10U;

  std::vector<SampledRecord> records;
  /// True if more text would not change it.
  bool ends_in_quotes = false;  ///< An unfinished record of several lines follows the last.
  bool full = false;
};

/// False if no sample of `text` could be full, which is quicker to tell.
[[nodiscard]] bool may_fill_a_sample(std::string_view text) noexcept;

/// The first records of `text` that are neither blank nor broken, as UTF-8.
[[nodiscard]] Sample sample_records(std::string_view text, Dialect dialect, bool last);

}  // namespace tapeline::feeds
