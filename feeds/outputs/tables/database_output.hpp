#pragma once

#include <memory>
#include <string>

#include "feeds/outputs/tables/table_output.hpp"

namespace tapeline::feeds {

struct DatabaseOptions {
  std::string table = "trades";
  bool iso_times = false;
  /// Each batch is added to the table at once. Otherwise a commit replaces the table whole.
  bool in_place = false;
};

/// One table of an SQLite file, whose other tables are left alone. Each write() is one transaction
/// of a prepared statement. Throws FeedError.
[[nodiscard]] std::unique_ptr<TableWriter> open_database(const std::string& path,
                                                         DatabaseOptions options);

}  // namespace tapeline::feeds
