#pragma once

#include <memory>

#include <tapeline/feeds/parquet_encoder.hpp>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/outputs/sink/batch_writer.hpp"

namespace tapeline::feeds {

struct ParquetStyle {
  bool floats = false;       ///< Prices and sizes are the nearest doubles, and not decimals.
  bool naive_times = false;  ///< Times are not marked as UTC, though they are.

  friend bool operator==(const ParquetStyle&, const ParquetStyle&) = default;
};

/// A Parquet file, in which each batch is a row group, whatever the schema asks of batches.
///
/// The footer is written by stage(), with what `key_values` holds by then. If there are `workers`,
/// they encode and write each group while the next is gathered. Both must outlive the writer.
[[nodiscard]] std::unique_ptr<BatchWriter> make_parquet_writer(std::unique_ptr<ByteSink> bytes,
                                                               ParquetStyle style,
                                                               const ParquetMetadata& key_values,
                                                               Workers* workers);

}  // namespace tapeline::feeds
