#include <algorithm>
#include <bit>
#include <utility>

#include "feeds/io/bytes/block_pool.hpp"
#include "feeds/io/bytes/put_text.hpp"
#include "feeds/io/input/row_release.hpp"
#include "feeds/outputs/tables/line_writer.hpp"
#include "feeds/outputs/tables/table_sink.hpp"

namespace tapeline::feeds {
namespace {

using Rows = std::span<const Item<Row>>;

// A row's text was last written by another core. This many rows cover the wait for it.
constexpr std::size_t prefetch_distance = 16;

// Readers skip a blank line, so a row whose only value is empty needs quotes.
constexpr std::string_view empty_row = "\"\"";

void prefetch_text(const Row& row) noexcept {
  __builtin_prefetch(row.bytes);
  __builtin_prefetch(row.bytes + row.size);
}

class RowSink final : public Sink<Row> {
 public:
  RowSink(SinkSetup setup, std::vector<Column> columns)
      : releasers_(std::bit_ceil(setup.inputs.size())),
        lines_(std::move(setup), std::move(columns)) {}

  void open(const Context& context) override { lines_.open(context); }

  std::size_t push(Rows batch) override {
    for (const Item<Row>& item : batch.first(std::min(batch.size(), prefetch_distance))) {
      prefetch_text(item.value);
    }
    Rows left = batch;
    try {
      while (!left.empty()) {
        left =
            left.subspan(lines_.names_sources() ? take_rows<true>(left) : take_rows<false>(left));
      }
    } catch (...) {
      abandon(left, releasers_);
      throw;
    }
    return batch.size();
  }

  Step poll(std::chrono::nanoseconds now) override {
    try {
      return lines_.poll(now);
    } catch (...) {
      release_held(releasers_);
      throw;
    }
  }

  bool finish() override {
    release_held(releasers_);
    lines_.finish();
    return true;
  }

 private:
  /// Takes as many rows as fit in the buffer and the batch, and at least one. If it throws, it has
  /// taken none.
  template <bool with_source>
  std::size_t take_rows(Rows rows) {
    const std::size_t beyond_text = empty_row.size() + lines_.longest_ending();
    const std::span<char> room = lines_.room(rows.front().value.size + beyond_text);
    // These are locals because a store through a char* would make the compiler reload members.
    char* out = room.data();
    const char* const end = out + room.size();
    const char* const full_at = out + std::min(room.size(), lines_.batch().bytes_left());
    rows = rows.first(std::min(rows.size(), lines_.batch().records_left()));
    BlockReleaser* const releasers = releasers_.data();
    const std::size_t releaser_mask = releasers_.size() - 1;

    std::size_t count = 0;
    for (; count < rows.size() && out < full_at; ++count) {
      const Row row = rows[count].value;
      if (static_cast<std::size_t>(end - out) < row.size + beyond_text) [[unlikely]] {
        break;
      }
      if (count + prefetch_distance < rows.size()) {
        prefetch_text(rows[count + prefetch_distance].value);
      }
      out = put_text(out, row.text());
      if constexpr (with_source) {
        out = put_text(out, lines_.ending(row.input));
      } else {
        if (row.size == 0) [[unlikely]] {
          out = put_text(out, empty_row);
        }
        *out++ = '\n';
      }
      releasers[row.input & releaser_mask].release(row.block);
    }
    lines_.keep(out, count);
    return count;
  }

  std::vector<BlockReleaser> releasers_;  // One for each input, whose rows come in runs by block.
  LineWriter lines_;
};

}  // namespace

std::vector<Column> columns_as_typed(std::span<const std::string> names) {
  std::vector<Column> columns;
  for (const std::string& name : names) {
    columns.push_back({name, Column::Type::as_typed});
  }
  return columns;
}

std::unique_ptr<Sink<Row>> make_row_sink(SinkSetup setup, std::vector<Column> columns) {
  return std::make_unique<RowSink>(std::move(setup), std::move(columns));
}

}  // namespace tapeline::feeds
