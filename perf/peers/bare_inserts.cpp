// Usage: bare_inserts FROM TO
// The floor for writing trades to SQLite: one prepared statement, one transaction and no journal.
// It loads the table `trades` of FROM, and prints how many seconds it took to write it to TO.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include <sqlite3.h>

namespace {

using Connection = std::unique_ptr<sqlite3, decltype(&sqlite3_close)>;
using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;
using Value = std::variant<std::monostate, std::int64_t, double, std::string>;

constexpr int columns = 12;

void require(int result, int expected = SQLITE_OK) {
  if (result != expected) {
    throw std::runtime_error(sqlite3_errstr(result));
  }
}

Connection open(const char* path, int flags) {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(path, &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  Connection connection(opened, sqlite3_close);
  require(result);
  return connection;
}

Statement prepare(const Connection& connection, const char* sql) {
  sqlite3_stmt* statement = nullptr;
  require(sqlite3_prepare_v2(connection.get(), sql, -1, &statement, nullptr));
  return {statement, sqlite3_finalize};
}

Value value_of(sqlite3_stmt* row, int column) {
  switch (sqlite3_column_type(row, column)) {
    case SQLITE_INTEGER:
      return std::int64_t{sqlite3_column_int64(row, column)};
    case SQLITE_FLOAT:
      return sqlite3_column_double(row, column);
    case SQLITE_TEXT:
      return std::string(reinterpret_cast<const char*>(sqlite3_column_text(row, column)));
    default:
      return {};
  }
}

std::vector<Value> load(const char* path) {
  const Connection connection = open(path, SQLITE_OPEN_READONLY);
  const Statement query = prepare(connection, "SELECT * FROM trades");
  std::vector<Value> values;
  while (sqlite3_step(query.get()) == SQLITE_ROW) {
    for (int column = 0; column < columns; ++column) {
      values.push_back(value_of(query.get(), column));
    }
  }
  return values;
}

int bind_to(sqlite3_stmt* insert, int parameter, const Value& value) {
  if (const auto* const integer = std::get_if<std::int64_t>(&value)) {
    return sqlite3_bind_int64(insert, parameter, *integer);
  }
  if (const auto* const text = std::get_if<std::string>(&value)) {
    return sqlite3_bind_text(insert, parameter, text->data(), static_cast<int>(text->size()),
                             SQLITE_STATIC);
  }
  const auto* const real = std::get_if<double>(&value);
  return real != nullptr ? sqlite3_bind_double(insert, parameter, *real)
                         : sqlite3_bind_null(insert, parameter);
}

void store(const char* path, const std::vector<Value>& values) {
  const Connection connection = open(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
  const auto run = [&](const char* sql) {
    require(sqlite3_exec(connection.get(), sql, nullptr, nullptr, nullptr));
  };
  run("PRAGMA journal_mode = OFF; BEGIN; CREATE TABLE trades(ts_event INTEGER, ts_recv INTEGER, "
      "venue TEXT, symbol TEXT, price, size, side TEXT, kind TEXT, trade_id, seq, conditions TEXT, "
      "flags TEXT)");
  const Statement insert =
      prepare(connection, "INSERT INTO trades VALUES(?,?,?,?,?,?,?,?,?,?,?,?)");
  for (auto value = values.begin(); value != values.end();) {
    for (int parameter = 1; parameter <= columns; ++parameter) {
      require(bind_to(insert.get(), parameter, *value++));
    }
    require(sqlite3_step(insert.get()), SQLITE_DONE);
    require(sqlite3_reset(insert.get()));
  }
  run("COMMIT");
}

}  // namespace

int main(int count, char** words) try {
  const std::span arguments(words, static_cast<std::size_t>(count));
  if (arguments.size() != 3) {
    throw std::invalid_argument("usage: bare_inserts FROM TO");
  }
  const std::vector<Value> values = load(arguments[1]);
  const auto start = std::chrono::steady_clock::now();
  store(arguments[2], values);
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
            << '\n';
} catch (const std::exception& error) {
  std::cerr << "bare_inserts: " << error.what() << '\n';
  return 1;
}
