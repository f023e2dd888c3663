#include "feeds/io/files/file_series.hpp"

#include <filesystem>
#include <utility>

#include "feeds/io/files/numbered_file.hpp"
#include "feeds/io/input/clock.hpp"
#include "feeds/io/input/feed_input.hpp"

namespace tapeline::feeds {
namespace {

class CountedFile final : public ByteSink {
 public:
  CountedFile(std::unique_ptr<ByteSink> file, std::uint64_t& size) noexcept
      : file_(std::move(file)), size_(&size) {}

  void write(std::string_view bytes) override {
    file_->write(bytes);
    *size_ += bytes.size();
  }
  void finish() override { file_->finish(); }
  [[nodiscard]] bool can_retry() const noexcept override { return file_->can_retry(); }

 private:
  std::unique_ptr<ByteSink> file_;
  std::uint64_t* size_;
};

}  // namespace

FileSeries::FileSeries(SeriesOptions options)
    : name_(std::move(options.name)),
      compression_(options.compression),
      rotation_(std::move(options.rotation), utc_now()) {
  if (rotation_.is_dated() || name_.find(date_placeholder) == std::string::npos) {
    open();
  }
}

void FileSeries::write(std::string_view bytes) {
  open();
  file_->write(bytes);
}

void FileSeries::finish() {
  if (file_) {
    file_->finish();
  }
}

void FileSeries::open() {
  if (file_) {
    return;
  }
  const std::string pattern = with_date(name_, {.date = rotation_.date()});
  if (std::exchange(pattern_, pattern) != pattern) {
    number_ = 0;
  }
  // Nobody is there to make a new day's folder. If this fails, so does the file, and says why.
  if (std::error_code ignored; name_.find('/', name_.find(date_placeholder)) != std::string::npos) {
    std::filesystem::create_directories(std::filesystem::path(pattern).parent_path(), ignored);
  }
  const bool is_numbered = pattern.find(number_placeholder) != std::string::npos;
  if (std::error_code ignored; !is_numbered && std::filesystem::exists(pattern, ignored)) {
    throw FeedError(pattern,
                    "it exists, and a recording never overwrites. Move it away, or put {n} in the "
                    "name.");
  }
  const std::string path = is_numbered ? claim_numbered_file(pattern, &number_) : pattern;
  file_ = compressed(std::make_unique<CountedFile>(open_in_place(path, is_numbered), size_),
                     compression_, /*is_followed=*/true);
}

void FileSeries::close() {
  finish();
  file_.reset();
  size_ = 0;
  rotation_.begin_file();
}

}  // namespace tapeline::feeds
