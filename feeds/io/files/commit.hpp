#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tapeline::feeds {

class Database;
class TemporaryFile;

/// Replaces all the outputs of a run, or none. Each output first does all that is likely to fail,
/// and leaves only a rename or the end of a transaction to apply(). Failures throw FeedError.
///
/// Each `target` must have had its links followed, and `name` is what messages call it.
class Commit {
 public:
  Commit();
  Commit(const Commit&) = delete;
  Commit& operator=(const Commit&) = delete;
  ~Commit();

  /// The file must outlive this object.
  void replace(TemporaryFile& file, std::filesystem::path target, std::string name);
  /// The file that is to replace `target`, or null.
  [[nodiscard]] TemporaryFile* replacement_of(const std::filesystem::path& target) const noexcept;
  /// An exclusive transaction on an existing database, which all of its tables share.
  [[nodiscard]] const Database& transaction(const std::filesystem::path& target,
                                            const std::string& name);
  /// For what must not happen until all else has.
  void afterwards(std::function<void()> action);

  /// If a step fails, the files that were replaced are put back. More may be added after it.
  void apply();

 private:
  struct Replacement {
    TemporaryFile* file;
    std::filesystem::path target;
    std::string name;
  };

  std::vector<Replacement> replacements_;
  std::map<std::filesystem::path, std::unique_ptr<Database>> transactions_;
  std::vector<std::function<void()>> actions_;
};

}  // namespace tapeline::feeds
