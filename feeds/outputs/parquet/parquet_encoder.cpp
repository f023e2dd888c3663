#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <tapeline/core/tables/table.hpp>
#include <tapeline/feeds/parquet_encoder.hpp>

#include "feeds/outputs/parquet/file_encoder.hpp"

namespace tapeline::feeds::parquet {
namespace {

/// Keeps what is written to it.
struct GatheredBytes final : ByteSink {
  void write(std::string_view more) override { bytes += more; }

  std::string bytes;
};

Field field_like(const tapeline::Field& column) {
  const Storage storage = column.type.storage;
  if (storage == Storage::text || storage == Storage::text_views) {
    return {column.name};
  }
  Field field{column.name, type_of_column(column.name)};
  field.is_float = field.is_decimal() && storage == Storage::floating;
  const Storage whole =
      field.type == CellType::count ? Storage::unsigned_integer : Storage::signed_integer;
  if (field.type == CellType::text || (storage != whole && !field.is_float) ||
      column.type.width != (field.is_decimal() ? 16U : 8U)) {
    throw TableError("the column '" + column.name + "' is " + column.type.name +
                     ", which no record has under that name. Cast it, or make it text.");
  }
  return field;
}

std::vector<Field> fields_like(const Schema& schema) {
  std::vector<Field> fields(schema.size());
  std::ranges::transform(schema, fields.begin(), field_like);
  return fields;
}

std::int64_t number_at(const tapeline::Column& column, const Field& field, std::size_t row) {
  if (field.is_decimal()) {
    const auto [low, high] = column.value<std::array<std::int64_t, 2>>(row);
    if (high == (low < 0 ? -1 : 0)) {
      return low;
    }
  } else if (!field.is_float || !std::isnan(column.value<double>(row))) {
    return column.value<std::int64_t>(row);
  }
  throw TableError("the column '" + field.name +
                   "' has a value that no record could hold. Leave that row out.");
}

void copy_values(const tapeline::Column& from, const ColumnType& type, const Field& field,
                 std::pair<std::size_t, std::size_t> rows, ColumnValues& to) {
  for (std::size_t row = rows.first; row < rows.second; ++row) {
    if (from.is_null(row)) {
      to.add_null();
    } else if (field.type == CellType::text) {
      to.add_text(from.bytes(type, row));
    } else {
      to.numbers.push_back(number_at(from, field, row));
    }
  }
}

}  // namespace
}  // namespace tapeline::feeds::parquet

namespace tapeline::feeds {

struct ParquetEncoder::State {
  explicit State(Schema its_schema)
      : schema(std::move(its_schema)), file(parquet::fields_like(schema)) {
    group.columns.resize(schema.size());
  }

  void end_group() {
    file.write(group, out);
    group.clear();
  }

  Schema schema;
  parquet::FileEncoder file;
  parquet::RowGroup group;
  parquet::GatheredBytes out;
};

ParquetEncoder::ParquetEncoder(const Table& like)
    : state_(std::make_unique<State>(like.schema())) {}

ParquetEncoder::~ParquetEncoder() = default;

std::string ParquetEncoder::add(const Table& rows) {
  if (rows.schema() != state_->schema) {
    throw TableError("these rows have other columns than the file. Write them to their own.");
  }
  parquet::RowGroup& group = state_->group;
  for (const RowBatch& batch : rows.batches()) {
    for (std::size_t first = 0, end = 0; first < batch.rows; first = end) {
      end = std::min(batch.rows, first + parquet::RowGroup::most_rows - group.rows);
      for (std::size_t index = 0; index < group.columns.size(); ++index) {
        parquet::copy_values(batch.columns[index], state_->schema[index].type,
                             state_->file.fields()[index], {first, end}, group.columns[index]);
      }
      group.rows += end - first;
      if (group.rows == parquet::RowGroup::most_rows) {
        state_->end_group();
      }
    }
  }
  return std::exchange(state_->out.bytes, {});
}

std::string ParquetEncoder::finish(const ParquetMetadata& key_values) {
  if (state_->group.rows > 0) {
    state_->end_group();
  }
  state_->file.write_footer(key_values, state_->out);
  return std::exchange(state_->out.bytes, {});
}

}  // namespace tapeline::feeds
