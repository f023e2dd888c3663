#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <tapeline/feeds/detail/text/text_table.hpp>
#include <tapeline/feeds/detail/values/time_reader.hpp>

namespace tapeline::feeds {

/// Whether the instant that a written time stands for depends on the zone it is read in.
[[nodiscard]] bool names_no_zone(std::string_view time);

/// The times in one column of a table, with the date beside them if they need one.
class TimeColumn {
 public:
  /// The table must outlive it, and still have its sample.
  TimeColumn(TextTable& table, std::size_t column);

  /// Reads the table's current row. False if its time was bad, and the row has been refused.
  [[nodiscard]] bool read(std::int64_t& instant);
  /// For a column that has no dates beside it.
  [[nodiscard]] Parsed parse(std::string_view time) noexcept {
    return corrected(reader_.read(time));
  }

  [[nodiscard]] std::size_t column() const noexcept { return column_; }
  [[nodiscard]] std::optional<std::size_t> date_column() const noexcept { return date_column_; }
  [[nodiscard]] const TimeReader& reader() const noexcept { return reader_; }
  /// The zone of times that name none.
  [[nodiscard]] const Zone& zone() const noexcept { return zone_; }
  /// Whether the first time depends on that zone.
  [[nodiscard]] bool names_no_zone() const noexcept { return names_no_zone_; }
  /// The first time in the sample that can be read.
  [[nodiscard]] std::optional<std::int64_t> first() const noexcept { return first_; }

 private:
  [[nodiscard]] TimeHints given_hints() const;
  TimeReader learn();
  bool learn_from_first(std::string_view text);
  [[nodiscard]] Parsed corrected(Parsed time) const noexcept {
    if (time.ok() && __builtin_add_overflow(time.value, offset_, &time.value)) [[unlikely]] {
      time.fault = Fault::overflow;
    }
    return time;
  }

  TextTable* table_;
  std::size_t column_;
  std::int64_t offset_;
  std::optional<std::size_t> date_column_;
  Zone zone_;
  TimeReader reader_;
  std::optional<std::int64_t> first_;
  bool names_no_zone_ = false;
  bool is_blank_so_far_ = false;
};

}  // namespace tapeline::feeds
