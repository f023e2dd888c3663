#include <algorithm>
#include <iterator>
#include <numeric>
#include <ranges>
#include <string>

#include <tapeline/core/tables/ticking_table.hpp>

#include "core/src/tables/gather.hpp"
#include "core/src/tables/schemas.hpp"

namespace tapeline {
namespace {

using detail::Pick;

constexpr std::size_t longest_segment = 8192;

std::vector<RowBatch> checked_batches(const Schema& schema, const Table& rows) {
  return detail::batches_in_order_of(schema, "the ticking table", rows, "the new data");
}

}  // namespace

/// Where a numbered row is kept.
struct TickingTable::Place {
  std::uint64_t number;
  std::size_t segment;
  std::size_t asked_as;  ///< Its position in the caller's list.
};

/// Picks numbered rows from old segments and new batches, and copies them.
class TickingTable::Rewrite {
 public:
  Rewrite(const Schema& schema, std::vector<RowBatch> batches)
      : schema_(&schema), batches_(std::move(batches)) {
    for (std::uint32_t batch = 0; batch < batches_.size(); ++batch) {
      for (std::uint32_t row = 0; row < batches_[batch].rows; ++row) {
        new_rows_.push_back({batch, row});
      }
    }
  }

  /// Returns the `batch` of a pick from it.
  std::uint32_t admit(const Segment& segment) {
    batches_.push_back(segment.batch);
    return static_cast<std::uint32_t>(batches_.size() - 1);
  }
  [[nodiscard]] Pick new_row(std::size_t index) const noexcept { return new_rows_[index]; }

  struct Rows {
    std::vector<std::uint64_t> numbers;
    std::vector<Pick> picks;

    void add(std::uint64_t number, Pick pick) {
      numbers.push_back(number);
      picks.push_back(pick);
    }
  };

  [[nodiscard]] std::vector<Segment> segments_of(const Rows& rows) const {
    std::vector<Segment> segments;
    for (std::size_t done = 0; done < rows.picks.size();) {
      const std::size_t count = std::min(longest_segment, rows.picks.size() - done);
      for (RowBatch& batch : copy(std::span(rows.picks).subspan(done, count))) {
        const auto numbers = std::span(rows.numbers).subspan(done, batch.rows);
        done += batch.rows;
        segments.push_back({{numbers.begin(), numbers.end()}, std::move(batch)});
      }
    }
    return segments;
  }
  [[nodiscard]] KeyedRows keyed(Rows rows) const {
    return {Table(*schema_, copy(rows.picks)), {{{}, std::move(rows.numbers)}}};
  }

 private:
  [[nodiscard]] std::vector<RowBatch> copy(std::span<const Pick> picks) const {
    return detail::gather(*schema_, batches_, picks, std::pmr::new_delete_resource());
  }

  const Schema* schema_;
  std::vector<RowBatch> batches_;
  std::vector<Pick> new_rows_;
};

std::uint64_t TickingTable::add(const Table& rows) {
  const std::vector<RowBatch> batches = checked_batches(schema(), rows);
  const std::uint64_t first = next_number_;
  if (rows.rows() == 0) {
    return first;
  }
  // Like the carries of a counter, this copies a row a few times and leaves few segments.
  auto tail = segments_.end();
  for (std::size_t size = rows.rows(); tail != segments_.begin(); size += (--tail)->batch.rows) {
    if (const std::size_t before = (tail - 1)->batch.rows;
        before > size || before + size > longest_segment) {
      break;
    }
  }
  Rewrite rewrite(schema(), batches);
  Rewrite::Rows kept;
  for (const Segment& segment : std::span(tail, segments_.end())) {
    const std::uint32_t batch = rewrite.admit(segment);
    for (std::uint32_t row = 0; row < segment.batch.rows; ++row) {
      kept.add(segment.numbers[row], {batch, row});
    }
  }
  std::vector<std::uint64_t> numbers(rows.rows());
  std::iota(numbers.begin(), numbers.end(), first);
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    kept.add(numbers[index], rewrite.new_row(index));
  }
  std::vector<Segment> fresh = rewrite.segments_of(kept);
  segments_.erase(tail, segments_.end());
  std::ranges::move(fresh, std::back_inserter(segments_));
  rows_ += rows.rows();
  next_number_ += rows.rows();

  TableUpdate update = empty_update();
  update.added = {Table(schema(), batches), {{{}, std::move(numbers)}}};
  publish(std::move(update));
  return first;
}

void TickingTable::change(const std::vector<std::uint64_t>& numbers, const Table& values) {
  if (numbers.size() != values.rows()) {
    throw TableError(std::to_string(numbers.size()) + " rows are to change, and the new data has " +
                     std::to_string(values.rows()) + ". Give one new row for each.");
  }
  TableUpdate update = empty_update();
  update.changed = edit(numbers, &values);
  if (!numbers.empty()) {
    publish(std::move(update));
  }
}

void TickingTable::remove(const std::vector<std::uint64_t>& numbers) {
  TableUpdate update = empty_update();
  update.removed = edit(numbers, nullptr);
  rows_ -= numbers.size();
  if (!numbers.empty()) {
    publish(std::move(update));
  }
}

KeyedRows TickingTable::snapshot() const {
  std::vector<RowBatch> batches;
  batches.reserve(segments_.size());
  KeyedRows::Run run;
  run.rows.reserve(rows_);
  for (const Segment& segment : segments_) {
    batches.push_back(segment.batch);
    run.rows.insert(run.rows.end(), segment.numbers.begin(), segment.numbers.end());
  }
  return {Table(schema(), std::move(batches)), {std::move(run)}};
}

auto TickingTable::places_of(const std::vector<std::uint64_t>& numbers) const
    -> std::vector<Place> {
  std::vector<Place> places;
  for (const std::uint64_t number : numbers) {
    const auto segment = std::ranges::lower_bound(
        segments_, number, {}, [](const Segment& one) { return one.numbers.back(); });
    if (segment == segments_.end() || !std::ranges::binary_search(segment->numbers, number)) {
      throw TableError("there is no row " + std::to_string(number) + ": it " +
                       (number < next_number_ ? "was removed" : "has not been added") + ".");
    }
    places.push_back(
        {number, static_cast<std::size_t>(segment - segments_.begin()), places.size()});
  }
  std::ranges::sort(places, {}, &Place::number);
  if (const auto twice = std::ranges::adjacent_find(places, {}, &Place::number);
      twice != places.end()) {
    throw TableError("row " + std::to_string(twice->number) + " is named twice. Name it once.");
  }
  return places;
}

// Without values, the rows are removed. Nothing changes until all that could throw is done.
KeyedRows TickingTable::edit(const std::vector<std::uint64_t>& numbers, const Table* values) {
  const std::vector<Place> places = places_of(numbers);
  const bool keeps = values != nullptr;
  const std::vector<RowBatch> batches =
      keeps ? checked_batches(schema(), *values) : std::vector<RowBatch>();
  Rewrite rewrite(schema(), batches);
  Rewrite::Rows edited;
  std::vector<std::pair<std::size_t, std::vector<Segment>>> replacements;
  for (auto place = places.begin(); place != places.end();) {
    const std::size_t index = place->segment;
    const Segment& segment = segments_[index];
    const std::uint32_t batch = rewrite.admit(segment);
    Rewrite::Rows kept;
    for (std::uint32_t row = 0; row < segment.batch.rows; ++row) {
      Pick pick{batch, row};
      const bool is_named = place != places.end() && place->number == segment.numbers[row];
      if (is_named) {
        pick = keeps ? rewrite.new_row(place->asked_as) : pick;
        edited.add((place++)->number, pick);
      }
      if (keeps || !is_named) {
        kept.add(segment.numbers[row], pick);
      }
    }
    replacements.emplace_back(index, rewrite.segments_of(kept));
  }
  KeyedRows result = rewrite.keyed(std::move(edited));
  for (auto& [index, fresh] : replacements | std::views::reverse) {
    const auto at = segments_.begin() + static_cast<std::ptrdiff_t>(index);
    if (fresh.size() == 1) {
      *at = std::move(fresh.front());
    } else {
      segments_.insert(segments_.erase(at), fresh.begin(), fresh.end());
    }
  }
  return result;
}

}  // namespace tapeline
