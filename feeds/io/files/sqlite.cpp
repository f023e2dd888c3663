#include "feeds/io/files/sqlite.hpp"

#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

#include <fmt/core.h>
#include <sqlite3.h>

#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

constexpr int busy_milliseconds = 30'000;

std::string_view remedy_for(int result) {
  switch (result) {
    case SQLITE_BUSY:
      return "Another program has held it for 30 s; end its transaction.";
    case SQLITE_NOTADB:
      return "Remove the file, or name another.";
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return "Free some space, or write somewhere else.";
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return "Check the path and the permissions.";
    default:
      return "Check the table, or name another with ,table=NAME.";
  }
}

template <class Number>
bool read_whole(std::string_view digits, Number& number) {
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc() && end == digits.end();
}

bool gives_back(double real, std::string_view digits) {
  constexpr std::size_t always_kept = 15;
  std::array<char, 48> text{};
  return digits.size() <= always_kept ||
         std::string_view(
             text.begin(),
             std::to_chars(text.begin(), text.end(), real, std::chars_format::fixed).ptr) == digits;
}

}  // namespace

void Database::Close::operator()(sqlite3* connection) const noexcept {
  sqlite3_close_v2(connection);
}

void Database::Statement::Finalize::operator()(sqlite3_stmt* statement) const noexcept {
  sqlite3_finalize(statement);
}

// The path is made absolute, since SQLite reads ":memory:" and "file:" as more than names.
Database::Database(const std::filesystem::path& file, std::string name) : name_(std::move(name)) {
  sqlite3* connection = nullptr;
  const int result =
      sqlite3_open_v2(std::filesystem::absolute(file).c_str(), &connection,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  require(result);
  sqlite3_busy_timeout(connection, busy_milliseconds);
}

Database::Statement Database::prepare(const std::string& sql) const {
  sqlite3_stmt* prepared = nullptr;
  require(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr));
  Statement statement;
  statement.database_ = this;
  statement.statement_.reset(prepared);
  return statement;
}

void Database::run(const std::string& sql) const {
  require(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

void Database::roll_back() const noexcept {
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::flush() const { require(sqlite3_db_cacheflush(connection_.get())); }

int Database::changes() const noexcept { return sqlite3_changes(connection_.get()); }

std::string Database::quoted(std::string_view name) {
  std::string text = "\"";
  for (const char letter : name) {
    text.append(letter == '"' ? 2 : 1, letter == '\0' ? ' ' : letter);
  }
  return text + '"';
}

void Database::require(int result) const {
  if (result != SQLITE_OK && result != SQLITE_DONE) [[unlikely]] {
    // A failed flush leaves no message with the connection.
    const char* const words = sqlite3_errcode(connection_.get()) == result
                                  ? sqlite3_errmsg(connection_.get())
                                  : sqlite3_errstr(result);
    throw FeedError(name_, fmt::format("cannot write: {}. {}", words, remedy_for(result)));
  }
}

void Database::Statement::bind_text(int parameter, std::string_view text) {
  database_->require(sqlite3_bind_text64(statement_.get(), parameter,
                                         text.empty() ? "" : text.begin(), text.size(),
                                         SQLITE_STATIC, SQLITE_UTF8));
}

void Database::Statement::bind_null(int parameter) {
  database_->require(sqlite3_bind_null(statement_.get(), parameter));
}

void Database::Statement::bind_integer(int parameter, std::int64_t value) {
  database_->require(sqlite3_bind_int64(statement_.get(), parameter, value));
}

void Database::Statement::bind_real(int parameter, double value) {
  database_->require(sqlite3_bind_double(statement_.get(), parameter, value));
}

void Database::Statement::bind_number(int parameter, std::string_view digits) {
  if (digits.empty()) {
    bind_null(parameter);
  } else if (std::int64_t integer = 0; read_whole(digits, integer)) {
    bind_integer(parameter, integer);
  } else if (double real = 0; digits.find('.') != std::string_view::npos &&
                              read_whole(digits, real) && gives_back(real, digits)) {
    bind_real(parameter, real);
  } else {
    bind_text(parameter, digits);
  }
}

std::vector<std::string> Database::Statement::texts() {
  std::vector<std::string> column;
  while (sqlite3_step(statement_.get()) == SQLITE_ROW) {
    const auto* const text = static_cast<const char*>(sqlite3_column_blob(statement_.get(), 0));
    column.emplace_back(text, text + sqlite3_column_bytes(statement_.get(), 0));
  }
  database_->require(sqlite3_reset(statement_.get()));
  return column;
}

void Database::Statement::run_for_each_row_of(Statement query) {
  sqlite3_stmt* const rows = query.statement_.get();
  while (sqlite3_step(rows) == SQLITE_ROW) {
    for (int column = 0; column < sqlite3_column_count(rows); ++column) {
      database_->require(
          sqlite3_bind_value(statement_.get(), column + 1, sqlite3_column_value(rows, column)));
    }
    run();
  }
  query.database_->require(sqlite3_reset(rows));
}

void Database::Statement::run() {
  sqlite3_step(statement_.get());
  database_->require(sqlite3_reset(statement_.get()));  // It returns the step's error.
}

}  // namespace tapeline::feeds
