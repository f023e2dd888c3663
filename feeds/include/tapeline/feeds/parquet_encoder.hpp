#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace tapeline {
class Table;
}

namespace tapeline::feeds {

/// The keys and values of a Parquet file's footer.
using ParquetMetadata = std::map<std::string, std::string>;

/// Its value is the JSON of the run's statistics.
inline constexpr std::string_view parquet_ledger_key = "tapeline.ledger";

/// Encodes tables of trades, quotes, levels or the NBBO as one Parquet file, as a job's output
/// does. The file is all the bytes that it returns, end to end.
///
/// Threads: one at a time.
class ParquetEncoder {
 public:
  /// Each column of `like` is text, or else has the type that cells.hpp gives its name: an int64 of
  /// nanoseconds, a uint64, and for a price or a size a double or a Trade's units in 128 bits.
  /// Throws TableError for any other.
  explicit ParquetEncoder(const Table& like);
  ParquetEncoder(const ParquetEncoder&) = delete;
  ParquetEncoder& operator=(const ParquetEncoder&) = delete;
  ~ParquetEncoder();

  /// Returns the row groups that these rows complete. Throws TableError if they have other columns,
  /// or a value that no Trade could hold.
  [[nodiscard]] std::string add(const Table& rows);
  /// Returns the last row group and the footer.
  [[nodiscard]] std::string finish(const ParquetMetadata& key_values);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tapeline::feeds
