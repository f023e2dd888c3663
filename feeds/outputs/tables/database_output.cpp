#include "feeds/outputs/tables/database_output.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>

#include "feeds/io/bytes/text.hpp"
#include "feeds/io/files/commit.hpp"
#include "feeds/io/files/links.hpp"
#include "feeds/io/files/sqlite.hpp"
#include "feeds/io/files/temporary_file.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/row_fields.hpp"
#include "feeds/outputs/tables/spelling.hpp"

namespace tapeline::feeds {
namespace {

namespace fs = std::filesystem;
using Type = Column::Type;

// Questions about the table whose name is ?1.
constexpr const char* kind_if_no_table =
    "SELECT type FROM sqlite_schema WHERE name = ?1 COLLATE NOCASE AND type IN ('view', 'index')";
constexpr const char* indexes_and_triggers =
    "SELECT sql FROM main.sqlite_schema WHERE tbl_name = ?1 COLLATE NOCASE AND type != 'table' AND "
    "sql IS NOT NULL";
constexpr const char* columns_that_make_numbers =
    "SELECT name FROM pragma_table_info(?1) WHERE type LIKE '%INT%' OR NOT (type = '' OR type LIKE "
    "'%CHAR%' OR type LIKE '%CLOB%' OR type LIKE '%TEXT%' OR type LIKE '%BLOB%' OR type = 'ANY')";

class DatabaseOutput final : public TableWriter {
 public:
  DatabaseOutput(std::string path, DatabaseOptions options)
      : path_(std::move(path)),
        target_(follow_links(path_)),
        options_(std::move(options)),
        table_(Database::quoted(options_.table)) {
    const bool is_new = !fs::exists(target_) || (options_.in_place && fs::is_empty(target_));
    if (!is_new) {
      // Whatever would keep it from being written is better known before the run.
      const Database target(target_, path_);
      target.run("BEGIN IMMEDIATE; CREATE TABLE \"tapeline probe\"(x); ROLLBACK");
      if (const auto kinds = ask(target, kind_if_no_table); !kinds.empty()) {
        throw FeedError(
            fmt::format("{}: there is no table but the {} {}. Name another with ,table=NAME.",
                        path_, kinds.front(), table_));
      }
    }
    if (!options_.in_place) {
      open_staging();
      return;
    }
    database_.emplace(target_, path_);
    if (is_new) {
      // Readers then never hold a batch up.
      database_->run("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    }
  }

  void begin(std::vector<Column> columns) override {
    columns_ = std::move(columns);
    spellings_.resize(columns_.size());
    definition_.clear();
    if (columns_.empty()) {
      return;
    }
    std::vector<std::string> names = distinct_names(columns_, /*ignores_case=*/true);
    for (std::size_t index = 0; index < names.size(); ++index) {
      names[index] = Database::quoted(names[index]);
      definition_.append(index == 0 ? "" : ", ")
          .append(names[index])
          .append(declared_type(columns_[index].type));
    }
    database().run(fmt::format("CREATE TABLE IF NOT EXISTS {}({})", table_, definition_));
    require_text_to_stay_text();
    insertion_ = fmt::format("INSERT INTO {}({}) VALUES({})", table_, fmt::join(names, ", "),
                             fmt::join(std::string(names.size(), '?'), ", "));
    insert_ = database().prepare(insertion_);
  }

  void write(std::string_view lines) override {
    if (lines.empty()) {
      return;
    }
    has_rows_ = true;
    database().run("BEGIN IMMEDIATE");
    while (!lines.empty()) {
      for (std::size_t column = 0; column < columns_.size(); ++column) {
        bind(column, take_own_field(lines, spellings_[column]));
      }
      insert_.run();
      if (database().changes() == 0) [[unlikely]] {
        throw FeedError(fmt::format(
            "{}: a constraint or a trigger of {} ignored a row. Remove it, or name another table.",
            path_, table_));
      }
    }
    database().run("COMMIT");
  }

  void finish() override {}

  void stage(Commit& commit) override {
    insert_ = {};
    try {
      if (is_private()) {
        stage_table(commit);
      }
    } catch (const std::system_error& error) {
      throw file_error(path_, "write", error.code().value());
    }
    database_.reset();
    staging_.close();
  }

  [[nodiscard]] bool can_rewind() const noexcept override { return is_private() || !has_rows_; }
  [[nodiscard]] bool is_private() const noexcept override { return !options_.in_place; }
  void rewind() override {
    insert_ = {};
    if (is_private()) {
      database().run("DROP TABLE IF EXISTS " + table_);
    }
  }

 private:
  [[nodiscard]] const Database& database() const { return database_.value(); }

  [[nodiscard]] std::vector<std::string> ask(const Database& of, const char* question) const {
    Database::Statement statement = of.prepare(question);
    statement.bind_text(1, options_.table);
    return statement.texts();
  }

  void require_text_to_stay_text() const {
    for (const std::string& name : ask(database(), columns_that_make_numbers)) {
      if (std::ranges::any_of(columns_, [&name](const Column& column) {
            return column.type == Type::text && folded(column.name) == folded(name);
          })) {
        throw FeedError(fmt::format(
            "{}: the column {} of {} would turn a text such as 007 into a number. Make it TEXT.",
            path_, name, table_));
      }
    }
  }

  // A column of numbers has no type, or SQLite would round the few that are kept as text.
  [[nodiscard]] std::string_view declared_type(Type type) const noexcept {
    if (type == Type::number) {
      return "";
    }
    return type == Type::time && !options_.iso_times ? " INTEGER" : " TEXT";
  }

  void bind(std::size_t column, std::string_view value) {
    const Type type = columns_[column].type;
    const int parameter = static_cast<int>(column) + 1;
    if (type == Type::text || type == Type::as_typed) {
      insert_.bind_text(parameter, value);
    } else if (type == Type::time && options_.iso_times && !value.empty()) {
      std::int64_t nanoseconds = 0;
      std::from_chars(value.begin(), value.end(), nanoseconds);
      std::string& text = spellings_[column];
      text.resize(spelling_room(0));
      insert_.bind_text(parameter, {text.data(), put_iso_time(text.data(), nanoseconds)});
    } else {
      insert_.bind_number(parameter, value);
    }
  }

  // SQLite opens only a file that has a name. With no journal it does not need the name again, so
  // that goes at once, and a killed run leaves nothing.
  void open_staging() {
    const RemovedAtExit name(hidden_name_in(target_.parent_path()));
    staging_ = Descriptor(::open(name.path(), O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!staging_.is_open()) {
      throw file_error(path_, "write", errno);
    }
    database_.emplace(name.path(), path_);
    database_->run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  }

  void stage_table(Commit& commit) {
    if (TemporaryFile* const with_other_tables = commit.replacement_of(target_)) {
      const Database unseen(with_other_tables->path(), path_);
      unseen.run("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
      replace_table_in(unseen);
      unseen.run("COMMIT");
    } else if (fs::exists(target_)) {
      replace_table_in(commit.transaction(target_, path_));
    } else {
      copy_staging_to(new_file_.emplace(target_.parent_path()));
      // SQLite would apply the log of a database that was removed to this one.
      for (const char* const suffix : {"-wal", "-shm", "-journal"}) {
        fs::remove(target_.string() + suffix);
      }
      commit.replace(*new_file_, target_, path_);
    }
  }

  // A file that has lost its name cannot be given another.
  void copy_staging_to(const TemporaryFile& file) const {
    constexpr std::size_t piece = std::size_t{1} << 30U;
    for (ssize_t copied = 1; copied != 0;) {
      copied = TEMP_FAILURE_RETRY(::sendfile(file.descriptor(), staging_.get(), nullptr, piece));
      if (copied < 0) {
        throw file_error(path_, "write", errno);
      }
    }
    file.flush();
  }

  void replace_table_in(const Database& target) const {
    const std::vector<std::string> additions = ask(target, indexes_and_triggers);
    target.run("DROP TABLE IF EXISTS " + table_);
    if (!columns_.empty()) {
      target.run(fmt::format("CREATE TABLE {}({})", table_, definition_));
      target.prepare(insertion_).run_for_each_row_of(database().prepare("SELECT * FROM " + table_));
      std::ranges::for_each(additions, [&target](const std::string& sql) { target.run(sql); });
    }
  }

  std::string path_;
  fs::path target_;
  DatabaseOptions options_;
  std::string table_;
  std::vector<Column> columns_;
  std::string definition_;
  std::string insertion_;
  std::vector<std::string> spellings_;  // By column.
  bool has_rows_ = false;
  Descriptor staging_;  // The file of `database_`, unless it is written in place.
  std::optional<TemporaryFile> new_file_;
  std::optional<Database> database_;
  Database::Statement insert_;
};

}  // namespace

std::unique_ptr<TableWriter> open_database(const std::string& path, DatabaseOptions options) {
  try {
    if (fs::exists(path) && !fs::is_regular_file(path)) {
      throw FeedError(path + ": a database must be a regular file. Name one.");
    }
    return std::make_unique<DatabaseOutput>(path, std::move(options));
  } catch (const std::system_error& error) {
    throw file_error(path, "write", error.code().value());
  }
}

}  // namespace tapeline::feeds
