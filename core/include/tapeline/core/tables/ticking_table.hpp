#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <tapeline/core/tables/ticking_view.hpp>

namespace tapeline {

/// A table whose rows are added, changed and removed. It keeps copies of what it is given.
/// Each call is one update, or throws TableError and changes nothing.
class TickingTable final : public TickingView {
 public:
  explicit TickingTable(Schema schema) : TickingView(std::move(schema)) {}
  explicit TickingTable(const Table& rows) : TickingView(rows.schema()) { add(rows); }

  /// Puts rows after all others, numbered on from the number that it returns.
  std::uint64_t add(const Table& rows);
  /// Gives each numbered row the values at the same place in `values`.
  void change(const std::vector<std::uint64_t>& numbers, const Table& values);
  void remove(const std::vector<std::uint64_t>& numbers);

  [[nodiscard]] std::size_t rows() const noexcept override { return rows_; }
  [[nodiscard]] KeyedRows snapshot() const override;

 private:
  /// A change copies one segment, and snapshots share the rest.
  struct Segment {
    std::vector<std::uint64_t> numbers;
    RowBatch batch;
  };
  struct Place;
  class Rewrite;

  [[nodiscard]] std::vector<Place> places_of(const std::vector<std::uint64_t>& numbers) const;
  [[nodiscard]] KeyedRows edit(const std::vector<std::uint64_t>& numbers, const Table* values);

  std::vector<Segment> segments_;
  std::size_t rows_ = 0;
  std::uint64_t next_number_ = 0;
};

}  // namespace tapeline
