#include "feeds/outputs/parquet/chunk_encoder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>
#include <utility>

#include "feeds/io/bytes/byte_order.hpp"
#include "feeds/outputs/parquet/encodings.hpp"

namespace tapeline::feeds::parquet {
namespace {

/// A number in the PLAIN encoding of its field.
class PlainNumber {
 public:
  PlainNumber(const Field& field, std::int64_t number) noexcept
      : size_(field.is_decimal() ? decimal_size : sizeof(number)) {
    if (field.is_decimal()) {
      bytes_[0] = number < 0 ? '\xff' : '\0';
      wire::put_big(&bytes_[1], number);
    } else {
      wire::put_little(bytes_.data(), number);
    }
  }
  [[nodiscard]] std::string_view bytes() const noexcept { return {bytes_.data(), size_}; }

 private:
  std::array<char, decimal_size> bytes_{};
  std::size_t size_;
};

/// `T` is what the numbers' bits are compared as.
template <class T>
Chunk::Bounds bounds_as(const Field& field, std::span<const std::int64_t> numbers) {
  T min = std::bit_cast<T>(numbers.front());
  T max = min;
  for (const std::int64_t number : numbers) {
    min = std::min(min, std::bit_cast<T>(number));
    max = std::max(max, std::bit_cast<T>(number));
  }
  if constexpr (std::floating_point<T>) {
    // The format asks that the bounds take in both zeros.
    min = min == 0 ? -0.0 : min;
    max = max == 0 ? 0.0 : max;
  }
  const auto plain = [&field](T bound) {
    return std::string(PlainNumber(field, std::bit_cast<std::int64_t>(bound)).bytes());
  };
  return {plain(min), plain(max)};
}

Chunk::Bounds number_bounds(const Field& field, std::span<const std::int64_t> numbers) {
  if (field.is_float) {
    return bounds_as<double>(field, numbers);
  }
  return field.type == CellType::count ? bounds_as<std::uint64_t>(field, numbers)
                                       : bounds_as<std::int64_t>(field, numbers);
}

std::optional<Chunk::Bounds> text_bounds(const Dictionary& texts) {
  // The footer stays in memory until the end, so long texts are kept out of it.
  constexpr std::size_t longest = 256;
  std::string_view min = texts.text_at(0);
  std::string_view max = min;
  for (std::size_t index = 1; index < texts.size(); ++index) {
    min = std::min(min, texts.text_at(index));
    max = std::max(max, texts.text_at(index));
  }
  if (std::max(min.size(), max.size()) > longest) {
    return std::nullopt;
  }
  return Chunk::Bounds{std::string(min), std::string(max)};
}

Encoding smaller_encoding(const Dictionary& dictionary, std::span<const std::uint32_t> indices) {
  const std::size_t indexed =
      dictionary.plain().size() + indices.size() * index_width(dictionary.size()) / 8;
  std::size_t plain = 0;
  for (const std::uint32_t index : indices) {
    plain += dictionary.plain_at(index).size();
    if (plain > indexed) {
      return Encoding::dictionary;
    }
  }
  return Encoding::plain;
}

void put_bytes(TextBuffer& page, std::string_view bytes) {
  page.keep(std::ranges::copy(bytes, page.room(bytes.size()).data()).out);
}

}  // namespace

Chunk ChunkEncoder::encode(const Field& field, const ColumnValues& values, std::size_t rows,
                           std::string& out) {
  out.clear();
  const bool is_text = field.type == CellType::text;
  const Dictionary& dictionary = is_text ? values.texts : amount_dictionary_;
  const std::vector<std::uint32_t>& indices = is_text ? values.indices : amount_indices_;
  Chunk chunk{.nulls = values.nulls.size()};
  if (chunk.nulls == rows) {
    amount_indices_.clear();
  } else if (is_text) {
    chunk.bounds = text_bounds(dictionary);
    chunk.encoding = smaller_encoding(dictionary, indices);
  } else if (field.type == CellType::time || field.type == CellType::count) {
    chunk.bounds = number_bounds(field, values.numbers);
    chunk.encoding = Encoding::delta;
  } else {
    index_amounts(field, values.numbers);
    chunk.bounds = number_bounds(field, amounts_.keys());
    chunk.encoding = smaller_encoding(dictionary, indices);
  }
  if (chunk.encoding == Encoding::dictionary) {
    put_bytes(page_, dictionary.plain());
    chunk.size = end_page({.is_dictionary = true, .values = dictionary.size()}, out);
  }
  chunk.data_offset = out.size();
  put_levels(page_, rows, values.nulls);
  put_values(chunk.encoding, values, dictionary, indices);
  chunk.size += end_page({.encoding = chunk.encoding, .values = rows}, out);
  chunk.compressed_size = out.size();
  return chunk;
}

void ChunkEncoder::index_amounts(const Field& field, std::span<const std::int64_t> amounts) {
  amounts_.clear();
  amount_indices_.resize(amounts.size());
  std::ranges::transform(amounts, amount_indices_.begin(), [this](std::int64_t amount) {
    return amounts_.number_of(amount, [](std::uint32_t /*number*/) { return true; });
  });
  amount_dictionary_.clear();
  for (const std::int64_t amount : amounts_.keys()) {
    amount_dictionary_.add(PlainNumber(field, amount).bytes());
  }
}

void ChunkEncoder::put_values(Encoding encoding, const ColumnValues& values,
                              const Dictionary& dictionary,
                              std::span<const std::uint32_t> indices) {
  if (encoding == Encoding::delta) {
    put_deltas(page_, values.numbers);
  } else if (encoding == Encoding::dictionary) {
    put_indices(page_, indices, dictionary.size());
  } else {
    for (const std::uint32_t index : indices) {
      put_bytes(page_, dictionary.plain_at(index));
    }
  }
}

std::size_t ChunkEncoder::end_page(PageHeader header, std::string& out) {
  const std::string_view compressed = compressor_.compress(page_.text());
  header.size = page_.text().size();
  header.compressed_size = compressed.size();
  page_.clear();
  if (!std::in_range<std::int32_t>(std::max(header.size, header.compressed_size))) {
    throw std::length_error("a column has over 2 GiB of text in one row group of Parquet");
  }
  const std::size_t start = out.size();
  append_page_header(out, header);
  const std::size_t header_size = out.size() - start;
  out += compressed;
  return header_size + header.size;
}

}  // namespace tapeline::feeds::parquet
