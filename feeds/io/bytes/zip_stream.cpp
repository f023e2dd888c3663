// The one file of a zip archive. Its index is at its end, so it cannot come through a pipe.

#include <array>
#include <exception>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <zip.h>

#include "feeds/io/bytes/byte_stream.hpp"
#include "feeds/io/bytes/text.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

bool begins_as_zip(const std::string& path) {
  std::array<char, 4> head{};
  const std::string_view magic(head.data(), open_file(path, Hold::open)->read(head).size);
  // The second is an archive with nothing in it.
  return magic == "PK\x03\x04" || magic == "PK\x05\x06";
}

/// A folder, what macOS adds, or a note for people.
bool is_packaging(std::string_view member) {
  const std::string name = folded(member.substr(member.rfind('/') + 1));
  return name.empty() || name.starts_with("._") || name == ".ds_store" ||
         name.starts_with("readme") || name.starts_with("license") || name.ends_with(".pdf");
}

/// Lets libzip read through a file of ours, which counts progress and spares descriptors.
class ZipSource {
 public:
  ZipSource(std::unique_ptr<ByteStream> file, std::uint64_t size) noexcept
      : file_(std::move(file)), size_(size) {}

  static zip_int64_t serve(void* self, void* data, zip_uint64_t size,
                           zip_source_cmd_t command) noexcept {
    ZipSource& source = *static_cast<ZipSource*>(self);
    try {
      return source.carry_out(command, data, size);
    } catch (...) {
      source.failure_ = std::current_exception();
      zip_error_set(&source.error_, ZIP_ER_READ, 0);
      return -1;
    }
  }

  /// Throws what could not be thrown through libzip.
  void rethrow() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  zip_int64_t carry_out(zip_source_cmd_t command, void* data, zip_uint64_t size) {
    switch (command) {
      case ZIP_SOURCE_READ: {
        const std::size_t count = file_->read({static_cast<char*>(data), size}).size;
        offset_ += count;
        return static_cast<zip_int64_t>(count);
      }
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t to = zip_source_seek_compute_offset(offset_, size_, data, size, &error_);
        if (to < 0 || !file_->seek(static_cast<std::uint64_t>(to))) {
          return -1;
        }
        offset_ = static_cast<std::uint64_t>(to);
        return 0;
      }
      case ZIP_SOURCE_TELL:
        return static_cast<zip_int64_t>(offset_);
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = size_;
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&error_, data, size);
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      default:
        return 0;
    }
  }

  std::unique_ptr<ByteStream> file_;
  std::uint64_t size_;
  std::uint64_t offset_ = 0;
  zip_error_t error_{};
  std::exception_ptr failure_;
};

class ZipStream final : public ByteStream {
 public:
  ZipStream(std::unique_ptr<ByteStream> file, std::uint64_t size, std::string name)
      : name_(std::move(name)), source_(std::move(file), size) {
    zip_error_t error{};
    zip_source_t* const source = zip_source_function_create(ZipSource::serve, &source_, &error);
    archive_.reset(source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error));
    if (!archive_) {
      zip_source_free(source);
      fail(error, "it begins as a zip archive or an Excel workbook, but is cut off or damaged",
           "Copy the file again.");
    }
    member_.reset(zip_fopen_index(archive_.get(), only_member(), 0));
    if (!member_) {
      fail(*zip_get_error(archive_.get()), "the file in this zip archive cannot be opened",
           "Unzip it first.");
    }
  }

  Read read(std::span<char> buffer) override {
    const zip_int64_t size = zip_fread(member_.get(), buffer.data(), buffer.size());
    if (size < 0) {
      fail(*zip_file_get_error(member_.get()), "the zip archive is damaged",
           "Copy the file again.");
    }
    return {static_cast<std::size_t>(size), size == 0 ? Flow::end : Flow::data};
  }
  [[nodiscard]] bool is_decoded() const noexcept override { return true; }
  [[nodiscard]] bool verify() override {
    std::vector<char> rest(std::size_t{64} << 10U);
    while (read(rest).flow == Flow::data) {
    }
    return true;
  }

 private:
  [[nodiscard]] zip_uint64_t only_member() const {
    if (zip_name_locate(archive_.get(), "[Content_Types].xml", 0) >= 0 ||
        zip_name_locate(archive_.get(), "mimetype", 0) >= 0) {
      throw FeedError(name_,
                      "this is an Excel workbook or another office document, which cannot be "
                      "read as a table. Export it as CSV.");
    }
    std::vector<std::string> names;
    zip_uint64_t found = 0;
    const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive_.get(), 0));
    for (zip_uint64_t index = 0; index < count; ++index) {
      const char* const name = zip_get_name(archive_.get(), index, 0);
      if (name != nullptr && !is_packaging(name)) {
        names.push_back(excerpt(name));
        found = index;
      }
    }
    if (names.empty()) {
      throw FeedError(name_, "this zip archive holds no table. Check the file.");
    }
    if (names.size() > 1) {
      throw FeedError(
          name_, fmt::format("this zip archive holds {} files, such as {} and {}, and an input is "
                             "one. Unzip it, or pass each as <(unzip -p ARCHIVE FILE).",
                             names.size(), names[0], names[1]));
    }
    return found;
  }

  [[noreturn]] void fail(zip_error_t& error, std::string_view what, std::string_view remedy) const {
    source_.rethrow();
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    throw FeedError(name_, fmt::format("{} ({}). {}", what, cause, remedy));
  }

  std::string name_;
  ZipSource source_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member_{nullptr, zip_fclose};
};

}  // namespace

std::unique_ptr<ByteStream> open_unzipped(const std::string& path, Hold hold,
                                          std::atomic<std::uint64_t>* progress) {
  const std::optional<std::uint64_t> size = size_of_file(path);
  const bool is_zip = size.value_or(0) > 0 && begins_as_zip(path);
  std::unique_ptr<ByteStream> file = open_file(path, hold, progress);
  if (is_zip) {
    return std::make_unique<ZipStream>(std::move(file), *size, input_name(path));
  }
  return file;
}

}  // namespace tapeline::feeds
