#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <tapeline/feeds/errors.hpp>

namespace tapeline::feeds {

class Commit;
class Workers;

/// Where an output's bytes go. Writing may block. Failures throw FeedError.
class ByteSink {
 public:
  ByteSink() = default;
  ByteSink(const ByteSink&) = delete;
  ByteSink& operator=(const ByteSink&) = delete;
  virtual ~ByteSink() = default;

  /// The process must ignore SIGPIPE and SIGXFSZ for those failures to be reported.
  virtual void write(std::string_view bytes) = 0;
  /// Writes what it has held back. Nothing may be written after it.
  virtual void finish() {}
  /// After finish(): a file gets its name when `commit` is applied. Until then an earlier file is
  /// untouched, and nothing is left behind.
  virtual void stage(Commit& /*commit*/) {}
  /// Stages and applies it alone.
  void commit();
  /// True if nobody sees its bytes before it is committed, so that they can be taken back.
  [[nodiscard]] virtual bool is_private() const noexcept { return false; }
  /// True if a write that fails leaves no part of itself behind, so that it can be tried again.
  [[nodiscard]] virtual bool can_retry() const noexcept { return false; }
  /// Starts again, as if nothing had been written. It must be private, or have had no bytes.
  virtual void rewind() {}
};

/// Opens a file, device or named pipe; standard output for "-"; or nothing at all for "null:".
/// `is_ending` is for an output that must not hold a run up, and must outlive it. A named pipe that
/// has no reader yet is then an error, and so is one that stalls for 5 s once the flag is raised.
[[nodiscard]] std::unique_ptr<ByteSink> open_output(const std::string& path,
                                                    const std::atomic<bool>* is_ending = nullptr);
/// Makes a file that does not exist yet, unless it `is_claimed` by claim_numbered_file(). It has
/// each byte as soon as it is written, and is removed again if the run fails before it has any.
[[nodiscard]] std::unique_ptr<ByteSink> open_in_place(const std::string& path, bool is_claimed);

enum class Compression : std::uint8_t { none, gzip, zstd };

/// Compresses what is written to `sink`. It writes nothing until it is given bytes or finished.
/// If it `is_followed`, each write is a whole frame, which can be read at once and after a crash.
[[nodiscard]] std::unique_ptr<ByteSink> compressed(std::unique_ptr<ByteSink> sink,
                                                   Compression compression,
                                                   bool is_followed = false);

/// Has a private sink compress and write on another CPU, while its next bytes are being made. A
/// failure is then thrown by a later call. The workers must outlive it.
[[nodiscard]] std::unique_ptr<ByteSink> written_behind(std::unique_ptr<ByteSink> sink,
                                                       Workers& workers);

}  // namespace tapeline::feeds
