#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "feeds/io/files/byte_sink.hpp"
#include "feeds/io/files/file_series.hpp"
#include "feeds/outputs/nats/options.hpp"
#include "feeds/outputs/parquet/parquet_writer.hpp"
#include "feeds/outputs/shm/publisher.hpp"
#include "feeds/outputs/tables/database_writer.hpp"
#include "feeds/outputs/tables/table_syntax.hpp"

namespace tapeline::engine {

enum class OutputFormat : std::uint8_t {
  csv,
  tsv,
  jsonl,
  parquet,
  sqlite,
  tape,
  pcap,
  pcapng,
  shm,
  nats
};

struct OutputSpec {
  std::string flag;  ///< What asked for it, for messages.
  std::string path;
  /// If neither its name nor an option says, it is CSV, or pcap for packets.
  std::optional<OutputFormat> format{};
  feeds::TableStyle style{};
  feeds::ParquetStyle parquet{};
  feeds::Compression compression = feeds::Compression::none;
  std::string table = feeds::DatabaseOptions().table;
  /// Others see each batch as it is written, and a failed run leaves what it wrote.
  bool in_place = false;
  /// Its name with {n}, if it is a recording that has one. Until it is claimed, `path` is only what
  /// was free when the run was planned.
  std::string pattern{};
  bool is_claimed = false;
  std::optional<bool> drops{};  ///< When it is full.
  bool fails_alone = false;     ///< Its failure does not end the run.
  std::size_t capacity = feeds::Publisher::usual_capacity;
  std::optional<feeds::nats::SenderOptions> nats{};
  Kinds kinds{};                         ///< Those that it will be given.
  std::optional<std::uint32_t> group{};  ///< The Unix group that may read a shm://.
  std::size_t readers = 0;               ///< That a shm:// waits for before its first record.
  std::optional<feeds::RotationOptions> rotate{};  ///< As far as rotate= says.
  std::optional<feeds::SeriesOptions> series{};    ///< If it is a recording that can rotate.
  bool is_raw = false;  ///< It is a capture of the run's udp:// inputs, and is given no records.
  std::optional<std::size_t> buffer{};  ///< For each of those, in bytes.

  /// Outputs that have one pattern are tables of one database, and so need the same file.
  void share_number_of(const OutputSpec& other) {
    if (other.is_claimed && other.pattern == pattern && !is_claimed) {
      path = other.path;
      is_claimed = true;
    }
  }

  [[nodiscard]] UsageError refusal(std::string_view why) const;

  [[nodiscard]] bool is_numbered() const noexcept { return !pattern.empty(); }
  [[nodiscard]] bool is_database() const noexcept { return format == OutputFormat::sqlite; }
  [[nodiscard]] bool is_parquet() const noexcept { return format == OutputFormat::parquet; }
  [[nodiscard]] bool is_capture() const noexcept {
    return format == OutputFormat::pcap || format == OutputFormat::pcapng;
  }
  [[nodiscard]] bool is_binary() const noexcept {
    return is_capture() || format == OutputFormat::tape;
  }
  /// It is given its trades on the merge's thread, and not by a sink.
  [[nodiscard]] bool is_published() const noexcept { return format == OutputFormat::shm || nats; }
  [[nodiscard]] bool asks_to_drop() const noexcept {
    return drops == true && format != OutputFormat::shm;
  }
  /// Whether a sink gives its records to a feeds::RecordWriter.
  [[nodiscard]] bool has_writer() const noexcept {
    return !is_published() && !is_capture() && path != "null:";
  }
  [[nodiscard]] std::string name() const { return path == "-" ? "standard output" : path; }
  [[nodiscard]] bool is_costly() const noexcept {
    return compression != feeds::Compression::none || format == OutputFormat::jsonl ||
           style.spreadsheet || is_database() || is_parquet();
  }
};

/// The format goes by the extension, unless an option names it. Files that its options name
/// start from `folder`. Throws UsageError.
[[nodiscard]] OutputSpec parse_output(std::string_view flag, const std::string& argument,
                                      const std::string& folder = {});

/// For an output that a pipe feeds, and that is wanted before the pipe ends. Only a new file can be
/// written in place; for an earlier one, it returns a note. Parquet never is.
[[nodiscard]] std::optional<std::string> write_as_it_comes(OutputSpec& output);

}  // namespace tapeline::engine
