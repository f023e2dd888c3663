#pragma once

// The last line of a Daily TAQ file: END, the date, the number of rows, and empty fields.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "feeds/io/input/feed_input.hpp"
#include "feeds/text/taq/columns.hpp"

namespace tapeline::feeds::taq {

/// Tells trailers from rows, and holds the rows to what each says.
class Trailers {
 public:
  /// The table and the input must outlive it.
  Trailers(const TextTable& table, FeedInput& input, const Columns& columns);

  /// The date in the trailer that ends `text`, which is another copy of the table's.
  [[nodiscard]] std::optional<std::chrono::sys_days> date_ending(ByteStream& text) const;
  /// The date that the rows are being given, unless they have their own.
  void expect(std::chrono::sys_days date) noexcept { date_ = date; }

  /// False if the table's current record is no trailer. Throws if it shows the rows to be wrong.
  [[nodiscard]] bool take(std::span<const std::string_view> fields);
  void end();

 private:
  struct Trailer {
    std::optional<std::chrono::sys_days> date;
    std::optional<std::uint64_t> rows;
  };

  [[nodiscard]] std::optional<Trailer> parse(std::span<const std::string_view> fields) const;
  [[nodiscard]] std::uint64_t rows_since_last() const noexcept {
    return table_->tally().all() - rows_before_.value_or(0);
  }

  const TextTable* table_;
  FeedInput* input_;
  bool is_due_;
  /// The fields of the time, the exchange and the symbol. A trailer moves with those columns.
  std::array<std::size_t, 3> moved_{};
  std::optional<std::chrono::sys_days> date_;
  std::optional<std::uint64_t> rows_before_;  // The last trailer, if there has been one.
};

}  // namespace tapeline::feeds::taq
