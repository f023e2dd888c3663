#include <exception>
#include <memory>
#include <string>
#include <utility>

#include <tapeline/feeds/workers.hpp>

#include "feeds/io/files/byte_sink.hpp"

namespace tapeline::feeds {
namespace {

class WrittenBehind final : public ByteSink {
 public:
  WrittenBehind(std::unique_ptr<ByteSink> sink, Workers& workers) noexcept
      : sink_(std::move(sink)), tasks_(&workers) {}

  void write(std::string_view bytes) override {
    gathered_ += bytes;
    if (gathered_.size() < worth_a_task) {
      return;
    }
    wait();
    std::swap(gathered_, being_written_);
    gathered_.clear();
    tasks_.run([this] {
      try {
        sink_->write(being_written_);
      } catch (...) {
        failure_ = std::current_exception();
      }
    });
  }

  void finish() override {
    wait();
    if (!gathered_.empty()) {
      sink_->write(std::exchange(gathered_, {}));
    }
    sink_->finish();
  }

  void stage(Commit& commit) override { sink_->stage(commit); }
  [[nodiscard]] bool is_private() const noexcept override { return true; }

  void rewind() override {
    wait();
    gathered_.clear();
    sink_->rewind();
  }

 private:
  static constexpr std::size_t worth_a_task = std::size_t{512} << 10U;

  void wait() {
    tasks_.wait();
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

  std::unique_ptr<ByteSink> sink_;
  std::string gathered_;
  std::string being_written_;
  std::exception_ptr failure_;
  Tasks tasks_;  // Last, so that it ends first.
};

}  // namespace

std::unique_ptr<ByteSink> written_behind(std::unique_ptr<ByteSink> sink, Workers& workers) {
  if (workers.size() < 2 || !sink->is_private()) {
    return sink;
  }
  return std::make_unique<WrittenBehind>(std::move(sink), workers);
}

}  // namespace tapeline::feeds
