#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

namespace tapeline::feeds {

/// Whoever was reading standard output has stopped, as `head` does.
class OutputClosed : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "the output was closed"; }
};

/// Where an output's bytes go. Writing may block. Failures throw FeedError.
class ByteSink {
 public:
  ByteSink() = default;
  ByteSink(const ByteSink&) = delete;
  ByteSink& operator=(const ByteSink&) = delete;
  virtual ~ByteSink() = default;

  /// The process must ignore SIGPIPE and SIGXFSZ for those failures to be reported.
  virtual void write(std::string_view bytes) = 0;
  /// Gives a file its name. Until then an earlier file is untouched, and nothing is left behind.
  virtual void commit() {}
};

/// Opens a file, device or named pipe; standard output for "-"; or nothing at all for "null:".
[[nodiscard]] std::unique_ptr<ByteSink> open_output(const std::string& path);

}  // namespace tapeline::feeds
