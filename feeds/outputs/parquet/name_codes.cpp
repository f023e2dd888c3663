#include "feeds/outputs/parquet/name_codes.hpp"

#include <algorithm>
#include <span>

#include "feeds/io/bytes/utf8.hpp"

namespace tapeline::feeds::parquet {
namespace {

/// Moves the rows that have this code to the column's nulls. No branch would be predicted.
void take_out_nulls(ColumnValues& column, std::uint32_t code_of_null) {
  const auto count = static_cast<std::size_t>(std::ranges::count(column.indices, code_of_null));
  if (count == 0) {
    return;
  }
  column.nulls.resize(count + 1);
  const std::span<std::uint32_t> codes = column.indices;
  std::uint32_t nulls = 0;
  for (std::uint32_t row = 0; row < codes.size(); ++row) {
    const std::uint32_t code = codes[row];
    column.nulls[nulls] = row;
    codes[row - nulls] = code;
    nulls += code == code_of_null ? 1 : 0;
  }
  column.nulls.pop_back();
  column.indices.resize(codes.size() - count);
}

}  // namespace

// The empty text is the first, so that its code is `empty`.
NameCodes::NameCodes() { static_cast<void>(look_up({})); }

std::uint32_t NameCodes::look_up(std::string_view utf8) { return texts_.index_of(utf8); }

void NameCodes::learn(std::size_t number, std::string_view text) {
  if (number >= codes_.size()) {
    codes_.resize(2 * number + 1, absent);
  }
  codes_[number] = is_utf8(text) ? code_of(text) : code_of(as_utf8(text));
}

void NameCodes::index(ColumnValues& column, bool empty_is_null) {
  if (empty_is_null) {
    take_out_nulls(column, empty);
  }
  index_by_code_.assign(texts_.size(), absent);
  for (const std::uint32_t code : column.indices) {
    index_by_code_[code] = 0;
  }
  std::uint32_t used = 0;
  for (std::uint32_t code = 0; code < texts_.size(); ++code) {
    if (index_by_code_[code] != absent) {
      index_by_code_[code] = used++;
      column.texts.add(texts_.plain_at(code));
    }
  }
  for (std::uint32_t& code : column.indices) {
    code = index_by_code_[code];
  }
}

}  // namespace tapeline::feeds::parquet
