#pragma once

#include <memory>
#include <string>

#include "feeds/outputs/sink/batch_writer.hpp"

namespace tapeline::feeds {

struct DatabaseOptions {
  std::string table = "trades";
  bool iso_times = false;
  /// Each batch is added to the table at once. Otherwise a commit replaces the table whole.
  bool in_place = false;
};

/// One table of an SQLite file, whose other tables are left alone. Each batch is one transaction
/// of a prepared statement, and is 1 MiB or 50 ms old by default. Throws FeedError.
[[nodiscard]] std::unique_ptr<BatchWriter> open_database(const std::string& path,
                                                         DatabaseOptions options);

}  // namespace tapeline::feeds
