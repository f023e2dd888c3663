#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "feeds/io/values/time_reader.hpp"
#include "feeds/text/table/text_table.hpp"

namespace tapeline::feeds {

/// Whether the instant that a written time stands for depends on the zone it is read in.
[[nodiscard]] bool names_no_zone(std::string_view time);

/// The times in one column of a table, with the date and the part of a second beside them.
class TimeColumn {
 public:
  /// Vendors write an epoch time of 0 where they have none.
  enum class Zero : std::uint8_t { is_a_time, gives_way };
  static constexpr std::string_view no_time_but_zero =
      "the time is 0, and no other column has one. Fill it in, or leave such rows out with "
      ",where=.";

  /// The table must outlive it, and still have its sample.
  TimeColumn(TextTable& table, std::size_t column, Zero zero = Zero::is_a_time);

  /// For the times that order the input. Notes a zone that had to be assumed, and throws if another
  /// input has one.
  void check_zone() const;

  /// Reads the table's current row. False if its time was bad, and the row has been refused.
  [[nodiscard]] bool read(std::int64_t& instant);
  /// Whether parse() can read most rows, with no other column.
  [[nodiscard]] bool stands_alone() const noexcept {
    return !date_column_ && !fraction_ && !is_zero_so_far_;
  }
  /// A fault here means only that the row is one for read().
  [[nodiscard]] Parsed parse(std::string_view time) noexcept {
    const Parsed parsed = reader_.read(time);
    return parsed.value == 0 && has_spares() ? Parsed{.fault = Fault::empty} : corrected(parsed);
  }

  [[nodiscard]] std::size_t column() const noexcept { return column_; }
  /// All that a time is put together from: its date, its own column and its fraction.
  [[nodiscard]] std::vector<std::size_t> columns() const;
  /// Whether another column gives the time where this one is 0.
  [[nodiscard]] bool has_spares() const noexcept { return !spares_.empty(); }
  [[nodiscard]] const TimeReader& reader() const noexcept { return reader_; }
  /// The zone of times that name none.
  [[nodiscard]] Zone zone() const { return zone_.value_or(Zone()); }
  /// The zone that its clock times are in: the one given for it, or else the first time's own.
  [[nodiscard]] Zone local_zone() const { return zone_.value_or(written_zone_); }
  /// Whether some of the first times depend on zone().
  [[nodiscard]] bool names_no_zone() const noexcept { return names_no_zone_; }
  /// Whether they are read as UTC only because nothing says otherwise.
  [[nodiscard]] bool assumes_zone() const noexcept { return names_no_zone_ && !zone_; }
  /// The first time in the sample that can be read.
  [[nodiscard]] std::optional<std::int64_t> first() const noexcept { return first_; }

 private:
  struct Spare {
    std::size_t column = 0;
    TimeReader reader;
    bool is_noted = false;
  };
  struct Fraction {
    std::size_t column = 0;
    std::int64_t unit = 1;  // In nanoseconds.
  };

  [[nodiscard]] TimeHints given_hints() const;
  [[nodiscard]] std::vector<Spare> find_spares() const;
  TimeReader learn();
  void survey_sample();
  void join_parts(bool has_whole_seconds);
  bool learn_from_first(std::string_view text);
  bool read_spare(std::int64_t& instant);
  bool add_fraction(std::int64_t& instant);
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
  std::optional<Fraction> fraction_;
  std::optional<Zone> zone_;
  Zone written_zone_;
  std::vector<Spare> spares_;
  bool is_zero_so_far_ = false;  // Until it has a time of its own, `reader_` is a spare's.
  TimeReader reader_;
  std::optional<std::int64_t> first_;
  bool names_no_zone_ = false;
  bool names_a_zone_ = false;
  bool is_blank_so_far_ = false;
};

}  // namespace tapeline::feeds
