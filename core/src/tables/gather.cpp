#include "core/src/tables/gather.hpp"

#include <array>
#include <cstring>
#include <iterator>
#include <limits>
#include <optional>
#include <utility>

#include "core/src/tables/buffer.hpp"

namespace tapeline::detail {
namespace {

constexpr std::size_t most_short_text = std::numeric_limits<std::int32_t>::max();

/// Makes one column of the result.
class ColumnGather {
 public:
  ColumnGather(const ColumnType& type, std::span<const RowBatch> batches, std::size_t index,
               std::span<const Pick> picks, std::pmr::memory_resource* memory)
      : type_(&type), picks_(picks), memory_(memory) {
    sources_.reserve(batches.size());
    starts_.reserve(batches.size());
    for (const RowBatch& batch : batches) {
      const Column& source = batch.columns[index];
      sources_.push_back(&source);
      starts_.push_back(source.address(0, type.width));
      may_have_nulls_ = may_have_nulls_ || source.validity != nullptr;
    }
  }

  /// Empty if its text is too long for its offsets.
  std::optional<Column> finish() && {
    if (may_have_nulls_) {
      result_.validity =
          copy_bits([](const Column& from, std::size_t row) { return !from.is_null(row); });
    }
    if (!copy_values()) {
      return std::nullopt;
    }
    result_.owner = std::make_shared<const Owners>(std::move(owners_));
    return std::move(result_);
  }

 private:
  using Owners = std::vector<std::shared_ptr<const void>>;

  template <class T>
  T* allocate(std::size_t count) {
    const Buffer<T> buffer(count, memory_);
    owners_.push_back(buffer.owner());
    return buffer.data();
  }

  bool copy_values() {
    switch (type_->storage) {
      case Storage::bits:
        result_.values =
            copy_bits([](const Column& from, std::size_t row) { return from.value<bool>(row); });
        return true;
      case Storage::text:
        return type_->width == 4 ? copy_text<std::int32_t>() : copy_text<std::int64_t>();
      case Storage::text_views:
        return copy_views();
      default:
        copy_any_width();
        return true;
    }
  }

  const std::uint8_t* copy_bits(const auto& bit_of) {
    auto* const bytes = allocate<std::uint8_t>((picks_.size() + 7) / 8);
    for (std::size_t first = 0; first < picks_.size(); first += 8) {
      unsigned byte = 0;
      for (std::size_t bit = 0; bit < std::min<std::size_t>(8, picks_.size() - first); ++bit) {
        const Pick pick = picks_[first + bit];
        byte |= unsigned{bit_of(*sources_[pick.batch], pick.row)} << bit;
      }
      bytes[first / 8] = static_cast<std::uint8_t>(byte);
    }
    return bytes;
  }

  void copy_any_width() {
    switch (type_->width) {
      case 1:
        copy_fixed(std::integral_constant<std::size_t, 1>());
        break;
      case 2:
        copy_fixed(std::integral_constant<std::size_t, 2>());
        break;
      case 4:
        copy_fixed(std::integral_constant<std::size_t, 4>());
        break;
      case 8:
        copy_fixed(std::integral_constant<std::size_t, 8>());
        break;
      case 16:
        copy_fixed(std::integral_constant<std::size_t, 16>());
        break;
      default:
        copy_fixed(type_->width);
    }
  }

  void* copy_fixed(auto width) {
    char* const values = allocate<char>(picks_.size() * width);
    result_.values = values;
    char* out = values;
    const char* const* const starts = starts_.data();  // Or each store would reload it.
    const auto address_of = [=](Pick pick) {
      return starts[pick.batch] + std::size_t{pick.row} * width;
    };
    // After a sort each row is a cache miss, and the core alone overlaps too few of them.
    constexpr std::size_t lookahead = 48;
    for (const Pick *pick = picks_.data(), *const end = pick + picks_.size(); pick < end; ++pick) {
      if (end - pick > std::ptrdiff_t{lookahead}) [[likely]] {
        __builtin_prefetch(address_of(pick[lookahead]));
      }
      std::memcpy(out, address_of(*pick), width);
      out += width;
    }
    return values;
  }

  template <class Offset>
  bool copy_text() {
    // Most text here is a symbol, for which one wide move beats a call.
    constexpr std::size_t wide_move = 16;
    auto* const offsets = allocate<Offset>(picks_.size() + 1);
    const auto bounds_of = [starts = starts_.data()](Pick pick) {
      std::array<Offset, 2> both{};
      std::memcpy(&both, starts[pick.batch] + std::size_t{pick.row} * sizeof(Offset), sizeof(both));
      return std::pair(static_cast<std::size_t>(both[0]), static_cast<std::size_t>(both[1]));
    };
    std::size_t total = 0;
    Offset* offset = offsets;
    for (const Pick pick : picks_) {
      *offset++ = static_cast<Offset>(total);
      const auto [begin, end] = bounds_of(pick);
      total += end - begin;
    }
    if (sizeof(Offset) == 4 && total > most_short_text) {
      return false;
    }
    *offset = static_cast<Offset>(total);
    char* out = allocate<char>(total + wide_move);
    result_.values = offsets;
    result_.text = {{out, total}};
    std::vector<std::string_view> texts(sources_.size());
    std::ranges::transform(sources_, texts.begin(), [](auto* from) { return from->text.front(); });
    for (const std::string_view* const text = texts.data(); const Pick pick : picks_) {
      const auto [begin, end] = bounds_of(pick);
      const std::string_view from = text[pick.batch];
      if (end - begin <= wide_move && begin + wide_move <= from.size()) [[likely]] {
        std::memcpy(out, from.data() + begin, wide_move);
      } else {
        std::copy_n(from.data() + begin, end - begin, out);
      }
      out += end - begin;
    }
    return true;
  }

  // Long text is copied too, so that the result does not keep its inputs alive.
  bool copy_views() {
    const std::span views(
        static_cast<TextView*>(copy_fixed(std::integral_constant<std::size_t, sizeof(TextView)>())),
        picks_.size());
    std::size_t total = 0;
    for (std::size_t index = 0; index < views.size(); ++index) {
      if (may_have_nulls_ && result_.is_null(index)) {
        views[index] = {};
      }
      total += views[index].size > TextView::max_inline ? views[index].size : 0;
    }
    if (total == 0 || total > most_short_text) {
      return total == 0;
    }
    char* const text = allocate<char>(total);
    result_.text = {{text, total}};
    for (std::size_t index = 0, used = 0; index < views.size(); ++index) {
      if (TextView& view = views[index]; view.size > TextView::max_inline) {
        const std::string_view from = sources_[picks_[index].batch]->text[view.buffer];
        std::memcpy(text + used, from.data() + view.offset, view.size);
        view.buffer = 0;
        view.offset = static_cast<std::uint32_t>(std::exchange(used, used + view.size));
      }
    }
    return true;
  }

  const ColumnType* type_;
  std::span<const Pick> picks_;
  std::pmr::memory_resource* memory_;
  std::vector<const Column*> sources_;
  std::vector<const char*> starts_;
  bool may_have_nulls_ = false;
  Column result_;
  Owners owners_;
};

}  // namespace

std::vector<RowBatch> gather(const Schema& schema, std::span<const RowBatch> batches,
                             std::span<const Pick> picks, std::pmr::memory_resource* memory) {
  RowBatch batch{picks.size()};
  for (std::size_t index = 0; index < schema.size(); ++index) {
    std::optional<Column> column =
        ColumnGather(schema[index].type, batches, index, picks, memory).finish();
    if (!column) {
      batch = {};
      std::vector<RowBatch> halves = gather(schema, batches, picks.first(picks.size() / 2), memory);
      std::ranges::move(gather(schema, batches, picks.subspan(picks.size() / 2), memory),
                        std::back_inserter(halves));
      return halves;
    }
    batch.columns.push_back(std::move(*column));
  }
  return {std::move(batch)};
}

void for_each(const TableOptions& options, std::size_t count, const TableOptions::Task& task) {
  if (options.for_each) {
    return options.for_each(count, task);
  }
  for (std::size_t index = 0; index < count; ++index) {
    task(index);
  }
}

Table table_of_parts(const Schema& schema, std::size_t parts, const TableOptions& options,
                     const std::function<std::vector<RowBatch>(std::size_t)>& make_part) {
  std::vector<std::vector<RowBatch>> made(parts);
  for_each(options, parts, [&](std::size_t part) { made[part] = make_part(part); });
  std::vector<RowBatch> batches;
  for (std::vector<RowBatch>& part : made) {
    std::ranges::move(part, std::back_inserter(batches));
  }
  return Table(schema, std::move(batches));
}

}  // namespace tapeline::detail
