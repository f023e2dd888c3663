#include "feeds/outputs/tables/database_writer.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>

#include "feeds/io/bytes/text.hpp"
#include "feeds/io/bytes/utf8.hpp"
#include "feeds/io/files/commit.hpp"
#include "feeds/io/files/links.hpp"
#include "feeds/io/files/sqlite.hpp"
#include "feeds/io/files/temporary_file.hpp"
#include "feeds/io/input/feed_error.hpp"
#include "feeds/io/input/row_cells.hpp"
#include "feeds/outputs/tables/numerals.hpp"
#include "feeds/outputs/tables/spelling.hpp"
#include "feeds/outputs/tables/trade_cells.hpp"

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
constexpr const char* definition =
    "SELECT sql FROM main.sqlite_schema WHERE name = ?1 COLLATE NOCASE AND type = 'table'";
constexpr const char* columns_that_make_numbers =
    "SELECT name FROM pragma_table_info(?1) WHERE type LIKE '%INT%' OR NOT (type = '' OR type LIKE "
    "'%CHAR%' OR type LIKE '%CLOB%' OR type LIKE '%TEXT%' OR type LIKE '%BLOB%' OR type = 'ANY')";

/// For give_cells(): binds each value to the next parameter of a statement.
struct BoundCells {
  void time(std::int64_t value, bool is_known) {
    if (!is_known) {
      insert->bind_null(++parameter);
    } else if (iso_times) {
      std::string& text = spellings[static_cast<std::size_t>(parameter)];
      text.resize(spelling_room(0));
      word({text.data(), put_iso_time(text.data(), value)});
    } else {
      insert->bind_integer(++parameter, value);
    }
  }

  template <std::uint64_t scale>
  void decimal(std::int64_t units, bool is_known) {
    constexpr auto whole = static_cast<std::int64_t>(scale);
    // A double keeps 15 digits, and dividing two exact ones rounds as reading those digits would.
    constexpr std::int64_t exact = 1'000'000'000'000'000;
    if (!is_known) {
      insert->bind_null(++parameter);
    } else if (units % whole == 0) {
      insert->bind_integer(++parameter, units / whole);
    } else if (units > -exact && units < exact) {
      insert->bind_real(++parameter, static_cast<double>(units) / static_cast<double>(whole));
    } else {
      digits([units](char* out) { return put_decimal<scale>(out, units); });
    }
  }

  void count(std::uint64_t value, bool is_known) {
    if (!is_known || std::in_range<std::int64_t>(value)) {
      decimal<1>(static_cast<std::int64_t>(value), is_known);
    } else {
      digits([value](char* out) { return put_unsigned(out, value); });
    }
  }

  void instrument(const NameSpeller::Names& names) {
    word(names.venue());
    word(names.symbol());
  }
  template <const auto& words>
  void one_of(std::size_t index) {
    word(words[index]);
  }
  void spelled(std::string_view text) { word(text); }
  void word(std::string_view text) { insert->bind_text(++parameter, text); }

  void digits(const auto& put) {
    std::string& text = spellings[static_cast<std::size_t>(parameter)];
    text.resize(2 * numeral_room);
    insert->bind_number(++parameter, {text.data(), put(text.data())});
  }

  Database::Statement* insert;
  std::span<std::string> spellings;  ///< By parameter. A bound text must last until the row is run.
  bool iso_times;
  int parameter = 0;
};

/// Records wait in memory for their batch, so that the database is locked only while it is written.
class DatabaseWriter final : public BatchWriter {
 public:
  DatabaseWriter(std::string path, DatabaseOptions options)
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
            path_, fmt::format("there is no table but the {} {}. Name another with ,table=NAME.",
                               kinds.front(), table_));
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

  void finish() override {}

  void stage(Commit& commit) override {
    insert_ = {};
    insert_many_ = {};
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
  [[nodiscard]] bool can_retry() const noexcept override { return options_.in_place; }

  void rewind() override {
    insert_ = {};
    insert_many_ = {};
    if (is_private()) {
      database().run("DROP TABLE IF EXISTS " + table_);
    }
  }

 private:
  /// SQLite spends as long on starting and ending a statement as on a row.
  static constexpr std::size_t trades_at_once = 32;

  BatchOptions prepare(const RecordSchema& schema) override {
    columns_ = columns_of(schema);
    has_quotes_ = schema.kinds.prevailing;
    spellings_.resize(columns_.size() * trades_at_once);
    sources_.clear();
    if (schema.source_column) {
      std::ranges::transform(schema.inputs, std::back_inserter(sources_), as_utf8);
    }
    if (schema.names != nullptr) {
      names_.emplace(*schema.names, [](std::string_view name) { return std::string(name); }, "");
    }
    clear_batch();
    if (!columns_.empty()) {
      create_table();
    }
    // A transaction costs far more than a write does.
    return limits(schema.batch,
                  {.bytes = std::size_t{1} << 20U, .age = std::chrono::milliseconds(50)});
  }

  void create_table() {
    std::vector<std::string> names = distinct_names(columns_, /*ignores_case=*/true);
    definition_.clear();
    for (std::size_t index = 0; index < names.size(); ++index) {
      names[index] = Database::quoted(names[index]);
      definition_.append(index == 0 ? "" : ", ")
          .append(names[index])
          .append(declared_type(columns_[index].type));
    }
    database().run(fmt::format("CREATE TABLE IF NOT EXISTS {}({})", table_, definition_));
    require_text_to_stay_text();
    require_rows_to_stay();
    const std::string row = fmt::format("({})", fmt::join(std::string(names.size(), '?'), ", "));
    insertion_ = fmt::format("INSERT INTO {}({}) VALUES{}", table_, fmt::join(names, ", "), row);
    insert_ = database().prepare(insertion_);
    if (names_) {
      insert_many_ = database().prepare(
          fmt::format("{}, {}", insertion_, fmt::join(std::vector(trades_at_once - 1, row), ", ")));
    }
  }

  void append(Trades trades) override {
    for (; !trades.empty() && !batch().is_full(); trades = trades.subspan(1)) {
      trades_.push_back(trades.front().value);
      if (has_quotes_) {
        quotes_.push_back(prevailing());
      }
      batch().add(1, sizeof(Trade));
    }
  }

  void append(Rows rows) override {
    for (; !rows.empty() && !batch().is_full(); rows = rows.subspan(1)) {
      const Row& row = rows_.emplace_back(rows.front().value);
      row_texts_ += row.text();
      batch().add(1, row.size + 1);
    }
  }
  void append(const Status& /*status*/) override {}

  void write_batch() override {
    if (batch().records() == 0) {
      return;
    }
    has_rows_ = true;
    database().run("BEGIN IMMEDIATE");
    try {
      for (std::size_t first = 0, count = 0; first < trades_.size(); first += count) {
        count = trades_.size() - first >= trades_at_once ? trades_at_once : 1;
        insert(std::span(trades_).subspan(first, count),
               has_quotes_ ? std::span(quotes_).subspan(first, count) : std::span<Trade>());
      }
      std::string_view texts = row_texts_;
      for (const Row& row : rows_) {
        insert(row, texts.substr(0, row.size));
        texts.remove_prefix(row.size);
      }
      database().run("COMMIT");
    } catch (const FeedError&) {
      database().roll_back();
      throw;
    }
    clear_batch();
  }

  void clear_batch() noexcept {
    trades_.clear();
    quotes_.clear();
    rows_.clear();
    row_texts_.clear();
  }

  /// For one trade, or for `trades_at_once`.
  void insert(std::span<const Trade> trades, std::span<const Trade> quotes) {
    BoundCells cells{trades.size() == 1 ? &insert_ : &insert_many_, spellings_, options_.iso_times};
    NameSpeller& speller = names_.value();
    // A new name would move those that have been bound, so all are learnt first.
    for (const std::span<const Trade> records : {trades, quotes}) {
      for (const Trade& record : records) {
        static_cast<void>(speller.of(record));
      }
    }
    for (std::size_t row = 0; row < trades.size(); ++row) {
      const NameSpeller::Names names = speller.of(trades[row]);
      if (has_quotes_) {
        const NamedRecord<NameSpeller::Names> quote{quotes[row], speller.of(quotes[row])};
        give_cells(trades[row], names, &quote, cells);
      } else {
        give_cells(trades[row], names, nullptr, cells);
      }
      bind_source(cells, names.input);
    }
    run(*cells.insert, trades.size());
  }

  void insert(const Row& row, std::string_view text) {
    BoundCells cells{&insert_, spellings_, options_.iso_times};
    for (std::size_t column = 0; column + (sources_.empty() ? 0 : 1) < columns_.size(); ++column) {
      const Type type = columns_[column].type;
      const std::string_view value = take_cell(text, type, spellings_[column]);
      if (type == Type::time) {
        cells.time(row.key, true);
      } else if (type == Type::number) {
        insert_.bind_number(++cells.parameter, value);
      } else {
        cells.word(value);
      }
    }
    bind_source(cells, row.input);
    run(insert_, 1);
  }

  void bind_source(BoundCells& cells, std::uint32_t input) const {
    if (!sources_.empty()) {
      cells.word(sources_[input]);
    }
  }

  void run(Database::Statement& insertion, std::size_t rows) const {
    insertion.run();
    if (std::cmp_less(database().changes(), rows)) [[unlikely]] {
      throw FeedError(
          path_,
          fmt::format(
              "a constraint or a trigger of {} ignored a row. Remove it, or name another table.",
              table_));
    }
  }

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
        throw FeedError(
            path_,
            fmt::format(
                "the column {} of {} would turn a text such as 007 into a number. Make it TEXT.",
                name, table_));
      }
    }
  }

  // SQLite does not count the rows that such a constraint deletes.
  void require_rows_to_stay() const {
    for (std::string sql : ask(database(), definition)) {
      std::erase_if(sql, [](unsigned char letter) { return std::isspace(letter) != 0; });
      if (folded(sql).find("onconflictreplace") != std::string::npos) {
        throw FeedError(path_, fmt::format("{} has ON CONFLICT REPLACE, which would delete rows. "
                                           "Remove it, or name another table.",
                                           table_));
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
  std::vector<std::string> spellings_;  // By parameter.
  std::vector<std::string> sources_;    // By input, if there is a column for them.
  std::optional<NameSpeller> names_;
  bool has_quotes_ = false;
  std::vector<Trade> trades_;
  std::vector<Trade> quotes_;  // By trade.
  std::vector<Row> rows_;      // Their blocks have been given back, and their texts are below.
  std::string row_texts_;
  bool has_rows_ = false;
  Descriptor staging_;  // The file of `database_`, unless it is written in place.
  std::optional<TemporaryFile> new_file_;
  std::optional<Database> database_;
  Database::Statement insert_;
  Database::Statement insert_many_;
};

}  // namespace

std::unique_ptr<BatchWriter> open_database(const std::string& path, DatabaseOptions options) {
  try {
    if (fs::exists(path) && !fs::is_regular_file(path)) {
      throw FeedError(path, "a database must be a regular file. Name one.");
    }
    return std::make_unique<DatabaseWriter>(path, std::move(options));
  } catch (const std::system_error& error) {
    throw file_error(path, "write", error.code().value());
  }
}

}  // namespace tapeline::feeds
