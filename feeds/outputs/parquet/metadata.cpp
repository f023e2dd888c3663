// Each number before a value is the id of its field in parquet.thrift.
#include "feeds/outputs/parquet/metadata.hpp"

#include "feeds/outputs/parquet/thrift.hpp"

namespace tapeline::feeds::parquet {
namespace {

enum class Physical : std::uint8_t { int64 = 2, real = 5, byte_array = 6, fixed_bytes = 7 };
enum class Converted : std::uint8_t { utf8 = 0, decimal = 5, uint64 = 14 };
enum class PageType : std::uint8_t { data = 0, dictionary = 2 };
constexpr int optional_repetition = 1;
constexpr int zstd_codec = 6;

Physical physical_type(const Field& field) noexcept {
  if (field.type == CellType::text) {
    return Physical::byte_array;
  }
  if (field.is_decimal()) {
    return Physical::fixed_bytes;
  }
  return field.is_float ? Physical::real : Physical::int64;
}

void fill_logical_type(Thrift& logical, const Field& field) {
  if (field.type == CellType::text) {
    logical.tag(1);
  } else if (field.type == CellType::time) {
    logical.structure(8, [&](Thrift& timestamp) {
      timestamp.boolean(1, !field.is_naive);
      timestamp.structure(2, [](Thrift& unit) { unit.tag(3); });  // Nanoseconds.
    });
  } else if (field.type == CellType::count) {
    logical.structure(10, [](Thrift& integer) {
      integer.i8(1, 64);
      integer.boolean(2, false);  // It is not signed.
    });
  } else {
    logical.structure(5, [&](Thrift& decimal) {
      decimal.i32(1, field.places());
      decimal.i32(2, decimal_precision);
    });
  }
}

// Older readers know only the converted type, which nanoseconds do not have.
void fill_schema_element(Thrift& element, const Field& field) {
  element.i32(1, physical_type(field));
  if (field.is_decimal()) {
    element.i32(2, decimal_size);
  }
  element.i32(3, optional_repetition);
  element.binary(4, field.name);
  if (field.is_decimal()) {
    element.i32(6, Converted::decimal);
    element.i32(7, field.places());
    element.i32(8, decimal_precision);
  } else if (field.type == CellType::text || field.type == CellType::count) {
    element.i32(6, field.type == CellType::text ? Converted::utf8 : Converted::uint64);
  }
  if (!field.is_float) {
    element.structure(10, [&](Thrift& logical) { fill_logical_type(logical, field); });
  }
}

void fill_column_metadata(Thrift& column, const Field& field, const Chunk& chunk,
                          std::size_t rows) {
  const bool has_dictionary = chunk.encoding == Encoding::dictionary;
  column.i32(1, physical_type(field));
  std::string& encodings = column.list(2, Thrift::Type::i32, has_dictionary ? 3 : 2);
  Thrift::append_integer(encodings, Encoding::rle);
  Thrift::append_integer(encodings, chunk.encoding);
  if (has_dictionary) {
    Thrift::append_integer(encodings, Encoding::plain);
  }
  Thrift::append_binary(column.list(3, Thrift::Type::binary, 1), field.name);
  column.i32(4, zstd_codec);
  column.i64(5, rows);
  column.i64(6, chunk.size);
  column.i64(7, chunk.compressed_size);
  column.i64(9, chunk.data_offset);
  if (has_dictionary) {
    column.i64(11, chunk.offset);
  }
  column.structure(12, [&](Thrift& statistics) {
    statistics.i64(3, chunk.nulls);
    if (chunk.bounds) {
      statistics.binary(5, chunk.bounds->max);
      statistics.binary(6, chunk.bounds->min);
      statistics.boolean(7, true);  // Both are exact.
      statistics.boolean(8, true);
    }
  });
}

void append_schema(std::string& elements, std::span<const Field> fields) {
  Thrift::append(elements, [&](Thrift& root) {
    root.binary(4, "schema");
    root.i32(5, fields.size());
  });
  for (const Field& field : fields) {
    Thrift::append(elements, [&](Thrift& element) { fill_schema_element(element, field); });
  }
}

}  // namespace

void append_page_header(std::string& out, const PageHeader& page) {
  Thrift::append(out, [&](Thrift& header) {
    header.i32(1, page.is_dictionary ? PageType::dictionary : PageType::data);
    header.i32(2, page.size);
    header.i32(3, page.compressed_size);
    header.structure(page.is_dictionary ? 7 : 5, [&](Thrift& details) {
      details.i32(1, page.values);
      details.i32(2, page.encoding);
      if (!page.is_dictionary) {
        details.i32(3, Encoding::rle);  // Of the definition levels, and then the repetition levels.
        details.i32(4, Encoding::rle);
      }
    });
  });
}

void RowGroupList::add(std::span<const Field> fields, std::span<const Chunk> chunks,
                       std::size_t its_rows) {
  Thrift::append(encoded, [&](Thrift& group) {
    std::string& columns = group.list(1, Thrift::Type::structure, chunks.size());
    std::size_t size = 0;
    for (std::size_t index = 0; index < chunks.size(); ++index) {
      size += chunks[index].size;
      Thrift::append(columns, [&](Thrift& chunk) {
        chunk.i64(2, 0);  // An offset that is required, and no longer used.
        chunk.structure(3, [&](Thrift& column) {
          fill_column_metadata(column, fields[index], chunks[index], its_rows);
        });
      });
    }
    group.i64(2, size);
    group.i64(3, its_rows);
  });
  ++count;
  rows += its_rows;
}

void append_file_metadata(std::string& out, std::span<const Field> fields,
                          const RowGroupList& groups, const ParquetMetadata& key_values) {
  constexpr Thrift::Type structure = Thrift::Type::structure;
  Thrift::append(out, [&](Thrift& file) {
    file.i32(1, 2);  // The format's version.
    append_schema(file.list(2, structure, fields.size() + 1), fields);
    file.i64(3, groups.rows);
    file.list(4, structure, groups.count) += groups.encoded;
    std::string& pairs = file.list(5, structure, key_values.size());
    for (const auto& key_value : key_values) {
      Thrift::append(pairs, [&](Thrift& pair) {
        pair.binary(1, key_value.first);
        pair.binary(2, key_value.second);
      });
    }
    file.binary(6, "tapeline");
    // Readers ignore the bounds unless each column is said to have the order of its type.
    std::string& orders = file.list(7, structure, fields.size());
    for (std::size_t index = 0; index < fields.size(); ++index) {
      Thrift::append(orders, [](Thrift& order) { order.tag(1); });
    }
  });
}

}  // namespace tapeline::feeds::parquet
