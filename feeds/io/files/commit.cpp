#include "feeds/io/files/commit.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <deque>
#include <system_error>
#include <utility>

#include <unistd.h>

#include "feeds/io/files/sqlite.hpp"
#include "feeds/io/files/temporary_file.hpp"
#include "feeds/io/input/feed_error.hpp"

namespace tapeline::feeds {
namespace {

/// A second name for the file at a path, by which it can be put back after it was replaced.
class EarlierFile {
 public:
  explicit EarlierFile(std::filesystem::path path)
      : path_(std::move(path)),
        hidden_(hidden_name_in(path_.parent_path())),
        existed_(::link(path_.c_str(), hidden_.path()) == 0 || errno != ENOENT) {}

  // A file system that has no hard links could not keep it, and then the new file stays.
  void restore() const noexcept {
    static_cast<void>(existed_ ? std::rename(hidden_.path(), path_.c_str())
                               : ::unlink(path_.c_str()));
  }

 private:
  std::filesystem::path path_;
  RemovedAtExit hidden_;
  bool existed_;
};

}  // namespace

Commit::Commit() = default;
Commit::~Commit() = default;

void Commit::replace(TemporaryFile& file, std::filesystem::path target, std::string name) {
  replacements_.push_back({&file, std::move(target), std::move(name)});
}

TemporaryFile* Commit::replacement_of(const std::filesystem::path& target) const noexcept {
  const auto found = std::ranges::find(replacements_, target, &Replacement::target);
  return found == replacements_.end() ? nullptr : found->file;
}

const Database& Commit::transaction(const std::filesystem::path& target, const std::string& name) {
  std::unique_ptr<Database>& database = transactions_[target];
  if (!database) {
    database = std::make_unique<Database>(target, name);
    // With a lesser lock, a reader could still make the end of the transaction fail.
    database->run("BEGIN EXCLUSIVE");
  }
  return *database;
}

void Commit::afterwards(std::function<void()> action) { actions_.push_back(std::move(action)); }

// A rename can be undone and the end of a transaction cannot, so the files go first.
void Commit::apply() {
  const auto replacements = std::exchange(replacements_, {});
  const auto transactions = std::exchange(transactions_, {});
  for (const auto& [target, database] : transactions) {
    database->flush();
  }
  std::deque<EarlierFile> earlier;
  std::size_t replaced = 0;
  try {
    for (const auto& [file, target, name] : replacements) {
      try {
        earlier.emplace_back(target);
        file->rename_to(target);
      } catch (const std::system_error& error) {
        throw file_error(name, "write", error.code().value());
      }
      ++replaced;
    }
    for (const auto& [target, database] : transactions) {
      database->run("COMMIT");
    }
  } catch (...) {
    while (replaced > 0) {
      earlier[--replaced].restore();
    }
    throw;
  }
  for (const std::function<void()>& action : std::exchange(actions_, {})) {
    action();
  }
}

}  // namespace tapeline::feeds
