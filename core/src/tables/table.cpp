#include <algorithm>
#include <bit>
#include <limits>
#include <set>

#include <tapeline/core/tables/table.hpp>

#include "core/src/tables/schemas.hpp"

namespace tapeline {
namespace {

bool has_a_known_width(const ColumnType& type) noexcept {
  const auto is_power_within = [&type](std::size_t least, std::size_t most) {
    return std::has_single_bit(type.width) && type.width >= least && type.width <= most;
  };
  switch (type.storage) {
    case Storage::bits:
      return type.width == 0;
    case Storage::signed_integer:
      return is_power_within(1, 32);
    case Storage::unsigned_integer:
      return is_power_within(1, 8);
    case Storage::floating:
      return is_power_within(2, 8);
    case Storage::bytes:
      return type.width > 0;
    case Storage::text:
      return is_power_within(4, 8);
    case Storage::text_views:
      return type.width == sizeof(TextView);
  }
  return false;
}

Table table_of(std::initializer_list<NamedColumn> columns) {
  Schema schema;
  RowBatch batch{columns.size() > 0 ? columns.begin()->rows : 0};
  for (const NamedColumn& one : columns) {
    if (one.rows != batch.rows) {
      throw TableError("column '" + one.field.name + "' has " + std::to_string(one.rows) +
                       " values and the first has " + std::to_string(batch.rows) +
                       ". Give each column a value for every row.");
    }
    schema.push_back(one.field);
    batch.columns.push_back(one.column);
  }
  return Table(std::move(schema), {std::move(batch)});
}

template <class Offset>
std::string_view between_offsets(const Column& column, std::size_t row) noexcept {
  const auto begin = column.value<Offset>(row);
  return {column.text.front().data() + begin,
          static_cast<std::size_t>(column.value<Offset>(row + 1) - begin)};
}

}  // namespace

std::string_view Column::bytes(const ColumnType& type, std::size_t row) const noexcept {
  if (type.storage == Storage::text) {
    return type.width == 4 ? between_offsets<std::int32_t>(*this, row)
                           : between_offsets<std::int64_t>(*this, row);
  }
  if (type.storage != Storage::text_views) {
    return {address(row, type.width), type.width};
  }
  const auto view = value<TextView>(row);
  return {view.size <= TextView::max_inline ? address(row, type.width) + sizeof(view.size)
                                            : text[view.buffer].data() + view.offset,
          view.size};
}

Table::Table(Schema schema, std::vector<RowBatch> batches)
    : schema_(std::make_shared<const Schema>(std::move(schema))), batches_(std::move(batches)) {
  std::set<std::string_view> names;
  for (const Field& field : *schema_) {
    if (!names.insert(field.name).second) {
      throw TableError("two columns are named '" + field.name + "'. Rename one.");
    }
    if (!has_a_known_width(field.type)) {
      throw TableError("column '" + field.name + "' cannot be " + std::to_string(field.type.width) +
                       " bytes wide. See Storage for the widths.");
    }
  }
  std::erase_if(batches_, [](const RowBatch& batch) { return batch.rows == 0; });
  for (const RowBatch& batch : batches_) {
    if (batch.columns.size() != schema_->size() ||
        batch.rows > std::numeric_limits<std::uint32_t>::max()) {
      throw TableError("a batch needs a column for each field, and fewer than 2^32 rows.");
    }
    rows_ += batch.rows;
  }
}

Table::Table(std::initializer_list<NamedColumn> columns) : Table(table_of(columns)) {}

std::size_t Table::index_of(std::string_view name) const {
  const auto found = std::ranges::find(*schema_, name, &Field::name);
  if (found == schema_->end()) {
    throw TableError("there is no column '" + std::string(name) + "'. The columns are " +
                     detail::names_in(*schema_) + ".");
  }
  return static_cast<std::size_t>(found - schema_->begin());
}

std::size_t Table::index_of_like(std::string_view name, const ColumnType& type) const {
  const std::size_t index = index_of(name);
  const ColumnType& stored = schema()[index].type;
  const bool is_alike = type.storage == Storage::text
                            ? stored.storage >= Storage::bytes
                            : stored.storage == type.storage && stored.width == type.width;
  if (!is_alike) {
    throw TableError("column '" + std::string(name) + "' holds " + stored.name +
                     ", which cannot be read as " + type.name + ".");
  }
  return index;
}

}  // namespace tapeline
