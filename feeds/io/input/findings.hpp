#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tapeline::feeds {

/// What the user should know about how one input was read, as sentences that follow its name.
/// A loss means that the output lacks something. Each sentence is kept once, and only so many.
class Findings {
 public:
  static constexpr std::size_t most_kept = 20;

  void note(std::string sentence) { notes_.add(std::move(sentence)); }
  void loss(std::string sentence) { losses_.add(std::move(sentence)); }
  /// The input ended inside the `what`, such as "packet", that began at `offset`.
  void cut_off(std::uint64_t offset, std::string_view what);
  /// Its compressed data ended at this offset in the file, with more due.
  void compression_cut_off(std::uint64_t offset);

  [[nodiscard]] std::vector<std::string> notes() const { return notes_.all("notes"); }
  [[nodiscard]] std::vector<std::string> losses() const { return losses_.all("losses"); }

 private:
  class List {
   public:
    void add(std::string sentence);
    [[nodiscard]] std::vector<std::string> all(std::string_view plural) const;

   private:
    std::vector<std::string> kept_;
    std::uint64_t left_out_ = 0;
  };

  List notes_;
  List losses_;
};

}  // namespace tapeline::feeds
