#include "core/src/tables/sort_keys.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include <tapeline/core/detail/merge/keys.hpp>

#include "core/src/tables/buffer.hpp"
#include "core/src/tables/gather.hpp"

namespace tapeline::detail {
namespace {

struct Source {
  const ColumnType* type;
  const Column* column;
  std::size_t rows;
  std::pmr::memory_resource* memory;

  template <class Key>
  [[nodiscard]] BatchKeys<Key> each(const auto& key_of) const {
    const Buffer<Key> keys(rows, memory);
    for (std::size_t row = 0; row < rows; ++row) {
      std::construct_at(keys.data() + row, key_of(row));
    }
    return {keys.span(), keys.owner()};
  }
  template <class T>
  [[nodiscard]] BatchKeys<std::int64_t> encoded() const {
    return each<std::int64_t>(
        [this](std::size_t row) { return KeyCodec<T>::encode(column->value<T>(row)); });
  }
};

// C++20 has no 16-bit float, but its bits are a sign and a magnitude like any other's.
std::int64_t key_of_half(std::uint16_t bits) noexcept {
  constexpr std::int64_t infinity = 0x7c00;
  const std::int64_t magnitude = bits & 0x7fffU;
  const std::int64_t number = bits == magnitude ? magnitude : -magnitude;
  return magnitude > infinity ? highest_int : number;
}

template <class Signed>
BatchKeys<std::int64_t> integers(const Source& source) {
  return source.type->storage == Storage::signed_integer
             ? source.encoded<Signed>()
             : source.encoded<std::make_unsigned_t<Signed>>();
}

BatchKeys<std::int64_t> number_keys(const Source& source) {
  const std::size_t width = source.type->width;
  if (source.type->storage == Storage::floating) {
    if (width == 2) {
      return source.each<std::int64_t>(
          [&](std::size_t row) { return key_of_half(source.column->value<std::uint16_t>(row)); });
    }
    return width == 4 ? source.encoded<float>() : source.encoded<double>();
  }
  switch (width) {
    case 0:
      return source.encoded<bool>();
    case 1:
      return integers<std::int8_t>(source);
    case 2:
      return integers<std::int16_t>(source);
    case 4:
      return integers<std::int32_t>(source);
    default:
      break;
  }
  const void* const first = source.column->address(0, width);
  if (source.type->storage == Storage::signed_integer &&
      std::bit_cast<std::uintptr_t>(first) % alignof(std::int64_t) == 0) {
    return {{static_cast<const std::int64_t*>(first), source.rows}};
  }
  return integers<std::int64_t>(source);
}

// With its bytes reversed and its sign flipped, a wide integer compares as text.
BatchKeys<std::string_view> wide_integer_keys(const Source& source) {
  static_assert(std::endian::native == std::endian::little);
  const std::size_t width = source.type->width;
  const Buffer<char> text(source.rows * width, source.memory);
  BatchKeys<std::string_view> keys = source.each<std::string_view>([&](std::size_t row) {
    char* const out = text.data() + row * width;
    std::ranges::reverse_copy(source.column->bytes(*source.type, row), out);
    *out = static_cast<char>(static_cast<unsigned char>(*out) ^ 0x80U);
    return std::string_view(out, width);
  });
  keys.owner =
      std::make_shared<std::pair<std::shared_ptr<const void>, Buffer<char>>>(keys.owner, text);
  return keys;
}

BatchKeys<std::string_view> text_keys(const Source& source) {
  if (source.type->storage == Storage::signed_integer) {
    return wide_integer_keys(source);
  }
  return source.each<std::string_view>([&](std::size_t row) {
    return source.column->is_null(row) ? std::string_view()
                                       : source.column->bytes(*source.type, row);
  });
}

}  // namespace

std::variant<TableKeys<std::int64_t>, TableKeys<std::string_view>> keys_of(
    const Table& table, std::size_t column, const TableOptions& options) {
  const ColumnType& type = table.schema()[column].type;
  const auto of_each_batch = [&](const auto& make) {
    std::vector<decltype(make(Source{}))> keys(table.batches().size());
    for_each(options, keys.size(), [&](std::size_t index) {
      const RowBatch& batch = table.batches()[index];
      keys[index] = make({&type, &batch.columns[column], batch.rows, options.memory});
    });
    return keys;
  };
  if (type.storage <= Storage::floating && type.width <= sizeof(std::int64_t)) {
    return of_each_batch(number_keys);
  }
  return of_each_batch(text_keys);
}

}  // namespace tapeline::detail
