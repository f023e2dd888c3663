#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace tapeline::feeds {

class Workers;

/// How an attempt to read turned out.
enum class Flow : std::uint8_t {
  data,  ///< Something was read.
  wait,  ///< Nothing yet: the stream's descriptor will turn readable.
  end,
};

struct Read {
  std::size_t size = 0;  ///< Above 0 exactly when `flow` is `data`.
  Flow flow = Flow::data;
};

/// The bytes of one input, in order. Reading never waits for a writer. Failures throw FeedError.
class ByteStream {
 public:
  ByteStream() = default;
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  /// Fills the front of `buffer`, which must not be empty.
  virtual Read read(std::span<char> buffer) = 0;
  /// What to wait on after Flow::wait, or -1 for a stream whose bytes are all there.
  [[nodiscard]] virtual int descriptor() const noexcept { return -1; }
  /// Whether its bytes are decompressed or transcoded, as far as it has seen.
  [[nodiscard]] virtual bool is_decoded() const noexcept { return false; }
  /// After Flow::end: the offset at which the input stopped, if its format says that more was due.
  [[nodiscard]] virtual std::optional<std::uint64_t> cut_off_at() const noexcept { return {}; }
  /// Reads on to the checksum that covers the bytes given so far, and throws if they were damaged.
  /// False if one is due but out of reach. The stream is of no further use.
  [[nodiscard]] virtual bool verify() { return true; }
  /// Moves to a byte, counted from its first. False unless it is a regular file's own bytes.
  [[nodiscard]] virtual bool seek(std::uint64_t /*offset*/) noexcept { return false; }
};

/// Whether a regular file keeps its descriptor between reads. Pipes always do.
enum class Hold : std::uint8_t { open, reopen };

/// How many inputs can be held open within the process's limit on descriptors.
[[nodiscard]] std::size_t descriptor_budget() noexcept;

/// Opens a file, a pipe, or standard input for "-". A regular file, standard input included, gives
/// the same bytes each time it is opened. Bytes that are read are added to `progress`.
[[nodiscard]] std::unique_ptr<ByteStream> open_file(const std::string& path, Hold hold,
                                                    std::atomic<std::uint64_t>* progress = nullptr);

/// As open_file(), but a regular file that is a zip archive gives the one file that it holds.
/// Throws FeedError if it holds more or fewer, not counting folders and notes such as a README.
[[nodiscard]] std::unique_ptr<ByteStream> open_unzipped(const std::string& path, Hold hold,
                                                        std::atomic<std::uint64_t>* progress);

/// How many bytes open_file() would give, if it is a regular file and so can be read again.
[[nodiscard]] std::optional<std::uint64_t> size_of_file(const std::string& path);

/// What messages call the input at `path`.
[[nodiscard]] std::string input_name(const std::string& path);

/// Decompresses `stream` if its first bytes say that it is compressed, and passes it on otherwise.
[[nodiscard]] std::unique_ptr<ByteStream> decompressed(std::unique_ptr<ByteStream> stream,
                                                       std::string name, std::size_t buffer_size);

/// Once a file has proved to be long and compressed, decompresses its next `size` bytes on another
/// CPU while the last are being used. The workers must outlive it.
[[nodiscard]] std::unique_ptr<ByteStream> decoded_ahead(std::unique_ptr<ByteStream> stream,
                                                        Workers& workers, std::size_t size);

/// Whether text in this encoding can be read. The names are iconv's.
[[nodiscard]] bool is_known_encoding(const std::string& encoding);

/// Turns text into UTF-8 if `encoding` is given, or if its first bytes show it to be UTF-16 or
/// UTF-32. Any other stream is passed on as it is.
[[nodiscard]] std::unique_ptr<ByteStream> transcoded(std::unique_ptr<ByteStream> stream,
                                                     std::string name,
                                                     std::optional<std::string> encoding);

}  // namespace tapeline::feeds
