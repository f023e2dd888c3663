#pragma once

// All that is asked of SQLite. Failures throw FeedError.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace tapeline::feeds {

/// Threads: one at a time.
class Database {
 public:
  class Statement {
   public:
    /// Parameters count from 1. The text must last until run() returns.
    void bind_text(int parameter, std::string_view text);
    void bind_null(int parameter);
    void bind_integer(int parameter, std::int64_t value);
    void bind_real(int parameter, double value);
    /// As an integer or a real if that gives the same digits back, or else as text. Empty is null.
    void bind_number(int parameter, std::string_view digits);
    void run();
    /// Runs once for each row of `query`, which may be of another database, with its values.
    void run_for_each_row_of(Statement query);
    /// Runs a query, and returns its first column.
    [[nodiscard]] std::vector<std::string> texts();

   private:
    friend class Database;
    struct Finalize {
      void operator()(sqlite3_stmt* statement) const noexcept;
    };

    const Database* database_ = nullptr;
    std::unique_ptr<sqlite3_stmt, Finalize> statement_;
  };

  /// Makes the file if there is none. `name` is for messages.
  Database(const std::filesystem::path& file, std::string name);

  /// It must not outlive the database.
  [[nodiscard]] Statement prepare(const std::string& sql) const;
  /// A lock that another connection holds is waited for, for half a minute.
  void run(const std::string& sql) const;
  /// Undoes the open transaction, if there still is one.
  void roll_back() const noexcept;
  /// Writes out the pages of the open transaction, so that a full disk shows before its end.
  void flush() const;

  /// The rows that the last statement changed.
  [[nodiscard]] int changes() const noexcept;

  /// A name as SQL spells it.
  [[nodiscard]] static std::string quoted(std::string_view name);

 private:
  struct Close {
    void operator()(sqlite3* connection) const noexcept;
  };
  void require(int result) const;

  std::string name_;
  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace tapeline::feeds
